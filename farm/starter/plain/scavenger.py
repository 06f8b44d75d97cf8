"""Heads for the nearest pile, however small."""


def act(view, memory, constants):
    x, y = view["me"]
    to_x, to_y, _ = min(
        view["piles"], key=lambda pile: abs(pile[0] - x) + abs(pile[1] - y), default=(x, y, 0)
    )
    return "E" if to_x > x else "W" if to_x < x else "S" if to_y > y else "N"
