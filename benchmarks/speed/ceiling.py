"""How near a run comes to the machine's own int8 matrix-multiply rate."""

import io
import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx

from orderguard.runtime.devices import Device
from orderguard.runtime.manifest import WEIGHTS
from orderguard.runtime.sessions import Session
from orderguard_models.graphs.graph import Graph, WeightFile

ROWS, INPUTS, OUTPUTS = 256, 768, 3072
SECONDS, SAMPLES = 0.25, 24


def multiply_rate(cores):
    """Multiply-adds a second, with one large product repeated on every core, at the machine's best moment."""
    weights = io.BytesIO()
    graph = Graph(WeightFile(weights))
    x = graph.input("x", onnx.TensorProto.UINT8, [ROWS, INPUTS])
    matrix = np.ones((INPUTS, OUTPUTS), np.int8)
    sums = graph.op("MatMulInteger", x, matrix, np.uint8(128), np.int8(0))
    graph.output("y", sums, element=onnx.TensorProto.INT32)
    session = Session(
        graph.serialize(), Device(threads=1), external={WEIGHTS: weights.getvalue()}, may_saturate=False
    )
    feeds = {"x": np.ones((ROWS, INPUTS), np.uint8)}

    def repeat(_):
        began, count = time.perf_counter(), 0
        while (seconds := time.perf_counter() - began) < SECONDS:
            session.run(feeds, ["y"])
            count += 1
        return count * ROWS * INPUTS * OUTPUTS / seconds

    with ThreadPoolExecutor(cores) as pool:
        return max(sum(pool.map(repeat, range(cores))) for _ in range(SAMPLES))


def layer_sizes(graph_file):
    """Each int8 layer's multiply-adds for one token, in the graph's order."""
    graph = onnx.load(graph_file, load_external_data=False).graph
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    return [math.prod(shapes[node.input[1]]) for node in graph.node if "MatMulInteger" in node.op_type]
