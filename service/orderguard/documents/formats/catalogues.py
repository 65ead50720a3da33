"""JSON and YAML catalogues: every string value is a message, and the rest of the file stays as it is."""

import json
import json.scanner
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from heapq import merge
from itertools import islice
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Any

import yaml

from orderguard.documents.formats.plain import read_plain
from orderguard.documents.formats.source import Edit, edited, malformed, newline_of
from orderguard.documents.passages import Nested, Part
from orderguard.errors import InvalidInputError, MalformedFileError
from orderguard.languages import is_language, language_code

MAX_DEPTH = 64
MAX_JSON_VALUES = 250_000
"""The parser holds a whole file, at up to 200 bytes for each value."""
_STRING_OR_MARK = re.compile(r'"[^"]*"?|([,\[{])')
_FRONT_MATTER_KEYS = ("title", "subtitle", "description", "summary", "excerpt", "sidebar_label")
_NO_PROSE = re.compile(r"(?:[\w.~-]*/)+[\w~-]+(?:\.\w+)+|\.{0,2}/\S+|#[0-9a-fA-F]{3,8}|:\w+")
"""A path, a colour or a Ruby symbol."""
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3}))*")
_PLURAL_FORM = re.compile(r"(.*[_.]|)(?:zero|one|two|few|many|other|plural|\d)")

Key = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class _Value:
    key: Key
    text: str
    start: int
    end: int
    write: Callable[[str], str]
    """The source of another text in this place."""
    add: Callable[[str], Edit] | None = None
    """The edit that puts another entry, given as its source, beside this one."""


def read_json(text: str, *, existing: str | None, target: str | None) -> Iterator[Part]:
    tree, finished = _json_tree(text), _finished(lambda old: _json_values(old, _json_tree(old)), existing)
    finished.pop(("@@locale",), None)
    added = _added_forms(_json_values(text, tree), finished)
    if target:
        finished["@@locale",] = target.replace("-", "_")
    return edited(text, merge(_edits(text, _json_values(text, tree), finished), added, key=_place))


def read_yaml(text: str, *, existing: str | None, language: str | None, target: str | None) -> Iterator[Part]:
    finished = _finished(_yaml_values, existing)
    renamed: list[Edit] = []
    # Rails puts each catalogue under its own language.
    root = _locale_key(text)
    if root and (language_code(root.text) == language_code(language) if language else is_language(root.text)):
        if earlier := _locale_key(existing or ""):
            finished = {(key[0], root.text, *key[2:]): each for key, each in finished.items()}
        if (name := earlier.text if earlier else target) and name != root.text:
            renamed.append((root.start, root.end, root.write(name)))
    added = _added_forms(_yaml_values(text), finished)
    return edited(text, merge(renamed, _edits(text, _yaml_values(text), finished), added, key=_place))


def read_front_matter(text: str) -> Iterator[Part]:
    """The YAML above a page, of which only the values that readers see are prose."""
    values = (
        value for value in _yaml_values(f"\n{text}") if value.key[1:] and value.key[1] in _FRONT_MATTER_KEYS
    )
    parts = edited(f"\n{text}", _edits(f"\n{text}", values, {}))
    yield str(next(parts))[1:]  # The added line makes an error's line number the page's.
    yield from parts


def _finished(read: Callable[[str], Iterable[_Value]], existing: str | None) -> dict[Key, str]:
    try:
        return {value.key: value.text for value in read(existing) if value.text} if existing else {}
    except MalformedFileError as error:
        raise InvalidInputError(f"the earlier translation cannot be read: {error}") from error


def _added_forms(values: Iterable[_Value], finished: dict[Key, str]) -> list[Edit]:
    """Keeps the plural forms that only the earlier translation has. Any other such entry is refused.

    It reads all the values, so a fault at the file's end is found before any of it is translated.
    """

    def stem(key: Key) -> Key | None:
        form = _PLURAL_FORM.fullmatch(key[-1]) if key and isinstance(key[-1], str) else None
        return (*key[:-1], form[1]) if form else None

    unknown, adders = dict(finished), {}
    for value in values:
        unknown.pop(value.key, None)
        if finished and (own := stem(value.key)):
            adders[own] = value.add
    added, lost = [], []
    for key, text in unknown.items():
        if add := (own := stem(key)) and adders.get(own):
            added.append(add(f"{_quoted(str(key[-1]))}: {_quoted(text)}"))
        else:
            lost.append(".".join(map(str, key))[:80].removeprefix("0.") or "0")
    if lost:
        raise InvalidInputError(
            f"the earlier translation has entries that the source lacks ({len(lost):,}), and they would be "
            f"lost: {', '.join(lost[:10])}; delete them there, or add them to the source"
        )
    return sorted(added, key=_place)


def _place(edit: Edit) -> tuple[int, int]:
    return edit[:2]


def _edits(source: str, values: Iterable[_Value], finished: dict[Key, str]) -> Iterator[Edit]:
    def write(value: _Value, text: str) -> str:
        return source[value.start : value.end] if text == value.text else value.write(text)

    for value in values:
        if value.key in finished:
            yield value.start, value.end, write(value, finished[value.key])
        elif value.key != ("@@locale",) and not _NO_PROSE.fullmatch(value.text):
            yield value.start, value.end, Nested([read_plain(value.text)], partial(write, value))


