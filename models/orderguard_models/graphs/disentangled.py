"""DeBERTa's disentangled attention, as a bias on the scores of an ordinary attention."""

import numpy as np

from orderguard.types import Integers
from orderguard_models.graphs.attention import Kernels
from orderguard_models.graphs.graph import Value
from orderguard_models.spec import RelativeEmbeddings


class DisentangledBias:
    """Scores each token against only the buckets that the batch's longest row reaches.

    A layer's scores are [2 * heads, tokens, buckets]: the queries', then the keys'. Which of them belong
    to each pair of tokens is the same in every layer, and is worked out once.
    """

    def __init__(self, kernels: Kernels, buckets: Integers) -> None:
        self._kernels = kernels
        op, heads, grid, columns = kernels.graph.op, kernels.heads, kernels.grid, kernels.grid_columns
        middle, table = len(buckets) // 2, kernels.graph.constant(buckets)
        farthest = op("Sub", op("Shape", grid, start=1), 1)
        first = op("Gather", table, op("Sub", middle, farthest))
        end = op("Add", op("Gather", table, op("Add", middle, farthest)), 1)
        self._reached = first, end

        distances = op("Sub", op("Unsqueeze", op("Add", columns, middle), [1]), columns)
        offsets = op("Sub", op("Gather", table, distances), first)
        tokens = op("Shape", kernels.cells)
        self._picks = []
        for side, axes in enumerate([[1, 3], [1, 2]]):
            first_tokens = op("Mul", side * heads + np.arange(heads)[:, None, None], tokens)
            starts = op("Mul", op("Add", first_tokens, op("Unsqueeze", grid, axes)), op("Sub", end, first))
            picks = op("Add", starts, offsets)
            self._picks.append(op("Reshape", picks, [-1]))
        self._shape = op("Shape", picks)

    def of(self, qkv: Value, relative: RelativeEmbeddings) -> Value:
        """One layer's bias, as [rows, heads, queries, keys]."""
        graph, heads, size = self._kernels.graph, self._kernels.heads, self._kernels.head_size
        table = np.hstack([relative.keys, relative.queries]).reshape(len(relative.keys), 2 * heads, -1)
        table = np.pad(table * self._kernels.scale, [(0, 0), (0, 0), (0, size - table.shape[2])])
        op, embeddings = graph.op, graph.constant(table.transpose(1, 2, 0), "position_table")
        by_head = op("Slice", op("Reshape", qkv, [-1, 3 * heads, size]), [0], [2 * heads], [1])
        by_head = op("Transpose", by_head, perm=[1, 0, 2])
        scores = op("Reshape", op("MatMul", by_head, op("Slice", embeddings, *self._reached, [2])), [-1])
        both = op("Add", *(op("GatherElements", scores, picks) for picks in self._picks))
        return op("Reshape", both, self._shape)
