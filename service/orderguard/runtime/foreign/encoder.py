"""A graph that reads padded rows of tokens: a model with no decoder, or a translator's encoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, Engine, HookPoint, Trace, Traits
from orderguard.runtime.foreign import behaviour
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.hooks import output_name
from orderguard.types import Floats, Integers, Side

INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids", "global_attention_mask")
OUTPUTS = ("logits", "sentence_embedding", "last_hidden_state")
"""The output to read, in order of preference. A graph with none of these is read at its first."""

Layout = Callable[[Floats, int], Floats]
"""Brings a hook's tensor for a number of rows to [rows, tokens, width], or raises ValueError."""

LAYOUTS: tuple[Layout, ...] = (
    lambda tensor, rows: tensor.reshape(rows, -1, tensor.shape[-1]),
    # Time first, as in torch's own attention module.
    lambda tensor, rows: tensor.reshape(-1, rows, tensor.shape[-1]).swapaxes(0, 1),
    # A convolution's channels first.
    lambda tensor, rows: tensor.reshape(rows, tensor.shape[1], -1).swapaxes(1, 2),
    # A recurrence's [tokens, directions, rows, width].
    lambda tensor, rows: tensor.transpose(2, 0, 1, 3).reshape(rows, len(tensor), -1),
    # Heads not yet joined, batch first or time first.
    lambda tensor, rows: tensor.reshape(rows, tensor.shape[1], -1),
    lambda tensor, rows: tensor.reshape(len(tensor), rows, -1).swapaxes(0, 1),
)


def arrange(layout: Layout, tensor: Floats, rows: int, tokens: int) -> Floats | None:
    """The tensor as [rows, tokens, width], or None if it does not hold one vector for each token."""
    with suppress(ValueError, IndexError):
        arranged = layout(tensor, rows)
        if arranged.shape[1] == tokens:
            return arranged
    return None


