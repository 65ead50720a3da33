"""uvicorn's HTTP connection, with limits on what a caller can hold before any route has seen it."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from orderguard.api import open_files
from orderguard.api.problems import problem
from orderguard.api.sending import Sender

HEADER_BYTES = 64 * 2**10
"""For the request line and the headers together."""
HEADER_SECONDS = 10.0
TOO_LARGE = 431, f"a request's line and headers may have {HEADER_BYTES} bytes"
TOO_SLOW = 408, f"the headers did not arrive within {HEADER_SECONDS:g} s"
PIPELINED_REQUESTS = 256
FILES_FOR_CONNECTIONS = 0.9
"""The share of the limit on open files above which a new connection closes an idle one."""


class Connection(HttpToolsProtocol):
    _unparsed = 0
    """The bytes since the parser last handed on a request or a part of its body."""
    _timer: asyncio.TimerHandle | None = None
    _refusal: tuple[int, str] | None = None
    _in_message = False

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) > FILES_FOR_CONNECTIONS * open_files.limit():
            self._close_an_idle_one()
        super().connection_made(transport)
        self._await_next_request()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        self._unset_keepalive_if_required()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        if self.transport.is_closing():
            return
        if self._unparsed > HEADER_BYTES:
            self._refuse(*TOO_LARGE)
        elif self._is_idle and not (self._in_message or self._unparsed):
            self._await_next_request()
        elif self._is_idle and not self._timer:  # Headers, or the rest of a body that has been refused.
            self._timer = self.loop.call_later(HEADER_SECONDS, self._refuse, *TOO_SLOW)

    def on_message_begin(self) -> None:
        self._in_message = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._stop_timer()
        self._unparsed = 0
        if len(self.url) + sum(len(name) + len(value) + 4 for name, value in self.headers) > HEADER_BYTES:
            self._refusal = TOO_LARGE
        elif len(self.pipeline) >= PIPELINED_REQUESTS:
            self._refusal = 429, f"a connection may have {PIPELINED_REQUESTS} requests waiting"
        if self._refusal:
            raise ValueError  # Stops the parser, and uvicorn then calls `send_400_response`.
        super().on_headers_complete()
        if self.scope["method"] == "POST" and not self.expect_100_continue:
            self.cycle.transport = Sender(self.transport)  # type: ignore[assignment]

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._stop_timer()
        self._unparsed, self._in_message = 0, False
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(*self._refusal or (400, "the request is not valid HTTP"))

    def _refuse(self, status: int, detail: str) -> None:
        # A reply now would be taken for that of a request which is still running.
        if not (self.pipeline or self.transport.is_closing()):
            reply = problem(status, detail)
            headers = [b"%s: %s\r\n" % header for header in (*reply.raw_headers, (b"connection", b"close"))]
            self.transport.write(b"".join([STATUS_LINE[status], *headers, b"\r\n", reply.body]))
        self.transport.close()

    def _await_next_request(self) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _close_an_idle_one(self) -> None:
        for other in self.connections:
            if isinstance(other, Connection) and other._is_idle:
                self.connections.discard(other)
                other.transport.abort()
                return
