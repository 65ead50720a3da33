"""Attention in the fused layout, which is one operator for a CPU."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from onnx import TensorProto

from orderguard_models.graphs.attention import Kernels, distance_mask
from orderguard_models.graphs.graph import Graph, Operand, Value
from orderguard_models.spec import Rotary

CACHE_STEP = 1 / 127
"""The step of an int8 cache, which holds -1 to 1, the range that calibration gives keys and values.

The cache is quantised because reading it, not arithmetic, bounds the decoder's attention.
"""


class FusedKernels(Kernels):
    """Attention by GroupQueryAttention, which takes a length for each row and writes its cache in place."""

    def self_attend(self, qkv: Value, cells: Value, bias: Value | None, window: int | None) -> Value:
        inputs = qkv, self.grid, cells, *self._source_lengths, bias or self._encoder_bias
        if self.kv_heads == self.heads and not (self.causal or window):
            return self._call("PackedAttention", packed_attention, *inputs)[0]
        options = {"kv_heads": self.kv_heads, "causal": int(self.causal), "window": window or 0}
        return self._call("GroupedAttention", packed_attention, *inputs, **options)[0]

    def output_cross_cache(self, memory: Value, count: int) -> None:
        op = self.graph.op
        if self.int8:
            memory = op("QuantizeLinear", memory, CACHE_STEP, np.int8(0))
        by_head = op("Reshape", memory, [-1, count, self.heads, self.head_size])
        self.graph.output("memory", by_head, 4, self.cache_type)

    def self_attend_step(self, qkv: Value, layer: int) -> Value:
        return self._step(qkv, self._cache("self", layer), *self._target_lengths, None, self._decoder_bias)

    def cross_attend_step(self, query: Value, layer: int) -> Value:
        empty = self.graph.input(
            "empty_key_value", TensorProto.FLOAT, ["rows", 0, self.heads * self.head_size]
        )
        return self._step(query, self._cache("cross", layer), *self._source_lengths, empty, None)

    def rotation(self, rotary: Rotary) -> Callable[[Value], Value]:
        op, width, group = self.graph.op, self.kv_heads * self.head_size, self.heads // self.kv_heads
        tables = [self.graph.constant(function(rotary.angles)) for function in (np.cos, np.sin)]
        # A token's queries, key and value pass as a short row. The value's position, 0, rotates nothing.
        positions = op("Mul", op("Unsqueeze", self.positions, [1]), [*[1] * group, 1, 0])
        sizes = {"num_heads": self.kv_heads, "rotary_embedding_dim": 2 * len(rotary.frequencies)}

        def rotate(qkv: Value) -> Value:
            rows = op("Reshape", qkv, [-1, group + 2, width])
            rotated = op("com.microsoft.RotaryEmbedding", rows, positions, *tables, **sizes)
            return op("Reshape", rotated, [-1, (group + 2) * width])

        return rotate

    def _step(self, x: Value, cache: list[Value], *others: Value | None) -> Value:
        options = {"cache_step": CACHE_STEP} if self.int8 else {}
        context, *updated = self._call("CachedAttention", cached_attention, x, *cache, *others, **options)
        self._record_cache(cache, updated)
        return context

    def _call(
        self, name: str, body: Callable[..., list[Value]], *inputs: Value | None, **options: float
    ) -> list[Value]:
        """Only int8 has kernels of our own, since its rounding leaves room for theirs."""
        call = partial(self.graph.call, name, body) if self.int8 else partial(body, self.graph)
        return call(*inputs, heads=self.heads, scale=self.scale, **options)

    def _sequence_lengths(self, last: Value) -> list[Value]:
        """Each row's last position, and the longest length, as the operator wants them."""
        op = self.graph.op
        last = op("Cast", last, to=TensorProto.INT32)
        return [last, op("Add", op("ReduceMax", last, keepdims=0), np.int32(1))]

    @cached_property
    def _source_lengths(self) -> list[Value]:
        return self._sequence_lengths(self.graph.op("Sub", self.lengths, 1))

    @cached_property
    def _target_lengths(self) -> list[Value]:
        return self._sequence_lengths(self.positions)

    @cached_property
    def _encoder_bias(self) -> Value | None:
        return self._grid_bias() if self.relative_bias else None

    @cached_property
    def _decoder_bias(self) -> Value | None:
        if not self.relative_bias:
            return None
        longest = self.graph.op("Cast", self._target_lengths[1], to=TensorProto.INT64)
        return self._step_bias(self.graph.op("Range", 0, longest, 1))


def packed_attention(
    graph: Graph,
    qkv: Value,
    grid: Value,
    cells: Value,
    last: Value,
    longest: Value,
    bias: Value | None,
    *,
    heads: int,
    scale: float,
    kv_heads: int = 0,
    causal: int = 0,
    window: int = 0,
) -> list[Value]:
    """Each token's attention to those of its row. `last` holds each row's last position."""
    op, options = graph.op, {"kv_num_heads": kv_heads or heads, "causal": causal}
    if window and causal:
        options["local_window_size"] = window
    elif window:  # The operator's own window looks only back.
        mask = distance_mask(graph, grid, causal=False, window=window)
        bias = op("Add", bias, mask) if bias else mask
    inputs = op("Gather", qkv, grid), None, None, None, None, last, longest, None, None, None, bias
    (context,) = _grouped_query(graph, inputs, heads, scale, **options)
    return [op("Gather", op("Flatten", context, axis=2), cells)]


def cached_attention(
    graph: Graph,
    x: Value,
    keys: Value,
    values: Value,
    last: Value,
    longest: Value,
    empty: Value | None,
    bias: Value | None,
    *,
    heads: int,
    scale: float,
    cache_step: float | None = None,
) -> list[Value]:
    """One token's attention to its row of the caches, up to `last`, and then the caches.

    `x` holds its query, then a key and a value to write at `last`. With `empty` for those, it only reads.
    """
    step = graph.op("Unsqueeze", x, [1])
    inputs: list[Operand] = [step, empty, empty, keys, values, last, longest, None, None, None, bias]
    options = {}
    if cache_step:
        inputs += None, [cache_step], [cache_step]
        options = {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR", "kv_cache_bit_width": 8}
    context, *caches = _grouped_query(graph, inputs, heads, scale, **options)
    return [graph.op("Flatten", context, axis=2), *caches]


def _grouped_query(
    graph: Graph, inputs: Sequence[Operand], heads: int, scale: float, **options: Any
) -> list[Value]:
    options = {"num_heads": heads, "kv_num_heads": heads, "scale": scale, "causal": 0} | options
    # Asked for no cache, the operator does not copy its keys and values into one.
    return graph.ops("com.microsoft.GroupQueryAttention", 1 if inputs[3] is None else 3, *inputs, **options)
