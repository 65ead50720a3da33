"""Runs the application under uvicorn: listen first, load in the background, drain on a signal."""

import asyncio
import gc
import ipaddress
import logging
import math
import signal
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

import uvicorn
from uvicorn.server import HANDLED_SIGNALS

from orderguard.api import open_files
from orderguard.api.app import create_app
from orderguard.errors import InvalidInputError
from orderguard.serving.monitor import Monitor
from orderguard.serving.reconfiguring import reconfigure
from orderguard.settings import Settings

log = logging.getLogger(__name__)

LOOP = "winloop:new_event_loop" if sys.platform == "win32" else "auto"
"""On Windows, asyncio's own loop stops listening for good if a caller hangs up before it is accepted."""
BACKLOG = 2048
KEEP_ALIVE_SECONDS = 75  # Longer than most proxies', so that they close an idle connection first.
UNREAD_SECONDS = 120
"""How long a caller may read nothing of its reply, which is held in memory meanwhile."""
SWITCH_SECONDS = 0.001
"""How long a thread keeps the GIL from the others. A decoder's step needs it many times."""
EXECUTOR_THREADS = 4
"""Enough that a few slow steps hold up no other request. More would only compete for the GIL."""


class Server(uvicorn.Server):
    def __init__(self, service: Monitor, read_settings: Callable[[], Settings] | None = None) -> None:
        """SIGHUP calls `read_settings`."""
        self._listener = _listen(service.settings.host, service.settings.port)
        address = ipaddress.ip_address(self._listener.getsockname()[0])
        self.app = create_app(service, is_loopback=address.is_loopback)
        super().__init__(
            uvicorn.Config(
                self.app,
                loop=LOOP,
                http="httptools",
                ws="none",
                log_config=None,
                access_log=False,
                lifespan="off",
                backlog=BACKLOG,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
            )
        )
        self._service = service
        self._read_settings = read_settings or (lambda: service.settings)
        self._reload_asked = self._hurried = False
        self._reloading: threading.Thread | None = None

    @property
    def url(self) -> str:
        host, port = self._listener.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def serve_until_stopped(self) -> None:
        """Serves until a signal arrives, or raises the error of a model that could not be loaded."""
        if threading.current_thread() is threading.main_thread():
            self._set_up_process()
        log.info("listening on %s", self.url)
        self._service.start()
        try:
            self.run([self._listener])
            if failure := self._service.failure:
                raise failure
        finally:
            self._service.stop()
            if traces := self.app.state.traces:
                traces.close()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(EXECUTOR_THREADS, "requests"))
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Kubernetes sends traffic for a moment after SIGTERM. A lame duck takes it, and closes
        # each connection after its reply, so that callers move to another replica.
        settings, hurried = self._service.settings, self._hurried or self._service.failure
        self.config.timeout_lame_duck = 0 if hurried else settings.drain_delay  # type: ignore[assignment]
        # The last request may take one `timeout` to arrive, and another to be answered.
        self.config.timeout_graceful_shutdown = (
            math.ceil(settings.timeout + self._service.longest_timeout) + 1
        )
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Starts draining. Ctrl-C skips the drain delay, and a second one stops waiting for answers."""
        if sig == signal.SIGINT:
            self.force_exit, self._hurried = self.should_exit, True
        self.should_exit = self._service.draining = True

    def _set_up_process(self) -> None:
        open_files.raise_limit()
        # A full collection stops every request, and would otherwise walk all that has been imported.
        gc.freeze()
        sys.setswitchinterval(SWITCH_SECONDS)
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, self._handle_hangup)
        for stop in HANDLED_SIGNALS:
            signal.signal(stop, self.handle_exit)

    def _handle_hangup(self, sig: int, frame: FrameType | None) -> None:
        self._reload_asked = True

    async def on_tick(self, counter: int) -> bool:
        if self._reload_asked and not (self._reloading and self._reloading.is_alive()):
            self._reload_asked = False
            self._reloading = threading.Thread(
                target=reconfigure, args=[self._service, self._read_settings], name="settings", daemon=True
            )
            self._reloading.start()
        return bool(self._service.failure) or await super().on_tick(counter)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    except OSError as error:
        raise InvalidInputError(f"cannot listen on {host}: {error.strerror}") from error
    try:
        if sys.platform != "win32":  # There it would let two servers share a port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux. Connections inherit it.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * UNREAD_SECONDS)
        listener.bind(address)
        listener.listen(BACKLOG)
    except OSError as error:
        listener.close()
        raise InvalidInputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    return listener
