"""The nightly gate's evidence, added up over nights, that some scenarios now pass less often than they did.

Each scenario has a posterior over a few pass chances. For each recent night there is a Bayes factor for "the
chances fell that night", and their sum is the statistic of Shiryaev (1963) and Roberts (1966). A fractional score
counts as that much of a pass, which is cautious.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]  # a row for each scenario: its passes, and its failures

WINDOW = 7  # nights
_CHANCES = np.array([0.005, 0.05, 0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95, 0.98, 0.998])
_HALVED, _LOWER = _CHANCES / 2, np.maximum(_CHANCES - 0.2, _CHANCES / 2)
_SHARE = 0.1  # of the scenarios, that a broad drop lowers
_RELIABLE = 0.85  # a scenario that passes this often is worth asking again when it fails
_FOLLOWED, _IN_DOUBT = 2, 20  # so many scenarios at most are asked again for a Bayes factor this high
_RECOVERED = 0.5  # an alarm ends when the Bayes factor for "still down" is under this


@dataclass(frozen=True)
class Evidence:
    odds: float  # for a drop: the sum of the Bayes factors
    scenarios: list[int]  # the rows that it most likely concerns, the likeliest first


class History:
    """What is known of each scenario from the standard and the nights since, oldest first, without tonight.

    A night that raised an alarm is left out, with the week before it, so that a drop never becomes normal.
    """

    def __init__(self, standard: Counts, nights: Sequence[Counts], alarms: Sequence[bool]) -> None:
        last = max((place + 1 for place, alarm in enumerate(alarms) if alarm), default=0)
        start = max(last, len(nights) - WINDOW + 1)
        self._recent = list(nights[start:])
        quiet = (nights[place] for place in range(start) if not any(alarms[place : place + WINDOW]))
        self._settled = sum(quiet, standard)
        self._prior = _fitted_prior(self._settled)

    def usual(self) -> NDArray[np.float64]:
        """Each scenario's chance of passing, before the last week."""
        return self._posterior(self._settled) @ _CHANCES

    def ask_again(self, scores: Sequence[float], fallen: Sequence[int]) -> list[int]:
        """The rows whose re-runs would tell most.

        They are the reliable ones that just failed, the few that the last nights have put most in doubt, and those
        of last night's alarm.
        """
        passes = np.asarray(scores, dtype=float)
        surprises = np.flatnonzero((self.usual() >= _RELIABLE) & (passes < 0.5))
        doubt = np.max([halved for halved, _ in self._since(np.column_stack([passes, 1 - passes]))], axis=0)
        doubted = [row for row in np.argsort(-doubt)[:_FOLLOWED] if doubt[row] >= np.log(_IN_DOUBT)]
        return sorted({*map(int, [*surprises, *doubted]), *fallen})

    def fallen(self, tonight: Counts, threshold: float, earlier: Sequence[int]) -> list[int]:
        """The rows that raise the alarm tonight, or keep up the one that `earlier` raised last night."""
        found = self.evidence(tonight)
        kept = self.still_down(tonight, earlier) if earlier else []
        return list(dict.fromkeys([*kept, *(found.scenarios if found.odds >= threshold else [])]))

    def evidence(self, tonight: Counts) -> Evidence:
        """Each Bayes factor is the mean of two: one scenario's chance halved, or a tenth of them fell 20 points."""
        factors, blames = [], []
        for halved, lower in self._since(tonight):
            one = np.logaddexp.reduce(halved) - np.log(len(halved))
            each = np.logaddexp(np.log(1 - _SHARE), np.log(_SHARE) + lower)
            factors.append(both := np.logaddexp(one, each.sum()))
            blames.append(
                np.exp(halved - np.log(len(halved)) - both)
                + np.exp(each.sum() - both + np.log(_SHARE) + lower - each)
            )
        likeliest = int(np.argmax(factors))
        order = np.argsort(-blames[likeliest], kind="stable")
        named = [int(row) for row in order if blames[likeliest][row] >= blames[likeliest].max() / 2]
        odds = np.exp(min(np.logaddexp.reduce(factors) - np.log(2), 50))
        return Evidence(float(odds), named)

    def still_down(self, tonight: Counts, rows: Sequence[int]) -> list[int]:
        """Of the scenarios that raised the last alarm, those that keep it up. None, once they have recovered."""
        ratios = (np.logaddexp(*self._ratios(self._settled, tonight)) - np.log(2))[list(rows)]
        if np.logaddexp.reduce(ratios) - np.log(len(rows)) < np.log(_RECOVERED):
            return []
        return [row for row, ratio in zip(rows, ratios, strict=True) if ratio >= np.log(_RECOVERED)]

    def _since(self, tonight: Counts) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """The ratios for a fall on each recent night."""
        nights = [*self._recent, tonight]
        for start in range(len(nights)):
            yield self._ratios(sum(nights[:start], self._settled), np.sum(nights[start:], axis=0))

    def _posterior(self, counts: Counts) -> NDArray[np.float64]:
        return _normalised(np.log(self._prior) + _log_likelihood(counts, _CHANCES))

    def _ratios(self, before: Counts, since: Counts) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each scenario, the log Bayes factors of a halved and of a lower chance against an unchanged one."""
        belief = np.log(self._prior) + _log_likelihood(before, _CHANCES)
        same, halved, lower = (
            _log_sum(belief + _log_likelihood(since, chances)) for chances in (_CHANCES, _HALVED, _LOWER)
        )
        return halved - same, lower - same


def _log_likelihood(counts: Counts, chances: NDArray[np.float64]) -> NDArray[np.float64]:
    return counts @ np.log([chances, 1 - chances])


def _log_sum(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    most = logs.max(axis=1)
    return most + np.log(np.exp(logs - most[:, None]).sum(axis=1))


def _normalised(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _fitted_prior(counts: Counts) -> NDArray[np.float64]:
    """How the suite's scenarios spread over the chances, by EM. Each gets half a scenario more, so none is 0."""
    likelihood = _normalised(_log_likelihood(counts, _CHANCES))
    prior = np.full(len(_CHANCES), 1 / len(_CHANCES))
    for _ in range(20):
        prior = prior * (likelihood.T @ (1 / (likelihood @ prior))) + 0.5
        prior /= prior.sum()
    return prior
