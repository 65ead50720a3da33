"""What JSON and YAML catalogues share: every string value is a message, unless it is a setting."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from heapq import merge

from orderguard.documents.formats.accelerators import read_message
from orderguard.documents.formats.plurals import CATEGORIES, copies_of_other
from orderguard.documents.formats.source import Edit
from orderguard.documents.passages import Nested
from orderguard.errors import InvalidInputError, MalformedFileError

MAX_DEPTH = 64
_NO_PROSE = re.compile(
    r"(?:[\w.~-]*/){1,64}[\w~-]+(?:\.\w+){1,8}|\.{0,2}/\S+|#[0-9a-fA-F]{3,8}|:\w+|ltr|rtl"
    r"|(?:(?:Do|([yYMdDEHhmsSaAzZ])\1{0,3})\b[ ,./:-]{0,3}){2,12}"
)
"""A path, a colour, a Ruby symbol, a direction, or a date's pattern such as DD MMM YYYY."""
_SETTING = re.compile(
    r"""(?:\d+\.)?(?:[a-z]{2,3}(?:[-_]\w+)?\.)?(?:
        date\.order\.\d | (?:date|time|datetime)\.formats\.[^.]+ | time\.[ap]m
      | number\.(?:\w+\.)?format\.[^.]+ | number\.(?:\w+\.){1,2}format | i18n\.(?:plural|transliterate)\..+
    )""",
    re.VERBOSE,
)
"""The keys whose values Rails reads as settings."""
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_PLURAL_FORM = re.compile(rf"(.*[_.]|:?)({'|'.join(CATEGORIES)}|plural|\d)")

Key = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Value:
    key: Key
    text: str
    start: int
    end: int
    write: Callable[[str], str]
    """The source of another text in this place."""
    entry_start: int = 0
    write_entry: Callable[[str, str], str] | None = None
    """The source of another name and text, to stand before this entry. An item of a list has none."""


def finished_messages(read: Callable[[str], Iterable[Value]], existing: str | None) -> dict[Key, str]:
    try:
        return {value.key: value.text for value in read(existing) if value.text} if existing else {}
    except MalformedFileError as error:
        raise InvalidInputError(f"the earlier translation cannot be read: {error}") from error


def catalogue_edits(
    source: str, values: Callable[[], Iterable[Value]], finished: dict[Key, str], target: str | None
) -> Iterator[Edit]:
    """A translation of each message that is not `finished`, and the plural forms that the source lacks.

    It first reads all the values, so a fault at the file's end is found before any of it is translated.
    """
    extra = dict(finished)
    plurals: dict[Key, dict[str, Value]] = {}
    for value in values():
        extra.pop(value.key, None)
        if value.write_entry and (form := _plural_form(value.key)):
            plurals.setdefault(form[0], {})[form[1]] = value
    added = _earlier_forms(extra, plurals)
    copied: dict[Key, str] = {}
    # Where `book_one` is left out, i18next's singular is `book`.
    bare = {(*stem[:-1], str(stem[-1])[:-1]): stem for stem, forms in plurals.items() if "one" not in forms}
    singulars = {bare[value.key]: {"one": value} for value in values() if value.key in bare} if bare else {}
    for stem, forms in plurals.items():
        for category in _missing_forms(str(stem[-1]), forms | singulars.get(stem, {}), target):
            other, key = forms["other"], (*stem[:-1], f"{stem[-1]}{category}")
            if category in forms:
                copied[key] = other.text
            elif key not in finished and other.write_entry:
                entry = partial(other.write_entry, str(key[-1]))
                message = Nested("", [read_message(other.text, target=target)], entry)
                added.append((other.entry_start, other.entry_start, message))

    def write(value: Value, text: str) -> str:
        return source[value.start : value.end] if text == value.text else value.write(text)

    def edits() -> Iterator[Edit]:
        for value in values():
            if value.key in finished:
                yield value.start, value.end, write(value, finished[value.key])
            elif not (_NO_PROSE.fullmatch(value.text) or _SETTING.fullmatch(_dotted(value.key))):
                parts = read_message(copied.get(value.key, value.text), target=target)
                yield (
                    value.start,
                    value.end,
                    Nested(source[value.start : value.end], [parts], partial(write, value)),
                )

    return merge(sorted(added, key=_place), edits(), key=_place)


def _place(edit: Edit) -> tuple[int, int]:
    return edit[:2]


def _dotted(key: Key) -> str:
    return ".".join(str(name)[:80].removeprefix(":") for name in key)


def _plural_form(key: Key) -> tuple[Key, str] | None:
    """The key without its plural category, and the category: `book_one` in i18next, `book.one` in Rails."""
    form = _PLURAL_FORM.fullmatch(key[-1]) if key and isinstance(key[-1], str) else None
    return ((*key[:-1], form[1]), form[2]) if form else None


def _missing_forms(stem: str, forms: dict[str, Value], target: str | None) -> list[str]:
    # By itself, `other` may be the last choice of a list.
    if "other" not in forms or not ("one" in forms or re.search(r"\{ ?count\b", forms["other"].text)):
        return []
    sources = {category: value.text for category, value in forms.items()}
    return copies_of_other(sources, target, ordinal=stem.endswith("_ordinal_"))


def _earlier_forms(extra: dict[Key, str], plurals: dict[Key, dict[str, Value]]) -> list[Edit]:
    """Keeps the plural forms that only the earlier translation has. Any other such entry is refused."""
    added: list[Edit] = []
    lost = []
    for key, text in extra.items():
        form = _plural_form(key)
        last = [*plurals[form[0]].values()][-1] if form and form[0] in plurals else None
        if last and last.write_entry:
            added.append((last.entry_start, last.entry_start, last.write_entry(str(key[-1]), text)))
        else:
            lost.append(_dotted(key)[:80].removeprefix("0.") or "0")
    if lost:
        raise InvalidInputError(
            f"the earlier translation has entries that the source lacks ({len(lost):,}), and they would be "
            f"lost: {', '.join(lost[:10])}; delete them there, or add them to the source"
        )
    return added


def too_deep() -> InvalidInputError:
    return InvalidInputError(f"the catalogue nests more than {MAX_DEPTH} levels deep")


def quoted(text: str) -> str:
    """A string in double quotes, which is the same in JSON and YAML."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
