"""Hands an agent a recorded output in the form that the tool itself would have."""

import json
import typing
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from pydantic import TypeAdapter

from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.base import canonical
from tide_lab.records.trace import ToolCall
from tide_lab.running.masked_values import Usage, watched
from tide_lab.running.recording import Recording
from tide_lab.running.values import Unbuildable, class_named, thaw

LOSSY = "The tool's output or error cannot be rebuilt exactly from JSON. Have the tool return plain data."
NO_INDEX = "The DataFrame was recorded without its index. Record again."


class RecordedError(Exception):
    """An error that a tool raised in the recording, where its own type cannot be made again."""


class OffScript(LookupError):
    """A call that was not recorded, of a tool whose declared type cannot carry an error."""


class Server:
    def __init__(self, function: Callable[..., Any], defaults: dict[str, Any]) -> None:
        self._function, self._defaults = function, defaults
        self._package = (getattr(function, "__module__", None) or "").partition(".")[0]

    def find(self, recording: Recording, call: ToolCall, exact_only: bool) -> ToolCall | None:
        call.match, recorded = recording.answer(call, self._defaults, exact_only)
        return recorded

    def serve(self, recording: Recording, call: ToolCall, recorded: ToolCall | None, awaited: bool) -> Any:
        if recorded is None:
            call.output = {
                "error": f"{call.name} is not available: this is a replay, and it was not recorded."
            }
            make = partial(self._refusal, call.output)
        else:
            call.output, call.error, call.shape = recorded.output, recorded.error, recorded.shape
            call.stubbed = recorded.stubbed
            if call.match == "approximate" and (
                recorded.recorded_arguments or recorded.arguments != call.arguments
            ):
                call.recorded_arguments = recorded.recorded_arguments or recorded.arguments
            make = partial(
                self._rebuilt, call, recording.usage_of(call), from_python=recorded.code is not None
            )
        # An imported recording does not say how the tool delivers; one made here does.
        guessed = "awaitable" if awaited and not (recorded and recorded.code) else None
        match (call.shape or {}).get("delivery") or guessed:
            case "awaitable":
                return _later(make)
            case "async iterator":
                return _streamed(make)
            case "iterator":
                return iter(make())
        return make()

    @staticmethod
    def ready(result: Any) -> Any:
        return _later(lambda: result)

    def as_declared(self, output: Any) -> Any:
        """For JSON that came with no types: the return annotation says what the agent expects."""
        if self._declared is str:
            return output if isinstance(output, str) else json.dumps(output)
        with suppress(Exception):
            return TypeAdapter(self._declared).validate_python(output)
        return output

    @cached_property
    def _declared(self) -> Any:
        with suppress(Exception):  # an annotation is the user's code, and may name what is not there
            return typing.get_type_hints(self._function)["return"]
        return Any

    def _refusal(self, error: dict[str, str]) -> Any:
        kind = typing.get_origin(self._declared) or self._declared
        if kind not in (Any, dict, str, object):
            raise OffScript(error["error"])
        return json.dumps(error) if kind is str else dict(error)

    def _rebuilt(self, call: ToolCall, usage: Usage, from_python: bool) -> Any:
        if call.match == "off-script":  # as it was in the replay that is being replayed
            return self._refusal(call.output)
        shape, output = call.shape or {}, watched(call.output, usage)
        if call.error is not None:
            raise self._error(call, shape.get("raised"))
        if not from_python:
            return self.as_declared(output)
        if (layout := shape.get("output")) is None:
            return output
        written = canonical(layout)
        if layout.get("lossy") or '"as":"frame"' in written:
            _inexact(call, LOSSY if layout.get("lossy") else NO_INDEX)
        usage.unwatched |= '"as":"array"' in written and bool(PLACEHOLDER.search(canonical(call.output)))
        try:
            return thaw(output, layout, self._package)
        except Exception:  # rebuilding may run the user's code
            _inexact(call, LOSSY)
            return output

    def _error(self, call: ToolCall, name: str | None) -> Exception:
        message = (call.error or "").partition(": ")[2]
        with suppress(Unbuildable, TypeError):
            if name and issubclass(kind := class_named(name, self._package), Exception):
                error = kind.__new__(kind)  # its constructor may want more than the message
                error.args = (message.strip("'") if kind is KeyError else message,)
                return error
        if name:
            _inexact(call, LOSSY)
        return RecordedError(call.error)


def _inexact(call: ToolCall, why: str) -> None:
    call.match, call.match_note = "approximate", call.match_note or why


async def _later(make: Callable[[], Any]) -> Any:
    return make()


async def _streamed(make: Callable[[], Any]) -> AsyncIterator[Any]:
    for item in make():
        yield item
