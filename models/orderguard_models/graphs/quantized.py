"""int8 layers for a CPU.

Each token has its own scale, so no answer depends on the rest of its batch. Fixed scales are no faster
and clip, and MatMulNBits runs at half this speed. A token of all zeros divides by zero, harmlessly: its
integers are multiplied by that zero again.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from orderguard.types import Floats
from orderguard_models.graphs import hadamard
from orderguard_models.graphs.graph import Graph, Operand, Value
from orderguard_models.graphs.layers import Layers, bias_of
from orderguard_models.spec import Activation, Linear, Norm

SIGNED = 128
"""The zero point of values that lie on both sides of zero."""
LEVELS_BELOW_ZERO = 32
LOWEST = {"gelu": -0.171, "gelu_tanh": -0.171, "silu": -0.279}
# The second is cheaper, and within 0.0005: a tenth of int8's finest step.
CHEAPER: dict[Activation, Activation] = {"gelu": "gelu_tanh"}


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


class QuantizedLayers(Layers):
    def _look_up(self, table: Floats, ids: Value, scale: float) -> Value:
        op = self.graph.op
        integers, scales = quantize_rows(table)
        rows = op("Cast", op("Gather", integers, ids), to=TensorProto.FLOAT)
        return op("Mul", rows, op("Gather", scales[:, None] * np.float32(scale), ids))

    def feedforward(self, x: Value, up: Linear, activation: Activation, down: Linear) -> Value:
        """Knowing the activation's lowest value spares int8 a pass and a bit."""
        options: dict[str, float | str] = {"least_peak": 0.0}
        if activation == "relu":  # Quantising clips as it would.
            zero_point = 0
        elif activation in LOWEST:
            zero_point = LEVELS_BELOW_ZERO
            least_peak = -LOWEST[activation] * (255 - zero_point) / zero_point
            options = {"least_peak": least_peak, "activation": CHEAPER.get(activation, activation)}
        else:
            return super().feedforward(x, up, activation, down)
        assert not down.smoothing
        wide = self._quantized_product(x, up)
        tokens, peaks = self.graph.call("Requantize", requantize, *wide, zero_point=zero_point, **options)
        return self.graph.call("Dequantize", dequantize, *self._product(tokens, peaks, down, zero_point))[0]

    def gate(self, x: Value, activation: Activation) -> Value:
        if activation not in LOWEST:
            return super().gate(x, activation)
        return self.graph.call("Gate", gate, x, activation=CHEAPER.get(activation, activation))[0]

    def add_and_normalize(self, x: Value, update: Value, norm: Norm | None) -> Value:
        if norm is None or norm.bias is None:
            return super().add_and_normalize(x, update, norm)
        inputs = x, update, norm.weight, norm.bias
        return self.graph.call("AddAndNormalize", add_and_normalize, *inputs, epsilon=norm.epsilon)[0]

    def linear(self, x: Value, layer: Linear) -> Value:
        return self.graph.call("Dequantize", dequantize, *self._quantized_product(x, layer))[0]

    def multiply(self, x: Value, weight: Floats) -> Value:
        """The product in a traced graph, whose tokens lie along several axes."""
        op, levels, zero_point = self.graph.op, 255 - SIGNED, np.uint8(SIGNED)
        peaks = op("ReduceMax", op("Abs", x), [-1])
        tokens = op("QuantizeLinear", op("Div", x, peaks), 1 / levels, zero_point)
        integers, scales = quantize_rows(weight, in_pairs=True)
        operands = tokens, integers.T, peaks, scales / np.float32(levels), zero_point, np.int8(0)
        return op("com.microsoft.MatMulIntegerToFloat", *operands)

    def activate(self, x: Value, activation: Activation) -> Value:
        return super().activate(x, CHEAPER.get(activation, activation))

    def _quantized_product(self, x: Value, layer: Linear) -> tuple[Operand, ...]:
        smoothing = (layer.smoothing.centre, layer.smoothing.factors) if layer.smoothing else (None, None)
        name, body = "Quantize", quantize
        if self.spreads(layer.weight):
            name, body = "HadamardQuantize", hadamard_quantize
            layer = replace(layer, weight=hadamard.of_weight(layer.weight))
        tokens, peaks = self.graph.call(name, body, x, *smoothing, zero_point=SIGNED)
        return self._product(tokens, peaks, layer, SIGNED)

    def _product(self, tokens: Value, peaks: Value, layer: Linear, zero_point: int) -> tuple[Operand, ...]:
        """The layer's output in integers, and the rest of what `dequantize` takes."""
        integers, scales = quantize_rows(layer.weight, in_pairs=True)
        sums = self.graph.op("MatMulInteger", tokens, integers.T, np.uint8(zero_point), np.int8(0))
        return sums, peaks, scales / np.float32(255 - zero_point), bias_of(layer)


def quantize(
    graph: Graph, x: Value, centre: Value | None, factors: Value | None, *, zero_point: int
) -> list[Value]:
    """The smoothed input as uint8, with each token's greatest size at 255, and those peaks."""
    op = graph.op
    x = op("Mul", op("Sub", x, centre), factors) if centre else x
    return _as_bytes(graph, x, op("ReduceMax", op("Abs", x), axes=[-1]), zero_point)


def hadamard_quantize(
    graph: Graph, x: Value, centre: Value | None, factors: Value | None, *, zero_point: int
) -> list[Value]:
    """`quantize`, with the Hadamard transform after the smoothing."""
    x = graph.op("Mul", graph.op("Sub", x, centre), factors) if centre else x
    return quantize(graph, hadamard.of_tokens(graph, x), None, None, zero_point=zero_point)


def gate(graph: Graph, x: Value, *, activation: Activation) -> list[Value]:
    return [Layers(graph, "fp32").gate(x, activation)]


def add_and_normalize(
    graph: Graph, x: Value, update: Value, weight: Value, bias: Value, *, epsilon: float
) -> list[Value]:
    return [
        graph.op("LayerNormalization", graph.op("Add", x, update), weight, bias, epsilon=epsilon, axis=-1)
    ]


def dequantize(graph: Graph, sums: Value, peaks: Value, scales: Value, bias: Value | None) -> list[Value]:
    """ONNX Runtime fuses this with its product. An Add would be fused too, wrongly ahead of the peaks."""
    op = graph.op
    x = op("Mul", op("Cast", sums, to=TensorProto.FLOAT), op("Mul", peaks, scales))
    return [op("Sum", x, bias) if bias else x]


def requantize(
    graph: Graph,
    sums: Value,
    peaks: Value,
    scales: Value,
    bias: Value | None,
    *,
    zero_point: int,
    least_peak: float,
    activation: Activation | None = None,
) -> list[Value]:
    """One layer's output, activated, as the next one's input."""
    op, (x,) = graph.op, dequantize(graph, sums, peaks, scales, bias)
    x = Layers(graph, "fp32").activate(x, activation) if activation else x
    return _as_bytes(graph, x, op("Max", op("ReduceMax", x, axes=[-1]), least_peak), zero_point)


def _as_bytes(graph: Graph, x: Value, peaks: Value, zero_point: int) -> list[Value]:
    op = graph.op
    steps = op("Mul", op("Reshape", peaks, [-1]), 1 / (255 - zero_point))
    zero_points = op("Expand", np.uint8(zero_point), op("Shape", steps))
    return [op("QuantizeLinear", x, steps, zero_points, axis=0), peaks]
