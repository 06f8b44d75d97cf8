"""The bot's side of the protocol, which a submission carries."""

from sim.castle.board import CELLS, ME, SEATS, SIDE, SYMBOLS, can_enter, is_enemy_gate
from sim.castle.protocol import SPINS, STEPS
from sim.records import Record

SPIN_WORDS = {spin: word for word, spin in SPINS.items()}
STEP_WORDS = {step: word for word, step in STEPS.items()}


def read_view(view: Record, first: bool) -> None:
    if first:
        view.seat, _, view.small_rate, view.main_rate, view.super_frame = map(int, input().split())
    view.frame = int(input())
    for seat in range(SEATS):
        view.scores[seat], x, y, view.supers[seat] = map(int, input().split())
        view.soldiers[seat] = SIDE * y + x
    tiles = [SYMBOLS.index(symbol) for _ in range(SIDE) for symbol in input()]
    view.board.tiles[:] = tiles
    walkable = 0
    for cell in range(CELLS):
        if can_enter(tiles[cell], ME) and not is_enemy_gate(tiles[cell], ME):
            walkable |= 1 << (cell - cell // SIDE - 16)
    view.board.walkable[:] = [walkable >> 64 * word & (2**64 - 1) for word in range(4)]


def write_action(view: Record, action: Record) -> str:
    y, x = divmod(action.anchor, SIDE)
    rotation = f"{x} {y} {SPIN_WORDS[action.spin]}" if action.spin in SPIN_WORDS else "PASS"
    return f"{rotation} {STEP_WORDS.get(action.step, 'STAY')}"
