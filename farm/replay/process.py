"""The process in which stored code runs for a replay. Whoever asks for one imports neither it nor numba."""

import os
import pickle
import subprocess
import sys
import tempfile
from typing import cast

import numpy as np

from farm.errors import FarmError, InputError
from farm.games.simulated import SimulatedGame
from farm.model.batch import Batch, Reply, Terms
from farm.replay.request import Replayed, ReplayRequest
from farm.system.machine import memory_allowance
from farm.system.processes import die_with, ending, kill_tree, python_module
from sim.results import REFEREE, Results

FILM_BYTES = 2 << 30  # of memory, beyond what the bots may take


def play_again(request: ReplayRequest, folder: os.PathLike) -> Replayed:
    """Plays the request in a new process, which ends with this one."""
    terms = Terms("replay", os.fspath(folder), memory_allowance() + FILM_BYTES, request.timeout)
    command, pipe = python_module(__name__), subprocess.PIPE
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=output, start_new_session=True) as process,
    ):
        assert process.stdin and process.stdout
        try:
            pickle.dump((request, terms), process.stdin)
            process.stdin.flush()  # and left open: the child ends if it closes
            answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            ended = ending(process.wait())
            output.seek(0)
            raise FarmError(f"the replay {ended}\n{output.read().decode(errors='replace')[-1500:]}") from None
        finally:
            if process.returncode is None:
                kill_tree(process.pid)
    if isinstance(answer, FarmError):
        raise answer
    return answer


def _supervised(request: ReplayRequest, terms: Terms) -> Replayed:
    """Plays in a child under a worker's supervisor, which turns a hang or a crash into somebody's fault."""
    from farm.arena.batch_runner import BatchRunner
    from farm.arena.supervisor import Supervisor
    from farm.replay.arena import ReplayArena

    class Replayer(BatchRunner):
        def play(self, batch: Batch, results: Results | None = None) -> Reply:
            if results and results.causes:  # an earlier try had to be ended
                return Reply(results, 0.0)
            replayed = ReplayArena(game, game.simulator, terms, self.beacon).film(request, request.opening())
            return Reply(
                Results(replayed.results.seats, replayed.results.digests, logs={0: pickle.dumps(replayed)}),
                0.0,
            )

    game = cast(SimulatedGame, request.pool.game)
    game.compile([one.code for one in request.versions])
    if (rules := game.rules_here()) != game.rules:
        raise InputError(
            f"match {request.match} was played under rules {game.rules} of {game.name}, and this release has "
            f"rules {rules}; watch it with the release that played it"
        )
    supervisor = Supervisor(terms)
    supervisor.runner = Replayer(supervisor.beacon)
    seating = np.zeros(request.stored.seats.shape, np.int32)
    try:
        results = supervisor.play(Batch(terms, {"": game}, "", {}, [], np.zeros(1), seating)).results
    finally:
        supervisor.close()
    if not results.logs:
        seat, cause = next(iter(results.causes[0].items()))
        who = "the game, or a drawing" if seat == REFEREE else f"{request.versions[seat].name} in seat {seat}"
        raise FarmError(f"match {request.match} could not be played again: {who}: {cause}")
    return cast(Replayed, pickle.loads(results.logs[0]))


def main() -> None:
    asked, answer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    request, terms = pickle.load(asked)
    die_with(asked.fileno())
    try:
        pickle.dump(_supervised(request, terms), answer)
    except FarmError as error:
        pickle.dump(error, answer)
    answer.flush()
    sys.exit(0)


if __name__ == "__main__":
    main()
