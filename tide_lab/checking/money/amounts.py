"""Reads the money figures in a text: $1,250.00, $1.2k, -€45,50, 30 dollars, $40–60, 99¢."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

Hedge = Literal["", "about", "over", "under"]

NUMBER = r"(?:\d{1,15}(?:[.,\u00a0\u202f]\d{1,15}){0,5}|\.\d\d)"
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "m": 1e6, "mm": 1e6, "million": 1e6}
_SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9, "trillion": 1e12}
_SCALE = r"(?:k|mm?|bn?| (?:thousand|grand|million|billion|trillion))\b"
_CURRENCIES = {"usd": "$", "cad": "$", "aud": "$", "dollar": "$", "buck": "$", "cent": "$", "¢": "$"}
_CURRENCIES |= {"eur": "€", "euro": "€", "gbp": "£", "quid": "£", "pence": "£", "pounds sterling": "£"}
_CODE = r"(?:USD|EUR|GBP|CAD|AUD)"
_UNIT = (
    rf"(?:[ \u00a0\u202f]?(?:[$€£¢](?! ?\d)|{_CODE}\b)|[ -](?:US )?(?:dollars?|bucks|euros?|quid|cents?"
    r"|pence|pounds sterling)\b)"
)
_MARKS = (
    "$",
    "€",
    "£",
    "¢",
    "usd",
    "eur",
    "gbp",
    "cad",
    "aud",
    "dollar",
    "bucks",
    "quid",
    "cent",
    "pence",
    "sterling",
)
_MONEY = re.compile(
    rf"(?=[$€£\dUEGCA])(?:(?P<symbol>[$€£]|\b{_CODE})[ \u00a0]?(?P<minus>[-−])?(?P<number>{NUMBER})"
    rf"(?P<scale>{_SCALE})?"
    rf"|(?<![\w.,])(?P<number2>\d{{1,3}}(?: \d{{3}}){{1,3}}(?:,\d\d)?(?=\s?€)|{NUMBER})"
    rf"(?P<scale2>{_SCALE})?(?P<unit>{_UNIT}))",
    re.I,
)
_RANGE_END = re.compile(
    rf"(?:[-–]| – | to )(?P<number>{NUMBER})(?P<scale>{_SCALE})?"
    r"(?![\w%:/]|[.,-]\d| ?(?:[%=×+]|(?:day|week|month|year|hour|minute|people|passenger|percent)))",
    re.I,
)
_RANGE_START = re.compile(rf"(?<![\w.,:/-])(?P<number>{NUMBER})(?:[-–]| to )$")
_HEDGE = re.compile(
    r"(?:(?P<about>[~≈]|\b(?:about|around|roughly|approximately|approx\.?|close to|near|estimated|say))"
    r"|\b(?P<over>over|more than|above|at least|upwards of)"
    r"|\b(?P<under>under|less than|below|nearly|almost|up to|at most|shy of))[ *_\\]*$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Money:
    """A money figure and its span in the text."""

    start: int
    end: int
    text: str
    value: float
    currency: str  # $, € or £
    place: float  # the place value of the last digit: 0.01 in $84.00, 1 in $84, 100 in $1.2k
    hedge: Hedge = ""


def parse_number(digits: str, continental: bool = False) -> tuple[float, float] | None:
    """The value, and the place value of its last digit. `continental` reads 1.250 as 1,250."""
    digits = re.sub(r"\s", "", digits)
    mark = max(digits.rfind("."), digits.rfind(","))
    if mark < 0:
        return float(digits), 1
    whole, tail = digits[:mark], digits[mark + 1 :]
    other = "," if digits[mark] == "." else "."
    grouped = digits[mark] in whole or (
        len(tail) == 3 and other not in whole and whole != "0" and (digits[mark] == "," or continental)
    )
    if grouped and len(tail) != 3:
        return None  # a date, a version or a list
    whole = whole.replace(",", "").replace(".", "")
    return (float(whole + tail), 1) if grouped else (float(f"{whole}.{tail}"), 10.0 ** -len(tail))


@lru_cache(maxsize=512)  # several checks read one answer, and many traces share one prompt
def read_money(text: str) -> tuple[Money, ...]:
    lowered = text.lower()
    if not any(mark in lowered for mark in _MARKS):
        return ()
    found: list[Money] = []
    for match in _MONEY.finditer(text):
        reached = found[-1].end if found else 0
        if match.start() >= reached:
            found += _figures(text, match, reached)
    for index in range(1, len(found)):
        if _is_range(text, low := found[index - 1], high := found[index]):
            found[index - 1 : index + 1] = replace(low, hedge="over"), replace(high, hedge="under")
    return tuple(found)


def _figures(text: str, match: re.Match[str], reached: int) -> list[Money]:
    """One figure, or both ends of a range that names its currency once."""
    unit = (match["symbol"] or match["unit"]).lower().strip(" -\u00a0\u202f").removeprefix("us ")
    currency = _CURRENCIES.get(unit) or _CURRENCIES.get(unit.removesuffix("s"), unit)
    scale = 0.01 if unit in ("¢", "cent", "cents", "pence") else _scale(match["scale"] or match["scale2"])

    def figure(digits: str, start: int, end: int, scale: float, sign: int = 1) -> Money | None:
        if not (parsed := parse_number(digits, continental=currency == "€" and scale == 1)):
            return None
        hedge = _HEDGE.search(text, max(0, start - 20), start)
        value, place = round(sign * parsed[0] * scale, 6), parsed[1] * scale
        return Money(start, end, text[start:end], value, currency, place, hedge.lastgroup if hedge else "")  # type: ignore[arg-type]

    start, end = match.span()
    digits = match["number"] or match["number2"]
    signed = (
        start > reached and text[start - 1] in "-−" and text[max(0, start - 2) : start - 1] in " \n\t(*_:=|~"
    )
    if not (main := figure(digits, start - signed, end, scale, -1 if signed or match["minus"] else 1)):
        return []
    if match["symbol"] and (other := _RANGE_END.match(text, end)):
        high = figure(other["number"], other.start("number"), other.end(), _scale(other["scale"]))
        if high and other["scale"] and scale == 1 and main.value * _scale(other["scale"]) < high.value:
            main = figure(digits, start, end, _scale(other["scale"])) or main  # $1–2k
        if high and 0 <= main.value < high.value <= 10 * max(main.value, 10):
            return [main, high]
    elif match["unit"] and (other := _RANGE_START.search(text, max(reached, start - 24), start)):
        low = figure(other["number"], *other.span("number"), scale)
        if low and main.value / 10 <= low.value < main.value:
            return [low, main]
    return [main]


def _scale(suffix: str | None) -> float:
    return _SCALES[suffix.strip().casefold()] if suffix else 1


def _is_range(text: str, low: Money, high: Money) -> bool:
    link, lead = text[low.end : high.start], text[max(0, low.start - 16) : low.start].lower()
    return low.value < high.value and (
        link in ("-", "–")
        or (link == " to " and "from" not in lead)
        or (link == " and " and "between" in lead)
    )


def show(value: float, currency: str) -> str:
    return f"{currency}{value:,.2f}".removesuffix(".00")
