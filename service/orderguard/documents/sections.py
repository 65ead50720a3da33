"""Cuts a very long text into sections, for work that is one call of a tokenizer or a regular expression.

Such a call cannot be stopped, may hold the GIL, and may take 200 bytes for each character.
"""

from collections.abc import Iterator

from orderguard.cancellation import stop_if_cancelled

SECTION_CHARACTERS = 2**16
CUTS = (("", "\n\n"), ("", "\r\n\r\n"), (".", " "), (".", "\n"), ("。", ""), ("", " "), ("", "\n"), ("", "&"))
"""What stands before and after a cut, best first. The last keeps an HTML entity whole."""


def is_long(*texts: str) -> bool:
    return max(map(len, texts)) > SECTION_CHARACTERS


def sections(text: str) -> Iterator[slice]:
    start = 0
    while (end := start + SECTION_CHARACTERS) < len(text):
        stop_if_cancelled()
        for before, after in CUTS:
            if (found := text.rfind(before + after, (start + end) // 2, end)) >= 0:
                end = found + len(before)
                break
        yield slice(start, end)
        start = end
    yield slice(start, len(text))
