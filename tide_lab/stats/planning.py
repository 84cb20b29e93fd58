"""How many scenarios and repeats the paired test needs to see a change.

Scenarios' chances follow a beta distribution with the measured mean and variance. A gain fixes a share of the
scenarios outright, and a drop breaks a share outright. A change spread thinly over all is easier to see.
"""

from collections.abc import Callable
from typing import Any

from tide_lab.stats.inputs import NotEstimable
from tide_lab.stats.paired import FEWEST_MOVED
from tide_lab.stats.rates import Z
from tide_lab.stats.repeats import Noise

POWER = 0.8
MOST_SCENARIOS = 100_000
_DRAWS = 4_000
_FINEST = 100  # steps that a scenario's mean score can take


def power(noise: Noise, change: float, scenarios: int, repeats: int = 1) -> float:
    """The chance that comparing two runs of this size calls the change more than noise.

    Args:
        noise: The system's noise, as `noise` measured it.
        change: The true change: 0.1 is a gain of 10 points, -0.1 a drop.
        scenarios: How many scenarios each run has.
        repeats: How often each is asked.
    """
    if abs(change) > _room(noise, change) + 1e-9:
        raise NotEstimable(f"a rate of {noise.mean:.0%} cannot change by {change * 100:+.0f} points")
    return _power(_outcomes(noise, repeats, change > 0), abs(change) / (_room(noise, change) or 1), scenarios)


def smallest_change(noise: Noise, scenarios: int, repeats: int = 1, *, gain: bool = True) -> float | None:
    """The size of the smallest gain, or drop, seen 4 times in 5. None where not even the largest is.

    Args:
        noise: The system's noise, as `noise` measured it.
        scenarios: How many scenarios each run has.
        repeats: How often each is asked.
        gain: False asks about a drop.
    """
    outcomes = _outcomes(noise, repeats, gain)
    share = _least(lambda per_mille: _power(outcomes, per_mille / 1000, scenarios) >= POWER, 1000)
    return None if share is None else share / 1000 * _room(noise, 1 if gain else -1)


def scenarios_needed(noise: Noise, change: float, repeats: int = 1) -> int | None:
    """How many scenarios it takes to see a change 4 times in 5. None if it is impossible, or over 100,000.

    Args:
        noise: The system's noise, as `noise` measured it.
        change: The true change: 0.1 is a gain of 10 points, -0.1 a drop.
        repeats: How often each scenario is asked.
    """
    if not 0 < abs(change) <= _room(noise, change) + 1e-9:
        return None
    outcomes, share = _outcomes(noise, repeats, change > 0), abs(change) / _room(noise, change)
    return _least(lambda scenarios: _power(outcomes, share, scenarios) >= POWER, MOST_SCENARIOS)


def _room(noise: Noise, change: float) -> float:
    return 1 - noise.mean if change > 0 else noise.mean


def _least(enough: Callable[[int], bool], most: int) -> int | None:
    from bisect import bisect_left

    found = bisect_left(range(1, most + 1), True, key=enough) + 1
    return found if found <= most else None


def _outcomes(noise: Noise, repeats: int, gain: bool) -> tuple[Any, Any]:
    """The chance of each step by which a scenario's mean can move: if it is left alone, and if it is fixed."""
    import numpy as np
    from scipy.special import betaincinv, binom

    mean = min(max(noise.mean if gain else 1 - noise.mean, 1e-6), 1 - 1e-6)
    most = mean * (1 - mean)
    steady = noise.between / ((noise.between + noise.within) or 1) if noise.binary else noise.between / most
    steady = min(max(steady, 1e-6), 1 - 1e-4)
    size = 1 / steady - 1
    chances = betaincinv(mean * size, (1 - mean) * size, (np.arange(1000) + 0.5) / 1000)[:, None]
    # A fractional score varies as the mean of several coins does.
    coins = 1.0 if noise.binary else max(most * (1 - steady) / max(noise.within, 1e-9), 1)
    steps = min(round(coins * repeats), _FINEST)
    k = np.arange(steps + 1)
    scored = binom(steps, k) * chances**k * (1 - chances) ** (steps - k)
    both = scored.T @ scored / len(chances)
    alone = np.array([np.trace(both, offset) for offset in range(-steps, steps + 1)])
    if not noise.within:
        alone = (np.arange(-steps, steps + 1) == 0) * 1.0
    return alone, np.concatenate([np.zeros(steps), scored.mean(axis=0)[::-1]])


def _power(outcomes: tuple[Any, Any], share: float, scenarios: int) -> float:
    """Seeded draws of a whole comparison, each tested by the sign-flip test's normal approximation."""
    import numpy as np

    chances = np.clip((1 - share) * outcomes[0] + share * outcomes[1], 0, None)
    counts = np.random.default_rng(0).multinomial(scenarios, chances / chances.sum(), _DRAWS)
    moves = np.arange(len(chances)) - len(chances) // 2
    continuity = np.where((counts > 0) & (moves != 0), abs(moves), len(moves)).min(axis=1)
    seen = counts @ moves - continuity > Z * np.sqrt(counts @ moves**2)
    return float(np.mean(seen & (counts @ (moves != 0) >= FEWEST_MOVED)))
