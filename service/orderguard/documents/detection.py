"""Tells which of some languages a text is in, and whether it needs translating at all."""

import io
import lzma
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain

import langcodes
import numpy as np
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

from orderguard.errors import InvalidInputError
from orderguard.languages import ANY, closest_language, language_tag, same_language

SAMPLE_CHARACTERS = 1000
"""How much of a text is read."""
PRIOR_POWER = 0.25
"""A word or two fits many languages, so each starts with odds of its number of speakers to this power."""
FEWEST_SPEAKERS = 100_000

# The odds that overrule a model's own source language. A name or a loan word alone seldom reaches the first.
LIKELY, VERY_LIKELY, CERTAIN = 20, 100, 50_000

_SCRIPTS = {"zh": ("zh-Hans", "zh-Hant"), "sr": ("sr", "sr-Latn")}
"""The detector's labels that stand for two scripts."""
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Detection:
    language: str
    confidence: float
    """From 0 to 1, among the candidates."""


def detect_language(text: str, candidates: tuple[str, ...]) -> Detection:
    """The likeliest candidate. With ANY among them, it may be any language that the detector knows."""
    if not (known := _known(candidates)):
        raise InvalidInputError(
            f"none of {', '.join(candidates[:8])} can be detected: to translate, set `source`"
        )
    return _likeliest(_odds(text), known)


def detect_source(sentences: Iterable[str], sources: tuple[str, ...], target: str) -> Detection:
    """The language of a text that a model should translate from one of `sources`.

    On strong evidence it is `target`, or a language that the model does not read.
    """
    if not (known := _sources(sources, target)):
        return Detection(sources[0], 0.0) if len(sources) == 1 else detect_language("", sources)
    remaining = iter(sentences)
    first = list(_sample(remaining))
    odds = _odds(sample := " ".join(first))
    as_source, as_target = _most(odds, known), _most(odds, _varieties(target))
    best = max(odds, key=odds.__getitem__)
    if as_target >= LIKELY * as_source and LIKELY * as_target >= odds[best]:
        # A text that only begins in the target's language must not come back half translated.
        for own in map(_odds, chain(first, remaining)):
            if _most(own, known) >= LIKELY * _most(own, _varieties(target)) and _is_best(own, known):
                return _likeliest(own, known)
        return Detection(target, round(as_target / (as_target + as_source), 4))
    # Names and addresses look foreign in any text, and have few words in lower case.
    needed = VERY_LIKELY if sum(map(str.islower, sample.split())) >= 3 else CERTAIN
    if odds[best] >= needed * as_source and _detects_all(sources):
        return Detection(best, round(odds[best] / sum(odds.values()), 4))
    return _likeliest(odds, known)


def is_already_in(target: str, sentence: str, source: str) -> bool:
    """Whether one sentence of a text in `source` is clearly in `target`, as a quotation may be."""
    if not (known := _sources((source,), target)):
        return False
    odds = _odds(sentence)
    return _is_best(odds, _varieties(target)) and max(odds.values()) >= VERY_LIKELY * _most(odds, known)


def _sample(sentences: Iterator[str]) -> Iterator[str]:
    size = 0
    while size < SAMPLE_CHARACTERS and (sentence := next(sentences, None)) is not None:
        size += len(sentence) + 1
        yield sentence


def _most(odds: dict[str, float], labels: Iterable[str]) -> float:
    return max((odds.get(label, 0.0) for label in labels), default=0.0)


def _is_best(odds: dict[str, float], labels: Iterable[str]) -> bool:
    return _most(odds, labels) == max(odds.values())


def _likeliest(odds: dict[str, float], known: dict[str, str]) -> Detection:
    own = {label: odds.get(label, 0.0) for label in known}
    label = max(own, key=own.__getitem__)
    confidence = 0.0 if odds is _priors() else own[label] / (sum(own.values()) or 1)
    return Detection(known[label], round(confidence, 4))


def _odds(text: str) -> dict[str, float]:
    """The odds of each language that the detector knows."""
    sample, priors = text[:SAMPLE_CHARACTERS], _priors()
    if not any(map(str.isalpha, sample)):
        return priors
    odds = {label: share * priors[label] for label, share in _identifier().rank(sample) if label in priors}
    is_traditional = not sample.isascii() and _spelt(sample, "big5") > _spelt(sample, "gb2312")
    for label, is_second in (("zh", is_traditional), ("sr", not _CYRILLIC.search(sample))):
        odds[_SCRIPTS[label][is_second]] = odds.pop(label)
    return odds


def _spelt(text: str, encoding: str) -> int:
    """How many of the text's characters an encoding has."""
    return len(text.encode(encoding, "ignore").decode(encoding))


@cache
def _priors() -> dict[str, float]:
    labels = (label for label in _identifier().labels if label != "zxx")  # zxx is no language.
    return {
        each: max(langcodes.get(label).speaking_population(), FEWEST_SPEAKERS) ** PRIOR_POWER
        for label in labels
        for each in (label, *_SCRIPTS.get(label, ()))
    }


@lru_cache(64)
def _known(candidates: tuple[str, ...]) -> dict[str, str]:
    """The candidate that each of the detector's labels stands for, if one does."""
    known = {label: closest_language(label, candidates) for label in _priors()}
    if ANY in candidates:
        return {label: language or language_tag(label) for label, language in known.items()}
    return {label: language for label, language in known.items() if language}


@lru_cache(64)
def _sources(sources: tuple[str, ...], target: str) -> dict[str, str]:
    return {label: language for label, language in _known(sources).items() if label not in _varieties(target)}


@lru_cache(64)
def _varieties(language: str) -> tuple[str, ...]:
    """The detector's labels for a language."""
    return tuple(label for label in _priors() if same_language(label, language))


@lru_cache(64)
def _detects_all(languages: tuple[str, ...]) -> bool:
    """If not, a text in one of them would be taken for some other language."""
    return all(closest_language(language, _priors()) for language in languages)


def _identifier() -> LanguageIdentifier:
    with _loading:
        return _load()


@cache
def _load() -> LanguageIdentifier:
    """Takes half a second and 70 MB, so only at first use. py3langid's own loader needs a writable folder."""
    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as tables:
        return LanguageIdentifier(
            nb_ptc=tables["ptc"],
            nb_pc=tables["pc"],
            nb_classes=tables["classes"].tolist(),
            tk_nextmove=tables["nextmove"].data,
            tk_row=tables["nextmove_row"].data,
            tk_output=tables["out_feat"].data,
            norm_probs=True,
        )
