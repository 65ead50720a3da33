"""Attention in two layouts: one fused operator for a CPU, and plain operators that run anywhere.

Tokens arrive packed, with no padding. Only the encoder's attention lays them out on a
[rows, longest] grid, and no row's arithmetic depends on the others.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from onnx import TensorProto

from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.spec import RelativeBias

CACHE_STEP = 1 / 127  # An int8 cache holds -1 to 1, the range that calibration gives keys and values.


@dataclass
class Kernels(ABC):
    graph: Graph
    heads: int
    head_size: int
    scale: float
    relative_bias: RelativeBias | None
    int8_cache: bool
    written: dict[str, Value] = field(default_factory=dict)
    """Cache tensors to output, by name."""

    def encode(self, qkv: Value) -> Value:
        """Self-attention within each row of the batch."""
        op = self.graph.op
        context = self._attend_grid(op("Gather", qkv, self.grid))
        cells = self.graph.input("cells", TensorProto.INT64, ["tokens"])
        return op("Gather", self._flat(context), cells)

    @abstractmethod
    def remember(self, memory: Value, count: int) -> None:
        """Outputs the `count` cross-attention keys and values, packed side by side in `memory`."""

    @abstractmethod
    def decode(self, qkv: Value, layer: int) -> Value:
        """Self-attention of each row's newest token, which is written into the cache."""

    @abstractmethod
    def recall(self, query: Value, layer: int) -> Value:
        """Cross-attention of each row's newest token."""

    def pool(self, queries: Value, tokens: Value, width: int) -> Value:
        """Each head mixes its row's tokens, which are keys and values both. [rows, heads, 1, width]."""
        op = self.graph.op
        mixed = self._attend_one_head(queries, op("Unsqueeze", op("Gather", tokens, self.grid), [1]), width)
        return op("Reshape", mixed, [-1, self.heads, 1, width])

    @abstractmethod
    def _attend_one_head(self, queries: Value, tokens: Value, width: int) -> Value: ...

    @abstractmethod
    def _attend_grid(self, qkv: Value) -> Value: ...

    @property
    def cache_type(self) -> int:
        return TensorProto.INT8 if self.int8_cache else TensorProto.FLOAT

    @property
    def grid(self) -> Value:
        return self.graph.input("grid", TensorProto.INT64, ["rows", "longest"])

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
        shape = ("rows", self.heads, f"{kind}_capacity", self.head_size)
        return [self.graph.input(f"{kind}.{2 * layer + part}", self.cache_type, shape) for part in (0, 1)]

    def _wrote(self, caches: list[Value], written: list[Value]) -> None:
        self.written |= {f"{name}.written": value for name, value in zip(caches, written, strict=True)}

    def _flat(self, context: Value) -> Value:
        return self.graph.op("Reshape", context, [-1, self.heads * self.head_size])

    def _bias_between(self, queries: Value, keys: Value) -> Value:
        """[queries, keys, heads]."""
        assert self.relative_bias
        op, table = self.graph.op, self.relative_bias.by_distance
        reach = table.shape[1] // 2
        distances = op("Sub", op("Add", keys, reach), op("Unsqueeze", queries, [1]))
        return op(
            "Gather", self.graph.constant(table.T, "position_bias"), op("Clip", distances, 0, 2 * reach)
        )

    def _grid_bias(self) -> Value:
        bias = self._bias_between(self.grid_columns, self.grid_columns)
        return self.graph.op("Unsqueeze", self.graph.op("Transpose", bias, perm=[2, 0, 1]), [0])

    def _step_bias(self, keys: Value) -> Value:
        bias = self._bias_between(self.positions, keys)
        return self.graph.op("Unsqueeze", self.graph.op("Transpose", bias, perm=[0, 2, 1]), [2])


