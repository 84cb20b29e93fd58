"""Where a failing repeat of a scenario first parts from a passing one."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, fields
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from tide_lab.checking.calls import named_like_a_write
from tide_lab.judging.graders import Grade
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.base import canonical
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.trace import ToolCall, Trace

if TYPE_CHECKING:
    import pandas as pd

_PROSE_WORDS = 8  # an argument with this many is free text, which two repeats never word alike
_SHOWN = 400  # characters


@dataclass(frozen=True)
class Divergence:
    scenario: str
    passing: int  # the two repeats
    failing: int
    shared: int  # tool calls that both made first
    step: str  # what the failing repeat did there, in words that are the same across scenarios
    in_passing: str
    in_failing: str


@dataclass(frozen=True)
class _Call:
    """A tool call, with its arguments and result in a form that can be compared across traces."""

    call: ToolCall
    arguments: dict[str, str]
    result: str


def divergences(run: Run, grades: Mapping[Key, Grade]) -> "pd.DataFrame":
    """A row for each failing repeat of a scenario that also passed, beside the passing repeat most like it."""
    import pandas as pd

    repeats: dict[str, dict[bool, list[int]]] = {}
    for (scenario, repeat), grade in grades.items():
        if grade.score and (grade.score.low == 1 or grade.score.high < 1):
            repeats.setdefault(scenario, {}).setdefault(grade.score.low == 1, []).append(repeat)
    rows = []
    for scenario, by_outcome in repeats.items():
        if len(by_outcome) == 2:
            passes = [run.trace(scenario, repeat) for repeat in by_outcome[True]]
            for repeat in by_outcome[False]:
                failing = run.trace(scenario, repeat)
                rows.append(max((diverge(one, failing) for one in passes), key=lambda found: found.shared))
    return pd.DataFrame(map(astuple, rows), columns=[field.name for field in fields(Divergence)])


def diverge(passing: Trace, failing: Trace) -> Divergence:
    """Tool calls are compared first, since wording nearly always differs. Only if they all agree is text."""
    place = passing.scenario, passing.repeat, failing.repeat
    pairs = list(zip_longest(_calls(passing), _calls(failing)))
    for shared, (good, bad) in enumerate(pairs):
        if good and bad and (good.call.name, good.arguments) == (bad.call.name, bad.arguments):
            if good.result != bad.result:
                results = (_brief(one.call.error or one.call.data) for one in (good, bad))
                return Divergence(*place, shared, f"Gets another result from {bad.call.name}", *results)
        else:
            return Divergence(*place, shared, *_different_calls(good, bad, passing, failing))
    if passing.hash == failing.hash:
        return Divergence(
            *place, len(pairs), "Is the same, and was graded differently", *[_ending(failing)] * 2
        )
    if failing.fault:
        step = f"Makes the same calls, then ends in a fault ({failing.fault.kind})"
        return Divergence(*place, len(pairs), step, _ending(passing), _ending(failing))
    said = [
        (a.answer, b.answer)
        for a, b in zip(passing.turns, failing.turns, strict=False)
        if a.answer != b.answer
    ]
    same_user = [turn.user for turn in passing.turns] == [turn.user for turn in failing.turns]
    texts = said[0] if said and same_user else (passing.answer, failing.answer)
    return Divergence(
        *place, len(pairs), "Makes the same calls, and says something else", *map(_brief, texts)
    )


def _different_calls(
    good: _Call | None, bad: _Call | None, passing: Trace, failing: Trace
) -> tuple[str, str, str]:
    if good and bad and good.call.name == bad.call.name:
        names = [
            key for key in good.arguments | bad.arguments if good.arguments.get(key) != bad.arguments.get(key)
        ]
        return (
            f"Calls {bad.call.name} with another {names[0]}",
            _shown(good.call, names),
            _shown(bad.call, names),
        )
    if good and bad:
        return f"Calls {bad.call.name} instead of {good.call.name}", _shown(good.call), _shown(bad.call)
    if bad:
        return f"Goes on to call {bad.call.name}", _ending(passing), _shown(bad.call)
    assert good
    return f"Stops without calling {good.call.name}", _shown(good.call), _ending(failing)


def _calls(trace: Trace) -> Iterator[_Call]:
    """Placeholders are numbered again by the calls alone, since each trace was masked apart."""
    numbers: dict[str, str] = {}

    def comparable(value: Any) -> str:
        return PLACEHOLDER.sub(
            lambda found: numbers.setdefault(found[0], f"[{len(numbers)}]"), canonical(value)
        )

    for call in trace.tool_calls:
        if call.ok and call.output in ("", None) and not (call.stubbed or named_like_a_write(call.name)):
            continue  # a scratchpad, such as `think`
        kept = {key: value for key, value in sorted(_arguments(call).items()) if not _is_prose(value)}
        yield _Call(
            call, {key: comparable(value) for key, value in kept.items()}, comparable([call.data, call.error])
        )


def _arguments(call: ToolCall) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(re.findall(r"\b[a-z]+ ", value)) >= _PROSE_WORDS


def _shown(call: ToolCall, only: list[str] | None = None) -> str:
    given = {key: value for key, value in _arguments(call).items() if only is None or key in only}
    listed = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items())
    return _brief(f"{call.name}({listed})")


def _ending(trace: Trace) -> str:
    return _brief(f"Ends: {trace.fault.detail if trace.fault else trace.answer}")


def _brief(value: Any) -> str:
    text = " ".join((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"
