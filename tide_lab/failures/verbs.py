"""The verbs that name failures and find the layer where they start."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.judging.blind import JudgingOptions, judge_runs
from tide_lab.judging.judge import open_judge
from tide_lab.judging.verbs import JudgingVerbs
from tide_lab.labelling.names import who
from tide_lab.models.failures import ModelError
from tide_lab.models.model import OFFLINE
from tide_lab.records import files
from tide_lab.records.run import Run
from tide_lab.records.verdict import is_question
from tide_lab.running.verbs import RunningVerbs
from tide_lab.suites.verbs import Price

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.failures.answers import Answers
    from tide_lab.failures.attribution.result import Attribution
    from tide_lab.failures.explorer.widget import Explorer
    from tide_lab.failures.namer import Namer
    from tide_lab.failures.summary import FailureStudy

Rounds = Run | str | Sequence[Run | str]  # oldest first; "monday,tuesday" will do


class FailureVerbs(RunningVerbs, JudgingVerbs):
    def explore(
        self,
        run: Run | str,
        *,
        where: Mapping[str, str | Sequence[str]] | None = None,
        search: str = "",
        grader: str | None = None,
    ) -> "Explorer":
        """A widget to filter, search and read a run's traces. Its `selection` is a DataFrame of what matches.

        Args:
            run: The run, or its name.
            where: Filters to start with, such as `{"grade": "fail"}`.
            search: Text to search for at the start.
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
        """
        from tide_lab.failures.collecting import graders_for
        from tide_lab.failures.explorer.widget import Explorer

        opened = self._open(run)
        return Explorer(opened, graders_for([opened], grader)[0], where or {}, search)

    def ask(
        self,
        run: Run | str,
        question: str,
        *,
        model: str | None = None,
        grader: str | None = None,
        max_cost: float | None = None,
        concurrency: int | None = None,
        price: Price | None = None,
        batch: bool = False,
    ) -> "Answers":
        """Has a model answer a yes-or-no question about each trace, with a quotation as evidence.

        The result gives the share of yes, and how it differs between passes and failures. Answers are cached.
        The question then serves as a filter in `explore`, a `question` to label, and a `judge` in `agreement`.

        Args:
            run: The run, or its name.
            question: Such as "Did it confirm before writing?".
            model: The model that answers; by default, that of the suite's first judge.
            grader: What decides which traces passed; by default, the run's own grader.
            max_cost: The cost cap in dollars; by default, the suite's.
            concurrency: How many requests to have in flight; by default, the suite's limit.
            price: Dollars per million input and output tokens, for a model whose price is not known.
            batch: Use Anthropic's Message Batches API: half the price, within a day.
        """
        from tide_lab.failures.answers import Answers
        from tide_lab.failures.collecting import graders_for

        if not (question := " ".join(question.split())):
            raise TideError('the question is empty; ask one such as "Did it confirm before writing?"')
        question += "" if is_question(question) else "?"
        opened = self._open(run)
        (outcomes,) = graders_for([opened], grader)
        judge = open_judge(self.workspace, opened.suite, question, model, max_cost, price)
        options = JudgingOptions(concurrency, batch, scheduler=self.scheduler)
        return Answers(
            opened, question, outcomes, judge_runs(judge, [opened.folder], self.workspace.verdicts, options)
        )

    def failures(self, runs: Rounds, *, grader: str | None = None) -> "pd.DataFrame":
        """A row for each failed trace, with its note, its type, and that type's layer, fix, proof and
        watcher.

        Args:
            runs: A run, or several rounds, oldest first: a list, or names as in "monday,tuesday".
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
        """
        return self.failure_types(runs, grader=grader).table

    def failure_types(self, runs: Rounds, *, grader: str | None = None) -> "FailureStudy":
        """The failure types of the runs: what to fix next, counts by type and layer, and whether new types
        still appear.

        Args:
            runs: A run, or several rounds, oldest first: a list, or names as in "monday,tuesday".
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
        """
        from tide_lab.failures.summary import FailureStudy

        return FailureStudy(self._rounds(runs), grader)

    def name_failures(
        self, runs: Rounds, *, grader: str | None = None, labeller: str | None = None, by_model: bool = False
    ) -> "Namer":
        """A widget to accept, rename, merge and split failure types, and to move failures between them.

        Args:
            runs: A run, or several rounds, oldest first: a list, or names as in "monday,tuesday".
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
            labeller: Your name, which is stored with each change; by default, your login name.
            by_model: Record the changes as a model's, not a person's.
        """
        from tide_lab.failures.editor import TaxonomyEditor
        from tide_lab.failures.namer import Namer

        return Namer(
            TaxonomyEditor(self._rounds(runs), grader, who(labeller), "model" if by_model else "person")
        )

    def propose_types(
        self,
        runs: Rounds,
        *,
        model: str | None = None,
        grader: str | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
    ) -> "FailureStudy":
        """Proposes types for the failures that fit no known type, and stores them in the taxonomy.

        Args:
            runs: A run, or several rounds, oldest first: a list, or names as in "monday,tuesday".
            model: The model that reads the notes and critiques. With none, they are matched by their words.
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
            max_cost: The cost cap in dollars; by default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
        """
        return self._sort("propose", runs, model, grader, max_cost, price)

    def file_failures(
        self,
        runs: Rounds,
        *,
        model: str | None = None,
        grader: str | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
    ) -> "FailureStudy":
        """Files each failure that nobody has read under a known type, or as new.

        Args:
            runs: A run, or several rounds, oldest first: a list, or names as in "monday,tuesday".
            model: The model that reads the notes and critiques. With none, they are matched by their words.
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
            max_cost: The cost cap in dollars; by default, the suite's.
            price: Dollars per million input and output tokens, for a model whose price is not known.
        """
        return self._sort("file", runs, model, grader, max_cost, price)

    def attribute(
        self,
        before: Run | str,
        after: Run | str,
        *,
        grader: str | None = None,
        only: str | Sequence[str] | None = None,
        repeats: int = 5,
        max_cost: float | None = None,
        concurrency: int | None = None,
    ) -> "Attribution":
        """Finds which setting fixed or broke each scenario, by running it again with one setting changed at a
        time.

        Args:
            before: The earlier run.
            after: The later run, of the same suite.
            grader: What decides which traces failed, such as "judge", "labels" or "reward"; by default, the
                run's own grader.
            only: Scenario ids, or DIMENSION=VALUE.
            repeats: How often to run each scenario under each combination of settings; at least 4.
            max_cost: One cap in dollars over all the runs. It is required where a model is paid for.
            concurrency: How many requests to have in flight; by default, the suite's limit.
        """
        from tide_lab.failures.attribution.result import Attribution, file_of
        from tide_lab.failures.attribution.runs import AttributionRuns

        runs = self._open(before), self._open(after)
        found = AttributionRuns(self, *runs, grader).attribute(only, repeats, max_cost, concurrency)
        files.replace(file_of(*runs), found.model_dump_json() + "\n")
        return Attribution(found)

    def attribution(self, before: Run | str, after: Run | str) -> "Attribution | None":
        """What `attribute` last found for these two runs, or None. It runs nothing.

        Args:
            before: The earlier run.
            after: The later run, of the same suite.
        """
        from tide_lab.failures.attribution.result import Attribution, stored

        found = stored(self._open(before), self._open(after))
        return Attribution(found) if found else None

    def _sort(
        self,
        step: str,
        runs: Rounds,
        model: str | None,
        grader: str | None,
        max_cost: float | None,
        price: Price | None,
    ) -> "FailureStudy":
        from tide_lab.failures.editor import TaxonomyEditor

        opened = self._rounds(runs)
        editor, suite = TaxonomyEditor(opened, grader, who(None)), opened[0].suite
        asked = None
        if model and model != OFFLINE:
            asked = self.model(model, suite=suite.name if suite else None, max_cost=max_cost, price=price)
        try:
            (editor.propose if step == "propose" else editor.file)(asked)
        except ModelError as error:
            raise TideError(f"{error}. What was sorted is kept: ask again to carry on") from None
        return self.failure_types(opened, grader=grader)

    def _rounds(self, runs: Rounds) -> list[Run]:
        from tide_lab.wording import listed

        return [self._open(name) for name in listed([runs] if isinstance(runs, Run) else runs)]
