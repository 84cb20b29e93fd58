"""Notices when an agent's own code computes with a placeholder that a replay served in place of a real value.

Passing a placeholder on, to a model or a tool, is faithful. Sorting it, parsing it or looking it up is not.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tide_lab.masking.placeholders import PLACEHOLDER, PLACEHOLDERS_ALONE
from tide_lab.suites.code import is_users

_COMPUTING = (
    *("__lt__", "__le__", "__gt__", "__ge__", "__hash__"),
    *("__getitem__", "__iter__", "__len__", "__contains__"),
    *("startswith", "endswith", "lower", "upper", "title", "casefold", "capitalize", "replace", "zfill"),
    *("partition", "rpartition", "rsplit", "find", "index", "isdigit", "isalpha", "removeprefix"),
)


@dataclass
class Usage:
    """What became of the placeholders in one served output."""

    computed: bool = False  # the agent's code worked on one
    unwatched: bool = False  # it may have, where that cannot be seen: inside longer text, a key or a table


class Placeholder(str):
    """Behaves as its text, and notes each use whose result would differ for the real value."""

    _usage: Usage

    def _note(self) -> None:
        if is_users(sys._getframe(2).f_code.co_filename):
            self._usage.computed = True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | int) and not PLACEHOLDER.search(str(other)) and other != "":
            self._note()
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        if isinstance(other, str | int) and not PLACEHOLDER.search(str(other)) and other != "":
            self._note()
        return str.__ne__(self, other)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):  # such as the .year of a date
            self._note()
        raise AttributeError(f"the masked value {self} has no attribute '{name}'")

    def __int__(self) -> Any:
        self._note()
        raise ValueError(f"the masked value {self} is not a number")

    __float__ = __int__

    def __sub__(self, other: Any) -> Any:
        self._note()
        return NotImplemented

    __rsub__ = __floordiv__ = __truediv__ = __sub__

    def split(self, sep: Any = None, maxsplit: Any = -1) -> list[str]:
        if sep not in (None, " "):  # a name has a placeholder for each word
            self._note()
        return str.split(self, sep, maxsplit)

    def __repr__(self) -> str:
        self._usage.unwatched = True  # printed, or quoted in the error of a parser such as date.fromisoformat
        return str.__repr__(self)

    def __bool__(self) -> bool:
        return True

    def __deepcopy__(self, memo: Any) -> "Placeholder":
        return self

    def __reduce_ex__(self, protocol: Any) -> Any:
        return str, (str(self),)


def _noting(name: str) -> Callable[..., Any]:
    def method(self: Placeholder, *arguments: Any) -> Any:
        self._note()
        return getattr(str, name)(self, *arguments)

    return method


for _name in _COMPUTING:
    setattr(Placeholder, _name, _noting(_name))


def watched(value: Any, usage: Usage) -> Any:
    """A copy of some JSON, in which each value that was masked whole reports to `usage`."""
    if isinstance(value, list):
        return [watched(item, usage) for item in value]
    if isinstance(value, dict):
        usage.unwatched |= any("[" in key and PLACEHOLDER.search(key) for key in map(str, value))
        return {key: watched(item, usage) for key, item in value.items()}
    if not isinstance(value, str) or "[" not in value:
        return value
    if not PLACEHOLDERS_ALONE.fullmatch(value):
        usage.unwatched |= bool(PLACEHOLDER.search(value))
        return value
    if yaml := sys.modules.get("yaml"):  # it writes only the exact types that it knows
        for dumper in (yaml.representer.SafeRepresenter, yaml.representer.Representer):
            dumper.add_representer(Placeholder, lambda writer, text: writer.represent_str(str(text)))
    marked = Placeholder(value)
    marked._usage = usage
    return marked
