"""A judge's pass rate, corrected by labels on the same run or table."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tide_lab.judging.graders import Grader
from tide_lab.judging.sample import random_labels, votes
from tide_lab.records.run import Run
from tide_lab.stats import Corrected, NotEstimable, Rate, agreement, corrected_rate, rate
from tide_lab.wording import counted

MODEL_LABELLED = "This is corrected to a model's labels: it estimates what that model would say, not people."
_ALONE = "the labels alone"


@dataclass
class Correction:
    result: Corrected | None = None
    why: str = ""  # this method was chosen, or there is no result
    notes: list[str] = field(default_factory=list)
    alone: Rate | None = None  # the labels' own rate, where they are all of the run or a random sample of it
    by: str = "person"  # or "model": whose labels


def correct(
    pairs: pd.DataFrame, rest: pd.DataFrame, sampling: str, why: str, judges: tuple[str, ...] = ("judge",)
) -> Correction:
    """Both frames have `cluster` and the `judges`; `pairs` has `human`, and may have `weight`.

    It is stricter than the statistic: a lone judge whose kappa may be zero is refused.
    """
    options: dict[str, Any] = {"clusters": pairs.cluster, "unlabelled_clusters": rest.cluster}
    alone = rate(pairs.human, pairs.cluster) if sampling == "random" else None
    own, others = pairs[list(judges)], rest[list(judges)]
    try:
        result = corrected_rate(pairs.human, own, others, sampling, weights=pairs.get("weight"), **options)
    except NotEstimable as error:
        return Correction(why=f"No corrected rate: {error}.", alone=alone)
    if not judges[1:] and agreement(pairs.human, pairs.judge, pairs.cluster).intervals["kappa"][0] <= 0:
        return Correction(
            why=f"No corrected rate: on {len(pairs)} labels the judge may be no better than chance; label more.",
            alone=alone,
        )
    narrower = "The labels alone give a narrower interval than the correction does: prefer their own rate."
    return Correction(result, why, [narrower] if result.labels_narrower else [], alone)


def from_random_labels(run: Run, grader: Grader) -> Correction | None:
    """Uses every random label of this run, sealed or not, and every judge's votes. None if it has no such label."""
    sample, judges = random_labels(run, grader.question), votes(run, grader)
    if not sample.passed:
        return None
    names = ("judge", *list(judges)[1:])
    rows = pd.DataFrame(
        [(key[0], sample.passed.get(key), *(own.get(key) for own in judges.values())) for key in run.rows],
        columns=["cluster", "human", *names],
    )
    pairs, rest = rows[rows.human.notna()].astype({"human": bool}), rows[rows.human.isna()]
    alone = rate(pairs.human, pairs.cluster)
    if run.missing or rows.judge.isna().any():
        found = Correction(why=f"No corrected rate: '{run.name}' has traces with no verdict.")
        found.alone = None if run.missing else alone
    elif rest.empty:
        whole = Corrected(alone.estimate, alone.low, alone.high, 0, _ALONE, len(pairs), 0, False)
        found = Correction(whole, "Every trace has a label, so this is the labels' own rate.", alone=alone)
    else:
        why = f"PPI++, since the {len(pairs):,} labels are a random sample of this run."
        why += f" It uses the votes of {len(names)} judges." if names[1:] else ""
        found = correct(pairs, rest, "random", why, names)
        if found.result is None and pairs.human.nunique() > 1:  # its TPR and TNR would unseal the test split
            found.why = f"No corrected rate: on {len(pairs):,} labels the judge may be no better than chance."
    if found.result:
        found.result = replace(found.result, raw=float(rows.judge.mean()))
    if sample.unsettled:
        found.notes.append(
            f"Left out of the rate, as deferred or disputed: {counted(sample.unsettled, 'trace')}."
        )
    found.by = sample.by
    found.notes += [MODEL_LABELLED] if sample.by == "model" else []
    return found


def rate_by_people(run: Run, grader: Grader) -> Corrected | Rate | None:
    """A judged run's pass rate by people's random labels, if it has any."""
    found = from_random_labels(run, grader) if grader.kind == "judge" else None
    return (found.result or found.alone) if found and found.by == "person" else None
