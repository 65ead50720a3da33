"""gettext's PO files. Empty entries are filled and marked fuzzy, and every other line stays as it is."""

import gettext
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.accelerators import UNDERSCORED, read_message
from orderguard.documents.formats.plurals import shows_the_number
from orderguard.documents.formats.source import LINE, Edit, edited, malformed, newline_of
from orderguard.documents.passages import Nested, Part
from orderguard.errors import InvalidInputError
from orderguard.languages import language_code

MAX_PLURAL_FORMS = 6
MAX_ENTRY_CHARACTERS = 2**17
"""Without its comments."""
_STRING = re.compile(r'(?:(msg(?:ctxt|id|id_plural|str(?:\[\d\])?))\s*)?"([^"\\]*(?:\\.[^"\\]*)*)"\s*')
_NEXT = {"msgctxt": ("msgid",), "msgid": ("msgid_plural", "msgstr"), "msgid_plural": ("msgstr[0]",)}
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")
_NAMED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(\d)\s*;\s*plural\s*=([^;]+)")


@dataclass(slots=True)
class _Entry:
    start: int
    """Where its line of flags starts, or would."""
    fuzzy: bool
    msgstr_start: int = 0
    end: int = 0
    strings: dict[str, str] = field(default_factory=dict)
    """By keyword, with their escapes."""

    def text(self, keyword: str) -> str:
        return _unescaped(self.strings.get(keyword, ""))

    @property
    def is_header(self) -> bool:
        return not self.strings["msgid"] and "msgctxt" not in self.strings

    @property
    def translations(self) -> list[str]:
        return [string for keyword, string in self.strings.items() if keyword.startswith("msgstr")]


def read_po(text: str, *, target: str | None) -> Iterator[Part]:
    first: _Entry | None = None
    is_started, is_finished, has_underscores, newline = False, True, False, newline_of(text)
    for entry in _entries(text):
        if entry.is_header:
            first = first or entry
            continue
        is_started, is_finished = (
            is_started or any(entry.translations),
            is_finished and all(entry.translations),
        )
        has_underscores = has_underscores or bool(UNDERSCORED.search(entry.strings["msgid"]))
    old = first.text("msgstr") if first else ""
    if is_finished and (text.isascii() or _declares_utf8(old)):
        return iter([text])
    header = _header(old, None if is_finished else target, is_started=is_started)
    forms = _forms_of_one(_field(header, "Plural-Forms"))
    read = partial(read_message, target=target, has_underscores=has_underscores)

    def edits() -> Iterator[Edit]:
        if not first:
            yield 0, 0, f'msgid ""{newline}{_strings("msgstr", header, "", newline)}{newline}'
        for entry in _entries(text):
            if entry == first and header != old:
                yield entry.msgstr_start, entry.end, _strings("msgstr", header, "", newline)
            elif not (entry.is_header or all(entry.translations)):
                if not entry.fuzzy:
                    has_flags = text.startswith("#,", entry.start)
                    yield (
                        entry.start,
                        entry.start + has_flags,
                        "#, fuzzy" if has_flags else f"#, fuzzy{newline}",
                    )
                texts = [
                    read(entry.text(each)) for each in ("msgid", "msgid_plural") if each in entry.strings
                ]
                write = partial(_write, entry, forms, newline)
                yield (
                    entry.msgstr_start,
                    entry.end,
                    Nested(text[entry.msgstr_start : entry.end], texts, write),
                )

    return edited(text, edits())


def finished_entries(text: str) -> set[tuple[str | None, ...]]:
    """The context, source and translations of each entry that is translated and not fuzzy."""
    return {
        (entry.strings.get("msgctxt"), entry.text("msgid"), *map(_unescaped, entry.translations))
        for entry in _entries(text)
        if all(entry.translations) and not (entry.fuzzy or entry.is_header)
    }


def _entries(text: str) -> Iterator[_Entry]:
    """The entries that are not obsolete. No library says where they are, or reads all of C's escapes."""
    entry: _Entry | None = None
    keyword, start, fuzzy, size = "", None, False, 0
    for found in LINE.finditer(text):
        stop_if_cancelled()
        line = found[0].lstrip()
        place = found.end() - len(line)
        if line.startswith("#~"):
            start, fuzzy = None, False
        elif line.startswith(("#,", "#|", "msg")):
            start = place if start is None else start
            fuzzy = fuzzy or (line.startswith("#,") and "fuzzy" in line)
        if not line or line.startswith("#"):
            continue
        is_first = keyword not in _NEXT and line.startswith(("msgctxt", "msgid"))
        if (size := len(line) if is_first else size + len(line)) > MAX_ENTRY_CHARACTERS:
            raise malformed("PO", text, place, f"an entry may have {MAX_ENTRY_CHARACTERS:,} characters")
        if is_first:
            yield from [entry] if entry else ()
            entry = _Entry(start or 0, fuzzy)
        if not (entry and (match := _STRING.fullmatch(line))):
            raise malformed("PO", text, place, "expected a keyword and a string in double quotes")
        if match[1]:
            if match[1] not in (expected := _expected(keyword)):
                raise malformed("PO", text, place, f"expected {' or '.join(expected)}")
            if match[1] in ("msgstr", "msgstr[0]"):
                entry.msgstr_start = place
            keyword = match[1]
        entry.strings[keyword] = entry.strings.get(keyword, "") + match[2]
        entry.end, start, fuzzy = found.end(), None, False
    if entry and keyword in _NEXT:
        raise malformed("PO", text, entry.end - 2, "the last entry has no msgstr")
    yield from [entry] if entry else ()


