"""One request on its way through the server, whichever thread it is on."""

import ctypes
import threading
import time
from asyncio import CancelledError
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


class Phase(NamedTuple):
    """A part of a request's time, by `time.monotonic`."""

    name: str
    start: float
    end: float
    counts: dict[str, int]


class Call:
    def __init__(self) -> None:
        self.began = time.monotonic()
        self.model = ""
        """The served model that the request turned out to be for."""
        self.phases: list[Phase] = []
        self.on_lane = self.abandoned = False
        """Only a request on a lane can be abandoned. Any other is small, and is simply cancelled."""
        self._lock = threading.Lock()
        self._computing_thread: int | None = None

    def record(self, name: str, start: float, end: float | None = None, **counts: int) -> None:
        self.phases.append(Phase(name, start, end or time.monotonic(), counts))

    def abandon(self) -> None:
        """Raises CancelledError inside `interruptible`, now or when it is next entered."""
        with self._lock:
            if self._computing_thread and not self.abandoned:
                _raise_in_thread(self._computing_thread, CancelledError)
            self.abandoned = True

    def compute(self, function: Callable[[], T]) -> T:
        thread = threading.get_ident()
        try:
            with self._lock:
                if self.abandoned:
                    raise CancelledError
                self._computing_thread = thread
            return function()
        finally:
            with self._lock:
                self._computing_thread = None
                if self.abandoned:
                    # Python raises a pending exception on entering a function, so none gets past here.
                    (lambda: None)()


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)


def interruptible(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Calls a function, and stops it wherever it is if the current request is abandoned meanwhile.

    That spares parsers and splitters from asking. The function must change nothing that requests share.
    """
    if (call := current_call.get()) and call.on_lane:
        return call.compute(lambda: function(*arguments, **options))
    return function(*arguments, **options)


def _raise_in_thread(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
