"""Attention: what both layouts share, and the fused layout, which is one operator for a CPU.

Tokens arrive packed, with no padding. Only the encoder's attention lays them out on a
[rows, longest] grid, and no row's arithmetic depends on the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from onnx import TensorProto

from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.spec import RelativeBias, Rotary

CACHE_STEP = 1 / 127
"""The step of an int8 cache, which holds -1 to 1, the range that calibration gives keys and values.

The cache is quantised because reading it, not arithmetic, bounds the decoder's attention.
"""
MASKED = -1e30


@dataclass
class Kernels(ABC):
    graph: Graph
    heads: int
    head_size: int
    scale: float
    relative_bias: RelativeBias | None
    int8_cache: bool
    cache_outputs: dict[str, Value] = field(default_factory=dict)

    def self_attend(self, qkv: Value, bias: Value | None = None) -> Value:
        """Self-attention within each row of the batch. `bias` is added to its scores."""
        op = self.graph.op
        return op("Gather", self._flat(self._attend_grid(op("Gather", qkv, self.grid), bias)), self.cells)

    def window_bias(self, window: int) -> Value:
        """Hides the keys that are more than `window` places from their query."""
        op, columns = self.graph.op, self.graph.op("Cast", self.grid_columns, to=TensorProto.FLOAT)
        distances = op("Sub", op("Reshape", columns, [1, 1, -1, 1]), columns)
        return op("Where", op("Less", op("Abs", distances), window + 0.5), 0.0, MASKED)

    @abstractmethod
    def rotation(self, rotary: Rotary) -> Callable[[Value], Value]:
        """A function that turns the queries and keys in a layer's `qkv`."""

    @abstractmethod
    def output_cross_cache(self, memory: Value, count: int) -> None:
        """Outputs the `count` cross-attention keys and values, packed side by side in `memory`."""

    @abstractmethod
    def self_attend_step(self, qkv: Value, layer: int) -> Value:
        """Self-attention of each row's newest token, which is written into the cache."""

    @abstractmethod
    def cross_attend_step(self, query: Value, layer: int) -> Value:
        """Cross-attention of each row's newest token."""

    def pool(self, queries: Value, tokens: Value, width: int) -> Value:
        """Attention with a row's tokens as both keys and values, as [rows, heads, 1, width]."""
        op = self.graph.op
        mixed = self._attend_one_head(queries, op("Unsqueeze", op("Gather", tokens, self.grid), [1]), width)
        return op("Reshape", mixed, [-1, self.heads, 1, width])

    @abstractmethod
    def _attend_one_head(self, queries: Value, tokens: Value, width: int) -> Value: ...

    @abstractmethod
    def _attend_grid(self, qkv: Value, bias: Value | None) -> Value: ...

    @property
    def cache_type(self) -> int:
        return TensorProto.INT8 if self.int8_cache else TensorProto.FLOAT

    @property
    def grid(self) -> Value:
        return self.graph.input("grid", TensorProto.INT64, ["rows", "longest"])

    @property
    def cells(self) -> Value:
        return self.graph.input("cells", TensorProto.INT64, ["tokens"])

    @property
    def lengths(self) -> Value:
        return self.graph.input("lengths", TensorProto.INT64, ["rows"])

    @property
    def positions(self) -> Value:
        return self.graph.input("position_ids", TensorProto.INT64, ["tokens"])

    @cached_property
    def grid_columns(self) -> Value:
        return self._indices(self.grid, axis=1)

    def _indices(self, tensor: Value, axis: int) -> Value:
        op = self.graph.op
        return op("Range", 0, op("Gather", op("Shape", tensor), axis), 1)

    def _cache(self, kind: str, layer: int) -> list[Value]:
        shape = (f"{kind}_rows", self.heads, f"{kind}_capacity", self.head_size)
        return [self.graph.input(f"{kind}.{2 * layer + part}", self.cache_type, shape) for part in (0, 1)]

    def _record_cache(self, caches: list[Value], updated: list[Value]) -> None:
        for cache, value in zip(caches, updated, strict=True):
            self.cache_outputs[f"{cache.name}.written"] = value

    def _flat(self, context: Value) -> Value:
        return self.graph.op("Reshape", context, [-1, self.heads * self.head_size])

    def _position_bias(self, queries: Value, keys: Value) -> Value:
        """The relative position bias, as [queries, keys, heads]."""
        assert self.relative_bias
        op, table = self.graph.op, self.relative_bias.by_distance
        reach = table.shape[1] // 2
        distances = op("Sub", op("Add", keys, reach), op("Unsqueeze", queries, [1]))
        biases = self.graph.constant(table.T, "position_bias")
        return op("Gather", biases, op("Clip", distances, 0, 2 * reach))

    def _grid_bias(self) -> Value:
        bias = self._position_bias(self.grid_columns, self.grid_columns)
        return self.graph.op("Unsqueeze", self.graph.op("Transpose", bias, perm=[2, 0, 1]), [0])

    def _step_bias(self, keys: Value) -> Value:
        bias = self._position_bias(self.positions, keys)
        return self.graph.op("Unsqueeze", self.graph.op("Transpose", bias, perm=[0, 2, 1]), [2])


