"""Two runs, paired by scenario."""

from dataclasses import asdict
from functools import cached_property
from math import comb
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.judging.graders import Grade, grader_of
from tide_lab.judging.summary import counted_sample, summarise
from tide_lab.records.run import Run, with_dimensions
from tide_lab.records.run_folder import Key
from tide_lab.stats import anytime, labels_needed
from tide_lab.stats.paired import Paired, paired_repeats
from tide_lab.studies.alarms import new_writes
from tide_lab.studies.comparison_text import remarks, sentence, title
from tide_lab.studies.differences import differences, refuse_mispairing
from tide_lab.studies.flakiness import KNOWN_FLAKY, history
from tide_lab.studies.gate import GateResult
from tide_lab.studies.labelled_change import labelled_change
from tide_lab.studies.slices import by_dimension
from tide_lab.wording import counted, first_few

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.display.markup import Html

INEXACT = ("approximate", "off-script")  # how a replayed call can miss its recording
_SELECTION_P = 0.01  # a subset with this many more failures than chance gives was picked for them


class Comparison:
    """Two runs, paired by scenario. `Lab.compare` makes one.

    Scenarios whose replay did not match its recording are listed in `less_clean`, and left out of the rest.

    Attributes:
        before, after: The two pass rates.
        fixed, broken: The scenarios whose mean score rose, and fell.
        difference, low, high, p_value: The grader's change, its 95% interval and the paired test's result.
        corrected: For a judge, the change by people's labels, once both runs have random ones.
        verdict: "better", "worse" or "noise"; None where the runs cannot support one. It is people's where
            there is a `corrected` change, and else the same as `grader_verdict`.
        new_writes: By scenario, the tools that write and were not called, or not as often, before.
        sentence: The finding in words.

    Args:
        before: The earlier run.
        after: The later run.
        grader: As `--grader` takes it; by default, the runs' own.
        anytime: Use the test that stays valid if you add repeats and look again.
    """

    def __init__(self, before: Run, after: Run, grader: str | None = None, anytime: bool = False) -> None:
        self.runs = (before, after)
        refuse_mispairing(before, after)
        graders = [grader_of(run, grader) for run in self.runs]
        prints = {g.fingerprint for g in graders} - {None}
        if len(prints) > 1 or graders[0].kind != graders[1].kind:
            raise TideError(
                f"'{before.name}' is graded by {graders[0].title} and '{after.name}' by {graders[1].title}; judge both "
                f"at once with `tide-lab judge {before.folder.name} {after.folder.name}`, or pick one with --grader"
            )
        self.grader = graders[0] if graders[0].fingerprint else graders[1]
        self.grades = [run.grades(g) for run, g in zip(self.runs, graders, strict=True)]
        self.summaries = [summarise(*parts) for parts in zip(self.runs, graders, self.grades, strict=True)]
        self.scored = all(summary.pass_rate is not None for summary in self.summaries)
        for place, run in enumerate(self.runs):
            if self.summaries[place].sample and (sample := counted_sample(run, graders[place])):
                self.grades[place] = {
                    key: grade for key, grade in self.grades[place].items() if key in sample
                }
        self._scores = [_scores(grades) if self.scored else {} for grades in self.grades]
        self.anytime = anytime or any(run.info.until_clear and run.only_repeat is None for run in self.runs)
        self.repeats = min((len(own) for side in self._scores for own in side.values()), default=0)
        if self.anytime:
            self._scores = [
                {name: own[: self.repeats] for name, own in side.items()} for side in self._scores
            ]
        self._means = [{name: fmean(own) for name, own in side.items()} for side in self._scores]
        old, new = self._means
        self.shared = [name for name in old if name in new]
        if self.scored and not self.shared:
            lack = "have no scenario in common, so they cannot be paired"
            if any(summary.sample for summary in self.summaries):
                lack = f"have no labelled scenario in common; run `tide-lab labels draw {before.name} {after.name}`"
            raise TideError(f"'{before.name}' and '{after.name}' {lack}")
        self.only_before = [name for name in old if name not in new]
        self.only_after = [name for name in new if name not in old]
        self.new_writes = new_writes(before, after)
        # A write that the recording lacks is the agent's own doing, so it never excuses a fall.
        blamed = {name for name in self.new_writes if name in self.shared and self.change(name) == "broken"}
        self.less_clean = _less_clean(self.runs, set(self.shared) - blamed)
        self.broken_set_apart = [name for name in self.less_clean if self.change(name) == "broken"]
        self.clean = [name for name in self.shared if name not in self.less_clean]
        self.fixed = [name for name in self.clean if self.change(name) == "fixed"]
        self.broken = [name for name in self.clean if self.change(name) == "broken"]
        self.before = fmean(old[name] for name in self.clean) if self.clean else None
        self.after = fmean(new[name] for name in self.clean) if self.clean else None

        result = self.test_on(self.clean) if self.clean else None
        self.picked_for_failing = bool(result) and (
            _picked_for_failing(after, before, old, self.shared)
            or _picked_for_failing(before, after, new, self.shared)
        )
        whole = self.test_on(self.shared) if result and self.less_clean else result
        test = None if self.picked_for_failing or _verdict(result) != _verdict(whole) else result
        self.grader_verdict = _verdict(test)
        judged = test is not None and self.grader.kind == "judge"
        self.labelled = labelled_change(self.runs, self.grader, self.clean, self.shared) if judged else None
        self.corrected = self.labelled.result if self.labelled and self.labelled.by == "person" else None
        self.verdict = self.corrected.verdict if self.corrected else self.grader_verdict
        self.labels_needed = None
        if judged and not self.corrected:
            self.labels_needed = labels_needed(*([side[name] for name in self.clean] for side in self._means))
        self.difference = result.difference if result else None
        self.low = test.low if test else None
        self.high = test.high if test else None
        self.p_value = test.p_value if test else None
        self.test = test.test if test else None
        self.sentence = sentence(self, result, whole)

        found, both = differences(before, after, self.shared), set(before.notes) & set(after.notes)
        self.layers, self.settings = found.layers, found.settings
        self.warnings = [*filter(None, [self.about_writes]), *found.warnings, *remarks(self)]
        self.stand_in = before.stand_in or after.stand_in
        self.notes = [f"{run.name}: {note}" for run in self.runs for note in run.notes if note not in both]
        self.notes += [note for note in before.notes if note in both]

    def test_on(self, scenarios: list[str]) -> Paired:
        """The paired test on part of the suite.

        Args:
            scenarios: Ids that both runs have.
        """
        test = anytime if self.anytime else paired_repeats
        return test(*([side[name] for name in scenarios] for side in self._scores))

    def change(self, scenario: str) -> str:
        """Whether a scenario is "fixed", "broken" or the "same".

        Args:
            scenario: An id that both runs have.
        """
        moved = round(self._means[1][scenario] - self._means[0][scenario], 9)
        return "fixed" if moved > 0 else "broken" if moved < 0 else "same"

    def gate(self, min_rate: float | None = None) -> GateResult:
        """Tests for a drop that is more than noise, a new tripwire, a new write, a low rate, or no verdict.

        Args:
            min_rate: The lowest pass rate allowed for the later run, from 0 to 1.
        """
        return GateResult(self, min_rate)

    def assert_no_regression(
        self,
        min_rate: float | None = None,
        *,
        junit: str | Path | None = None,
        markdown: str | Path | None = None,
    ) -> None:
        """Raises AssertionError, with the reasons, unless `gate` passes. For use in a test.

        Args:
            min_rate: The lowest pass rate allowed for the later run, from 0 to 1.
            junit: A file to write the result to, as JUnit XML.
            markdown: A file to write a summary to.
        """
        __tracebackhide__ = True
        result = self.gate(min_rate)
        result.write(junit, markdown)
        if not result.passed:
            raise AssertionError(repr(result))

    @property
    def unconfirmed(self) -> bool:
        """Whether the verdict is a judge's or a panel's, with no labels from people behind it."""
        return bool(self.grader.standing) and not self.corrected

    @property
    def title(self) -> str:
        """The verdict in a few words."""
        return title(self)

    @property
    def about_writes(self) -> str:
        """The new writes in a sentence, or nothing."""
        if not self.new_writes:
            return ""
        tools = sorted({tool for own in self.new_writes.values() for tool in own})
        where = f"{counted(len(self.new_writes), 'scenario')}: {first_few(list(self.new_writes))}"
        return f"A new write, to {first_few(tools)}, in {where}."

    @property
    def other_notes(self) -> list[str]:
        """The `notes` that the two runs' own findings do not already give."""
        return [
            note
            for note in self.notes
            if not any(note.split(f"{s.name}: ", 1)[-1] in s.finding for s in self.summaries)
        ]

    @cached_property
    def history(self) -> dict[str, str]:
        """For each scenario that fell, set apart or not: whether the earlier system was known to vary on it."""
        fell = {name: self._means[1][name] for name in self.shared if self.change(name) == "broken"}
        return history(self.runs[0], self.grader, fell)

    @property
    def flaky(self) -> list[str]:
        """Those of `broken` that are known to be flaky."""
        return [name for name in self.broken if self.history[name] == KNOWN_FLAKY]

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each scenario that both runs have, with its mean score on each side."""
        import pandas as pd

        rows = {row.scenario: row for row in self.runs[1].rows.values()}
        old, new = self._means
        table = pd.DataFrame(
            [
                (n, old[n], new[n], self.change(n), self.less_clean.get(n, "clean"), rows[n].question)
                for n in self.shared
            ],
            columns=["scenario", "before", "after", "change", "replay", "question"],
        )
        return with_dimensions(table, [rows[name].dimensions for name in self.shared])

    @property
    def what_differs(self) -> str:
        """What differs between the two systems, in a sentence."""
        if self.runs[0].folder.name == self.runs[1].folder.name:
            return "Both sides come from one run of one system."
        layers = ", ".join(layer.replace("_", " ") for layer in self.layers)
        settings = ", ".join(f"{key}: {old} → {new}" for key, (old, new) in self.settings.items())
        said = f"What differs: {layers}" if layers else "No fingerprinted layer differs"
        return f"{said} ({settings})." if settings else f"{said}."

    def as_json(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        keys = (
            "before after fixed broken difference low high p_value test verdict sentence layers settings less_clean "
            "flaky only_before only_after picked_for_failing warnings stand_in grader_verdict new_writes "
            "broken_set_apart unconfirmed labels_needed repeats"
        )
        grader = {"grader": self.grader.name, "graded_by": str(self.grader), "standing": self.grader.standing}
        corrected = self.corrected and asdict(self.corrected) | {"estimate": self.corrected.estimate}
        more = {"scenarios": len(self.clean), "corrected": corrected, "runs": [run.name for run in self.runs]}
        crashed = {"crashed": [summary.crashed for summary in self.summaries]}
        return {key: getattr(self, key) for key in keys.split()} | more | crashed | grader

    def slices(self) -> "pd.DataFrame":
        """A row for each value of each dimension, with its own paired test."""
        return by_dimension(self)

    def failure_types(self) -> "pd.DataFrame":
        """A row for each failure type: what became of the scenarios that had it."""
        from tide_lab.failures.comparing import by_failure_type

        return by_failure_type(self)

    def headline(self) -> "Html":
        """The verdict and both pass rates, as the head of a page."""
        from tide_lab.studies.comparison_view import headline

        return headline(self)

    def side_by_side(self, scenario: str) -> "Html":
        """One scenario, before beside after. With repeats, the pair that shows the change most plainly.

        Args:
            scenario: An id that both runs have.
        """
        from tide_lab.studies.comparison_view import side_by_side

        return side_by_side(self, scenario)

    def _repr_html_(self) -> str:
        return self.headline()._repr_html_()

    def __repr__(self) -> str:
        lines = [f"{self.runs[0].name} → {self.runs[1].name}: {self.sentence}"]
        if self.scored:
            lines += [f"{summary.name}: {summary.finding}" for summary in self.summaries]
            lines += [
                f"{word}: {', '.join(ids)}"
                for word, ids in (
                    ("Fixed", self.fixed),
                    ("Broken", self.broken),
                    ("Of those, known flaky", self.flaky),
                    ("Broken, but set apart", self.broken_set_apart),
                )
                if ids
            ]
            lines += [self.what_differs, *(f"Warning: {warning}" for warning in self.warnings)]
        return "\n  ".join([*lines, *(self.other_notes if self.scored else self.notes)])


def _verdict(test: Paired | None) -> str | None:
    return test.verdict if test else None


def _scores(grades: dict[Key, Grade]) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {}
    for (name, _), grade in grades.items():
        if grade.score:
            scores.setdefault(name, []).append(grade.score.low)
    return scores


def _less_clean(runs: tuple[Run, Run], shared: set[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for row in (row for run in runs for row in run.rows.values()):
        if row.scenario in shared and row.replay and row.replay in INEXACT:
            found[row.scenario] = max(found.get(row.scenario, ""), row.replay)  # off-script is the worse
    return found


def _picked_for_failing(picked: Run, baseline: Run, scores: dict[str, float], shared: list[str]) -> bool:
    """Failures that are asked again regress to the mean, which a paired test would take for a fix."""
    selection = picked.info.selection
    if any(
        name in (baseline.name, baseline.folder.name) or name.startswith(f"{baseline.name}@")
        for name in selection.failed_in
    ):
        return True
    # Ids can also be picked out of sight: in the file that was imported, or in the suite's own list.
    by_dimension = selection.only and not (selection.by_id or selection.failed_in)
    if by_dimension or len(shared) == len(scores) or picked.info.created < baseline.info.created:
        return False
    mark = 1 if 1 in scores.values() else median(scores.values())  # where no score is full, the lower half
    failed, among = (
        sum(score < mark for score in scores.values()),
        sum(scores[name] < mark for name in shared),
    )
    ways = sum(
        comb(failed, k) * comb(len(scores) - failed, len(shared) - k) for k in range(among, len(shared) + 1)
    )
    return ways / comb(len(scores), len(shared)) < (0.5 if among == len(shared) else _SELECTION_P)
