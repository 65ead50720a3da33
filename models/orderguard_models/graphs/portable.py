"""Attention in the portable layout: plain operators that run on any device."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from onnx import TensorProto

from orderguard_models.graphs.attention import MASKED, Kernels, distance_mask
from orderguard_models.graphs.graph import Value
from orderguard_models.spec import Rotary


class PortableKernels(Kernels):
    """Attention by MatMul and Softmax, with ScatterND for the cache.

    CUDA has a float32 kernel for each, and has GroupQueryAttention only in half precision.
    """

    def self_attend(self, qkv: Value, cells: Value, bias: Value | None, window: int | None) -> Value:
        op = self.graph.op
        query, key, value = self._split_heads(op("Gather", self._ungrouped(qkv), self.grid), 3)
        mask = self._self_mask(window)
        mask = op("Add", mask, bias) if bias else mask
        return op("Gather", self._flat(self._attend(query, key, value, mask)), cells)

    def output_cross_cache(self, memory: Value, count: int) -> None:
        for index, part in enumerate(self._split_heads(self.graph.op("Gather", memory, self.grid), count)):
            self.graph.output(f"memory.{index}", part, 4)

    def self_attend_step(self, qkv: Value, layer: int) -> Value:
        """Each row continues the row of the cache that `parents` names, so reordering takes no run."""
        op, cache = self.graph.op, self._cache("self", layer)
        parents = self.graph.input("parents", TensorProto.INT64, ["tokens"])
        cells = self.graph.input("cache_cells", TensorProto.INT64, ["tokens", self.heads, 1, 3])
        query, *new = self._split_heads(op("Unsqueeze", qkv, [1]), 3)
        key, value = (
            op("ScatterND", op("Gather", old, parents), cells, part)
            for old, part in zip(cache, new, strict=True)
        )
        self._record_cache(cache, [key, value])
        return self._flat(self._attend(query, key, value, self._decoder_mask))

    def cross_attend_step(self, query: Value, layer: int) -> Value:
        """A source is cached once. `beams` finds the rows that read it, and `beam_cells` leads back."""
        op = self.graph.op
        beams = self.graph.input("beams", TensorProto.INT64, ["cross_rows", "beam_size"])
        by_head = op("Reshape", op("Gather", query, beams), [0, 0, self.heads, self.head_size])
        key, value = self._cache("cross", layer)
        context = self._attend(op("Transpose", by_head, perm=[0, 2, 1, 3]), key, value, self._source_mask)
        return op(
            "Gather", self._flat(context), self.graph.input("beam_cells", TensorProto.INT64, ["tokens"])
        )

    def rotation(self, rotary: Rotary) -> Callable[[Value], Value]:
        op, heads, size, half = self.graph.op, self.qkv_heads, self.head_size, len(rotary.frequencies)
        cos, sin, padding = (
            np.cos(rotary.angles),
            np.sin(rotary.angles),
            np.zeros((rotary.length, size - 2 * half)),
        )
        cosines, sines = (
            op("Gather", np.hstack(table)[:, None], self.positions)
            for table in ([cos, cos, padding], [-sin, sin, padding])
        )
        halves_swapped = [*range(half, 2 * half), *range(half), *range(2 * half, size)]

        def rotate(qkv: Value) -> Value:
            by_head = op("Reshape", qkv, [-1, heads, size])
            parts = [self.heads + self.kv_heads, self.kv_heads]
            queries_keys, values = self.graph.ops("Split", 2, by_head, parts, axis=1)
            swapped = op("Gather", queries_keys, halves_swapped, axis=2)
            rotated = op("Add", op("Mul", queries_keys, cosines), op("Mul", swapped, sines))
            return op("Reshape", op("Concat", rotated, values, axis=1), [-1, heads * size])

        return rotate

    def _ungrouped(self, qkv: Value) -> Value:
        """`qkv` with a key and a value for each query head."""
        if self.kv_heads == self.heads:
            return qkv
        op, shared = self.graph.op, np.arange(self.heads, self.qkv_heads)
        heads = np.concatenate([np.arange(self.heads), shared.repeat(self.heads // self.kv_heads)])
        by_head = op("Reshape", qkv, [-1, self.qkv_heads, self.head_size])
        return op("Flatten", op("Gather", by_head, heads, axis=1))

    def _flat(self, context: Value) -> Value:
        return self.graph.op("Reshape", context, [-1, self.heads * self.head_size])

    def _split_heads(self, x: Value, count: int) -> list[Value]:
        """`count` tensors of [rows, heads, tokens, head size], from [rows, tokens, count * width]."""
        op = self.graph.op
        heads = op("Reshape", x, [0, 0, count * self.heads, self.head_size])
        return self.graph.ops("Split", count, op("Transpose", heads, perm=[0, 2, 1, 3]), axis=1)

    def _attend(self, query: Value, key: Value, value: Value, mask: Value) -> Value:
        op = self.graph.op
        scores = op("Mul", op("MatMul", query, op("Transpose", key, perm=[0, 1, 3, 2])), self.scale)
        context = op("MatMul", op("Softmax", op("Add", scores, mask), axis=-1), value)
        return op("Transpose", context, perm=[0, 2, 1, 3])

    def _mask(self, keys: Value, lengths: Value) -> Value:
        op = self.graph.op
        return op("Where", op("Less", keys, op("Reshape", lengths, [-1, 1, 1, 1])), 0.0, MASKED)

    def _self_mask(self, window: int | None) -> Value:
        """ONNX Runtime merges the layers' equal masks into one as it loads the graph."""
        if not (self.causal or window):
            return self._encoder_mask
        mask = distance_mask(self.graph, self.grid, causal=self.causal, window=window)
        return self.graph.op("Add", self._encoder_mask, mask)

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
