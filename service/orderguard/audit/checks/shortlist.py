"""Does greedy search's shortlist, on this host, pick what the whole output layer would?

Every other check reads whole logits, so only this one runs that part of the graph.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.audit.report import Check
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model

TEXTS, STEPS = 8, 10
NEAR_TIES = 3
"""Rounding may put any of this many best tokens first."""
MOST_MISSES = 0.2


def shortlist(model: Model) -> Iterator[Check]:
    if model.profile.task != "translation" or not model.translator.start().shortlist:
        return
    sentences, prefixes = sample_sentences(), model.profile.prefixes
    texts = [prefixes[n % len(prefixes)] + sentences[n * len(sentences) // TEXTS] for n in range(TEXTS)]
    rows = [model.tokenizer.encode(text, limit=model.profile.max_length) for text in texts]
    missed = misses(model, rows, STEPS)
    share = sum(missed) / len(missed)
    detail = f"greedy search's shortlist misses the best token on {sum(missed)} of {len(missed)} steps"
    check = Check(
        name="reference",
        component="decoder",
        status="pass",
        value=share,
        threshold=MOST_MISSES,
        detail=detail,
    )
    advice = "Only greedy search uses it. Export the model again, on this kind of CPU or in fp32."
    yield check.failing(detail, advice) if share > MOST_MISSES else check


def misses(model: Model, rows: Sequence[Encoding], steps: int) -> list[bool]:
    """For each step of each greedy translation: did the shortlist lack the best token, or misjudge it?"""
    decoding, rules = model.translator.start(), model.generation
    assert decoding.shortlist
    decoding.admit(rows)
    decoding.reorder([*range(len(rows))] * 2)
    tokens, missed = [rules.start_id] * len(rows), []
    for _ in range(min(steps, rules.max_tokens)):
        logits, (ids, scores) = decoding.shortlist(tokens * 2, [False] * len(tokens) + [True] * len(tokens))
        best, picks = logits.argmax(axis=1), np.take_along_axis(ids, scores.argmax(axis=1)[:, None], axis=1)
        better = np.sum(logits > np.take_along_axis(logits, picks, axis=1), axis=1)
        missed += ((ids != best[:, None]).all(axis=1) | (better >= NEAR_TIES)).tolist()
        if not len(going := np.flatnonzero(best != rules.end_id)):
            break
        decoding.reorder([*going, *going + len(tokens)])
        tokens = best[going].tolist()
    return missed
