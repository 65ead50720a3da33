"""How often shuffling a text's tokens moves the answer. It needs no labels, and never gates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

import numpy as np

from orderguard.audit.probes import Side, choose_probes, sample_sentences
from orderguard.audit.report import Check
from orderguard.inference.tasks import task_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model

TEXTS = 32
DECODED_TEXTS = 12
_check = partial(Check, name="order_sensitivity", component="model", gates=False)


def order_sensitivity(model: Model, rng: np.random.Generator) -> Check:
    sides = _sides(model)
    drawn = (_two_orders(model, sides[index], rng) for index in rng.permutation(len(sides)))
    trials = list(islice(filter(None, drawn), DECODED_TEXTS if model.has_decoder else TEXTS))
    if not trials:
        return _check(status="skipped", detail="no sample text both fits the model and has tokens to shuffle")
    task = task_of(model.profile)
    moved, answer = task.answers_differ(model, trials), task.probing(model.profile).answer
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
    encode = task_of(model.profile).encode_probe
    row, frame = encode(model, side.prefix + side.text, side.pair), encode(model, side.prefix, side.pair).ids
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
