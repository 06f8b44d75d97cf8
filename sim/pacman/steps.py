"""One step of a turn: block, move, kill, eat."""

from sim import jit
from sim.pacman.orders import beats
from sim.pacman.state import LONGEST_PLAN
from sim.pacman.terms import SEATS, SUPER_PELLET
from sim.records import Record


@jit
def preys_on(pac: Record, other: Record) -> bool:
    return pac.seat != other.seat and beats(pac.type, other.type)


@jit
def is_stopped(pac: Record, other: Record) -> bool:
    """Whether a pac is stopped by one that wants the same cell, or wants to change places with it."""
    if pac.to == pac.cell or preys_on(pac, other):
        return False
    return pac.to != other.to or not preys_on(other, pac)


@jit
def block(state: Record) -> bool:
    """Blocks in rounds until nobody more is stopped. Says whether any two pacs met."""
    pacs, met = state.now.pacs, False
    while True:
        stopped = False
        for index in range(state.pac_count):
            pac = pacs[index]
            for earlier in range(index):
                other = pacs[earlier]
                meet = (pac.to == other.to) | (pac.to == other.cell) & (other.to == pac.cell)
                if meet and not (pac.dead or other.dead):
                    pac.stopped |= is_stopped(pac, other)
                    other.stopped |= is_stopped(other, pac)
                    met, stopped = True, stopped or pac.stopped or other.stopped
        if not stopped:
            return met
        for index in range(state.pac_count):
            pac = pacs[index]
            if pac.stopped:
                pac.stopped, pac.blocked, pac.to = False, True, pac.cell


@jit
def ghost_cell(pac: Record) -> int:
    return pac.plan[min(pac.last_steps, pac.planned)]


@jit
def catches(state: Record, pac: Record, prey: Record) -> bool:
    if pac.cell == prey.cell:
        return True
    # The referee takes two blocked pacs to have crossed if the distances of the turn before say so.
    both_blocked = state.steps == 1 and pac.blocked and prey.blocked
    return both_blocked and ghost_cell(pac) == prey.cell and ghost_cell(prey) == pac.cell


@jit
def kill(state: Record) -> None:
    pacs = state.now.pacs
    for index in range(state.pac_count):
        for other in range(state.pac_count):
            pac, prey = pacs[index], pacs[other]
            if not pac.dead and preys_on(pac, prey) and catches(state, pac, prey):
                prey.killed = True
    for seat in range(SEATS):
        wiped_out = True
        for index in range(seat, state.pac_count, SEATS):
            pacs[index].dead = pacs[index].killed
            wiped_out &= pacs[index].dead
        state.now.out[seat] |= wiped_out


@jit
def eat(state: Record, pac: Record) -> None:
    pac.ate = 0
    if not pac.dead:
        pac.ate, state.pellets[pac.cell] = state.pellets[pac.cell], 0
        state.now.scores[pac.seat] += pac.ate
        state.supers_eaten[pac.seat] += pac.ate == SUPER_PELLET
        state.remaining -= pac.ate


@jit
def take_step(state: Record) -> bool:
    """Says whether a living pac has a plan that calls for a second step."""
    pacs = state.now.pacs
    state.steps += 1
    for index in range(state.pac_count):
        pac = pacs[index]
        moves = not pac.dead and pac.progress < pac.planned and (state.steps == 1 or pac.speed > 0)
        pac.to, pac.blocked = pac.plan[pac.progress + moves], False
    met = block(state)
    for index in range(state.pac_count):
        pac = pacs[index]
        pac.progress += pac.to != pac.cell
        pac.cell = pac.to
    if met:
        kill(state)
    hurried = False
    for index in range(state.pac_count):
        eat(state, pacs[index])
        hurried |= not pacs[index].dead and pacs[index].planned == LONGEST_PLAN - 1
    return hurried
