"""Puts probe sentences through a model the way requests go through it."""

from collections.abc import Iterator, Sequence

import numpy as np

from orderguard.audit.probes.choose import kind_for
from orderguard.audit.probes.pairs import Kind, Side
from orderguard.audit.probes.scoring import FLOAT_NOISE
from orderguard.runtime.engine import Encoding
from orderguard.runtime.forcing import force
from orderguard.runtime.model import Model
from orderguard.types import Floats, Precision

ROWS_PER_CALL = 24
TOKENS_PER_CALL = 512
"""Small, because requests get their turn only between calls."""

# Blind int8 models set two orders apart by up to 0.73 (labels), 0.18 (ranking) and 1.2 (translation).
_NOISE: dict[Kind, dict[Precision, float]] = {
    "labels": {"fp32": FLOAT_NOISE, "fp16": 0.05, "int8": 1.0},
    "ranking": {"fp32": FLOAT_NOISE, "fp16": 0.05, "int8": 0.25},
    "translation": {"fp32": 10 * FLOAT_NOISE, "fp16": 0.25, "int8": 3.0},
}


def noise(model: Model) -> float:
    """How far rounding alone can set two orders apart, in logits or in a target's log-probability."""
    return _NOISE[kind_for(model.profile)][model.precision]


def source_row(model: Model, side: Side) -> Encoding:
    return model.tokenizer.encode(side.prefix + side.text, side.pair)


def batches(model: Model, rows: Sequence[Encoding]) -> Iterator[list[int]]:
    """Indices of rows, shortest first. One at a time where batch mates would change the answer."""
    most = 1 if model.engine.depends_on_batch else ROWS_PER_CALL
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index].ids)):
        if batch and (len(batch) == most or (len(batch) + 1) * len(rows[index].ids) > TOKENS_PER_CALL):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def logits(model: Model, rows: Sequence[Encoding]) -> Floats:
    found: dict[int, Floats] = {}
    for batch in batches(model, rows):
        found.update(zip(batch, model.classifier.classify([rows[index] for index in batch]), strict=True))
    return np.stack([found[index] for index in range(len(rows))])


def likelihoods(model: Model, rows: Sequence[Encoding], targets: Sequence[Sequence[int]]) -> Floats:
    """Each target's log-probability, by forced decoding."""
    totals = np.zeros(len(rows))
    for batch in batches(model, rows):
        inputs = [[model.generation.start_id, *targets[index][:-1]] for index in batch]
        steps = force(model.translator, [rows[index] for index in batch], inputs)
        for position, (live, step) in enumerate(steps):
            indices = [batch[slot] for slot in live]
            shifted = step.astype(np.float32, copy=False) - step.max(axis=1, keepdims=True)
            written = shifted[np.arange(len(live)), [targets[index][position] for index in indices]]
            totals[indices] += written - np.log(np.exp(shifted, out=shifted).sum(axis=1))
    return totals
