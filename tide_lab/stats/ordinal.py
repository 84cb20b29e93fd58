"""How closely two graders agree on a scale of ordered levels."""

from collections.abc import Iterable
from dataclasses import dataclass

from tide_lab.stats.inputs import Clusters, NotEstimable, groups

_RESAMPLES = 2000


@dataclass(frozen=True)
class WeightedKappa:
    """Agreement on a scale.

    Args:
        n: How many rows both graders scored.
        kappa: Weighted kappa: 1 is perfect agreement, and 0 is what chance would give.
        low: The lower end of its 95% interval.
        high: The upper end.
        exact: The share of rows with the same level from both.
    """

    n: int
    kappa: float
    low: float
    high: float
    exact: float

    def __str__(self) -> str:
        return (
            f"weighted kappa {self.kappa:.2f} (95% interval {self.low:.2f} to {self.high:.2f}); "
            f"the same level on {round(self.exact * self.n)} of {self.n}"
        )


def weighted_kappa(
    human: Iterable[float], judge: Iterable[float], clusters: Clusters = None
) -> WeightedKappa:
    """The kappa of Cohen (1968) with quadratic weights, so that a near miss costs less than a wide one.

    The interval is a Bayesian bootstrap over clusters. One more row, drawn as if the graders were independent,
    keeps it from having no width where they always agree.

    Args:
        human: One grader's levels, as numbers.
        judge: The other's, for the same rows.
        clusters: Each row's scenario or task, where rows share one.
    """
    import numpy as np

    first, second = np.array(list(human), dtype=float), np.array(list(judge), dtype=float)
    if len(first) != len(second) or np.isnan(first).any() or np.isnan(second).any():
        raise NotEstimable("give a level from both graders for every row")
    if len({*first, *second}) < 2:
        raise NotEstimable("kappa needs at least two different levels")
    # A row's share of all that kappa needs: its squared difference, and both graders' first two moments.
    rows = np.column_stack([np.ones(len(first)), (first - second) ** 2, first, second, first**2 + second**2])
    places: dict[object, int] = {}
    among = [places.setdefault(name, len(places)) for name in groups(clusters, len(first))]
    sums = np.zeros((len(places) + 1, rows.shape[1]))
    np.add.at(sums, among, rows)
    sums[-1] = mean = rows.mean(axis=0)
    sums[-1, 1] = by_chance = mean[4] - 2 * mean[2] * mean[3]
    totals = np.random.default_rng(0).exponential(size=(_RESAMPLES, len(sums))) @ sums
    _, observed, a, b, squares = (totals / totals[:, :1]).T
    low, high = np.quantile(1 - observed / (squares - 2 * a * b), [0.025, 0.975])
    kappa = float(1 - mean[1] / by_chance)
    low, high = max(min(float(low), kappa), -1.0), max(float(high), kappa)
    return WeightedKappa(len(first), kappa, low, high, float((first == second).mean()))


def kappa_of_levels(rows: Iterable[tuple[float | None, float | None, str]]) -> WeightedKappa | None:
    """From (human, judge, cluster), leaving out rows that lack a level. None where kappa is not defined."""
    complete = [
        (human, judge, name) for human, judge, name in rows if human is not None and judge is not None
    ]
    if len({level for row in complete for level in row[:2]}) < 2:
        return None
    return weighted_kappa(*zip(*complete, strict=True))
