"""Several judges' verdicts as one prediction of people's label."""

from typing import Any

from tide_lab.stats.inputs import NotEstimable

Array = Any  # a NumPy array; NumPy is imported only where it is used


def scores_of(values: Any, name: str, *, gaps: bool = False) -> Array:
    """Scores from 0 to 1, with a row for each answer and a column for each grader. `gaps` allows missing ones."""
    import numpy as np
    import pandas as pd

    found = np.array(values if hasattr(values, "shape") else list(values), dtype=object)
    found = found[:, None] if found.ndim == 1 else found
    try:
        scores = np.where(pd.isna(found), np.nan, found).astype(float)
        wrong = (scores < 0) | (scores > 1) | (np.isnan(scores) & (not gaps))
    except (TypeError, ValueError):
        wrong = np.vectorize(lambda value: not isinstance(value, int | float | None))(found)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        rest = "NaN where there is none" if gaps else "drop the rest"
        raise NotEstimable(
            f"{name}[{row}] is {found[row, column]!r}; give True or 1 for a pass, False or 0 for a fail, and {rest}"
        )
    return scores


def vote_weights(human: Array, votes: Array) -> Array:
    """A weight for each judge, by the square of its correlation with the labels. They add up to 1.

    A judge that is no better than chance gets none. A regression would fit the few labels too closely.
    """
    import numpy as np

    centred = votes - votes.mean(axis=0)
    together = np.maximum((human - human.mean()) @ centred, 0)
    weights = together**2 / np.maximum((centred**2).sum(axis=0), 1e-12)
    return weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights))
