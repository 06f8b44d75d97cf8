"""The team's plans: a beam search gives one pac's best walk beside the others', and pairs then bargain.

The team's worth counts each cell once, at the best price at which any plan reaches it. So what a walk adds
is exactly its prices over those of its teammates, and improving one plan at a time climbs the joint worth.
"""

import numpy as np

from sim import Constant, Record, copy_record, jit, record, rng
from sim.pacman import MAX_CELLS, MAX_PACS, NOWHERE, SPEED

from .champion_forecast import MAX_DEPTH
from .champion_lanes import MAX_LANES, TRAIL, add, cell_of, has, way_back, wipe
from .champion_moves import MAX_MOVES, OPTIONS, collide

MAX_WIDTH = 128
TIES = 4  # how many walks beyond the width may be kept for being as good as the last
WIDEST = MAX_WIDTH + TIES + MAX_MOVES
KEPT = np.float32(1000)  # more promise than any walk has
WORTH_TURNING = 0.3  # a walk turns back only at a dead end, or after a pellet at least this likely

PLAN_CONSTANTS = {
    "width": Constant(
        16, 2, MAX_WIDTH, log=True, cost=True, help="Walks kept at each step of the beam search"
    ),
    "depth": Constant(24, 4, MAX_DEPTH, cost=True, help="Steps in a plan"),
    "build_on": Constant(True, help="Keep the old plan in the beam"),
    "share": Constant(True, help="Plan as a team, so that a pellet counts once"),
    "bargain": Constant(True, help="Let pairs of pacs plan afresh, so that they can trade their walks"),
    "bargains": Constant(2, 1, 32, log=True, cost=True, help="Pairs that do so in a turn"),
    "scent_decay": Constant(0.8422, 0.5, 0.95, help="What each step multiplies a pellet's scent by"),
    "scent_worth": Constant(0.316, 0.05, 1.5, log=True, help="Worth of the scent at the end of a walk"),
    "clash_cost": Constant(4.0, 0.5, 20.0, log=True, help="Points lost by bumping into a teammate"),
}

PLAN = record(
    cells=(np.int64, MAX_DEPTH + 1),  # by step
    choice=np.int64,  # which option it begins with, or NOWHERE before this turn's is chosen
    turn_steps=np.int64,  # the steps that the option stands for
    counts=np.bool_,  # whether teammates must reckon with it
    extra=np.float64,  # its worth beside pellets and clashes
)

NODE = record(
    trail=TRAIL,
    score=np.float32,
    extra=np.float32,
    lane=np.uint16,
    parent=np.int16,  # NOWHERE for a walk's first node
    choice=np.int8,
    may_turn=np.bool_,
)
OFFER = record(score=np.float32, extra=np.float32, lane=np.uint16, parent=np.uint16, may_turn=np.bool_)

PLANS = record(
    of=(PLAN, MAX_PACS),
    options=(OPTIONS, MAX_PACS),
    saved=(PLAN, 2),
    claims=(np.float32, MAX_CELLS),  # the best discounted price at which a teammate reaches each cell
    nodes=(NODE, (MAX_DEPTH + 1) * WIDEST),
    node_count=np.int64,
    offers=(OFFER, 4 * WIDEST),
    promise=(np.float32, 4 * WIDEST),  # by offer: its score and the scent ahead
    slots=(np.uint16, MAX_LANES),  # where the offer for each lane was last put
)


@jit
def price(memory: Record, constants: Record, step: int, cell: int) -> float:
    return memory.forecast.price[min(step, constants.horizon), cell] * memory.forecast.discount[step]


@jit
def stake_claims(memory: Record, constants: Record, view: Record) -> float:
    """Finds the claims of the plans that count, and returns their sum."""
    plans, total = memory.plans, 0.0
    for cell in range(view.maze.cells):
        plans.claims[cell] = 0
    for number in range(view.pacs * constants.share):
        for step in range(1, constants.depth + 1 if plans.of[number].counts else 0):
            cell = plans.of[number].cells[step]
            gain = max(price(memory, constants, step, cell) - plans.claims[cell], 0.0)
            plans.claims[cell] += gain
            total += gain
    return total


@jit
def clashes(plans: Record, pacs: int, number: int, option: Record) -> int:
    count = 0
    for mate in range(pacs):
        if mate != number and plans.of[mate].counts and plans.of[mate].choice != NOWHERE:
            count += collide(option, plans.options[mate].all[plans.of[mate].choice])
    return count


@jit
def sow(memory: Record, constants: Record, view: Record, number: int, step: int) -> None:
    """Starts a walk for each option whose turn ends at this step. SPEED soon earns its turn back."""
    plans, options = memory.plans, memory.plans.options[number]
    for choice in range(options.count):
        option = options.all[choice]
        if step == (0 if option.kind == SPEED else 1 + (view.mine[number].speed > 0)):
            node = plans.nodes[plans.node_count]
            plans.node_count += 1
            node.lane, node.parent, node.choice, node.may_turn = option.lane, NOWHERE, choice, True
            node.extra = option.value
            node.score = option.value - constants.clash_cost * clashes(plans, view.pacs, number, option)
            wipe(node.trail)
            for taken in range(1, option.steps + 1):
                cell = option.first if taken == 1 else option.last
                node.score += max(price(memory, constants, taken, cell) - plans.claims[cell], 0.0)
                add(node.trail, cell)


