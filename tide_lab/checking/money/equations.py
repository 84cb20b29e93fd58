"""Reads the sums that an answer shows: "$40 + $25 = $65", "2 bags × $50 = $100", "$65 ($40 + $25)"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tide_lab.checking.money.amounts import NUMBER, Money, parse_number, read_money

_TOKEN = re.compile(
    rf"(?P<number>(?<![\w.,:]){NUMBER}(?:\s?%(?: of\b)?|(?![^\Wx]|:\d|x\w)))"
    r"|(?P<equals>[=≈]|\b(?:equals|makes|comes to)\b)"
    r"|(?P<says>\b(?:is|are|(?:would|will) be|gives(?: you)?|leaves(?: you)?(?: with)?|totals|adds up to)"
    r"(?= (?:about |roughly |just )?[*~]{0,3}\Z))"
    r"|(?P<op>[+−×÷]|(?<![^\W\d])[-–]|[-–](?![^\W\d])|(?<!\*)(?:(?<= )\*(?= )|(?<=[\d)])\*(?=[\d$€£(]))"
    r"|/(?= ?[\d$€£(])|(?<![^\W\d])x(?![^\W\d])|\\times|\b(?:plus|minus|times|divided by)\b)"
    r"|(?P<open>\()|(?P<close>\))|(?P<stop>[:;,!?|→<>]|\.(?!\w))|(?P<word>\w[\w'’-]*)",
    re.I,
)
_OPS = {"−": "-", "–": "-", "minus": "-", "plus": "+", "×": "*", "x": "*", "times": "*", "\\times": "*"}
_OPS |= {"÷": "/", "divided by": "/"}
_HAS_OPERATOR = re.compile(r"[=≈+×*÷/−]|\d x |\d - |equals|makes|comes to|plus|minus|times|divided|% of")
_OPENS_CLAUSE = re.compile(r"(?:^|[.:;!?—•-]|\b(?:so|then))[\s*,(]*(?:(?:the|your|that) )?\Z", re.I)
_COMPARES = re.compile(
    r"\** (?:more|less|over|under|above|below|short|shy|cheaper|higher|lower|off|away|too|past|beyond|extra)\b"
)
_LABEL = 4  # words that may stand between the parts of a sum
_MAX_TOKENS = 80  # tokens in one sum


class Token(NamedTuple):
    kind: str
    start: int
    end: int
    text: str = ""
    value: float = 0
    money: Money | None = None


@dataclass(frozen=True, slots=True)
class Equation:
    """A calculation written out in an answer, with the result that the answer gives for it."""

    start: int
    end: int
    operands: tuple[Money, ...]
    result: Money
    value: float  # what the sum really comes to
    shown: str  # the sum without its labels
    right: bool
    certain: bool  # False: it may not have been meant as an equation


@lru_cache(maxsize=128)
def read_equations(text: str) -> tuple[Equation, ...]:
    lines: dict[int, list[Money]] = {}
    start = reached = 0
    for money in read_money(text):
        start = max(start, text.rfind("\n", reached, money.start) + 1)
        reached = money.start
        lines.setdefault(start, []).append(money)
    found: list[Equation] = []
    for start, figures in lines.items():
        end = stop if (stop := text.find("\n", start)) >= 0 else len(text)
        if len(figures) > 1 and _HAS_OPERATOR.search(text[start:end].replace("**", "")):
            found += _equations(text, _tokens(text, start, end, figures))
    return tuple(found)


def _tokens(text: str, start: int, end: int, figures: list[Money]) -> list[Token]:
    tokens: list[Token] = []
    words = 0
    for money in [*figures, None]:
        for match in _TOKEN.finditer(text, start, money.start if money else end):
            kind, said = match.lastgroup or "", match[0].lower()
            if kind == "says" and not _ends_a_sum(tokens):
                kind = "word"
            words = words + 1 if kind == "word" else 0
            if kind == "number" and (parsed := parse_number(said.rstrip("% of"))):
                tokens.append(Token("percent" if "%" in said else kind, *match.span(), said, parsed[0]))
                if said.endswith("of"):
                    tokens[-1:] = tokens[-1]._replace(text=said[:-3]), Token("op", *match.span(), "*")
            elif kind == "close" and (label := _label_length(tokens)):
                del tokens[-label:]
            elif kind != "word" or words > _LABEL:
                tokens.append(Token(kind, *match.span(), _OPS.get(said, said)))
        if money:
            if (
                money.value < 0 and not words and tokens and tokens[-1].kind in ("number", "close")
            ):  # $90 -$84
                tokens.append(Token("op", money.start, money.start, "-"))
                tokens.append(Token("number", money.start, money.end, money.text[1:], -money.value, money))
            else:
                tokens.append(Token("number", money.start, money.end, money.text, money.value, money))
            start, words = money.end, 0
    return tokens


def _ends_a_sum(tokens: list[Token]) -> bool:
    return [token.kind for token in tokens[-2:]] in (["op", "number"], ["op", "percent"], ["number", "close"])


def _label_length(tokens: list[Token]) -> int:
    """How many tokens belong to a bracket that is closing and holds a mere label, such as "(May 20)"."""
    for length, token in enumerate(reversed(tokens[-8:]), 1):
        if token.kind == "open":
            return (
                0
                if length == 2 and tokens[-1].kind == "number" and tokens[-3:-2] and tokens[-3].kind == "op"
                else length
            )
        if token.money or token.kind in ("close", "equals") or token.text in ("+", "*"):
            break
    return 0


def _equations(text: str, tokens: list[Token]) -> Iterator[Equation]:
    for at, token in enumerate(tokens[:-1]):
        if token.kind not in ("equals", "says", "open"):
            continue
        before, after = tokens[max(0, at - _MAX_TOKENS) : at], tokens[at + 1 : at + _MAX_TOKENS]
        if token.kind == "says":
            yield from _in_words(text, before, after[0].money)
        elif token.kind == "equals":
            sums = _sums(before)
            ahead = _longest(after)
            if sums and (result := after[0].money):
                readings = [_equation(part, value, result, token.text == "≈") for part, value in sums]
                rewritten = ahead and any(abs(ahead[1] - value) < 0.011 for _, value in sums)  # a + b = c + d
                best = next((reading for reading in readings if reading.right), None)
                if best or not rewritten:
                    yield best or readings[0]
            elif not sums and ahead and before and (result := before[-1].money):  # $65 = $40 + $25
                goes_on = _kind_at(after, len(ahead[0])) == "equals"
                if not goes_on:
                    yield _equation(*ahead, result, token.text == "≈")
        elif token.kind == "open" and before and (result := before[-1].money) and (ahead := _longest(after)):
            part = ahead[0]
            if _kind_at(after, len(part)) == "close":
                bare = not re.search(r"[^\W\dx]|[-–/]", text[result.end : after[len(part)].start])
                yield _equation(*ahead, result, False, certain=bare)


def _sums(tokens: list[Token]) -> list[tuple[list[Token], float]]:
    """Each sum with which the tokens may end, the longest first."""
    return [(tokens[i:], value) for i in _starts(tokens) if (value := _whole(tokens[i:])) is not None]


def _in_words(text: str, before: list[Token], result: Money | None) -> Iterator[Equation]:
    """Reads "$40 plus $25 is $65". It is certain only at the start of a clause, unlike "the tax on $40 plus…"."""
    if result and not _COMPARES.match(text, result.end) and (sums := _sums(before)):
        part, value = sums[0]
        lead = text[max(0, part[0].start - 24) : part[0].start].rpartition("\n")[2]
        is_range = len(part) == 3 and text[part[1].start] in "-–" and part[0].value < part[2].value
        certain = bool(_OPENS_CLAUSE.search(lead)) and not is_range
        yield _equation(part, value, result, False, certain)


def _kind_at(tokens: list[Token], at: int) -> str:
    return tokens[at].kind if 0 <= at < len(tokens) else ""


def _starts(tokens: list[Token]) -> Iterator[int]:
    """Where a sum may begin: not after an operator, except a dash that only ends a label."""
    for index, token in enumerate(tokens):
        ends_label = index and tokens[index - 1].text == "-" and (index < 2 or not tokens[index - 2].money)
        if token.kind in ("number", "percent", "open") and (
            _kind_at(tokens, index - 1) != "op" or ends_label
        ):
            yield index


def _equation(part: list[Token], value: float, result: Money, rough: bool, certain: bool = True) -> Equation:
    operands = tuple(token.money for token in part if token.money)
    slack = result.place / 2 if result.value % 1 or result.place >= 1 else 0.005
    if any(token.text == "/" for token in part):
        slack = result.place  # a share may be rounded down
    if rough or result.hedge or any(money.hedge == "about" for money in operands):
        slack = max(slack, abs(value) / 10)
    right = abs(abs(value) - abs(result.value)) <= slack + 1e-6
    signs = {"-": "−", "*": "×", "/": "÷"}
    shown = " ".join(signs.get(t.text, t.text) for t in part).replace("( ", "(").replace(" )", ")")
    start, end = min(part[0].start, result.start), max(part[-1].end, result.end)
    return Equation(start, end, operands, result, value, shown, right, certain)


def _longest(tokens: list[Token]) -> tuple[list[Token], float] | None:
    """The longest sum with which the tokens begin."""
    try:
        value, length = _sum(tokens, 0)
    except (IndexError, ValueError, ZeroDivisionError):
        return None
    part = tokens[:length]
    return (part, value) if any(t.kind == "op" for t in part) and any(t.money for t in part) else None


def _whole(tokens: list[Token]) -> float | None:
    found = _longest(tokens)
    return found[1] if found and len(found[0]) == len(tokens) else None


def _sum(tokens: list[Token], at: int) -> tuple[float, int]:
    total, at = _product(tokens, at)
    while at < len(tokens) and tokens[at].text in ("+", "-"):
        term, end = _product(tokens, at + 1)
        if end == at + 2 and tokens[at + 1].kind == "percent":  # $80 + 20%
            term *= total
        total, at = total + term if tokens[at].text == "+" else total - term, end
    return total, at


def _product(tokens: list[Token], at: int) -> tuple[float, int]:
    total, at = _factor(tokens, at)
    while at < len(tokens) and tokens[at].text in ("*", "/"):
        factor, end = _factor(tokens, at + 1)
        total, at = total * factor if tokens[at].text == "*" else total / factor, end
    return total, at


def _factor(tokens: list[Token], at: int) -> tuple[float, int]:
    token = tokens[at]
    if token.kind == "open":
        value, at = _sum(tokens, at + 1)
        if tokens[at].kind == "close":
            return value, at + 1
    elif token.kind in ("number", "percent"):
        return token.value / (100 if token.kind == "percent" else 1), at + 1
    raise ValueError("not a sum")
