"""A tool's output as JSON and a shape, from which a replay makes the same Python value again.

A shape follows the JSON by position, so it still fits once keys and values are masked. It holds no data.
"""

import ast
import base64
import dataclasses
import math
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary
from zoneinfo import ZoneInfo

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.running import arrays
from tide_lab.suites.code import is_users
from tide_lab.suites.loading import PREFIX

_SCALARS = (Decimal, date, time, timedelta, UUID, PurePath, Enum)
_SEQUENCES = (list, tuple, set, frozenset, deque)
_MAPPINGS = (Counter, OrderedDict, defaultdict)
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}  # of a defaultdict
_DEEPEST = 50
_frozen_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


class Unbuildable(Exception):
    """The recording names a type that cannot be made again."""


def as_json(value: Any) -> Any:
    return freeze(value)[0]


def freeze(value: Any, within: tuple[int, ...] = ()) -> tuple[Any, Any]:
    """A snapshot and its shape, which is None for plain JSON. It never raises or uses up an iterator."""
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value, None
    if len(within) < _DEEPEST and id(value) not in within:
        with suppress(Exception):
            return _freeze(value, (*within, id(value)))
    return f"<{type(value).__name__}>", {"as": "unknown"}


def _freeze(value: Any, within: tuple[int, ...]) -> tuple[Any, Any]:
    kind = type(value)
    if kind is float:  # JSON has no number for these
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity", {"as": "float"}
    if kind is not dict and kind is not list:
        if split := arrays.split(value):
            plain, shape = freeze(split[0], within)
            return plain, {"as": "array", "items": shape, **split[1]}
        if isinstance(value, _SCALARS):
            zone = {"zone": key} if (key := getattr(getattr(value, "tzinfo", None), "key", None)) else {}
            return to_jsonable_python(value), {"as": "scalar", "class": name_of(kind), **zone}
        if isinstance(value, float | str | int):
            return to_jsonable_python(value, inf_nan_mode="null"), {"as": "plain"}
        if isinstance(value, bytes):
            return base64.b64encode(value).decode(), {"as": "bytes"}
    if isinstance(value, _SEQUENCES):
        ordered = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        items, shapes = _each(ordered, within)
        if kind is list and not shapes:
            return items, None
        return items, {"as": "sequence", "class": name_of(kind), "items": shapes}
    if kind is not dict and hasattr(value, "tolist"):
        return freeze(value.tolist(), within)[0], {"as": "plain"}
    if isinstance(value, Mapping) or (hasattr(value, "keys") and hasattr(value, "__getitem__")):
        return _freeze_mapping(value, within)
    fields = _attributes(value)
    items, shapes = _each(fields.values(), within)
    shape = {"as": "object", "class": name_of(kind), "items": shapes}
    if isinstance(value, BaseModel):
        shape["unset"] = [at for at, name in enumerate(fields) if name not in value.model_fields_set]
    return dict(zip(fields, items, strict=True)), shape


def _freeze_mapping(value: Any, within: tuple[int, ...]) -> tuple[Any, Any]:
    fields = dict(value)
    items, shapes = _each(fields.values(), within)
    if type(value) is dict and not shapes and all(type(key) is str for key in fields):
        return dict(zip(fields, items, strict=True)), None
    keys = [freeze(key, within) for key in fields]
    # A key that is not text is written as its literal.
    key_shapes = [shape if isinstance(key, str) else {"as": "literal", "of": shape} for key, shape in keys]
    shape: dict[str, Any] = {"as": "dict", "keys": _packed(key_shapes), "items": shapes}
    if type(value) in _MAPPINGS:
        factory = getattr(getattr(value, "default_factory", None), "__name__", None)
        shape |= {"class": name_of(type(value)), "factory": factory}
    return {str(key): item for (key, _), item in zip(keys, items, strict=True)}, shape


def _attributes(value: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, BaseModel):
        return dict(value)
    if not _holds_attributes(type(value)):
        raise TypeError
    return {name: item for name, item in vars(value).items() if not name.startswith("_")}


def _holds_attributes(kind: type) -> bool:
    own = is_users(getattr(sys.modules.get(kind.__module__), "__file__", None))
    return own or dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel | SimpleNamespace)


def _each(values: Any, within: tuple[int, ...]) -> tuple[list[Any], list[Any]]:
    pairs = [freeze(value, within) for value in values]
    return [item for item, _ in pairs], _packed([shape for _, shape in pairs])


def _packed(shapes: list[Any]) -> list[Any]:
    """None where all are plain, and one where all are alike."""
    if not any(shapes):
        return []
    return shapes[:1] if all(shape == shapes[0] for shape in shapes) else shapes


