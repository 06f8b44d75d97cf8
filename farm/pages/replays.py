"""The page that shows a replay."""

import os

from farm.pages.markup import Page, render
from farm.replay.finder import MatchRow
from farm.replay.request import ReplayRequest
from farm.replay.watching import Replay, watch


def replay_page(request: ReplayRequest, row: MatchRow, folder: os.PathLike) -> tuple[Replay, Page]:
    replay, film = watch(request, row, folder)
    body = render("replay", replay=replay, film=film)
    return replay, Page(f"/replay/{row.match}", f"Match {row.match} of {row.game}", body)
