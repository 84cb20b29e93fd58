"""The `Lab` methods that compare runs, and measure noise and a judge's agreement."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.judging.verbs import JudgingVerbs
from tide_lab.records.run import Run
from tide_lab.running.verbs import RunningVerbs
from tide_lab.studies.comparison import Comparison
from tide_lab.studies.series import RunSeries
from tide_lab.studies.variance import Variance
from tide_lab.wording import listed

if TYPE_CHECKING:
    from tide_lab.studies.agreement.result import JudgeAgreement
    from tide_lab.studies.lineup import Lineup
    from tide_lab.studies.rounds import Rounds


class StudyingVerbs(RunningVerbs, JudgingVerbs):
    def compare(
        self, before: Run | str, after: Run | str, *, grader: str | None = None, anytime: bool = False
    ) -> Comparison:
        """Pairs two runs by scenario, and tests whether the change is more than noise.

        Args:
            before: The earlier run, or its name. `NAME@0` is one repeat of a run.
            after: The later run.
            grader: As `--grader` takes it; by default, the runs' own.
            anytime: Use the test that stays valid if you add repeats and look again.
        """
        return Comparison(self._open(before), self._open(after), grader, anytime)

    def until_clear(
        self,
        before: Run | str,
        after: Run | str,
        *,
        repeats: int = 10,
        max_cost: float | None = None,
        concurrency: int | None = None,
    ) -> Comparison:
        """Adds repeats to a run, and grades them, until an anytime-valid test tells it from an earlier one.

        If the earlier run has too few repeats, its settings and model are run afresh as `AFTER-control`.

        Args:
            before: The earlier run, or its name.
            after: The run or replay that gains repeats.
            repeats: The most to reach.
            max_cost: Dollars for all the added repeats and their judging; by default, the suite's cap for one run.
            concurrency: How many scenarios run at once.
        """
        from tide_lab.studies.until_clear import until_clear

        later = self._open(after)
        cap = self._suite_of(later).config.limits.max_cost if max_cost is None else max_cost
        return until_clear(self, self._open(before), later, repeats, RunSeries(self, cap, concurrency))

    def rounds(
        self,
        runs: str | Sequence[Run | str] | None = None,
        *,
        pairs: str = "all",
        grader: str | None = None,
        table: str | Path | None = None,
        score_column: str | None = None,
        round_column: str | None = None,
        scenario_column: str | None = None,
    ) -> "Rounds":
        """Compares several runs, or the rounds in a table of scores, and corrects for the number of tests.

        Args:
            runs: Runs or their names, in order. With a table, the rounds to take; by default all.
            pairs: Which to compare: "all", "first" (each with the first) or "previous".
            grader: As `--grader` takes it; by default, the runs' own.
            table: A CSV, TSV, xlsx or Parquet file with a row for each score, in place of runs.
            score_column: The table's scores, from 0 to 1 or as pass and fail; guessed by name.
            round_column: The table's column that names the round; guessed by name.
            scenario_column: The table's column that pairs rows across rounds; guessed by name.
        """
        from tide_lab.studies.rounds import Rounds, chosen_pairs

        names = listed(runs)
        if table:
            columns = {"score": score_column, "round": round_column, "scenario": scenario_column}
            return Rounds.of_table(self._file(table), columns, names, pairs)
        if len(names) < 2 or (len(names) > 2 and len(set(names)) < len(names)):
            raise TideError("name two or more different runs, such as monday,tuesday,wednesday")
        opened = {name: self._open(name) for name in names}
        return Rounds.of_runs(
            [self.compare(opened[a], opened[b], grader=grader) for a, b in chosen_pairs(names, pairs)]
        )

    def variance(self, run: Run | str, *, grader: str | None = None, pass_mark: float = 1) -> Variance:
        """What a run's repeats show: pass^k, flaky scenarios, the noise floor and the size a study needs.

        Args:
            run: A run or its name, best made with 4 or more repeats.
            grader: As `--grader` takes it; by default, the run's own.
            pass_mark: Where scores are fractions, the lowest that passes.
        """
        return Variance(self._open(run), grader, pass_mark)

    def agreement(
        self,
        run: Run | str | None = None,
        *,
        table: str | Path | None = None,
        human: str | Sequence[str] | None = None,
        judge: str | Sequence[str] | None = None,
        cluster: str | None = None,
        sampling: str = "balanced",
        pass_mark: float | None = None,
    ) -> "JudgeAgreement":
        """Measures a judge against people's labels, and corrects its pass rate. It calls no model.

        Args:
            run: A judged run or its name. Its suite's labels are used.
            table: A CSV, TSV, xlsx or Parquet file with a row for each answer, in place of a run.
            human: The table's columns of labels. With a run, a grader to use in place of labels, such as "reward".
            judge: The table's columns of verdicts, of which the first is studied. With a run, a judge's name.
            cluster: The table's column of tasks or scenarios, or "none"; guessed by name.
            sampling: How the table's labelled rows were drawn: "balanced" or "random".
            pass_mark: Where scores are fractions, the lowest that passes.
        """
        from tide_lab.studies.agreement.from_run import run_evidence
        from tide_lab.studies.agreement.from_table import table_evidence
        from tide_lab.studies.agreement.result import JudgeAgreement

        if pass_mark is not None and not (isinstance(pass_mark, int | float) and 0 < pass_mark <= 1):
            raise TideError(f"the pass mark is '{pass_mark}'; give a score above 0 and up to 1, such as 0.8")
        if table:
            columns = human or "human", judge or "judge"
            return JudgeAgreement(table_evidence(self._file(table), *columns, cluster, sampling, pass_mark))
        if run is None:
            raise TideError("name a run, or a table of human and judge columns")
        named = [None if name is None else str(name) for name in (judge, human)]
        return JudgeAgreement(run_evidence(self._open(run), named[0], named[1], pass_mark or 1))

    def try_models(
        self,
        run: Run | str,
        models: Sequence[str],
        *,
        repeats: int | None = None,
        max_cost: float | None = None,
        suite: str | None = None,
    ) -> "Lineup":
        """Replays a run on each model, has all of them judged blind, and sets them beside it.

        Args:
            run: The run to replay, or its name.
            models: Names such as "anthropic:claude-haiku-4-5".
            repeats: How often to ask each scenario; by default, as often as it was recorded.
            max_cost: Dollars for every replay and the judging together; by default, the suite's cap for one run.
            suite: The suite to replay under, if not the run's own.
        """
        from tide_lab.studies.lineup import Lineup

        source, names = self._open(run), list(dict.fromkeys(listed(models)))
        owner = self._suite_of(source, suite)
        if not names:
            raise TideError("no model was named; give --model PROVIDER:MODEL for each one to try")
        for name in names:  # a misspelt one is refused before anything is spent
            self.model(name, suite=owner.name)
        series, replays = RunSeries(self, owner.config.limits.max_cost if max_cost is None else max_cost), []
        for name in names:
            short = re.sub(r"[^\w.+-]+", "-", name.partition(":")[2] or name)
            free = self.runs.free_name(f"{source.folder.name[:50]}-on-{short[:40]}")
            replays.append(series.run(self.replay, source, free, model=name, repeats=repeats, suite=suite))
            if unseen := replays[-1].model_unseen:
                raise TideError(f"{unseen} Wrap its client in tl.watch(…), or take its model from tl.model()")
        grader = replays[0].grader()
        series.grade([source, *(one for one in replays if not one.missing)], grader, suite=owner.name)
        return Lineup([Comparison(source, one, grader.name) for one in replays])

    def _file(self, path: str | Path) -> Path:
        """A notebook runs in the workspace, so a path may be relative to that, or to here."""
        given = Path(str(path)).expanduser()
        return given if given.exists() or not (self.path / given).exists() else self.path / given
