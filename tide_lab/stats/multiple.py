"""Correction for multiple tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def holm(p_values: Sequence[float | None]) -> "pd.Series":
    """Holm's correction for the number of tests. A missing p-value stays missing, and is not counted.

    Args:
        p_values: One for each test.
    """
    import pandas as pd

    found = pd.Series(p_values, dtype=float)
    if found.notna().sum() > 1:
        from statsmodels.stats.multitest import multipletests

        found[found.notna()] = multipletests(found.dropna(), method="holm")[1]
    return found
