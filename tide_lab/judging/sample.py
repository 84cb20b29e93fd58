"""The labels of a run that are a random sample of it, and so may stand for all of it."""

from dataclasses import dataclass, field
from typing import Literal

from tide_lab.judging.graders import Grader
from tide_lab.records import files
from tide_lab.records.label import Drawn, LabelSet, Standard
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.verdict import Judging


@dataclass
class RandomLabels:
    """It includes labels that are sealed in the test split, so show only what is summed over them."""

    passed: dict[Key, bool] = field(default_factory=dict)
    by: Literal["person", "model"] = "person"  # a model's are used only where people gave none
    unsettled: int = 0  # drawn and read, but deferred or disputed
    finished: bool = False  # some draw has been read to its end

    @property
    def whose(self) -> str:
        return "people's labels" if self.by == "person" else "a model's labels"


def random_labels(run: Run, question: str, among: set[str] | None = None) -> RandomLabels:
    """From every random draw of this run; or all its labels, where every trace has one.

    `among` is the scenarios that the sample must stand for; by default, the whole run.
    """
    store, rows = run.workspace.labels, run.rows
    standard = store.standard(question)
    if not standard:
        return RandomLabels()
    scenarios = among or {name for name, _ in rows}
    draws = {
        drawn.name: items
        for drawn in store.sets().values()
        if (drawn.method, drawn.question) == ("random", question)
        and (items := _own(run, drawn, len(scenarios)))
    }
    latest = store.latest(question)
    for by in ("person", "model"):
        read = {label.hash for label in latest if label.by == by}
        asked = {label.hash for label in latest if label.by == by and label.label_set in draws}
        if all(row.hash in read or row.fault for row in rows.values()) and read:
            keys = set(rows)
        else:
            keys = {key for items in draws.values() for key in _reached(items, read, asked)}
        said = {
            key: _said(standard.get(row.hash), by, bool(row.fault))
            for key, row in rows.items()
            if key in keys
        }
        said = {key: passed for key, passed in said.items() if key[0] in scenarios}
        settled = {key: passed for key, passed in said.items() if passed is not None}
        if any(not rows[key].fault for key in settled):
            finished = any(all(item.hash in read for item in items) for items in draws.values())
            return RandomLabels(settled, by, len(said) - len(settled), finished)
    return RandomLabels()


def _own(run: Run, drawn: LabelSet, scenarios: int) -> list[Drawn]:
    """The set's items that were drawn from this run, which may have been renamed since.

    A draw from two runs stands only for the scenarios that they share.
    """
    rows, paired = run.rows, len(drawn.runs) > 1
    if paired and drawn.frame < 2 * scenarios:
        return []
    for name in sorted(drawn.runs, key=lambda name: name != run.name):
        items = [
            item
            for item in drawn.items
            if (item.run or drawn.run) == name and run.only_repeat in (None, item.repeat)
        ]
        held = all((row := rows.get((x.scenario, x.repeat))) and row.hash == x.hash for x in items)
        if (
            items
            and held
            and (paired or drawn.frame == len(rows) or name.partition("@")[0] == run.folder.name)
        ):
            return items
    return []


def _reached(items: list[Drawn], read: set[str], asked: set[str]) -> list[Key]:
    """A set is shuffled, so its start is a random sample too.

    Past the first unread trace, a label counts only if the set asked for it: one that was given by hand, or for a
    thumb, would bias the rate.
    """
    first_unread = next((place for place, item in enumerate(items) if item.hash not in read), len(items))
    reached = items[:first_unread] if first_unread == len(items) or asked else []
    return [(x.scenario, x.repeat) for x in (*reached, *(item for item in items if item.hash in asked))]


def _said(standard: Standard | None, by: str, fault: bool) -> bool | None:
    if fault:
        return False
    return standard.passed if standard and standard.by == by else None


def votes(run: Run, grader: Grader) -> dict[str, dict[Key, float]]:
    """The scores of `grader`, then of each other judge that has graded all of the run, by fingerprint."""
    rows, store = run.rows, run.workspace.verdicts
    found = {
        str(grader.fingerprint): {
            key: grade.score.low for key, grade in run.grades(grader).items() if grade.score
        }
    }
    for judge in dict.fromkeys(line.judge for line in files.read_lines(Judging, run.folder.judgings_file)):
        verdicts = store.verdicts(judge)
        if judge not in found and all(row.fault or row.hash in verdicts for row in rows.values()):
            found[judge] = {
                key: float(not row.fault and verdicts[row.hash].passed) for key, row in rows.items()
            }
    return found
