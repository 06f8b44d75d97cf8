from numba import njit


@njit
def within_rules(bid):
    return min(max(bid, 0), 9)
