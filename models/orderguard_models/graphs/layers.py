"""Layers that treat each token alone, on [tokens, width]. These are fp32 and fp16; int8 extends them."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from orderguard.types import Floats, Precision
from orderguard_models.graphs import hadamard
from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.spec import Activation, Linear, Norm, Smoothing

ACTIVATIONS = {
    "relu": "Relu",
    "tanh": "Tanh",
    "gelu": "com.microsoft.Gelu",
    "gelu_tanh": "com.microsoft.FastGelu",
}


def bias_of(layer: Linear) -> Floats | None:
    return layer.bias if layer.bias is not None and layer.bias.any() else None


def stacked(*layers: Linear) -> Linear:
    """One layer whose outputs are those of `layers`, side by side. They share one smoothing."""
    biases = [np.zeros_like(layer.weight[:, 0]) if layer.bias is None else layer.bias for layer in layers]
    return Linear(
        np.concatenate([layer.weight for layer in layers]), np.concatenate(biases), layers[0].smoothing
    )


@dataclass(frozen=True)
class Layers:
    graph: Graph
    precision: Precision
    spreads_outliers: bool = False
    """Whether int8 weights and their inputs go through a Hadamard transform: see `hadamard.py`."""

    def spreads(self, weight: Floats) -> bool:
        return self.spreads_outliers and not weight.shape[1] % hadamard.BLOCK

    def embed(self, table: Floats, ids: Value, scale: float) -> Value:
        if self.spreads(table):  # ModernBERT's special tokens have outliers even here.
            return hadamard.of_tokens(self.graph, self._look_up(hadamard.of_weight(table), ids, scale))
        return self._look_up(table, ids, scale)

    def _look_up(self, table: Floats, ids: Value, scale: float) -> Value:
        rows = self.graph.op("Gather", table, ids)
        return rows if scale == 1 else self.graph.op("Mul", rows, scale)

    def smooth(self, x: Value, smoothing: Smoothing | None) -> Value:
        op = self.graph.op
        return op("Mul", op("Sub", x, smoothing.centre), smoothing.factors) if smoothing else x

    def feedforward(self, x: Value, up: Linear, activation: Activation, down: Linear) -> Value:
        return self.linear(self.activate(self.linear(x, up), activation), down)

    def gate(self, x: Value, activation: Activation) -> Value:
        """The activation of each token's first half, times its second half."""
        up, gate = self.graph.ops("Split", 2, x, axis=1)
        return self.graph.op("Mul", self.activate(up, activation), gate)

    def linear(self, x: Value, layer: Linear) -> Value:
        product = self.multiply(self.smooth(x, layer.smoothing), layer.weight)
        return product if (bias := bias_of(layer)) is None else self.graph.op("Add", product, bias)

    def multiply(self, x: Value, weight: Floats) -> Value:
        op = self.graph.op
        if self.precision == "fp32":
            return op("MatMul", x, weight.T)
        product = op("MatMul", op("Cast", x, to=TensorProto.FLOAT16), weight.T.astype(np.float16))
        return op("Cast", product, to=TensorProto.FLOAT)

    def add_and_normalize(self, x: Value, update: Value, norm: Norm | None) -> Value:
        """On a CPU, SkipLayerNormalization is several times slower than adding first."""
        return self.normalize(self.graph.op("Add", x, update), norm)

    def normalize(self, x: Value, norm: Norm | None) -> Value:
        if norm is None:
            return x
        op = self.graph.op
        if norm.bias is None:
            return op("SimplifiedLayerNormalization", x, norm.weight, epsilon=norm.epsilon, axis=-1)
        return op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.epsilon, axis=-1)

    def activate(self, x: Value, activation: Activation) -> Value:
        if activation == "silu":
            return self.graph.op("Mul", x, self.graph.op("Sigmoid", x))
        return self.graph.op(ACTIVATIONS[activation], x)
