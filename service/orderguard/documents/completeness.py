"""Judges by its length whether a translation has left something out, and finds where to split its source."""

import re

from orderguard.documents.segments import has_words, without_placeholders

SHORTEST_SHARE = 0.55
"""A translation below this share of its source's length is incomplete."""
SLACK = 6
"""The letters that it may lack besides, since a word or two can shrink by any share."""
USUAL_SHARE = 0.85
"""Below this share, a source that may be two sentences is also tried in parts."""
MOST_PARTS = 8

_LETTERS_EACH = (
    (re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"), 2.7),  # Chinese characters
    (re.compile("[\uac00-\ud7af\u1200-\u139f]"), 1.9),  # Korean and Ethiopic syllables
    (re.compile("[\u0590-\u06ff\u3040-\u30ff]"), 1.25),  # Hebrew and Arabic, which omit vowels, and kana
)
"""The scripts in which one character says as much as several Latin letters."""
_SPACE_OR_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff01-\uff0f]")
_SENTENCE_END = re.compile(r"""(?<=[.!?…])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)["'”’»)]?\s+(?=[^\sa-z\d])""")
_CLAUSE_END = re.compile(r"[;:]\s+|\s[–—-]\s+|[；：]")
_COMMA = re.compile(r""",["'”’]?\s+|，""")


def length(text: str) -> float:
    """About how many Latin letters and digits a text is worth."""
    text = _SPACE_OR_PUNCTUATION.sub("", without_placeholders(text))
    if text.isascii():
        return len(text)
    return len(text) + sum((letters - 1) * len(script.findall(text)) for script, letters in _LETTERS_EACH)


def has_lost_its_words(source: str, translation: str) -> bool:
    """Whether only punctuation, protected text and the source's own numbers are left."""
    source, translation = without_placeholders(source), without_placeholders(translation)
    new_digits = set(filter(str.isdigit, translation)) - set(source)
    return has_words(source) and not (has_words(translation) or new_digits)


def is_incomplete(source: str, translation: str) -> bool:
    too_short = length(translation) + SLACK * SHORTEST_SHARE < SHORTEST_SHARE * length(source)
    return too_short or has_lost_its_words(source, translation)


def parts_to_retry(source: str, translation: str) -> list[str]:
    """The source in parts, if its translation may lack one of them, and otherwise none.

    A full stop after an abbreviation or an initial may have ended a sentence, so those are tried first.
    """
    if is_incomplete(source, translation):
        return _split(source, _SENTENCE_END) or _split(source, _CLAUSE_END) or _split(source, _COMMA)
    return _split(source, _SENTENCE_END) if length(translation) < USUAL_SHARE * length(source) else []


def _split(text: str, boundary: re.Pattern[str]) -> list[str]:
    """Two or more parts that each have words, or none."""
    parts: list[str] = []
    start = 0
    for match in boundary.finditer(text):
        part, rest = text[start : match.end()], text[match.end() :]
        if len(parts) < MOST_PARTS - 1 and all(has_words(without_placeholders(x)) for x in (part, rest)):
            parts.append(part.strip())
            start = match.end()
    return [*parts, text[start:]] if parts else []
