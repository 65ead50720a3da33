"""Refuses a request at once when it would only wait, by the queue's length and its measured pace."""

from collections.abc import Iterable

from orderguard.errors import OverloadedError
from orderguard.settings import ModelOptions

DECAY = 0.995
"""The weight that the past keeps with each finished text."""
ENOUGH_TEXTS = 32


class Admission:
    def __init__(self, name: str, limits: ModelOptions, batches: int) -> None:
        self._name, self.limits, self._batches = name, limits, batches
        self._seconds = self._texts = 0.0

    def observe(self, seconds: float, finished: int) -> None:
        """Records a step that ran while others waited. Steps with room to spare would understate the pace."""
        self._seconds = self._seconds * DECAY**finished + seconds
        self._texts = self._texts * DECAY**finished + finished

    @property
    def room(self) -> float:
        """How many texts may stand before a new request."""
        limits = self.limits
        if self._texts < ENOUGH_TEXTS:
            return limits.max_queue
        # Later arrivals take turns with a request too, which can double its wait.
        seconds = min(limits.max_wait, limits.timeout / 3)
        return min(limits.max_queue, seconds * self._batches * self._texts / self._seconds)

    def check(self, texts: int, waiting: int, requests: int, sizes: Iterable[int]) -> None:
        """Raises OverloadedError if `texts` more would wait too long behind `requests` of these `sizes`.

        Requests are served in turns, so a huge one stands before a small one with only a few texts.
        """
        if waiting < (room := self.room):
            return
        if requests >= room or (texts > 1 and sum(min(size, texts) for size in sizes) >= room):
            raise OverloadedError(f"{self._name} has {waiting} texts waiting: retry shortly")
