"""Runs a Reference's inputs again, to see how far a model's answers are from the source's."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.probing import probing_of
from orderguard.runtime.manifest import RecordedAnswer
from orderguard.runtime.model import Model
from orderguard.types import Floats


def replay(model: Model, answers: Sequence[RecordedAnswer], *, together: bool = False) -> list[Floats]:
    """The model's logits for the recorded inputs, shaped like each answer's."""
    sources = [answer.encoding for answer in answers]
    if not model.traits.has_decoder:
        comparable = partial(probing_of(model.profile).comparable, model.profile)
        return run_jobs(model, [Job(source, postprocess=comparable) for source in sources], together=together)
    targets = [[*answer.decoder_ids[1:], model.generation.end_id] for answer in answers]
    columns = [np.array(answer.columns) for answer in answers]
    steps = run_forced(model, sources, targets, lambda at, _, logits: logits[columns[at]], together=together)
    return list(map(np.array, steps))


def distances(model: Model, answers: Sequence[RecordedAnswer]) -> list[float]:
    """Each answer's root-mean-square error, as a share of the size of all the recorded logits."""
    recorded, replayed = [np.array(answer.logits) for answer in answers], replay(model, answers)
    if model.traits.has_decoder:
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
