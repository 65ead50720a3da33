"""An int8 folder's layers for a GPU, which has no kernel for the CPU's integer products."""

from onnx import TensorProto

from orderguard.runtime.manifest import Layout
from orderguard.types import Floats, Precision
from orderguard_models.graphs import hadamard
from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.graphs.layers import Layers
from orderguard_models.graphs.quantized import QuantizedLayers, quantize_rows


class DequantizedLayers(Layers):
    """fp32 layers on the very integers that the int8 ones store, so that the folder does not grow.

    ONNX Runtime folds each Cast and Mul into a float weight once, as it loads the graph.
    """

    def _look_up(self, table: Floats, ids: Value, scale: float) -> Value:
        op = self.graph.op
        integers, scales = quantize_rows(table)
        rows = op("Gather", op("Cast", integers, to=TensorProto.FLOAT), ids)
        return op("Mul", rows, op("Gather", scales[:, None] * scale, ids))

    def multiply(self, x: Value, weight: Floats) -> Value:
        op = self.graph.op
        if self.spreads(weight):
            x, weight = hadamard.of_tokens(self.graph, x), hadamard.of_weight(weight)
        integers, scales = quantize_rows(weight, in_pairs=True)
        return op("MatMul", x, op("Mul", op("Cast", integers.T, to=TensorProto.FLOAT), scales))


def layers_for(
    graph: Graph, layout: Layout, precision: Precision, *, spreads_outliers: bool = False
) -> Layers:
    if precision != "int8":
        return Layers(graph, precision)
    if layout.endswith("portable"):
        return DequantizedLayers(graph, "fp32", spreads_outliers)
    return QuantizedLayers(graph, "int8", spreads_outliers)
