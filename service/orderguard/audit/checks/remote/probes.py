"""Scores paired probes on another server."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain

import numpy as np

from orderguard.audit.effects import answers, as_logits
from orderguard.audit.probes import Probes
from orderguard.runtime.remote import Input, RemoteModel
from orderguard.types import Floats

MOST_PAIRS, MOST_RERANKED_PAIRS = 500, 40
"""Either takes up to 80 of an audit's requests, since a reranker needs one for each query."""


def within_request_limit(model: RemoteModel, probes: Probes) -> Probes:
    if model.profile.pooling or model.protocol.one_query:
        probes = probes.sift(lambda pair: pair if pair.a.pair else "has no pair to score its text against")
    most = MOST_RERANKED_PAIRS if model.protocol.one_query else MOST_PAIRS
    rest = (f"line {pair.line} is past the {most} pairs that one audit sends" for pair in probes.pairs[most:])
    return replace(probes, pairs=probes.pairs[:most], left_out=(*probes.left_out, *rest))


def score_probes(model: RemoteModel, probes: Sequence[Input]) -> Floats:
    """As `Probing.score_probes`. With no likelihoods, a target scores by its likeness to the output."""
    if model.profile.labels:
        return as_logits(model, answers(model, probes))
    if model.profile.directions:
        texts = list(dict.fromkeys(text for text, _ in probes))
        written = dict(zip(texts, model.translations(texts), strict=True))
        return np.array([[_likeness(written[text], target or "")] for text, target in probes])
    texts = list(dict.fromkeys(text for text in chain(*probes) if text))
    vectors = dict(zip(texts, answers(model, [(text, None) for text in texts]), strict=True))
    return np.array([[vectors[text] @ vectors[pair or text]] for text, pair in probes])


def _likeness(first: str, second: str) -> float:
    a, b = (re.findall(r"\w+", text.casefold()) for text in (first, second))
    return SequenceMatcher(None, a, b).ratio()
