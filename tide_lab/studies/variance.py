"""One run's repeats: how reliable the agent is, how noisy the suite, and what change it could show."""

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.judging.graders import grader_of
from tide_lab.judging.summary import counted_sample, summarise
from tide_lab.records.run import Run
from tide_lab.stats import Noise, noise, pass_k, scenarios_needed, smallest_change
from tide_lab.stats.repeats import by_scenario
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.display.markup import Html


def points(share: float) -> str:
    """A share as percentage points. Under 2 it keeps a decimal, so that it never reads as 0."""
    return f"{share * 100:.{0 if share >= 0.02 else 1}f} points"


class Variance:
    """What a run's repeats show. `table` has the scores, and the run_variance notebook studies them.

    For pass^k and flakiness a fractional score passes at `pass_mark`. The noise is that of the scores themselves.
    """

    def __init__(self, run: Run, grader: str | None = None, pass_mark: float = 1) -> None:
        if not isinstance(pass_mark, int | float) or not 0 < pass_mark <= 1:
            raise TideError(f"the pass mark is '{pass_mark}'; give a score above 0 and up to 1, such as 0.8")
        self.run, self.grader, self.pass_mark = run, grader_of(run, grader), pass_mark
        grades = run.grades(self.grader)
        self.summary = summarise(run, self.grader, grades)
        self.scored = self.summary.pass_rate is not None
        if self.summary.sample and (sample := counted_sample(run, self.grader)):
            grades = {key: grade for key, grade in grades.items() if key in sample}
        self._counted = list(grades)
        scores = {key: grade.score.low for key, grade in grades.items() if grade.score and self.scored}
        values, names = list(scores.values()), [name for name, _ in scores]
        self.scores = by_scenario(values, names)
        self.fractional = any(value not in (0, 1) for value in values)
        self.repeats = round(len(values) / len(self.scores)) if scores else 0
        self.every, self.some = pass_k([value >= pass_mark for value in values], names)
        self.pass_hat_k, self.pass_at_k = ([k.estimate for k in ks] or None for ks in (self.every, self.some))
        self.noise = noise(values, names) if len(values) > len(self.scores) else None
        passes = {
            name: {score >= pass_mark for score in own} for name, own in self.scores.items() if len(own) > 1
        }
        self.always_pass, self.always_fail, self.flaky = (
            [str(name) for name, seen in passes.items() if seen == kind]
            for kind in ({True}, {False}, {True, False})
        )
        self.noise_floor = self.noise.floor() if self.noise else None
        self.flips = self.noise.flips if self.noise else None

    @cached_property
    def asked_twice(self) -> list[bool]:
        """For each answer that the judge was asked about twice: did it change its verdict?"""
        store, judge = self.run.workspace.verdicts, self.grader.fingerprint
        if not judge or self.grader.kind != "judge":
            return []
        first, second = store.verdicts(judge), store.verdicts(judge, 1)
        hashes = {row.hash for row in self.run.rows.values()} & first.keys() & second.keys()
        return [first[content].passed != second[content].passed for content in hashes]

    @property
    def sources(self) -> dict[str, float]:
        """The variance of one score, by source. Without a second asking, the judge's is inside the agent's."""
        if not self.noise:
            return {}
        if not self.asked_twice:
            mixed = self.grader.standing is not None
            return {
                "scenario": self.noise.between,
                "agent and judge" if mixed else "agent": self.noise.within,
            }
        # Repeats with the same content share one verdict, so there the judge's noise passes for the scenario's.
        hashes: dict[str, list[str]] = {}
        for row in self.run.rows.values():
            hashes.setdefault(row.scenario, []).append(row.hash)
        fresh = fmean(a != b for own in hashes.values() for a, b in combinations(own, 2))
        judge = fmean(self.asked_twice) / 2
        return {
            "scenario": max(self.noise.between - (1 - fresh) * judge, 0),
            "agent": max(self.noise.within - fresh * judge, 0),
            "judge": judge,
        }

    @cached_property
    def planning_noise(self) -> Noise | None:
        """With no repeats, the best case: a system that never varies."""
        if self.noise or not self.scored:
            return self.noise
        once = noise([own[0] for own in self.scores.values()] * 2, list(self.scores) * 2)
        return replace(once, within=0)

    def smallest(self, repeats: int | None = None, *, gain: bool = True) -> float | None:
        """The smallest gain or drop that a comparison of two such runs would show, 4 times in 5."""
        known = self.planning_noise
        return smallest_change(known, len(self.scores), repeats or self.repeats, gain=gain) if known else None

    @property
    def cost_per_trace(self) -> float | None:
        """Running it and judging it. None where the traces came without their cost."""
        rows = self.run.rows.values()
        if not rows or any(row.cost_usd is None for row in rows):
            return None
        judged = self.grader.kind == "judge" and self.grader.fingerprint
        verdicts = self.run.workspace.verdicts.verdicts(judged) if judged else {}
        costs = [verdicts[row.hash].cost_usd or 0 for row in rows if row.hash in verdicts]
        return (sum(row.cost_usd or 0 for row in rows) + sum(costs)) / len(rows)

    def plan(self, change: float = 0.1, cost_per_trace: float | None = None) -> list[dict[str, Any]]:
        """Ways to detect `change`, a share that is negative for a drop. Traces and cost are for both runs."""
        if not isinstance(change, int | float) or not 0 < abs(change) < 1:
            raise TideError(
                f"the change to detect is '{change}'; write 0.1 for a gain of 10 points, -0.1 for a drop"
            )
        if cost_per_trace is not None and not (
            isinstance(cost_per_trace, int | float) and cost_per_trace >= 0
        ):
            raise TideError(f"the cost per trace is '{cost_per_trace}'; give it in dollars, such as 0.05")
        price = self.cost_per_trace if cost_per_trace is None else cost_per_trace
        known, ways = self.planning_noise, []
        for repeats in sorted({1, 2, 3, 5, 10, self.repeats}) if known and known.within else [1]:
            if known and (scenarios := scenarios_needed(known, change, repeats)):
                traces = 2 * scenarios * repeats
                cost = None if price is None else traces * price
                ways.append({"scenarios": scenarios, "repeats": repeats, "traces": traces, "cost_usd": cost})
        return ways

    @property
    def table(self) -> "pd.DataFrame":
        """A row a trace, with its scenario's `kind`. Empty while the run has no score."""
        kinds = {"always passes": self.always_pass, "flaky": self.flaky, "always fails": self.always_fail}
        table = self.run.table_by(self.grader.name)[["scenario", "repeat", "score", "question", "hash"]]
        table = table[table.set_index(["scenario", "repeat"]).index.isin(self._counted)]
        known = {name: kind for kind, names in kinds.items() for name in names}
        table = table.assign(kind=[known.get(name, "asked once") for name in table.scenario])
        return table[: None if self.scored else 0].astype({"score": float})

    @property
    def sentence(self) -> str:
        if not self.scored:
            return self.summary.finding
        if not self.noise:
            suite = self.run.info.suite if self.run.info.plan is not None else None
            cure = f"Run `tide-lab run {suite} --repeats 4`." if suite else "Import several repeats of each."
            cure = f"Study '{self.run.folder.name}' whole." if self.run.only_repeat is not None else cure
            return f"The noise is not known, since no scenario was asked twice. {cure}"
        scenarios = counted(len(self.scores), "scenario")
        if not self.noise.flips:
            return f"No noise was seen: in {scenarios}, every repeat got the same score. Rare flips may still occur."
        flip = "change the score of" if self.fractional else "flip"
        averaged = ""
        if self.repeats > 1:
            floor = points(self.noise.floor(self.repeats))
            averaged = f" That is asking each once; with {self.repeats} repeats a side, they differ by up to {floor}."
        return (
            f"Two runs of this same system differ by up to {points(self.noise.floor())} "
            f"and {flip} about {max(self.noise.flips, 1):.0f} of {scenarios}.{averaged}"
        )

    @property
    def reach(self) -> str:
        """What the suite can detect, in a sentence."""
        if not self.scored:
            return ""
        size = f"{counted(len(self.scores), 'scenario')} × {counted(self.repeats, 'repeat')}"
        sizes = {"gain": self.smallest(), "drop": self.smallest(gain=False)}
        found = [f"a {word} of {points(change)}" for word, change in sizes.items() if change]
        if not found:
            return f"With {size}, no change can be detected reliably: there are too few scenarios."
        start = "With" if self.noise else "Even with no noise, with"
        return f"{start} {size}, the smallest change that this suite can detect is {' or '.join(found)}."

    @property
    def notes(self) -> list[str]:
        notes = list(self.run.notes)
        if self.noise and self.run.info.kind == "replay":
            notes.append("This is a replay, so the tools' outputs were held still. Live runs may vary more.")
        if len({len(own) for own in self.scores.values()}) > 1:
            notes.append(
                f"Scenarios differ in their repeats, so pass^k stops at the fewest, {len(self.every)}."
            )
        if self.fractional:
            notes.append(
                f"Scores are fractions. For pass^k and flakiness, {self.pass_mark:.0%} or more is a pass."
            )
        return notes

    def as_json(self) -> dict[str, Any]:
        keys = "pass_hat_k pass_at_k repeats always_pass always_fail flaky noise_floor flips sources sentence notes"
        shown = self.summary.as_json()
        return (
            {key: getattr(self, key) for key in keys.split()}
            | {"smallest_gain": self.smallest(), "smallest_drop": self.smallest(gain=False)}
            | {
                key: shown[key]
                for key in ("scenarios", "pass_rate", "grader", "graded_by", "standing", "stand_in")
            }
        )

    def headline(self) -> "Html":
        """The finding, as the top of a page."""
        from tide_lab.display import page

        return page.headline(
            self.sentence,
            eyebrow=f"{self.run.name} · run-to-run variance",
            title="Run-to-run variance",
            tiles=[page.rate_tile("Mean score" if self.fractional else "Pass rate", self.summary)],
            lines=[f"{self.reach} Graded by {self.grader}."] if self.scored else [],
            notes=[*self.notes, *(page.caveats(self.grader) if self.scored else [])],
        )

    def _repr_html_(self) -> str:
        return self.headline()._repr_html_()

    def __repr__(self) -> str:
        lines = [f"{self.run.name}: {self.sentence}"]
        if self.scored:
            lines.append(self.summary.finding)
        if self.noise:
            for name, rates in (("pass^k", self.every), ("pass@k", self.some)):
                lines.append(
                    f"{name}: " + ", ".join(f"{r.estimate:.1%} ({r.low:.0%} to {r.high:.0%})" for r in rates)
                )
            lines.append(
                f"{len(self.always_pass)} always pass, {len(self.always_fail)} always fail, {len(self.flaky)} flaky."
            )
        return "\n  ".join(filter(None, [*lines, self.reach, *self.notes]))
