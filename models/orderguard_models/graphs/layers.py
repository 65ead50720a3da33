"""Layers that treat each token alone, on [tokens, width]. Precision is decided here and nowhere else."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from orderguard.types import Floats, Precision
from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.spec import Activation, Linear, Norm, Smoothing

ACTIVATIONS = {
    "relu": "Relu",
    "tanh": "Tanh",
    "gelu": "com.microsoft.Gelu",
    "gelu_tanh": "com.microsoft.FastGelu",
}
LOWEST = {"relu": 0.0, "gelu": -0.171, "gelu_tanh": -0.171, "silu": -0.279}
LEVELS_BELOW_ZERO = 32


def quantize_rows(weight: Floats, *, in_pairs: bool = False) -> tuple[NDArray[np.int8], Floats]:
    """The weight as symmetric int8, and a scale for each row.

    Without VNNI, a CPU adds each two neighbouring products in 16 bits. `in_pairs` keeps such
    neighbours' sum within 128, so that no input can saturate it. That costs a third of a bit.
    """
    peaks = np.abs(weight).max(axis=1)
    if in_pairs:
        peaks = np.maximum(peaks, np.abs(weight[:, :-1:2] + weight[:, 1::2]).max(axis=1, initial=0))
    scales = np.maximum(peaks, 1e-30) / 127
    return np.rint(weight / scales[:, None]).astype(np.int8), scales.astype(np.float32)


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

    def embed(self, table: Floats, ids: Value, scale: float) -> Value:
        op = self.graph.op
        if self.precision == "int8":
            integers, scales = quantize_rows(table)
            rows = op("Cast", op("Gather", integers, ids), to=TensorProto.FLOAT)
            return op("Mul", rows, op("Gather", scales[:, None] * np.float32(scale), ids))
        rows = op("Gather", table, ids)
        return rows if scale == 1 else op("Mul", rows, scale)

    def smooth(self, x: Value, smoothing: Smoothing | None) -> Value:
        op = self.graph.op
        return op("Mul", op("Sub", x, smoothing.centre), smoothing.factors) if smoothing else x

    def activated_linear(self, x: Value, activation: Activation, layer: Linear) -> Value:
        """An activation, then a linear layer. Knowing its lowest value spares int8 a pass and a bit."""
        quantising_clips = self.precision == "int8" and activation == "relu"
        activated = x if quantising_clips else self.activate(x, activation)
        return self.linear(activated, layer, LOWEST.get(activation))

    def linear(self, x: Value, layer: Linear, lowest: float | None = None) -> Value:
        product = self.multiply(self.smooth(x, layer.smoothing), layer.weight, lowest)
        has_bias = layer.bias is not None and layer.bias.any()
        return self.graph.op("Add", product, layer.bias) if has_bias else product

    def multiply(self, x: Value, weight: Floats, lowest: float | None = None) -> Value:
        op = self.graph.op
        if self.precision == "fp32":
            return op("MatMul", x, weight.T)
        if self.precision == "fp16":
            product = op("MatMul", op("Cast", x, to=TensorProto.FLOAT16), weight.T.astype(np.float16))
            return op("Cast", product, to=TensorProto.FLOAT)
        # Each token has its own scale, so no answer depends on the rest of its batch. Fixed scales are no
        # faster and clip, and MatMulNBits runs at half this speed. A token of all zeros divides by zero,
        # harmlessly: its integers are multiplied by that zero again.
        below = 128 if lowest is None else LEVELS_BELOW_ZERO if lowest else 0
        levels, zero = 255 - below, np.uint8(below)
        sizes = op("Abs", x) if lowest is None else x
        peak = op("ReduceMax", sizes, axes=[-1]) if self.graph.opset < 18 else op("ReduceMax", sizes, [-1])
        if lowest is not None:
            peak = op("Max", peak, abs(lowest) * levels / LEVELS_BELOW_ZERO)
        tokens = self._quantize(x, peak, levels, zero)
        integers, scales = quantize_rows(weight, in_pairs=True)
        operands: tuple[Any, ...] = (tokens, integers.T, peak, scales / np.float32(levels), zero, np.int8(0))
        return op("com.microsoft.MatMulIntegerToFloat", *operands)

    def _quantize(self, x: Value, peak: Value, levels: int, zero: np.uint8) -> Value:
        """x with each token's peak at `levels`: in one pass, unless its tokens lie along several axes."""
        op = self.graph.op
        if self.graph.is_traced:
            return op("QuantizeLinear", op("Div", x, peak), 1 / levels, zero)
        steps = op("Mul", op("Reshape", peak, [-1]), 1 / levels)
        return op("QuantizeLinear", x, steps, op("Expand", zero, op("Shape", steps)), axis=0)

    def normalize(self, x: Value, norm: Norm | None) -> Value:
        """The norm alone: on a CPU, SkipLayerNormalization is several times slower than adding first."""
        if norm is None:
            return x
        op = self.graph.op
        if norm.bias is None:
            return op("SimplifiedLayerNormalization", x, norm.weight, epsilon=norm.epsilon, axis=-1)
        return op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.epsilon, axis=-1)

    def activate(self, x: Value, activation: Activation) -> Value:
        if activation == "silu":
            return self.graph.op("Mul", x, self.graph.op("Sigmoid", x))
        if activation == "gelu" and self.precision == "int8":
            activation = "gelu_tanh"  # It is cheaper, and within 0.0005: a tenth of int8's finest step.
        return self.graph.op(ACTIVATIONS[activation], x)
