"""Tells the effect of a change to a text from a server's noise, with nothing but its answers.

Rounding noise cannot be measured by sending a text twice: the same arithmetic gives the same result, and
only a change of order would round differently. So each trial is repeated with another word elsewhere in the
text. A real effect stays nearly the same, and rounding is drawn afresh. The ratio of the two is the F
statistic of an analysis of variance.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.inference.pooling import unit
from orderguard.runtime.remote import Input, RemoteModel
from orderguard.types import Floats

LINKS = "and so then there now also too here thus today next again just soon about once".split()  # noqa: SIM905
"""Words that hardly change a text's meaning, one for each repeat of a trial."""
FLOAT_ROUNDING = 1e-4
"""Below this share of what other words do, even rounding can repeat."""
QUERY_WORDS = 6
HASHED_WIDTH = 512


@dataclass(frozen=True)
class Design:
    trials: int
    rounds: dict[int, float]
    """Each round's repeats of a trial, in all, and the F ratio that noise passes once in a thousand."""


VECTORS, SCORES = Design(2, {2: 3, 4: 3, 8: 3}), Design(4, {4: 9.6, 8: 6.3, 16: 5.3})


@dataclass(frozen=True)
class Effect:
    """What a change did to the answers. Sizes are shares of `scale`."""

    size: float
    """The mean difference over a trial's repeats."""
    noise: float
    """How far one repeat's difference is from that mean."""
    is_repeatable: bool
    scale: float
    """How far other words move the answer."""


def design_for(model: RemoteModel) -> Design:
    return VECTORS if model.profile.pooling else SCORES


def effect_of(differences: Floats, scale: float, critical: float) -> Effect:
    """`differences` is [trials, repeats, width]."""
    size, repeats = rms_length(differences.mean(axis=1)), differences.shape[1]
    noise = float(np.sqrt(differences.var(axis=1, ddof=1).sum(axis=-1).mean()))
    unit = max(scale, 1e-12)
    is_repeatable = repeats * size**2 > critical * noise**2 and size > FLOAT_ROUNDING * unit
    return Effect(size / unit, noise / unit, is_repeatable, scale)


def rms_length(vectors: Floats) -> float:
    """The root mean square of the vectors' lengths."""
    return float(np.sqrt(np.square(vectors).sum(axis=-1).mean()))


def answers(model: RemoteModel, inputs: Sequence[Input]) -> Floats:
    """Each answer as a vector: an embedding at length 1, scores, or a translation's word pairs."""
    if model.profile.directions:
        return np.stack([_word_pairs(text) for text in model.translations([text for text, _ in inputs])])
    rows = model.scores(inputs)
    if model.profile.pooling:
        return np.stack([unit(row) for row in rows])
    return rows


def as_logits(model: RemoteModel, scores: Floats) -> Floats:
    """Undoes a sigmoid, whose flat ends hide differences. Only the scores' range tells that there is one."""
    if not model.profile.labels or scores.min() < 0 or scores.max() > 1:
        return scores
    shares = scores.clip(1e-12, 1 - 1e-7)
    return np.asarray(np.log(shares / (1 - shares)))


def _word_pairs(text: str) -> Floats:
    words = ["", *re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+?\b", text.casefold()), ""]
    places = [zlib.crc32(" ".join(pair).encode()) % HASHED_WIDTH for pair in pairwise(words)]
    return np.bincount(places, minlength=HASHED_WIDTH).astype(np.float64)


def draw_words(count: int, rng: np.random.Generator) -> list[str]:
    """Running English, in lower case and with no punctuation, so that a shuffle keeps its tokens."""
    sentences, words = sample_sentences(), list[str]()
    while len(words) < count:
        words += re.findall(r"[a-z]+", sentences[rng.integers(len(sentences))].lower())
    return words[:count]


def long_text(words: int) -> list[str]:
    """The same words every time, so that a reference can say how many of them its source reads."""
    return draw_words(words, np.random.default_rng(0))


def as_input(model: RemoteModel, words: Sequence[str], topic: Sequence[str]) -> Input:
    """A reranker gets the words as a document, with a query that quotes `topic`."""
    text = " ".join(words)
    return (" ".join(topic[:QUERY_WORDS]), text) if len(model.profile.labels) == 1 else (text, None)


def shown(asked: Input) -> str:
    return " | ".join(filter(None, asked))
