"""The batch and padding checks: is a text's answer the same alone as in a request with others?"""

from typing import Literal

import numpy as np

from orderguard.audit.checks.remote.order import skipped
from orderguard.audit.effects import (
    LINKS,
    answers,
    as_input,
    as_logits,
    design_for,
    draw_words,
    effect_of,
    rms_length,
    shown,
)
from orderguard.audit.report import Check
from orderguard.runtime.remote import RemoteModel

WORDS, REPEATS, MATES = 6, 4, 8
LONG_WORDS = 48
NOISY, WRONG = 0.1, 0.5
"""Shares of what other words do. A difference fails above the first if it repeats, else above the second.

A smaller one may repeat too: a quantised server picks its kernels by the size of the batch.
"""
ADVICE = {
    "batch": "Rows of a batch leak into each other, or answers come back in another order.",
    "padding": "The attention mask is dropped, or pooling counts padding. Try a batch size of 1.",
}


def batch(model: RemoteModel, rng: np.random.Generator) -> Check:
    return _alone_and_together("batch", model, WORDS + 1, rng)


def padding(model: RemoteModel, most_words: int, rng: np.random.Generator) -> Check:
    if (mate_words := min(LONG_WORDS, most_words // 2)) <= WORDS + 1:
        return skipped("padding", f"the server reads only {most_words} words")
    return _alone_and_together("padding", model, mate_words, rng)


def _alone_and_together(
    name: Literal["batch", "padding"], model: RemoteModel, mate_words: int, rng: np.random.Generator
) -> Check:
    words = draw_words(WORDS, rng)
    texts = [as_input(model, [*words, link], words) for link in LINKS[:REPEATS]]
    mates = [as_input(model, draw_words(mate_words, rng), words) for _ in range(MATES)]
    alone = [answers(model, [text]) for text in texts]
    together = answers(model, [*mates[: MATES // 2], *texts, *mates[MATES // 2 :]])
    rows = as_logits(model, np.concatenate([*alone, together]))
    own = slice(REPEATS + MATES // 2, 2 * REPEATS + MATES // 2)
    differences, others = rows[own] - rows[:REPEATS], np.delete(rows, own, axis=0)[REPEATS:]
    effect = effect_of(differences[None], rms_length(others - rows[0]), design_for(model).rounds[REPEATS])
    if not (effect.scale or differences.any()):
        return skipped(name, "other words do not move the answer, so a leak would not show")

    value, threshold = min(rms_length(differences) / max(effect.scale, 1e-12), 1e9), WRONG
    if effect.is_repeatable:
        threshold = NOISY
    beside = f"beside {'longer' if name == 'padding' else 'other'} texts"
    detail = f"sending a text {beside} moves its answer by {value:.2g} of what other words do"
    check = Check(
        name=name, component="model", status="pass", value=value, threshold=threshold, detail=detail
    )
    if value > threshold:
        inputs = [shown(texts[0]), f"{shown(texts[0])} [in one request with: {shown(mates[0])}]"]
        return check.failing(f"answers depend on their batch: {detail}", ADVICE[name], inputs)
    if value > NOISY:
        advice = "Dropout may be on, or the model is quantised with one scale for a whole batch."
        return check.warning(f"answers are noisy: {detail}", advice)
    return check
