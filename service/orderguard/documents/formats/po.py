"""gettext's PO files. Empty entries are filled and marked fuzzy, and every other line stays as it is."""

import gettext
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polib

from orderguard.documents.formats.plain import read_plain
from orderguard.documents.formats.source import LINE, Edit, edited, newline_of
from orderguard.documents.passages import Nested, Part
from orderguard.documents.protected import FIELD
from orderguard.errors import InvalidInputError, MalformedFileError
from orderguard.languages import language_code

MAX_PLURAL_FORMS = 6
MAX_ENTRY_CHARACTERS = 2**17
"""Without its comments. polib copies a whole string for each line that it adds."""
_STRING = re.compile(
    r'\s*(?:(?P<keyword>msg(?:ctxt|id|id_plural|str(?:\[\d\])?))\s*)?"[^"\\]*(?:\\.[^"\\]*)*"\s*'
)
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(\d)\s*;\s*plural\s*=([^;]+)")
_MAY_FOLLOW = {"msgctxt": ("msgid",), "msgid": ("msgid_plural", "msgstr"), "msgid_plural": ("msgstr[0]",)}


@dataclass(frozen=True, slots=True)
class _Block:
    """An entry's place in the file."""

    flags: int
    """Where its line of flags starts, or would."""
    msgstr: int
    end: int
    lines: dict[int, str]
    """Its flags and strings, by their lines' numbers."""


def read_po(text: str, *, target: str | None) -> Iterator[Part]:
    metadata: dict[str, str] | None = None
    is_started, is_finished, newline = False, True, newline_of(text)
    for block in _blocks(text):
        catalogue = _parse_block(block)
        if not catalogue and not metadata:
            metadata = catalogue.metadata
        for each in catalogue:
            forms = each.msgstr_plural.values() if each.msgid_plural else [each.msgstr]
            is_started, is_finished = is_started or any(forms), is_finished and all(forms)
    if is_finished:
        if text.isascii() or _declares_utf8(metadata or {}):
            yield text
            return
        target = None  # Only the charset changes.
    header = _header(metadata or {}, target, is_started=is_started)
    singular = _forms_of_one(header.get("Plural-Forms", ""))
    header_lines = _strings(
        "msgstr", "".join(f"{name}: {value}\n" for name, value in header.items()), newline
    )

    def edits() -> Iterator[Edit]:
        for block in _blocks(text):
            if (entry := next(iter(_parse_block(block)), None)) is None:
                yield from [(block.msgstr, block.end, header_lines)] if header != metadata else ()
            elif not (entry.msgstr or (entry.msgstr_plural and all(entry.msgstr_plural.values()))):
                sources = [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]
                write = partial(_write, text[block.flags : block.msgstr], entry, singular, newline)
                yield block.flags, block.end, Nested(map(read_plain, sources), write)

    if metadata is None:
        yield f'msgid ""{newline}{header_lines}{newline}'
    yield from edited(text, edits())


def finished_entries(text: str) -> set[tuple[str | None, ...]]:
    """The context, source and translations of each entry that is translated and not fuzzy."""
    return {
        (entry.msgctxt, entry.msgid, entry.msgstr, *entry.msgstr_plural.values())
        for entry in _parse(text).translated_entries()
    }


def _parse(text: str, numbers: Sequence[int] = ()) -> polib.POFile:
    """`numbers` are those that the text's lines have in their file."""
    # polib cuts lines at characters that gettext does not, and needs a space after a comment's mark.
    text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)
    text = re.sub(r"^#(?:[.,:]|(?![.,:]))(?=[^\s|~])", r"\g<0> ", text, flags=re.MULTILINE)
    try:
        return polib.pofile(f"{text}\n\n", encoding="utf-8")  # It would open a text that is a file's name.
    except OSError as error:
        line = int(match[1]) if (match := re.search(r"line (\d+)", str(error))) else 1
        number = numbers[line - 1] if 0 < line <= len(numbers) else line
        raise MalformedFileError("PO", number, "a line that is out of place") from error


def _parse_block(block: _Block) -> polib.POFile:
    """A catalogue of one entry, or of none if the block is the header."""
    return _parse("".join(block.lines.values()), list(block.lines))


