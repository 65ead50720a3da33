"""gettext's PO files. Empty entries are filled and marked fuzzy, and every other line stays as it is."""

import gettext
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import polib

from orderguard.errors import InvalidInputError, MalformedFileError
from orderguard.text.formats.plain import read_plain
from orderguard.text.formats.source import LINE, newline_of
from orderguard.text.languages import language_code
from orderguard.text.passages import Nested, Part
from orderguard.text.protected import FIELD

MAX_PLURAL_FORMS = 6
_STRING = re.compile(
    r'\s*+(?:(?P<keyword>msg(?:ctxt|id|id_plural|str(?:\[\d\])?))\s*+)?"(?:[^"\\]|\\.)*+"\s*+'
)
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*(\d)\s*;\s*plural\s*=([^;]++)")
_FLAGS_OR_LATER = re.compile(r"\s*+(?:#[,|]|msg)")
_MAY_FOLLOW = {"msgctxt": ("msgid",), "msgid": ("msgid_plural", "msgstr"), "msgid_plural": ("msgstr[0]",)}


def read_po(text: str, *, target: str | None) -> Iterator[Part]:
    blocks, newline = list(_blocks(text)), newline_of(text)
    catalogue = _parse(text)
    entries = {(entry.msgctxt, entry.msgid): entry for entry in catalogue if not entry.obsolete}
    forms = [
        [entry.msgstr, *entry.msgstr_plural.values()][bool(entry.msgid_plural) :]
        for entry in entries.values()
    ]
    if all(map(all, forms)):
        if text.isascii() or _declares_utf8(catalogue.metadata):
            yield text
            return
        target = None  # Only the charset changes.
    header = _header(catalogue.metadata, target, is_started=any(map(any, forms)))
    singular = _forms_of_one(header.get("Plural-Forms", ""))
    header_lines = _strings(
        "msgstr", "".join(f"{name}: {value}\n" for name, value in header.items()), newline
    )
    found = [next((each for each in _parse("".join(block)) if not each.obsolete), None) for block in blocks]
    if all(found):
        yield f'msgid ""{newline}{header_lines}{newline}'
    for block, entry in zip(blocks, found, strict=True):
        if entry is None:
            yield "".join(block if header == catalogue.metadata else [*_above_msgstr(block), header_lines])
        elif entry.msgstr or (entry.msgstr_plural and all(entry.msgstr_plural.values())):
            yield "".join(block)
        else:
            sources = [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]
            yield Nested(map(read_plain, sources), partial(_write, block, entry, singular, newline))
    yield text[sum(len(line) for block in blocks for line in block) :]


def finished_entries(text: str) -> set[tuple[str | None, ...]]:
    """The context, source and translations of each entry that is translated and not fuzzy."""
    return {
        (entry.msgctxt, entry.msgid, entry.msgstr, *entry.msgstr_plural.values())
        for entry in _parse(text).translated_entries()
    }


def _parse(text: str) -> polib.POFile:
    # polib cuts lines at characters that gettext does not, and needs a space after a comment's mark.
    text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)
    text = re.sub(r"^#[.,:]?+(?=[^\s|~])", r"\g<0> ", text, flags=re.MULTILINE)
    try:
        return polib.pofile(f"{text}\n\n", encoding="utf-8")  # It would open a text that is a file's name.
    except OSError as error:
        line = re.search(r"line (\d+)", str(error))
        raise MalformedFileError("PO", int(line[1]) if line else 1, "a line that is out of place") from error


def _blocks(text: str) -> Iterator[list[str]]:
    """The lines of each entry, with the comments above it. polib would let a cut-off entry pass."""
    lines, ends, last, last_number = LINE.findall(text), [0], "", 0
    for number, line in enumerate(lines, 1):
        if line.isspace() or line.lstrip().startswith("#"):
            continue
        if not (match := _STRING.fullmatch(line)):
            raise MalformedFileError("PO", number, "expected a keyword and a string in double quotes")
        if keyword := match["keyword"]:
            if keyword not in _MAY_FOLLOW.get(last, [keyword]):
                raise MalformedFileError("PO", number, f"expected {' or '.join(_MAY_FOLLOW[last])}")
            if last.startswith("msgstr") and not keyword.startswith("msgstr"):
                ends.append(last_number)
            last = keyword
        last_number = number
    if last in _MAY_FOLLOW:
        raise MalformedFileError("PO", last_number, "the last entry has no msgstr")
    return (lines[start:end] for start, end in pairwise([*ends, last_number]) if start < end)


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
    block: list[str],
    entry: polib.POEntry,
    forms: list[tuple[bool, bool]],
    newline: str,
    one: str,
    many: str = "",
) -> str:
    lines = _above_msgstr(block)
    if not entry.fuzzy:
        own = max((index for index, line in enumerate(lines) if line.startswith("#~")), default=0)
        first = next(index for index in range(own, len(lines)) if _FLAGS_OR_LATER.match(lines[index]))
        flags = lines[first].lstrip()
        lines[first] = (
            f"#, fuzzy{flags[1:]}" if flags.startswith("#,") else f"#, fuzzy{newline}{lines[first]}"
        )
    if not entry.msgid_plural:
        return "".join([*lines, _strings("msgstr", one, newline)])
    # Russian writes 21 as it writes 1, so "one file" will not do for that form.
    counts = len(FIELD.findall(entry.msgid)) == len(FIELD.findall(entry.msgid_plural))
    for form, (is_for_one, is_for_more) in enumerate(forms):
        new = one if is_for_one and (counts or not is_for_more) else many
        lines.append(_strings(f"msgstr[{form}]", entry.msgstr_plural.get(form) or new, newline))
    return "".join(lines)


def _above_msgstr(block: list[str]) -> list[str]:
    return block[: next(index for index, line in enumerate(block) if line.lstrip().startswith("msgstr"))]


def _strings(keyword: str, text: str, newline: str) -> str:
    """A keyword and its text, cut after each line break as gettext's own tools do."""
    lines = re.findall(r"[^\n]*+\n|[^\n]++", text)
    strings = lines if len(lines) == 1 else ["", *lines]
    return f"{keyword} " + "".join(f'"{polib.escape(string)}"{newline}' for string in strings)
