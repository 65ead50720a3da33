"""Decoding on any device. The caches and the logits never leave it, and a step is one run of the decoder.

A second run, of a small graph that rearranges a cache, is needed when sources join or a cache is resized.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from orderguard.runtime.built.decoder import BuiltDecoding, capacity_for
from orderguard.runtime.built.encoder import pack
from orderguard.runtime.engine import Encoding, Ranker, Ranking
from orderguard.runtime.sessions import Session
from orderguard.types import Integers

PADDING_CELL = np.array([[0, -1]], np.int64)
NO_RANKING = {"apart": PADDING_CELL, "count": np.ones(1, np.int64)}
"""The least that the graph can be asked to rank, for a step that reads whole logits."""


def rearranger(decoder: Session) -> Session:
    """A graph that picks rows from an old and a new cache, resized to one length, for every layer at once."""
    value, node = helper.make_tensor_value_info, helper.make_node
    inputs = [value(name, TensorProto.INT64, [None]) for name in ("rows", "old_pads", "new_pads")]
    nodes, outputs = [], []
    for index in range(sum(name.startswith("self.") for name in decoder.inputs)):
        for kind in ("old", "new"):
            inputs.append(value(f"{kind}.{index}", TensorProto.FLOAT, [None] * 4))
            nodes.append(node("Pad", [f"{kind}.{index}", f"{kind}_pads"], [f"{kind}.{index}.resized"]))
        nodes.append(
            node("Concat", [f"old.{index}.resized", f"new.{index}.resized"], [f"both.{index}"], axis=0)
        )
        nodes.append(node("Gather", [f"both.{index}", "rows"], [f"cache.{index}"]))
        outputs.append(value(f"cache.{index}", TensorProto.FLOAT, [None] * 4))
    graph = helper.make_graph(nodes, "rearrange", inputs, outputs)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return Session(model.SerializeToString(), decoder.device)


class PortableDecoding(BuiltDecoding):
    """`_parents` has each row's place in the self-attention cache, and `_sources` in the other."""

    def __init__(self, encoder: Session, decoder: Session, rearrange: Session) -> None:
        super().__init__(encoder, decoder)
        self._rearrange = rearrange
        # Stands in wherever a tensor would be empty, which some CUDA kernels refuse.
        blank = decoder.resident_value(np.zeros((1, self.heads, 1, self.head_size), np.float32))
        self._blank = self._own = self._cross = [blank] * self.tensors
        self._parents = self._sources = self.slots
        self._bound = lru_cache(maxsize=1)(partial(decoder.bind, resident=list(self._written.values())))
        self._is_version_1 = "parents" not in decoder.inputs
        """Whether the graph neither ranks nor follows `_parents` and `_sources`."""

    @property
    def rank(self) -> Ranker | None:
        return None if self._is_version_1 else self._rank

    def admit(self, rows: Sequence[Encoding]) -> None:
        feeds = pack(rows)
        memory = self.encoder.bind(resident=[f"memory.{index}" for index in range(self.tensors)])(feeds)
        self.append(feeds["lengths"])
        # A row at position 0 reads nothing of its parent, so any will do.
        self._parents = np.pad(self._parents, (0, len(rows)))
        self._sources = np.concatenate([self._sources, self._cross[0].shape()[0] + np.arange(len(rows))])
        self._keep_sources(memory)

    def reorder(self, rows: Sequence[int]) -> None:
        kept, self.slots = np.array(rows, np.int64), np.arange(len(rows))
        self.positions, self.lengths = self.positions[kept], self.lengths[kept]
        self._parents, self._sources = self._parents[kept], self._sources[kept]

    def run_graph(self, feeds: dict[str, Any], outputs: tuple[str, ...]) -> list[Any]:
        self._fit_caches()
        axes = self.slots[:, None, None], np.arange(self.heads)[:, None], self.positions[:, None, None]
        feeds |= {"parents": self._parents, "cache_cells": np.stack(np.broadcast_arrays(*axes), axis=-1)}
        for index, (own, cross) in enumerate(zip(self._own, self._cross, strict=True)):
            feeds |= {f"self.{index}": own, f"cross.{index}": cross}
        results = self._bound(outputs)(NO_RANKING | feeds | self._beam_feeds())
        self._own, self._parents = results[len(outputs) :], self.slots
        return results[: len(outputs)]

    def _rank(self, tokens: Sequence[int], apart: Integers, count: int) -> Ranking:
        outputs = "ranked", "ranked_logits", "ranked_probabilities", "logits_apart"
        apart = np.concatenate([apart, PADDING_CELL])
        ids, logits, shares, logits_apart = self.run(tokens, *outputs, apart=apart, count=np.array([count]))
        with np.errstate(divide="ignore"):  # Search refuses a total that is not finite.
            return Ranking(ids, logits, logits[:, 0] - np.log(shares[:, 0]), logits_apart[:-1])

    def _beam_feeds(self) -> dict[str, Integers]:
        """The rows of each cached source, on a grid. A source that has left keeps its line, with any row."""
        sizes = np.bincount(self._sources, minlength=self._cross[0].shape()[0])
        cells = np.empty_like(self.slots)
        cells[np.argsort(self._sources, kind="stable")] = np.flatnonzero(
            np.arange(sizes.max()) < sizes[:, None]
        )
        beams, lengths = np.zeros((len(sizes), sizes.max()), np.int64), np.ones(len(sizes), np.int64)
        beams.flat[cells], lengths[self._sources] = self.slots, self.lengths
        return {"beams": beams, "beam_cells": cells, "lengths": lengths}

    def _fit_caches(self) -> None:
        rows, _, length, _ = self._own[0].shape()
        capacity = capacity_for(int(self.positions.max()) + 1, length)
        if capacity != length or (self._is_version_1 and not np.array_equal(self._parents, range(rows))):
            self._own, self._parents = self._pick(self._own, self._blank, self._parents, capacity), self.slots
        elif not self._is_version_1:
            sources, _, longest, _ = self._cross[0].shape()
            if sources * longest > 2 * len(np.unique(self._sources)) * self.lengths.max():
                self._keep_sources(self._blank)
        if self._is_version_1 and not np.array_equal(self._sources, range(self._cross[0].shape()[0])):
            self._keep_sources(self._blank)

    def _keep_sources(self, new: list[Any]) -> None:
        """Leaves in the cross-attention cache just the sources that rows still read, old and `new`."""
        kept, sources = (
            (self._sources, self.slots)
            if self._is_version_1
            else np.unique(self._sources, return_inverse=True)
        )
        self._cross, self._sources = self._pick(self._cross, new, kept, int(self.lengths.max())), sources

    def _pick(self, old: list[Any], new: list[Any], rows: Integers, length: int) -> list[Any]:
        feeds = {"rows": rows}
        for kind, tensors in (("old", old), ("new", new)):
            feeds[f"{kind}_pads"] = np.array([0, 0, 0, 0, 0, 0, length - tensors[0].shape()[2], 0], np.int64)
            feeds |= {f"{kind}.{index}": tensor for index, tensor in enumerate(tensors)}
        return self._rearrange.bind(resident=list(self._rearrange.outputs))(feeds)
