"""Weighs a pile's gold against its distance, and against the rival being nearer."""

from math import dist

from sim import Constant

CONSTANTS = {
    "haste": Constant(0.5, 0.0, 4.0, help="How much distance counts"),
    "hope": Constant(0.5, 0.0, 1.0, help="What a pile is worth if the rival is nearer"),
}


def act(view, memory, constants):
    def worth(pile):
        mine, theirs = dist(pile[:2], view["me"]), dist(pile[:2], view["rival"])
        return pile[2] * (constants.hope if theirs < mine else 1) / (1 + mine) ** constants.haste

    (x, y), (to_x, to_y, _) = view["me"], max(view["piles"], key=worth, default=(0, 0, 0))
    return "E" if to_x > x else "W" if to_x < x else "S" if to_y > y else "N"
