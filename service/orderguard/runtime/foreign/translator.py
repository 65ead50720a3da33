"""An encoder graph and its decoder: merged, split into first step and later steps, or without a cache."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding, Engine, HookPoint, Trace
from orderguard.runtime.foreign.encoder import LAYOUTS, GraphEncoder, arrange
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.foreign.hooks import output_name
from orderguard.types import Floats, Integers

PAST, PRESENT = "past_key_values.", "present."
INPUTS = {
    *("input_ids", "decoder_input_ids", "decoder_attention_mask", "position_ids", "cache_position"),
    *("encoder_hidden_states", "encoder_attention_mask", "attention_mask", "use_cache_branch"),
}
Arrays = dict[str, Any]


class GraphTranslator(Engine):
    """Its rows share one past length, so a batch starts and runs together."""

    def __init__(self, encoder: GraphEncoder, first: Graph, later: Graph | None = None) -> None:
        self.encoder, self._first, self._later = encoder, first, later or first
        for graph in (self._first, self._later):
            graph.expect_inputs(lambda name: name in INPUTS or name.startswith(PAST))
        self._pasts = {name: PRESENT + name.removeprefix(PAST) for name in self._later.inputs if PAST in name}
        for past, present in self._pasts.items():
            for graph in (first,) if ".encoder." in past else (first, self._later):
                if present not in graph.outputs:
                    raise ModelError(f"{graph.name} does not give {present}, which the next step takes")
        self.traits = replace(
            encoder.traits,
            causal=False,
            has_decoder=True,
            cached=bool(self._pasts),
            continuous=False,
            depends_on_batch=any(graph.depends_on_batch for graph in (encoder.graph, first, self._later)),
            depends_on_padding=False,
            padding_side="right",
            nodes_on_cpu=encoder.graph.nodes_on_cpu
            + first.nodes_on_cpu
            + (later.nodes_on_cpu if later else ()),
        )
        self._hooks = [hook for hook in first.hooks if hook in self._later.hooks]

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        return self.encoder.run(rows)

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        return self.encoder.trace(rows)

    def start(self) -> "GraphDecoding":
        return GraphDecoding(self)

    def trace_uncached(self, rows: Sequence[Encoding], targets: Sequence[Sequence[int]]) -> Trace:
        return self.decode(self.encode(rows), np.array(targets), hooked=True)[0]

    def encode(self, rows: Sequence[Encoding]) -> Arrays:
        feeds = self.encoder.feeds(rows)
        [hidden] = self.encoder.graph.run(feeds, [self.traits.output])
        return {"encoder_hidden_states": hidden, "encoder_attention_mask": feeds["attention_mask"]}

    def decode(
        self, state: Arrays, tokens: Integers, *, start: int = 0, hooked: bool
    ) -> tuple[Trace, Arrays]:
        """Runs `tokens` after the `start` cached ones. Returns their tensors, and the cache's new entries."""
        graph = self._later if start else self._first
        rows, count = tokens.shape
        positions = np.arange(start, start + count)
        feeds = state | {
            "input_ids": tokens,
            "decoder_input_ids": tokens,
            "attention_mask": state["encoder_attention_mask"],
            "decoder_attention_mask": np.ones((rows, start + count)),
            "position_ids": np.tile(positions, (rows, 1)),
            "cache_position": positions,
            "use_cache_branch": [start > 0],
        }
        for name in graph.inputs.keys() - feeds.keys():
            # A merged decoder wants pasts on its first step too.
            feeds[name] = np.zeros(
                [rows, *(n if isinstance(n, int) else 0 for n in graph.inputs[name].shape[1:])]
            )
        # After the first step the source's keys and values stay as they are, and come back empty.
        pasts = [name for name in self._pasts if not (start and ".encoder." in name)]
        hooks: list[HookPoint] = self._hooks if hooked else []
        wanted = [graph.output("logits"), *map(output_name, hooks), *(self._pasts[name] for name in pasts)]
        logits, *rest = graph.run(feeds, wanted)
        if logits.shape[:-1] != tokens.shape:
            raise ModelError(f"the decoder answers {rows} rows of {count} tokens with shape {logits.shape}")
        trace: Trace = {"output": np.asarray(logits, np.float32)}
        for hook, tensor in zip(hooks, rest, strict=False):
            layout = LAYOUTS[tensor.shape[:2] == (count, rows) != (rows, count)]
            if (arranged := arrange(layout, tensor, rows, count)) is not None:
                trace[hook] = arranged
        return trace, dict(zip(pasts, rest[len(hooks) :], strict=True))


class GraphDecoding:
    shortlist = rank = None

    def __init__(self, engine: GraphTranslator) -> None:
        self._engine = engine
        self._sources: list[Encoding] = []
        self._state: Arrays = {}
        self._fed: Integers = np.zeros((0, 0), int)

    def admit(self, rows: Sequence[Encoding]) -> None:
        if self._fed.size:
            raise ModelError("a foreign decoder cannot admit rows while others are under way")
        self._sources = [*self._sources, *rows]
        self._state = self._engine.encode(self._sources)
        self._fed = np.zeros((len(self._sources), 0), int)

    def reorder(self, rows: Sequence[int]) -> None:
        rows = list(rows)
        if rows == list(range(len(self._sources))):
            return
        sources = [self._sources[row] for row in rows]
        # Beams change places within their source, and then its tensors need no copy.
        same_sources = list(map(id, sources)) == list(map(id, self._sources))
        self._state = {
            name: tensor if same_sources and "encoder" in name else tensor[rows]
            for name, tensor in self._state.items()
        }
        self._sources, self._fed = sources, self._fed[rows]

    def step(self, tokens: Sequence[int]) -> Floats:
        return self._advance(tokens, hooked=False)["output"]

    def trace(self, tokens: Sequence[int]) -> Trace:
        return self._advance(tokens, hooked=True)

    def _advance(self, tokens: Sequence[int], *, hooked: bool) -> Trace:
        fed = np.column_stack([self._fed, np.array(tokens, int)])
        start = self._fed.shape[1] if self._engine.traits.cached else 0
        trace, cache = self._engine.decode(self._state, fed[:, start:], start=start, hooked=hooked)
        self._state |= cache
        self._fed = fed
        return {hook: np.ascontiguousarray(tensor[:, -1]) for hook, tensor in trace.items()}
