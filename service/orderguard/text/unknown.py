"""Finds what a model would drop because its vocabulary lacks it: a symbol, or the word around a letter."""

import re
import unicodedata
from collections.abc import Callable

from orderguard.text.passages import KEPT, Finder

# Over a text in which each character has been replaced by its kind.
_UNIT = r"(?:(?<![wW])w*+W[wW]*+|S)j*+"
_RUN = re.compile(f"{_UNIT}(?: ?{_UNIT})*+")
_SPELT = re.compile(r"[^\W\u3040-\u9fff]")
"""A character of a script that puts spaces between its words."""
_UNSPOKEN = re.compile("[CMZ]|P[dfi]")
"""Controls, accents and spaces, and the dashes and quotes that a model writes in its own way."""
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
"""A byte-level vocabulary can spell these, but its model has hardly seen them."""


def unknown_words(characters: set[str], knows: Callable[[str], bool]) -> Finder | None:
    """None when the model can read all of `characters`."""
    lacking = {
        character
        for character in characters - {KEPT}
        if _EMOJI.match(character)
        or not (knows(character) or _UNSPOKEN.match(unicodedata.category(character)))
    }
    if not lacking:
        return None

    def kind(character: str) -> str:
        if _SPELT.match(character):
            return "W" if character in lacking else "w"
        return "S" if character in lacking else {" ": " ", "\u200d": "j", "\ufe0f": "j"}.get(character, ".")

    kinds = {character: kind(character) for character in characters}
    return lambda text: _RUN.finditer("".join([kinds.get(character, ".") for character in text]))
