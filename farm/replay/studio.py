"""The process in which stored code runs for a replay. Whoever asks for one imports neither it nor numba."""

import os
import pickle
import subprocess
import sys
import tempfile
from typing import cast

import numpy as np

from farm.code.cache import Unit, build
from farm.errors import FarmError, InputError
from farm.model.batch import Batch, Reply, Terms
from farm.replay.script import Script, Take
from farm.system.machine import memory_allowance
from farm.system.processes import die_with, ending, kill_tree, python_module
from sim.results import REFEREE, Results

FILM_BYTES = 2 << 30  # of memory, beyond what the bots may take


def shoot(script: Script, folder: os.PathLike) -> Take:
    """Plays the script in a new process, which ends with this one."""
    terms = Terms("replay", os.fspath(folder), memory_allowance() + FILM_BYTES, script.timeout)
    command, pipe = python_module(__name__), subprocess.PIPE
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=output, start_new_session=True) as process,
    ):
        assert process.stdin and process.stdout
        try:
            pickle.dump((script, terms), process.stdin)
            process.stdin.flush()  # and left open: the studio ends if it closes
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


def _supervised(script: Script, terms: Terms) -> Take:
    """Plays in a child under a worker's supervisor, which turns a hang or a crash into somebody's fault."""
    from farm.arena.player import Player
    from farm.arena.supervisor import Supervisor
    from farm.replay.stage import Stage

    class Cast(Player):
        def play(self, batch: Batch, results: Results | None = None) -> Reply:
            if results and results.causes:  # an earlier try had to be ended
                return Reply(results, 0.0)
            take = Stage(game, terms, self.beacon).film(script, script.opening())
            return Reply(Results(take.results.seats, take.results.digests, logs={0: pickle.dumps(take)}), 0.0)

    game = script.pool.game
    bots = [Unit(game.simulator, one.code) for one in script.versions if one.code.recipe is None]
    rules = build([Unit(game.simulator), Unit(), *bots])[0].declared["RULES"]
    if game.module and str(rules) != game.rules:
        raise InputError(
            f"match {script.match} was played under rules {game.rules} of {game.name}, and this release has "
            f"rules {rules}; watch it with the release that played it"
        )
    supervisor = Supervisor(terms)
    supervisor.player = Cast(supervisor.beacon)
    seating = np.zeros(script.stored.seats.shape, np.int32)
    try:
        results = supervisor.play(Batch(terms, {"": game}, "", {}, [], np.zeros(1), seating)).results
    finally:
        supervisor.close()
    if not results.logs:
        seat, cause = next(iter(results.causes[0].items()))
        who = "the game, or a drawing" if seat == REFEREE else f"{script.versions[seat].name} in seat {seat}"
        raise FarmError(f"match {script.match} could not be played again: {who}: {cause}")
    return cast(Take, pickle.loads(results.logs[0]))


def main() -> None:
    request, answer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    script, terms = pickle.load(request)
    die_with(request.fileno())
    try:
        pickle.dump(_supervised(script, terms), answer)
    except FarmError as error:
        pickle.dump(error, answer)
    answer.flush()
    sys.exit(0)


if __name__ == "__main__":
    main()
