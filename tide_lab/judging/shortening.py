"""Fits a long trace into a judge's request, by cutting the middle out of its longest tool outputs."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

_LEAST_KEPT = 200  # characters of each output
_MARK = " [… {:,} characters were cut here to fit. The agent had all of it; do not fault it for what you cannot see …] "


def shorten(text: str, limit: int) -> tuple[str, int] | None:
    """The JSON within `limit` characters, and how many were cut. None if that would take cutting the conversation.

    Tool outputs go first, and then tools' arguments. Short values stay whole, and long ones get an equal share.
    """
    if len(text) <= limit:
        return text, 0
    record, cut = json.loads(text), 0
    for field in ("output", "arguments"):
        values = [(call, _as_text(call[field])) for call in _tool_calls(record) if field in call]
        whole = [call[field] for call, _ in values]

        def size_keeping(kept: int, field: str = field, values: Any = values, whole: Any = whole) -> int:
            for (call, value), original in zip(values, whole, strict=True):
                call[field] = _without_middle(value, kept) if _worth_cutting(value, kept) else original
            return len(_as_text(record))

        choices = range(_LEAST_KEPT, limit)
        kept = choices[max(bisect_right(choices, limit, key=size_keeping) - 1, 0)]
        cut += sum(len(value) - kept for _, value in values if _worth_cutting(value, kept))
        if size_keeping(kept) <= limit:
            return _as_text(record), cut
    return None


def _tool_calls(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Of a trace's content, or of a rubric question whose material is one."""
    content = record.get("material", record)
    turns = content.get("turns") if isinstance(content, dict) else None
    for turn in turns if isinstance(turns, list) else []:
        yield from turn.get("tool_calls", []) if isinstance(turn, dict) else []


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _worth_cutting(value: str, kept: int) -> bool:
    return len(value) > kept + len(_MARK)


def _without_middle(value: str, kept: int) -> str:
    tail = kept // 4
    return value[: kept - tail] + _MARK.format(len(value) - kept) + value[-tail:]
