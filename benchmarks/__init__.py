"""The measurements of docs/performance.md. Each module here has `rows()`, which measures and yields them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: float
    unit: str
    target: float | None = None
    peer: str = ""
    peer_figure: float | None = None
    recorded: bool = False  # the peer's figure is from a machine whose yardstick read 380, not from this run
    lower_is_better: bool = False
    note: str = ""
