"""The page that shows a replay."""

from dataclasses import dataclass

from farm.output.names import seat_names
from farm.pages.markup import Page, render
from farm.pages.site import Site
from farm.replay.finder import MatchRow
from farm.replay.watching import Replay


@dataclass(frozen=True)
class Filmed:
    row: MatchRow
    replay: Replay
    film: str

    def page(self, site: Site | None = None) -> Page:
        """Without a site, it is a file by itself and links to nothing."""
        row = self.row
        body = render(
            "replay",
            site=site,
            replay=self.replay,
            film=self.film,
            names=seat_names([seat.version for seat in row.seats]),
            options=row.options,
        )
        return Page(f"/replay/{row.match}", f"Match {row.match} of {row.game}", body)
