"""Languages as people write them: `de`, `DE`, `de-CH`, `deu_Latn` or `German`."""

import re

_SPELLINGS = """
ar ara arabic, bg bul bulgarian, ca cat catalan, cs ces czech, da dan danish, de deu ger deutsch german,
el ell greek, en eng english, es spa español spanish, et est estonian, fa fas persian, fi fin finnish,
fr fra fre français french, he heb hebrew, hi hin hindi, hr hrv croatian, hu hun hungarian,
id ind indonesian, it ita italian, ja jpn japanese, ko kor korean, lt lit lithuanian, lv lav latvian,
nl nld dutch, no nor norwegian, pl pol polish, pt por portuguese, ro ron romanian, ru rus russian,
sk slk slovak, sl slv slovenian, sr srp serbian, sv swe swedish, th tha thai, tr tur turkish,
uk ukr ukrainian, vi vie vietnamese, zh zho cmn chinese
"""
_CODES = {spelling: entry.split()[0] for entry in _SPELLINGS.split(",") for spelling in entry.split()}
_NAMES = {entry.split()[0]: entry.split()[-1].title() for entry in _SPELLINGS.split(",")}


def language_code(language: str) -> str:
    """The two-letter code of a common language, else its name in lower case, without region or script."""
    name = re.split(r"[-_]", language.strip().casefold())[0]
    return _CODES.get(name, name)


def language_name(code: str) -> str:
    """In English, or the code itself for a language that is not listed."""
    return _NAMES.get(code, code)


def is_language(name: str) -> bool:
    return language_code(name) in _CODES
