"""The text that Excel shows for a number, by its format code (ECMA-376, part 1, 18.8.31), in English."""

import operator
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import lru_cache

from orderguard.tables.table import Formatted

EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
BUILT_IN = {
    **dict(enumerate(["General", "0", "0.00", "#,##0", "#,##0.00"])),
    **dict(enumerate(["$#,##0;($#,##0)"] * 2 + ["$#,##0.00;($#,##0.00)"] * 2, 5)),
    **dict(enumerate(["0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"], 9)),
    **dict(enumerate(["d-mmm-yy", "d-mmm", "mmm-yy", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss"], 15)),
    **dict.fromkeys([37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict(enumerate(["mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0"], 45)),
    # These follow the settings of the reader's computer, so they are shown in the order that all can read.
    **dict.fromkeys([14, *range(27, 32), *range(34, 37), *range(50, 59)], "yyyy-mm-dd"),
    **{22: "yyyy-mm-dd hh:mm", 32: "h:mm", 33: "h:mm:ss"},
}
"""The codes that a workbook names by number alone."""

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|AM/PM|A/P|E[-+]|y+|m+|d+|h+|s+(?:\.0+)?|.', re.I)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_TIME_UNIT = re.compile(r"[ymdhs]|\[(?:h+|m+|s+)\]", re.I)
_DIGITS = ("0", "#", "?")

Tokens = Sequence[str]


def formatted(number: float, code: str, epoch: datetime) -> Formatted:
    """A cell's value, which is a date or a time if its format is one, and its text."""
    tokens, sign = _section(number, _sections(code))
    value = int(number) if number.is_integer() and abs(number) < 2**53 else number
    if not any(map(_TIME_UNIT.match, tokens)):
        text = _number(Decimal(f"{abs(number):.15g}"), tokens).strip()
        return Formatted(value, (sign if re.search("[1-9]", text) else "") + text)
    if not 0 <= number < (datetime.max - epoch).days:  # Excel fills such a cell with #.
        return formatted(number, "General", epoch)
    return _date(number, tokens, epoch)


@lru_cache(256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [section for section in sections[:3] if "@" not in section] or [["General"]]


def _section(number: float, sections: Sequence[Tokens]) -> tuple[Tokens, str]:
    """The section for this number, and the sign that it does not write itself."""
    sign = "-" * (number < 0)
    conditions = [_CONDITION.search("".join(tokens)) for tokens in sections]
    if any(conditions):
        for tokens, test in zip(sections, conditions, strict=True):
            if not test or _COMPARISONS[test[1]](number, float(test[2])):
                return tokens, sign
        return ["General"], sign
    if number < 0 and len(sections) > 1:
        return sections[1], ""
    return sections[2 if number == 0 and len(sections) > 2 else 0], sign


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency's sign, then a locale.
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _number(number: Decimal, tokens: Tokens) -> str:
    number *= 100 ** tokens.count("%")
    if not any(token in _DIGITS for token in tokens):
        general = f"{number:f}" if -10 < number.adjusted() < 0 else f"{float(number):.15G}"
        return "".join(general if token.lower() == "general" else _literal(token) for token in tokens)
    if at := next((at for at, token in enumerate(tokens) if token.upper() in ("E+", "E-")), 0):
        step = sum(token in _DIGITS for token in _split(tokens[:at], ".")[0]) or 1
        places = sum(token in _DIGITS for token in tokens[:at]) - step
        exponent = _round(number.scaleb(-number.adjusted()), places).adjusted() + number.adjusted()
        exponent = exponent // step * step if number else 0
        sign = "-" if exponent < 0 else tokens[at][1].strip("-")
        mantissa = _decimal(number.scaleb(-exponent), tokens[:at])
        return f"{mantissa}{tokens[at][0]}{sign}{_whole(abs(exponent), tokens[at + 1 :])}"
    if shape := re.fullmatch(
        r"(?:([#0?,]+) +)?[#0?]+/(?:([1-9]\d*)|([#0?]+))", "".join(map(_literal, tokens))
    ):
        exact, fixed = Fraction(number), int(shape[2] or 0)
        bottom = fixed or exact.limit_denominator(10 ** len(shape[3]) - 1).denominator
        whole, top = divmod(round(exact * bottom), bottom) if shape[1] else (0, round(exact * bottom))
        return f"{whole or ''} {top}/{bottom}" if top else str(whole)
    return _decimal(number, tokens)


def _decimal(number: Decimal, tokens: Tokens) -> str:
    end = max((at + 1 for at, token in enumerate(tokens) if token in _DIGITS), default=0)
    thousands = len(re.findall(r"^,*", "".join(tokens[end:]))[0])  # Each comma after the digits divides.
    left, right = _split([*tokens[:end], *tokens[end + thousands :]], ".")
    places = [token for token in right if token in _DIGITS]
    whole, _, part = f"{_round(number / 1000**thousands, len(places)):f}".partition(".")
    digits = iter(part.rstrip("0"))
    decimals = (next(digits, _filler(token)) if token in _DIGITS else _literal(token) for token in right)
    return _whole(int(whole), left) + "." * ("." in tokens) + "".join(decimals)


def _whole(number: int, tokens: Tokens) -> str:
    """Fills the places from the right. The first takes all the digits that are left."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    digits, shown = str(number or ""), list(map(_literal, tokens))
    if not places:
        return "".join(shown) + digits
    if "," in tokens[places[0] : places[-1]]:
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits.zfill(tokens.count("0")))
        return "".join([*shown[: places[0]], digits, *shown[places[-1] + 1 :]])
    for at in reversed(places):
        cut = 0 if at == places[0] else -1
        shown[at], digits = digits[cut:] or _filler(tokens[at]), digits[:cut]
    return "".join(shown)


def _filler(place: str) -> str:
    return {"0": "0", "?": " ", "#": ""}[place]


def _split(tokens: Tokens, mark: str) -> tuple[Tokens, Tokens]:
    at = tokens.index(mark) if mark in tokens else len(tokens)
    return tokens[:at], tokens[at + 1 :]


def _round(number: Decimal, places: int) -> Decimal:
    return number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _date(days: float, tokens: Tokens, epoch: datetime) -> Formatted:
    units = [token.lower() for token in tokens if _TIME_UNIT.match(token)]
    places = max(len(unit.partition(".")[2]) for unit in units)
    span = timedelta(seconds=round(days * 86400, places))
    # Excel counts a 29 February 1900, which was not.
    start = epoch + timedelta(days=epoch == EPOCH_1900 and days < 60)
    when, shown, seen = start + span, [], 0
    twelve = any(token.upper() in ("AM/PM", "A/P") for token in tokens)
    for token in tokens:
        if token.upper() in ("AM/PM", "A/P"):
            shown.append(token.split("/")[when.hour >= 12])
        elif _TIME_UNIT.match(token):
            before, after = "".join(units[:seen][-1:]), "".join(units[seen + 1 : seen + 2])
            is_minute = "h" in before or "s" in after
            shown.append(_time_unit(token.lower(), when, span, is_minute=is_minute, twelve=twelve))
            seen += 1
        else:
            shown.append(_literal(token))
    span = timedelta(seconds=round(days * 86400, 3))
    value: object = start + span
    if any(unit[0] == "[" for unit in units):
        value = span
    elif days < 1:
        value = (start + span).time()
    elif days.is_integer():
        value = (start + span).date()
    return Formatted(value, "".join(shown).strip())


def _time_unit(unit: str, when: datetime, span: timedelta, *, is_minute: bool, twelve: bool) -> str:
    letters, point, zeros = unit.strip("[]").partition(".")
    kind, width = letters[0], len(letters)
    if unit[0] == "[":
        return str(int(span.total_seconds() // {"h": 3600, "m": 60, "s": 1}[kind])).zfill(width)
    if kind == "y":
        return f"{when:%Y}" if width > 2 else f"{when:%y}"
    if kind in "md" and width > 2:
        name = f"{when:%B}" if kind == "m" else f"{when:%A}"
        return name[: {3: 3, 5: 1 if kind == "m" else None}.get(width)]
    hour = (when.hour % 12 or 12) if twelve else when.hour
    number = {"m": when.minute if is_minute else when.month, "d": when.day, "h": hour, "s": when.second}[kind]
    return str(number).zfill(min(width, 2)) + point + f"{when:%f}"[: len(zeros)]
