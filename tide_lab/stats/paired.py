"""The same scenarios, scored twice: is the change more than noise?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations
from math import comb, lcm, sqrt
from statistics import fmean

from tide_lab.stats.rates import Z

ALPHA = 0.05
FEWEST_MOVED = 6  # with fewer, no exact test reaches p < 0.05
_TIE = 1e-9
_LARGEST_SUM = 2_000_000  # of the whole-number differences; the exact distribution has this many points
_MOST_WORK = 500_000_000
_DRAWS = 20_000
_MOST_SPLITS = 2_000  # of one scenario's scores that are listed; more are sampled


@dataclass(frozen=True)
class Change:
    """The mean change in score, with a 95% interval from `low` to `high`."""

    difference: float
    low: float
    high: float
    p_value: float

    @property
    def verdict(self) -> str:
        """At p < 0.05, "better" or "worse"; else "noise"."""
        return "noise" if self.p_value >= ALPHA else "better" if self.difference > 0 else "worse"

    def __str__(self) -> str:
        interval = f"95% interval {self.low * 100:+.1f} to {self.high * 100:+.1f}"
        return f"{self.difference * 100:+.1f} points ({interval}; {p_text(self.p_value)})"


@dataclass(frozen=True)
class Paired(Change):
    """The mean change in score, with its 95% interval, its p-value, and how many scenarios `rose` and `fell`."""

    rose: int
    fell: int
    test: str


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def paired(before: Sequence[float], after: Sequence[float]) -> Paired:
    """Tests whether the same scenarios score differently on two sides.

    The p-value is a two-sided sign-flip test, which on passes and fails is the exact test of McNemar (1947).
    The 95% interval adds one scenario that rose and one that fell, each by the largest change seen, which on
    passes and fails is the interval of Bonett and Price (2012).

    Args:
        before: Each scenario's score from 0 to 1, or its mean over repeats.
        after: The same scenarios' later scores, in the same order.
    """
    changes = [float(b) - float(a) for a, b in zip(before, after, strict=True)]
    if not changes:
        raise ValueError("a comparison needs at least one scenario")
    moved = [change for change in changes if abs(change) > _TIE]
    largest = max(map(abs, moved), default=1)
    padded = [*changes, largest, -largest]
    centre = sum(padded) / len(padded)
    spread = Z * sqrt(sum((change - centre) ** 2 for change in padded)) / len(padded)
    difference = sum(moved) / len(changes)
    p_value, test = _sign_flip(moved)
    if any(score not in (0, 1) for score in (*before, *after)):
        test = test.replace("McNemar", "sign-flip")
    return Paired(
        difference=difference,
        low=max(min(centre - spread, difference), -1),
        high=min(max(centre + spread, difference), 1),
        p_value=min(p_value, 1.0),
        rose=sum(change > 0 for change in moved),
        fell=sum(change < 0 for change in moved),
        test=test,
    )


def paired_repeats(before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]) -> Paired:
    """As `paired`, from each scenario's scores on both sides.

    Where the sides differ in their repeats, chance is skewed: one try usually beats a mean of ten tries at 95%.
    The sign-flip test takes that for a gain, so a permutation test must agree, and the larger p-value stands.

    Args:
        before: For each scenario, the scores of its repeats.
        after: The same scenarios' later scores, in the same order.
    """
    found = paired([fmean(own) for own in before], [fmean(own) for own in after])
    if all(len(old) == len(new) for old, new in zip(before, after, strict=True)):
        return found
    return replace(
        found, p_value=max(found.p_value, permutation_p(before, after)), test="sign-flip and permutation"
    )


def permutation_p(before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]) -> float:
    """A two-sided permutation test that reassigns each scenario's scores between the sides."""
    import numpy as np

    random, excess = np.random.default_rng(0), np.zeros(_DRAWS)
    for old, new in zip(before, after, strict=True):
        pool = [*old, *new]
        if len(set(pool)) == 1:
            continue
        if comb(len(pool), len(new)) <= _MOST_SPLITS:
            hands = np.array(list(combinations(pool, len(new))))
        else:
            hands = random.permuted(np.tile(pool, (_MOST_SPLITS, 1)), axis=1)[:, : len(new)]
        excess += random.choice(hands.sum(axis=1) - sum(new), _DRAWS) * (1 / len(old) + 1 / len(new))
    return min(2 * (int(min(np.sum(excess >= -_TIE), np.sum(excess <= _TIE))) + 1) / (_DRAWS + 1), 1.0)


def _sign_flip(changes: list[float]) -> tuple[float, str]:
    import numpy as np

    if len({round(abs(change), 9) for change in changes}) <= 1:
        from scipy.special import bdtr

        rose = sum(change > 0 for change in changes)
        return float(2 * bdtr(min(rose, len(changes) - rose), len(changes), 0.5)), "exact McNemar"
    if steps := _whole_numbers(changes):
        rise, fall = sum(s for s in steps if s > 0), -sum(s for s in steps if s < 0)
        chances = np.zeros(
            min(rise, fall) + 1
        )  # of each sum, this small, of the changes that come up positive
        chances[0] = 1
        for step in map(abs, steps):
            chances[step:] += chances[:-step]
            chances /= 2
        return float(2 * chances.sum()), "exact sign-flip"
    values, observed = np.array(changes), abs(sum(changes)) - _TIE
    if len(changes) <= 20:
        sums = np.zeros(1)
        for value in values:
            sums = np.concatenate([sums + value, sums - value])
        return float(np.mean(np.abs(sums) >= observed)), "exact sign-flip"
    random = np.random.default_rng(0)
    as_far = sum(abs(values @ random.choice((-1.0, 1.0), len(values))) >= observed for _ in range(_DRAWS))
    return float(as_far + 1) / (_DRAWS + 1), "sampled sign-flip"


def _whole_numbers(changes: list[float]) -> list[int] | None:
    """The changes in their common unit, such as a fifth with five repeats; None if they have none."""
    fractions = {change: Fraction(change).limit_denominator(10_000) for change in set(changes)}
    if any(abs(float(fraction) - change) > 1e-12 for change, fraction in fractions.items()):
        return None
    unit = lcm(*(fraction.denominator for fraction in fractions.values()))
    if unit > _LARGEST_SUM:
        return None
    steps = [round(change * unit) for change in changes]
    total = sum(map(abs, steps))
    return steps if total <= _LARGEST_SUM and total * len(steps) <= _MOST_WORK else None
