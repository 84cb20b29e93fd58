"""A paired test that stays valid when repeats are added until the answer is clear."""

from collections.abc import Sequence

from tide_lab.stats.inputs import NotEstimable
from tide_lab.stats.paired import ALPHA, Paired

_STAKES = (0.05, 0.1, 0.2, 0.35, 0.55, 0.8)  # shares of the most that can be bet; each is placed both ways


def anytime(before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]) -> Paired:
    """As `paired_repeats`, but the p-value and interval hold however often you look, and whenever you stop.

    It is a betting test (Waudby-Smith and Ramdas 2024) on the difference between repeat k of one side and repeat k
    of the other, so it uses as many repeats as every scenario has on both. It speaks of these scenarios alone.

    Args:
        before: For each scenario, the scores of its repeats from 0 to 1, in the order in which they were run.
        after: The same scenarios' later scores, in the same order.
    """
    import numpy as np

    repeats = min(map(len, (*before, *after)), default=0)
    if not repeats or len(before) != len(after):
        raise NotEstimable("give the same scenarios on both sides, each with at least one score")
    old, new = (np.array([list(own)[:repeats] for own in side], dtype=float) for side in (before, after))
    if not all(((side >= 0) & (side <= 1)).all() for side in (old, new)):
        raise NotEstimable("every score must be from 0 to 1")
    changes = new - old
    # For each true change that might be claimed, the wealth from betting against it, and the most that it reached.
    claims = np.linspace(-1, 1, 401)[:, None]
    stakes = np.array([*_STAKES, *(-stake for stake in _STAKES)]) / (1 + abs(claims))
    wealth, most = np.zeros_like(stakes), np.zeros(len(claims))
    for repeat in changes.T:
        for change, count in zip(*np.unique(repeat, return_counts=True), strict=True):
            wealth += count * np.log1p(stakes * (change - claims))
        most = np.maximum(most, np.logaddexp.reduce(wealth, axis=1) - np.log(stakes.shape[1]))
    difference, means = float(changes.mean()), changes.mean(axis=1)
    standing = [difference, *claims[most < -np.log(ALPHA), 0]]
    return Paired(
        difference=difference,
        low=float(min(standing)),
        high=float(max(standing)),
        p_value=float(np.exp(-most[len(claims) // 2])),
        rose=int((means > 1e-9).sum()),
        fell=int((means < -1e-9).sum()),
        test="anytime-valid betting",
    )
