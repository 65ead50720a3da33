"""A site names a heading's anchor after its words. One that the page links to keeps its old name too."""

import html
import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

from orderguard.cancellation import stop_if_cancelled

_LINKED = re.compile(r"""(?:\]\(<?|\]: {0,9}<?|href=["']|ref ")[\w./-]{0,200}#([\w%:.-]{1,200})""")
_NAMED = re.compile(r"""(?: id=["']|<a name=["']|\{(?::|/\*)? ?#)([\w%:.-]{1,200})""")


class Anchors:
    def __init__(self, page: str) -> None:
        # Hugo drops HTML, and GitHub shows {#name} as text.
        is_hugo = page.startswith("+" * 3) or "{{<" in page or "{{%" in page
        self._form = "{1} {{#{0}}}" if is_hugo else '<a id="{0}"></a>{1}'
        self._linked: dict[str, list[str]] = {}
        linked = {match[1] for match in _LINKED.finditer(page)}
        for name in sorted(linked - {match[1] for match in _NAMED.finditer(page)}):
            stop_if_cancelled()
            self._linked.setdefault(_letters(unquote(name)), []).append(unquote(name))
        self._seen: Counter[str] = Counter()

    def linked_names(self, heading: str) -> list[str]:
        """The names by which the page links to the next heading. A repeated heading has a number."""
        names: list[str] = []
        # GitHub keeps the name of an emoji such as :rocket:, and MkDocs does not.
        for letters in dict.fromkeys(map(_letters, (heading, re.sub(r":[\w+-]{1,60}:", "", heading)))):
            names += self._linked.pop(f"{letters}{self._seen[letters] or ''}", [])
            self._seen[letters] += 1
        return names

    def write(self, names: list[str], old: str, new: str) -> str:
        if new.casefold() == old.casefold():
            return new
        for name in names[:1] if self._form.startswith("{1}") else names:
            new = self._form.format(re.sub(r"[^\w:.-]", "", name), new)
        return new


def _letters(text: str) -> str:
    """What is left in every site's names, which differ in punctuation, case and accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", html.unescape(text[:1000]).casefold()))
