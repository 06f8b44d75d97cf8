"""`--detach`: a command starts in the foreground, so that a mistake is seen, then leaves the terminal."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable


def fork_until_started(as_json: bool) -> Callable[[int, str], None]:
    """Returns in a child with no terminal. The parent exits when the child calls the function returned, or ends."""
    listening, telling = os.pipe()
    if child := os.fork():
        os.close(telling)
        with contextlib.suppress(KeyboardInterrupt):
            if message := os.read(listening, 1 << 16):
                print(message.decode())
                raise SystemExit(0)
            raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        os.kill(child, signal.SIGINT)
        raise SystemExit(130)
    os.close(listening)
    os.setsid()

    def started(run: int, database_option: str) -> None:
        from farm.system.machine import cache_folder

        log = cache_folder("logs") / f"run-{run}-{os.getpid()}.log"
        sys.stdout.flush()
        with open(os.devnull) as nothing, open(log, "w") as output:
            for standard, file in enumerate((nothing, output, output)):
                os.dup2(file.fileno(), standard)
        text = (
            f"Run {run} goes on in the background, writing to {log}\n"
            f"See it with `farm runs {run}{database_option}`; end it with `farm stop {run}{database_option}`."
        )
        os.write(
            telling,
            (json.dumps({"run": run, "pid": os.getpid(), "log": str(log)}) if as_json else text).encode(),
        )
        os.close(telling)

    return started
