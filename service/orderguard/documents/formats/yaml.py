"""YAML catalogues, as Rails and Symfony write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import yaml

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
from orderguard.documents.formats.source import Edit, as_bytes, edited, malformed, newline_of
from orderguard.documents.passages import Part
from orderguard.languages import is_language, language_code

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+){0,2}")
_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3})){0,3}")
_RUBY_SYMBOLS = re.compile(r"order: *\[( *:\w+(?:, *:\w+){1,8} *)\]")
"""Older catalogues have `order: [:day, :month, :year]`, which YAML does not allow."""


def read_yaml(text: str, *, existing: str | None, language: str | None, target: str | None) -> Iterator[Part]:
    finished = finished_messages(yaml_values, existing)
    renamed: list[Edit] = []
    # Rails puts each catalogue under its own language.
    root = _locale_key(text)
    if root and (language_code(root.text) == language_code(language) if language else is_language(root.text)):
        if earlier := _locale_key(existing or ""):
            finished = {(key[0], root.text, *key[2:]): each for key, each in finished.items()}
        if (name := earlier.text if earlier else target) and name != root.text:
            renamed.append((root.start, root.end, root.write(name)))
    return edited(text, chain(renamed, catalogue_edits(text, partial(yaml_values, text), finished, target)))


@dataclass(slots=True)
class _Level:
    """A mapping or a sequence that is being read."""

    is_mapping: bool
    in_flow: bool
    count: int = 0
    name: str = ""
    mark: Any = None
    """Where the name starts."""

    @property
    def at_key(self) -> bool:
        return self.is_mapping and self.count % 2 == 0


def yaml_values(text: str) -> Iterator[Value]:
    levels, newline = [_Level(is_mapping=False, in_flow=False)], newline_of(text)
    for event in _events(text):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(levels) > MAX_DEPTH:
                raise too_deep()
            levels.append(_Level(isinstance(event, yaml.MappingStartEvent), bool(event.flow_style)))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            levels.pop()
        elif isinstance(event, yaml.ScalarEvent) and levels[-1].at_key:
            levels[-1].name, levels[-1].mark = event.value, event.start_mark
        elif (
            isinstance(event, yaml.ScalarEvent)
            and _is_string(event)
            and not any(each.at_key for each in levels)
        ):
            key: Key = tuple(level.name if level.is_mapping else level.count for level in levels)
            value, mark = _scalar(text, event, key, newline, in_flow=levels[-1].in_flow), levels[-1].mark
            if mark:
                gap = ", " if levels[-1].in_flow else newline + " " * mark.column
                value = replace(value, entry_start=mark.index, write_entry=partial(_entry, gap))
            yield value
        if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            levels[-1].count += 1


def _entry(gap: str, name: str, message: str) -> str:
    is_plain = re.fullmatch(r":?[a-zA-Z][\w.]*", name)
    return f"{name if is_plain else quoted(name)}: {quoted(message)}{gap}"


def _locale_key(text: str) -> Value | None:
    """The only top key, if it holds a mapping and is written as a language's tag is."""
    top: list[Any] = []
    depth = 0
    for event in _events(text):
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth <= 1 and isinstance(event, yaml.NodeEvent):
            top.append(event)
        depth += isinstance(event, yaml.CollectionStartEvent)
        if len(top) > 3 or depth > MAX_DEPTH:
            return None
    shape = [yaml.MappingStartEvent, yaml.ScalarEvent, yaml.MappingStartEvent]
    if list(map(type, top)) != shape or not _LOCALE.fullmatch(top[1].value):
        return None
    return _scalar(text, top[1], (), newline_of(text), in_flow=bool(top[0].flow_style))


def _events(text: str) -> Iterator[Any]:
    source = as_bytes(
        _RUBY_SYMBOLS.sub(lambda match: match[0].replace(match[1], " " * len(match[1])), text), "YAML"
    )
    try:
        for event in yaml.parse(source, yaml.CSafeLoader):
            stop_if_cancelled()
            yield event
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if mark and error.context_mark and (mark.index == len(text) or "simple key" in str(error.context)):
            mark = error.context_mark  # What was left open is the fault, not where that came to light.
        raise malformed("YAML", text, mark.index if mark else 0, str(error.problem)) from error
    except yaml.reader.ReaderError as error:
        index = len(source[: error.position].decode(errors="ignore"))
        raise malformed("YAML", text, index, error.reason) from error


def _is_string(event: yaml.ScalarEvent) -> bool:
    if event.tag or event.style:
        return event.tag in (None, "!", "tag:yaml.org,2002:str")
    # In a catalogue, Yes and No are words, as they are in YAML 1.2.
    return _reads_as_string(event.value) or event.value in ("Yes", "No", "On", "Off")


def _reads_as_string(plain: str) -> bool:
    resolved = yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False))  # type: ignore[no-untyped-call]
    return bool(resolved == "tag:yaml.org,2002:str")


def _scalar(text: str, event: Any, key: Key, newline: str, *, in_flow: bool) -> Value:
    start, end = event.start_mark.index, event.end_mark.index
    if (event.anchor or event.tag) and (properties := _PROPERTIES.match(text, start, end)):
        start = properties.end()
    return Value(key, event.value, start, end, partial(_write_scalar, text[start:end], newline, in_flow))


def _write_scalar(source: str, newline: str, in_flow: bool, new: str) -> str:
    """The scalar in its old style if that reads back as the new text, and otherwise in double quotes."""
    after = ""
    if source.startswith(("|", ">")):
        header, *lines = source.rstrip().splitlines()
        after = source[len(source.rstrip()) :]
        indent = next((" " * (len(line) - len(line.lstrip(" "))) for line in lines if line.strip()), " ")
        # Folding drops one line break of each run.
        body = re.sub(r"\n+", "\\g<0>\n", new.rstrip("\n")) if source[0] == ">" else new.rstrip("\n")
        written = newline.join([header, *(line and indent + line for line in body.split("\n"))]) + after
        after = "".join(header.partition(" #")[1:]) + after
    elif source.startswith("'"):
        written = "'{}'".format(new.replace("'", "''"))
    elif source.startswith('"') or not _reads_as_string(new) or (in_flow and re.search("[?:]", new)):
        written = quoted(new)
    else:
        written = new
    try:
        events = yaml.parse(f"[k, {written}]" if in_flow else f"k: {written}", yaml.CSafeLoader)
        same = [event.value for event in events if isinstance(event, yaml.ScalarEvent)] == ["k", new]
    except (yaml.YAMLError, UnicodeError):
        same = False
    return written if same and (after or "\n" not in written) else quoted(new) + after
