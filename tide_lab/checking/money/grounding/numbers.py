"""Numbers in free text that may be money, though they lack a sign: "my budget is 500", "fifty bucks"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tide_lab.checking.money.amounts import NUMBER, parse_number, read_money

MONEY_WORD = re.compile(
    r"amount|price|cost|balance|fee|charge|spen[dt]|paid|income|refund|usd|eur|gbp|dollar|fare|cents"
)
_BARE = re.compile(
    rf"(?=\d)(?<![\w.,/#])(?<!\d[:-])(?<![A-Za-z]-){NUMBER}(?:k\b)?(?![\w/]|[:.-]\d| ?%| ?percent)"
)
_MONTHS = r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOT_MONEY_BEFORE = re.compile(
    rf"\b(?:(?:{_MONTHS})[a-z]*\.?(?: \d\d?(?:st|nd|rd|th)?,)?|ending(?: in| with)?|id|number|no\.|flight"
    rf"|option|order|zip)(?: is)?\W{{1,3}}$",
    re.I,
)
_NOT_MONEY_AFTER = re.compile(
    rf" ?(?:[ap]\.?m\b|percent|people|(?:{_MONTHS})\b|(?!is\b|was\b|plus\b|this\b|as\b|less\b)[a-z]+s\b)",
    re.I,
)
_PERCENT = re.compile(r"(?<![\w.])(\d{1,3}(?:\.\d{1,4})?) ?(?:%|percent)")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(_SMALL.split())}
WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SPELT = re.compile(
    rf"\b(?:(?:{'|'.join(WORDS)}|a|hundred(?: and)?|thousand(?: and)?)[ -]){{1,8}}(?:dollars?|bucks|euros?"
    r"|pounds|quid|grand)\b"
)


@lru_cache(maxsize=512)
def numbers_in(text: str, bare: bool) -> tuple[tuple[float, str], ...]:
    """Money figures, and numbers that may be money. Unless `bare`, those need decimals or a money word."""
    figures = read_money(text)
    found = [(abs(money.value), money.currency) for money in figures]
    inside = {place for money in figures for place in range(money.start, money.end)}
    for match in _BARE.finditer(text):
        start, end = match.span()
        before, said = text[max(0, start - 24) : start], match[0]
        if start in inside or _NOT_MONEY_BEFORE.search(before):
            continue
        if said.count(",") and not re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?k?|[\d.]+,\d\d", said):
            found += [(float(cell), "") for cell in said.split(",") if re.fullmatch(r"\d+(?:\.\d+)?", cell)]
        elif (parsed := parse_number(said.rstrip("k"))) and (
            parsed[1] == 0.01
            or text.startswith(" pounds", end)
            or ((bare or MONEY_WORD.search(before.lower())) and not _NOT_MONEY_AFTER.match(text, end))
        ):
            scale = 1000 if said[-1] == "k" else 0.01 if "cents" in before[-10:].lower() else 1
            found.append((parsed[0] * scale, ""))
    return tuple(dict.fromkeys([*found, *((value, "") for value in _spelt(text.lower()))]))


def _spelt(text: str) -> Iterator[float]:
    if not any(word in text for word in ("dollar", "bucks", "euro", "pounds", "quid", "grand")):
        return
    for match in _SPELT.finditer(text):
        total = part = 0
        for word in re.split("[ -]", match[0]):
            if word in ("thousand", "grand"):
                total, part = total + (part or 1) * 1000, 0
            else:
                part = (part or 1) * 100 if word == "hundred" else part + WORDS.get(word, 0)
        yield total + part or 1


def percentages(text: str) -> list[float]:
    return [float(number) for number in _PERCENT.findall(text)] if "%" in text or "percent" in text else []