def _blocks(text: str) -> Iterator[_Block]:
    """The entries that are not obsolete. polib would let a cut-off entry pass."""
    lines: dict[int, str] = {}
    flag_lines: dict[int, str] = {}
    last, flags, next_flags, msgstr, end, size = "", 0, -1, 0, 0, 0
    for number, found in enumerate(LINE.finditer(text), 1):
        line = found[0].lstrip()
        if line.startswith("#~"):
            size -= sum(map(len, flag_lines.values()))
            flag_lines, next_flags = {}, -1
        elif next_flags < 0 and line.startswith(("#,", "#|", "msg")):
            next_flags = found.start()
        if line.startswith("#") and not line.startswith("#,"):
            continue
        if (size := size + len(line)) > MAX_ENTRY_CHARACTERS:
            raise MalformedFileError("PO", number, f"an entry may have {MAX_ENTRY_CHARACTERS:,} characters")
        if line.startswith("#,"):
            flag_lines[number] = line
        if not line or line.startswith("#,"):
            continue
        if not (match := _STRING.fullmatch(line)) or not (last or match["keyword"]):
            raise MalformedFileError("PO", number, "expected a keyword and a string in double quotes")
        if keyword := match["keyword"]:
            if keyword not in _MAY_FOLLOW.get(last, [keyword]):
                raise MalformedFileError("PO", number, f"expected {' or '.join(_MAY_FOLLOW[last])}")
            if keyword.startswith("msgstr"):
                msgstr = found.start() if last in _MAY_FOLLOW else msgstr
            elif last not in _MAY_FOLLOW:
                yield from [_Block(flags, msgstr, end, lines)] if lines else ()
                lines, flags, size = {}, next_flags, len(line)
            last = keyword
        lines |= {**flag_lines, number: line}
        flag_lines, next_flags, end = {}, -1, found.end()
    if last in _MAY_FOLLOW:
        raise MalformedFileError("PO", max(lines), "the last entry has no msgstr")
    yield from [_Block(flags, msgstr, end, lines)] if lines else ()


def _header(old: dict[str, str], target: str | None, *, is_started: bool) -> dict[str, str]:
    """The header with the target's language and plural forms, and the charset that we write."""
    header, declared = dict(old), old.get("Language", "")
    other = bool(target and declared and language_code(declared) != language_code(target))
    if other and is_started:
        raise InvalidInputError(
            f"the catalogue holds translations into {declared[:40]}, and the target is {target}: "
            "translate its template"
        )
    if not _declares_utf8(old):
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if target and (other or not declared):
        header["Language"] = target.replace("-", "_")
    has_rule = _PLURAL_FORMS.search(old.get("Plural-Forms", ""))
    if not has_rule or (header.get("Language", "") != declared and not is_started):
        from babel.messages.plurals import DEFAULT_PLURAL, PLURALS  # It takes long to import.

        locale = header.get("Language", "")
        count, rule = PLURALS.get(locale) or PLURALS.get(language_code(locale), DEFAULT_PLURAL)
        header["Plural-Forms"] = f"nplurals={count}; plural={rule};"
    return header


def _declares_utf8(header: dict[str, str]) -> bool:
    return "charset=utf-8" in header.get("Content-Type", "").lower()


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


def _write(
    above: str,
    entry: polib.POEntry,
    forms: list[tuple[bool, bool]],
    newline: str,
    one: str,
    many: str = "",
) -> str:
    if not entry.fuzzy:
        flags = above.lstrip()
        above = f"#, fuzzy{flags[1:]}" if flags.startswith("#,") else f"#, fuzzy{newline}{above}"
    lines = [above]
    if not entry.msgid_plural:
        return "".join([*lines, _strings("msgstr", one, newline)])
    # Russian writes 21 as it writes 1, so "one file" will not do for that form.
    counts = len(FIELD.findall(entry.msgid)) == len(FIELD.findall(entry.msgid_plural))
    for form, (is_for_one, is_for_more) in enumerate(forms):
        new = one if is_for_one and (counts or not is_for_more) else many
        lines.append(_strings(f"msgstr[{form}]", entry.msgstr_plural.get(form) or new, newline))
    return "".join(lines)


def _strings(keyword: str, text: str, newline: str) -> str:
    """A keyword and its text, cut after each line break as gettext's own tools do."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    strings = lines if len(lines) == 1 else ["", *lines]
    return f"{keyword} " + "".join(f'"{polib.escape(string)}"{newline}' for string in strings)
