"""Runs a Reference's inputs again, to see how far a model's answers are from the source's."""

from collections.abc import Sequence

import numpy as np

from orderguard.runtime.forcing import force
from orderguard.runtime.model import Model
from orderguard.runtime.reference import RecordedAnswer, Reference
from orderguard.types import Floats

BATCH_TOKENS = 600


def replay(model: Model, answers: Sequence[RecordedAnswer]) -> list[Floats]:
    """The model's logits for the recorded inputs, from one batch, shaped like each answer's."""
    rows = [answer.row for answer in answers]
    if model.profile.task == "classification":
        return list(model.classifier.classify(rows)[:, None])
    steps: list[list[Floats]] = [[] for _ in answers]
    columns = [np.array(answer.columns) for answer in answers]
    for live, logits in force(model.translator, rows, [answer.decoder_ids for answer in answers]):
        for index, scores in zip(live, logits, strict=True):
            steps[index].append(scores[columns[index]])
    return [np.array(scores) for scores in steps]


def distances(model: Model, reference: Reference) -> list[float]:
    """Each answer's root-mean-square error, as a share of the size of all the recorded logits."""
    recorded = [np.array(answer.logits) for answer in reference.answers]
    replayed = [logits for batch in _batches(model, reference.answers) for logits in replay(model, batch)]
    if model.profile.task == "translation":
        # Only differences between a step's logits matter, and T5's share a large offset.
        recorded, replayed = (
            [logits - logits.mean(axis=1, keepdims=True) for logits in side] for side in (recorded, replayed)
        )
    size = max(_rms(np.concatenate([logits.ravel() for logits in recorded])), 1e-12)
    return [
        _rms(ours - theirs) / size if ours.shape == theirs.shape and np.isfinite(ours).all() else np.inf
        for ours, theirs in zip(replayed, recorded, strict=True)
    ]


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64))))


def _batches(model: Model, answers: Sequence[RecordedAnswer]) -> list[list[RecordedAnswer]]:
    batches: list[list[RecordedAnswer]] = []
    for answer in answers:
        joined = [*batches[-1], answer] if batches and not model.engine.depends_on_batch else []
        if joined and len(joined) * max(len(member.ids) for member in joined) <= BATCH_TOKENS:
            batches[-1] = joined
        else:
            batches.append([answer])
    return batches
