"""A built encoder graph, which takes its batch packed end to end so that no layer spends time on padding."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from orderguard.runtime.engine import Encoding, Engine, Trace, Traits
from orderguard.runtime.sessions import Session
from orderguard.types import Floats, Integers

CAUSAL = "causal"
"""The key that a graph's metadata has if its attention is causal."""


def pack(rows: Sequence[Encoding]) -> dict[str, Integers]:
    """An encoder's feeds. `grid` finds each [row, position] among the tokens; `cells` leads back."""
    lengths = np.array([len(row.ids) for row in rows], np.int64)
    columns = np.arange(lengths.max())
    real = columns < lengths[:, None]
    cells = np.flatnonzero(real)
    segments = (row.segments or [0] * len(row.ids) for row in rows)
    return {
        "input_ids": np.fromiter(chain.from_iterable(row.ids for row in rows), np.int64),
        "segment_ids": np.fromiter(chain.from_iterable(segments), np.int64),
        "position_ids": cells % len(columns),
        "lengths": lengths,
        "grid": (np.cumsum(lengths) - lengths)[:, None] + columns * real,
        "cells": cells,
    }


class BuiltEncoder(Engine):
    """A `pooled` graph gives one row for each text, any other one for each token."""

    def __init__(self, session: Session, *, pooled: bool) -> None:
        self.session, self._pooled = session, pooled
        self.traits = Traits(causal=CAUSAL in session.metadata, nodes_on_cpu=session.nodes_on_cpu)

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        return self._run(rows, ["output"])[0]

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        tensors = self._run(rows, ["embedded", "attended", "output"])
        return [{"embedded": e, "attended": a, "output": o} for e, a, o in zip(*tensors, strict=True)]

    def _run(self, rows: Sequence[Encoding], names: list[str]) -> list[list[Floats]]:
        feeds = pack(rows)
        return [
            list(tensor)
            if self._pooled and name == "output"
            else np.split(tensor, np.cumsum(feeds["lengths"])[:-1])
            for name, tensor in zip(names, self.session.run(feeds, names), strict=True)
        ]
