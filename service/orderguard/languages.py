"""Languages as people and models write them: `de`, `DE`, `de-CH`, `de_DE.UTF-8`, `deu_Latn` or `German`."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

import langcodes

COMMON = """ar bg ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl no pl pt ro ru sk sl sr sv
th tr uk vi zh"""
ANY = "mul"
"""The code of a model that reads many languages, and does not say which."""

# OPUS's, M2M100's and LibreTranslate's own codes, and those of NLLB's that stand for their whole language.
ALIASES = {
    **dict.fromkeys(["pob", "pb"], "pt-BR"),
    **dict.fromkeys(["zht", "zt"], "zh-Hant"),
    **{"zhs": "zh-Hans", "cn": "zh", "jap": "ja", "ns": "nso", "fuv": "ff", "pbt": "ps", "quy": "qu"},
}
SCRIPT_MODIFIERS = {"latin": "Latn", "cyrillic": "Cyrl"}

_ROMANCE = "an ca co es fr fur gl it lij lmo oc pt rm ro scn vec wa"
_NORDIC, _WEST_GERMANIC, _CELTIC = "da fo is nb nn sv", "af de en fy lb nds nl yi", "br cy ga gd gv kw"
_EAST_SLAVIC, _SOUTH_SLAVIC, _WEST_SLAVIC = "be ru uk", "bg bs hr mk sl sr", "cs dsb hsb pl sk"
_INDIC = "as bho bn gu hi mai mr ne or pa sd si ur"
# The larger members of the groups that `opus-mt` models are named after. Capitals are OPUS's own groups.
GROUPS = {
    **dict.fromkeys(["roa", "itc", "ROMANCE"], _ROMANCE),
    **dict.fromkeys(["gmq", "SCANDINAVIA"], _NORDIC),
    **dict.fromkeys(["cel", "CELTIC"], _CELTIC),
    **dict.fromkeys(["fiu", "urj"], "et fi hu se"),
    **dict.fromkeys(["hbs", "sh"], "bs hr sr"),
    "afa": "am ar ha he kab mt so ti",
    "bat": "lt ltg lv",
    "bnt": "lg ln ny rn rw sn sw ts xh zu",
    "dra": "kn ml ta te",
    "gem": f"{_NORDIC} {_WEST_GERMANIC}",
    "gmw": _WEST_GERMANIC,
    "grk": "el grc",
    "iir": f"{_INDIC} fa ku os ps tg",
    "inc": _INDIC,
    "sem": "am ar he mt ti",
    "sla": f"{_EAST_SLAVIC} {_SOUTH_SLAVIC} {_WEST_SLAVIC}",
    "trk": "az ba cv kk ky tk tr tt ug uz",
    "zle": _EAST_SLAVIC,
    "zls": _SOUTH_SLAVIC,
    "zlw": _WEST_SLAVIC,
    "NORTH_EU": f"{_NORDIC} af de fy nl",
    "NORWAY": "nb nn",
    "SAMI": "se sma smj smn sms",
}


@lru_cache(1024)
def language_code(language: str) -> str:
    """The language's shortest code, without region or script. An unknown name is only put in lower case."""
    parsed = _parse(language)
    return parsed.language if parsed and parsed.language else _first_part(language)


@lru_cache(1024)
def language_tag(language: str) -> str:
    """The tag that callers know: `de` for `deu_Latn`, `pt-BR` for `pob`, and `zh-Hans` for `cmn_Hans`."""
    if not (parsed := _parse(language)):
        return language
    code = "tl" if parsed.language == "fil" else parsed.language
    # Nobody names the usual script, except of Chinese.
    is_usual = code != "zh" and _script(parsed) == _script(langcodes.Language.make(code))
    return "-".join(filter(None, [code, None if is_usual else parsed.script, parsed.territory]))


