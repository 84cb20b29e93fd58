"""A night's runs and judging, under one cost cap. A finished step is reused, not paid for twice."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.judging.graders import Grader
from tide_lab.nightly.records import Night
from tide_lab.records.base import digest, with_zone
from tide_lab.records.run import Run
from tide_lab.records.spend import total_spent
from tide_lab.studies.series import RunSeries
from tide_lab.suites.suite import Suite

if TYPE_CHECKING:
    from tide_lab.studies.verbs import StudyingVerbs


class NoScore(TideError):
    """A step could not be finished or graded."""


def ledgers(root: Path) -> dict[str, Path]:
    """Every ledger that a night can write to. A judging started by hand meanwhile is counted too."""
    found = [*root.glob("runs/night-*/spend.jsonl"), *root.glob("labels/verdicts/spend/*.jsonl")]
    return {path.relative_to(root).as_posix(): path for path in found}


def pin_of(suite: Suite) -> str:
    return digest([suite.config.nightly.baseline, suite.config.nightly.pinned])[:6]


class Steps(RunSeries):
    """Runs under today's code and settings, whatever the recording was made with."""

    lab: "StudyingVerbs"

    def __init__(self, lab: "StudyingVerbs", suite: Suite) -> None:
        super().__init__(lab, suite.config.nightly.max_cost)
        self.suite = suite
        self.pin = pin_of(suite)

    def name(self, *parts: str) -> str:
        return "-".join(["night", self.suite.name, *parts])

    def pinned(self) -> Run:
        name = str(self.suite.config.nightly.baseline)
        if name.partition("@")[0] not in self.lab.workspace.run_names():
            raise NoScore(
                f"The baseline '{name}' is not in {self.lab.path / 'runs'}. Restore or commit it, or pin another."
            )
        if (run := self.lab.runs[name]).missing:
            raise NoScore(f"The baseline '{name}' is incomplete; finish it with `tide-lab resume {name}`.")
        if self._replaced(run):
            raise NoScore(
                f"'{name}' is not the run that was pinned under that name. "
                f"Restore that one, or accept this one with `tide-lab baseline {name}`."
            )
        return run

    def _replaced(self, run: Run) -> bool:
        """Whether the baseline's name has passed to another run, which may be of broken code."""
        config = self.suite.config.nightly
        standard = self.lab.runs.get(config.standard) if config.standard else None
        if standard and standard.info.source_created and standard.info.source == run.folder.name:
            return standard.info.source_created != run.info.created
        with suppress(ValueError):  # a baseline that was named by hand has no time
            return run.info.created > with_zone(datetime.fromisoformat(config.pinned))
        return False

    def standard(self, others: Iterable[str] = ()) -> Run | None:
        """The repeats that were made at the pin, or else the first of `others`, if they replay the pinned run."""
        for name in dict.fromkeys([self.suite.config.nightly.standard, *others]):
            if name and (run := self.lab.runs.get(name)) and not run.missing:
                with suppress(TideError):  # what it replayed is gone
                    if run.folder.source().name == self.pinned().folder.name:
                        return run
        return None

    def new_standard(self, source: str, plan: object, probe: bool = False) -> Run:
        """It is named after `plan`, which holds a time, so it is not seeded by its name."""
        name, repeats = self.name("baseline", digest(plan)[:6]), self.suite.config.nightly.repeats
        return self.replay(source, name, repeats, probe=probe, seeded_by="standard")

    def replay(
        self,
        source: str,
        name: str,
        repeats: int,
        only: Sequence[str] | None = None,
        probe: bool = False,
        seeded_by: str = "",
    ) -> Run:
        """Without `probe`, an agent that always crashes is scored: against a standard, it has regressed."""
        options = {"repeats": repeats, "only": only, "crash_probe": probe, "suite": self.suite.name}
        return self._finished(
            name, self.lab.replay, source, seeded_by or name, settings=self.suite.settings(), **options
        )

    def live(self, name: str, repeats: int = 1, only: Sequence[str] | None = None) -> Run:
        options = {"repeats": repeats, "only": only, "crash_probe": False}
        return self._finished(name, self.lab.run, self.suite.name, name, **options)

    def score(self, runs: Sequence[Run]) -> Grader:
        """Has the runs graded together by the first one's grader, and raises NoScore unless each has a score."""
        if reasons := self.grade(runs, runs[0].grader(), suite=self.suite.name).reasons:
            raise NoScore(f"The judging did not finish: {reasons.most_common(1)[0][0]}.")
        grader = runs[0].grader()
        for run in runs:
            if (summary := run.summary(grader.name)).pass_rate is None:
                raise NoScore(f"{run.name}: {summary.finding}")
        return grader

    def _finished(
        self, name: str, start: Callable[..., Run], source: str, seeded_by: str, **options: Any
    ) -> Run:
        seed = int(digest(seeded_by)[:6], 16)  # a stand-in must vary between runs, as a model would
        run = self.run(start, source, name, model=self.suite.config.nightly.model, seed=seed, **options)
        if run.missing:
            cause = run.info.stopped.detail if run.info.stopped else "it was stopped"
            raise NoScore(
                f"{len(run.missing)} of {len(run.planned)} traces of {name} did not finish: {cause}."
            )
        return run


class NightSteps(Steps):
    def __init__(self, lab: "StudyingVerbs", suite: Suite, night: Night) -> None:
        super().__init__(lab, suite)
        self._night = night

    @property
    def spent(self) -> float:
        """Read from the ledgers, so that it includes what this night spent before a crash."""
        before = self._night.ledgers_before
        own = f"runs/night-{self.suite.name}-"
        return sum(
            total_spent(path) - before.get(name, 0)
            for name, path in ledgers(self.lab.path).items()
            if name.startswith((own, "labels/"))
        )