def _expected(keyword: str) -> tuple[str, ...]:
    """The keywords that may follow this one."""
    next_form = [f"msgstr[{int(keyword[-2]) + 1}]"] if keyword.endswith("]") else []
    return _NEXT.get(keyword, ("msgctxt", "msgid", *next_form))


def _unescaped(string: str) -> str:
    """An escaped number is a byte, which may be one of a character's several."""

    def character(match: re.Match[str]) -> str:
        if match[3]:
            return _NAMED.get(match[3], match[0])
        return bytes([int(match[1] or match[2], 8 if match[1] else 16) % 256]).decode(
            errors="surrogateescape"
        )

    text = _ESCAPE.sub(character, string)
    return text.encode(errors="surrogateescape").decode(errors="replace") if "\\" in string else text


def _field(header: str, name: str) -> str:
    return match[1].strip() if (match := re.search(rf"(?m)^{name}:(.*)", header)) else ""


def _with_field(header: str, name: str, value: str) -> str:
    new, count = re.subn(rf"(?m)^{name}:.*", lambda _: f"{name}: {value}", header)
    return new if count else f"{header.rstrip()}\n{name}: {value}\n".lstrip()


def _header(header: str, target: str | None, *, is_started: bool) -> str:
    """The header with the target's language and plural forms, and the charset that we write."""
    locale = declared = _field(header, "Language")
    other = bool(target and declared and language_code(declared) != language_code(target))
    if other and is_started:
        raise InvalidInputError(
            f"the catalogue holds translations into {declared[:40]}, and the target is {target}: "
            "translate its template"
        )
    if not _declares_utf8(header):
        header = _with_field(header, "Content-Type", "text/plain; charset=UTF-8")
    if target and (other or not declared):
        header = _with_field(header, "Language", locale := target.replace("-", "_"))
    if not _PLURAL_FORMS.search(_field(header, "Plural-Forms")) or (locale != declared and not is_started):
        from babel.messages.plurals import DEFAULT_PLURAL, PLURALS  # It takes long to import.

        count, rule = PLURALS.get(locale) or PLURALS.get(language_code(locale), DEFAULT_PLURAL)
        header = _with_field(header, "Plural-Forms", f"nplurals={count}; plural={rule};")
    return header


def _declares_utf8(header: str) -> bool:
    return "charset=utf-8" in _field(header, "Content-Type").lower()


def _forms_of_one(plural_forms: str) -> list[tuple[bool, bool]]:
    """For each plural form, whether it is the one for 1, and whether it is also used for larger numbers."""
    match = _PLURAL_FORMS.search(plural_forms)
    try:
        count, choose = (int(match[1]), gettext.c2py(match[2])) if match else (0, abs)
        one, larger = choose(1), set(map(choose, range(2, 200)))
    except (ValueError, ArithmeticError, SyntaxError):
        count = 0
    if not 1 <= count <= MAX_PLURAL_FORMS:
        raise InvalidInputError(f"the catalogue's Plural-Forms cannot be read: {plural_forms[:80]}")
    return [(form == one and count > 1, form in larger) for form in range(count)]


def _write(entry: _Entry, forms: list[tuple[bool, bool]], newline: str, one: str, many: str = "") -> str:
    strings = partial(_strings, like=entry.strings["msgid"], newline=newline)
    if "msgid_plural" not in entry.strings:
        return strings("msgstr", one)
    counts, lines = shows_the_number(entry.text("msgid"), entry.text("msgid_plural")), []
    for form, (is_for_one, is_for_more) in enumerate(forms):
        new = one if is_for_one and (counts or not is_for_more) else many
        lines.append(strings(f"msgstr[{form}]", entry.text(f"msgstr[{form}]") or new))
    return "".join(lines)


def _strings(keyword: str, text: str, like: str, newline: str) -> str:
    """A keyword and its text, cut after each line break. Control characters are escaped as in `like`."""
    numbered = {_unescaped(match[0]): match[0] for match in _ESCAPE.finditer(like) if not match[3]}
    escapes = {ord(character): escape for character, escape in numbered.items() if character < " "}
    escapes |= {ord(character): f"\\{name}" for name, character in _NAMED.items()}
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    strings = lines if len(lines) == 1 else ["", *lines]
    return f"{keyword} " + "".join(f'"{string.translate(escapes)}"{newline}' for string in strings)
