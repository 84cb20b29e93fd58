"""Reads JSON of any length through a window.

The standard decoder does the parsing. ijson is not used, since it refuses the bare NaN of Python's logs.
"""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, TextIO

from tide_lab.exchange import limits

DECODER = json.JSONDecoder(strict=False)
WINDOW = 4_000_000  # characters

_SPACE = re.compile(r"\s*")
_LONG = object()


class BadJson(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


def problem_of(error: Exception, column: int = 0) -> str:
    if isinstance(error, json.JSONDecodeError):
        problem = f"{error.msg.removesuffix(' at')} at column {column + error.colno}"
        return f"not valid JSON ({problem}); mend it, or export the file again"
    if isinstance(error, RecursionError):
        return limits.TOO_DEEP
    return "the JSON holds a number with thousands of digits; remove that record"


class JsonStream:
    """An object that is longer than the window comes in pieces.

    Each piece has one item of a list that `lists` names, and the keys that came before that list.
    """

    def __init__(self, file: TextIO, lists: Container[str]) -> None:
        self._file, self._lists = file, lists
        self._text, self._at, self._ended = "", 0, False
        self._lines = self._column = 0  # of what has left the window
        self._length = 0  # of the last value
        self.outermost: dict[
            str, Any
        ] = {}  # the last piece of an object, with the keys that follow its list too

    def records(self) -> Iterator[Any]:
        """The items of the one list, or else each of the values that stand one after another."""
        alone = True
        while start := self._peek():
            value = self._decode()
            if value is _LONG:
                yield from self._items(0) if start == "[" else self._pieces(0)
            elif alone and start == "[" and not self._peek():
                yield from value
            else:
                yield value
            alone = False

    def _items(self, depth: int) -> Iterator[Any]:
        for _ in self._entries("]"):
            value = self._decode()
            yield from self._pieces(depth + 1) if value is _LONG else [value]

    def _pieces(self, depth: int) -> Iterator[Any]:
        if depth > limits.MAX_DEPTH:
            raise self._bad(limits.TOO_DEEP)
        if self._peek() != "{":
            yield self._whole()
            return
        head: dict[str, Any] = {}
        last: dict[str, Any] = {}
        split, size = False, 0
        for _ in self._entries("}"):
            key = str(self._whole())
            self._take(":")
            if (value := self._decode()) is _LONG and key in self._lists and self._peek() == "[":
                split = True
                for item in self._items(depth + 1):
                    last = {key: [item]}
                    yield head | last
            else:
                head[key] = self._whole() if value is _LONG else value
                if (size := size + self._length) > limits.MAX_RECORD:
                    raise self._bad(limits.TOO_LARGE)
        if not split:
            yield head
        self.outermost = head | last

    def _entries(self, closing: str) -> Iterator[None]:
        self._at += 1
        if self._peek() == closing:
            self._at += 1
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _whole(self) -> Any:
        room = WINDOW
        while (value := self._decode(room)) is _LONG:
            if room >= limits.MAX_RECORD:
                raise self._bad(limits.TOO_LARGE)
            room = min(room * 4, limits.MAX_RECORD)
        return value

    def _decode(self, room: int = 0) -> Any:
        """The next value, or _LONG if it does not end within `room`."""
        self._peek()
        self._fill(room or WINDOW)
        try:
            value, end = DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if not self._ended and (error.pos > len(self._text) - 12 or error.msg.startswith("Unterminated")):
                return _LONG
            column = self._column if error.lineno == 1 else 0
            raise BadJson(problem_of(error, column), self._lines + error.lineno) from None
        except (ValueError, RecursionError) as error:
            raise self._bad(problem_of(error)) from None
        self._length, self._at = end - self._at, end
        return value

    def _take(self, marks: str) -> str:
        if not (mark := self._peek()) or mark not in marks:
            raise self._bad(f"not valid JSON (expecting '{marks[0]}'); mend it, or export the file again")
        self._at += 1
        return mark

    def _peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or self._ended:
                return self._text[self._at : self._at + 1]
            self._fill(WINDOW)

    def _fill(self, room: int) -> None:
        if self._ended or len(self._text) - self._at >= room:
            return
        newline = self._text.rfind("\n", 0, self._at)
        self._lines += self._text.count("\n", 0, self._at)
        self._column = self._at - newline - 1 + (self._column if newline < 0 else 0)
        wanted = room + WINDOW - (len(self._text) - self._at)
        more = self._file.read(wanted)
        self._text, self._at, self._ended = self._text[self._at :] + more, 0, len(more) < wanted

    def _bad(self, problem: str) -> BadJson:
        return BadJson(problem, self._lines + self._text.count("\n", 0, self._at) + 1)
