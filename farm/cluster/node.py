"""A Ray node under a keeper process, which ends all that the node started when it is told to or orphaned."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass

import psutil

from farm.cluster import safe_ray
from farm.errors import FarmError
from farm.system.machine import state_folder
from farm.system.processes import adopt_orphans, kill_descendants, kill_tree, python_module

LEAVING_SECONDS = 0.5


@dataclass(frozen=True)
class NodeSettings:
    cores: int
    host: str = safe_ray.LOOPBACK
    port: int = 0
    join: str | None = None
    warm: bool = False  # it outlives the process that started it


class Keeper:
    """The starter's handle on a keeper. Unless it is warm, the node ends with the starter, however that ends."""

    def __init__(self, settings: NodeSettings) -> None:
        self.settings = settings
        self._errors = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            [*python_module(__name__), json.dumps(asdict(settings))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            cwd=state_folder(),
            start_new_session=True,
        )

    def address(self) -> str:
        """Waits for the node to be up, and returns its head's address."""
        assert self.process.stdout
        if address := self.process.stdout.readline().decode().strip():
            return address
        self.process.wait()
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().splitlines()[-1:]
        raise FarmError(f"Ray did not start: {''.join(last_words)}")

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(LEAVING_SECONDS)
        except subprocess.TimeoutExpired:  # it hears no signal while Ray is starting
            kill_tree(self.process.pid)
            self.process.wait()
            shutil.rmtree(state_folder() / str(self.process.pid), ignore_errors=True)


def keeps_warm_node(process: psutil.Process) -> bool:
    """Whether it is the keeper of a warm node that has our state folder."""
    words = process.cmdline()
    is_keeper = len(words) > 2 and words[-3] == "-m" and words[-2].startswith("farm.")
    return is_keeper and state_folder().samefile(process.cwd()) and json.loads(words[-1])["warm"]


def keep(settings: NodeSettings) -> None:
    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kill_descendants()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    folder = state_folder() / str(os.getpid())
    signal.signal(signal.SIGTERM, leave)
    adopt_orphans()
    try:
        node = safe_ray.start_node(settings.cores, folder, settings.host, settings.port, settings.join)
        print(node.gcs_address, flush=True)
        raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
        while raylet.is_running() and not select.select([] if settings.warm else [sys.stdin], [], [], 1)[0]:
            while os.waitpid(-1, os.WNOHANG)[0]:  # reaps the orphans that it has adopted
                pass
    except Exception as error:
        print(f"{type(error).__name__}: {' '.join(str(error).split())}", file=sys.stderr, flush=True)
    finally:
        leave()


if __name__ == "__main__":
    keep(NodeSettings(**json.loads(sys.argv[1])))
