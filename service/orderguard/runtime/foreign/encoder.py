"""A graph that reads padded rows of tokens: a model with no decoder, or a translator's encoder."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, Tap, Trace
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.taps import output_name
from orderguard.types import Floats, Integers

INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
OUTPUTS = ("logits", "sentence_embedding", "last_hidden_state")
"""The output to read, in order of preference. A graph with none of these is read at its first."""

Layout = Callable[[Floats, int], Floats]
"""Brings a tap's tensor for a number of rows to [rows, tokens, width], or raises ValueError."""

LAYOUTS: tuple[Layout, ...] = (
    lambda tensor, rows: tensor.reshape(rows, -1, tensor.shape[-1]),
    # Time first, as in torch's own attention module.
    lambda tensor, rows: tensor.reshape(-1, rows, tensor.shape[-1]).swapaxes(0, 1),
    # A convolution's channels first.
    lambda tensor, rows: tensor.reshape(rows, tensor.shape[1], -1).swapaxes(1, 2),
    # A recurrence's [tokens, directions, rows, width].
    lambda tensor, rows: tensor.transpose(2, 0, 1, 3).reshape(rows, len(tensor), -1),
)


def arrange(layout: Layout, tensor: Floats, rows: int, tokens: int) -> Floats | None:
    """The tensor as [rows, tokens, width], or None if it does not hold one vector for each token."""
    with suppress(ValueError, IndexError):
        arranged = layout(tensor, rows)
        if arranged.shape[1] == tokens:
            return arranged
    return None


class GraphEncoder:
    """An EncoderEngine. `first_position` matters only to a graph that takes `position_ids`."""

    def __init__(self, graph: Graph, pad_id: int, first_position: int = 0) -> None:
        graph.expect_inputs(INPUTS.__contains__)
        if "input_ids" not in graph.inputs:
            raise ModelError(f"{graph.name} takes no input_ids")
        self.graph = graph
        self._pad_id, self._first_position = pad_id, first_position
        self._layouts = self._find_layouts()
        self.output = next((name for name in OUTPUTS if name in graph.outputs), next(iter(graph.outputs)))
        sizes = graph.outputs[self.output].shape[1:]
        self.output_shape = tuple(size if isinstance(size, int) else None for size in sizes)
        self.depends_on_batch = graph.depends_on_batch
        self.depends_on_padding = graph.precision == "int8"
        # Release 0.1 offered these two attributes, and `classify`.
        self.couples_rows = self.depends_on_batch
        self.labels = self.output_shape[-1] if self.output_shape else None

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        return [trace["output"] for trace in self._run(rows, {})]

    def classify(self, rows: Sequence[Encoding]) -> Floats:
        return np.stack(self.run(rows))

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return self._run(rows, self._layouts)

    def feeds(self, rows: Sequence[Encoding]) -> dict[str, Integers]:
        shape = len(rows), max(len(row.ids) + len(row.masked) for row in rows)
        ids, mask, segments = np.full(shape, self._pad_id), np.zeros(shape, int), np.zeros(shape, int)
        for index, row in enumerate(rows):
            ids[index, : len(row.ids) + len(row.masked)] = [*row.ids, *row.masked]
            mask[index, : len(row.ids)] = 1
            segments[index, : len(row.ids)] = row.segments or 0
        positions = np.tile(np.arange(shape[1]) + self._first_position, (len(rows), 1))
        return dict(zip(INPUTS, (ids, mask, segments, positions), strict=True))

    def _run(self, rows: Sequence[Encoding], layouts: dict[Tap, Layout]) -> list[Trace]:
        feeds = self.feeds(rows)
        result, *tensors = self.graph.run(feeds, [self.output, *map(output_name, layouts)])
        count, tokens = feeds["input_ids"].shape
        if len(result) != count or (result.ndim == 3 and result.shape[1] != tokens):
            raise ModelError(f"the graph answers {count} rows of {tokens} tokens with shape {result.shape}")
        batch: Trace = {"output": np.asarray(result[:, None] if result.ndim == 1 else result, np.float32)}
        for (tap, layout), tensor in zip(layouts.items(), tensors, strict=True):
            if (arranged := arrange(layout, tensor, count, tokens)) is not None:
                batch[tap] = arranged
        return [
            {tap: of[index, : len(row.ids)] if of.ndim == 3 else of[index] for tap, of in batch.items()}
            for index, row in enumerate(rows)
        ]

    def _find_layouts(self) -> dict[Tap, Layout]:
        """Each tap's axes, told by running one row alone and then beside others."""
        taps = self.graph.taps
        # A count that is no model's width or number of heads, of ids that every vocabulary has.
        tokens = 7
        rows = [Encoding([1 + (at * step) % tokens for at in range(tokens)]) for step in (1, 2, 3)]
        names = [output_name(tap) for tap in taps]
        try:
            runs = [self.graph.run(self.feeds(batch), names) for batch in (rows[:1], rows)]
        except ModelError:  # A shape is baked into the graph. The audit says so.
            return dict.fromkeys(taps, LAYOUTS[0])

        def error(layout: Layout, alone: Any, together: Any) -> float:
            one, three = arrange(layout, alone, 1, tokens), arrange(layout, together, len(rows), tokens)
            if one is None or three is None or one.shape[1:] != three.shape[1:]:
                return np.inf
            return float(np.nan_to_num(np.abs(one[0] - three[0])).sum(dtype=np.float64))

        layouts = {}
        for tap, alone, together in zip(taps, *runs, strict=False):
            errors = [error(layout, alone, together) for layout in LAYOUTS]
            if min(errors) < np.inf:
                layouts[tap] = LAYOUTS[errors.index(min(errors))]
        return layouts
