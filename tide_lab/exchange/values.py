"""Single values as other tools write them: paths, times, rewards and JSON held in strings."""

import ast
import json
import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from tide_lab.exchange.tables.dates import read_timestamp
from tide_lab.records.base import with_zone
from tide_lab.records.trace import Score

_GOOD = {"true", "pass", "passed", "yes", "good", "up", "thumbs_up", "positive", "correct", "success"}
_BAD = {"false", "fail", "failed", "no", "bad", "down", "thumbs_down", "negative", "incorrect", "failure"}
_LONGEST_DIMENSION = 80


class BadRecord(Exception):
    """A record that cannot be read, and how to fix it. The importer adds the file and the place."""


def at(record: Any, path: str | None) -> Any:
    """The value at a dotted path, or None. Numbers index lists, and a key may itself hold dots."""
    if not path:
        return None
    parts = (re.sub(r"\[(-?\d+)\]", r".\1", path) if "[" in path else path).split(".")
    while parts and record is not None:
        record, taken = parsed(record), 1
        if isinstance(record, dict):
            taken = next((n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in record), 1)
            record = record.get(".".join(parts[:taken]))
        elif isinstance(record, list) and re.fullmatch(r"-?\d+", parts[0]):
            record = record[int(parts[0])] if -len(record) <= int(parts[0]) < len(record) else None
        else:
            return None
        parts = parts[taken:]
    return record


def first(record: Any, *keys: str) -> Any:
    if not isinstance(record, dict):
        return None
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def parsed(value: Any) -> Any:
    """A JSON object or list that is held in a string; anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def unquoted(value: Any) -> Any:
    """As `parsed`, for JSON that may have been put in a string twice."""
    if isinstance(value, str) and value[:1] == value[-1:] == '"':
        with suppress(ValueError):
            value = json.loads(value)
    return parsed(value)


def literal(value: Any) -> Any:
    """JSON, or a list or dict as Python prints it. The text is parsed, never run."""
    if not isinstance(value := parsed(value), str) or value[:1] not in ("[", "{"):
        return value
    try:
        return _from_tree(ast.parse(re.sub(r"\}\n +\{", "}, {", value), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return value


def _from_tree(node: ast.expr) -> Any:
    if isinstance(node, ast.Dict):
        return {str(_from_tree(k)): _from_tree(v) for k, v in zip(node.keys, node.values, strict=True) if k}
    if isinstance(node, ast.List | ast.Tuple):
        return [_from_tree(item) for item in node.elts]
    if isinstance(node, ast.Call):  # array([…], dtype=object), Timestamp('…')
        return _from_tree(node.args[0]) if node.args else None
    value = None if isinstance(node, ast.Name) else ast.literal_eval(node)
    return value if isinstance(value, str | int | float | None) else str(value)


def as_id(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def as_reference(value: Any) -> str | list[str] | None:
    """An expected answer, or a list of facts. An object is kept as its JSON."""
    given = parsed(value)
    if isinstance(given, list) and all(isinstance(fact, str) for fact in given):
        return [fact.strip() for fact in given if fact.strip()] or None
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return as_dimension(value) or None


def number(value: Any) -> float | None:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def moment(value: Any, layout: str | None = None) -> datetime | None:
    """A record's time, in UTC unless it has an offset. `layout` is a format for strptime."""
    if value is None or value == "":
        return None
    text = str(value).strip()
    try:
        return with_zone(datetime.strptime(text, layout) if layout else read_timestamp(text))
    except (ValueError, OverflowError, OSError):
        raise BadRecord(
            f"cannot read the time '{text[:40]}'; write it as 2025-03-31T14:05:00Z, or give "
            "time_format under [import] in suite.toml"
        ) from None


def score(value: Any, scale: tuple[float, float] = (0, 1)) -> Score | None:
    word = str(value).strip().lower()
    if word in ("none", "", "nan", "null", "n/a", "na"):
        return None
    if word in _GOOD | _BAD:
        return Score.of(float(word in _GOOD))
    worst, best = scale
    if (given := number(value)) is None or not 0 <= (share := (given - worst) / (best - worst)) <= 1:
        raise BadRecord(
            f"the reward is neither pass, fail nor a number from {worst:g} to {best:g}; correct it, or give "
            "reward_range under [import] in suite.toml"
        )
    return Score.of(share)


def short_fields(record: dict[str, Any], used: set[str], prefix: str = "") -> dict[str, str]:
    """The fields that can serve as dimensions, by their dotted paths."""
    fields: dict[str, str] = {}
    for key, value in record.items():
        path = prefix + key
        if path in used or value is None or value == "":
            continue
        if isinstance(value, dict):
            if path.count(".") < 3:
                fields |= short_fields(value, used, path + ".")
        elif (text := as_dimension(value)) and len(text) <= _LONGEST_DIMENSION:
            fields[path] = text
    return fields


def as_dimension(value: Any) -> str:
    if isinstance(value, list):
        return (
            ""
            if any(isinstance(item, dict | list) for item in value)
            else ", ".join(map(as_dimension, value))
        )
    return str(value).lower() if isinstance(value, bool) else as_id(value)
