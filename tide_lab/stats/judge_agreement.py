"""How often two graders agree, with pass as the positive class."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import sqrt
from typing import Any

from tide_lab.stats.inputs import Clusters, NotEstimable, design_effect, flags, groups
from tide_lab.stats.rates import Z, rate

Cells = dict[tuple[int, int], float]  # by (human, judge)


@dataclass(frozen=True)
class Agreement:
    n: int
    tp: int
    fn: int
    fp: int
    tn: int
    agreement: float
    tpr: float | None  # None: the human passed nothing
    tnr: float | None
    kappa: float | None  # None: both gave one and the same verdict throughout
    intervals: dict[str, tuple[float, float]]  # 95%, for those of the four that are not None


def agreement(human: Iterable[Any], judge: Iterable[Any], clusters: Clusters = None) -> Agreement:
    """Agreement, TPR and TNR with Wilson intervals, and the kappa of Cohen (1960).

    Rows of one scenario or task are not independent: name each row's in `clusters`, and the intervals widen.
    """
    truths, calls = flags(human, "human"), flags(judge, "judge")
    if not truths or len(truths) != len(calls):
        raise NotEstimable(
            f"there are {len(truths)} human and {len(calls)} judge verdicts; give one of each for at least one row"
        )
    pairs, among = list(zip(truths, calls, strict=True)), groups(clusters, len(truths))
    shares, intervals = {}, {}
    for name, classes in (("agreement", (0, 1)), ("tpr", (1,)), ("tnr", (0,))):
        rows = [place for place, truth in enumerate(truths) if truth in classes]
        if rows:
            found = rate([truths[row] == calls[row] for row in rows], [among[row] for row in rows])
            shares[name], intervals[name] = found.estimate, (found.low, found.high)
    counts = {cell: pairs.count(cell) for cell in ((1, 1), (1, 0), (0, 1), (0, 0))}
    if len(set(truths + calls)) > 1:
        shares["kappa"] = kappa = _kappa(dict(counts))[0]
        low, high = _kappa_interval(dict(counts), pairs, among)
        intervals["kappa"] = (max(min(low, kappa), -1.0), min(max(high, kappa), 1.0))
    tp, fn, fp, tn = counts.values()
    tpr, tnr = shares.get("tpr"), shares.get("tnr")
    return Agreement(
        len(pairs), tp, fn, fp, tn, shares["agreement"], tpr, tnr, shares.get("kappa"), intervals
    )


def _kappa(cells: Cells) -> tuple[float, Cells]:
    """Kappa, and its slope in each cell's share."""
    n = sum(cells.values())
    human = [(cells[c, 0] + cells[c, 1]) / n for c in (0, 1)]
    judge = [(cells[0, c] + cells[1, c]) / n for c in (0, 1)]
    chance = human[0] * judge[0] + human[1] * judge[1]
    kappa = ((cells[0, 0] + cells[1, 1]) / n - chance) / (1 - chance)
    return kappa, {(h, j): ((h == j) - (1 - kappa) * (judge[h] + human[j])) / (1 - chance) for h, j in cells}


def _kappa_interval(cells: Cells, pairs: list[tuple[int, int]], among: list[Hashable]) -> tuple[float, float]:
    """The delta method, as in statsmodels, whose interval knows no clusters and has no width at kappa = 1.

    So the counts are divided by the design effect, and a half is added to each.
    """
    slopes = _kappa(cells)[1]
    effect = design_effect([slopes[pair] for pair in pairs], among)
    padded = {cell: count / effect + 0.5 for cell, count in cells.items()}
    (centre, slopes), n = _kappa(padded), sum(padded.values())
    mean = sum(padded[cell] * slopes[cell] for cell in padded) / n
    spread = Z * sqrt(sum(padded[cell] * (slopes[cell] - mean) ** 2 for cell in padded)) / n
    return centre - spread, centre + spread
