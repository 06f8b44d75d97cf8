"""Serves the pages on loopback, under a secret path. Only a POST makes it run stored code.

The secret is in the path because a browser would hand a cookie to any other account's server on this host.
"""

import gzip
import os
import re
import secrets
import socket
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from db.database import Database, StorageError
from farm.errors import FarmError, InputError, argument
from farm.pages import markup, pages
from farm.pages.markup import Page
from farm.pages.replays import replay_page
from farm.pages.site import NoSuchPage, Site
from farm.pages.summaries import Summaries
from farm.replay.finder import Registries
from farm.replay.request import ReplayRequest

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8765, 8785)
# With any port, since a tunnel's near end may have another. Any other name is a page of somebody else's
# whose name has been pointed at this machine.
HOSTS = ["localhost", LOOPBACK, "[::1]"]
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # no other site may steer a click here
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
PLOTLY = "/plotly.js"
REPLAYS_KEPT = 12
LONGEST_FORM = 1000
# Pages link from the root. Users' text cannot look like a link, since its quotes are escaped.
LINK = re.compile(r'((?:href|src|action|data-path)=")(?=/)')
NO_SECRET = "Open the whole address that `farm serve` printed, with its secret. Each start makes a new one."


class Pages:
    def __init__(self, database: Database, folder: os.PathLike) -> None:
        self.database, self.folder = database, folder
        self.summaries, self.token = Summaries(database), secrets.token_urlsafe(24)
        self._replays: OrderedDict[int, Page] = OrderedDict()
        self._filming = threading.Lock()
        routes = [
            Route(PLOTLY, self.plotly),
            Route("/replay/{match:int}", self.make_replay, methods=["POST"]),
            Route("/replay/{match:int}", self.show_replay),
            Route("/{path:path}", self.show),
        ]
        middleware = [
            Middleware(TrustedHostMiddleware, allowed_hosts=HOSTS, www_redirect=False),
            Middleware(GZipMiddleware, compresslevel=1),
        ]
        self.root = f"/{secrets.token_hex(16)}"
        self._app = Starlette(routes=[Mount(self.root, routes=routes)], middleware=middleware)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = scope["path"][: len(self.root)].encode(errors="replace")
        is_known = secrets.compare_digest(start, self.root.encode())
        await (self._app if is_known else PlainTextResponse(NO_SECRET, 403, HEADERS))(scope, receive, send)

    def plotly(self, request: Request) -> Response:
        headers = {"Cache-Control": "max-age=86400", "Content-Type": "text/javascript; charset=utf-8"}
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(_packed_plotly(), headers=headers | {"Content-Encoding": "gzip"})
        return FileResponse(markup.plotly_script(), headers=headers)

    def show(self, request: Request) -> Response:
        path = f"/{request.path_params['path']}"
        return self.respond(lambda site: pages.open_page(site, path, request.query_params))

    def show_replay(self, request: Request) -> Response:
        """The replay if it has been made, and otherwise the button that makes it."""
        match = request.path_params["match"]

        def page(site: Site) -> Page:
            if not (listed := site.registries.matches([match] if match < 2**63 else [])):
                raise NoSuchPage(f"there is no match {match}")
            found = self._replays.get(match)
            return found or site.page("match", f"/replay/{match}", f"Match {match}", False, matches=listed)

        return self.respond(page)

    async def make_replay(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        body = await request.body() if length.isdecimal() and int(length) <= LONGEST_FORM else b""
        token = parse_qs(body.decode(errors="replace")).get("token", [""])[0]
        if not secrets.compare_digest(token.encode(), self.token.encode()):
            return self._problem(403, "That button is not from this server's pages. Go back, and reload.")
        return await run_in_threadpool(self._film, request.path_params["match"])

    def _film(self, match: int) -> Response:
        try:
            with self._filming:
                if match not in self._replays:
                    with self.database.read() as connection:
                        wanted = ReplayRequest.load(connection, match)
                        [row] = Registries(connection).matches([match])
                    self._replays[match] = replay_page(wanted, row, self.folder)[1]
                if len(self._replays) > REPLAYS_KEPT:
                    self._replays.popitem(last=False)
        except (FarmError, StorageError) as error:
            return self._problem(400 if isinstance(error, InputError) else 500, str(error))
        return RedirectResponse(f"{self.root}/replay/{match}", 303)

    def respond(self, make: Callable[[Site], Page]) -> Response:
        try:
            with self.database.read() as connection:
                return self._document(make(Site(connection, self.summaries, self.token)))
        except NoSuchPage as error:
            return self._problem(404, str(error))
        except StorageError as error:
            return self._problem(503, str(error))

    def _problem(self, status: int, message: str) -> Response:
        body = markup.render("problem", message=message[:1].upper() + message[1:])
        return self._document(Page("", "Not shown", body), status)

    def _document(self, page: Page, status: int = 200) -> Response:
        text = markup.document([page], pages.TABS, os.path.basename(self.database.name), PLOTLY)
        text = LINK.sub(rf"\1{self.root}", str(text))
        return HTMLResponse(text.encode(errors="replace"), status, HEADERS)


@cache
def _packed_plotly() -> bytes:
    return gzip.compress(markup.plotly_script().read_bytes(), 3)


def listen(port: int | None) -> socket.socket:
    """On the port asked for, or else the first usual one that is free."""
    if port is not None and not 0 <= port < 65536:
        raise InputError(f"{argument('port')} must be from 0, for any free one, to 65535")
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server((LOOPBACK, candidate))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise InputError(f"cannot listen on port {candidate}: {cause}; choose another with {argument('port')}")


class Server:
    """The live pages, served by a thread of this process until it is closed."""

    def __init__(self, database: Database, folder: os.PathLike, port: int | None) -> None:
        listener = listen(port)
        self.port = listener.getsockname()[1]
        site = Pages(database, folder)
        self.url = f"http://{LOOPBACK}:{self.port}{site.root}/"
        threading.Thread(
            target=site.respond, args=(pages.overview,), daemon=True
        ).start()  # starts the summaries
        options = uvicorn.Config(
            site, lifespan="off", ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(options)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