class FusedKernels(Kernels):
    """GroupQueryAttention takes a length for each row, and writes its cache in place."""

    def remember(self, memory: Value, count: int) -> None:
        op = self.graph.op
        if self.int8_cache:
            memory = op("QuantizeLinear", memory, CACHE_STEP, np.int8(0))
        by_head = op("Reshape", memory, [-1, count, self.heads, self.head_size])
        self.graph.output("memory", by_head, 4, self.cache_type)

    def decode(self, qkv: Value, layer: int) -> Value:
        cache = self._cache("self", layer)
        step = self.graph.op("Unsqueeze", qkv, [1])
        context, *written = self._attend([step, "", "", *cache], self._written_extent, self._decoder_bias)
        self._wrote(cache, written)
        return self._flat(context)

    def recall(self, query: Value, layer: int) -> Value:
        cache = self._cache("cross", layer)
        step = self.graph.op("Unsqueeze", query, [1])
        # With no new keys or values, the operator only reads its cache.
        nothing = self.graph.input("nothing", TensorProto.FLOAT, ["rows", 0, self.heads * self.head_size])
        context, *written = self._attend([step, nothing, nothing, *cache], self._source_extent, "")
        self._wrote(cache, written)
        return self._flat(context)

    def _attend_grid(self, qkv: Value) -> Value:
        return self._attend([qkv, "", "", "", ""], self._source_extent, self._encoder_bias)[0]

    def _attend_one_head(self, queries: Value, tokens: Value, width: int) -> Value:
        op = self.graph.op
        queries = op("Reshape", queries, [-1, 1, self.heads * width])
        nothing = op("Slice", queries, [0, 0], [0, width], [1, 2])
        return self._fused([queries, nothing, nothing, tokens, tokens, *self._source_extent], 1)[0]

    def _attend(self, tensors: list[Value], extent: list[Value], bias: Value) -> list[Value]:
        inputs = [*tensors, *extent, "", "", "", bias]
        if not (self.int8_cache and tensors[-1]):
            return self._fused(inputs, self.heads)
        step = self.graph.constant([CACHE_STEP])
        options = {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR", "kv_cache_bit_width": 8}
        return self._fused([*inputs, "", step, step], self.heads, **options)

    def _fused(self, inputs: list[Value], key_heads: int, **options: object) -> list[Value]:
        options |= {"num_heads": self.heads, "kv_num_heads": key_heads, "scale": self.scale, "causal": 0}
        return self.graph.ops("com.microsoft.GroupQueryAttention", 3, *inputs, **options)

    def _extent(self, last: Value) -> list[Value]:
        """Each row's last position, and the longest length, as the operator wants them."""
        op = self.graph.op
        last = op("Cast", last, to=TensorProto.INT32)
        return [last, op("Add", op("ReduceMax", last, keepdims=0), np.int32(1))]

    @cached_property
    def _source_extent(self) -> list[Value]:
        return self._extent(self.graph.op("Sub", self.lengths, 1))

    @cached_property
    def _written_extent(self) -> list[Value]:
        return self._extent(self.positions)

    @cached_property
    def _encoder_bias(self) -> Value:
        return self._grid_bias() if self.relative_bias else ""

    @cached_property
    def _decoder_bias(self) -> Value:
        if not self.relative_bias:
            return ""
        longest = self.graph.op("Cast", self._written_extent[1], to=TensorProto.INT64)
        return self._step_bias(self.graph.op("Range", 0, longest, 1))


class PortableKernels(Kernels):
    """MatMul and Softmax, with ScatterND for the cache: CUDA has a float32 kernel for each."""

    def remember(self, memory: Value, count: int) -> None:
        for index, part in enumerate(self._split_heads(self.graph.op("Gather", memory, self.grid), count)):
            self.graph.output(f"memory.{index}", part, 4)

    def decode(self, qkv: Value, layer: int) -> Value:
        op, cache = self.graph.op, self._cache("self", layer)
        cells = self.graph.input("cache_cells", TensorProto.INT64, ["rows", self.heads, 1, 3])
        query, *new = self._split_heads(op("Unsqueeze", qkv, [1]), 3)
        key, value = (op("ScatterND", old, cells, part) for old, part in zip(cache, new, strict=True))
        self._wrote(cache, [key, value])
        return self._flat(self._attend(query, key, value, self._decoder_mask))

    def recall(self, query: Value, layer: int) -> Value:
        query = self.graph.op("Reshape", query, [-1, self.heads, 1, self.head_size])
        key, value = self._cache("cross", layer)
        return self._flat(self._attend(query, key, value, self._source_mask))

    def _attend_grid(self, qkv: Value) -> Value:
        query, key, value = self._split_heads(qkv, 3)
        return self._attend(query, key, value, self._encoder_mask)

    def _attend_one_head(self, queries: Value, tokens: Value, width: int) -> Value:
        queries = self.graph.op("Reshape", queries, [-1, 1, self.heads, width])
        return self._attend(queries, tokens, tokens, self._encoder_mask)

    def _split_heads(self, x: Value, count: int) -> list[Value]:
        """[rows, tokens, count * width] to `count` of [rows, heads, tokens, head size]."""
        op = self.graph.op
        heads = op(
            "Transpose", op("Reshape", x, [0, 0, count * self.heads, self.head_size]), perm=[0, 2, 1, 3]
        )
        return self.graph.ops("Split", count, heads, axis=1)

    def _attend(self, query: Value, key: Value, value: Value, mask: Value) -> Value:
        op = self.graph.op
        scores = op("Mul", op("MatMul", query, op("Transpose", key, perm=[0, 1, 3, 2])), self.scale)
        context = op("MatMul", op("Softmax", op("Add", scores, mask), axis=-1), value)
        return op("Transpose", context, perm=[0, 2, 1, 3])

    def _mask(self, keys: Value, lengths: Value) -> Value:
        op = self.graph.op
        return op("Where", op("Less", keys, op("Reshape", lengths, [-1, 1, 1, 1])), 0.0, -1e30)

    @cached_property
    def _encoder_mask(self) -> Value:
        mask = self._mask(self.grid_columns, self.lengths)
        return self.graph.op("Add", mask, self._grid_bias()) if self.relative_bias else mask

    @cached_property
    def _decoder_mask(self) -> Value:
        keys = self._indices(self._cache("self", 0)[0], axis=2)
        mask = self._mask(keys, self.graph.op("Add", self.positions, 1))
        return self.graph.op("Add", mask, self._step_bias(keys)) if self.relative_bias else mask

    @cached_property
    def _source_mask(self) -> Value:
        return self._mask(self._indices(self._cache("cross", 0)[0], axis=2), self.lengths)
