"""Tells which of some languages a text is in."""

import lzma
import shutil
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

import langcodes
import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.languages import ANY, closest_language, language_tag

SAMPLE_CHARACTERS = 1000
"""How much of a text is read."""
PRIOR_POWER = 0.25
"""A word or two fits many languages, so each starts with odds of its number of speakers to this power."""
FEWEST_SPEAKERS = 100_000


@dataclass(frozen=True, slots=True)
class Detection:
    language: str
    confidence: float
    """From 0 to 1, among the candidates."""


def detect_language(text: str, candidates: tuple[str, ...]) -> Detection:
    """The likeliest candidate. With ANY among them, it may be any language that the detector knows."""
    sample, known = text[:SAMPLE_CHARACTERS], _known(candidates)
    if not known:
        raise InvalidInputError(f"none of {', '.join(candidates[:8])} can be detected: set `source`")
    if not any(map(str.isalpha, sample)):
        return Detection(max(known.values(), key=lambda entry: entry[1])[0], 0.0)
    odds = {label: share * known[label][1] for label, share in _identifier().rank(sample) if label in known}
    label = max(odds, key=odds.__getitem__)
    language = known[label][0]
    if label == "zh" and _spelt(sample, "big5") > _spelt(sample, "gb2312"):
        language = closest_language("zh-Hant", candidates) or language
    return Detection(language, round(odds[label] / (sum(odds.values()) or 1), 4))


def _spelt(text: str, encoding: str) -> int:
    """How many of the text's characters an encoding has."""
    return len(text.encode(encoding, "ignore").decode(encoding))


@lru_cache(64)
def _known(candidates: tuple[str, ...]) -> dict[str, tuple[str, float]]:
    """For each of the detector's labels that is a candidate, that candidate and its prior odds."""
    known = {}
    for label in _identifier().labels:
        other = language_tag(label) if ANY in candidates and label != "zxx" else None  # zxx is no language.
        if language := closest_language(label, candidates) or other:
            speakers = max(langcodes.get(label).speaking_population(), FEWEST_SPEAKERS)
            known[label] = language, speakers**PRIOR_POWER
    return known


@cache
def _identifier() -> Any:
    """The detector, which takes a second to unpack, so only a server that detects does.

    Its tables are mapped, since a text touches little of them. py3langid's own loader would take 107 MB.
    """
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    with TemporaryFile() as archive:
        with lzma.open(MODEL_DIR / MODEL_FILE) as packed:
            shutil.copyfileobj(packed, archive)
        members = ZipFile(archive)
        tables = {Path(name).stem: _mapped(members.open(name)) for name in members.namelist()}
    return LanguageIdentifier(
        nb_ptc=tables["ptc"],
        nb_pc=tables["pc"],
        nb_classes=tables["classes"].tolist(),
        tk_nextmove=tables["nextmove"].data,
        tk_row=tables["nextmove_row"].data,
        tk_output=tables["out_feat"].data,
        norm_probs=True,
    )


def _mapped(saved: IO[bytes]) -> Any:
    """A saved array, mapped from a file that goes with it. Windows cannot delete a mapped file by name."""
    with saved, TemporaryFile() as file:
        np.lib.format.read_magic(saved)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(saved)
        shutil.copyfileobj(saved, file)
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r", shape=shape, order="F" if by_columns else "C"))
