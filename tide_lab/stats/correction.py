"""The pass rate that people would have given, from a judge's verdicts and its record against their labels."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from tide_lab.stats.inputs import Clusters, NotEstimable, design_effect, flags, groups
from tide_lab.stats.rates import Z, rate
from tide_lab.stats.votes import scores_of, vote_weights

Counts = Any  # a number, or an array of them: the simulation gives every draw at once


@dataclass(frozen=True)
class Corrected:
    """The pass rate that people would have given: `estimate`, with a 95% interval from `low` to `high`."""

    estimate: float
    low: float
    high: float
    raw: float  # the judge's own rate over the unlabelled
    method: str
    labels: int
    judged: int
    labels_narrower: bool  # a random sample of labels, with no judge, gives a narrower interval
    judges: int = 1  # whose votes were used


def corrected_rate(
    human: Iterable[Any],
    judge: Iterable[Any],
    unlabelled: Iterable[Any],
    sampling: str = "balanced",
    *,
    clusters: Clusters = None,
    unlabelled_clusters: Clusters = None,
    weights: Iterable[float] | None = None,
) -> Corrected:
    """Corrects a judge's pass rate for the errors that it made on labelled answers.

    Args:
        human: People's labels: True or 1 for a pass, False or 0 for a fail.
        judge: The judge's verdicts on the labelled answers. For several judges, a column each, or the share of
            them that pass it. `raw` is then the first column's rate.
        unlabelled: Its verdicts on the other answers.
        sampling: "balanced" assumes only that the labels were drawn without regard to the judge. "random" is
            about half as wide, and valid only for a simple random sample of the same run.
        clusters: Each labelled answer's scenario or task, where several share one.
        unlabelled_clusters: The same for the other answers.
        weights: For "balanced", each label's inverse chance of being drawn, where some strata were favoured.
    """
    import numpy as np

    if sampling not in ("balanced", "random"):
        raise NotEstimable(f"sampling is '{sampling}'; say how the labels were drawn: 'balanced' or 'random'")
    truths, calls, rest = (
        flags(human, "human"),
        scores_of(judge, "judge"),
        scores_of(unlabelled, "unlabelled"),
    )
    if not truths or len(truths) != len(calls):
        raise NotEstimable(
            f"there are {len(truths)} human and {len(calls)} judge verdicts; give one of each for at least one row"
        )
    if len(set(truths)) == 1:
        missing = "fail" if truths[0] else "pass"
        raise NotEstimable(
            f"no label is a {missing}, so the judge's errors are unknown; label some that {missing}"
        )
    if len(rest) and rest.shape[1] != calls.shape[1]:
        raise NotEstimable("judge and unlabelled differ in their columns; give both the same judges")
    labels, among = np.array(truths, dtype=float), groups(clusters, len(truths))
    shares = vote_weights(labels, calls)
    votes = calls @ shares
    _beats_chance(*(side @ vote for side in (labels, 1 - labels) for vote in (votes, 1 - votes)))
    if not len(rest):
        raise NotEstimable("there is no unlabelled verdict to correct; use the labels' own rate")
    others = rest @ shares
    mean = float(others.mean())
    judged = len(rest) / design_effect(others.tolist(), groups(unlabelled_clusters, len(rest)))
    narrower = False
    if sampling == "balanced":
        rows = list(
            zip(truths, votes, among, [1.0] * len(truths) if weights is None else weights, strict=True)
        )
        (a, b), (c, d) = (_effective([row[1:] for row in rows if row[0] == side]) for side in (1, 0))
        _beats_chance(a, b, c, d)
        estimate, low, high = lang_reiczigel(a, b, c, d, mean, judged)
    else:
        sums = np.array([len(labels), labels.sum(), votes.sum(), labels @ votes, votes @ votes])
        weight = _ppi(sums, mean, others.var(), judged)[2]
        effect = design_effect((labels - weight * votes).tolist(), among)
        estimate, low, high = _smoothed(sums / effect, mean, others.var(), judged)
        alone = rate(truths, among)
        narrower = bool(alone.high - alone.low < high - low)
    method = "Lang–Reiczigel" if sampling == "balanced" else "PPI++"
    raw = float(rest[:, 0].mean())
    return Corrected(
        float(estimate),
        float(low),
        float(high),
        raw,
        method,
        len(truths),
        len(rest),
        narrower,
        calls.shape[1],
    )


def _beats_chance(tp: float, fn: float, fp: float, tn: float) -> None:
    if tp * tn <= fn * fp:
        raise NotEstimable(
            f"the judge is no better than chance (TPR {tp / (tp + fn):.0%}, TNR {tn / (tn + fp):.0%}), "
            "so its rate cannot be corrected; improve the judge first"
        )


def _effective(rows: list[tuple[float, Hashable, float]]) -> tuple[float, float]:
    """The judge's passes and fails in one class, as the independent rows that they are worth."""
    calls, among, weights = zip(*rows, strict=True)
    size = sum(weights) ** 2 / sum(weight**2 for weight in weights) / design_effect(calls, among)
    share = sum(call * weight for call, _, weight in rows) / sum(weights)
    return size * share, size * (1 - share)


