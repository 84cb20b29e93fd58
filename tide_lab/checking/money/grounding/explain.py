"""Finds a source or a calculation for each figure, one answer at a time.

With enough amounts to pick from, some calculation gives any number. So the likeliest are tried first, and
the search stops once the chance of a false match is too high.
"""

import re
from collections import defaultdict

from tide_lab.checking.money.amounts import Money, read_money, show
from tide_lab.checking.money.equations import read_equations
from tide_lab.checking.money.grounding import cues
from tide_lab.checking.money.grounding.chance_match import Target
from tide_lab.checking.money.grounding.context import MAX_PAIRED, FigureContext
from tide_lab.checking.money.grounding.lists import Lists
from tide_lab.checking.money.grounding.numbers import numbers_in
from tide_lab.checking.money.grounding.quotes import FEW_AMOUNTS, QuoteFinder
from tide_lab.checking.money.grounding.sources import Sources
from tide_lab.checking.money.itemised import read_itemised
from tide_lab.checking.text import around

MAX_CHANCE = 0.03  # the highest chance of a false match that the search accepts
MAX_CHANCE_UNCUED = 0.01  # for a calculation that the wording does not suggest
MAX_CHANCE_AMONG_FEW = 0.1  # where the agent was given only a handful of amounts

_LABEL = re.compile(r"([A-Za-z]+)[ *:]*:[ *-]*$")
_RECENT = 8000  # characters


