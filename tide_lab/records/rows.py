"""The little that grading and comparing need of each trace, so that no run is ever held in memory whole."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from tide_lab.records import files
from tide_lab.records.base import FORMAT, digest
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Match, Score, Trace

ONLY_DIMENSIONS = "TIDE_LAB_ONLY_DIMENSIONS"  # in the kernel of a --no-content report: a JSON list of names
_WORTH_AN_INDEX = 500  # traces


@dataclass(slots=True)
class Row:
    scenario: str
    repeat: int
    hash: str
    offset: int  # of the trace in its file
    dimensions: dict[str, str]
    question: str
    answer: str
    fault: Fault | None
    reward: Score | None
    replay: Match | None
    models: tuple[str, ...]  # that played the agent
    stand_in: bool
    turns: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    seconds: float | None

    @classmethod
    def of(cls, trace: Trace, offset: int) -> "Row":
        calls = trace.model_calls
        timed = [turn.seconds for turn in trace.turns if turn.seconds is not None]
        return cls(
            scenario=trace.scenario,
            repeat=trace.repeat,
            hash=trace.hash,
            offset=offset,
            dimensions=trace.dimensions,
            question=trace.question,
            answer=trace.answer,
            fault=trace.fault,
            reward=trace.reward,
            replay=trace.replay_match,
            models=tuple(sorted({call.model for call in calls if call.role == "agent" and call.model})),
            stand_in=any(call.stand_in for call in calls),
            turns=len(trace.turns),
            tool_calls=len(trace.tool_calls),
            input_tokens=sum(call.usage.input_tokens for call in calls),
            output_tokens=sum(call.usage.output_tokens for call in calls),
            cost_usd=trace.cost_usd,
            seconds=sum(timed) if timed else None,
        )


R = TypeVar("R", Row, Trace)


def as_shown(record: R) -> R:
    """In a `--no-content` report, a notebook never sees an imported column that no suite declares."""
    if only := os.environ.get(ONLY_DIMENSIONS):
        kept = json.loads(only)
        record.dimensions = {name: value for name, value in record.dimensions.items() if name in kept}
    return record


def read_rows(path: Path) -> list[Row]:
    """A long run's rows are kept in an index beside it, which can be deleted and is never trusted once stale."""
    if not path.exists():
        return []
    state, index = path.stat(), path.with_name(".rows.index")
    stamp = digest([FORMAT, [field.name for field in fields(Row)], state.st_size, state.st_mtime_ns])
    with suppress(OSError, ValueError), index.open("rb") as kept:
        if kept.readline().strip() == stamp.encode():
            return [*map(as_shown, _adapter().validate_json(kept.read()))]
    rows = [Row.of(trace, offset) for offset, trace in files.read_lines_at(Trace, path)]
    if len(rows) >= _WORTH_AN_INDEX:
        with suppress(OSError):
            files.replace(index, f"{stamp}\n{_adapter().dump_json(rows).decode()}")
    return [*map(as_shown, rows)]


@cache
def _adapter() -> TypeAdapter[list[Row]]:
    return TypeAdapter(list[Row])
