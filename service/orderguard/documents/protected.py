"""Finds the text that must come back unchanged. Every pattern takes time in proportion to its input."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

from orderguard.documents.sentences import Span

_CONVERSION = r"""
      %(?:\d+\$)?\d{0,2}<PRI\w+> | %I64[diux]
    | %(?:\([^()\n]{1,80}\)|<\w+>|\d+\$|\[\d\])[-+0\#']*(?:\*\d\$|[1-9*][\d*]*)?(?:\.\*\d\$|\.[\d*]+)?
      (?:hh?|ll?|[Ljzt])?[a-zA-Z@]
    | %[-+0\#']*(?:[1-9*][\d*]*)?(?:\.[\d*]+)?(?:hh?|ll?|[Ljzt])?[a-zA-Z@](?![a-zA-Z])
    | (?<!\d)%[-+\#]?(?:[\d*]+|[\d*]*\.[\d*]+)(?:ll?|z)?[sdifuxXeEgG]
    | (?<!\d)%(?:[sdif]|(?:ll?|z)[du]) | %%
"""
PRINTF = rf"(?:{_CONVERSION})(?:(?<=[diufgx])[a-zA-Z]{{1,3}}\b)?"
"""A field, with the unit that is joined to a number's: %.0fms."""
_ESCAPE = r"(?:\x1b|\\(?:e|033|x1[bB]))\["
"""The start of a terminal's colour code, also as a shell script writes it."""
TEMPLATE = r"""
      \{%[^{%]*(?:(?!\{%|%\})[{%][^{%]*)*%\}
    | \{\#[^{\#]*(?:(?!\{\#|\#\})[{\#][^{\#]*)*\#\}
    | <%[^<%]*(?:(?!<%|%>)[<%][^<%]*)*%>
    | \{\{[^{}]*(?:\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}[^{}]*)*\}\}
    | \[\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\]\]
"""
CODE = r"(?::[\w:-]{1,40}:)?(?<!`)(?:``[^`\n]{1,200}``|`[^`\n]{1,200}`)(?!`)(?:__?(?!\w))?"
"""Text in backticks, with the role before it or the underscores that make it a link in reStructuredText."""
_PATH = r"""(?a:
      (?<![\w./~-])(?:[\w.~-]{0,80}/){1,16}[\w-]{1,80}(?:\.[a-z]\w{0,7}){1,3}\b
    | (?<![^\s("'])(?:~|\.\.?)?(?:/[\w.-]{0,80}\w){2,16} | \b[A-Z]:\\[\w\\.-]{0,200}\w
)"""
"""One that ends in an extension, or starts at a root."""
_ARGUMENT = r"\{\ ?[$\#/]?[\w.\[\]-]*\ ?(?:[:!,(|](?:[^{}]|\{\w*\}){0,200})?\}"
FIELD = re.compile(
    rf"""(?!\s|(?<=[a-z])[a-z])(?:  # None starts at a space or inside a word, which rules out most places.
      (?i:
        (?<![a-z0-9+.-])(?:[a-z][a-z0-9+.-]{{1,15}}://|www\.|mailto:)
          (?:[^\s<>"“”«»()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()<>]*\)|\[[^\s\[\]<>]*\])+(?<![.,;:!?'’])
        | (?<![\w.+%'-])[\w.+%'-]+@[\w-]+(?:\.[\w-]+)+
        | (?<![\w.-])(?:[a-z0-9-]+\.){{1,8}}(?-i:com|org|net|edu|gov|io|dev)\b(?:/[\w./?=&%\#~+-]*[\w/])?
      )
    | \$?(?:{TEMPLATE})
    | \{{\ ?(?:[.\#][a-zA-Z][\w-]*\ |[\w-]+=)[^{{}}\n]{{0,200}}\}}         # Markdown's attributes
    | (?:\\[nrt]){{1,8}}(?![a-z\d])                                            # Android's line breaks
    | [$%\#]?{_ARGUMENT} | '{_ARGUMENT}' | '[{{}}]+' | \{{\\[^{{}}]*\}} | [{{}}]   # ICU, Python, subtitles
    | (?<!\w)%\w\w+%(?![\w%]|\.\d) | %\#@\w+@ | {PRINTF} | (?<!\w)%L?\d\d?  # Windows, Apple, Qt
    | (?<![\w%])%[a-z]\w+ | \b[A-Za-z]{{2,40}}_(?![^\s.,;:)])                    # Drupal, reStructuredText
    | \$t\([^()]*\) | (?<!\w)\$[A-Za-z_]\w*\$? | @(?:\.\w+)?:[\w.]*\w        # i18next, Chrome, Vue
    | (?<!\w)\$[1-9](?!\w|[.,]\d) | \$\(\w+\) | (?<![\w@])@[a-zA-Z]\w* | \b__[a-zA-Z]\w{{0,40}}__\b
    | !?\[(?=!\[|[^\[\]]{{0,200}}\]\([^()\s]{{1,500}}\)) | \]\([^()\s]{{1,500}}\)   # A Markdown link in HTML
    | {CODE} | (?<![\w|.!?])\|\w[\w-]{{0,40}}\|_?(?!\w) | \[[\#*\w-]{{1,40}}\]_      # reStructuredText
    | {_PATH}
    | (?<![\w:]):[a-z][\w-]{{1,60}}: | (?<![\w:]):[a-z_]\w+                   # Emoji, Laravel
    | (?<![\w-])--[a-z]\w*(?:-[a-z\d]\w*){{0,16}} | (?<!\S)-\w(?=,\ --)       # Flags
    | {_ESCAPE}[\d;]{{0,40}}[a-zA-Z] | [\x01-\x08\x0e-\x1b]                     # A terminal's codes
    | &(?:[a-zA-Z]\w{{1,31}}|\#\w{{1,8}}); | && | ____+ | ====+ | \*\*\*\*+ | ~~~~+ | ----+
    | [\ufffb\ufffc]
    )""",
    re.VERBOSE | re.DOTALL,
)
"""URLs, e-mail addresses, paths, the fields of messages and templates, `code`, and rules such as ____."""

CONTROL_TAG = re.compile(
    r"\{%[-+ ]*(?:if|el|end|for|empty|block|with|plural)|\{\{~? ?(?:[#/^]|else)|" + _ESCAPE
)
"""The start of a template's tag that opens or closes a block, or of a colour code. It stands for no word."""
UNNUMBERED = re.compile(r"%[-+#']*[\d*.]*[a-zA-Z@](?!\w+%)|\{(?:[:!][^{}]*)?\}")
"""A field that takes the next argument, as %s and {} do."""
_ORDERED = re.compile(
    rf"{CONTROL_TAG.pattern}|\{{\{{[<%]|(?:!?\[|\]|==|\^\^)\Z|\]\(|%\d*<PRI|<[%?]"
    r"|<(?!img|input)[^<>]*(?<!/)>\Z"
)

# These match a text of character kinds: w known letter, W unknown letter, S unknown symbol, j emoji joiner.
_UNIT = r"(?:(?<![wW])w*W[wW]*|S)j*"
_RUN = re.compile(f"{_UNIT}(?: ?{_UNIT})*")
SPACED_LETTER = re.compile(r"[^\W\u3040-\u9fff]")
"""A character of a script that puts spaces between its words."""
_IGNORED_CATEGORIES = re.compile("[CMZ]|P[dfi]")
"""Controls, accents and spaces, and the dashes and quotes that a model writes in its own way."""
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
"""Emoji count as unknown: a byte-level vocabulary can spell them, but its model has hardly seen them."""


def keeps_its_order(written: str) -> bool:
    """Whether protected text would break its message by changing places with another like it."""
    return bool(_ORDERED.match(written) or UNNUMBERED.search(written))


def unknown_words(knows: Callable[[str], bool]) -> Callable[[str], Iterator[Span]]:
    """A finder of the symbols and words that the model's vocabulary lacks."""

    @cache
    def kind(character: str) -> str:
        unknown = character not in "\ufffb\ufffc" and (
            _EMOJI.match(character)
            or not (knows(character) or _IGNORED_CATEGORIES.match(unicodedata.category(character)))
        )
        if SPACED_LETTER.match(character):
            return "W" if unknown else "w"
        return "S" if unknown else {" ": " ", "\u200d": "j", "\ufe0f": "j"}.get(character, ".")

    def find(text: str) -> Iterator[Span]:
        if not {"W", "S"}.isdisjoint(map(kind, set(text))):
            yield from (match.span() for match in _RUN.finditer("".join(map(kind, text))))

    return find
