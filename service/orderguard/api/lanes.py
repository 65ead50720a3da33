"""Event loops on other threads, which run the routes of large requests from parsing to serialising.

The server's own loop is then left with moving bytes, health probes and small requests.
"""

import asyncio
import threading
from asyncio import CancelledError
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from orderguard.runtime.devices import release_free_memory
from orderguard.serving.calls import Call, current_call

T = TypeVar("T")

QUIET_SECONDS = 0.25


def on_lane() -> bool:
    return bool((call := current_call.get()) and call.on_lane)


class Lane:
    """One thread for many requests, which take turns. More threads would only fight over the GIL."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tidying: asyncio.TimerHandle | None = None

    def start(self, work: Callable[[], Awaitable[T]], call: Call) -> asyncio.Future[T]:
        async def run() -> T:
            if call.abandoned:
                raise CancelledError
            try:
                return await work()
            finally:
                self._tidy_when_quiet()

        call.on_lane = True
        if not self._loop:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_run, args=[self._loop], name=self._name, daemon=True).start()
        outcome: Future[T] = asyncio.run_coroutine_threadsafe(run(), self._loop)
        return asyncio.wrap_future(outcome)

    def _tidy_when_quiet(self) -> None:
        """Each thread keeps the memory that it has freed, so their peaks would add up."""
        if self._tidying:
            self._tidying.cancel()
        self._tidying = asyncio.get_running_loop().call_later(QUIET_SECONDS, release_free_memory)

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
