"""Named scores, as Inspect, Langfuse and Arize attach them to a trace."""

from typing import Any

from tide_lab.exchange.source import Source
from tide_lab.exchange.values import BadRecord, as_dimension, score
from tide_lab.records.trace import Trace

# What a field or a column that holds the grade is usually called, in order of preference.
SCORE_NAMES = (
    "score",
    "reward",
    "passed",
    "pass",
    "correct",
    "is_correct",
    "grade",
    "verdict",
    "label",
    "success",
    "result",
    "scores",
)
_LISTED = 8


def add_scores(trace: Trace, scores: dict[str, Any], source: Source, usual: str | None = None) -> None:
    """One score is the grade: the one that the user chose, or else the `usual`. The rest become dimensions."""
    chosen = source.score or usual
    for name, value in scores.items():
        if name not in source.scores and name != chosen and len(source.scores) < _LISTED:
            source.note(f"The score '{name}' is a dimension, not the grade; --score makes it the grade.")
        source.scores[name] = None
        if name != chosen:
            if text := as_dimension(value)[:80]:
                trace.dimensions[f"score.{name}"] = text
            continue
        try:
            trace.reward = score(value)
        except BadRecord:
            source.skipped["scores that are neither pass, fail nor from 0 to 1"] += 1
