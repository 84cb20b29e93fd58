"""How often two graders agree, with pass as the positive class."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING, Any

from tide_lab.stats.inputs import Clusters, NotEstimable, design_effect, flags, groups
from tide_lab.stats.rates import Z, rate

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {"agreement": "Agreement", "tpr": "TPR", "tnr": "TNR", "kappa": "Kappa"}
Cells = dict[tuple[int, int], float]  # by (human, judge)


@dataclass(frozen=True)
class Agreement:
    """A judge's confusion matrix against people's labels, and the measures that follow from it.

    Attributes:
        tp, fn: Of the answers that people pass, those that the judge passes, and fails.
        fp, tn: Of the answers that people fail, those that the judge passes, and fails.
        tpr, tnr: The judge's accuracy on people's passes, and on their fails. None where they gave none.
        kappa: Agreement beyond chance. None where both gave one and the same verdict throughout.
        intervals: The 95% interval of "agreement", "tpr", "tnr" and "kappa", where each is defined.
    """

    n: int
    tp: int
    fn: int
    fp: int
    tn: int
    agreement: float
    tpr: float | None
    tnr: float | None
    kappa: float | None
    intervals: dict[str, tuple[float, float]]

    @property
    def worth(self) -> float:
        """How many labels each random label is worth, once this judge has graded many more answers: 1 / (1 − r²)."""
        tp, fn, fp, tn = (count + 0.5 for count in (self.tp, self.fn, self.fp, self.tn))
        shared = max(tp * tn - fn * fp, 0) ** 2 / ((tp + fn) * (fp + tn) * (tp + fp) * (fn + tn))
        return 1 / (1 - shared) if self.tpr is not None and self.tnr is not None else 1.0

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each measure that is defined: measure, estimate, low, high and n."""
        import pandas as pd

        sizes = {"tpr": self.tp + self.fn, "tnr": self.tn + self.fp}
        rows = [
            (label, getattr(self, name), *self.intervals[name], sizes.get(name, self.n))
            for name, label in MEASURES.items()
            if name in self.intervals
        ]
        return pd.DataFrame(rows, columns=["measure", "estimate", "low", "high", "n"])


def worth_in_words(worth: float) -> str:
    if worth < 1.05:
        return "In a corrected rate this judge adds nothing: each label is worth 1 label."
    return f"With this judge, each random label is worth about {worth:.1f} labels in a corrected rate."


def agreement(human: Iterable[Any], judge: Iterable[Any], clusters: Clusters = None) -> Agreement:
    """Agreement, TPR and TNR with Wilson intervals, and the kappa of Cohen (1960).

    Args:
        human: People's label on each answer: True or 1 for a pass, False or 0 for a fail.
        judge: The judge's verdict on the same answers.
        clusters: Each answer's scenario or task. Answers to one are not independent, so the intervals widen.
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
