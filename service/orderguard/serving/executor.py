"""Runs the steps of a request on the event loop's executor, until its caller leaves or its time is up."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from threading import Event
from typing import ParamSpec, TypeVar

from orderguard.cancellation import cancelled
from orderguard.errors import DeadlineError
from orderguard.serving.context import request_context

T = TypeVar("T")
P = ParamSpec("P")


async def compute(step: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Runs a step whose time grows with the request. For a small one, a thread would cost more than it."""
    if request_context().is_large:
        return await in_thread(step, *arguments, **options)
    return step(*arguments, **options)


async def in_thread(step: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Runs a step on the executor. If this is cancelled, the step ends at its next `stop_if_cancelled`."""
    unwanted = Event()

    def run() -> T:
        cancelled.set(unwanted)
        return step(*arguments, **options)

    try:
        return await asyncio.to_thread(run)
    finally:
        unwanted.set()


@asynccontextmanager
async def deadline(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise DeadlineError(f"no answer within {seconds:g} s: send less text at once") from None
