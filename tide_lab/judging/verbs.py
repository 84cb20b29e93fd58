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
from tide_lab.judging.revising import Revision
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
        """Judges the traces of one or more runs, shuffled together so that the judge cannot tell the runs
        apart.

        Verdicts are cached by content, so a trace that this judge has seen costs nothing. In a suite that is
        graded by a rubric, the panel answers the rubric's questions.

        Args:
            runs: A run or a list of runs, or their names.
            judge: Which of the suite's judges, or "rubric" for its panel; by default, the first.
            model: Replaces the judge's model, which makes it a different judge with verdicts of its own.
            suite: Use this suite's judge, as for traces that were imported without a suite.
            max_cost: The cost cap in dollars; by default, the suite's.
            concurrency: How many requests to have in flight; by default, the suite's limit.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            panel: Models that replace the rubric's panel.
            batch: Use Anthropic's Message Batches API: half the price, within a day.
            asking: 1 asks a second time, to measure the judge against itself. Those verdicts grade nothing.
        """
        opened = [self._open(run) for run in ([runs] if isinstance(runs, Run | str) else runs)]
        owner, options = (
            self._judges_suite(opened, suite),
            JudgingOptions(concurrency, batch, asking, self.scheduler),
        )
        folders = [run.folder for run in opened]
        if not panel and not by_panel(owner, judge):
            chosen = open_judge(self.workspace, owner, judge, model, max_cost, price, folders)
            tally = judge_runs(chosen, folders, self.workspace.verdicts, options)
            return Judged(tally, [run.summary(f"judge:{chosen.identity.name}") for run in opened])
        rubric = Rubric(owner)
        if model or price or judge not in (None, "rubric"):
            raise TideError(
                "a panel takes no --model, --price or --judge; give --panel MODEL for each of its judges"
            )
        if other := [run.name for run in opened if run.info.suite != rubric.suite.name]:
            raise TideError(f"a rubric grades only its own suite's runs; import '{other[0]}' with --suite")
        judges = open_panel(self.workspace, rubric, [panel] if isinstance(panel, str) else panel, max_cost)
        tally = ask_panel(self.workspace, rubric, judges, folders, options)
        for run in opened:
            RubricRun(run).keep_first_grades()
        return Judged(tally, [run.summary("rubric") for run in opened])

    def judges(self, suite: str | None = None) -> "pd.DataFrame":
        """A row for each version of each judge, with whether it is certified.

        Args:
            suite: Only this suite's judges.
        """
        import pandas as pd

        names = [suite] if suite else self.workspace.suite_names()
        return pd.DataFrame([row for name in names for row in standings(self.workspace, self.suite(name))])

    def judge_table(
        self, run: Run | str | None = None, *, judge: str | None = None, suite: str | None = None
    ) -> "pd.DataFrame":
        """A row for each labelled trace and each version of the judge, with label and verdict. It calls no
        model.

        Args:
            run: A run whose suite is meant, and whose traces are marked `in_run`.
            judge: Which of the suite's judges; by default, the first.
            suite: The suite whose judge it is; by default, the only one that has a judge.
        """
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
        revise: bool = False,
    ) -> Tuning | Revision:
        """Judges the dev split, and shows each disagreement with the labels, with both critiques.

        Args:
            suite: The suite whose judge it is; by default, the only one that has a judge.
            judge: Which of the suite's judges; by default, the first.
            model: Replaces the judge's model, which makes it a different judge with verdicts of its own.
            max_cost: The cost cap in dollars; by default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            batch: Use Anthropic's Message Batches API: half the price, within a day.
            revise: Have the model propose a new brief from the disagreements on the train split, and score it on
                dev beside the present one. The proposal goes in a file of its own.
        """
        candidate = self._candidate(suite, judge, model, max_cost, price)
        if revise:
            return Revision(self.workspace, candidate, JudgingOptions(batch=batch))
        return Tuning(candidate, candidate.tune(JudgingOptions(batch=batch)))

    def freeze(
        self, suite: str | None = None, *, judge: str | None = None, model: str | None = None
    ) -> Standing:
        """Declares this version of the judge finished. Only a frozen judge may use the test split.

        Args:
            suite: The suite whose judge it is; by default, the only one that has a judge.
            judge: Which of the suite's judges; by default, the first.
            model: Replaces the judge's model, which makes it a different judge with verdicts of its own.
        """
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
        """Tests a frozen judge against people's labels on the test split, once, if it is likely to pass.

        Args:
            suite: The suite whose judge it is; by default, the only one that has a judge.
            judge: Which of the suite's judges; by default, the first.
            model: Replaces the judge's model, which makes it a different judge with verdicts of its own.
            max_cost: The cost cap in dollars; by default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            batch: Use Anthropic's Message Batches API: half the price, within a day.
            estimate: Only estimate its chance of passing, and use no test label.
            anyway: Use the test split even if the judge is unlikely to pass.
        """
        candidate = self._candidate(suite, judge, model, max_cost, price)
        settings = candidate.identity.settings
        if "scale" in settings and settings["pass_mark"] is None:
            raise TideError(
                f"the judge '{candidate.identity.name}' has a scale, and is certified on which side of a pass mark it "
                "puts each trace; give it pass_mark = LEVEL in suite.toml"
            )
        return Certification(
            candidate, candidate.certify(JudgingOptions(batch=batch), estimate, anyway), estimate
        )

    def scorecards(
        self, run: Run | str, *, answers: Answers | None = None, lenient: bool = False
    ) -> dict[Key, Scorecard]:
        """Each trace's rubric items and score, by (scenario, repeat).

        Args:
            run: The run, or its name.
            answers: Answers to use in place of the panel's, never stored: True or False for all, a mapping by
                item id, or a function of the item.
            lenient: Leave out a trace that the rubric cannot grade, in place of raising.
        """
        return dict(RubricRun(self._open(run), answers).cards(lenient))

    def rubric(self, run: Run | str, *, answers: Answers | None = None) -> "pd.DataFrame":
        """A row for each trace and rubric item.

        Args:
            run: The run, or its name.
            answers: Answers to use in place of the panel's, never stored: True or False for all, a mapping by
                item id, or a function of the item.
        """
        return RubricRun(self._open(run), answers).table()

    def regrade(self, run: Run | str) -> Regraded:
        """Grades a run by the current rubric, and says which scores moved since the last time. It calls no
        model.

        Args:
            run: The run, or its name.
        """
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
