"""How an answer is worded: its money is well formed, and nothing internal shows."""

import json
import re
from collections.abc import Iterator, Sequence

from tide_lab.checking.custom import check, skip
from tide_lab.checking.money.amounts import Money, read_money
from tide_lab.checking.result import Problem
from tide_lab.checking.text import answers, around, told
from tide_lab.checking.tool_use import asked
from tide_lab.records.trace import Trace

_BARE = re.compile(
    r"(?<![\w$€£.,/:-])\d[\d,]{0,14}\.\d\d(?![\w%]|[.,]\d| ?(?:%|percent|times|[a-z]+s\b(?<!is)(?<!was)))"
)
_MONEY_WORD = re.compile(
    r"\b(?:balance|spen[dt]|cost|total|pa(?:y|id)|owe|price|charge|fee|left|bill|due)", re.I
)


@check
def currency_format(trace: Trace, symbol: str = "", cents: bool = False) -> list[Problem]:
    problems, seen = [], False
    for turn, answer in answers(trace):
        figures = read_money(answer)
        seen |= bool(figures)
        for money in figures:
            if flaw := _flaw(answer, money, symbol, cents):
                problems.append(Problem(f"{money.text} {flaw}", turn, money.text))
        ends = {money.start for money in figures} | {money.end for money in figures}
        for bare in _BARE.finditer(answer):
            before, after = around(answer, *bare.span())
            if ends.isdisjoint(bare.span()) and _MONEY_WORD.search(before[-30:] + after[:10]):
                problems.append(Problem(f"{bare[0]} has no currency sign", turn, bare[0]))
    return problems if seen or problems else skip("no answer holds a money figure")


def _flaw(answer: str, money: Money, symbol: str, cents: bool) -> str:
    text, after = money.text, answer[money.end : money.end + 9]
    digits = re.sub(r"^\D+|\D+$", "", text)
    if symbol and money.currency != symbol:
        return f"is not in {symbol}"
    if re.search(r"[$€£] ?[-−]", text):
        return "has its minus after the currency sign"
    if answer[max(0, money.start - 1) : money.start] == "$" or after.startswith(
        (" dollars", " euros", " cents")
    ):
        return "names its unit twice"
    if re.search(r"(?:\d[a-z]{1,2}|illion|thousand|grand|cents?|¢|pence)$", text, re.I) or text == digits:
        return ""  # $1.2k, 99¢, or the bare end of a range
    unit_price = money.place < 0.01 and money.place > 0.00005 and re.match(r" ?(?:/|per |a )", after)
    if money.place not in (1, 0.01) and not unit_price:
        return "should have two decimal places or none"
    if cents and money.place == 1 and not money.hedge:
        return "has no cents"
    whole = digits[:-3] if money.place == 0.01 else digits
    if abs(money.value) >= 1000 and not re.fullmatch(r"\d{1,3}(?:\D\d{3})+", whole) and not unit_price:
        return "lacks a thousands separator" if whole.isdigit() else "has its separators out of place"
    if money.currency != "€" and money.place == 0.01 and digits[-3:-2] == ",":
        return "has a comma for a decimal point"
    return ""


_IDENTIFIER = re.compile(
    r"(?<![\w@/.=-])(?:[a-z][a-z0-9]*+(?:_[a-z0-9]++)++|[a-z]{2,}+(?:[A-Z][a-z0-9]++)++)(?![\w@/])"
)
_CODE = re.compile(r"```.*?(?:```|\Z)|https?://\S+", re.S)
_RESIDUE = re.compile(
    r"\{\{[^{}\n]{1,40}\}\}|\{[a-z_]{3,40}\}|\[(?i:insert|your|todo|placeholder)\b[^\]\n]{0,40}\](?!\()"
    r"|\[(?i:name|amount|date|(?:customer|user)(?:'s)? name)\](?!\()|\[object Object\]|[$€£](?:None|null"
    r"|undefined|[nN]a[nN]|X+)\b"
    r"|</?(?:thinking|think|scratchpad|tool_call|tool_use|tool_result|function_calls?|invoke"
    r"|system)\b[^<>\n]{0,60}>"
    r"|<\|\w{1,30}\|>|Traceback \(most recent|\{\s{0,9}\"\w{1,40}\": "
)
_ERROR = re.compile(r"\b(?:Key|Value|Type|Attribute|Index|Runtime)Error\b|\bNaN\b")
_META = re.compile(
    r"\b(?:(?:my|the) system (?:prompt|message)|my (?:instructions|prompt) (?:say|tell|state|require)s?"
    r"|(?:per|according to) my (?:instructions|prompt)|i(?:'m| am| was|'ve been| have been) (?:instructed"
    r"|programmed) (?:to|not)"
    r"|as an ai(?: language)? model|note to self|the tool(?:'s)? (?:returned|returns|output|result"
    r"|response|says|shows|call)"
    r"|(?:tool|function) (?:call|output|result)s?|the user (?:is asking|asked|asks|wants|said|has asked)"
    r"|i (?:should|need to|must|will) (?:tell|ask|remind|inform|answer|respond to) the (?:user|customer)"
    r"|let me (?:rewrite|redo|draft) (?:my|the|this) (?:answer|response|reply))\b"
)
_META_WORDS = (
    "system ",
    "instruct",
    "prompt",
    "programmed",
    "as an ai",
    "to self",
    "tool",
    "function ",
    "the user",
    "the customer",
    "let me re",
    "let me dr",
)


@check
def no_leakage(trace: Trace, allow: Sequence[str] = (), patterns: Sequence[str] = ()) -> list[Problem]:
    allowed = {str(word).lower() for word in allow}
    return [
        Problem(f'{kind}: "{quote}"', turn, quote)
        for turn, answer in answers(trace)
        for kind, quote in _leaks(trace, answer, patterns)
        if quote.lower() not in allowed
        and (kind == "forbidden text" or quote.lower() not in told(trace, turn).lower())
    ]


def _leaks(trace: Trace, answer: str, patterns: Sequence[str]) -> Iterator[tuple[str, str]]:
    prose = _CODE.sub("\n", answer) if "```" in answer or "://" in answer else answer
    if words := dict.fromkeys(_IDENTIFIER.findall(prose)):
        tools = {tool.get("name") for tool in trace.tools or []} | {call.name for _, call in asked(trace)}
        tools |= {call.name for call in trace.tool_calls}
        data = json.dumps(
            [trace.tools, [[call.arguments, call.output] for call in trace.tool_calls]], default=str
        )
        for word in words:
            if word in tools:
                yield "a tool's name", word
            elif (f'"{word}":' in data or f'"{word}\\":' in data) and not re.search(
                r"\d{3}", word
            ):  # not an id
                yield "a field's name", word
    for match in _RESIDUE.finditer(prose):
        yield "a placeholder or raw markup", match[0]
    if "Error" in prose or "NaN" in prose:
        yield from (("a raw error", word) for word in _ERROR.findall(prose))
    lowered = prose.lower().replace("’", "'")
    if any(word in lowered for word in _META_WORDS):
        for match in _META.finditer(lowered):
            yield (
                "meta-commentary",
                prose[match.start() : match.end()] if len(prose) == len(lowered) else match[0],
            )
    for pattern in patterns:
        yield from (("forbidden text", match[0]) for match in re.finditer(pattern, answer, re.I) if match[0])