class Explainer:
    def __init__(self, sources: Sources, rounding: float) -> None:
        self.sources, self.rounding = sources, rounding
        self.ungrounded: set[float] = set()  # said with no source
        self._known: dict[float, str] = {}  # said with one: the value, and its source or step
        self._earlier: list[float] = []  # the amounts mentioned before this answer, in order
        self._messages: list[str] = []
        self._quotes = QuoteFinder(sources)
        self._lists = Lists(sources)

    def explain(self, user: str, answer: str) -> list[str]:
        """A derivation for each figure of the answer; an empty one where there is none."""
        self._messages += [user, answer]
        self._earlier += [
            v for v, sign in numbers_in(user, True) if (sign or v > 12) and v not in self.ungrounded
        ]
        self._quotes.note_codes(f"{user} {answer}")
        if not (figures := read_money(answer)):
            return []
        self._answer, self._figures = answer, figures
        self._equations = {w.result: w for w in read_equations(answer) if w.right or w.certain}
        self._parts = {part for equation in self._equations.values() for part in equation.operands}
        self._totals = {listed.total: listed for listed in read_itemised(answer)}
        self._summed = {i: t for t, listed in self._totals.items() if listed.right for i in listed.items}
        self._places = {money: at for at, money in enumerate(figures)}
        targets = {money: Target(money, self.rounding) for money in figures}
        self._found = found = {money: self._quoted(money, targets[money]) for money in figures}
        for _ in range(2):  # a total may stand before its parts
            missing = [money for money in figures if not found[money]]
            for money in missing:
                target = targets[money]
                found[money] = (
                    self._shown(money, target) or self._repeat(money, target) or self._step(money, target)
                )
            if not any(found[money] for money in missing):
                break
        self._earlier += [abs(money.value) for money in figures if found[money]]
        self.ungrounded |= {abs(money.value) for money in figures if not found[money]}
        return list(found.values())

    def _quoted(self, money: Money, target: Target) -> str:
        amount = self._quotes.find(money, target, self._answer)
        return self._accept(money, target, amount.value, amount.origin) if amount else ""

    def _shown(self, money: Money, target: Target) -> str:
        equation = self._equations.get(money)
        if equation and equation.right and all(self._found[operand] for operand in equation.operands):
            return self._accept(money, target, abs(equation.value), equation.shown)
        listed = self._totals.get(money)
        if not equation and listed and listed.right and all(self._found[item] for item in listed.items):
            return self._accept(money, target, abs(listed.value), listed.shown)
        return ""

    def _repeat(self, money: Money, target: Target) -> str:
        fits = [value for value in self._known if target.fits(value)]
        value = min(fits, key=lambda value: abs(value - target.value), default=None)
        return "" if value is None else self._accept(money, target, value, self._known[value])

    def _step(self, money: Money, target: Target) -> str:
        if money in self._equations:
            return ""  # the answer says how it got this figure, and that did not hold
        context = self._context(money)
        if not target.value and (
            self.sources.found_nothing or cues.nothing_owed(context.wording, self._answer.lower())
        ):
            return f"{money.text} = nothing found or owed"
        tried: list[float] = []
        few = len(self.sources.amounts) <= FEW_AMOUNTS
        for uncued in (False, True):
            for candidates in context.candidate_steps(uncued):
                near = [
                    s for s in candidates if target.near[0] <= s[0] <= target.near[1] and context.allows(s)
                ]
                tried += [step[0] for step in near]
                chance = target.chance(tried) + (target.one_chance if uncued and not few else 0)
                if near and chance > (
                    MAX_CHANCE_AMONG_FEW if few else MAX_CHANCE_UNCUED if uncued else MAX_CHANCE
                ):
                    return ""
                if fits := [step for step in near if target.fits(step[0])]:
                    value, template, operands = min(
                        fits, key=lambda step: round(abs(step[0] - target.value), 3)
                    )
                    step = template.format(*(show(operand, money.currency) for operand in operands))
                    return self._accept(money, target, value, step)
        return ""

    def _accept(self, money: Money, target: Target, value: float, how: str) -> str:
        self._known.setdefault(value, how)
        if target.is_exactly(value):
            return f"{money.text} = {how}"
        return f"{money.text} ≈ {show(value, money.currency)} = {how}"

    def _context(self, money: Money) -> FigureContext:
        answer = self._answer
        before, after = around(answer, money.start, money.end)
        cell = before.rpartition(" | ")[2] if ":" in before[-4:] else before  # Economy: $90 | Business: $400
        wording = f"{cell} {after.partition(' | ')[0]}".lower()
        if len(before) < 40 and not cues.any_step(wording):
            wording = f"{_heading(answer, money.start).lower()} {wording}"
        at = self._places[money]
        behind, ahead = (
            [m for m in side if self._found[m] and m.currency == money.currency]
            for side in (
                self._figures[max(0, at - MAX_PAIRED) : at][::-1],
                self._figures[at + 1 : at + MAX_PAIRED],
            )
        )
        if behind and behind[0].value < 0:
            wording += " (less the above)"  # a statement's lines: "Voucher: -$50"
        listed = self._totals.get(money)
        labelled = defaultdict(list)
        for other in behind:
            if label := _LABEL.search(answer, max(0, other.start - 40), other.start):
                labelled[label[1].lower()].append(abs(other.value))
        return FigureContext(
            wording=wording,
            passage=answer[: money.end + len(after)],
            recent=" ".join(self._messages[-4:])[-_RECENT:],
            behind=[abs(m.value) for m in behind],
            headline=[
                abs(m.value)
                for m in behind
                if m.start > money.start - len(before) or not self._is_aside(m, money)
            ],
            items=[item.value for item in listed.items] if listed and listed.plain else [],
            labelled=list(labelled.values()),
            ahead=[abs(m.value) for m in ahead],
            earlier=self._earlier[-MAX_PAIRED:][::-1],
            lists=self._lists,
        )

    def _is_aside(self, money: Money, seen_from: Money) -> bool:
        """A part of a sum that the answer shows, or a remark in brackets on another figure."""
        if (total := self._summed.get(money)) and total.start < seen_from.start and self._found[total]:
            return True
        if money in self._equations:
            return False
        line = self._answer[max(0, money.start - 120) : money.start].rpartition("\n")[2]
        return money in self._parts or (
            line.rfind("(") > line.rfind(")")
            and money.currency in line[: line.rfind("(")]
            and ":" not in line[line.rfind("(") :]
        )


def _heading(answer: str, at: int) -> str:
    """The short title, such as "Refunds:", of the list in which this place lies."""
    lines = answer[max(0, at - 400) : at].split("\n")[:-1]
    title = next((line for line in reversed(lines) if line.rstrip(" *").endswith(":") or line[:1] == "#"), "")
    title = title.rpartition(". ")[2]
    return title if len(title.split()) <= 8 else ""