def lang_reiczigel(tp: Counts, fn: Counts, fp: Counts, tn: Counts, raw: Counts, judged: Counts) -> Counts:
    """The estimate of Rogan and Gladen (1978), in the interval of Lang and Reiczigel (2014)."""
    import numpy as np

    tpr, tnr = tp / (tp + fn), tn / (tn + fp)
    n = judged + Z**2
    p = (judged * raw + Z**2 / 2) / n
    a, b = (tp + 1) / (tp + fn + 2), (tn + 1) / (tn + fp + 2)
    va, vb = a * (1 - a) / (tp + fn + 2), b * (1 - b) / (tn + fp + 2)
    skill = np.maximum(a + b - 1, 1e-9)  # smoothing can take a weak judge to chance
    t = (p + b - 1) / skill
    centre = t + 2 * Z**2 * (t * va - (1 - t) * vb)
    spread = Z * np.sqrt(p * (1 - p) / n + t**2 * va + (1 - t) ** 2 * vb) / skill
    return _bounded((raw + tnr - 1) / (tpr + tnr - 1), centre, spread)


def smoothed_ppi(tp: Counts, fn: Counts, fp: Counts, tn: Counts, raw: Counts, judged: Counts) -> Counts:
    """PPI++ for one judge, from its confusion matrix."""
    return _smoothed((tp + fn + fp + tn, tp + fn, tp + fp, tp, tp + fp), raw, raw * (1 - raw), judged)


def _smoothed(sums: Counts, mean: Counts, variance: Counts, judged: Counts) -> Counts:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023). The interval adds one to each cell, or few labels undercover."""
    padded = [total + added for total, added in zip(sums, (4, 2, 2, 1, 2), strict=True)]
    centre, error, _ = _ppi(padded, mean, variance, judged)
    return _bounded(_ppi(sums, mean, variance, judged)[0], centre, Z * error**0.5)


def _ppi(sums: Counts, mean: Counts, variance: Counts, judged: Counts) -> Counts:
    """The estimate, its variance, and the weight given to the judge.

    `sums` are over the labelled answers: of 1, label, vote, label × vote and vote². The rest describe the other votes.
    """
    import numpy as np

    n = sums[0]
    human, judge, product, square = (total / n for total in sums[1:])
    together, share = product - human * judge, n / (n + judged)
    pooled = share * square + (1 - share) * (variance + mean**2) - (share * judge + (1 - share) * mean) ** 2
    weight = np.clip(together / ((1 + n / judged) * pooled), 0, 1)
    residual = human * (1 - human) - 2 * weight * together + weight**2 * (square - judge**2)
    return human + weight * (mean - judge), residual / n + weight**2 * variance / judged, weight


def _bounded(estimate: Counts, centre: Counts, spread: Counts) -> Counts:
    import numpy as np

    low, high = np.minimum(centre - spread, estimate), np.maximum(centre + spread, estimate)
    return np.clip([estimate, low, high], 0, 1)