class GraphEncoder(Engine):
    """`first_position` matters only to a graph that takes `position_ids`."""

    def __init__(self, graph: Graph, pad_id: int, first_position: int = 0) -> None:
        graph.expect_inputs(INPUTS.__contains__)
        if "input_ids" not in graph.inputs:
            raise ModelError(f"{graph.name} takes no input_ids")
        self.graph = graph
        self._pad_id, self._first_position = pad_id, first_position
        output = next((name for name in OUTPUTS if name in graph.outputs), next(iter(graph.outputs)))
        sizes = graph.outputs[output].shape[1:]
        self.traits = Traits(
            depends_on_batch=graph.depends_on_batch,
            depends_on_padding=graph.precision == "int8",
            output=output,
            output_shape=tuple(size if isinstance(size, int) else None for size in sizes),
            stacks=graph.stacks,
            constants=frozenset(graph.sizes),
            nodes_on_cpu=graph.nodes_on_cpu,
        )
        self._layouts = self._find_layouts()
        with suppress(ModelError):  # A shape is baked into the graph. The audit says so.
            self._find_behaviour()

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        return [trace["output"] for trace in self._run_groups(rows, {})]

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return self._run_groups(rows, self._layouts)

    def feeds(self, rows: Sequence[Encoding], side: Side = "right") -> dict[str, Integers]:
        shape = len(rows), max(len(row.ids) + len(row.masked) for row in rows)
        ids, mask, segments = np.full(shape, self._pad_id), np.zeros(shape, int), np.zeros(shape, int)
        positions = np.tile(np.arange(shape[1]) + self._first_position, (len(rows), 1))
        for index, row in enumerate(rows):
            ids[index, : len(row.ids) + len(row.masked)] = [*row.ids, *row.masked]
            mask[index, : len(row.ids)] = 1
            mask[index, list(row.hidden)] = 0
            segments[index, : len(row.ids)] = row.segments or 0
            if side == "left":
                for feed in (ids, mask, segments, positions):
                    feed[index] = np.roll(feed[index], -len(row.ids))
        # Longformer's classifier, unlike its other heads, gives the first token global attention.
        everywhere = (positions == self._first_position) & (len(self.traits.output_shape) == 1)
        return dict(zip(INPUTS, (ids, mask, segments, positions, everywhere), strict=True))

    def _run_groups(self, rows: Sequence[Encoding], layouts: dict[HookPoint, Layout]) -> list[Trace]:
        """Runs together the rows that the graph can take together."""
        groups = defaultdict(list)
        for index, row in enumerate(rows):
            length = 0 if self.traits.padding_side else len(row.ids)
            # BART's head gathers the end tokens of all rows, and shares them out evenly. Pairs have more.
            ends = row.ids.count(row.ids[-1]) if self.graph.selects_tokens else 0
            groups[length, ends].append(index)
        traces: dict[int, Trace] = {}
        for group in groups.values():
            run = self._run([rows[index] for index in group], self.traits.padding_side or "right", layouts)
            traces.update(zip(group, run, strict=True))
        return [traces[index] for index in range(len(rows))]

    def _run(self, rows: Sequence[Encoding], side: Side, layouts: dict[HookPoint, Layout]) -> list[Trace]:
        feeds = self.feeds(rows, side)
        result, *tensors = self.graph.run(feeds, [self.traits.output, *map(output_name, layouts)])
        count, tokens = feeds["input_ids"].shape
        if len(result) != count or (result.ndim == 3 and result.shape[1] != tokens):
            raise ModelError(f"the graph answers {count} rows of {tokens} tokens with shape {result.shape}")
        batch: Trace = {"output": np.asarray(result[:, None] if result.ndim == 1 else result, np.float32)}
        for (hook, layout), tensor in zip(layouts.items(), tensors, strict=True):
            if (arranged := arrange(layout, tensor, count, tokens)) is not None:
                batch[hook] = arranged
        spans = (slice(len(row.ids)) if side == "right" else slice(-len(row.ids), None) for row in rows)
        return [
            {hook: of[index, span] if of.ndim == 3 else of[index] for hook, of in batch.items()}
            for index, span in enumerate(spans)
        ]

    def _find_behaviour(self) -> None:
        run = partial(self._run, layouts=self._layouts)
        self.traits = replace(self.traits, causal=behaviour.is_causal(run))
        # Any other graph that reads its padding has lost its mask, and the audit must see that.
        if self.traits.causal or self.graph.reads_past_mask or behaviour.pools_last_column(run):
            # It stays None if the graph cannot even run on its pad id.
            self.traits = replace(self.traits, padding_side=None)
            side = behaviour.harmless_side(run, self._pad_id, self.graph.precision)
            self.traits = replace(self.traits, padding_side=side)

    def _find_layouts(self) -> dict[HookPoint, Layout]:
        """Each hook's axes, told by running one row alone and then beside others."""
        hooks = self.graph.hooks
        # A count that is no model's width or number of heads, of ids that every vocabulary has.
        tokens = 7
        rows = [Encoding([1 + (at * step) % tokens for at in range(tokens)]) for step in (1, 2, 3)]
        names = [output_name(hook) for hook in hooks]
        try:
            runs = [self.graph.run(self.feeds(batch), names) for batch in (rows[:1], rows)]
        except ModelError:  # A shape is baked into the graph. The audit says so.
            return dict.fromkeys(hooks, LAYOUTS[0])

        def error(layout: Layout, alone: Any, together: Any) -> float:
            one, three = arrange(layout, alone, 1, tokens), arrange(layout, together, len(rows), tokens)
            if one is None or three is None or one.shape[1:] != three.shape[1:]:
                return np.inf
            return float(np.nan_to_num(np.abs(one[0] - three[0])).sum(dtype=np.float64))

        layouts = {}
        for hook, alone, together in zip(hooks, *runs, strict=False):
            errors = [error(layout, alone, together) for layout in LAYOUTS]
            if min(errors) < np.inf:
                layouts[hook] = LAYOUTS[errors.index(min(errors))]
        return layouts
