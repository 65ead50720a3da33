"""JSON catalogues, as i18next, FormatJS, Chrome and Flutter write them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.catalogues import (
    MAX_DEPTH,
    Key,
    Value,
    catalogue_edits,
    finished_messages,
    quoted,
    too_deep,
)
from orderguard.documents.formats.source import edited, malformed
from orderguard.documents.passages import Part
from orderguard.errors import InvalidInputError

MAX_BRACKETS = 250_000
"""The decoder cannot be stopped, and arrays are what it is slow at."""
_LOCALE: Key = ("@@locale",)
# Objects become tuples of pairs, which keeps repeated names. The numbers' values do not matter.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=bool, parse_float=bool)


def read_json(text: str, *, existing: str | None, target: str | None) -> Iterator[Part]:
    tree, finished = _parse(text), finished_messages(lambda old: _values(old, _parse(old)), existing)
    finished.pop(_LOCALE, None)
    if isinstance(tree, tuple) and isinstance(locale := dict(tree).get(_LOCALE[0]), str):
        finished[_LOCALE] = target.replace("-", "_") if target else locale
    return edited(text, catalogue_edits(text, partial(_values, text, tree), finished, target))


def _parse(text: str) -> Any:
    if text.count("[") > MAX_BRACKETS:
        raise InvalidInputError(f"a JSON catalogue may hold {MAX_BRACKETS:,} of [: split the file")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise malformed("JSON", text, error.pos, error.msg.removesuffix(" at")) from error
    except RecursionError as error:
        raise too_deep() from error


def _values(text: str, tree: Any) -> Iterator[Value]:
    """The tree has its names and strings in the text's order, so each is at the next quotation mark."""
    end = 0
    for key, string, role in _strings(tree, (), is_message=True):
        start = text.index('"', end)
        end = _DECODER.raw_decode(text, start)[1]
        if role == "name":
            entry_start = start
        elif role == "message" and key and isinstance(key[-1], str):
            yield Value(key, string, start, end, quoted, entry_start, partial(_entry, text, entry_start))
        elif role == "message":
            yield Value(key, string, start, end, quoted)


def _strings(node: Any, key: Key, *, is_message: bool) -> Iterator[tuple[Key, str, str]]:
    """Each string with its key, and whether it is a name, a message or a note."""
    stop_if_cancelled()
    if len(key) > MAX_DEPTH:
        raise too_deep()
    if isinstance(node, str):
        yield key, node, "message" if is_message else "note"
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield from _strings(child, (*key, index), is_message=is_message)
    elif isinstance(node, tuple):
        # Chrome and FormatJS keep notes for the translator beside each message, and Flutter under @name.
        has_notes = any(name in ("message", "defaultMessage") and type(child) is str for name, child in node)
        notes = ("$schema", "description", "placeholders", "id") if key and has_notes else ("$schema",)
        for name, child in node:
            is_note = (name in notes or name.startswith("@")) and (*key, name) != _LOCALE
            yield key, name, "name"
            yield from _strings(child, (*key, name), is_message=is_message and not is_note)


def _entry(text: str, start: int, name: str, message: str) -> str:
    indent = re.search(r"\r?\n[ \t]*\Z", text[max(0, start - 256) : start])
    return f"{quoted(name)}: {quoted(message)},{indent[0] if indent else ' '}"
