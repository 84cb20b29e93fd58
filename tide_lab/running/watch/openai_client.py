"""Watches an OpenAI client. Its SDK has no middleware, so the copy gets an HTTP client that wraps the original's."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tide_lab.models import wire
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Json
from tide_lab.models.wire import openai_chat
from tide_lab.running.agent_api import as_attempt
from tide_lab.running.guard import recorder
from tide_lab.running.recorder import Recorder
from tide_lab.running.watch.metered import metered, metered_async, refuse_batch
from tide_lab.running.watch.observed import ObservedCall


def watched(client: Any) -> Any:
    inner = client._client
    if isinstance(inner, _Wrapper):
        return client
    # The SDK checks the type, and takes the clients of both httpx2 and httpx.
    base = [kind for kind in type(inner).__mro__ if kind.__name__ in ("Client", "AsyncClient")][-1]
    wrapper = type("Watched", (_Sync if base.__name__ == "Client" else _Async, base), {})
    return client.with_options(http_client=wrapper(inner, sys.modules[base.__module__.partition(".")[0]]))


class _Wrapper:
    """Shares all of an HTTP client's state, its connections included. Subclasses replace `send`."""

    def __init__(self, inner: Any, library: Any) -> None:
        self._inner, self._library = inner, library

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def _with_body(self, request: Any, body: Json, seconds: float) -> Any:
        """Azure names the model in the address too."""
        url = str(request.url)
        if body["model"] != json.loads(request.content).get("model"):
            url = re.sub(r"(?<=/deployments/)[^/]+", lambda _: body["model"], url)
        headers = [pair for pair in request.headers.multi_items() if pair[0] != "content-length"]
        extensions = {**request.extensions, "timeout": self._library.Timeout(seconds).as_dict()}
        return self._library.Request(
            "POST", url, headers=headers, content=json.dumps(body).encode(), extensions=extensions
        )

    def _as_asked(self, response: Any, protocol: wire.WireProtocol, body: Json) -> Any:
        """The meter asks a chat stream for its usage. That chunk has no choices, and would break an agent's loop."""
        unasked = body.get("stream") and not (body.get("stream_options") or {}).get("include_usage")
        if not (protocol is openai_chat and unasked and response.is_success):
            return response
        content = openai_chat.to_stream(wire.read_content(protocol, response.content).raw, body)
        headers = [
            pair
            for pair in response.headers.multi_items()
            if pair[0] not in ("content-length", "content-encoding")
        ]
        return self._library.Response(200, headers=headers, content=content, request=response.request)

    @contextmanager
    def _as_failed_attempt(self) -> Iterator[None]:
        try:
            yield
        except self._library.RequestError as error:
            raise FailedAttempt.from_connection(error) from None


class _Sync(_Wrapper):
    def send(self, request: Any, *, stream: bool = False, **options: Any) -> Any:
        if not (call := _model_call(request)):
            return self._inner.send(request, stream=stream, **options)
        found, protocol, body = call
        if not (attempt := as_attempt(found)):
            observed = ObservedCall(found, protocol, body)
            observed.follow(response := self._inner.send(request, stream=stream, **options))
            return response

        def post(sent: Json, seconds: float) -> Any:
            with self._as_failed_attempt():
                return self._inner.send(self._with_body(request, sent, seconds), **options)

        return self._as_asked(metered(attempt, protocol, body, post), protocol, body)


class _Async(_Wrapper):
    async def send(self, request: Any, *, stream: bool = False, **options: Any) -> Any:
        if not (call := _model_call(request)):
            return await self._inner.send(request, stream=stream, **options)
        found, protocol, body = call
        if not (attempt := as_attempt(found)):
            observed = ObservedCall(found, protocol, body)
            observed.follow(response := await self._inner.send(request, stream=stream, **options))
            return response

        async def post(sent: Json, seconds: float) -> Any:
            with self._as_failed_attempt():
                return await self._inner.send(self._with_body(request, sent, seconds), **options)

        return self._as_asked(await metered_async(attempt, protocol, body, post), protocol, body)


def _model_call(request: Any) -> tuple[Recorder, wire.WireProtocol, Json] | None:
    """None for any other request, and where nothing is being recorded."""
    if request.method != "POST":
        return None
    if request.url.path.endswith("/batches"):
        refuse_batch()
    protocol = wire.for_path(request.url.path)
    if protocol and protocol.PROVIDER == "openai" and (found := recorder("a watched client")):
        return found, protocol, json.loads(request.content)
    return None
