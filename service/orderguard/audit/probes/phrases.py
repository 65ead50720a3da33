"""Exchanges two phrases of an English sentence, where that leaves a sentence with another meaning.

There is no parser here, so a frame matches only where both phrases are plainly of one kind and plainly end.
"""

import re
from itertools import chain


def _one_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_DETERMINER = _one_of("the an? my your his her its our their this these those")
_AUXILIARY = _one_of(
    "is are was were am has have had will would can could should must may might do does did cannot"
)
_PREPOSITION = _one_of(
    "to from into on at by for with without over under above below behind before after than of in about "
    "until since through via during near against among between like as around across throughout within "
    "despite"
)
_PRONOUN = _one_of("i you he she it we they there")
_LINK = _one_of("and or but yet so if because when while where who what which why how that though although")
_OTHER = _one_of(
    "be been being having not no never due up down out off back now then today tomorrow yesterday tonight "
    "next last every each all some any please again very too also just only more most less yes asap mine "
    "yours hers ours theirs me him us them here well even ever much many enough other own such both one two "
    "three four five "
    r"(?:no|any|some|every)(?:body|thing|one)"
)
_FUNCTION_WORD = rf"(?:{_DETERMINER}|{_AUXILIARY}|{_PREPOSITION}|{_PRONOUN}|{_LINK}|{_OTHER})\b"
_WORD = (
    rf"(?<![\w'’-])(?!{_FUNCTION_WORD})(?:(?:Mrs?|Ms|Dr|St)\. )?"
    r"\w+(?:[-.:]\w+)*(?![-.:]?\w| ?['’]\w| n't)"
)
_STOP = r" ?(?:[.;:!?)]|--|$)"
_ENDS = rf"(?={_STOP}| ?,| (?!of\b|{_DETERMINER}\b){_FUNCTION_WORD})"
_PHRASE = rf"(?:{_DETERMINER} )?{_WORD}(?: {_WORD})?"
_DATE = _one_of(
    r"\w+day January February March April May June July August September October November December"
)
_CAPITALISED = rf"(?=(?-i:[A-Z][a-z]))(?!{_DATE}\b){_WORD}"
_NAME = rf"{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}(?! {_CAPITALISED})"
_AMOUNT = rf"(?:[$£€]?\d+(?:[,.:]\d+)*(?![,.:]?\d)(?:%|[ap]m)?|{_DATE})"
_PLACE = rf"(?:(?={_DETERMINER} ){_PHRASE}|{_NAME}|me\b|us\b)"
_PERSON = _one_of(
    "man woman men women boy girl child children kid baby mother father son daughter brother sister wife "
    "husband parent friend neighbou?r teacher student doctor nurse patient lawyer judge police policeman "
    "officer soldier driver customer client seller buyer agent manager boss employee waiter guest host "
    "landlord tenant bank company dog cat"
)
_SOMEONE = rf"(?:{_NAME}|{_DETERMINER} (?:{_WORD} )?{_PERSON}s?\b)"
_BEFORE_VERB = rf"(?:{_AUXILIARY}(?: ?n['’]t| not)?|won't|can't|never|\w+ly) "
_VERB = (
    rf"(?:{_BEFORE_VERB})*(?!{_BEFORE_VERB}|not )"
    r"(?!called|named|visit|speak|sp[eo]k|learn|stud[iy]|reach|enter)(?-i:[a-z]{2,}(?:ed|s)|"
    r"beat|bit|bought|brought|caught|found|gave|heard|hit|knew|left|lent|paid|saw|sent|sold|taught|told|took|"
    r"wrote|(?:(?<=n't )|(?<=not )|(?<=will )|(?<=can ))[a-z]+)\b(?<! was)(?<! has)(?<! said)(?<! says)"
)
_STARTS = r"(?:^|(?<=[,;] )|(?<=\bthat )|(?<=\bwhen )|(?<=\bif )|(?<=\bbut )|(?<=\bbecause ))"
_SHADE = _one_of(r"too very so rather quite a\sbit a\slittle also still somewhat often never not \w+ly")
_ADJECTIVE = (
    rf"(?:{_SHADE} )?(?:(?={_WORD})[\w-]{{2,}}(?:ive|ous|ful|less|[ai]ble|ic|al|ish|ent|ant|ed|ing|[^l]y)\b|"
    + _one_of(
        "good bad great poor nice fine fun dull slow fast quick cheap long short small big old new young "
        "rich hard soft hot cold warm cool sweet smart dumb weak strong true false right wrong safe sad "
        "clean dark simple silly lovely friendly ugly clever cute flat thin tough fresh stale quiet loud "
        "late early"
    )
    + r"\b)"
)
_FRAMES = [
    (name, re.compile(pattern, re.IGNORECASE))
    for name, pattern in [
        ("direction", rf"\bfrom ({_AMOUNT}) to ({_AMOUNT})(?! ?[a-z]*illion)(?![\w-])"),
        (
            "direction",
            rf"\bfrom ({_PLACE}|checking|savings?) (?:to|into) ({_PLACE}|checking|savings?){_ENDS}",
        ),
        ("direction", rf"\b(?:to|into) ({_PLACE}) from ({_PLACE}){_ENDS}"),
        ("negation", rf"\bnot ({_PHRASE}) ?,? but ({_PHRASE}){_ENDS}"),
        (
            "negation",
            rf"\b(?:is|was|are|were|'s|am|'m|want|ordered|said) ({_PHRASE}) ?, not ({_PHRASE})(?={_STOP})",
        ),
        (
            "negation",
            rf"(?<!no )(?<!not )({_WORD}) (?:instead of|rather than) (?!\w+ing\b)({_WORD})(?={_STOP}| ?,)",
        ),
        (
            "comparison",
            rf"\b(?:more|less) ({_ADJECTIVE}) than ((?-i:(?=[a-z])){_ADJECTIVE})(?={_STOP}| ?,| and| but)",
        ),
        ("comparison", rf"\bprefers? ({_PHRASE}) to ({_PHRASE})(?={_STOP})"),
        (
            "comparison",
            rf"^({_SOMEONE}) (?:is|was) (?:\w+ ){{0,2}}(?:\w+er|(?:more|less) \w+) "
            rf"than ({_SOMEONE})(?={_STOP})",
        ),
        ("time", rf"{_STARTS}({_SOMEONE}) {_VERB} (?:before|after) ({_SOMEONE})(?={_STOP})"),
        (
            "roles",
            rf"{_STARTS}({_SOMEONE}) {_VERB}(?: to| for| at)? ({_SOMEONE})(?={_ENDS}| {_DETERMINER} | \W?\d)",
        ),
        (
            "contrast",
            r"(?:^|\b(?:is|was|are|were|feels?|felt|looks?|seems?|an?|the|this|its) |'s |, )"
            rf"({_ADJECTIVE}) ?,? (?:but|yet) ({_ADJECTIVE})(?! {_PREPOSITION}\b| {_DETERMINER}\b)",
        ),
    ]
]
_SUBJECT = (
    rf"(?:{_PRONOUN}(?: ?['’]\w+)? \w|"
    rf"(?:this|that|{_DETERMINER}(?: {_WORD}){{1,2}}|{_WORD}(?: {_CAPITALISED})?) "
    rf"(?:{_AUXILIARY}(?:n['’]t)?|'s|ca|wo) |(?:{_DETERMINER} {_WORD}|{_NAME}) [a-z]+(?:ed|s) )"
)
_JOINS = r"but|yet|because|although|though|while|not only|not just|said|says|according"
_PLAIN = rf"(?:(?! (?:{_JOINS})\b)[^,;:.!?\"“”()`])+?"
_CLAUSE = rf"(?={_SUBJECT}){_PLAIN}"
_OPENS = rf"(?={_SUBJECT}|(?:{_DETERMINER}|{_PRONOUN}) \S+ \S+ \S)"
_COMMAS = rf"{_PLAIN}(?:,{_PLAIN}){{0,3}}?"
_SENTENCES = [
    (name, re.compile(rf"{pattern} ?[.!]? *", re.IGNORECASE))
    for name, pattern in [
        (
            "contrast",
            rf"(?!(?:{_LINK}|{_AUXILIARY}|not)\b)(?=\w\S* \w)({_COMMAS}) ?, (?:but|yet) {_OPENS}({_COMMAS})",
        ),
        ("contrast", rf"({_CLAUSE}) but ({_CLAUSE})"),
        ("contrast", rf"(?:although|though|while) {_OPENS}({_PLAIN}) ?, {_OPENS}({_PLAIN})"),
        ("cause", rf"({_CLAUSE}) ?,? because ({_CLAUSE})"),
        ("time", rf"({_CLAUSE}) ?,? (?:before|after) ({_CLAUSE})"),
    ]
]
"""Frames for the two halves of a whole sentence."""


