"""Runs the application under uvicorn: listen first, load in the background, drain on a signal."""

import logging
import resource
import signal
import socket
import threading
import time
from contextlib import suppress
from types import FrameType

import uvicorn

from orderguard.api.app import create_app
from orderguard.errors import InvalidInputError
from orderguard.serving.service import Service

log = logging.getLogger(__name__)

BACKLOG = 2048
OPEN_FILES = 65536
KEEP_ALIVE_SECONDS = 75  # Longer than most proxies', so that they close an idle connection first.


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        app = create_app(service)
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                lifespan="off",
                backlog=BACKLOG,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
            )
        )
        self._service = service
        self._listener = _listen(service.settings.host, service.settings.port)
        self._close_at = float("inf")
        self._reload_asked = False

    @property
    def url(self) -> str:
        host, port = self._listener.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def serve_until_stopped(self) -> None:
        """Raises the error of a model that could not be loaded."""
        log.info("listening on %s", self.url)
        _allow_many_connections()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGHUP, self._handle_hangup)
        self._service.start()
        try:
            self.run([self._listener])
            if failure := self._service.failure:
                raise failure
        finally:
            self._service.stop()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Kubernetes sends traffic for a moment after SIGTERM, so keep taking it. A second signal hurries."""
        self.force_exit = self._service.draining and sig == signal.SIGINT
        delay = self._service.settings.drain_delay if sig == signal.SIGTERM else 0
        self._close_at = min(self._close_at, time.monotonic() + delay)
        self._service.draining = True

    def _handle_hangup(self, sig: int, frame: FrameType | None) -> None:
        self._reload_asked = True

    async def on_tick(self, counter: int) -> bool:
        if self._reload_asked:
            self._reload_asked = False
            for served in self._service.models.values():
                served.request("reload")
        return (
            await super().on_tick(counter)
            or time.monotonic() >= self._close_at
            or bool(self._service.failure)
        )


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is less than a full queue's callers."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES if hard < 0 else min(hard, OPEN_FILES)), hard)
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    except OSError as error:
        raise InvalidInputError(f"cannot listen on {host}: {error.strerror}") from error
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(BACKLOG)
    except OSError as error:
        listener.close()
        raise InvalidInputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    return listener
