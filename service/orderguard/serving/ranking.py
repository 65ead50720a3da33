"""One decoder step, from the searches' last tokens to the best next ones that their rules allow."""

from collections.abc import Sequence
from itertools import accumulate, compress, pairwise

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Decoding, Shortlisted
from orderguard.runtime.softmax import log_softmax
from orderguard.serving.search import BeamSearch, Search, best_tokens
from orderguard.types import Floats

Ranked = tuple[list[list[int]], list[list[float]]]
"""Tokens and their scores, best first, for each of a search's beams."""


def rank_next(decoding: Decoding, searches: Sequence[Search]) -> dict[Search, Ranked]:
    tokens = [beam[-1] for search in searches for beam in search.beams]
    if not decoding.shortlist:
        return _from_logits(searches, decoding.step(tokens))
    plain = [search.is_plain for search in searches]
    rows = [chosen for chosen, search in zip(plain, searches, strict=True) for _ in search.beams]
    logits, shortlisted = decoding.shortlist(tokens, rows)
    others = [search for chosen, search in zip(plain, searches, strict=True) if not chosen]
    return _from_logits(others, logits) | _from_shortlist(list(compress(searches, plain)), shortlisted)


def require_finite(scores: Floats) -> None:
    if not np.isfinite(scores).all():
        raise ModelError("the model's output is not a finite number; if it is fp16, export it as fp32")


def _from_logits(searches: Sequence[Search], scores: Floats) -> dict[Search, Ranked]:
    if not searches:
        return {}
    starts = accumulate((len(search.beams) for search in searches), initial=0)
    spans = {search: slice(*ends) for search, ends in zip(searches, pairwise(starts), strict=True)}
    for search, span in spans.items():
        if isinstance(search, BeamSearch):
            scores[span] = log_softmax(scores[span])
        search.constrain(scores[span])
    best, best_scores = best_tokens(scores, max(search.width for search in searches))
    require_finite(best_scores[:, 0])
    tokens, values = best.tolist(), best_scores.tolist()
    return {search: (tokens[span], values[span]) for search, span in spans.items()}


def _from_shortlist(searches: Sequence[Search], shortlisted: Shortlisted) -> dict[Search, Ranked]:
    if not searches:
        return {}
    ids, scores = shortlisted
    for (banned,) in searches[0].rules.banned:
        scores[ids == banned] = -np.inf
    places = np.arange(len(ids)), scores.argmax(axis=1)
    require_finite(scores[places])
    picks = zip(searches, ids[places].tolist(), scores[places].tolist(), strict=True)
    return {search: ([[token]], [[score]]) for search, token, score in picks}
