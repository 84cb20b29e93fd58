"""Compares one night's runs with the baseline's repeats."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError, suggest
from tide_lab.judging.graders import grader_of
from tide_lab.nightly.records import Night, TripwireHit
from tide_lab.records.run import Run
from tide_lab.stats import gate
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted

_TRIPWIRES = ("account_number", "risky_product", "no_leakage")
_NAMED = 5  # scenarios in a sentence


class Readings:
    """Each scenario's scores and tripwires, from the last of the runs that has it."""

    def __init__(self, runs: Iterable[Run], checker: Checker, tripwires: Sequence[str]) -> None:
        self.scores: dict[str, list[float]] = {}
        self.trips: dict[str, list[dict[str, str]]] = {}  # for each repeat: the detail, by check
        for run in runs:
            scores, trips = defaultdict(list), defaultdict(list)
            for trace, grade in zip(run.traces(), run.grades(grader_of(run)).values(), strict=True):
                assert grade.score is not None  # the job stops at a run with no score
                scores[trace.scenario].append(grade.score.low)
                failed = [result for result in checker.check(trace) if result.status == "fail"]
                trips[trace.scenario].append({r.check: r.detail for r in failed if r.check in tripwires})
            self.scores |= scores
            self.trips |= trips

    def tripped(self, scenario: str) -> set[str]:
        return {check for repeat in self.trips[scenario] for check in repeat}


class Gate:
    def __init__(self, suite: Suite) -> None:
        self._config, self._checker = suite.config.nightly, Checker(suite)
        self._tripwires = _TRIPWIRES if self._config.tripwires is None else self._config.tripwires
        for name in self._config.tripwires or []:
            if name not in self._checker.names:
                raise TideError(
                    f"{suite.file}: the tripwire '{name}' is not on; {suggest(name, self._checker.names)}"
                )

    def read(self, runs: Iterable[Run]) -> Readings:
        return Readings(runs, self._checker, self._tripwires)

    def suspects(self, baseline: Readings, tonight: Readings) -> list[str]:
        """What must be asked again before it can raise an alarm."""
        sporadic = _ever_tripped(baseline)
        return [
            name
            for name, (score,) in tonight.scores.items()
            if gate.suspect(baseline.scores[name], score)
            or (tonight.tripped(name) - baseline.tripped(name)) & sporadic
        ]

    def decide(self, night: Night, baseline: Readings, tonight: Readings, reruns: Readings) -> None:
        before = {name: baseline.scores[name] for name in tonight.scores}
        now = {name: score for name, (score,) in tonight.scores.items()}
        night.steady = sum(min(scores) == max(scores) > 0 for scores in before.values())
        night.failing = [name for name, scores in before.items() if max(scores) == 0]
        night.flaky = len(before) - night.steady - len(night.failing)
        fell = [name for name in now if gate.suspect(before[name], now[name])]
        night.broken = [name for name in fell if gate.confirmed(before[name], reruns.scores[name])]
        night.unconfirmed = [name for name in fell if name not in night.broken]
        night.drop_p = gate.drop_p_value(list(before.values()), list(now.values()))
        # A tripwire that the baseline trips now and then is like a flaky scenario: it must trip again to count.
        sporadic = _ever_tripped(baseline)
        night.tripped = [
            TripwireHit(check=check, scenario=name, detail=detail)
            for name in now
            for check, detail in tonight.trips[name][0].items()
            if check not in baseline.tripped(name)
            and (check not in sporadic or all(check in repeat for repeat in reruns.trips[name]))
        ]
        night.why = self._alarms(night, sum(sum(s) / len(s) for s in before.values()), sum(now.values()))
        night.outcome = "regressed" if night.why else "fine"
        night.why = night.why or [
            f"None of the {counted(night.steady, 'steady scenario')} broke, no new tripwire was tripped, "
            "and the total did not drop by more than noise."
        ]

    def _alarms(self, night: Night, usual: float, total: float) -> list[str]:
        alarms = []
        if night.broken:
            alarms.append(
                f"{counted(len(night.broken), 'scenario')} that passed every repeat of the baseline failed tonight "
                f"and in all {self._config.reruns} re-runs: {_listed(night.broken)}."
            )
        for check in dict.fromkeys(trip.check for trip in night.tripped):
            names = [trip.scenario for trip in night.tripped if trip.check == check]
            alarms.append(
                f"The tripwire {check} is new in {counted(len(names), 'scenario')}: {_listed(names)}."
            )
        if night.drop_p is not None and night.drop_p < self._config.drop_p:
            alarms.append(f"The total fell from {usual:.1f} to {total:.3g} (p < {self._config.drop_p:g}).")
        return alarms


def _ever_tripped(readings: Readings) -> set[str]:
    return {check for name in readings.trips for check in readings.tripped(name)}


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
