"""Validation of the statistics' inputs."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from tide_lab.errors import TideError

Clusters = Iterable[Hashable] | None  # each row's scenario or task; None where rows are independent


class NotEstimable(TideError, ValueError):
    """The data cannot support the figure. The message says what is missing."""


def flags(values: Iterable[Any], name: str) -> list[int]:
    found = []
    for place, value in enumerate(values):
        try:
            found.append({0: 0, 1: 1}[value])
        except (KeyError, TypeError):
            raise NotEstimable(
                f"{name}[{place}] is {value!r}; give True or 1 for a pass, False or 0 for a fail, and drop the rest"
            ) from None
    return found


def groups(clusters: Clusters, size: int) -> list[Hashable]:
    found = list(range(size) if clusters is None else clusters)
    if len(found) != size:
        raise NotEstimable(f"there are {len(found)} clusters for {size} rows; give one for each row")
    return found


def design_effect(values: Sequence[float], clusters: Sequence[Hashable]) -> float:
    """How many times clustering inflates the variance of a mean (Kish 1965). Never under 1."""
    n, count = len(values), len(set(clusters))
    if count == n:
        return 1.0
    mean = sum(values) / n
    totals = dict.fromkeys(clusters, 0.0)
    for cluster, value in zip(clusters, values, strict=True):
        totals[cluster] += value - mean
    plain = sum((value - mean) ** 2 for value in values)
    if count == 1 or plain < 1e-12:
        return n / count
    return max(sum(total**2 for total in totals.values()) * count / (count - 1) / plain, 1.0)
