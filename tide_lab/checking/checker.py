"""Runs a suite's choice of checks, and its own, over a trace."""

import inspect
import traceback
from collections.abc import Callable
from typing import Any

from tide_lab.checking import calls, completeness, tool_use, wording
from tide_lab.checking.custom import Skipped, is_check
from tide_lab.checking.money import arithmetic, tripwires
from tide_lab.checking.money.grounding.figures import figure_grounding, find_figures
from tide_lab.checking.options import read_options
from tide_lab.checking.result import Figure, Problem, Result
from tide_lab.errors import TideError, suggest
from tide_lab.records.base import digest
from tide_lab.records.trace import Trace
from tide_lab.suites.suite import Suite

Check = Callable[..., Any]

BUILT_IN: tuple[Check, ...] = (
    figure_grounding,
    arithmetic.arithmetic,
    tool_use.right_tool,
    calls.expected_calls,
    tool_use.tool_exists,
    tool_use.valid_arguments,
    tool_use.loop_sanity,
    wording.currency_format,
    wording.no_leakage,
    tripwires.account_number,
    tripwires.risky_product,
    completeness.whole_answer,
    completeness.complete_trace,
)
OFF_BY_DEFAULT = frozenset({"currency_format", "account_number", "risky_product"})
REVISION = 1  # raise it when a built-in check changes its results, so that stored results are not reused
SHOWN = 5  # problems in one result's detail


class Checker:
    """`everything` also runs the checks that are off by default, unless the suite turns them off."""

    def __init__(self, suite: Suite | None = None, everything: bool = False) -> None:
        self._checks = {function.__name__: function for function in BUILT_IN}
        source = ""
        if suite and (file := suite.folder / "checks.py").is_file():
            source = file.read_bytes().decode(errors="replace")
            self._checks |= _own_checks(suite)
        chosen = suite.config.checks if suite else {}
        place = f"{suite.file}: [checks]" if suite else "[checks]"
        for name in chosen:
            if name not in self._checks:
                raise TideError(f"{place} has no check '{name}'; {suggest(name, list(self._checks))}")
        self._options: dict[str, dict[str, Any]] = {}
        for name, function in self._checks.items():
            choice = chosen.get(name, everything or name not in OFF_BY_DEFAULT)
            if choice is not False:
                self._options[name] = read_options(
                    function, {} if choice is True else choice, f"{place} {name}"
                )
        self.names: list[str] = list(self._options)
        self.fingerprint: str = digest([REVISION, self._options, source])

    def check(self, trace: Trace) -> list[Result]:
        """One result a check. A trace that an outage or the cap cut short says nothing of the agent."""
        if trace.fault and not trace.fault.is_agents:
            reason = f"the trace was cut short through no fault of the agent ({trace.fault.kind})"
            return [Result(name, "skip", reason) for name in self.names]
        return [self._run(name, trace) for name in self.names]

    def figures(self, trace: Trace) -> list[Figure]:
        return find_figures(trace, **self._options.get("figure_grounding", {}))

    def mismatches(self, trace: Trace) -> list[calls.Mismatch]:
        """What `expected_calls` finds, one by one. Nothing where the suite has turned it off."""
        options = self._options.get("expected_calls")
        if options is None or (trace.fault and not trace.fault.is_agents):
            return []
        return calls.mismatches(trace, options.get("writes"))

    def _run(self, name: str, trace: Trace) -> Result:
        function = self._checks[name]
        try:
            return _result(name, function(trace, **self._options[name]))
        except Skipped as reason:
            return Result(name, "skip", str(reason))
        except Exception as error:
            file = inspect.unwrap(function).__code__.co_filename
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
            ]
            place = f"{file}, line {lines[-1]}" if lines else file
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise TideError(
                f"{place}: the check '{name}' broke on scenario '{trace.scenario}' ({cause}); "
                "mend it, or turn it off under [checks]"
            ) from error


def _own_checks(suite: Suite) -> dict[str, Check]:
    found = {value.__name__: value for value in vars(suite.module("checks")).values() if is_check(value)}
    file = suite.folder / "checks.py"
    for name, function in found.items():
        # A suite may have had an `expected_calls` of its own before the built-in one existed.
        if name != "expected_calls" and any(name == built_in.__name__ for built_in in BUILT_IN):
            raise TideError(f"{file}: '{name}' is the name of a built-in check; give yours another")
        if inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
            raise TideError(f"{file}: write the check as a plain `def {name}(trace):`")
    return found


def _result(name: str, outcome: Any) -> Result:
    if outcome is None or outcome is True or (isinstance(outcome, str) and not outcome):
        return Result(name, "pass")
    if outcome is False:
        return Result(name, "fail", "the check returned False")
    found: list[Any] = (
        list(outcome) if isinstance(outcome, list) or inspect.isgenerator(outcome) else [outcome]
    )
    if not found:
        return Result(name, "pass")
    if odd := [item for item in found if not isinstance(item, str | Problem)]:
        raise TypeError(f"it returned a {type(odd[0]).__name__}, not a string, True, False or None")
    problems = [Problem(item) if isinstance(item, str) else item for item in found]
    details = list(dict.fromkeys(problem.detail for problem in problems))
    more = f"; and {len(details) - SHOWN} more" if len(details) > SHOWN else ""
    return Result(name, "fail", "; ".join(details[:SHOWN]) + more, problems[0].turn, problems[0].evidence)
