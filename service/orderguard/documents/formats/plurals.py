"""The plural categories that a target language needs, from Unicode's CLDR."""

from collections.abc import Mapping
from functools import lru_cache

from orderguard.documents.protected import FIELD
from orderguard.languages import language_code

CATEGORIES = ("zero", "one", "two", "few", "many", "other")


def copies_of_other(
    sources: Mapping[str, str], target: str | None, *, ordinal: bool = False, falls_back: bool = False
) -> list[str]:
    """The target's categories that take the message of `other`, given a source's message for each of its own.

    With `falls_back`, as in ICU, a source with no `one` means `other` or `=1` to serve for it.
    """
    if not target or "other" not in sources:
        return []
    categories, one_is_for_more = _rules(target, ordinal)
    if "one" in sources:
        copies_one = one_is_for_more and not shows_the_number(sources["one"], sources["other"])
    else:
        copies_one = one_is_for_more or not falls_back
    return [name for name in categories if (copies_one if name == "one" else name not in sources)]


def shows_the_number(one: str, other: str) -> bool:
    """Whether the singular would do for 21, which Russian writes as it writes 1. "One file" would not."""
    return _count_fields(one) >= _count_fields(other)


def _count_fields(message: str) -> int:
    return len(FIELD.findall(message[:2000])) + message.count("#")


@lru_cache(256)
def _rules(language: str, ordinal: bool) -> tuple[tuple[str, ...], bool]:
    """The language's categories but `other`, and whether `one` is also for larger numbers."""
    from babel import Locale, UnknownLocaleError  # It takes long to import.

    try:
        locale = Locale.parse(language_code(language))
    except (UnknownLocaleError, ValueError):
        return (), False
    rule = locale.ordinal_form if ordinal else locale.plural_form
    categories = tuple(name for name in CATEGORIES[:-1] if name in rule.tags)
    return categories, any(rule(number) == "one" for number in range(2, 200))
