"""The pass rate that people would have given, from a judge's verdicts and its record against their labels."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from tide_lab.stats.inputs import Clusters, NotEstimable, design_effect, flags, groups
from tide_lab.stats.judge_agreement import agreement
from tide_lab.stats.rates import Z, rate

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
        judge: The judge's verdicts on the labelled answers.
        unlabelled: Its verdicts on the other answers.
        sampling: "balanced" assumes only that the labels were drawn without regard to the judge. "random" is
            about half as wide, and valid only for a simple random sample of the same run.
        clusters: Each labelled answer's scenario or task, where several share one.
        unlabelled_clusters: The same for the other answers.
        weights: For "balanced", each label's inverse chance of being drawn, where some strata were favoured.
    """
    if sampling not in ("balanced", "random"):
        raise NotEstimable(f"sampling is '{sampling}'; say how the labels were drawn: 'balanced' or 'random'")
    truths, calls, rest = flags(human, "human"), flags(judge, "judge"), flags(unlabelled, "unlabelled")
    among = groups(clusters, len(truths))
    found = agreement(truths, calls)
    if found.tpr is None or found.tnr is None:
        missing = "pass" if found.tpr is None else "fail"
        raise NotEstimable(
            f"no label is a {missing}, so the judge's errors are unknown; label some that {missing}"
        )
    _beats_chance(found.tp, found.fn, found.fp, found.tn)
    if not rest:
        raise NotEstimable("there is no unlabelled verdict to correct; use the labels' own rate")
    raw = sum(rest) / len(rest)
    judged = len(rest) / design_effect(rest, groups(unlabelled_clusters, len(rest)))
    tp, fn, fp, tn = found.tp, found.fn, found.fp, found.tn
    narrower = False
    if sampling == "balanced":
        rows = list(zip(truths, calls, among, [1.0] * found.n if weights is None else weights, strict=True))
        (a, b), (c, d) = (_effective([row[1:] for row in rows if row[0] == side]) for side in (1, 0))
        _beats_chance(a, b, c, d)
        estimate, low, high = lang_reiczigel(a, b, c, d, raw, judged)
    else:
        weight = _ppi(tp, fn, fp, tn, raw, judged)[2]
        effect = design_effect([y - weight * call for y, call in zip(truths, calls, strict=True)], among)
        estimate, low, high = smoothed_ppi(tp / effect, fn / effect, fp / effect, tn / effect, raw, judged)
        alone = rate(truths, among)
        narrower = bool(alone.high - alone.low < high - low)
    method = "Lang–Reiczigel" if sampling == "balanced" else "PPI++"
    return Corrected(float(estimate), float(low), float(high), raw, method, found.n, len(rest), narrower)


def _beats_chance(tp: float, fn: float, fp: float, tn: float) -> None:
    if tp * tn <= fn * fp:
        raise NotEstimable(
            f"the judge is no better than chance (TPR {tp / (tp + fn):.0%}, TNR {tn / (tn + fp):.0%}), "
            "so its rate cannot be corrected; improve the judge first"
        )


def _effective(rows: list[tuple[int, Hashable, float]]) -> tuple[float, float]:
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
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023). The interval adds one to each cell, or few labels undercover."""
    centre, variance, _ = _ppi(tp + 1, fn + 1, fp + 1, tn + 1, raw, judged)
    return _bounded(_ppi(tp, fn, fp, tn, raw, judged)[0], centre, Z * variance**0.5)


def _ppi(tp: Counts, fn: Counts, fp: Counts, tn: Counts, raw: Counts, judged: Counts) -> Counts:
    """The estimate, its variance, and the weight given to the judge."""
    import numpy as np

    n = tp + fn + fp + tn
    human, judge = (tp + fn) / n, (tp + fp) / n
    together = tp / n - human * judge
    pooled = (n * judge + judged * raw) / (n + judged)
    weight = np.clip(together / ((1 + n / judged) * pooled * (1 - pooled)), 0, 1)
    residual = human * (1 - human) - 2 * weight * together + weight**2 * judge * (1 - judge)
    return human + weight * (raw - judge), residual / n + weight**2 * raw * (1 - raw) / judged, weight


def _bounded(estimate: Counts, centre: Counts, spread: Counts) -> Counts:
    import numpy as np

    low, high = np.minimum(centre - spread, estimate), np.maximum(centre + spread, estimate)
    return np.clip([estimate, low, high], 0, 1)
