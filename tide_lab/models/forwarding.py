"""Sends a request that an agent's own SDK built through the meter. `tl.watch` and the gateway both use this."""

import re
from collections.abc import Callable
from typing import Any

import httpx2

from tide_lab.models import wire
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import LIMIT_OPTIONS, Json, Reply
from tide_lab.models.meter import Meter
from tide_lab.models.observer import CallObserver
from tide_lab.models.wire import WireProtocol, openai_chat
from tide_lab.records.trace import ModelCall, Usage

# OpenAI's protocols let a request set no limit on its reply, and no cap could hold then. These are tried in turn.
ADDED_LIMITS = (16_384, 128_000)
_ABOUT_LIMIT = re.compile(r"max_\w*tokens|context.(length|window)")


def forward(
    meter: Meter,
    name: str,
    protocol: WireProtocol,
    body: Json,
    post: Callable[[Json], Any],
    observer: CallObserver | None,
    edited: bool = False,
) -> Reply:
    """Asks the model `name` ("openai:MODEL"), with the suite's options for it, under the cap and with retries.

    `post` sends a body and returns the HTTP response, read to its end. `edited` says that the caller changed
    the agent's request. Raises ModelError; if its fault is the agent's, the provider rejected the agent's own
    request, and the last response should go back to the agent.
    """
    model, options = name.partition(":")[2], dict(meter.config(name).options)
    edited = edited or bool(options) or body.get("model") != model
    limit_field = next((key for key in LIMIT_OPTIONS if body.get(key)), protocol.limit_field(model))
    for key in options.keys() & LIMIT_OPTIONS:
        options[limit_field] = options.pop(key)
    body = body | options | {"model": model}
    if protocol is openai_chat and body.get("stream"):  # a stream has no token counts unless it is asked
        body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
    request = protocol.read_request(body)

    def send(added_limit: Json) -> Reply:
        if body.get("background"):
            raise FailedAttempt(
                "setup", "a background response cannot be traced or capped; leave `background` out"
            )
        try:
            response = post(body | added_limit)
            if added_limit and response.status_code in (400, 422) and _ABOUT_LIMIT.search(response.text):
                response = post(body)  # the model allows less, so its own limit holds
            return wire.read_response(protocol, response)
        except httpx2.RequestError as error:
            raise FailedAttempt.from_connection(error) from None
        except FailedAttempt as failed:
            raise (failed.as_ours() if edited else failed) from None

    def call(added_limit: Json) -> Reply:
        seen = vars(request) | {"max_tokens": added_limit.get(limit_field, request.max_tokens)}
        return meter.call(ModelCall(model=name), seen, lambda: send(added_limit), observer)

    if request.max_tokens or protocol.PROVIDER != "openai" or not _is_capped(meter, name):
        return call({})
    for limit in ADDED_LIMITS:
        reply = call({limit_field: limit})
        if reply.stop_reason != "max_tokens" or reply.usage.output_tokens < limit:
            break
    return reply


def _is_capped(meter: Meter, name: str) -> bool:
    try:
        return meter.budget.cap is not None and bool(meter.cost(name, Usage(output_tokens=1000)))
    except ModelError:  # no price is known, which the call itself will report
        return False