def name_of(kind: type) -> str:
    module = kind.__module__.partition(".")[2] if kind.__module__.startswith(PREFIX) else kind.__module__
    _frozen_classes[name := f"{module}:{kind.__qualname__}"] = kind
    return name


def class_named(name: str, package: str | None) -> type:
    """Looks among imported modules, those of the suite's `package` first. With None, among classes just frozen."""
    if package is None:
        return _frozen_classes[name]
    module, _, qualified = name.partition(":")
    found: Any = sys.modules.get(f"{package}.{module}") or sys.modules.get(module)
    for part in qualified.split("."):
        found = getattr(found, part, None)
    if not isinstance(found, type):
        raise Unbuildable
    return found


def thaw(value: Any, shape: Any, package: str | None) -> Any:
    """The value that `freeze` was given. A scalar that was masked stays its placeholder."""
    if shape is None:
        return value

    def each(values: Any, shapes: list[Any]) -> list[Any]:
        values = list(values)
        shapes = shapes if len(shapes) > 1 else (shapes or [None]) * len(values)
        return [thaw(item, inner, package) for item, inner in zip(values, shapes, strict=True)]

    kind: Any = class_named(shape["class"], package) if "class" in shape else None
    masked = isinstance(value, str) and PLACEHOLDER.search(value)
    match shape["as"]:
        case "plain":
            return value
        case "scalar" | "int" | "literal" | "bytes" if masked and not (kind and issubclass(kind, PurePath)):
            return value
        case "float":
            return math.nan if value is None else float(value)
        case "bytes":
            return base64.b64decode(value)
        case "int" | "literal":
            return thaw(ast.literal_eval(value), shape.get("of"), package)
        case "scalar" if issubclass(kind, _SCALARS):
            made = _scalar(kind, value)
            if isinstance(made, datetime) and (offset := made.utcoffset()) is not None:
                return made.astimezone(ZoneInfo(shape["zone"]) if "zone" in shape else timezone(offset))
            return made
        case "sequence" if issubclass(kind, _SEQUENCES):
            items = each(value, shape["items"])
            return kind(*items) if hasattr(kind, "_fields") else kind(items)
        case "dict" if kind is None or kind in _MAPPINGS:
            fields = dict(zip(each(value, shape["keys"]), each(value.values(), shape["items"]), strict=True))
            if kind is defaultdict:
                return defaultdict(_FACTORIES.get(shape.get("factory")), fields)
            return kind(fields) if kind else fields
        case "array" | "frame":
            return arrays.join(thaw(value, shape["items"], package), shape)
        case "object" if _holds_attributes(kind):
            # Validation is skipped: a placeholder may stand where the class wants a date or an integer.
            fields = dict(zip(value, each(value.values(), shape["items"]), strict=True))
            if issubclass(kind, BaseModel):
                given = {name for at, name in enumerate(fields) if at not in shape.get("unset", ())}
                return kind.model_construct(given, **fields)
            made = kind.__new__(kind)
            for name, item in fields.items():
                object.__setattr__(made, name, item)
            return made
    raise Unbuildable


def _scalar(kind: Any, value: Any) -> Any:
    plain = issubclass(kind, Enum) or kind.__module__ in ("datetime", "uuid")
    return TypeAdapter(kind).validate_python(value) if plain else kind(value)


def snapshot(value: Any) -> tuple[Any, Any]:
    """As `freeze`, with the shape marked "lossy" unless a replay would hand back an equal value of the same types."""
    frozen, shape = freeze(value)
    with suppress(Exception):  # rebuilding and comparing may run the user's code
        if shape is None or _same(value, thaw(frozen, shape, None)):
            return frozen, shape
    return frozen, shape | {"lossy": True}


def _same(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if (equal := arrays.same(a, b, _same)) is not None:
        return equal
    if isinstance(a, float | Decimal):
        return str(a) == str(b)  # NaN is not equal to itself
    if isinstance(a, datetime | time):
        return (a.isoformat(), a.fold) == (b.isoformat(), b.fold)
    if isinstance(a, dict):
        factories = (getattr(side, "default_factory", None) for side in (a, b))
        return _same(list(a.items()), list(b.items())) and len(set(factories)) == 1
    if isinstance(a, list | tuple | deque):
        bounds = {getattr(side, "maxlen", None) for side in (a, b)}
        return len(a) == len(b) and len(bounds) == 1 and all(map(_same, a, b))
    if isinstance(a, (*_SCALARS, str, int, bytes, set, frozenset, type(None))):
        return bool(a == b)
    states = [
        (dict(sorted(vars(side).items())) if hasattr(side, "__dict__") else _attributes(side))
        | (getattr(side, "__pydantic_private__", None) or {})
        for side in (a, b)
    ]
    return _same(*states)
