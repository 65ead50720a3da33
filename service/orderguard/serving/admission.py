"""Refuses a request at once when it would only wait, by the queue's length and its measured pace."""

from collections.abc import Collection, Sized

from orderguard.errors import OverloadedError
from orderguard.settings import ModelOptions

MEMORY = 0.995
"""The weight that the past keeps with each finished text."""
ENOUGH_TEXTS = 32


class Admission:
    def __init__(self, name: str, limits: ModelOptions, workers: int) -> None:
        self._name, self._limits, self._workers = name, limits, workers
        self._seconds = self._texts = 0.0

    def observe(self, seconds: float, finished: int) -> None:
        """One step, taken while others were waiting. Steps with room to spare would understate the pace."""
        self._seconds = self._seconds * MEMORY**finished + seconds
        self._texts = self._texts * MEMORY**finished + finished

    def check(self, queue: Collection[Sized], texts: int, waiting: int) -> None:
        """Requests are served in turns, so a huge one stands before a small one with only a few texts."""
        ahead = len(queue) if texts == 1 else sum(min(len(request), texts) for request in queue)
        pace = self._seconds / self._texts / self._workers if self._texts >= ENOUGH_TEXTS else 0
        limits = self._limits
        starts_late = len(queue) * pace > min(limits.max_wait, limits.timeout / 2)
        # One that could not finish even alone is left to its deadline, since a retry would not help.
        ends_late = texts * pace < limits.timeout < (ahead + texts) * pace
        if ahead >= limits.max_queue or starts_late or ends_late:
            raise OverloadedError(f"{self._name} has {waiting} texts waiting: retry shortly")
