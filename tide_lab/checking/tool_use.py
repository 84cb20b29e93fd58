"""Checks on the agent's use of its tools."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from tide_lab.checking.custom import check, skip
from tide_lab.checking.result import Problem
from tide_lab.errors import suggest
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.base import canonical
from tide_lab.records.trace import ToolCall, ToolUse, Trace

_NO_CALLS = "no tool was called"
_UNKNOWN = "the trace does not say which tools were offered"


def asked(trace: Trace) -> list[tuple[int, ToolUse | ToolCall]]:
    """The calls that the agent's model asked for; in a turn where it asked for none, those that ran."""
    calls: list[tuple[int, ToolUse | ToolCall]] = []
    for index, turn in enumerate(trace.turns):
        uses = [use for call in turn.model_calls if call.role == "agent" for use in call.tool_uses]
        calls += [(index, call) for call in uses or turn.tool_calls]
    return calls


def _offered_calls(trace: Trace) -> list[tuple[int, ToolUse | ToolCall]]:
    """Where there is a model, a tool that the agent's own code ran need not have been offered to it."""
    has_model = any(call.role == "agent" for call in trace.model_calls)
    return [(turn, call) for turn, call in asked(trace) if isinstance(call, ToolUse) or not has_model]


@check
def right_tool(trace: Trace) -> list[Problem]:
    if not trace.expected_tools:
        skip("the scenario expects no tool")
    called = dict.fromkeys(call.name for call in [*(call for _, call in asked(trace)), *trace.tool_calls])
    choices = [[name.strip() for name in tag.split("|")] for tag in trace.expected_tools]
    return [
        Problem(f"expected {' or '.join(names)}, but called {', '.join(called) or 'no tool'}")
        for names in choices
        if not called.keys() & names
    ]


@check
def tool_exists(trace: Trace) -> list[Problem]:
    calls = _offered_calls(trace) or skip(_NO_CALLS)
    if trace.tools is None:
        skip(_UNKNOWN)
    names = [str(tool.get("name")) for tool in trace.tools]
    return [
        Problem(
            f"'{call.name}' was not offered ({suggest(call.name, names) if names else 'no tool was'})", turn
        )
        for turn, call in calls
        if call.name not in names
    ]


@check
def valid_arguments(trace: Trace) -> list[Problem]:
    calls = _offered_calls(trace) or skip(_NO_CALLS)
    schemas = {tool.get("name"): tool.get("input_schema") for tool in trace.tools or []}
    problems, checked = [], False
    for turn, call in calls:
        arguments = {} if call.arguments in (None, "") else call.arguments
        if not isinstance(arguments, dict):
            problems.append(
                Problem(f"{call.name}: the arguments are not a JSON object: {str(arguments)[:80]}", turn)
            )
        elif schema := schemas.get(call.name):
            complaints = _complaints(schema, arguments)
            checked |= complaints is not None
            problems += [Problem(f"{call.name}: {complaint}", turn) for complaint in complaints or []]
    if not problems and not checked:
        skip(_UNKNOWN if trace.tools is None else "no tool that was called has a usable schema")
    return problems


def _complaints(schema: Any, arguments: dict[str, Any]) -> list[str] | None:
    """None where the schema is itself at fault."""
    from referencing.exceptions import Unresolvable

    if (validator := _validator(canonical(schema))) is None:
        return None
    try:
        errors = [error for error in validator.iter_errors(arguments) if not _only_masked(error)]
    except (Unresolvable, RecursionError):
        return None
    return [f"{'.'.join(map(str, e.absolute_path))}: {e.message[:160]}".removeprefix(": ") for e in errors]


@lru_cache(maxsize=1024)
def _validator(text: str) -> Any:
    from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, validators
    from referencing import Registry

    schema = json.loads(text)
    for default in (Draft202012Validator, Draft7Validator) if isinstance(schema, dict) else ():
        kind = validators.validator_for(schema, default=default)
        if kind(kind.META_SCHEMA, format_checker=FormatChecker(["regex"])).is_valid(schema):
            # With an empty registry, a $ref to an address is never fetched.
            return kind(schema, registry=Registry(), format_checker=FormatChecker(["date", "email"]))
    return None


def _only_masked(error: Any) -> bool:
    """Whether masking alone explains the error. A placeholder may stand for a value of any type or form."""
    if isinstance(error.instance, str) and PLACEHOLDER.search(error.instance):
        return bool(PLACEHOLDER.fullmatch(error.instance)) or error.validator != "type"
    branches: dict[int, bool] = {}  # of an anyOf or a oneOf
    for inner in error.context:
        branch = inner.relative_schema_path[0]
        branches[branch] = branches.get(branch, True) and _only_masked(inner)
    return any(branches.values())


@check
def loop_sanity(
    trace: Trace, max_repeats: int = 2, max_calls: int = 50, ignore: Sequence[str] = ()
) -> list[Problem]:
    if trace.fault and trace.fault.kind == "loop":
        return [Problem(trace.fault.detail, len(trace.turns) - 1 if trace.turns else None)]
    calls = asked(trace) or skip(_NO_CALLS)
    counts = Counter(turn for turn, call in calls if call.name not in ignore)
    return [
        *_repeats(trace, calls, max_repeats, ignore),
        *(
            Problem(f"{count} tool calls in one turn; the limit is {max_calls}", turn)
            for turn, count in counts.items()
            if count > max_calls
        ),
    ]


def _repeats(
    trace: Trace, calls: list[tuple[int, ToolUse | ToolCall]], most: int, ignore: Sequence[str]
) -> Iterator[Problem]:
    """The same call again and again in one turn. Polling, where the result keeps changing, is no loop."""
    named = Counter((turn, call.name) for turn, call in calls if call.name not in ignore)
    same = Counter((turn, c.name, canonical(c.arguments)) for turn, c in calls if named[turn, c.name] > most)
    for (turn, name, arguments), count in same.items():
        if count > most:
            ran = [
                c
                for c in trace.turns[turn].tool_calls
                if c.name == name and canonical(c.arguments) == arguments
            ]
            results = Counter(canonical([call.output, call.error]) for call in ran)
            if not results or max(results.values()) > most:
                yield Problem(f"{name} was called {count} times in one turn with the same arguments", turn)