class FusedKernels(Kernels):
    """Attention by GroupQueryAttention, which takes a length for each row and writes its cache in place."""

    def output_cross_cache(self, memory: Value, count: int) -> None:
        op = self.graph.op
        if self.int8_cache:
            memory = op("QuantizeLinear", memory, CACHE_STEP, np.int8(0))
        by_head = op("Reshape", memory, [-1, count, self.heads, self.head_size])
        self.graph.output("memory", by_head, 4, self.cache_type)

    def self_attend_step(self, qkv: Value, layer: int) -> Value:
        cache = self._cache("self", layer)
        step = self.graph.op("Unsqueeze", qkv, [1])
        context, *updated = self._attend([step, None, None, *cache], self._target_lengths, self._decoder_bias)
        self._record_cache(cache, updated)
        return self._flat(context)

    def cross_attend_step(self, query: Value, layer: int) -> Value:
        cache = self._cache("cross", layer)
        step = self.graph.op("Unsqueeze", query, [1])
        # With no new keys or values, the operator only reads its cache.
        empty = self.graph.input("nothing", TensorProto.FLOAT, ["rows", 0, self.heads * self.head_size])
        context, *updated = self._attend([step, empty, empty, *cache], self._source_lengths, None)
        self._record_cache(cache, updated)
        return self._flat(context)

    def rotation(self, rotary: Rotary) -> Callable[[Value], Value]:
        op, width = self.graph.op, self.heads * self.head_size
        tables = [self.graph.constant(function(rotary.angles)) for function in (np.cos, np.sin)]
        # A token's query, key and value pass as a row of three. The value's position, 0, turns nothing.
        positions = op("Mul", op("Unsqueeze", self.positions, [1]), [1, 1, 0])
        sizes = {"num_heads": self.heads, "rotary_embedding_dim": 2 * len(rotary.frequencies)}

        def rotate(qkv: Value) -> Value:
            rows = op("Reshape", qkv, [-1, 3, width])
            rotated = op("com.microsoft.RotaryEmbedding", rows, positions, *tables, **sizes)
            return op("Reshape", rotated, [-1, 3 * width])

        return rotate

    def _attend_grid(self, qkv: Value, bias: Value | None) -> Value:
        return self._attend([qkv, None, None, None, None], self._source_lengths, bias or self._encoder_bias)[
            0
        ]

    def _attend_one_head(self, queries: Value, tokens: Value, width: int) -> Value:
        op = self.graph.op
        queries = op("Reshape", queries, [-1, 1, self.heads * width])
        empty = op("Slice", queries, [0, 0], [0, width], [1, 2])
        return self._fused([queries, empty, empty, tokens, tokens, *self._source_lengths], 1)[0]

    def _attend(self, tensors: list[Value | None], lengths: list[Value], bias: Value | None) -> list[Value]:
        inputs = [*tensors, *lengths, None, None, None, bias]
        if not self.int8_cache or tensors[-1] is None:
            return self._fused(inputs, self.heads)
        step = self.graph.constant([CACHE_STEP])
        options = {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR", "kv_cache_bit_width": 8}
        return self._fused([*inputs, None, step, step], self.heads, **options)

    def _fused(self, inputs: list[Value | None], key_heads: int, **options: object) -> list[Value]:
        options |= {"num_heads": self.heads, "kv_num_heads": key_heads, "scale": self.scale, "causal": 0}
        # Asked for no cache, the operator does not copy its keys and values into one.
        count = 1 if inputs[3] is None else 3
        return self.graph.ops("com.microsoft.GroupQueryAttention", count, *inputs, **options)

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
