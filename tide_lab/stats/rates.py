"""A pass rate or mean score, with its 95% interval."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """A share or mean of `n` scores: `estimate`, with a 95% interval from `low` to `high`."""

    estimate: float
    low: float
    high: float
    n: int


def wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson (1927). Written out, since importing statsmodels would add seconds to every command."""
    centre = share + Z**2 / (2 * n)
    spread = Z * sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = ((centre + sign * spread) / (1 + Z**2 / n) for sign in (-1, 1))
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def rate(scores: Iterable[float], scenarios: Iterable[Hashable] | None = None) -> Rate:
    """A pass rate or mean score, with a Wilson interval on the effective sample size.

    Args:
        scores: Passes and fails, or fractions from 0 to 1.
        scenarios: Each score's scenario, where there are repeats. They are not independent, so the interval widens.
    """
    values = [float(score) for score in scores]
    if not values or not all(0 <= value <= 1 for value in values):
        raise ValueError("a rate needs at least one score, and each from 0 to 1")
    names = list(range(len(values)) if scenarios is None else scenarios)
    mean, size = sum(values) / len(values), effective_size(values, names)
    if any(value not in (0, 1) for value in values):
        # Fractions vary less than tosses do. Two added scenarios at 0 and two at 1 stand for what was not seen.
        added = [(object(), end) for end in (0.0, 0.0, 1.0, 1.0)] * round(len(values) / len(set(names)))
        size = max(size, _tosses(values + [end for _, end in added], names + [name for name, _ in added]))
    return Rate(mean, *wilson(mean, size), len(values))


def effective_size(values: list[float], scenarios: list[Hashable]) -> float:
    """Kish (1965): as few as the scenarios when repeats always agree, and never more than the scores."""
    n, clusters = len(values), len(set(scenarios))
    if len(scenarios) != n:
        raise ValueError(f"there are {len(scenarios)} scenarios for {n} scores; give one for each")
    if 1 < clusters < n and 0 < sum(values) < n:
        return min(max(_tosses(values, scenarios), clusters), n)
    return clusters


def _tosses(values: list[float], scenarios: list[Hashable]) -> float:
    """How many independent passes and fails would give a mean as steady as this one."""
    n, mean = len(values), sum(values) / len(values)
    residuals = dict.fromkeys(scenarios, 0.0)
    for scenario, value in zip(scenarios, values, strict=True):
        residuals[scenario] += value - mean
    variance = sum(r**2 for r in residuals.values()) / n**2 * len(residuals) / (len(residuals) - 1)
    return mean * (1 - mean) / variance if variance else inf
