"""Ranks logits on the host, for the engines whose graphs do not."""

import numpy as np

from orderguard.runtime import kernels
from orderguard.runtime.engine import LOWEST_LOGIT, Ranking
from orderguard.types import Floats, Integers

GROUP = 128


def rank(logits: Floats, apart: Integers, count: int) -> Ranking:
    """What `Decoding.rank` gives for these logits, which it overwrites."""
    rows, tokens = apart.T
    logits_apart = logits[rows, tokens]
    logits[rows, tokens] = LOWEST_LOGIT
    if count > 1 and kernels.libraries():
        return Ranking(*kernels.rank_rows(logits, count), logits_apart)
    ids, best = best_tokens(logits, count)
    if count == 1:
        return Ranking(ids, best, best[:, 0], logits_apart)
    # Imported here so that probes can be chosen and scored without ONNX Runtime.
    from orderguard.runtime.sessions import log_softmax

    totals = best[:, 0] - log_softmax(logits)[np.arange(len(ids)), ids[:, 0]]
    return Ranking(ids, best, totals, logits_apart)


def best_tokens(scores: Floats, count: int) -> tuple[Integers, Floats]:
    """Each row's `count` best tokens and their scores, best first."""
    rows, vocabulary = scores.shape
    groups = vocabulary // GROUP
    if count == 1:
        tokens = scores.argmax(axis=1)[:, None]
        return tokens, np.take_along_axis(scores, tokens, axis=1)
    if groups <= count:
        tokens = np.broadcast_to(np.arange(vocabulary), scores.shape)
    else:
        # The best tokens lie in the best groups, and finding those is far cheaper than a partition.
        peaks = scores[:, : groups * GROUP].reshape(rows, GROUP, groups).max(axis=1)
        leading = np.argpartition(peaks, -count, axis=1)[:, -count:]
        members = (leading[:, :, None] + groups * np.arange(GROUP)).reshape(rows, -1)
        tokens = np.hstack([members, np.tile(np.arange(groups * GROUP, vocabulary), (rows, 1))])
    values = np.take_along_axis(scores, tokens, axis=1)
    if count < values.shape[1]:
        best = np.argpartition(values, -count, axis=1)[:, -count:]
        tokens, values = np.take_along_axis(tokens, best, axis=1), np.take_along_axis(values, best, axis=1)
    order = np.lexsort((tokens, -values), axis=1)
    return np.take_along_axis(tokens, order, axis=1), np.take_along_axis(values, order, axis=1)
