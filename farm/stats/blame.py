"""Whether one of two set-ups fails more often than the other, from playing both on the same seeds."""

import math
from dataclasses import dataclass

SHARES = (2 / 3, 4 / 5, 16 / 17)  # of the seeds where they differ, if it fails 2, 4 or 16 times as often
LARGEST_LOG = 700.0  # that math.exp can take


@dataclass
class Split:
    """Counts the seeds on which exactly one of the two failed. The others say nothing."""

    only_this: int = 0
    only_other: int = 0

    def add(self, this_fails: bool, other_fails: bool) -> None:
        self.only_this += this_fails and not other_fails
        self.only_other += other_fails and not this_fails

    @property
    def odds(self) -> float:
        """The likelihood ratio of "this one fails more often" to "both fail alike".

        If they fail alike, it ever reaches x with a chance of at most 1 / x (Ville's inequality), so it may
        be looked at after every seed.
        """
        logs = (
            self.only_this * math.log(2 * share) + self.only_other * math.log(2 - 2 * share)
            for share in SHARES
        )
        return sum(math.exp(min(log, LARGEST_LOG)) for log in logs) / len(SHARES)


def could_matter(void: float, rounds: int) -> bool:
    """Whether so many void rounds, were they all one side's losses, would move a score by half its error."""
    return void >= 2 and 4 * void**2 >= rounds
