"""A night's runs and judging, under one cost cap. A finished step is reused, not paid for twice."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.nightly.records import Night
from tide_lab.records.base import digest
from tide_lab.records.run import Run
from tide_lab.records.spend import total_spent
from tide_lab.studies.series import RunSeries
from tide_lab.suites.suite import Suite

if TYPE_CHECKING:
    from tide_lab.lab import Lab


class NoScore(Exception):
    """A step could not be finished or graded."""


def ledgers(root: Path) -> dict[str, Path]:
    """Every ledger that a night can write to. A judging started by hand meanwhile is counted too."""
    found = [*root.glob("runs/night-*/spend.jsonl"), *root.glob("labels/verdicts/spend/*.jsonl")]
    return {path.relative_to(root).as_posix(): path for path in found}


class Steps(RunSeries):
    def __init__(self, lab: "Lab", suite: Suite, night: Night) -> None:
        super().__init__(lab, suite.config.nightly.max_cost)
        self._suite, self._night = suite, night

    @property
    def spent(self) -> float:
        """Read from the ledgers, so that it includes what this night spent before a crash."""
        before = self._night.ledgers_before
        own = f"runs/night-{self._suite.name}-"
        return sum(
            total_spent(path) - before.get(name, 0)
            for name, path in ledgers(self.lab.path).items()
            if name.startswith((own, "labels/"))
        )

    def name(self, *parts: str) -> str:
        return "-".join(["night", self._suite.name, *parts])

    def replay(self, source: str, name: str, repeats: int, only: Sequence[str] | None = None) -> Run:
        """Under today's settings, whatever the recording was made with."""
        options = {
            "repeats": repeats,
            "only": only,
            "settings": self._suite.settings(),
            "suite": self._suite.name,
        }
        return self._finished(name, self.lab.replay, source, **options)

    def live(self, name: str) -> Run:
        return self._finished(name, self.lab.run, self._suite.name)

    def score(self, runs: Sequence[Run]) -> None:
        """Has the runs graded together by today's grader, and raises NoScore unless each then has a score."""
        if runs and (reasons := self.grade(runs, runs[0].grader()).reasons):
            raise NoScore(f"The judging did not finish: {reasons.most_common(1)[0][0]}.")
        for run in runs:
            if (summary := run.summary()).pass_rate is None:
                raise NoScore(f"{run.name}: {summary.finding}")

    def _finished(self, name: str, start: Callable[..., Run], source: str, **options: Any) -> Run:
        seed = int(digest(name)[:6], 16)  # a stand-in must vary between runs, as a model would
        run = self.run(start, source, name, model=self._suite.config.nightly.model, seed=seed, **options)
        if run.missing:
            cause = run.info.stopped.detail if run.info.stopped else "it was stopped"
            raise NoScore(
                f"{len(run.missing)} of {len(run.planned)} traces of {name} did not finish: {cause}."
            )
        return run
