"""Decoding on any device: the caches never leave it, and a small graph rearranges their rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orderguard.runtime.built.decoder import BuiltDecoding, capacity_for
from orderguard.runtime.built.encoder import pack
from orderguard.runtime.engine import Encoding
from orderguard.runtime.sessions import Session
from orderguard.types import Integers


class PortableDecoding(BuiltDecoding):
    def __init__(self, encoder: Session, decoder: Session, rearrange: Session) -> None:
        super().__init__(encoder, decoder)
        self._rearrange = rearrange
        # Stands in wherever a tensor would be empty, which some CUDA kernels refuse.
        blank = decoder.resident_value(np.zeros((1, self.heads, 1, self.head_size), np.float32))
        self._blank = self._own = self._cross = [blank] * self.tensors

    def admit(self, rows: Sequence[Encoding]) -> None:
        feeds = pack(rows)
        memory = self.encoder.bind(resident=[f"memory.{index}" for index in range(self.tensors)])(feeds)
        kept, first_new = self.slots, self._own[0].shape()[0]
        self.append(feeds["lengths"])
        self._own = self._pick(self._own, self._blank, [*kept, *[first_new] * len(rows)], self._capacity)
        self._cross = self._pick(
            self._cross, memory, [*kept, *range(first_new, first_new + len(rows))], self._longest
        )

    def reorder(self, rows: Sequence[int]) -> None:
        rows = list(rows)
        self.slots = np.arange(len(rows))
        self.positions, self.lengths = self.positions[rows], self.lengths[rows]
        if not rows:
            self._own = self._cross = self._blank
            return
        self._own = self._pick(self._own, self._blank, rows, self._capacity)
        self._cross = self._pick(self._cross, self._blank, rows, self._longest)

    def cache_feeds(self) -> dict[str, Any]:
        if self._own[0].shape()[2] != self._capacity:
            self._own = self._pick(self._own, self._blank, self.slots, self._capacity)
        axes = self.slots[:, None, None], np.arange(self.heads)[:, None], self.positions[:, None, None]
        feeds: dict[str, Any] = {"cache_cells": np.stack(np.broadcast_arrays(*axes), axis=-1)}
        for index, (own, cross) in enumerate(zip(self._own, self._cross, strict=True)):
            feeds |= {f"self.{index}": own, f"cross.{index}": cross}
        return feeds

    @property
    def _capacity(self) -> int:
        return capacity_for(int(self.positions.max()) + 1, self._own[0].shape()[2])

    @property
    def _longest(self) -> int:
        return int(self.lengths.max())

    def _pick(self, old: list[Any], new: list[Any], rows: Sequence[int] | Integers, length: int) -> list[Any]:
        feeds = {"rows": np.array(rows, np.int64)}
        for name, tensors in (("old", old), ("new", new)):
            feeds[f"{name}_pads"] = np.array([0, 0, 0, 0, 0, 0, length - tensors[0].shape()[2], 0], np.int64)
        return [
            self._rearrange.bind(resident=["cache"])(feeds | {"old": before, "new": added})[0]
            for before, added in zip(old, new, strict=True)
        ]
