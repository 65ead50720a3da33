"""Ranks a step's logits on the device, so that only a few numbers a row are copied to the host."""

import numpy as np
from onnx import TensorProto

from orderguard.runtime.engine import LOWEST_LOGIT
from orderguard_models.graphs.graph import Graph, Value

GROUP = 64


def output_ranking(graph: Graph, logits: Value, vocabulary: int) -> None:
    """Outputs what makes a Ranking: the `count` best tokens of each row, but for those set `apart`."""
    op, groups = graph.op, vocabulary // GROUP + 1
    apart = graph.input("apart", TensorProto.INT64, ["apart", 2])
    count = graph.input("count", TensorProto.INT64, [1])

    def best(values: Value, most: int) -> list[Value]:
        return graph.ops("TopK", 2, values, op("Clip", count, 1, most))

    # At least one column is padding, which the host sets apart so that `apart` is never empty.
    padded = op("Pad", logits, [0, 0, 0, groups * GROUP - vocabulary], LOWEST_LOGIT)
    logits_apart = op("GatherND", padded, apart)
    rest = op("ScatterND", padded, apart, op("Min", logits_apart, LOWEST_LOGIT))
    # The best tokens lie in the best groups, and a device sorts a short row far faster than a vocabulary.
    peaks = op("ReduceMax", op("Reshape", rest, [0, GROUP, groups]), axes=[1])
    # Token ids are floats here, which are all that WebGPU's GatherElements takes.
    leading = op("Cast", best(peaks, groups)[1], to=TensorProto.FLOAT)
    members = op("Flatten", op("Add", leading, float(groups) * np.arange(GROUP)[:, None]))
    candidates = op("GatherElements", rest, op("Cast", members, to=TensorProto.INT32), axis=1)
    best_logits, places = best(candidates, groups * GROUP)
    ids = op("Cast", op("GatherElements", members, places, axis=1), to=TensorProto.INT32)
    graph.output("ranked", ids, element=TensorProto.INT32)
    graph.output("ranked_logits", best_logits)
    graph.output("ranked_probabilities", op("GatherElements", op("Softmax", rest), ids, axis=1))
    graph.output("logits_apart", logits_apart, 1)
