"""Attention: what both layouts share.

Tokens arrive packed, with no padding. Only the encoder's attention finds them on a
[rows, longest] grid, and no row's arithmetic depends on the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from onnx import TensorProto

from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.spec import RelativeBias, Rotary

MASKED = -1e30


def distance_mask(graph: Graph, grid: Value, *, causal: bool, window: int | None) -> Value:
    """A bias that hides the keys after their query if `causal`, and those `window` or more places from it."""
    op = graph.op
    columns = op("Cast", op("Range", 0, op("Gather", op("Shape", grid), 1), 1), to=TensorProto.FLOAT)
    distances = op("Sub", op("Reshape", columns, [1, 1, -1, 1]), columns)
    mask = op("Where", op("Less", op("Abs", distances), float(window)), 0.0, MASKED) if window else None
    if mask and not causal:
        return mask
    return op("Where", op("Less", distances, 0.0), MASKED, mask or 0.0)


@dataclass
class Kernels(ABC):
    graph: Graph
    heads: int
    kv_heads: int
    head_size: int
    scale: float
    causal: bool
    relative_bias: RelativeBias | None
    int8: bool
    cache_outputs: dict[str, Value] = field(default_factory=dict)

    @abstractmethod
    def self_attend(self, qkv: Value, cells: Value, bias: Value | None, window: int | None) -> Value:
        """Attention of the tokens in `cells` to those of their rows. `bias` is added to its scores."""

    @abstractmethod
    def rotation(self, rotary: Rotary) -> Callable[[Value], Value]:
        """A function that applies the embeddings to the queries and keys in a layer's `qkv`."""

    @abstractmethod
    def output_cross_cache(self, memory: Value, count: int) -> None:
        """Outputs the `count` cross-attention keys and values, packed side by side in `memory`."""

    @abstractmethod
    def self_attend_step(self, qkv: Value, layer: int) -> Value:
        """Self-attention of each row's newest token, which is written into the cache."""

    @abstractmethod
    def cross_attend_step(self, query: Value, layer: int) -> Value:
        """Cross-attention of each row's newest token."""

    @property
    def qkv_heads(self) -> int:
        return self.heads + 2 * self.kv_heads

    @property
    def cache_type(self) -> int:
        return TensorProto.INT8 if self.int8 else TensorProto.FLOAT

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
