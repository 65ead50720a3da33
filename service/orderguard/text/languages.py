"""Languages as people write them: `de`, `DE`, `de-CH`, `deu_Latn` or `German`."""

import math
import re
from functools import cache, lru_cache

import langcodes

COMMON = """ar bg ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl no pl pt ro ru sk sl sr sv
th tr uk vi zh"""


@lru_cache(1024)
def language_code(language: str) -> str:
    """The language's shortest code, without region or script. An unknown name is only put in lower case."""
    name = _first_part(language)
    try:
        if len(name) > 3:
            return langcodes.find(name).language or name
        return _first_part(langcodes.standardize_tag(name, macro=True))
    except (LookupError, ValueError):
        return name


def language_distance(wanted: str, offered: str) -> float:
    """How badly one variety of a language serves someone who wants another. 0 is a perfect match."""
    try:
        return langcodes.tag_distance(wanted[:16], offered)
    except ValueError:
        return math.inf


def language_name(code: str) -> str:
    """The language's name in English, or the code itself if it names none."""
    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code


def is_language(name: str) -> bool:
    """Whether a word names a common language. Among all languages, most short words would."""
    return _first_part(name) in _common_spellings()


def _first_part(language: str) -> str:
    return re.split(r"[-_]", language.strip()[:64].casefold())[0]


@cache
def _common_spellings() -> set[str]:
    spellings = {"cmn", "fre", "ger"}
    for language in map(langcodes.get, COMMON.split()):
        spellings |= {str(language), language.to_alpha3(), language.display_name(), language.autonym()}
    return set(map(str.casefold, spellings))
