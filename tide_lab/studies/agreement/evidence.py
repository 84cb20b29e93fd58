"""What is known of a judge: its verdicts beside the labels, and beside other graders."""

from dataclasses import dataclass, field

import pandas as pd

from tide_lab.judging.graders import Grader
from tide_lab.records.run import Run
from tide_lab.records.standing import Gate
from tide_lab.stats import Agreement, agreement
from tide_lab.studies.corrected_rate import Correction


def _no_rows() -> pd.DataFrame:
    return pd.DataFrame(columns=["cluster", "human", "judge"])


@dataclass
class Evidence:
    """Every frame has a `cluster` column, the scenario or task, and verdicts as True, False or missing."""

    name: str
    judge: str
    standard: str = "people"  # whose labels: "people", "a model", or a grader's title
    pairs: pd.DataFrame = field(default_factory=_no_rows)  # the rows that the finding rests on
    everything: pd.DataFrame = field(default_factory=_no_rows)  # of every split that may be read
    versions: pd.DataFrame = field(default_factory=_no_rows)
    people: pd.DataFrame = field(default_factory=_no_rows)  # a column a labeller
    others: pd.DataFrame = field(default_factory=_no_rows)  # `judge`, and a column for each other grader
    dimensions: list[str] = field(default_factory=list)
    raw: pd.DataFrame = field(default_factory=_no_rows)  # the judge's verdicts, labelled or not
    correction: Correction = field(default_factory=Correction)
    basis: str = ""  # which labels `pairs` holds
    missing: str = ""  # why there are none
    notes: list[str] = field(default_factory=list)
    gate: Gate = field(default_factory=Gate)
    run: Run | None = None
    grader: Grader | None = None


def agreement_of(rows: pd.DataFrame, human: str = "human", judge: str = "judge") -> Agreement | None:
    rows = rows.dropna(subset=[human, judge])
    return agreement(rows[human], rows[judge], rows["cluster"]) if len(rows) else None


def measures(rows: pd.DataFrame, human: str = "human", judge: str = "judge") -> pd.DataFrame:
    """A row each for agreement, TPR, TNR and kappa, where it is defined, with its interval and count."""
    found = agreement_of(rows, human, judge)
    return found.table if found else pd.DataFrame(columns=["measure", "estimate", "low", "high", "n"])


def in_words(cut: pd.DataFrame) -> pd.DataFrame:
    """`measures` for each `group`, as a row a group and a column a measure."""
    rows: dict[object, dict[str, object]] = {}
    for row in cut.itertuples():
        form = "{:.2f} ({:.2f} to {:.2f})" if row.measure == "Kappa" else "{:.0%} ({:.0%} to {:.0%}) of {:,}"
        rows.setdefault(row.group, {"": row.group})[row.measure] = form.format(
            row.estimate, row.low, row.high, row.n
        )
    return pd.DataFrame(rows.values())
