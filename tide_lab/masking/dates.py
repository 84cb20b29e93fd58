"""Whole dates in their usual spellings, so that a birth date is known however it is written."""

import re
from collections.abc import Iterator
from typing import Any

from tide_lab.masking.words import MONTHS

_NUMBER = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:19|20)\d\d|['’]\d\d)"
_IN_DIGITS = re.compile(
    r"(?=\d)(?<![\d.])(?:(?:19|20)\d\d([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)?\d\d"
    r"|(?:19|20)\d\d[01]\d[0-3]\d)(?!\d)"
)
_IN_WORDS = re.compile(
    rf"\b(?=[\djfmasond])(?:{_MONTH}\.? {{1,2}}(?:the )?{_DAY}(?:, {{0,2}}| of | ){_YEAR}"
    rf"|{_DAY}(?: of |\. |[ /-])?{_MONTH}(?:\.?,? {_YEAR}|[/-]?(?:19|20)?\d\d(?<![a-z]\d\d))"
    rf"|(?:19|20)\d\d[ /-]{_MONTH}[ /-]{_DAY})(?!\d)",
    re.IGNORECASE | re.ASCII,
)
_IN_PYTHON = re.compile(
    r"\b(?:datetime\.)?date(?:time)?\(((?:19|20)\d\d), ?(\d\d?), ?(\d\d?)(?:, ?\d{1,6}){0,4}(?:\)|(?=, tz))"
)
_ANY_MONTH = re.compile("|".join(_NUMBER))
_PART = re.compile("year|month|day|y|m|d|yyyy|mm|dd", re.IGNORECASE)
YEARLESS = rf"(?:{_MONTH}\.? {_DAY}|{_DAY} (?:of )?{_MONTH}|\d\d?/\d\d?)"


def find_dates(text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each date with its readings: 04/05/1990 has two, and the month comes first in the likelier."""
    for match in _IN_DIGITS.finditer(text):
        parts = re.split("[-/.]", match[0])
        a, b, c = parts if len(parts) == 3 else (match[0][:4], match[0][4:6], match[0][6:])
        if len(a) == 4:
            readings = [(a, b, c)]
        else:
            readings = [(c, b, a), (c, a, b)] if "." in match[0] else [(c, a, b), (c, b, a)]
        if keys := tuple(key for reading in readings for key in _keys(*reading)):
            yield match.start(), match.end(), keys
    for match in _IN_PYTHON.finditer(text) if "(" in text else ():
        if keys := _keys(*match.groups()):
            yield match.start(), match.end(), keys
    if _ANY_MONTH.search(text.lower()):
        for match in _IN_WORDS.finditer(text):
            first, last = re.findall(r"\d+", match[0])
            year, day = (first, last) if len(first) == 4 else (last, first)
            month = _NUMBER[_ANY_MONTH.findall(match[0].lower())[0]]
            if keys := _keys(year, str(month), day):
                yield match.start(), match.end(), keys


def joined_date(parts: Any) -> str:
    """The date in {"day": 7, "month": 3, "year": 1988} or [1988, 3, 7]; empty if this is not one."""
    if isinstance(parts, dict):
        named = {str(key)[:1].lower(): part for key, part in parts.items() if _PART.fullmatch(str(key))}
        parts = [named[letter] for letter in "ymd" if named.get(letter)]
    elif not isinstance(parts, list) or len(parts) != 3:
        return ""
    numbers = [str(_NUMBER.get(str(part)[:3].lower(), part)) for part in parts]
    is_date = len(numbers) > 1 and all(number.isdigit() and len(number) <= 4 for number in numbers)
    return "-".join(numbers) if is_date else ""


def _keys(year: str, month: str, day: str) -> tuple[str, ...]:
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return ()
    years = (year,) if len(year) == 4 else ("19" + year, "20" + year)
    return tuple(f"{full}-{int(month):02}-{int(day):02}" for full in years)
