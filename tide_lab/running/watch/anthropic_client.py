"""Watches an Anthropic client, through the SDK's own middleware."""

from collections.abc import Callable
from typing import Any, cast

from anthropic import APIRequest, Middleware

from tide_lab.models.anthropic_provider import as_failed_attempt
from tide_lab.models.interface import Json
from tide_lab.models.wire import anthropic_messages
from tide_lab.running.agent_api import as_attempt
from tide_lab.running.guard import recorder
from tide_lab.running.recorder import Recorder
from tide_lab.running.watch.metered import metered, metered_async, refuse_batch
from tide_lab.running.watch.observed import ObservedCall


def watched(client: Any) -> Any:
    already = any(isinstance(layer, _Watcher) for layer in client.middleware)
    return client if already else client.with_middleware(_Watcher())


class _Watcher(Middleware):
    def handle(self, request: APIRequest, call_next: Callable[[APIRequest], Any]) -> Any:
        found, body = _recorder_for(request), cast(Json, request.json)
        if found is None:
            return call_next(request)
        if not (attempt := as_attempt(found)):
            observed = ObservedCall(found, anthropic_messages, body)
            observed.follow((response := call_next(request)).http_response)
            return response
        wrapped = {}  # the SDK's response around each HTTP one

        def post(sent: Json, seconds: float) -> Any:
            with as_failed_attempt():
                response = call_next(request.copy(body=sent, timeout=seconds))
                response.http_response.read()
            wrapped[response.http_response] = response
            return response.http_response

        return wrapped[metered(attempt, anthropic_messages, body, post)]

    async def handle_async(self, request: APIRequest, call_next: Callable[[APIRequest], Any]) -> Any:
        found, body = _recorder_for(request), cast(Json, request.json)
        if found is None:
            return await call_next(request)
        if not (attempt := as_attempt(found)):
            observed = ObservedCall(found, anthropic_messages, body)
            observed.follow((response := await call_next(request)).http_response)
            return response
        wrapped = {}

        async def post(sent: Json, seconds: float) -> Any:
            with as_failed_attempt():
                response = await call_next(request.copy(body=sent, timeout=seconds))
                await response.http_response.aread()
            wrapped[response.http_response] = response
            return response.http_response

        return wrapped[await metered_async(attempt, anthropic_messages, body, post)]


def _recorder_for(request: APIRequest) -> Recorder | None:
    if request.method.lower() != "post":
        return None
    if request.path.endswith("/messages/batches"):
        refuse_batch()
    return recorder("a watched client") if request.path.endswith("/messages") else None
