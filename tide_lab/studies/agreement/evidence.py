"""What is known of a judge: its verdicts beside the labels, and beside other graders."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tide_lab.judging.graders import Grader
from tide_lab.records.run import Run
from tide_lab.records.standing import Gate
from tide_lab.stats import Agreement, Corrected, NotEstimable, Rate, agreement, corrected_rate, rate


def _no_rows() -> pd.DataFrame:
    return pd.DataFrame(columns=["cluster", "human", "judge"])


@dataclass
class Correction:
    result: Corrected | None = None
    why: str = ""  # this method was chosen, or there is no result
    notes: list[str] = field(default_factory=list)
    alone: Rate | None = None  # the labels' own rate, where they are all of the run or a random sample of it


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


def correct(pairs: pd.DataFrame, rest: pd.DataFrame, sampling: str, why: str) -> Correction:
    """Stricter than the statistic: a judge whose kappa may be zero has not been shown to beat chance."""
    options: dict[str, Any] = {"clusters": pairs.cluster, "unlabelled_clusters": rest.cluster}
    try:
        result = corrected_rate(
            pairs.human, pairs.judge, rest.judge, sampling, weights=pairs.get("weight"), **options
        )
    except NotEstimable as error:
        return Correction(why=f"No corrected rate: {error}.")
    found = agreement_of(pairs)
    if found and found.intervals["kappa"][0] <= 0:
        return Correction(
            why=f"No corrected rate: on {len(pairs)} labels the judge may be no better than chance; label more."
        )
    narrower = "The labels alone give a narrower interval than the correction does: prefer their own rate."
    alone = rate(pairs.human, pairs.cluster) if sampling == "random" else None
    return Correction(result, why, [narrower] * result.labels_narrower, alone)
