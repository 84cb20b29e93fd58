"""The failures of a run, defined once for every page and widget.

A failure is a trace that one grader scores short of full marks. Each repeat counts, even where two are the same.
It has one type or none, so the counts of the types and of the untyped add up to the run's failures.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.failures import similarity
from tide_lab.failures.labels import taxonomy_of
from tide_lab.failures.taxonomy import NEW, By, Filing, Taxonomy, TaxonomyStore
from tide_lab.judging.graders import Grade, Grader, appointed_judges, grader_of
from tide_lab.labelling.labels import finished_sample, standards
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.rows import Row
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.verdict import is_question

if TYPE_CHECKING:
    import pandas as pd

FILED, NO_NOTE = "filed", "no note"
UNTYPED = "No type yet"  # what a chart or a list calls the failures that have no type
_COLUMNS = "run scenario repeat type status layer fix proof watcher note filed_by label question hash"


@dataclass(frozen=True)
class Failure:
    run: Run
    row: Row
    notes: list[str]  # the labeller's, the grader's, then the critique of any other judge that failed it
    labels: dict[str, Standard]  # by question

    @property
    def note(self) -> str:
        return self.notes[0] if self.notes else ""

    def filing(self, key: str | None, by: By) -> Filing:
        return Filing(type=key, by=by, notes=self.notes)


@dataclass(frozen=True)
class RunFailures:
    failures: list[Failure]
    graded: int  # traces that have a score
    label_only: list[Failure]  # a label fails these and the grader does not, so they are not counted


def shared_taxonomy(runs: Sequence[Run]) -> TaxonomyStore:
    if not runs:
        raise TideError("no run was named; give one, or several such as monday,tuesday")
    if other := [run.name for run in runs if run.info.suite != runs[0].info.suite]:
        raise TideError(
            f"'{runs[0].name}' and '{other[0]}' are of different suites, and each suite has its own failure types; "
            "take them one at a time"
        )
    return taxonomy_of(runs[0])


def graders_for(runs: Sequence[Run], name: str | None) -> list[Grader]:
    """Whose failures are counted: the grader that is named, or else each run's own.

    Labels take its place where it has graded nothing, or where it is only the code checks and a random sample
    of every run is fully labelled.
    """
    own = [grader_of(run, name) for run in runs]
    if name or any(one.fingerprint and one.name != "checks" for one in own):
        return own
    labelled = runs[0].workspace.labels.standard()
    if any(one.fingerprint for one in own):
        by_labels = all(
            finished_sample(run, {key for key, row in run.rows.items() if row.hash in labelled})
            for run in runs
        )
    else:
        by_labels = any(row.hash in labelled for run in runs for row in run.rows.values())
    return [grader_of(run, "labels") for run in runs] if by_labels else own


def failures_of(run: Run, grades: Mapping[Key, Grade]) -> RunFailures:
    said, rows = standards(run.workspace.labels), run.rows
    judges = [line.judge for name, line in appointed_judges(run).items() if not is_question(name)]
    verdicts = [run.workspace.verdicts.verdicts(judge) for judge in judges]
    failures: list[Failure] = []
    label_only: list[Failure] = []
    for key, grade in grades.items():
        labels = said.get(rows[key].hash, {})
        label = labels.get(OVERALL)
        short = grade.score is not None and grade.score.high < 1
        failed = label is not None and label.passed is False
        if short or failed:
            notes = [label.note if label and failed else "", grade.note if short else ""]
            others = (
                verdict for own in verdicts if (verdict := own.get(rows[key].hash)) and not verdict.passed
            )
            notes += [verdict.critique for verdict in others if verdict.critique not in grade.note]
            failure = Failure(
                run, rows[key], list(dict.fromkeys(filter(None, map(str.strip, notes)))), labels
            )
            (failures if short else label_only).append(failure)
    return RunFailures(failures, sum(grade.score is not None for grade in grades.values()), label_only)


def with_guesses_by_run(taxonomy: Taxonomy, rounds: Iterable[Sequence[Failure]]) -> Taxonomy:
    """Guesses for each run apart, so that a failure's type does not depend on which other runs a page shows."""
    found = taxonomy.copy()
    for failures in reversed(list(rounds)):
        filed = with_guesses(taxonomy, failures).filed
        found.filed |= {x.row.hash: filed[x.row.hash] for x in failures if x.row.hash in filed}
    return found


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
