"""Lays a batch out end to end, so that no layer spends time on padding."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from orderguard.runtime.engine import Encoding
from orderguard.types import Integers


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
