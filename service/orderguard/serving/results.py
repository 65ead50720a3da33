"""Spares a model the jobs whose results are known, from earlier in the request or from the result cache.

Both are exact for a model that passes its audit, which shows that its answers do not depend on the batch.
"""

import hashlib
import os
import pickle
import threading
from collections.abc import Sequence
from typing import Any

from cachetools import LRUCache

from orderguard.inference.batching import Job
from orderguard.serving.metrics import ModelMeters

ENTRY_BYTES = 640
"""What an entry takes beside its result: its key, and its places in three tables that grow by doubling."""
REUSED_PER_TEXT = 8
"""The results that a request may reuse, for each text that it may hold.

Planning waits only for the model. With no limit, one sentence repeated would fill memory at full speed.
"""
REUSED = object()
"""The result of a job that need not run, so that progress counts it as done."""


class ResultCache:
    """The most recently used results of all models. As pickles, they have exact sizes and cannot change."""

    def __init__(self, megabytes: float) -> None:
        self.limit = int(megabytes * 10**6)
        self._entries: LRUCache[bytes, bytes] = LRUCache(self.limit, lambda value: len(value) + ENTRY_BYTES)
        self._lock = threading.Lock()

    @property
    def size(self) -> float:
        return self._entries.currsize

    def get(self, key: bytes) -> Any:
        with self._lock:
            value = self._entries.get(key)
        return value and pickle.loads(value)

    def put(self, key: bytes, result: Any) -> None:
        if len(value := pickle.dumps(result)) + ENTRY_BYTES <= self.limit:
            with self._lock:
                self._entries[key] = value


class ModelCache:
    """One loaded model's part of the cache."""

    def __init__(self, cache: ResultCache, digest: str, meters: ModelMeters) -> None:
        self.cache, self._digest, self.meters = cache, digest, meters
        self.forget()

    def forget(self) -> None:
        """Puts all results so far out of reach, with those of the requests that are still running."""
        self.prefix = self._digest.encode() + os.urandom(16)


class Results:
    """One request's results. With no `own` cache, nothing is reused, even within the request."""

    def __init__(self, own: ModelCache | None, max_texts: int) -> None:
        self._may_reuse = REUSED_PER_TEXT * max_texts
        self._own, self._prefix = own, own.prefix if own else b""
        self._cache = own.cache if own and own.cache.limit else None
        self._distinct: list[Any] = []
        self._order: list[int] = []
        self._places: dict[bytes, int] = {}
        self._running: dict[Job, tuple[int, bytes | None]] = {}

    def select(self, jobs: Sequence[Job]) -> list[Job]:
        """Takes the request's next jobs, and returns those that must run."""
        selected = []
        if len(jobs) == 1 and not (self._order or self._cache):
            self._may_reuse = 0  # The commonest request has nothing to compare.
        for job in jobs:
            key, new = self._key(job) if self._may_reuse else None, len(self._distinct)
            self._order.append(place := self._places.setdefault(key, new) if key else new)
            if place == new:
                self._distinct.append(self._look_up(key))
            if place == new and self._distinct[place] is None:
                self._running[job] = place, key
                selected.append(job)
            else:
                job.result = REUSED
                self._may_reuse -= 1
        return selected

    def add(self, finished: Sequence[Job]) -> None:
        for job in finished:
            place, key = self._running.pop(job)
            self._distinct[place] = job.result
            if key and self._cache:
                self._cache.put(key, job.result)

    def in_order(self) -> list[Any]:
        return [self._distinct[place] for place in self._order]

    def _key(self, job: Job) -> bytes | None:
        if not self._own or (job.options is None and (job.search or job.postprocess)):
            return None
        described = repr(([*job.encoding.ids], [*(job.encoding.segments or ())], job.options))
        return hashlib.blake2b(self._prefix + described.encode(), digest_size=24).digest()

    def _look_up(self, key: bytes | None) -> Any:
        if not (key and self._own and self._cache):
            return None
        found = self._cache.get(key)
        (self._own.meters.misses if found is None else self._own.meters.hits).inc()
        return found
