"""Lets an audit share an Engine with requests: it pauses, or stops, between engine calls."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from orderguard.errors import StoppedError
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel

BUSY_SHARE = 0.05
"""The share of the time that a periodic audit computes while requests are being answered."""
POLL_SECONDS = 0.05

AnyModel = TypeVar("AnyModel", Model, RemoteModel, Model | RemoteModel)


class Throttle:
    def __init__(self, stopping: threading.Event, should_yield: Callable[[], bool]) -> None:
        self._stopping, self._should_yield = stopping, should_yield
        self._resumed_at = time.monotonic()
        self.worked_seconds = 0.0

    def wrap(self, model: AnyModel) -> AnyModel:
        if isinstance(model, RemoteModel):
            model.client.sleep = self._sleep
            return model
        engine: Any = _Throttled(model.engine, self)
        return replace(model, engine=engine)

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise StoppedError

    def pause(self) -> None:
        worked = time.monotonic() - self._resumed_at
        self.worked_seconds += worked
        rested_at = time.monotonic() + worked * (1 / BUSY_SHARE - 1)
        while self._should_yield() and (left := rested_at - time.monotonic()) > 0:
            if self._stopping.wait(min(left, POLL_SECONDS)):
                break
        if self._stopping.is_set():
            raise StoppedError
        self._resumed_at = time.monotonic()


class _Throttled:
    """An Engine or a Decoding that pauses before each call."""

    def __init__(self, inner: Any, throttle: Throttle) -> None:
        self._inner, self._throttle = inner, throttle

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._inner, name)
        if not callable(member):
            return member

        def call(*arguments: Any, **options: Any) -> Any:
            self._throttle.pause()
            result = member(*arguments, **options)
            return _Throttled(result, self._throttle) if name == "start" else result

        return call
