"""Fleets: the workers that a run can send batches to."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

from farm.model.batch import Batch, Reply, Terms
from farm.system.signals import interruptible


class WorkerHandle(Protocol):
    """One worker. It plays its batches in the order given."""

    def submit(self, batch: Batch) -> "Future[Reply | None]":
        """The future gives None if the batch was lost, and raises only what must end the run."""


class Fleet(Protocol):
    queue: int  # how many batches a worker is given at once

    @property
    def size(self) -> int:
        """How many workers there are or soon will be."""

    def handles(self) -> Sequence[WorkerHandle]:
        """The workers that are ready now; they may come and go. Raises if there will never be any."""

    def close(self) -> None: ...


class LocalFleet:
    """Plays each batch as it is submitted: in this process, or if `supervised`, in a child of it."""

    queue = size = 1

    def __init__(self, terms: Terms, supervised: bool = False) -> None:
        from farm.arena.batch_runner import BatchRunner
        from farm.arena.controls import Controls
        from farm.arena.supervisor import Supervisor

        self._supervisor = Supervisor(terms) if supervised else None
        self._controls = Controls((self._supervisor or BatchRunner()).play)

    def handles(self) -> Sequence[WorkerHandle]:
        return [self]

    def submit(self, batch: Batch) -> "Future[Reply | None]":
        future: Future[Reply | None] = Future()
        with interruptible():
            future.set_result(self._controls.play(batch))
        return future

    def close(self) -> None:
        if self._supervisor:
            self._supervisor.close()
