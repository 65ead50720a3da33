"""Does a graph that ranks its own logits rank them rightly? Every other check reads whole logits."""

from collections.abc import Iterator

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.audit.report import Check
from orderguard.inference.ranking import rank
from orderguard.runtime.model import Model

TEXTS, CANDIDATES = 3, 4
TOLERANCE = 1e-3
"""As a share of the spread of the logits. Both sides rank the same numbers."""


def ranking(model: Model) -> Iterator[Check]:
    if not (model.traits.has_decoder and (ranker := (ranked := model.engine.start()).rank)):
        return
    prefix, limit = model.profile.prefixes[0], model.profile.max_length
    rows = [model.tokenizer.encode(prefix + text, limit=limit) for text in sample_sentences()[:TEXTS]]
    whole, tokens = model.engine.start(), [model.generation.start_id] * len(rows)
    whole.admit(rows)
    ranked.admit(rows)
    logits = whole.step(tokens)
    # Setting the best token apart changes all of the ranking.
    apart = np.column_stack([np.arange(len(rows)), logits.argmax(axis=1)])
    found, expected = ranker(tokens, apart, CANDIDATES), rank(logits.copy(), apart, CANDIDATES)
    # Ids are judged by their logits, since ties may fall either way.
    errors = [np.take_along_axis(logits, found.ids % logits.shape[1], axis=1) - expected.logits]
    errors += [ours - theirs for ours, theirs in zip(found[1:], expected[1:], strict=True)]
    worst = np.abs(np.concatenate(errors, axis=None)).max() / max(logits.std(), 1e-12)
    value = float(np.nan_to_num(worst, nan=1e9, posinf=1e9))
    detail = f"the device's ranking of tokens is {value:.2g} of the logits' spread from the host's"
    check = Check(
        name="reference", component="decoder", status="pass", value=value, threshold=TOLERANCE, detail=detail
    )
    advice = "Search would write other tokens than the model's best. Use --device cpu, or another driver."
    yield check.failing(detail, advice) if value > TOLERANCE else check
