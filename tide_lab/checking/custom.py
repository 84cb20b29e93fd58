"""How a check is written, be it built in or a suite's own."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Skipped(BaseException):
    """Not an Exception, so that a check's own `except Exception` cannot turn a skip into a pass."""


def check(function: Function) -> Function:
    """Marks a function in a suite's checks.py as a check, under the function's name.

    Args:
        function: Takes a trace, then its options as keyword parameters. It fails by returning what is wrong
            as a string (or False), and passes by returning nothing (or True).
    """
    vars(function)["is_tide_check"] = True
    return function


def skip(reason: str) -> NoReturn:
    """Ends a check that does not apply to this trace.

    Args:
        reason: Why it does not apply, which is shown as the result's detail.
    """
    raise Skipped(reason)


def is_check(value: object) -> bool:
    return callable(value) and getattr(value, "is_tide_check", False) is True
