"""The report's descriptions of where positions enter a component, and its curves of gaps by position."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from orderguard.audit.report import Component, Entry, Kind, Point, Table
from orderguard.types import Floats

DESCRIPTIONS: dict[Kind, str] = {
    "table": "a table added at the input: a token's vector depends on its position before it meets another",
    "attention": "inside attention (rotary or a relative bias): the input has no order, its result has",
    "convolution": "a convolution carries the order: each token is mixed with its near neighbours",
    "recurrence": "a recurrence carries the order: each token's effect fades along the row",
    "later": "deeper in the network: its first layer is order-blind, its output is not",
    "nowhere": "nowhere: shuffling the tokens changes nothing that reaches the answer",
    "unknown": "the graph shows no inner tensor that tells where",
}
GROWTH = 4
CURVE_POINTS = 128


def table_entry(component: Component, vectors: Floats, *, positions: int, distinct: bool) -> Entry:
    """Describes a table from one token's vector at each position. Only `distinct` is required of it."""
    vectors = vectors.astype(np.float64)
    sizes = np.linalg.norm(vectors, axis=1)
    near, far = (
        np.median(np.linalg.norm(vectors - np.roll(vectors, shift, axis=0), axis=1))
        for shift in (1, len(vectors) // 2)
    )
    table = Table(
        positions=positions,
        width=vectors.shape[1],
        distinct=distinct,
        bounded=bool(sizes[len(sizes) // 2 :].max() <= GROWTH * np.median(sizes[: len(sizes) // 8 + 1])),
        local=bool(near < 0.9 * far),
    )
    properties = [
        "each position has its own vector" if table.distinct else "some positions share a vector",
        "their size is bounded" if table.bounded else "their size grows along the row",
        f"neighbours are {'' if table.local else 'no '}more alike than distant positions",
    ]
    detail = f"a table added at the input, {positions} positions by {table.width}: {'; '.join(properties)}"
    return Entry(component=component, kind="table", detail=detail, proved_by="length", table=table)


def latest(entries: Iterable[Entry]) -> list[Entry]:
    """The newest entry for each component. One with a table's details is kept over a later one without."""
    kept: dict[Component, Entry] = {}
    for new in entries:
        old = kept.get(new.component)
        if not (old and old.table and new.kind == "table" and not new.table):
            kept[new.component] = new
    return list(kept.values())


def curve(
    indices: Sequence[int], values: Sequence[float], worst: Callable[[Sequence[float]], float]
) -> list[Point]:
    """Points to plot: the worst value of each stretch, at its first token, counted from 1."""
    stride = len(values) // CURVE_POINTS + 1
    starts = range(0, len(values), stride)
    return [Point(position=indices[at] + 1, gap=worst(values[at : at + stride])) for at in starts]
