"""Adds tonight's scores to those of the nights before, to see the partial breaks that no single night shows."""

from collections.abc import Sequence

import numpy as np

from tide_lab.nightly.gate import Readings
from tide_lab.nightly.records import Night
from tide_lab.stats.evidence import Counts, History


class Trend:
    """It covers the scenarios of `standard`, on the nights that had tonight's standard and grader."""

    def __init__(self, night: Night, earlier: list[Night], standard: Readings) -> None:
        self._night, self._names = night, list(standard.scores)
        alike = [
            other
            for other in earlier
            if other.counts and (other.references[0], other.grader) == (night.references[0], night.grader)
        ]
        self._history = History(
            np.array([_counted(scores) for scores in standard.scores.values()]),
            [self._counts(other) for other in alike],
            [bool(other.broken or other.fallen) for other in alike],
        )
        self._fallen = [self._names.index(name) for other in alike[-1:] for name in other.fallen]

    def suspects(self, tonight: Readings) -> list[str]:
        scores = [tonight.scores[name][0] for name in self._names]
        return [self._names[row] for row in self._history.ask_again(scores, self._fallen)]

    def add(self, tonight: Readings, reruns: Readings, threshold: float) -> None:
        """Sets the night's `counts` and `fallen`."""
        night = self._night
        night.counts = {
            name: _counted([*tonight.scores[name], *reruns.scores.get(name, [])]) for name in self._names
        }
        rows = self._history.fallen(self._counts(night), threshold, self._fallen)
        night.fallen = [self._names[row] for row in rows]

    def _counts(self, night: Night) -> Counts:
        return np.array([night.counts.get(name, (0, 0)) for name in self._names], dtype=float)


def _counted(scores: Sequence[float]) -> tuple[float, float]:
    return sum(scores), len(scores) - sum(scores)
