"""How Elo is spelled.

A *gap* is measured between two versions. A perfect score has no finite gap, and is stored as about ±1200. A *rating*
is a place on a pool's scale, which has no such limit.
"""

OFF_THE_SCALE = 1199


def spell_gap(elo: float | None, decimals: int = 1) -> str:
    if elo is None:
        return ""
    if abs(elo) >= OFF_THE_SCALE:
        return "over +1000" if elo > 0 else "under -1000"
    return spell_rating(elo, decimals)


def spell_gap_interval(low: float | None, high: float | None, decimals: int = 1) -> str:
    if low is None or high is None:
        return ""
    if low <= -OFF_THE_SCALE:
        return "unknown" if high >= OFF_THE_SCALE else f"at most {spell_rating(high, decimals)}"
    if high >= OFF_THE_SCALE:
        return f"at least {spell_rating(low, decimals)}"
    return spell_rating_interval(low, high, decimals)


def spell_finding(elo: float, low: float | None, high: float | None, confidence: float = 0.95) -> str:
    """A gap with its interval: `+12.0 Elo (95%: +1.5 to +22.5)`."""
    return f"{spell_gap(elo)} Elo ({100 * confidence:g}%: {spell_gap_interval(low, high)})"


def spell_rating(elo: float, decimals: int = 0) -> str:
    return f"{elo:+z.{decimals}f}"


def spell_rating_interval(low: float, high: float, decimals: int = 0) -> str:
    return f"{spell_rating(low, decimals)} to {spell_rating(high, decimals)}"
