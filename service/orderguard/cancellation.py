"""Lets long work on a thread stop between two of its steps, once nobody waits for it."""

import time
from contextvars import ContextVar
from threading import Event

PAUSE_EVERY_SECONDS, PAUSE_SECONDS = 0.02, 0.0005

cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
"""The event of the work on this thread. Only a server's executor sets one."""
_next_pause = 0.0


class Cancelled(BaseException):
    """The caller has hung up, or its deadline has passed. `except Exception` lets it through."""


def stop_if_cancelled() -> None:
    """Call this in each loop whose length a request chooses. It costs about as much as an empty call."""
    global _next_pause
    if not (event := cancelled.get()):
        return
    # numpy frees the GIL so briefly and so often that a waiting event loop may never get it.
    if time.monotonic() > _next_pause:
        event.wait(PAUSE_SECONDS)
        _next_pause = time.monotonic() + PAUSE_EVERY_SECONDS
    if event.is_set():
        raise Cancelled
