"""The figures and sentences of the run report."""

from collections import Counter
from functools import cached_property

import pandas as pd

import tide_lab.reporting.story.advice as advice
import tide_lab.reporting.story.words as words
from tide_lab.checking.table import COLUMNS, check_rows
from tide_lab.display import page
from tide_lab.display.markup import Html, macros
from tide_lab.display.trace_view import Side
from tide_lab.failures.collecting import graders_for
from tide_lab.failures.leads import leads
from tide_lab.failures.summary import FailureStudy
from tide_lab.judging.graders import Grader
from tide_lab.judging.summary import counted_sample, summarise
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.reporting.story.pieces import Step, listed, sentences
from tide_lab.stats import Rate, rate
from tide_lab.studies.slices import MOST_VALUES
from tide_lab.wording import counted


class RunStory:
    """One run's results, in plain words.

    Args:
        run: The run.
        grader: As `--grader` takes it. By default the run's own, or people's labels where it has no grades.
    """

    def __init__(self, run: Run, grader: str | None = None) -> None:
        self.run = run
        self.grader: Grader = graders_for([run], grader)[0]
        self.grades = run.grades(self.grader)
        self.summary = summarise(run, self.grader, self.grades)
        points = {key: grade.score.point for key, grade in self.grades.items() if grade.score}
        self.scores = {key: point for key, point in points.items() if point is not None}
        self.fractional = any(0 < score < 1 for score in self.scores.values())
        self.noun = words.noun_for(run)
        self.counted = list(self.scores) if self.summary.pass_rate is not None else []
        if self.summary.sample and (sample := counted_sample(run, self.grader)):
            self.counted = [key for key in self.counted if key in sample]
        self.rate = self._rate(self.counted) if self.counted else None

    def _rate(self, keys: list[Key]) -> Rate:
        return rate([self.scores[key] for key in keys], [name for name, _ in keys])

    @cached_property
    def table(self) -> pd.DataFrame:
        """The traces that the rate counts, a row each: scenario, repeat and score."""
        rows = [(*key, self.scores[key]) for key in self.counted]
        return pd.DataFrame(rows, columns=["scenario", "repeat", "score"])

    @cached_property
    def dimensions(self) -> pd.DataFrame:
        """The rows of `table` again, with a column for each scenario dimension."""
        return pd.DataFrame([self.run.rows[key].dimensions for key in self.counted])

    @cached_property
    def study(self) -> FailureStudy:
        """The run's failures and their types."""
        return FailureStudy([self.run], self.grader.name, self.grades)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row for each trace and code check, as `lab.check` gives them."""
        return pd.DataFrame(check_rows(self.run.traces(), self.run.suite, False, None), columns=COLUMNS)

    @cached_property
    def flagged(self) -> set[Key]:
        """The (scenario, repeat) of each trace that fails a check."""
        return {(row.scenario, row.repeat) for row in self.checks.itertuples() if row.status == "fail"}

    @cached_property
    def leads(self) -> pd.DataFrame:
        """The tools and checks whose traces fail more often than the rest."""
        return leads(self.run, {key: score < 1 for key, score in self.scores.items()}, self.checks)

    @cached_property
    def slices(self) -> pd.DataFrame:
        """The rate for each value of each dimension that has a few."""
        groups: dict[tuple[str, str], list[Key]] = {}
        for key in self.counted:
            for pair in self.run.rows[key].dimensions.items():
                groups.setdefault(pair, []).append(key)
        values = Counter(name for name, _ in groups)
        rows = [
            {"dimension": name, "label": value, **vars(self._rate(keys))}
            for (name, value), keys in groups.items()
            if 1 < values[name] <= MOST_VALUES
        ]
        return pd.DataFrame(rows, columns=["dimension", "label", "estimate", "low", "high", "n"])

    @cached_property
    def steadiness(self) -> Counter[str]:
        """Of the scenarios that were graded more than once: how many pass "always", "sometimes" and "never"."""
        tries: dict[str, list[bool]] = {}
        for (name, _), score in self.scores.items():
            tries.setdefault(name, []).append(score == 1)
        repeated = (own for own in tries.values() if len(own) > 1 and not self.fractional)
        return Counter("always" if all(own) else "sometimes" if any(own) else "never" for own in repeated)

    @cached_property
    def read_by_people(self) -> int:
        """How many traces people have labelled."""
        return advice.labelled_by_people(self.run)

    @property
    def result(self) -> str:
        """The rate and its interval in a sentence, or why there is none."""
        if self.rate is None:
            passed = sum(score == 1 for score in self.scores.values())
            some = (
                f"Of the {len(self.scores):,} labelled so far, {passed:,} passed. They are not a finished random "
                "sample, so that says little of the rest."
            )
            return sentences(self.summary.finding, some if self.scores and self.grader.from_labels else "")
        found, span = self.rate, f"{self.rate.low:.0%} and {self.rate.high:.0%}"
        among = counted(found.n, self.noun)
        if found.n < len(self.run.rows):
            among = f"a random sample of {found.n:,} of the {counted(len(self.run.rows), self.noun)}"
        if self.fractional:
            return f"Over {among}, the average score is {found.estimate:.0%}. It very likely lies between {span}."
        return (
            f"Of {among}, {found.estimate * found.n:,.0f} passed. Over many more like them, the pass rate would "
            f"very likely lie between {span}."
        )

    @property
    def asked(self) -> str:
        """What was put to the agent, and how."""
        info, summary = self.run.info, self.summary
        size = counted(summary.scenarios, "scenario")
        if summary.traces > summary.scenarios:
            size += f" ({counted(summary.traces, self.noun)}, with repeats)"
        model = "a rule-based stand-in for a model" if summary.stand_in else listed(summary.models)
        return {
            "live": f"Put {size} to the agent, with its real tools.",
            "replay": f"Put {size} to the agent again, over the tool results recorded in {info.source}.",
            "import": f"Imported {size} from a file of the agent's work.",
            "production": f"Recorded {counted(summary.traces, self.noun)} from real use.",
        }[info.kind] + (f" It ran on {model}." if model else "")

    @property
    def checked(self) -> str:
        """What the code checks found, in a sentence."""
        ran = self.checks[self.checks.status != "skip"].check.nunique()
        if not self.flagged:
            return f"No {self.noun} fails any of the {counted(ran, 'automatic check')} that apply."
        missed = sum(self.scores.get(key) == 1 for key in self.flagged)
        flagging = self.checks[self.checks.status == "fail"].check.nunique()
        return sentences(
            f"Of the {counted(ran, 'check')} that could be applied, {flagging} flagged {len(self.flagged):,} of "
            f"{counted(len(self.run.rows), self.noun)}.",
            f"Of those, {missed:,} passed the grading all the same." if missed else "",
        )

    def tile(self, label: str) -> page.Tile:
        """The rate as a headline tile.

        Args:
            label: The tile's caption.
        """
        if self.rate is None or self.summary.pass_rate is not None:
            return page.rate_tile(label, self.summary)
        found = self.rate
        sample = f"{found.estimate * found.n:,.0f} of a sample of {found.n:,}"
        return label, f"{found.estimate:.0%}", f"{sample}\n95% interval {found.low:.0%} to {found.high:.0%}"

    def headline(self) -> Html:
        """The top of the report."""
        title, tiles = "No score yet", [self.tile("Average score" if self.fractional else "Pass rate")]
        if self.rate:
            verb = (
                "scores {:.0%} on average" if self.fractional else f"gets {{:.0%}} of its {self.noun}s right"
            )
            title = f"The agent {verb.format(self.rate.estimate)}"
        if self.scores:
            kinds, untyped = (
                f"of {counted(len(self.study.ranking), 'type')}",
                self.study.of().type.isna().sum(),
            )
            if untyped:
                kinds = f"{kinds}; {untyped:,} with none" if len(self.study.ranking) else "not yet named"
            failures = len(self.study.of())
            label = "Short of full marks" if self.fractional else "Failures"
            tiles.append((label, f"{failures:,}", kinds if failures else ""))
        if tried := self.steadiness.total():
            tiles.append(
                ("Pass on every try", f"{self.steadiness['always']:,}", f"of {counted(tried, 'scenario')}")
            )
        tiles.append(
            ("Flagged by a check", f"{len(self.flagged):,}", f"of {counted(len(self.run.rows), self.noun)}")
        )
        finding = sentences(
            self.result, f"The grades come from {words.grader_phrase(self.grader)}." if self.rate else ""
        )
        eyebrow = " · ".join(filter(None, [self.run.info.suite, f"the run {self.run.name}"]))
        notes = words.warnings([self.run], self.grader)
        return page.headline(finding, eyebrow=eyebrow, title=title, tiles=tiles, notes=notes)

    def example(self, name: str, size: str, about: str, scenario: str, repeat: int, note: str = "") -> Html:
        """A card that shows one trace as an example of something.

        Args:
            name: What it is an example of.
            size: How common that is.
            about: Its definition.
            scenario: The trace's scenario.
            repeat: The trace's repeat.
            note: What went wrong.
        """
        side = Side.of(self.run, (scenario, int(repeat)), self.grader)
        shown = macros("reporting/story/story.html").example
        by_model = self._noted_by_model(self.run.rows[side.key].hash, note)
        return Html(shown(name, size, about, side.trace, side.heading, note, side.view().body, by_model))

    def some_questions(self) -> Html:
        """Three of the run's questions, of middling length."""
        questions = list(dict.fromkeys(row.question for row in self.run.rows.values() if row.question))
        questions = [text for text in questions if 40 <= len(text) <= 160] or questions
        picked = questions[:: max(len(questions) // 3, 1)][:3]
        return Html(macros("reporting/story/story.html").asked(picked) if picked else "")

    def type_example(self, name: str) -> Html:
        """A card for a failure type, with a short example. One that a person filed is preferred.

        Args:
            name: The type's name.
        """
        failures = self.study.of()
        own = failures[failures.type == name]
        kind = next(kind for kind in self.study.types if kind.name == name)
        row = self._plainest(own)
        size = f"{len(own):,} of {counted(len(failures), 'failure')}"
        size += f" · starts in {words.LAYERS[kind.layer]}" if kind.layer else ""
        return self.example(name, size, kind.definition, row.scenario, row["repeat"], row.note)

    def still_failing(self, study: FailureStudy) -> Html:
        """A card with the commonest kinds of failure in this run, and an example of the first.

        Args:
            study: The failures of the rounds up to this one.
        """
        failures, counts = study.of(), study.counts(most=3)
        if failures.empty:
            return Html("")
        typed = failures[failures.type == counts.label[0]]
        row = self._plainest(typed if len(typed) else failures)
        trace = self.run.trace(row.scenario, row["repeat"])
        heading = f"{len(failures):,} of {counted(study.graded[self.run.name], self.noun)} in {self.run.name}"
        card = macros("reporting/story/story.html").still_failing
        rows = counts.to_dict("records") if len(typed) else []
        return Html(card(heading, rows, trace, row.note, self._noted_by_model(trace.hash, row.note)))

    def _plainest(self, failures: pd.DataFrame) -> pd.Series:
        """The failure that is quickest to grasp: one with a note, filed by a person, and short."""

        def effort(row: pd.Series) -> tuple[bool, bool, int, int]:
            trace = self.run.rows[row.scenario, row["repeat"]]
            return not row.note, row.filed_by != "person", trace.turns, len(trace.answer)

        return min((row for _, row in failures.iterrows()), key=effort)

    def _noted_by_model(self, content: str, note: str) -> bool:
        label = self.run.workspace.labels.standard().get(content)
        return label is not None and label.by == "model" and label.note.strip() == note

    def next_steps(self) -> list[Step]:
        """What to do next, most urgent first."""
        passed_but_flagged = sum(self.scores.get(key) == 1 for key in self.flagged)
        return advice.next_steps(self.study, self.rate is not None, passed_but_flagged)
