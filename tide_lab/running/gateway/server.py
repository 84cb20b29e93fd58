"""The gateway's HTTP server: on loopback, on a thread of its own, and open only to the tokens that it was given."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from tide_lab.models.threads import spawn


@dataclass(frozen=True)
class Incoming:
    """A request to `/TOKEN/PROVIDER/v1/PATH`. Some clients add the `/v1` and some expect it in the base URL."""

    method: str
    provider: str
    path: str
    query: str
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Outgoing:
    status: int
    body: bytes
    content_type: str = "application/json"

    @classmethod
    def error(cls, status: int, message: str) -> "Outgoing":
        """In a shape that the clients of both providers read."""
        error = {"type": "invalid_request_error", "message": f"Tide Lab's gateway: {message}"}
        return cls(status, json.dumps({"type": "error", "error": error}).encode())


Handler = Callable[[Incoming], Outgoing]


class Server:
    def __init__(self, port: int = 0) -> None:
        self.handlers: dict[str, Handler | None] = {}  # by token
        self.abandoned: dict[tuple[str, bytes], tuple[Handler, Future[Outgoing]]] = {}
        self._sockets = bind_sockets(port, "127.0.0.1", backlog=1024)
        self.port: int = self._sockets[0].getsockname()[1]
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()

    def assign(self, token: str, handler: Handler | None) -> None:
        """Opens an address, for a conversation or, with None, for none yet."""
        self.handlers[token] = handler
        for key in list(self.abandoned):
            if key[0].startswith(f"/{token}/"):
                self.abandoned.pop(key, None)

    def close(self) -> None:
        self._closing.set_result(None)
        self._thread.join()

    async def _serve(self) -> None:
        routes: Any = [(r".*", _Route, {"server": self})]
        server = HTTPServer(Application(routes, log_function=lambda handler: None))
        server.add_sockets(self._sockets)
        await asyncio.wrap_future(self._closing)
        server.stop()
        await server.close_all_connections()


class _Route(RequestHandler):
    def initialize(self, server: Server) -> None:
        self._server = server
        self._work: tuple[Handler, Future[Outgoing]] | None = None

    async def get(self) -> None:
        try:
            reply = await self._reply()
        except asyncio.CancelledError:  # the server is closing
            return
        self.set_status(reply.status, "Gateway")
        self.set_header("content-type", reply.content_type)
        self.set_header("x-should-retry", "false")  # the meter has done the retrying
        self.finish(reply.body or None)

    post = put = patch = delete = head = options = get

    def on_connection_close(self) -> None:
        """A client that times out sends its request again, and is then given the work already under way."""
        if self._work and not self._work[1].done():
            self._server.abandoned[self.request.path, self.request.body] = self._work

    async def _reply(self) -> Outgoing:
        request = self.request
        _, token, provider, *rest = [*request.path.split("/"), "", ""]
        if token not in self._server.handlers:
            return Outgoing.error(401, "this address needs its token")
        if (handler := self._server.handlers[token]) is None:
            return Outgoing.error(400, "no conversation is under way")
        parts = [part for part in rest if part]
        while parts[:1] == ["v1"]:
            del parts[0]
        headers = {name.lower(): value for name, value in request.headers.items()}
        path = "/" + "/".join(parts)
        incoming = Incoming(str(request.method), provider, path, request.query, headers, request.body)
        self._work = self._server.abandoned.pop((request.path, request.body), None)
        if self._work is None or self._work[0] != handler:
            self._work = handler, spawn(lambda: handler(incoming))
        return await asyncio.wrap_future(self._work[1])
