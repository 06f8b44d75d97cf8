"""Judges a match from what its referee gave and what was seen of its bots, however the referee was run."""

import json
import zlib
from collections.abc import Sequence

from farm.arena.bot_watch import Seen
from farm.arena.engine_log import SAYS_TIMEOUT
from farm.arena.referee_output import (
    Faults,
    RefereeOutput,
    RefereeResult,
    Unreadable,
    read_json,
    read_scores,
)
from farm.system.child import with_tail
from farm.system.processes import ending
from sim.results import Status

LEAST_PLAY = 64  # bytes; a bot that is sent less may well be sent the same in matches that differ


def read(protocol: str, output: RefereeOutput, seats: int) -> RefereeResult:
    """The result as the referee tells it."""
    by_scores = protocol == "brutaltester"
    if output.exit_code is None:
        raise Unreadable(f"had not ended after {output.limit:g} s")
    if output.exit_code < 0 or (output.exit_code and not by_scores):  # cg-brutaltester ignores the status
        raise Unreadable(ending(output.exit_code).replace("killed", "was killed"))
    text = output.stdout.decode(errors="replace").replace("\ufeff", "")
    log = output.log.decode(errors="replace")
    return read_scores(text, log, seats) if by_scores else read_json(text, seats, log)


def judge(
    told: RefereeResult | None, output: RefereeOutput, seen: Seen, seated: Sequence[int]
) -> RefereeResult | None:
    """The result with each seat's fault. Without one from the referee, None unless a bot is seen to be at fault."""
    of_entrants: Faults = {}
    for death in seen.deaths:
        if death.entrant in output.suspects:
            continue
        if death.is_sure or (told and _lost(told, seated, death.entrant)):
            of_entrants[death.entrant] = Status.CRASH, death.cause
    of_entrants |= output.culprits
    if not (told or of_entrants):
        return None
    result = told or RefereeResult.by_rank([0] * len(seated), [False] * len(seated))
    for entrant, (status, cause) in of_entrants.items():
        for seat in _seats_to_blame(result, seated, entrant):
            also = f"; {result.faults[seat][1]}" if seat in result.faults else ""
            result.faults[seat] = status, cause + also
    for seat, failed in enumerate(result.failed):
        if failed or seat in result.faults:
            result.faults[seat] = _explained(result, seat, output)
    if result.faults:  # as on a simulator, a seat that failed ranks below all that did not
        result.failed = [seat in result.faults for seat in range(len(seated))]
        places = [
            rank + len(seated) * failed for rank, failed in zip(result.ranks, result.failed, strict=True)
        ]
        result.ranks = RefereeResult.by_rank(places, result.failed).ranks
    return result


def digest_of(result: RefereeResult, play: bytes) -> int:
    """Its upper half stands for the play, as far as it was seen, and its lower half for the result.

    It is 0 if neither tells more than who won, since all the matches of a rout agree in that.
    It is even and a simulator's is odd, by which `stats.copies` tells them apart.
    """
    facts = {name: value for name, value in result.facts.items() if name.lower() != "seed"}
    seats = len(result.ranks)
    is_only_an_order = all(-1 <= score <= seats for score in result.scores)
    if is_only_an_order and len(play) < LEAST_PLAY:
        return 0
    outcome = json.dumps([result.ranks, result.scores, facts]).encode()
    return (zlib.crc32(play) >> 1) << 32 | zlib.crc32(outcome) & ~1 | 2


def _lost(result: RefereeResult, seated: Sequence[int], entrant: int) -> bool:
    last = max(result.ranks)
    return last > 0 and any(result.ranks[seat] == last for seat in _seats_of(seated, entrant))


def _seats_to_blame(result: RefereeResult, seated: Sequence[int], entrant: int) -> list[int]:
    """A launcher does not know its seat, so of several it is those that the referee names, or else the last."""
    seats = _seats_of(seated, entrant)
    named = [seat for seat in seats if result.failed[seat] or seat in result.faults]
    last = max((result.ranks[seat] for seat in seats), default=0)
    return named or [seat for seat in seats if result.ranks[seat] == last]


def _seats_of(seated: Sequence[int], entrant: int) -> list[int]:
    return [seat for seat, index in enumerate(seated) if index == entrant]


def _explained(result: RefereeResult, seat: int, output: RefereeOutput) -> tuple[Status, str]:
    status, cause = result.faults.get(seat, (None, "the referee says that it failed"))
    if said := result.remarks.get(seat, "").strip():
        cause = with_tail(cause, "its stderr", said)
    else:
        cause = output.stderr.after(cause, "the referee's")
    return status or (Status.TIMEOUT if SAYS_TIMEOUT.search(cause) else Status.CRASH), cause