def swap(text: str) -> tuple[str, str] | None:
    """A slice, and the text with two phrases exchanged."""
    phrases = ((name, match) for name, frame in _FRAMES for match in frame.finditer(text))
    halves = ((name, frame.fullmatch(text)) for name, frame in _SENTENCES)
    for name, match in chain(phrases, halves):
        if match and (swapped := _exchanged(text, match.span(1), match.span(2))):
            return name, swapped
    return None


def _exchanged(text: str, one: tuple[int, int], other: tuple[int, int]) -> str | None:
    """None if that changes nothing, or leaves `a` or `an` before the wrong sound."""
    before, first, second = text[: one[0]], text[slice(*one)], text[slice(*other)]
    article = re.search(r"\b(an?) $", before, re.IGNORECASE)
    misfit = article and (len(article[1]) == 2) != (second[0].lower() in "aeiou")
    if misfit or first.casefold() == second.casefold():
        return None
    if not before and first[0].isupper():
        second = second[0].upper() + second[1:]
        if re.match(rf"(?!I\b){_FUNCTION_WORD}|{_ADJECTIVE}(?= ?,? (?:but|yet))", text, re.IGNORECASE):
            first = first[0].lower() + first[1:]
    return before + second + text[one[1] : other[0]] + first + text[other[1] :]
