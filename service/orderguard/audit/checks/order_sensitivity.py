"""How often shuffling a text's tokens moves the answer. It needs no labels, and never gates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

import numpy as np

from orderguard.audit.probes import Side, choose_probes, sample_sentences
from orderguard.audit.probes.running import batches, logits, noise, source_row
from orderguard.audit.report import Check
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model

TEXTS = {"classification": 32, "translation": 12}
TOKENS_WRITTEN = 16
_check = partial(Check, name="order_sensitivity", component="model")


def order_sensitivity(model: Model, rng: np.random.Generator) -> Check:
    sides = _sides(model)
    drawn = (_two_orders(model, sides[index], rng) for index in rng.permutation(len(sides)))
    trials = list(islice(filter(None, drawn), TEXTS[model.profile.task]))
    if not trials:
        return _check(status="skipped", detail="no sample text both fits the model and has tokens to shuffle")
    rows = [row for trial in trials for row in trial]
    if model.profile.task == "translation":
        written = _greedy(model, rows)
        answer, moved = "translation", [a != b for a, b in zip(written[::2], written[1::2], strict=True)]
    else:
        scores = logits(model, rows)
        a, b = scores[::2], scores[1::2]
        answer, moved = "score", list(np.abs(a - b).max(axis=1) > noise(model))
        if scores.shape[1] > 1:
            answer, moved = "label", list(np.logical_and(moved, a.argmax(axis=1) != b.argmax(axis=1)))
    detail = f"shuffling the tokens changed the {answer} of {sum(moved)} of {len(moved)} texts"
    return _check(status="pass", value=float(np.mean(moved)), detail=detail)


def _sides(model: Model) -> list[Side]:
    """The model's probes, which are in its language and come in pairs if it needs them, else English."""
    sides = choose_probes(model.profile, own=model.probes).sides
    sides = sides or [Side(text, "") for text in sample_sentences()]
    prefix = model.profile.prefixes[0]
    return [replace(side, prefix=side.prefix or prefix) for side in sides]


def _two_orders(model: Model, side: Side, rng: np.random.Generator) -> tuple[Encoding, Encoding] | None:
    """Shuffles the text's own tokens: special tokens, a prefix and a second sentence stay in place."""
    row, frame = source_row(model, side), source_row(model, replace(side, text="")).ids
    start = _shared(row.ids, frame)
    end = len(row.ids) - _shared(row.ids[start:][::-1], frame[start:][::-1])
    own = list(row.ids[start:end])
    if len(row.ids) > model.profile.max_length or len(set(own)) < 2:
        return None
    shuffled = own
    while shuffled == own:
        shuffled = rng.permutation(own).tolist()
    return row, replace(row, ids=[*row.ids[:start], *shuffled, *row.ids[end:]])


def _shared(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda ids: ids[0] == ids[1], zip(first, second, strict=False)))


def _greedy(model: Model, rows: Sequence[Encoding]) -> list[list[int]]:
    """The first tokens of each translation."""
    rules = model.generation
    written: list[list[int]] = [[] for _ in rows]
    for batch in batches(model, rows):
        decoding = model.translator.start()
        decoding.admit([rows[index] for index in batch])
        tokens = [rules.start_id] * len(batch)
        for position in range(min(TOKENS_WRITTEN, rules.max_tokens)):
            tokens = decoding.step(tokens).argmax(axis=1).tolist()
            if position == 0 and rules.first_id is not None:
                tokens = [rules.first_id] * len(batch)
            for index, token in zip(batch, tokens, strict=True):
                if rules.end_id not in written[index]:
                    written[index].append(token)
            if all(rules.end_id in written[index] for index in batch):
                break
    return written
