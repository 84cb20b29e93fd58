"""Compares one run of a night with the standard: what broke outright, what tripped, and whether the total fell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tide_lab.judging.graders import grader_of
from tide_lab.records.run import Run
from tide_lab.stats import gate
from tide_lab.studies.alarms import TripwireHit, Tripwires
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted, first_few


class Readings:
    """Each scenario's scores and tripwires, from the last of the runs that has it."""

    def __init__(self, runs: Iterable[Run], grader: str, tripwires: Tripwires) -> None:
        self.scores: dict[str, list[float]] = {}
        self.trips: dict[str, list[dict[str, str]]] = {}  # for each repeat: the detail, by check
        self.crashed: set[str] = set()  # where the agent itself failed
        for run in runs:
            scores, trips = defaultdict(list), defaultdict(list)
            for trace, grade in zip(run.traces(), run.grades(grader_of(run, grader)).values(), strict=True):
                assert grade.score is not None  # the job stops at a run with no score
                scores[trace.scenario].append(grade.score.low)
                trips[trace.scenario].append(tripwires.tripped(trace))
                if trace.fault:
                    self.crashed.add(trace.scenario)
            self.scores |= scores
            self.trips |= trips

    def tripped(self, scenario: str) -> set[str]:
        return {check for repeat in self.trips[scenario] for check in repeat}

    def ever_tripped(self) -> set[str]:
        return {check for name in self.trips for check in self.tripped(name)}


@dataclass(frozen=True)
class Findings:
    broken: list[str]
    unconfirmed: list[str]
    tripped: list[TripwireHit]
    drop_p: float
    alarms: list[str]  # a sentence for each, tripwires first


class Gate:
    def __init__(self, suite: Suite) -> None:
        self._config, self._tripwires = suite.config.nightly, Tripwires(suite)

    def read(self, runs: Iterable[Run], grader: str) -> Readings:
        return Readings(runs, grader, self._tripwires)

    def suspects(self, standard: Readings, tonight: Readings, repeats: Readings | None = None) -> list[str]:
        """What must be asked again before it can raise an alarm. For `repeats`, see `find`."""
        sporadic = standard.ever_tripped()
        return [
            name
            for name in tonight.scores
            if name in standard.scores
            and (
                _fell(name, standard, tonight, repeats)
                or (tonight.tripped(name) - standard.tripped(name)) & sporadic
                or (repeats and tonight.tripped(name) - standard.tripped(name))
            )
        ]

    def find(
        self, standard: Readings, tonight: Readings, reruns: Readings, repeats: Readings | None = None
    ) -> Findings:
        """With `repeats` made under tonight's code, `standard` is the pinned run, and they must all agree.

        The pinned run may have had one lucky try, so it takes more than usual to tell against it.
        """
        before = {name: standard.scores[name] for name in tonight.scores if name in standard.scores}
        fell = [name for name in before if _fell(name, standard, tonight, repeats)]
        broken = [name for name in fell if gate.confirmed(before[name], reruns.scores[name])]
        # A tripwire that the standard trips now and then is like a flaky scenario: it must trip again to count.
        sporadic = standard.ever_tripped()
        tripped = [
            TripwireHit(check=check, scenario=name, detail=detail)
            for name in before
            for check, detail in tonight.trips[name][0].items()
            if check not in standard.tripped(name)
            and (
                (check not in sporadic and not repeats)
                or all(check in repeat for repeat in reruns.trips[name])
            )
        ]
        now = {name: (repeats or tonight).scores[name] for name in before}
        if (
            repeats
        ):  # the same test from the other side: the pinned run has too few failures to be one of them
            failures = [[1 - score for score in scores] for scores in now.values()]
            drop_p = gate.drop_p_value(failures, [1 - scores[0] for scores in before.values()])
        else:
            drop_p = gate.drop_p_value(list(before.values()), [scores[0] for scores in now.values()])

        alarms = []
        for check in dict.fromkeys(trip.check for trip in tripped):
            names = [trip.scenario for trip in tripped if trip.check == check]
            alarms.append(
                f"The tripwire {check} is new in {counted(len(names), 'scenario')}: {first_few(names)}."
            )
        if broken:
            passed = "in the pinned run" if repeats else "every repeat of the baseline"
            alarms.append(
                f"{counted(len(broken), 'scenario')} that passed {passed} failed tonight "
                f"and in all {self._config.reruns} re-runs: {first_few(broken)}."
            )
        if crashed := [name for name in broken if name in tonight.crashed]:
            alarms.append(f"The agent itself failed in {first_few(crashed)}.")
        if drop_p < self._config.drop_p:
            usual, total = (sum(sum(s) / len(s) for s in side.values()) for side in (before, now))
            alarms.append(f"The total fell from {usual:.1f} to {total:.3g} (p < {self._config.drop_p:g}).")
        return Findings(broken, [name for name in fell if name not in broken], tripped, drop_p, alarms)


def _fell(name: str, standard: Readings, tonight: Readings, repeats: Readings | None) -> bool:
    tries = [*tonight.scores[name], *(repeats.scores[name] if repeats else [])]
    return gate.suspect(standard.scores[name], max(tries))
