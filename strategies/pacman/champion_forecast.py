"""Lets the guesses flow on into the future, to price each cell at each step of a plan."""

import numpy as np

from sim import Constant, Record, jit, record
from sim.pacman import MAX_CELLS, SUPER_PELLET, counter

from .champion_lanes import MAX_LANES, cell_of
from .champion_tracks import weigh_exits

MAX_DEPTH = 48
MAX_HORIZON = 24
TYPES = 3
FIRST_MEETING = 2  # what happens sooner is settled by the duels

FORECAST_CONSTANTS = {
    "decay": Constant(0.9457, 0.8, 0.99, help="What each step multiplies a point by"),
    "forecast": Constant(True, help="Expect the enemies to go on eating"),
    "horizon": Constant(16, 2, MAX_HORIZON, cost=True, help="Steps for which they are followed"),
    "least_flow": Constant(0.012, 0.001, 0.2, log=True, cost=True, help="Less likely walks are not followed"),
    "appetite": Constant(1.0, 0.2, 1.0, help="Chance that a pellet on such a walk is lost"),
    "denial": Constant(1.667, 0.0, 2.0, help="Bonus for a point that an enemy would have taken later"),
    "super_worth": Constant(1.025, 0.5, 2.5, help="What a super pellet's points are multiplied by"),
    "stalk": Constant(True, help="Plan to meet prey, and to miss predators"),
    "fear": Constant(0.304, 0.05, 8.0, log=True, help="Penalty for being where a predator will be"),
    "dead_end_fear": Constant(2.806, 1.0, 10.0, log=True, help="What a dead end multiplies that by"),
    "hunger": Constant(0.371, 0.03, 6.0, log=True, help="Bonus for being where prey will be"),
    "dead_end_hunger": Constant(1.28, 1.0, 20.0, log=True, help="What a dead end multiplies that by"),
    "dead_end_worth": Constant(0.7483, 0.5, 1.3, help="What a dead end multiplies a pellet by"),
}

FLOW = record(count=np.int64, lanes=(np.uint16, MAX_LANES + 1), mass=(np.float32, MAX_LANES))

FORECAST = record(
    discount=(np.float32, MAX_DEPTH + 1),
    # The last row that is filled, `horizon`, stands for all later steps.
    price=(np.float32, (MAX_HORIZON + 1, MAX_CELLS)),
    meetings=(np.float32, (MAX_HORIZON + 1, TYPES, MAX_CELLS)),  # for a pac of that type
    survival=(np.float32, (MAX_HORIZON + 1, MAX_CELLS)),
    stake=(np.float32, MAX_CELLS),
    flows=(FLOW, 2),
)


@jit
def pour(flow: Record, lane: int, mass: float) -> None:
    flow.lanes[flow.count] = lane
    flow.count += flow.mass[lane] == 0
    flow.mass[lane] += mass


@jit
def mark(memory: Record, constants: Record, kind: int, step: int, cell: int, mass: float) -> None:
    forecast = memory.forecast
    forecast.survival[step, cell] *= 1 - min(mass, 1.0) * constants.appetite * constants.forecast
    if constants.stalk and FIRST_MEETING < step < constants.horizon:
        mass *= memory.unit
        fear = mass * constants.fear * (constants.dead_end_fear if memory.chart.depth[cell] else 1.0)
        hunger = mass * constants.hunger * (constants.dead_end_hunger if memory.chart.depth[cell] else 1.0)
        for when in range(step - 1, step + 1):  # two pacs that swap cells meet too
            forecast.meetings[when, counter(kind), cell] += hunger
            forecast.meetings[when, counter(counter(kind)), cell] -= fear


@jit
def follow(memory: Record, constants: Record, track: Record) -> None:
    flows, odds = memory.forecast.flows, memory.tracks.odds
    for index in range(track.guesses.count):
        guess = track.guesses.all[index]
        if guess.weight > constants.least_flow:
            pour(flows[0], np.int64(guess.lane), np.float64(guess.weight))
    for step in range(constants.horizon + 1):
        flow, onward = flows[step & 1], flows[1 - step & 1]
        for index in range(flow.count):
            lane = np.int64(flow.lanes[index])
            cell, mass, flow.mass[lane] = cell_of(lane), np.float64(flow.mass[lane]), 0
            mark(memory, constants, track.type, step, cell, mass)
            if step < constants.horizon:
                weigh_exits(memory, constants, track.goal, lane)
                for way in range(memory.chart.exit_count[cell]):
                    if mass * odds[way] > constants.least_flow:
                        pour(onward, np.int64(memory.lanes.onto[cell, way]), mass * odds[way])
        flow.count = 0


@jit
def set_prices(memory: Record, constants: Record, cells: int) -> None:
    """A pellet is worth its chance of lasting until the step, and more if it would not last much longer."""
    forecast, horizon, denial = memory.forecast, constants.horizon, np.float32(constants.denial)
    for cell in range(cells):
        factor = constants.dead_end_worth if memory.chart.depth[cell] else 1.0
        factor = constants.super_worth if memory.beliefs.points[cell] == SUPER_PELLET else factor
        forecast.stake[cell], forecast.survival[0, cell] = memory.beliefs.worth[cell] * factor, 1
    for step in range(1, horizon + 1):
        now, before = forecast.survival[step], forecast.survival[step - 1]
        for cell in range(cells):
            now[cell] *= before[cell]
    for step in range(1, horizon + 1):
        now, before, last = forecast.survival[step], forecast.survival[step - 1], forecast.survival[horizon]
        price = forecast.price[step]
        for cell in range(cells):
            lasts = np.float32(0.5) * (now[cell] + before[cell])  # a dead heat counts half
            price[cell] = forecast.stake[cell] * (lasts + denial * (lasts - last[cell]))


@jit
def look_ahead(memory: Record, constants: Record, view: Record) -> None:
    forecast, cells = memory.forecast, view.maze.cells
    forecast.discount[0] = 1
    for step in range(MAX_DEPTH):
        forecast.discount[step + 1] = forecast.discount[step] * constants.decay
    for step in range(constants.horizon + 1):
        for cell in range(cells):
            forecast.survival[step, cell] = 1
        for kind in range(TYPES):
            for cell in range(cells):
                forecast.meetings[step, kind, cell] = 0
    for number in range(view.pacs):
        follow(memory, constants, memory.tracks.of[number])
    set_prices(memory, constants, cells)
