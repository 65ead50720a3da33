"""Greedy search's output layer: a narrow sketch ranks the vocabulary, and only the top tokens are scored."""

import numpy as np
from onnx import TensorProto

from orderguard_models.graphs.graph import Graph, Value
from orderguard_models.graphs.layers import Layers
from orderguard_models.graphs.quantized import quantize_rows
from orderguard_models.spec import Linear, Shortlist

GROUP = 16
SKETCH_STEP = 8 / 127  # A sketch's channels have unit variance.
PADDING_LOGIT = -1e30


def shortlist(layers: Layers, hidden: Value, output: Linear, spec: Shortlist) -> tuple[Value, Value]:
    """Token ids and their logits, both [rows, spec.size], in no order."""
    assert output.bias is not None
    smoothed = layers.smooth(hidden, output.smoothing)
    estimates, groups = _estimate(layers.graph, layers.linear(smoothed, spec.sketch), spec.estimate)
    inputs = estimates, smoothed, *quantize_rows(output.weight), output.bias
    ids, logits = layers.graph.call("ScoreBest", score_best, *inputs, best=spec.size, groups=groups)
    return ids, logits


def score_best(
    graph: Graph,
    estimates: Value,
    hidden: Value,
    integers: Value,
    scales: Value,
    bias: Value,
    *,
    best: int,
    groups: int,
) -> list[Value]:
    """The `best` tokens by their estimates, and their logits by the output layer's int8 weights."""
    op, ids = graph.op, _top_k(graph, estimates, groups, best)
    weights = op("Cast", op("Gather", integers, ids), to=TensorProto.FLOAT)
    products = op("Squeeze", op("MatMul", weights, op("Unsqueeze", hidden, [2])), [2])
    return [ids, op("Add", op("Mul", products, op("Gather", scales, ids)), op("Gather", bias, ids))]


def _estimate(graph: Graph, sketch: Value, layer: Linear) -> tuple[Value, int]:
    """Estimated logits, padded to whole groups, and the number of groups."""
    assert layer.bias is not None
    spare, zero = -len(layer.bias) % GROUP, np.uint8(128)
    integers, scales = quantize_rows(np.pad(layer.weight, [(0, spare), (0, 0)]), in_pairs=True)
    bias = np.pad(layer.bias, (0, spare), constant_values=PADDING_LOGIT)
    # One scale for every token lets the product add its own bias.
    tokens = graph.op("QuantizeLinear", sketch, SKETCH_STEP, zero)
    estimates = graph.op(
        "com.microsoft.MatMulIntegerToFloat", tokens, integers.T, SKETCH_STEP, scales, zero, np.int8(0), bias
    )
    return estimates, len(bias) // GROUP


def _top_k(graph: Graph, estimates: Value, groups: int, count: int) -> Value:
    """The ids of the `count` best tokens. They lie in the best groups, which are far cheaper to find."""

    def best(values: Value) -> Value:
        return graph.ops("TopK", 2, values, [count], sorted=0)[1]

    op = graph.op
    top_groups = best(op("ReduceMax", op("Reshape", estimates, [0, GROUP, groups]), axes=[1]))
    members = op("Reshape", op("Add", top_groups, groups * np.arange(GROUP)[:, None]), [0, GROUP * count])
    return op("GatherElements", members, best(op("GatherElements", estimates, members, axis=1)), axis=1)
