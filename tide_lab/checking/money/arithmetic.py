"""Checks the arithmetic in an answer: equations, totals of lists, and claims that an amount rose or fell."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from tide_lab.checking.custom import check, skip
from tide_lab.checking.money.amounts import Money, read_money, show
from tide_lab.checking.money.equations import read_equations
from tide_lab.checking.money.grounding.figures import find_figures
from tide_lab.checking.money.itemised import read_itemised
from tide_lab.checking.result import Problem
from tide_lab.checking.text import answers, around
from tide_lab.records.trace import Trace

_UP = (
    r"up|rose|risen|ris(?:es?|ing)|increas(?:e[sd]?|ing)|gr[eo]wn?|grows|jump(?:ed|s)?|climb(?:ed|s)?"
    r"|rais(?:e[sd]?|ing)"
)
_DOWN = (
    r"down|f[ae]ll(?:en|s|ing)?|drop(?:ped|s|ping)?|decreas(?:e[sd]?|ing)|declin(?:e[sd]?|ing)"
    r"|reduc(?:e[sd]?|ing|tion)|shr[aui]nk|dipped|lowered|cut"
)
_MOVE = re.compile(
    rf"\b(?<!set )(?<!add )(?<!adds )(?<!made )(?<!pick )(?<!top )(?<!sign )(?:(?P<up>{_UP})"
    rf"|(?P<down>{_DOWN}))\b"
    r"(?: \w+ly)?(?:,? (?:by |of )?(?:about )?(?P<by>[$€£][\d,.]*\d|[\d.]+%))?,? \(?(?P<word>from"
    r"|to) (?:about |around )?$",
    re.I,
)
_WHEN = r"(?: (?:in|on|last|this|a|per) \w+(?: ago)?| today| now)?"
_TO = re.compile(rf"{_WHEN} (?:to|→) (?:about |around |just )?", re.I)
_FROM = re.compile(rf"{_WHEN},? \(?from (?:about |around )?", re.I)
_NOW_AND_THEN = re.compile(
    rf"{_WHEN}[ ,(—–]*(?:which is |that's )?(?:(?P<up>up)|down) (?:[\d.]+% )?from (?:\w+ \w+['’]s )?",
    re.I,
)
_THAN = re.compile(r",? (?:which )?is (?:(?P<up>more|higher|greater)|less|lower) than (?:your |the )?", re.I)
_RATE = re.compile(r" ?(?:/|a |an |per |each|daily|weekly|monthly|yearly|annually)")


@check
def arithmetic(trace: Trace) -> list[Problem]:
    """Fails on a wrong sum or a wrong direction of change. Skips a trace that shows neither."""
    problems, seen = [], False
    sourced = cache(lambda: {(f.turn, f.start) for f in find_figures(trace) if f.grounded})
    for turn, answer in answers(trace):
        for equation in read_equations(answer):
            seen |= equation.certain or equation.right
            if equation.certain and not equation.right:
                true = show(abs(equation.value), equation.result.currency)
                detail = f"{equation.shown} is {true}, not {equation.result.text}"
                problems.append(Problem(detail, turn, answer[equation.start : equation.end]))
        results = {
            equation.result for equation in read_equations(answer) if equation.certain or equation.right
        }
        for listed in read_itemised(answer):
            seen |= listed.right
            # A total that has a source of its own may count more than the list shows.
            if listed.plain and listed.total not in results and (turn, listed.total.start) not in sourced():
                seen, total = True, listed.total
                detail = f"{listed.shown} is {show(abs(listed.value), total.currency)}, not {total.text}"
                problems.append(Problem(detail, turn, answer[listed.items[0].start : total.end]))
        for wrong, start, end in _directions(answer):
            seen = True
            if wrong:
                problems.append(Problem(f'"{answer[start:end]}": {wrong}', turn, answer[start:end]))
    return problems if seen else skip("no answer shows a sum or a change")


def _directions(answer: str) -> Iterator[tuple[str, int, int]]:
    """Each claim that one amount is above or below another: what is wrong with it, if anything, and its span."""
    figures = read_money(answer)
    for index, (first, second) in enumerate(pairwise(figures)):
        link = answer[first.end : second.start].replace("*", "")
        if len(link) > 50 or "\n" in link or first.currency != second.currency:
            continue
        if (forward := _TO.fullmatch(link)) or _FROM.fullmatch(link):
            before = around(answer, first.start, first.end)[0][-60:]
            move = _MOVE.search(before.replace("*", ""))
            if move and move["word"].lower() == ("from" if forward else "to") and move[0].lower() != "up to ":
                old, new = (first, second) if forward else (second, first)
                start = first.start - len(before) + before.rfind(move["up"] or move["down"])
                yield _wrong(old, new, bool(move["up"]), move["by"]), start, second.end
        elif claim := _NOW_AND_THEN.fullmatch(link) or _THAN.fullmatch(link):
            is_change = link.startswith((" up", " down"))  # "$30 up from $60" gives the change, not the level
            is_old = index and _TO.fullmatch(answer[figures[index - 1].end : first.start])
            if not (is_change or is_old or _RATE.match(answer, second.end)):
                yield _wrong(second, first, bool(claim["up"]), None), first.start, second.end


def _wrong(old: Money, new: Money, up: bool, by: str | None) -> str:
    change = new.value - old.value
    if old.value < 0 and new.value < 0:
        return ""  # a debt that grows is said to go either way
    if change == 0 or (change > 0) != up:
        return f"{new.text} is not {'above' if up else 'below'} {old.text}"
    if by and not (old.hedge or new.hedge):
        if by.endswith("%"):
            true = abs(change / old.value) * 100 if old.value else None
            if true and by.count(".") < 2 and by != ".%" and abs(true - float(by[:-1])) > max(1, true / 10):
                return f"the change is {true:.0f}%"
        elif (said := read_money(by)) and abs(said[0].value - abs(change)) > max(
            said[0].place, old.place, new.place
        ):
            return f"the change is {show(abs(change), new.currency)}"
    return ""
