"""XLIFF 1.2 and 2. Units with no target get one that awaits review, and the rest stays as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.accelerators import read_message
from orderguard.documents.formats.source import Edit, as_bytes, read_twice, replaced
from orderguard.documents.formats.tokens import MAX_DEPTH
from orderguard.documents.passages import Nested, Part
from orderguard.errors import InvalidInputError, MalformedFileError
from orderguard.languages import language_code

MAX_UNIT_ELEMENTS = 10_000
_BYTES_AT_ONCE = 2**14
_UNITS = ("trans-unit", "segment")
_TAG = re.compile(rb"""<([^\s/>]+)(?=[\s/>])[^"'>]*(?:(?:"[^"]*"|'[^']*')[^"'>]*)*>""")
_ATTRIBUTE = re.compile(r"""(?<!\s)\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_DECLARED_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?!utf-8)[\w-]+""", re.IGNORECASE)
_MARKER = re.compile(r"</?mrk\b[^<>]*>")
"""A tool may write these in a target that has no text yet."""
_NOT_XML = re.compile("[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")
_REVIEW = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")


@dataclass(slots=True)
class _Element:
    """An element, with the bytes at which it starts, its content starts and ends, and it ends."""

    name: str
    attributes: dict[str, str]
    translate: bool
    line: int
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: "list[_Element | str]" = field(default_factory=list)

    def child(self, name: str) -> "_Element | None":
        return next(
            (each for each in self.children if isinstance(each, _Element) and each.name == name), None
        )


def read_xliff(text: str, *, target: str | None) -> Iterator[Part]:
    source, done = as_bytes(_DECLARED_ENCODING.sub(r"\1UTF-8", text), "XLIFF"), 0
    for start, end, part in read_twice(lambda: _File(source, target).edits()):
        yield source[done:start].decode()
        yield replaced(source[start:end].decode(), part) if isinstance(part, str) else part
        done = end
    yield source[done:].decode()


def finished_entries(text: str) -> set[tuple[str | None, ...]]:
    """The source and target of each unit that is translated, and is no machine's suggestion."""
    return set(_File(as_bytes(text, "XLIFF"), None).finished())


