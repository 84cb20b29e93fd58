"""A run's failures, each with what was said of it and the type that it is filed under."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.failures import similarity
from tide_lab.failures.labels import taxonomy_of
from tide_lab.failures.taxonomy import NEW, By, Filing, Taxonomy, TaxonomyStore
from tide_lab.judging.graders import Grade, Grader, grader_of
from tide_lab.labelling.labels import standards
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.rows import Row
from tide_lab.records.run import Run

if TYPE_CHECKING:
    import pandas as pd

FILED, NO_NOTE = "filed", "no note"
_COLUMNS = "run scenario repeat type status layer fix proof watcher note filed_by label question hash"


@dataclass(frozen=True)
class Failure:
    run: Run
    row: Row
    notes: list[str]  # the labeller's, then the grader's
    labels: dict[str, Standard]  # by question

    @property
    def note(self) -> str:
        return self.notes[0] if self.notes else ""

    def filing(self, key: str | None, by: By) -> Filing:
        return Filing(type=key, by=by, notes=self.notes)


def shared_taxonomy(runs: Sequence[Run]) -> TaxonomyStore:
    if not runs:
        raise TideError("no run was named; give one, or several such as monday,tuesday")
    if other := [run.name for run in runs if run.info.suite != runs[0].info.suite]:
        raise TideError(
            f"'{runs[0].name}' and '{other[0]}' are of different suites, and each suite has its own failure types; "
            "take them one at a time"
        )
    return taxonomy_of(runs[0])


def reader_of(runs: Sequence[Run], grader: str | None) -> list[Grader]:
    """Each run's own grader or, where that has graded nothing in any of them, the labels."""
    own = [grader_of(run, grader) for run in runs]
    if grader or any(one.fingerprint for one in own):
        return own
    labelled = runs[0].workspace.labels.standard()
    if any(row.hash in labelled for run in runs for row in run.rows.values()):
        return [grader_of(run, "labels") for run in runs]
    return own


def failures_of(run: Run, grader: Grader, *, or_labelled: bool = False) -> tuple[list[Failure], int]:
    """The traces that fall short, and how many were graded. `or_labelled` adds those that a label fails."""
    return failures_among(run, ((row, grader.grade(row)) for row in run.rows.values()), or_labelled)


def failures_among(
    run: Run, grades: Iterable[tuple[Row, Grade]], or_labelled: bool = False
) -> tuple[list[Failure], int]:
    said, found, graded = standards(run.workspace.labels), [], 0
    for row, grade in grades:
        labels = said.get(row.hash, {})
        label = labels.get(OVERALL)
        short = grade.score is not None and grade.score.high < 1
        failed = label is not None and label.passed is False
        graded += grade.score is not None
        if short or (failed and or_labelled):
            notes = [label.note if label and failed else "", grade.note if short else ""]
            found.append(Failure(run, row, list(dict.fromkeys(filter(None, map(str.strip, notes)))), labels))
    return found, graded


def with_guesses(taxonomy: Taxonomy, failures: Iterable[Failure]) -> Taxonomy:
    """Files the rest, in memory: by a yes to one type's question, else by their wording, else as new."""
    found = taxonomy.copy()
    rest: list[Failure] = []
    for failure in failures:
        stored = found.filed.get(failure.row.hash)
        answer = _answers(found, failure).get(stored.type or "") if stored else None
        if stored and stored.by != "person" and answer and answer.passed and answer.by == "person":
            stored = found.filed[failure.row.hash] = failure.filing(None, "text")
        if stored and stored.by != "text":
            continue
        yes = {key: own.by for key, own in _answers(found, failure).items() if own.passed is False}
        if len(yes) == 1:
            found.filed[failure.row.hash] = failure.filing(*yes.popitem())
        elif failure.note and not (stored and stored.type):
            rest.append(failure)
    if not rest:
        return found
    # Only a proposal learns from guesses, or one wrong guess would draw others after it.
    known = [
        (note, own.type)
        for own in found.filed.values()
        if own.type and (own.by != "text" or not found.types[own.type].accepted)
        for note in [*own.notes[:1], *own.notes]  # the first is what it was filed by
    ]
    known += [
        (text, key) for key, own in found.types.items() for text in [own.definition, *own.examples] if text
    ]
    for failure, key in zip(rest, similarity.nearest([one.note for one in rest], known), strict=True):
        denied = (answer := _answers(found, failure).get(key or "")) and answer.passed
        found.filed[failure.row.hash] = failure.filing(None if denied else key, "text")
    return found


def _answers(taxonomy: Taxonomy, failure: Failure) -> dict[str, Standard]:
    asked = (name for name in failure.labels if name != OVERALL)
    return {key: failure.labels[name] for name in asked if (key := taxonomy.find(name))}


def failure_table(taxonomy: Taxonomy, failures: Iterable[Failure]) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for failure in failures:
        row, label = failure.row, failure.labels.get(OVERALL)
        filing = taxonomy.filed.get(row.hash)
        kind = taxonomy.types[filing.type] if filing and filing.type else None
        about = [kind.layer, kind.fix_text, kind.proved, kind.watcher] if kind else [None] * 4
        status = FILED if kind else NEW if filing else NO_NOTE
        place = [failure.run.name, row.scenario, row.repeat]
        said = [failure.note, filing and filing.by, label and label.word, row.question, row.hash]
        rows.append([*place, kind and kind.name, status, *about, *said])
    return pd.DataFrame(rows, columns=_COLUMNS.split(), dtype=object).astype({"repeat": int})
