"""What asking each scenario several times shows about one system."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations
from math import comb, sqrt
from statistics import fmean

from tide_lab.stats.inputs import NotEstimable
from tide_lab.stats.rates import Rate, effective_size, wilson


@dataclass(frozen=True)
class Noise:
    """How scores vary `between` scenarios, and `within` one from repeat to repeat."""

    mean: float
    between: float  # the variance of the scenarios' own chances
    within: float  # the variance from one asking of a scenario to the next
    binary: bool
    scenarios: int
    flips: float  # scenarios whose score differs between two runs of one repeat each
    freedom: int = 1_000_000  # the degrees of freedom behind `within`

    def floor(self, repeats: float = 1) -> float:
        """Two runs of this system differ by no more than this, 19 times in 20.

        Args:
            repeats: How often each run asks each scenario.
        """
        from scipy.special import stdtrit

        return min(
            float(stdtrit(self.freedom, 0.975)) * sqrt(2 * self.within / (self.scenarios * repeats)), 1.0
        )


def by_scenario(scores: Iterable[float], scenarios: Iterable[Hashable]) -> dict[Hashable, list[float]]:
    found: dict[Hashable, list[float]] = {}
    for scenario, score in zip(scenarios, scores, strict=True):
        found.setdefault(scenario, []).append(float(score))
    return found


def pass_k(passed: Iterable[bool], scenarios: Iterable[Hashable]) -> tuple[list[Rate], list[Rate]]:
    """pass^k, that all of k tries pass (Yao et al. 2024), and pass@k, that any does (Chen et al. 2021).

    Each from k = 1 up to the fewest repeats that any scenario has.

    Args:
        passed: Whether each trace passed.
        scenarios: Each trace's scenario.
    """
    tries = [(int(sum(own)), len(own)) for own in by_scenario(passed, scenarios).values()]
    every: list[Rate] = []
    some: list[Rate] = []
    for k in range(1, min((n for _, n in tries), default=0) + 1):
        for rates, chances in (
            (every, [comb(c, k) / comb(n, k) for c, n in tries]),
            (some, [1 - comb(n - c, k) / comb(n, k) for c, n in tries]),
        ):
            sets = min(n for _, n in tries) // k  # of k tries that share none, which bounds the certainty
            size = effective_size(chances * sets, [*range(len(tries))] * sets)
            rates.append(Rate(fmean(chances), *wilson(fmean(chances), size), len(tries)))
    return every, some


def noise(scores: Iterable[float], scenarios: Iterable[Hashable]) -> Noise:
    """A one-way random-effects analysis of variance, by moments. Scenarios may differ in their repeats.

    Args:
        scores: Each trace's score, from 0 to 1.
        scenarios: Each trace's scenario. At least one must occur twice.
    """
    groups = list(by_scenario(scores, scenarios).values())
    count, total = len(groups), sum(map(len, groups))
    if total == count:
        raise NotEstimable("no scenario was asked twice, so the noise is unknown; run with --repeats 4")
    means = [fmean(own) for own in groups]
    grand = sum(map(sum, groups)) / total
    within = sum((x - mean) ** 2 for own, mean in zip(groups, means, strict=True) for x in own) / (
        total - count
    )
    between = 0.0
    if count > 1:
        among = sum(len(own) * (mean - grand) ** 2 for own, mean in zip(groups, means, strict=True)) / (
            count - 1
        )
        size = (total - sum(len(own) ** 2 for own in groups) / total) / (count - 1)
        between = max((among - within) / size, 0)
    differ = fmean(fmean(a != b for a, b in combinations(own, 2)) for own in groups if len(own) > 1)
    binary = all(x in (0, 1) for own in groups for x in own)
    return Noise(
        fmean(means), between, within if differ else 0.0, binary, count, differ * count, total - count
    )
