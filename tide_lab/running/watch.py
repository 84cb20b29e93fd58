"""`tl.watch`: puts an Anthropic client's calls through the run's meter, by the SDK's own middleware."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

from anthropic import APIRequest, Middleware

from tide_lab.errors import TideError
from tide_lab.models import prices
from tide_lab.models.anthropic_provider import as_failed_attempt
from tide_lab.models.anthropic_wire import read_reply
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import Reply
from tide_lab.models.meter import record_reply
from tide_lab.models.threads import run_in_thread, spawn
from tide_lab.records.base import utc_now
from tide_lab.records.trace import ModelCall
from tide_lab.running.agent_api import as_attempt
from tide_lab.running.attempt import Attempt
from tide_lab.running.guard import recorder
from tide_lab.running.recorder import Recorder

Client = TypeVar("Client")


def watch(client: Client) -> Client:
    """A copy of an SDK client whose calls are traced and capped in a run, and traced under `tl.record`.

    Anywhere else the copy behaves as the original does.

    Args:
        client: An Anthropic client, sync or async.
    """
    sdk: Any = client
    if not hasattr(sdk, "with_middleware"):
        raise TideError(f"tl.watch takes an Anthropic client, not {type(client).__name__}; or use tl.model()")
    already = any(isinstance(layer, _Watcher) for layer in sdk.middleware)
    return client if already else cast(Client, sdk.with_middleware(_Watcher()))


class _Watcher(Middleware):
    def handle(self, request: APIRequest, call_next: Callable[[APIRequest], Any]) -> Any:
        found = _recorder_for(request)
        if found is None:
            return call_next(request)
        if attempt := as_attempt(found):

            def fetch(request: APIRequest) -> Any:
                response = call_next(request)
                response.http_response.read()
                return response

            return _metered(attempt, request, fetch)
        return _ObservedCall(found, request).follow(call_next(request))

    async def handle_async(self, request: APIRequest, call_next: Callable[[APIRequest], Any]) -> Any:
        found = _recorder_for(request)
        if found is None:
            return await call_next(request)
        if attempt := as_attempt(found):
            loop = asyncio.get_running_loop()

            async def fetch(request: APIRequest) -> Any:
                response = await call_next(request)
                await response.http_response.aread()
                return response

            # The meter blocks, so it waits on a thread and hands each attempt back to the client's loop.
            return await run_in_thread(
                lambda: _metered(
                    attempt, request, lambda r: asyncio.run_coroutine_threadsafe(fetch(r), loop).result()
                )
            )
        return _ObservedCall(found, request).follow(await call_next(request))


def _recorder_for(request: APIRequest) -> Recorder | None:
    if request.method.lower() != "post" or not request.path.endswith(("/messages", "/messages/batches")):
        return None
    found = recorder("a watched client")
    if request.path.endswith("/messages"):
        return found
    if attempt := as_attempt(found):
        raise _stop(
            attempt, "the agent started a message batch, which the cost cap cannot hold; use messages.create"
        )
    return None


def _stop(attempt: Attempt, detail: str) -> ModelError:
    error = ModelError("setup", detail)
    attempt.stop(error.fault)
    return error


def _metered(attempt: Attempt, request: APIRequest, fetch: Callable[[APIRequest], Any]) -> Any:
    """A stream is read to its end before the agent sees it, so that one which breaks off can be tried again."""
    body = dict(cast("dict[str, Any]", request.json))
    meter = attempt.run_context.meter
    name = attempt.run_context.info.model or f"anthropic:{body.get('model')}"
    if not name.startswith("anthropic:"):
        raise _stop(
            attempt,
            f"the agent calls the Anthropic SDK itself, so it cannot run on {name}; name anthropic:MODEL",
        )
    body |= meter.config(name).options | {"model": name.removeprefix("anthropic:")}
    request = request.copy(body=body, timeout=meter.retries.call_seconds)
    responses = []

    def fetch_stream() -> Any:
        """The SDK's time limit is on silence, so a stream that sends only pings would never meet it."""
        try:
            return spawn(lambda: fetch(request)).result(meter.retries.call_seconds)
        except TimeoutError:
            raise FailedAttempt("outage", "the stream did not end in time", billable=True) from None

    def send() -> Reply:
        with as_failed_attempt():
            responses.append(fetch_stream() if request.stream else fetch(request))
        http = responses[-1].http_response
        if not http.is_success:
            raise FailedAttempt.from_response(http.status_code, http.text, http.headers)
        return read_reply(http.content, request.stream)

    try:
        meter.call(ModelCall(model=name), body, send, attempt)
    except ModelError as error:
        if not error.fault.is_agents:
            raise
        # A rejected request goes back to the SDK, which raises what the agent would meet in production.
    return responses[-1]


class _ObservedCall:
    """A production call, noted as it passes. Nothing is delayed, changed or raised."""

    def __init__(self, recorder: Recorder, request: APIRequest) -> None:
        self._streamed, self._began = request.stream, time.monotonic()
        self._call = ModelCall(started=utc_now(), error="no reply came")
        self._chunks: list[bytes] = []
        with suppress(Exception):
            body = cast("dict[str, Any]", request.json)
            self._call.model = f"anthropic:{body['model']}"
            recorder.model_call_begins(self._call, body)

    def follow(self, response: Any) -> Any:
        with suppress(Exception):
            http = response.http_response
            if not http.is_success:
                self._call.error = f"HTTP {http.status_code}"
            elif self._streamed:
                self._tee(http)
            else:
                self._note(http.content)
        return response

    def _tee(self, http: Any) -> None:
        read, read_async = http.iter_bytes, http.aiter_bytes

        def chunks(*args: Any, **kwargs: Any) -> Iterator[bytes]:
            yield from map(self._keep, read(*args, **kwargs))

        async def chunks_async(*args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
            async for chunk in read_async(*args, **kwargs):
                yield self._keep(chunk)

        http.iter_bytes, http.aiter_bytes = chunks, chunks_async

    def _keep(self, chunk: bytes) -> bytes:
        self._chunks.append(chunk)
        if b"message_stop" in b"".join(self._chunks[-2:]):
            self._note(b"".join(self._chunks))
        return chunk

    def _note(self, body: bytes) -> None:
        with suppress(Exception):
            record_reply(self._call, read_reply(body, self._streamed), time.monotonic() - self._began)
            self._call.error = None
            self._call.cost_usd = prices.cost(self._call.model, self._call.usage, None)