def _json_tree(text: str) -> Any:
    """Objects as tuples of pairs, arrays as lists, and each string as the index of its first character."""
    found = _STRING_OR_MARK.finditer(text.replace("\\\\", "").replace('\\"', ""))
    if any(islice((match for match in found if match[1]), MAX_JSON_VALUES, None)):
        raise InvalidInputError(f"a JSON catalogue may hold {MAX_JSON_VALUES:,} values: split the file")
    # The scanner in C cannot say where a string was.
    decoder: Any = json.JSONDecoder(object_pairs_hook=tuple, parse_int=bool, parse_float=bool)
    decoder.parse_string = lambda source, start, strict: (start, scanstring(source, start, strict)[1])
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        raise malformed("JSON", text, error.pos, error.msg.removesuffix(" at")) from error
    except RecursionError as error:
        raise _too_deep() from error


def _json_values(text: str, node: Any, key: Key = ()) -> Iterator[_Value]:
    if len(key) > MAX_DEPTH:
        raise _too_deep()
    if type(node) is int:
        value, end = scanstring(text, node)
        yield _Value(key, value, node - 1, end, _quoted, partial(_add_after, text, end))
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield from _json_values(text, child, (*key, index))
    elif isinstance(node, tuple):
        # Chrome and FormatJS keep notes for the translator beside each message, and Flutter under @name.
        has_notes = any(name in ("message", "defaultMessage") and type(child) is int for name, child in node)
        notes = ("description", "placeholders", "id") if key and has_notes else ()
        for name, child in node:
            if name == "@@locale" or not (name in notes or name.startswith("@") or name == "$schema"):
                yield from _json_values(text, child, (*key, name))


def _add_after(text: str, end: int, entry: str) -> Edit:
    indent = re.search(r"\r?\n[ \t]*(?![ \t])(?=.*\Z)", text[max(0, end - 4096) : end])
    return end, end, f",{indent[0] if indent else ' '}{entry}"


def _too_deep() -> InvalidInputError:
    return InvalidInputError(f"the catalogue nests more than {MAX_DEPTH} levels deep")


def _quoted(text: str) -> str:
    """A string in double quotes, which is the same in JSON and YAML."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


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


def _yaml_values(text: str) -> Iterator[_Value]:
    levels, newline = [_Level(is_mapping=False, in_flow=False)], newline_of(text)
    for event in _yaml_events(text):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(levels) > MAX_DEPTH:
                raise _too_deep()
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
                value = replace(value, add=partial(_add_before, mark.index, gap))
            yield value
        if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            levels[-1].count += 1


def _add_before(index: int, gap: str, entry: str) -> Edit:
    return index, index, entry + gap


def _locale_key(text: str) -> _Value | None:
    """The only top key, if it holds a mapping and is written as a language's tag is."""
    top: list[Any] = []
    depth = 0
    for event in _yaml_events(text):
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


def _yaml_events(text: str) -> Iterator[Any]:
    try:
        yield from yaml.parse(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if mark and error.context_mark and (mark.index == len(text) or "simple key" in str(error.context)):
            mark = error.context_mark  # What was left open is the fault, not where that came to light.
        raise malformed("YAML", text, mark.index if mark else 0, str(error.problem)) from error
    except yaml.reader.ReaderError as error:
        raise malformed("YAML", text, error.position, error.reason) from error
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(
            f"the YAML has a number or an escape that is out of range: {error}"
        ) from error


def _is_string(event: yaml.ScalarEvent) -> bool:
    if event.tag or event.style:
        return event.tag in (None, "!", "tag:yaml.org,2002:str")
    # In a catalogue, Yes and No are words, as they are in YAML 1.2.
    return _reads_as_string(event.value) or event.value in ("Yes", "No", "On", "Off")


def _reads_as_string(plain: str) -> bool:
    resolved = yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False))  # type: ignore[no-untyped-call]
    return bool(resolved == "tag:yaml.org,2002:str")


def _scalar(text: str, event: Any, key: Key, newline: str, *, in_flow: bool) -> _Value:
    start, end = event.start_mark.index, event.end_mark.index
    if (event.anchor or event.tag) and (properties := _PROPERTIES.match(text, start, end)):
        start = properties.end()
    write = partial(_write_scalar, text[start:end], event.value, newline, in_flow)
    return _Value(key, event.value, start, end, write)


def _write_scalar(source: str, old: str, newline: str, in_flow: bool, new: str) -> str:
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
    elif source.startswith('"') or not _reads_as_string(new):
        written = _quoted(new)
    else:
        written = new
    try:
        events = yaml.parse(f"[k, {written}]" if in_flow else f"k: {written}", yaml.SafeLoader)
        same = [event.value for event in events if isinstance(event, yaml.ScalarEvent)] == ["k", new]
    except yaml.YAMLError:
        same = False
    return written if same and (after or "\n" not in written) else _quoted(new) + after
