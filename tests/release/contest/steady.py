"""A compiled bot with a neighbouring module."""

from numba import njit
from odds import within_rules

from sim import RNG, Constant, record, rng

CONSTANTS = {
    "bid": Constant(5, 0, 9),
    "whim": Constant(0.2, 0.01, 1.0, log=True, help="How often it bids at random"),
    "chase": Constant(True, help="Bids one more when behind"),
    "effort": Constant(1, 1, 100, cost=True),
}
MEMORY = record(rng=RNG)


@njit
def act(view, memory, constants, action):
    action.bid = within_rules(constants.bid + (constants.chase and view.lead < 0))
    if rng.uniform(memory.rng) < constants.whim:
        action.bid = rng.below(memory.rng, 10)
