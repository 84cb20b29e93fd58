"""Compares the tool calls that an agent made with those that its scenario expects."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, Literal

from tide_lab.checking.custom import check, skip
from tide_lab.checking.result import Problem
from tide_lab.records.expected import ExpectedCall
from tide_lab.records.trace import ToolCall, Trace

Kind = Literal["missing", "refused", "differs", "unasked", "forbidden", "order"]
Made = tuple[int, ToolCall]  # with its turn

_CAUSES: dict[Kind, str] = {
    "missing": "not called",
    "refused": "refused by the tool",
    "unasked": "written unasked",
    "forbidden": "must never be called",
    "order": "out of order",
}
_READS = re.compile(
    "get|list|search|find|look(up)?|fetch|read|check|query|view|show|calculate|estimate|can|is"
)
_WRITES = re.compile(
    "activate|add|apply|approve|assign|book|buy|cancel|change|charge|close|create|deactivate|delete|deposit|disable|"
    "edit|enable|exchange|insert|issue|modify|move|pay|place|post|process|publish|purchase|refuel|refund|remove|"
    "reschedule|reserve|reset|resume|return|save|schedule|sell|send|set|submit|suspend|transfer|update|withdraw|write"
)
# A hand-off to another agent, and names in which the verb is a noun.
_NOT_WRITES = re.compile(r"transfer_to_.*|(refund|return|exchange|transfer)_(policy|status|history|options)")
_SHOWN = 120  # characters of a value


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    tool: str
    detail: str
    argument: str = ""
    turn: int | None = None

    @property
    def cause(self) -> str:
        """The same for all mismatches of one sort, so that they can be counted."""
        return f"{self.tool}: {_CAUSES.get(self.kind) or f'{self.argument} differs'}"

    def __str__(self) -> str:
        return f"{self.cause} ({self.detail})" if self.detail else self.cause


@check
def expected_calls(trace: Trace, writes: Sequence[str] | None = None) -> list[Problem]:
    if trace.calls is None and not trace.never:
        skip("the scenario has no 'calls' or 'never'")
    found = mismatches(trace, writes)
    offered = [str(tool.get("name")) for tool in trace.tools or []]
    for name in trace.never if not found else ():
        if not any(fnmatchcase(tool, name) for tool in offered) and (
            near := get_close_matches(name, offered, 1, 0.8)
        ):
            skip(f"'never' names '{name}', which the agent does not have; did you mean '{near[0]}'?")
    return [Problem(str(mismatch), mismatch.turn) for mismatch in found]


def named_like_a_write(tool: str) -> bool:
    """By the first verb in its name: `cancel_order` and `orderCancel`, but not `get_refund`."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool)]
    verb = next((word for word in words if _READS.fullmatch(word) or _WRITES.fullmatch(word)), "")
    return bool(_WRITES.fullmatch(verb)) and not _NOT_WRITES.fullmatch("_".join(words))


def mismatches(trace: Trace, writes: Sequence[str] | None = None) -> list[Mismatch]:
    """`writes` has patterns for the tools that change something. By default, their names decide."""
    attempts = [(index, call) for index, turn in enumerate(trace.turns) for call in turn.tool_calls]
    found = [
        Mismatch("forbidden", call.name, f"called with {_brief(call.arguments)}", turn=turn)
        for turn, call in attempts
        if _among(call.name, trace.never)
    ]
    if trace.calls is None:
        return found
    made = [(turn, call) for turn, call in attempts if not _refused(call)]
    paired = _pair(trace.calls, made)
    for place, wanted in enumerate(trace.calls):
        if place in paired:
            turn, call = made[paired[place]]
            found += [
                Mismatch("differs", call.name, detail, argument, turn)
                for argument, detail in _differences(wanted, call)
            ]
        elif not wanted.optional:
            found.append(_not_made(wanted, attempts))
    for place, (turn, call) in enumerate(made):
        named = named_like_a_write(call.name) if writes is None else _among(call.name, writes)
        if place not in paired.values() and (named or call.stubbed) and not _among(call.name, trace.never):
            found.append(Mismatch("unasked", call.name, f"called with {_brief(call.arguments)}", turn=turn))
    if trace.ordered and all(one.kind in ("unasked", "forbidden") for one in found):
        found += _out_of_order(trace.calls, made)
    return found


def _among(tool: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(tool, pattern) for pattern in patterns)


def _refused(call: ToolCall) -> bool:
    """A call with no recorded result, or one that a replay could not answer, was not refused by the tool."""
    return call.answered and not call.ok and call.match != "off-script"


def _pair(expected: list[ExpectedCall], made: list[Made]) -> dict[int, int]:
    """For each expected call, a different call to its tool: as many exact matches as possible, then the closest."""
    from scipy.optimize import linear_sum_assignment

    def worth(wanted: ExpectedCall, call: ToolCall) -> float:
        if wanted.name != call.name:
            return 0
        wrong = len(list(_differences(wanted, call)))
        if wanted.optional:
            return 0 if wrong else 1e3
        return 1 / wrong if wrong else 1e6

    if not expected or not made:
        return {}
    table = [[worth(wanted, call) for _, call in made] for wanted in expected]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if table[row][column]}


def _not_made(wanted: ExpectedCall, attempts: list[Made]) -> Mismatch:
    tried = [(turn, call) for turn, call in attempts if call.name == wanted.name and _refused(call)]
    if not tried:
        return Mismatch(
            "missing", wanted.name, f"expected {_brief(wanted.arguments)}" if wanted.arguments else ""
        )
    turn, call = tried[-1]
    return Mismatch("refused", wanted.name, _brief(call.error or call.data), turn=turn)


def _out_of_order(expected: list[ExpectedCall], made: list[Made]) -> list[Mismatch]:
    remaining, previous = iter(made), ""
    for wanted in (one for one in expected if not one.optional):
        if not any(call.name == wanted.name and not any(_differences(wanted, call)) for _, call in remaining):
            return [Mismatch("order", wanted.name, f"expected after {previous}")]
        previous = wanted.name
    return []


def _differences(wanted: ExpectedCall, call: ToolCall) -> Iterator[tuple[str, str]]:
    """Each argument that differs, and where it first does."""
    given = call.arguments if isinstance(call.arguments, dict) else {}
    for name, value in wanted.arguments.items():
        actual = given.get(name)
        if name in wanted.any_order and isinstance(value, list) and isinstance(actual, list):
            actual = _arranged_like(value, actual)
        if difference := _difference(value, actual):
            path, expected, got = difference
            place = f"{name}{path}: " if path else ""
            yield name, f"{place}expected {_brief(expected)}, got {_brief(got)}"


def _arranged_like(expected: list[Any], actual: list[Any]) -> list[Any]:
    return sorted(
        actual,
        key=lambda item: next(
            (n for n, one in enumerate(expected) if not _difference(one, item)), len(expected)
        ),
    )


def _difference(expected: Any, actual: Any) -> tuple[str, Any, Any] | None:
    """The path to the first difference, and both values there. An object may have more keys than expected."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        parts = [(f".{key}", value, actual.get(key)) for key, value in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        parts = [(f"[{n}]", *pair) for n, pair in enumerate(zip(expected, actual, strict=True))]
    else:
        return None if _comparable(expected) == _comparable(actual) else ("", expected, actual)
    for step, *pair in parts:
        if inner := _difference(*pair):
            return step + inner[0], inner[1], inner[2]
    return None


def _comparable(value: Any) -> Any:
    """250, 250.0 and "250" are one value, and true is not 1."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value) if isinstance(value, int | float) else value


def _brief(value: Any) -> str:
    text = "nothing" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"
