"""A night's runs and judging, under one cost cap. A step that is already done is found again, not paid for again."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.nightly.records import Night
from tide_lab.records.base import digest
from tide_lab.records.run import Run
from tide_lab.records.spend import total_spent
from tide_lab.suites.suite import Suite

if TYPE_CHECKING:
    from tide_lab.lab import Lab


class NoScore(Exception):
    """A step could not be finished or graded."""


def ledgers(root: Path) -> dict[str, Path]:
    """Every ledger that a night can write to. A judging started by hand meanwhile is counted too."""
    found = [*root.glob("runs/night-*/spend.jsonl"), *root.glob("labels/verdicts/spend/*.jsonl")]
    return {path.relative_to(root).as_posix(): path for path in found}


class Steps:
    def __init__(self, lab: "Lab", suite: Suite, night: Night) -> None:
        self._lab, self._suite, self._night = lab, suite, night
        self._config = suite.config.nightly

    @property
    def spent(self) -> float:
        before = self._night.ledgers_before
        own = f"runs/night-{self._suite.name}-"
        return sum(
            total_spent(path) - before.get(name, 0)
            for name, path in ledgers(self._lab.path).items()
            if name.startswith((own, "labels/"))
        )

    def name(self, *parts: str) -> str:
        return "-".join(["night", self._suite.name, *parts])

    def replay(self, source: str, name: str, repeats: int, only: Sequence[str] | None = None) -> Run:
        """Under today's settings, whatever the recording was made with."""
        how = {
            "repeats": repeats,
            "only": only,
            "settings": self._suite.settings(),
            "suite": self._suite.name,
        }
        return self._finished(name, self._lab.replay, source, **how)

    def live(self, name: str) -> Run:
        return self._finished(name, self._lab.run, self._suite.name)

    def grade(self, runs: Sequence[Run]) -> None:
        """Both sides go to today's judge in one blind pile. Verdicts that it has given before are free."""
        if runs and runs[0].summary().grader.startswith(("judge", "rubric")):
            judge = runs[0].summary().grader.partition(":")[2] or None
            judged = self._lab.judge(runs, judge=judge, max_cost=self._left)
            if judged.tally.reasons:
                raise NoScore(f"The judging did not finish: {judged.tally.reasons.most_common(1)[0][0]}.")
        for run in runs:
            if (summary := run.summary()).pass_rate is None:
                raise NoScore(f"{run.name}: {summary.finding}")

    @property
    def _left(self) -> float:
        return max(self._config.max_cost - self.spent, 0)

    def _finished(self, name: str, start: Any, what: str, **how: Any) -> Run:
        if name in self._lab.runs:
            run = self._lab.runs[name]
            self._lab.resume(run, max_cost=(run.cost_usd or 0) + self._left)
        else:
            seed = int(digest(name)[:6], 16)  # a stand-in must vary between runs, as a model would
            run = start(what, name=name, model=self._config.model, max_cost=self._left, seed=seed, **how)
        if run.missing:
            cause = run.info.stopped.detail if run.info.stopped else "it was stopped"
            raise NoScore(
                f"{len(run.missing)} of {len(run.planned)} traces of {name} did not finish: {cause}."
            )
        return run
