"""Lets long work on a thread stop between two of its steps, once nobody waits for it."""

from contextvars import ContextVar
from threading import Event

cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
"""The event of the work on this thread. Only a server's executor sets one."""


class Cancelled(BaseException):
    """The caller has hung up, or its deadline has passed. `except Exception` lets it through."""


def stop_if_cancelled() -> None:
    """Call this in each loop whose length a request chooses. It costs about as much as an empty call."""
    if (event := cancelled.get()) and event.is_set():
        raise Cancelled
