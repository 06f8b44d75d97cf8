"""Tuning Pac-Man's `routes` by score margins and by results alone: the gain that each has confirmed."""

from collections.abc import Iterator

import numpy as np

from benchmarks import Row
from db.database import MEMORY
from farm import Farm

BOT = "routes"
SEEDS = range(101, 109)
SEARCH, CONFIRMATION = 3000, 2000  # games


def gain(seed: int, margin: bool) -> float:
    with Farm(MEMORY, quiet=True) as farm:
        games = SEARCH + CONFIRMATION
        found = farm.tune(
            "pacman", BOT, margin=margin, games=games, confirm_games=CONFIRMATION, seed=seed, workers=0
        )
        return found.elo or 0.0


def rows() -> Iterator[Row]:
    margins, results = (np.array([gain(seed, margin) for seed in SEEDS]) for margin in (True, False))
    lead = margins - results
    note = f"margins lead by {lead.mean():.0f} Elo (standard error {lead.std(ddof=1) / len(lead) ** 0.5:.0f})"
    note += f", and on {(lead > 0).sum()} of {len(lead)} seeds"
    work = f"Confirmed gain from tuning `{BOT}` by margins for {SEARCH:,} games"
    yield Row(work, margins.mean(), "Elo", peer="by results alone", peer_figure=results.mean(), note=note)
