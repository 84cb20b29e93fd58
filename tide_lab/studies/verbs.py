"""The verbs that say what a run, or a change, may be taken to show."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.judging.verbs import JudgingVerbs
from tide_lab.records.run import Run
from tide_lab.running.verbs import RunningVerbs
from tide_lab.studies.comparison import Comparison
from tide_lab.wording import listed

if TYPE_CHECKING:
    from tide_lab.studies.agreement.result import JudgeAgreement
    from tide_lab.studies.lineup_view import Lineup
    from tide_lab.studies.views import Rounds, Variance


class StudyingVerbs(RunningVerbs, JudgingVerbs):
    def compare(self, before: Run | str, after: Run | str, *, grader: str | None = None) -> Comparison:
        return Comparison(self._open(before), self._open(after), grader)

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
        """Several runs, or the rounds in a table of scores. `pairs` is "all", "first" or "previous"."""
        from tide_lab.studies.rounds import chosen_pairs
        from tide_lab.studies.views import Rounds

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

    def variance(self, run: Run | str, *, grader: str | None = None, pass_mark: float = 1) -> "Variance":
        """What a run's repeats show: pass^k, flaky scenarios, the noise floor and the size a study needs."""
        from tide_lab.studies.views import Variance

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
        """A run's judge against the labels, or a table's `judge` column against its `human`. It asks nothing."""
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

        `max_cost` covers every replay and the judging. By default it is the suite's cap for one run.
        """
        from tide_lab.studies.lineup_view import Lineup

        source, names = self._open(run), list(dict.fromkeys(listed(models)))
        owner = self._suite_of(source, suite)
        if not names:
            raise TideError("no model was named; give --model PROVIDER:MODEL for each one to try")
        for name in names:  # a misspelt one is refused before anything is spent
            self.model(name, suite=owner.name)
        left, replays = owner.config.limits.max_cost if max_cost is None else max_cost, []
        for name in names:
            short = re.sub(r"[^\w.+-]+", "-", name.partition(":")[2] or name)
            free = self.runs.free_name(f"{source.folder.name[:50]}-on-{short[:40]}")
            replays.append(
                self.replay(source, name=free, model=name, repeats=repeats, max_cost=left, suite=suite)
            )
            left = max(left - (replays[-1].cost_usd or 0), 0)
        kind, _, judge = (grader := replays[0].grader().name).partition(":")
        if kind in ("judge", "rubric"):
            finished = [one for one in replays if not one.missing]
            self.judge([source, *finished], judge=judge or None, max_cost=left, suite=owner.name)
        return Lineup([Comparison(source, one, grader) for one in replays])

    def _file(self, path: str | Path) -> Path:
        """A notebook runs in the workspace, so a path may be relative to that, or to here."""
        given = Path(str(path)).expanduser()
        return given if given.exists() or not (self.path / given).exists() else self.path / given
