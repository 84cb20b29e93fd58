"""The verbs of the judges."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.judging.blind import JudgingOptions, judge_runs
from tide_lab.judging.certification.results import Certification, Standing, Tuning
from tide_lab.judging.certification.steps import Candidate
from tide_lab.judging.certification.table import judge_table, standings
from tide_lab.judging.graders import by_panel
from tide_lab.judging.judge import open_judge
from tide_lab.judging.results import Judged, Regraded
from tide_lab.judging.rubrics.disagreements import By, Disagreements
from tide_lab.judging.rubrics.grading import RubricRun
from tide_lab.judging.rubrics.panel import ask_panel, open_panel
from tide_lab.judging.rubrics.rubric import Answers, Rubric, Scorecard
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.suites.suite import Suite
from tide_lab.suites.verbs import Price, Verbs

if TYPE_CHECKING:
    import pandas as pd


class JudgingVerbs(Verbs):
    def judge(
        self,
        runs: Run | str | Sequence[Run | str],
        *,
        judge: str | None = None,
        model: str | None = None,
        suite: str | None = None,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
        panel: Sequence[str] = (),
        batch: bool = False,
        asking: int = 0,
    ) -> Judged:
        """Judges runs blind, shuffled together. An answer that this judge has seen costs nothing.

        In a suite that is graded by a rubric, or with `judge="rubric"`, its panel answers the open questions.
        """
        opened = [self._open(run) for run in ([runs] if isinstance(runs, Run | str) else runs)]
        owner, manner = (
            self._judges_suite(opened, suite),
            JudgingOptions(concurrency, batch, asking, self.scheduler),
        )
        folders = [run.folder for run in opened]
        if not panel and not by_panel(owner, judge):
            chosen = open_judge(self.workspace, owner, judge, model, max_cost, price)
            tally = judge_runs(chosen, folders, self.workspace.verdicts, manner)
            return Judged(tally, [run.summary(f"judge:{chosen.identity.name}") for run in opened])
        rubric = Rubric(owner)
        if model or price or judge not in (None, "rubric"):
            raise TideError(
                "a panel takes no --model, --price or --judge; give --panel MODEL for each of its judges"
            )
        if other := [run.name for run in opened if run.info.suite != rubric.suite.name]:
            raise TideError(f"a rubric grades only its own suite's runs; import '{other[0]}' with --suite")
        judges = open_panel(self.workspace, rubric, [panel] if isinstance(panel, str) else panel, max_cost)
        tally = ask_panel(self.workspace, rubric, judges, folders, manner)
        for run in opened:
            RubricRun(run).keep_first_grades()
        return Judged(tally, [run.summary("rubric") for run in opened])

    def judges(self, suite: str | None = None) -> "pd.DataFrame":
        """A row for each version of each judge, with its standing."""
        import pandas as pd

        names = [suite] if suite else self.workspace.suite_names()
        return pd.DataFrame([row for name in names for row in standings(self.workspace, self.suite(name))])

    def judge_table(
        self, run: Run | str | None = None, *, judge: str | None = None, suite: str | None = None
    ) -> "pd.DataFrame":
        """A row for each of the suite's labelled traces and each version of the judge. It asks nothing."""
        opened = self._open(run) if run else None
        owner = self._judges_suite([opened], suite) if opened else self._suite_to_certify(suite)
        return judge_table(self.workspace, owner, judge, opened)

    def tune(
        self,
        suite: str | None = None,
        *,
        judge: str | None = None,
        model: str | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
        batch: bool = False,
    ) -> Tuning:
        """Judges the dev split, and shows each disagreement with both critiques."""
        candidate = self._candidate(suite, judge, model, max_cost, price)
        return Tuning(candidate, candidate.tune(JudgingOptions(batch=batch)))

    def freeze(
        self, suite: str | None = None, *, judge: str | None = None, model: str | None = None
    ) -> Standing:
        """Declares this version of the judge finished. Only a frozen judge may use the test split."""
        candidate = self._candidate(suite, judge, model)
        candidate.freeze()
        return Standing(candidate)

    def certify(
        self,
        suite: str | None = None,
        *,
        judge: str | None = None,
        model: str | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
        batch: bool = False,
        estimate: bool = False,
        anyway: bool = False,
    ) -> Certification:
        """Tests a frozen judge, once, if it is likely to pass or `anyway`. `estimate` only gives its chance."""
        candidate = self._candidate(suite, judge, model, max_cost, price)
        return Certification(
            candidate, candidate.certify(JudgingOptions(batch=batch), estimate, anyway), estimate
        )

    def scorecards(
        self, run: Run | str, *, answers: Answers | None = None, lenient: bool = False
    ) -> dict[Key, Scorecard]:
        """By (scenario, repeat). `answers` stands in for the panel, and is never stored.

        `lenient` leaves out a trace that the rubric refuses, in place of raising.
        """
        return dict(RubricRun(self._open(run), answers).cards(lenient))

    def rubric(self, run: Run | str, *, answers: Answers | None = None) -> "pd.DataFrame":
        """A row for each trace and rubric item."""
        return RubricRun(self._open(run), answers).table()

    def regrade(self, run: Run | str) -> Regraded:
        """Keeps each trace's grade by today's rubric, and says which moved since the last one kept. It is free."""
        opened = self._open(run)
        return Regraded(*RubricRun(opened).regrade(), opened.summary("rubric"))

    def disagreements(self, run: Run | str, *, ruler: str = "", by: By = "person") -> Disagreements:
        """The rubric questions on which the panel's judges disagree. In a notebook it is a form for ruling on them.

        Args:
            run: The run, or its name.
            ruler: Your name, which is stored with each ruling.
            by: "model" if a model makes the rulings. A person's ruling outranks a model's.
        """
        return Disagreements(self._open(run), ruler, by)

    splits = disagreements  # its name in the first release

    def rule(self, run: Run | str, file: str | Path) -> int:
        """Stores the rulings written in a file, and returns how many were new.

        Args:
            run: The run, or its name.
            file: A TOML file from `tide-lab judges disagreements RUN --out FILE`, filled in.
        """
        return self.disagreements(run).read(Path(file))

    def _judges_suite(self, runs: list[Run], suite: str | None) -> Suite | None:
        names = {suite} if suite else {run.info.suite for run in runs} - {None}
        if len(names) > 1:
            raise TideError("these runs belong to different suites; say whose judge to use with --suite")
        return self.suite(str(names.pop())) if names else None

    def _suite_to_certify(self, name: str | None) -> Suite | None:
        """By default, the only one with a judge."""
        suites = (
            [self.suite(name)]
            if name
            else [s for s in map(self.suite, self.workspace.suite_names()) if s.config.judges]
        )
        if len(suites) > 1:
            raise TideError(f"say whose judge is meant: {' or '.join(suite.name for suite in suites)}")
        return suites[0] if suites else None

    def _candidate(
        self,
        suite: str | None,
        judge: str | None,
        model: str | None,
        max_cost: float | None = None,
        price: Price | None = None,
    ) -> Candidate:
        owner = self._suite_to_certify(suite)
        return Candidate(self.workspace, open_judge(self.workspace, owner, judge, model, max_cost, price))
