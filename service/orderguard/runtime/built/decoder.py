"""A built translator, and what both layouts' decoders share: one run a token, with caches on the device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from orderguard.runtime.built.encoder import BuiltEncoder
from orderguard.runtime.engine import Decoding, Shortlisted, Shortlister, Trace, Traits
from orderguard.runtime.sessions import Session
from orderguard.types import Floats, Integers

LENGTH_STEP = 32


def capacity_for(needed: int, current: int) -> int:
    """The size to give a cache: the current one while it fits without waste, so resizing is rare."""
    if needed <= current <= 4 * max(needed, LENGTH_STEP):
        return current
    return -(-(needed + needed // 2) // LENGTH_STEP) * LENGTH_STEP


class BuiltTranslator(BuiltEncoder):
    def __init__(self, encoder: Session, decoder: Session, start: Callable[[], Decoding]) -> None:
        super().__init__(encoder, pooled=False)
        self.traits = Traits(has_decoder=True, nodes_on_cpu=encoder.nodes_on_cpu + decoder.nodes_on_cpu)
        self._start = start

    def start(self) -> Decoding:
        return self._start()


class BuiltDecoding(ABC):
    """A Decoding with each row's state in a cache slot. `slots[row]` is where the caller's row lives."""

    def __init__(self, encoder: Session, decoder: Session) -> None:
        self.encoder, self.decoder = encoder, decoder
        self.tensors = sum(name.startswith("self.") for name in decoder.inputs)
        _, self.heads, _, self.head_size = decoder.inputs["self.0"].shape
        self.slots: Integers = np.zeros(0, np.int64)
        self.positions: Integers = np.zeros(0, np.int64)
        self.lengths: Integers = np.zeros(0, np.int64)
        self._written = {
            name: f"{name}.written" for name in decoder.inputs if f"{name}.written" in decoder.outputs
        }

    def step(self, tokens: Sequence[int]) -> Floats:
        return np.asarray(self.run(tokens, "output")[0])

    @property
    def shortlist(self) -> Shortlister | None:
        return self._shortlist if "shortlist" in self.decoder.outputs else None

    def trace(self, tokens: Sequence[int]) -> Trace:
        output, embedded, attended = self.run(tokens, "output", "embedded", "attended")
        return {"output": output, "embedded": embedded[self.slots], "attended": attended[self.slots]}

    @abstractmethod
    def run_graph(self, feeds: dict[str, Any], outputs: tuple[str, ...]) -> list[Any]:
        """Runs the decoder on these feeds and the caches, which gain one token in every row."""

    def append(self, lengths: Integers) -> None:
        self.slots = np.concatenate([self.slots, len(self.slots) + np.arange(len(lengths))])
        self.positions = np.concatenate([self.positions, np.zeros_like(lengths)])
        self.lengths = np.concatenate([self.lengths, lengths])

    def run(
        self, tokens: Sequence[int], *outputs: str, shortlisted: Sequence[bool] = (), **others: Integers
    ) -> list[Any]:
        ids, marked = np.empty_like(self.slots), np.full(len(self.slots), shortlisted or False)
        ids[self.slots] = tokens
        feeds = {
            "input_ids": ids,
            "position_ids": self.positions,
            "lengths": self.lengths,
            "slots": self.slots[~marked],
            "shortlist_slots": self.slots[marked],
        }
        results = self.run_graph(feeds | others, outputs)
        self.positions = self.positions + 1
        return results

    def _shortlist(self, tokens: Sequence[int], rows: Sequence[bool]) -> tuple[Floats, Shortlisted]:
        logits, ids, scores = self.run(tokens, "output", "shortlist", "shortlist_logits", shortlisted=rows)
        return logits, (ids, scores)
