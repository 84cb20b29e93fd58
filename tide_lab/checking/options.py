"""A check's options: its keyword parameters, filled in from suite.toml."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from tide_lab.errors import TideError, suggest

_KINDS: list[tuple[type | tuple[type, ...], str]] = [
    (bool, "true or false"),
    ((int, float), "a number"),
    (str, "a string"),
    ((list, tuple, set, frozenset), "a list"),
    (dict, "a table"),
]


def read_options(function: Callable[..., Any], given: dict[str, Any], place: str) -> dict[str, Any]:
    """The options that were given, once they are known to fit. A default shows an option's type."""
    _, *parameters = inspect.signature(function).parameters.values()
    named = {p.name: p.default for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    hints = {p.name: p.annotation for p in parameters}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    for key, value in given.items():
        if key not in named and not takes_any:
            cure = suggest(key, list(named)) if named else "it takes none"
            raise TideError(f"{place} has no option '{key}'; {cure}")
        if (wanted := _kind(named.get(key))) and wanted != _kind(value):
            raise TideError(f"{place}: '{key}' must be {wanted}")
        if "Sequence[float]" in str(hints.get(key)) and any(_kind(item) != "a number" for item in value):
            raise TideError(f"{place}: '{key}' must be a list of numbers")
        if "Sequence[str]" in str(hints.get(key)) and _kind(value) != "a list":
            raise TideError(f"{place}: '{key}' must be a list")
        if key == "patterns" and isinstance(value, list):
            _compile_all(value, place)
    for key, default in named.items():
        if default is inspect.Parameter.empty and key not in given:
            raise TideError(f"{place} needs the option '{key}'; write {{ {key} = … }}")
    return given


def _kind(value: Any) -> str | None:
    return next((name for types, name in _KINDS if isinstance(value, types)), None)


def _compile_all(patterns: list[Any], place: str) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except (re.error, TypeError) as error:
            raise TideError(f"{place}: {pattern!r} is not a regular expression: {error}") from None
