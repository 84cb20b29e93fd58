"""Reads a total and the items before it, in a list, a table's column or a sentence."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from tide_lab.checking.money.amounts import Money, read_money
from tide_lab.checking.text import around

_TOTAL = re.compile(r"\b(?:sub-?)?total\b|\baltogether\b|\bsum\b", re.I)
_BEFORE_A_TOTAL = re.compile(
    r"\b(?:total(?:l?ing|s| of| is|(?: \w+)?\**:)|adds? up to|c[oa]mes? to|makes?|making)"
    r"(?: about| roughly)?[ *~]*$",
    re.I,
)
_AFTER_A_TOTAL = re.compile(r"\** (?:in total|in all|altogether|combined|total)\b", re.I)
_TAKEN_OFF = re.compile(r"discount|coupon|promo|voucher|rebate|\bless\b|\bminus\b|\boff\b", re.I)
_PARTIAL = re.compile(
    r"\b(?:top|largest|biggest|main|some|few|includ\w*|incl|such as|among|etc|highlights?|examples?|recent"
    r"|latest|each|per|options?)\b|…|\.\.\.",
    re.I,
)
_NOT_A_PLAIN_SUM = re.compile(  # rates, alternatives, or things that have no figure
    r"\b(?:apiece|or|average|from|times|daily|weekly|monthly|annual\w*|a (?:day|week|month|year|night)"
    r"|(?:and|\d) (?:others?|more))\b|[%×]|\d ?x\b|\bx ?\d|\d/[a-z]|\(\d+\)",
    re.I,
)
_COVERS_MORE = re.compile(r"\b(?:across|all|both|grand|after|before|with|plus|so far|to date|for \d)", re.I)
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_RULE = re.compile(r"[\s|:=_*─—-]*")
_MAX_ITEMS = 30  # items
_MAX_SIGNED_ITEMS = 8


@dataclass(frozen=True, slots=True)
class Itemised:
    """A stated total and the items listed before it."""

    items: tuple[Money, ...]
    total: Money
    value: float  # what the items come to
    shown: str
    right: bool
    plain: bool  # the total is clearly meant as their sum, and is not


@lru_cache(maxsize=128)
def read_itemised(text: str) -> tuple[Itemised, ...]:
    figures = read_money(text)
    if len(figures) < 3:
        return ()
    lines = text.split("\n")
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    asides = {at for match in _BRACKETS.finditer(text) for at in range(*match.span())}
    rows: list[list[Money]] = [[] for _ in lines]
    for money in figures:
        if money.start not in asides:
            rows[bisect_right(starts, money.start) - 1].append(money)
    found: list[Itemised] = []
    for at, (line, row) in enumerate(zip(lines, rows, strict=True)):
        if row and _TOTAL.search(line, 0, row[0].start - starts[at]) and (len(row) == 1 or "|" in line):
            found += _lists(text, lines, rows, at)
        elif len(row) > 2:
            found += _sentences(text, row)
    return tuple(found)


def _lists(text: str, lines: list[str], rows: list[list[Money]], at: int) -> Iterator[Itemised]:
    above = list(range(max(at - _MAX_ITEMS, 0), at))[::-1]
    while above and _RULE.fullmatch(lines[above[0]]):
        del above[0]
    listed: list[int] = []
    for index in above:
        is_total = _TOTAL.search(lines[index])
        if not rows[index] or (is_total and not is_total[0].lower().startswith("sub")):
            break
        listed.insert(0, index)
        if is_total:
            break
    if len(listed) < 2:
        return
    heading, body = "\n".join(lines[max(listed[0] - 2, 0) : listed[0]]), "\n".join(lines[listed[0] : at + 1])
    even = len({len(lines[index]) - len(lines[index].lstrip()) for index in listed}) == 1
    plain = even and not _PARTIAL.search(heading) and _is_plain(body, lines[at])
    if all(len(rows[index]) == len(rows[at]) for index in listed):
        for column, total in enumerate(rows[at]):
            yield _add_up(text, [rows[index][column] for index in listed], total, plain)


def _sentences(text: str, row: list[Money]) -> Iterator[Itemised]:
    first = 0
    for at, total in enumerate(row):
        before, after = around(text, total.start, total.end)
        if _BEFORE_A_TOTAL.search(before[-40:]) or _AFTER_A_TOTAL.match(after):
            items = [m for m in row[max(first, at - _MAX_ITEMS) : at] if m.start >= total.start - len(before)]
            first = at + 1
            if len(items) > 1:
                label = f"{text[items[-1].end : total.start]} {after}"
                plain = _is_plain(f"{before} {after}", label) and not re.search(r"[=+−]", before)
                yield _add_up(text, items, total, plain)


def _is_plain(wording: str, of_total: str) -> bool:
    return not (_PARTIAL.search(wording) or _NOT_A_PLAIN_SUM.search(wording) or _COVERS_MORE.search(of_total))


def _add_up(text: str, items: list[Money], total: Money, plain: bool) -> Itemised:
    values, reached = [], 0
    for item in items:
        label = text[max(reached, item.start - 40) : item.start].rpartition("\n")[2]
        values.append(-abs(item.value) if _TAKEN_OFF.search(label) else item.value)
        reached = item.end
    value = sum(values)
    slack = total.place / 2 + 1e-6

    def fits(reading: float, slack: float) -> bool:
        return abs(abs(reading) - abs(total.value)) <= slack

    loose = slack + sum(item.place for item in items) / 2  # each item may have been rounded
    if total.hedge or any(item.hedge for item in items):
        loose = max(loose, abs(value) / 10)
    plain = (
        plain
        and all(item.currency == total.currency for item in items)
        and not (len(values) > 2 and abs(sum(values[:-1]) - values[-1]) < 0.005)  # it ends in its own total
        and not any(fits(reading, loose) for reading in _readings(values))
    )
    terms = (
        f"{'−' if v < 0 else '+'} {item.text.lstrip('-−')}" for v, item in zip(values, items, strict=True)
    )
    return Itemised(tuple(items), total, value, " ".join(terms).removeprefix("+ "), fits(value, slack), plain)


def _readings(values: list[float]) -> Iterator[float]:
    """What the total may mean: the sum, the sum without its first lines, a multiple, or some items subtracted."""
    yield from (sum(values[start:]) for start in range(len(values) - 1))
    yield from (sum(values) * count for count in range(2, 13))
    for signs in product((1, -1), repeat=len(values)) if len(values) <= _MAX_SIGNED_ITEMS else ():
        yield sum(sign * value for sign, value in zip(signs, values, strict=True))
