"""What a trace must not newly do: fail a tripwire check, or call a tool that writes."""

from collections import Counter

from pydantic import BaseModel

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError, suggest
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace
from tide_lab.suites.suite import Suite

_TRIPWIRES = ("account_number", "risky_product", "no_leakage")


class TripwireHit(BaseModel):
    check: str
    scenario: str
    detail: str


class Tripwires:
    """A suite's checks of which a single new failure is a regression."""

    def __init__(self, suite: Suite | None) -> None:
        self._checker = Checker(suite)
        named = suite.config.nightly.tripwires if suite else None
        self._names = _TRIPWIRES if named is None else named
        for name in named or []:
            if suite and name not in self._checker.names:
                raise TideError(
                    f"{suite.file}: the tripwire '{name}' is not on; {suggest(name, self._checker.names)}"
                )

    def tripped(self, trace: Trace) -> dict[str, str]:
        """The detail of each one that fails, by its name."""
        results = self._checker.check(trace)
        return {one.check: one.detail for one in results if one.status == "fail" and one.check in self._names}


def new_tripwires(before: Run, after: Run) -> list[TripwireHit]:
    """Each tripwire that fails in a scenario where it failed in no repeat before. Both are checked by today's code."""
    tripwires = Tripwires(after.suite or before.suite)
    old, new = (
        {(t.scenario, check): detail for t in run.traces() for check, detail in tripwires.tripped(t).items()}
        for run in (before, after)
    )
    return [
        TripwireHit(check=check, scenario=name, detail=detail)
        for (name, check), detail in new.items()
        if (name, check) not in old
    ]


def writes(trace: Trace) -> Counter[str]:
    """How often each tool that writes was called. Traces of the first release mark only the stubbed calls."""
    return Counter(call.name for call in trace.tool_calls if call.writes or call.stubbed)


def new_writes(before: Run, after: Run) -> dict[str, list[str]]:
    """By scenario, the tools that write and are called more often than in any repeat before."""
    most: dict[str, Counter[str]] = {}
    for trace in after.traces() if any(row.tool_calls for row in after.rows.values()) else ():
        if own := writes(trace):
            most[trace.scenario] = most.get(trace.scenario, Counter()) | own
    usual: dict[str, Counter[str]] = {}
    for name, repeat in (key for key in before.rows if key[0] in most):
        calls = Counter(call.name for call in before.trace(name, repeat).tool_calls)
        usual[name] = usual.get(name, Counter()) | calls
    return {name: sorted(more) for name in usual if (more := most[name] - usual[name])}