@jit
def make_offers(memory: Record, constants: Record, kind: int, step: int, first: int, planned: int) -> int:
    """Extends the last step's walks, keeping the best onto each lane, and returns how many offers that makes.

    Offers onto the cell that the old plan had at this step stay in the beam, so a good find is never lost.
    """
    plans, forecast, count = memory.plans, memory.forecast, 0
    row, discount = min(step, constants.horizon), forecast.discount[step]
    prices, meetings = forecast.price[row], forecast.meetings[row, kind]
    scent_worth = np.float32(constants.scent_worth) * discount
    for parent in range(first, plans.node_count):
        node = plans.nodes[np.uint64(parent)]
        here = np.uint64(node.lane >> 2)
        for way in range(memory.chart.exit_count[here]):
            if way == way_back(np.int64(node.lane)) and not node.may_turn:
                continue
            lane = memory.lanes.onto[here, way]
            cell = np.uint64(lane >> 2)
            gain = max(prices[cell] * discount - plans.claims[cell], np.float32(0))
            gain = np.float32(0) if has(node.trail, np.int64(cell)) else gain
            score = node.score + gain + meetings[cell] * discount
            slot = np.uint64(plans.slots[lane])
            if slot >= np.uint64(count) or plans.offers[slot].lane != lane:
                slot, plans.slots[lane] = np.uint64(count), count
                count += 1
            elif plans.offers[slot].score >= score:
                continue
            offer = plans.offers[slot]
            offer.score, offer.extra = score, node.extra + meetings[cell] * discount
            offer.lane, offer.parent = lane, parent
            offer.may_turn = (gain > np.float32(WORTH_TURNING) * discount) | (
                memory.chart.exit_count[cell] == 1
            )
            ahead = memory.lanes.scent[lane] - memory.beliefs.worth[cell]
            plans.promise[slot] = (
                score + scent_worth * ahead + (KEPT if lane >> 2 == planned else np.float32(0))
            )
    return count


@jit
def take_offers(plans: Record, count: int, width: int) -> None:
    """Makes nodes of the most promising offers. Counting an offer's betters vectorises; sorting would not."""
    stop = plans.node_count + width
    for index in range(count):
        betters, promise = np.int32(0), plans.promise[index]
        for other in range(count if count > width else 0):
            betters = np.int32(betters + np.int32(plans.promise[other] > promise))
        if betters < width and plans.node_count < stop + TIES:
            offer = plans.offers[index]
            node = plans.nodes[np.uint64(plans.node_count)]
            copy_record(node, plans.nodes[offer.parent])
            node.score, node.extra, node.lane = offer.score, offer.extra, offer.lane
            node.parent, node.may_turn = offer.parent, offer.may_turn
            add(node.trail, cell_of(np.int64(offer.lane)))
            plans.node_count += 1


@jit
def adopt(memory: Record, constants: Record, number: int, count: int) -> None:
    """Makes the most promising of the last offers the pac's plan."""
    plans, plan, best = memory.plans, memory.plans.of[number], 0
    for index in range(count):
        if plans.promise[index] > plans.promise[best]:
            best = index
    offer, step = plans.offers[best], constants.depth
    plan.extra, plan.counts = offer.extra + plans.promise[best] - offer.score, True
    plan.cells[step], index = cell_of(np.int64(offer.lane)), offer.parent
    plan.choice = plans.nodes[index].choice
    while index != NOWHERE:
        step -= 1
        plan.cells[step], index = cell_of(np.int64(plans.nodes[index].lane)), plans.nodes[index].parent
    plan.turn_steps = step
    if step == 2:
        plan.cells[1] = plans.options[number].all[plan.choice].first


@jit
def replan(memory: Record, constants: Record, view: Record, number: int) -> None:
    plans = memory.plans
    plans.of[number].counts, plans.node_count = False, 0
    first = count = plans.node_count
    stake_claims(memory, constants, view)
    for step in range(constants.depth + 1):
        planned = plans.of[number].cells[step] if constants.build_on and step < constants.depth else NOWHERE
        count = make_offers(memory, constants, view.mine[number].type, step, first, planned)
        first = plans.node_count
        take_offers(plans, count, constants.width)
        if step <= 2:
            sow(memory, constants, view, number, step)
    adopt(memory, constants, number, count)


@jit
def team_worth(memory: Record, constants: Record, view: Record) -> float:
    plans, total = memory.plans, stake_claims(memory, constants, view)
    for number in range(view.pacs):
        plan = plans.of[number]
        if plan.counts:
            bumps = clashes(plans, view.pacs, number, plans.options[number].all[plan.choice])
            total += plan.extra - constants.clash_cost * bumps / 2
    return total


@jit
def pick_pair(memory: Record, view: Record) -> tuple[int, int]:
    """Two living pacs, the closer the likelier; or the same number twice if there is no pair."""
    one = other = 0
    least = np.inf
    for first in range(view.pacs):
        for second in range(view.pacs):
            if first != second and memory.plans.of[first].counts and memory.plans.of[second].counts:
                distance = memory.chart.distance[view.mine[first].cell, view.mine[second].cell]
                draw = (distance + 4) * rng.uniform(memory.rng)
                if draw < least:
                    one, other, least = first, second, draw
    return one, other


@jit
def bargain(memory: Record, constants: Record, view: Record) -> None:
    """One pac of a pair picks first, as if the other were not there. The deal stands if the team gains."""
    plans, worth = memory.plans, team_worth(memory, constants, view)
    for _ in range(constants.bargains):
        one, other = pick_pair(memory, view)
        if one == other:
            return
        copy_record(plans.saved[0], plans.of[one])
        copy_record(plans.saved[1], plans.of[other])
        plans.of[other].counts = False
        replan(memory, constants, view, one)
        replan(memory, constants, view, other)
        offered = team_worth(memory, constants, view)
        if offered > worth:
            worth = offered
        else:
            copy_record(plans.of[one], plans.saved[0])
            copy_record(plans.of[other], plans.saved[1])
