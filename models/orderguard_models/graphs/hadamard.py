"""The Hadamard transform, which spreads a large value evenly over a block of channels.

Smoothing tames only the channels that are large in every token. A gate's products are large in other
channels for each token, and one of them would take up that token's whole int8 range. The transform is
orthogonal and its own inverse, so applying it to both a layer's input and its weights changes only the
rounding (Ashkboos et al., "QuaRot", 2024).
"""

from functools import reduce

import numpy as np

from orderguard.types import Floats
from orderguard_models.graphs.graph import Graph, Value

BLOCK = 64
"""The largest power of two that divides the widths of nearly all models. Other layers go without."""
MATRIX = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / BLOCK**0.5).astype(np.float32)


def of_weight(weight: Floats) -> Floats:
    return np.reshape(weight.reshape(-1, BLOCK) @ MATRIX, weight.shape)


def of_tokens(graph: Graph, x: Value) -> Value:
    op = graph.op
    return op("Reshape", op("MatMul", op("Reshape", x, [0, -1, BLOCK]), MATRIX), [0, -1])