def _elements(source: bytes) -> Iterator[_Element]:
    """Each unit with all that it holds, and each element outside the units without its content."""
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack: list[_Element] = []
    ready: list[_Element] = []
    unit: _Element | None = None
    held = 0

    def tag_end() -> int:
        return match.end() if (match := _TAG.match(source, parser.CurrentByteIndex)) else 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal unit, held
        line, name = parser.CurrentLineNumber, name.rpartition(":")[2]
        if len(stack) == MAX_DEPTH:
            raise MalformedFileError("XLIFF", line, f"over {MAX_DEPTH} levels of elements")
        if not stack and name != "xliff":
            raise MalformedFileError("XLIFF", line, f"the root is <{name[:40]}>, not <xliff>")
        translate = attributes.get("translate", "yes" if not stack or stack[-1].translate else "no") == "yes"
        element = _Element(name, attributes, translate, line, parser.CurrentByteIndex, tag_end())
        if unit:
            if (held := held + 1) > MAX_UNIT_ELEMENTS:
                raise MalformedFileError("XLIFF", line, f"a unit may hold {MAX_UNIT_ELEMENTS:,} elements")
            stack[-1].children.append(element)
        elif name in _UNITS:
            unit, held = element, 0
        else:
            ready.append(element)
        stack.append(element)

    def end(name: str) -> None:
        nonlocal unit
        if (element := stack.pop()) is unit:
            ready.append(element)
            unit = None
        if source[element.inner_start - 2 : element.inner_start] == b"/>":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = parser.CurrentByteIndex
            element.end = source.index(b">", element.inner_end) + 1

    def refuse_declaration(*_: object) -> None:
        raise MalformedFileError(
            "XLIFF", parser.CurrentLineNumber, "entities and defaults may not be declared"
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda data: stack[-1].children.append(data) if unit else None
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = refuse_declaration
    for done in range(0, len(source) + 1, _BYTES_AT_ONCE):
        stop_if_cancelled()
        try:
            parser.Parse(source[done : done + _BYTES_AT_ONCE], done + _BYTES_AT_ONCE > len(source))
        except expat.ExpatError as error:
            raise MalformedFileError("XLIFF", error.lineno, expat.ErrorString(error.code)) from error
        yield from ready
        ready.clear()


class _File:
    def __init__(self, source: bytes, target: str | None) -> None:
        self._source, self._target = source, target
        self._other_language = ""
        self._prefix = f"x{sha256(source).hexdigest()[:10]}-"
        """What the tags that stand for inline elements are named after, so that no text has one."""

    def edits(self) -> Iterator[Edit]:
        for element in _elements(self._source):
            if element.name in _UNITS:
                yield from self._unit(element)
            elif self._target and (name := _language_attribute(element)):
                declared = element.attributes.get(name, "")
                if language_code(declared) != language_code(self._target):
                    self._other_language = declared
                    yield element.start, element.inner_start, self._start_tag(element, {name: self._target})

    def finished(self) -> Iterator[tuple[str, str]]:
        for element in _elements(self._source):
            source, target = element.child("source"), element.child("target")
            if source and target and self._is_finished(element, source, target):
                is_suggestion = _REVIEW.items() <= target.attributes.items()
                if element.attributes.get("approved") == "yes" or not is_suggestion:
                    yield self._inner(source), self._inner(target)

    def _unit(self, unit: _Element) -> Iterator[Edit]:
        source, target = unit.child("seg-source") or unit.child("source"), unit.child("target")
        if not source:
            raise MalformedFileError("XLIFF", unit.line, f"<{unit.name}> has no <source>")
        if target and self._is_finished(unit, source, target):
            if self._other_language and self._inner(source) != self._inner(target):
                raise InvalidInputError(
                    f"the file holds translations into {self._other_language[:40]}, "
                    f"and the target is {self._target}"
                )
            return
        if not unit.translate or not source.children:
            return
        review = _REVIEW
        if unit.name == "segment":  # In XLIFF 2, `translated` is the state before `reviewed`.
            yield unit.start, unit.inner_start, self._start_tag(unit, {"state": "translated"})
            review = {}
        name = self._name(source).removesuffix(source.name) + "target"
        if target:
            start, end, opening = target.start, target.end, self._start_tag(target, review)
        else:
            before = self._source[unit.inner_start : source.start].decode()
            start, end = source.end, source.end
            opening = before[len(before.rstrip()) :] + _with_attributes(f"<{name}>", review)
        tags: dict[str, str] = {}
        message = "".join(self._message(source, tags, []))
        # A new plural branch would repeat the ids of inline elements, which XLIFF 2 forbids.
        parts = read_message(message, target=None if tags and unit.name == "segment" else self._target)
        write = partial(self._write, source, message, tags, opening, name)
        yield start, end, Nested(self._source[start:end].decode(), [parts], write)

    def _is_finished(self, unit: _Element, source: _Element, target: _Element) -> bool:
        default = "initial" if unit.name == "segment" else None
        state = target.attributes.get("state") or unit.attributes.get("state", default)
        if not _MARKER.sub("", self._inner(target)).strip():
            return False
        is_copy = state == "initial" and self._inner(source) == self._inner(target)
        return unit.attributes.get("approved") == "yes" or not (
            is_copy or state in ("new", "needs-translation")
        )

    def _message(self, parent: _Element, tags: dict[str, str], opened: list[str]) -> Iterator[str]:
        """The content as a message, with a short tag for each inline element. `tags` gets their sources."""

        def tag(written: str, start: int, end: int) -> str:
            tags[written] = self._source[start:end].decode()
            return written

        for child in parent.children:
            if isinstance(child, str):
                yield child
                continue
            name, id = f"{self._prefix}{child.start}", child.attributes.get("id", "")
            protected = (
                child.attributes.get("mtype") == "protected" or child.attributes.get("translate") == "no"
            )
            if child.name in ("g", "pc", "mrk") and child.children and not protected:
                yield tag(f"<{name}>", child.start, child.inner_start)
                yield from self._message(child, tags, [])
                yield tag(f"</{name}>", child.inner_end, child.end)
            elif child.name in _OPENERS or id.startswith("START_"):  # Angular's names
                opened.append(name)
                yield tag(f"<{name}>", child.start, child.end)
            elif opened and (child.name in _CLOSERS or id.startswith("CLOSE_")):
                yield tag(f"</{opened.pop()}>", child.start, child.end)
            else:
                yield tag(f"<{name}/>", child.start, child.end)

    def _write(
        self, source: _Element, old: str, tags: dict[str, str], opening: str, name: str, new: str
    ) -> str:
        pieces = re.split(rf"(</?{self._prefix}\d+/?>)", _NOT_XML.sub("", new))
        content = (
            self._inner(source) if new == old else "".join(tags.get(each) or escape(each) for each in pieces)
        )
        return f"{opening}{content}</{name}>"

    def _inner(self, element: _Element) -> str:
        return self._source[element.inner_start : element.inner_end].decode()

    def _name(self, element: _Element) -> str:
        """The element's name with its namespace's prefix."""
        return match[1].decode() if (match := _TAG.match(self._source, element.start)) else element.name

    def _start_tag(self, element: _Element, attributes: dict[str, str]) -> str:
        tag = self._source[element.start : element.inner_start].decode()
        return _with_attributes(tag.replace("/>", ">") if element.name == "target" else tag, attributes)


def _language_attribute(element: _Element) -> str | None:
    """The attribute in which this element names the target language, if it is the one that does."""
    if element.name == "xliff" and element.attributes.get("version", "").startswith("2"):
        return "trgLang"
    return "target-language" if element.name == "file" and "source-language" in element.attributes else None


def _with_attributes(tag: str, attributes: dict[str, str]) -> str:
    tag = _ATTRIBUTE.sub(lambda match: "" if match[1] in attributes else match[0], tag)
    end = len(tag) - len("/>" if tag.endswith("/>") else ">")
    return (
        tag[:end] + "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items()) + tag[end:]
    )
