"""Decoding on a CPU: the caches are arrays, and a row moves only to fill a hole or to fork."""

import math
import mmap
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orderguard.runtime.built.decoder import BuiltDecoding, capacity_for
from orderguard.runtime.built.encoder import pack
from orderguard.runtime.engine import Encoding
from orderguard.runtime.sessions import Session
from orderguard.types import Integers


def _lazy_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Zeros that take memory only where they are written: numpy would ask for huge pages."""
    pages = mmap.mmap(-1, dtype.itemsize * math.prod(shape), access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, dtype).reshape(shape)


class Cache:
    """One kind of keys and values for every layer: [tensors, slots, heads, capacity, head size]."""

    def __init__(self, kind: str, owner: BuiltDecoding) -> None:
        dtype = np.int8 if owner.decoder.inputs[f"{kind}.0"].type == "tensor(int8)" else np.float32
        self.array: NDArray[Any] = np.zeros((owner.tensors, 1, owner.heads, 1, owner.head_size), dtype)
        self._names = [f"{kind}.{index}" for index in range(owner.tensors)]
        self._resident = owner.decoder.resident_value
        self._views: dict[int, dict[str, Any]] = {}

    def fit(self, slots: int, length: int, used: Integers) -> None:
        tensors, old_slots, heads, old_length, head_size = self.array.shape
        shape = (tensors, capacity_for(slots, old_slots), heads, capacity_for(length, old_length), head_size)
        if shape != self.array.shape:
            old, self.array, self._views = self.array, _lazy_zeros(shape, self.array.dtype), {}
            for slot, count in enumerate(used):
                self.array[:, slot, :, :count] = old[:, slot, :, :count]

    def copy(self, source: int, target: int, count: int) -> None:
        self.array[:, target, :, :count] = self.array[:, source, :, :count]

    def feeds(self, slots: int) -> dict[str, Any]:
        if slots not in self._views:
            values = (self._resident(tensor[:slots]) for tensor in self.array)
            self._views[slots] = dict(zip(self._names, values, strict=True))
        return self._views[slots]


class FusedDecoding(BuiltDecoding):
    rank = None

    def __init__(self, encoder: Session, decoder: Session) -> None:
        super().__init__(encoder, decoder)
        self._own, self._cross = Cache("self", self), Cache("cross", self)
        self._sentences: Integers = np.zeros(0, np.int64)
        self._admitted = 0
        self._bound = lru_cache(maxsize=1)(partial(decoder.bind, in_place=self._written))

    def admit(self, rows: Sequence[Encoding]) -> None:
        feeds = pack(rows)
        (memory,) = self.encoder.run(feeds, ["memory"])
        first, lengths = len(self.slots), feeds["lengths"]
        self._fit(first + len(rows), longest_source=int(lengths.max()))
        for slot, keys in enumerate(np.split(memory, np.cumsum(lengths)[:-1]), first):
            self._cross.array[:, slot, :, : len(keys)] = keys.transpose(1, 2, 0, 3)
        self.append(lengths)
        self._sentences = np.concatenate([self._sentences, self._admitted + np.arange(len(rows))])
        self._admitted += len(rows)

    def reorder(self, rows: Sequence[int]) -> None:
        self._fit(max(len(rows), len(self.slots)))
        sources = self.slots[list(rows)]
        self.slots = self._place(sources.tolist())
        for source, target in zip(sources.tolist(), self.slots.tolist(), strict=True):
            if source != target:
                self._own.copy(source, target, self.positions[source])
                # The fused operator cannot share one source among beams. But a beam usually replaces
                # a sibling, whose slot already holds their source.
                if target >= len(self._sentences) or self._sentences[target] != self._sentences[source]:
                    self._cross.copy(source, target, self.lengths[source])
        origins = sources[np.argsort(self.slots)]
        self.positions, self.lengths = self.positions[origins], self.lengths[origins]
        self._sentences = self._sentences[origins]

    def run_graph(self, feeds: dict[str, Any], outputs: tuple[str, ...]) -> list[Any]:
        return self._bound(outputs)(feeds | self.cache_feeds())

    def cache_feeds(self) -> dict[str, Any]:
        """The caches, with room for one more token in every row."""
        count = len(self.slots)
        self._own.fit(count, int(self.positions.max()) + 1, self.positions)
        empty = np.zeros((count, 0, self.heads * self.head_size), np.float32)
        # Folders before version 3 call that input `nothing`.
        return (
            {"empty_key_value": empty, "nothing": empty} | self._own.feeds(count) | self._cross.feeds(count)
        )

    def _fit(self, slots: int, longest_source: int = 1) -> None:
        self._own.fit(slots, int(self.positions.max(initial=0)) + 1, self.positions)
        self._cross.fit(slots, int(self.lengths.max(initial=longest_source)), self.lengths)

    def _place(self, sources: list[int]) -> Integers:
        """A slot for each new row, among the first len(sources): its own, else a sibling's, else any."""
        sentences = self._sentences.tolist()
        free = set(range(len(sources)))
        slots = np.full(len(sources), -1)
        for row, source in enumerate(sources):
            if source in free:
                slots[row] = source
                free.remove(source)
        siblings: dict[int, list[int]] = {}
        for slot in free.intersection(range(len(sentences))):
            siblings.setdefault(sentences[slot], []).append(slot)
        for row in np.flatnonzero(slots < 0).tolist():
            if vacated := siblings.get(sentences[sources[row]]):
                slots[row] = vacated.pop()
                free.remove(slots[row])
        slots[slots < 0] = sorted(free)
        return slots