@lru_cache(1024)
def members(declared: str) -> tuple[str, ...]:
    """The languages that a model's code stands for: itself, a group's, or several joined with a plus.

    A group whose members we do not know gives ANY.
    """
    if "+" in declared:
        return tuple(member for part in declared.split("+") for member in members(part))
    if declared in GROUPS:
        return tuple(GROUPS[declared].split())
    is_group = len(declared) == 3 and re.search("languages|pidgins|family", language_name(declared))
    return (ANY if is_group else declared,)


def closest_language(wanted: str, offered: Iterable[str], *, to_write: bool = False) -> str | None:
    """The offered variety of the wanted language with the nearest script and region, if there is one.

    `to_write` rules out a variety in another script than the one asked for.
    """
    return _closest(wanted, tuple(offered), to_write)


@lru_cache(1024)
def _closest(wanted: str, offered: tuple[str, ...], to_write: bool) -> str | None:
    fitting = [each for each in offered if _base(each) == _base(wanted)]
    if to_write:
        fitting = [each for each in fitting if not _scripts_clash(wanted, each)]
    return min(fitting, key=lambda each: _distance(wanted, each), default=None)


@lru_cache(1024)
def same_language(one: str, other: str) -> bool:
    """Whether two tags name one language in one script, so that there is nothing to translate."""
    first, second = _parse(one), _parse(other)
    return bool(first and second and _base(one) == _base(other) and _script(first) == _script(second))


def is_written_in_latin(language: str) -> bool:
    return bool(language and (parsed := _parse(language)) and _script(parsed) == "Latn")


def language_name(code: str) -> str:
    """The language's name in English, or the code itself if it names none."""
    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code


def is_language(name: str) -> bool:
    """Whether a word names a common language. Among all languages, most short words would."""
    return _first_part(name) in _common_spellings()


@lru_cache(1024)
def _parse(language: str) -> langcodes.Language | None:
    """The language, script and region of a tag, a POSIX locale or a name."""
    locale, _, modifier = language.strip()[:64].casefold().partition("@")
    name, *rest = re.split(r"[-_]", locale.partition(".")[0])
    if name in ("tw", "twi"):  # langcodes would make it Akan, of which NLLB and OPUS keep it apart.
        return langcodes.Language.make("tw")
    try:
        if len(name) > 3:
            return langcodes.find(locale) if " " in locale else langcodes.find(name)
        # mBART writes XX for no region.
        parts = [ALIASES.get(name, name), SCRIPT_MODIFIERS.get(modifier), *(x for x in rest if x != "xx")]
        tag = "-".join(filter(None, parts))
        return langcodes.get(langcodes.standardize_tag(tag if langcodes.tag_is_valid(tag) else name, True))
    except (LookupError, ValueError):
        return None


def _base(language: str) -> str:
    code = language_code(language)
    return "nb" if code == "no" else code


def _script(language: langcodes.Language) -> str | None:
    script = language.maximize().script
    return "Kore" if script == "Hang" else script


def _scripts_clash(wanted: str, offered: str) -> bool:
    """A code that names no script stands for its usual one: M2M100's `zh` writes simplified Chinese."""
    asked = _parse(wanted)
    return bool(asked and (asked.script or asked.territory)) and not same_language(wanted, offered)


def _distance(wanted: str, offered: str) -> tuple[int, ...]:
    """Smaller for a better match. The exact code wins, so that `pt` and `pt_BR` stay apart."""
    asked, known = _parse(wanted), _parse(offered)
    if not (asked and known):
        return (offered != wanted,)
    return (
        offered != wanted,
        langcodes.tag_distance(asked, known),
        known.territory != asked.territory,
        known.territory is not None,
        known.script is None,  # Where a model has both, most of its training text named the script.
        offered[:2] != wanted[:2],
    )


def _first_part(language: str) -> str:
    return re.split(r"[-_]", language.strip()[:64].casefold())[0]


@cache
def _common_spellings() -> set[str]:
    spellings = {"cmn", "fre", "ger"}
    for language in map(langcodes.get, COMMON.split()):
        spellings |= {str(language), language.to_alpha3(), language.display_name(), language.autonym()}
    return set(map(str.casefold, spellings))
