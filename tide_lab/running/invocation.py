"""One call of a marked tool: answered by the tool, its stub or the recording, and recorded."""

import copy
import hmac
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from tide_lab.records.base import canonical, utc_now
from tide_lab.records.trace import ToolCall
from tide_lab.running.agent_api import as_attempt
from tide_lab.running.recorder import Recorder
from tide_lab.running.serving import Server
from tide_lab.running.values import as_json, name_of, snapshot
from tide_lab.suites.agent_config import matches
from tide_lab.suites.code import code_fingerprint

_inside_tool: ContextVar[bool] = ContextVar("tide_lab_inside_tool", default=False)


@dataclass
class Tool:
    function: Callable[..., Any]
    name: str
    writes: bool = False
    stub: Any = None
    ignore: Iterable[str] = ()
    signature: inspect.Signature = field(init=False)

    def __post_init__(self) -> None:
        self.signature = inspect.signature(self.function)
        self._code = code_fingerprint(self.function)
        self._unrecorded = {"self", "cls", *([self.ignore] if isinstance(self.ignore, str) else self.ignore)}
        parameters = [p for p in self.signature.parameters.values() if p.name not in self._unrecorded]
        self._server = Server(
            self.function, {p.name: as_json(p.default) for p in parameters if p.default is not p.empty}
        )
        # Known for sure once the tool has run; a wrapper can hide it from inspection.
        self._awaited = inspect.iscoroutinefunction(inspect.unwrap(self.function))

    def invoke(self, recorder: Recorder, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Gives what the function would: a value, or something to await or iterate."""
        attempt = as_attempt(recorder)
        call = ToolCall(
            name=self.name, code=self._code, answered=False, writes=self.writes, started=utc_now()
        )
        bound = self._record_arguments(call, args, kwargs, attempt.run_context.key if attempt else b"")
        # A tool that another tool calls is recorded only if it writes.
        nested = _inside_tool.get()
        if not nested or self.writes:
            recorder.tool_call_begins(call)
        began = time.monotonic()
        with _running(call, began):
            if attempt and not bound:
                self.signature.bind(*args, **kwargs)  # raises what the call would
            if attempt and attempt.recording:
                # A tool can be inside another only if that one runs live.
                live = not self.writes and (nested or matches(self.name, attempt.run_context.info.live))
                recorded = self._server.find(attempt.recording, call, exact_only=live)
                if recorded or not live:
                    return self._server.serve(attempt.recording, call, recorded, self._awaited)
                call.match = "live"
            if attempt and self.writes and self.name not in attempt.run_context.suite.config.allow_writes:
                call.stubbed = True
                result = self._stubbed(args, kwargs)
            else:
                result = self.function(*args, **kwargs)
            if inspect.isawaitable(result):
                return _when_awaited(call, began, result)
            if inspect.isasyncgen(result):
                return _as_streamed(call, began, result)
            if attempt and inspect.isgenerator(result):
                result = list(result)
                _record_output(call, result, "iterator")
                return iter(result)
            _record_output(call, result)
            return result

    def _record_arguments(
        self, call: ToolCall, args: tuple[Any, ...], kwargs: dict[str, Any], key: bytes
    ) -> bool:
        try:
            given, fits = dict(self.signature.bind(*args, **kwargs).arguments), True
        except TypeError:
            given, fits = dict(kwargs), False
        for parameter in self.signature.parameters.values():
            if fits and parameter.kind is parameter.VAR_KEYWORD:
                given |= given.pop(parameter.name, {})
        call.arguments = {
            name: as_json(value) for name, value in given.items() if name not in self._unrecorded
        }
        if "self" in given:
            state = {
                k: v for k, v in getattr(given["self"], "__dict__", {}).items() if isinstance(v, str | int)
            }
            sealed = hmac.new(key, canonical(state).encode(), "sha256").hexdigest()[:12] if key else ""
            call.receiver = f"{type(given['self']).__name__} {sealed}"
        return fits

    def _stubbed(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if callable(self.stub):
            result = self.stub(*args, **kwargs)
        else:
            result = self._server.as_declared({"ok": True}) if self.stub is None else copy.deepcopy(self.stub)
        return Server.ready(result) if self._awaited and not inspect.isawaitable(result) else result


@contextmanager
def _running(call: ToolCall, began: float, delivery: str | None = None) -> Iterator[None]:
    inside = _inside_tool.set(True)
    try:
        yield
    except Exception as error:
        if call.match in (None, "live"):
            call.error = f"{type(error).__name__}: {error}"
            call.shape = {"raised": name_of(type(error)), "delivery": delivery}
        raise
    finally:
        _inside_tool.reset(inside)
        call.seconds, call.answered = time.monotonic() - began, True


def _record_output(call: ToolCall, result: Any, delivery: str | None = None) -> None:
    call.output, shape = snapshot(result)
    call.shape = {"output": shape, "delivery": delivery} if shape or delivery else None


async def _when_awaited(call: ToolCall, began: float, pending: Awaitable[Any]) -> Any:
    with _running(call, began, "awaitable"):
        result = await pending
        _record_output(call, result, "awaitable")
        return result


async def _as_streamed(call: ToolCall, began: float, stream: AsyncIterator[Any]) -> AsyncIterator[Any]:
    items: list[Any] = []
    try:
        while True:
            with _running(call, began, "async iterator"):
                if (item := await anext(stream, stream)) is stream:
                    return
                items.append(item)
            yield item
    finally:
        if call.error is None:
            _record_output(call, items, "async iterator")
