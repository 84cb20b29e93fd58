"""Several runs side by side: pass rate, what broke against the first, cost and latency."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tide_lab.records.run import Run
from tide_lab.stats.multiple import holm
from tide_lab.stats.paired import ALPHA
from tide_lab.studies.comparison import Comparison

if TYPE_CHECKING:
    import pandas as pd


def lineup(comparisons: Sequence[Comparison]) -> "pd.DataFrame":
    """A row a run. Each comparison holds the same first run against another.

    The seconds are those of the model's calls in one trace, since a replay does not wait for its tools.
    """
    import pandas as pd

    rows = [_own(comparisons[0], 0) | {"verdict": "the standard"}]
    for one, adjusted in zip(comparisons, holm([one.p_value for one in comparisons]), strict=True):  # type: ignore[misc]
        verdict = "noise" if adjusted >= ALPHA else one.verdict or "no verdict"
        changes = {"fixed": one.fixed, "broken": one.broken, "set_apart": list(one.less_clean)}
        rows.append(_own(one, 1) | changes | {"verdict": verdict if one.scored else "no score"})
    return pd.DataFrame(rows)


def _own(comparison: Comparison, side: int) -> dict[str, Any]:
    import numpy as np

    run, summary = comparison.runs[side], comparison.summaries[side]
    costs = [row.cost_usd for row in run.rows.values() if row.cost_usd is not None]
    seconds = _model_seconds(run)
    median, slow = np.quantile(seconds, [0.5, 0.95]).tolist() if seconds else (None, None)
    keys = ("name", "models", "stand_in", "traces", "passed", "pass_rate", "low", "high")
    return {key: getattr(summary, key) for key in keys} | {
        "fixed": [],
        "broken": [],
        "set_apart": [],
        "cost_per_trace": fmean(costs) if costs else None,
        "median_seconds": median,
        "p95_seconds": slow,
    }


def _model_seconds(run: Run) -> list[float]:
    timed = (
        [call.seconds for call in trace.model_calls if call.role == "agent" and call.seconds is not None]
        for trace in run.traces()
    )
    return [sum(seconds) for seconds in timed if seconds]
