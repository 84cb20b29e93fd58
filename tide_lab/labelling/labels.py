"""Summaries of the stored labels: by trace, by set, and as tables."""

from collections.abc import Set
from typing import TYPE_CHECKING, Any

from tide_lab.labelling.names import plain
from tide_lab.records.label import OVERALL, Label, LabelSet, LabelStore, Standard
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["run", "scenario", "repeat", "question", "verdict", "note", "labeller", "by", "ruling", "blind"]


def standards(store: LabelStore) -> dict[str, dict[str, Standard]]:
    """By content hash, then by question."""
    found: dict[str, dict[str, Standard]] = {}
    for (content, question), standard in store.standards().items():
        found.setdefault(content, {})[question] = standard
    return found


def disputed(store: LabelStore, question: str) -> dict[str, list[Label]]:
    """The labels on each trace that people disagree about, whether or not it has a ruling."""
    given: dict[str, list[Label]] = {}
    for label in store.latest(question):
        if label.by == "person" and label.verdict != "defer" and not label.ruling:
            given.setdefault(label.hash, []).append(label)
    return {content: own for content, own in given.items() if len({label.verdict for label in own}) > 1}


def finished_sample(run: Run, labelled: Set[Key]) -> list[Key]:
    """The run's largest random sample whose traces are all `labelled`: the whole run, a drawn set, or none."""
    samples = [
        [(item.scenario, item.repeat) for item in drawn.items]
        for drawn in run.workspace.labels.sets().values()
        if (drawn.run, drawn.method, drawn.question) == (run.name, "random", OVERALL)
        and (drawn.frame, len(drawn.runs)) == (len(run.rows), 1)
    ]
    return max((keys for keys in (list(run.rows), *samples) if set(keys) <= labelled), key=len, default=[])


def labels_of(store: LabelStore, run: Run | None) -> list[Label]:
    """Each labeller's latest labels. With a run: those that apply to it, named by its own scenarios."""
    if run is None:
        return store.latest()
    rows = {row.hash: row for row in reversed(run.rows.values())}
    return [
        label.model_copy(update={"run": run.name, "scenario": row.scenario, "repeat": row.repeat})
        for label in store.latest()
        if (row := rows.get(label.hash))
    ]


def label_table(labels: list[Label]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        [vars(label) for label in labels], columns=[*_COLUMNS, "label_set", "hash", "at", "level"]
    )


SET_COLUMNS = [
    "name",
    "run",
    "question",
    "method",
    "frame",
    "traces",
    "labelled",
    "model_labelled",
    "disputed",
    "left",
]


def set_progress(store: LabelStore, drawn: LabelSet) -> dict[str, Any]:
    """`labelled` is by people, and `left` is how many each named person has still to pass or fail."""
    standard = store.standard(drawn.question)
    given = {(x.hash, plain(x.labeller)) for x in store.latest(drawn.question) if x.verdict != "defer"}
    left: dict[str, int] = {}
    for content, name in sorted({(item.hash, name) for item in drawn.items for name in item.labellers}):
        left[name] = left.get(name, 0) + ((content, plain(name)) not in given)
    said = [standard[item.hash] for item in drawn.items if item.hash in standard]
    counts = [
        len(drawn.items),
        sum(one.by == "person" for one in said),
        sum(one.by == "model" for one in said),
        sum(one.passed is None for one in said),
        dict(sorted(left.items())),
    ]
    about = [drawn.name, " and ".join(drawn.runs), drawn.question, drawn.method, drawn.frame]
    return dict(zip(SET_COLUMNS, [*about, *counts], strict=True))
