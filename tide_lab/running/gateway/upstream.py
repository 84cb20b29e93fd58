"""Sends an agent's requests on to the provider, with Tide Lab's own address and key, through the meter."""

import json
import re
import time
import uuid
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import httpx2

from tide_lab.models.endpoints import upstream
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.forwarding import forward
from tide_lab.models.interface import Reply, Request
from tide_lab.models.meter import Meter
from tide_lab.models.model import OFFLINE
from tide_lab.models.wire import WireProtocol
from tide_lab.records.trace import ModelCall, Usage
from tide_lab.running.attempt import AgentFailed, Attempt
from tide_lab.running.gateway.bodies import Body, previous_id
from tide_lab.running.gateway.server import Incoming, Outgoing

_FREE = {
    "GET": re.compile(r"/(models(/.+)?|(responses|conversations)/[^/]+(/(input_)?items)?)"),
    "POST": re.compile(r"/(messages/count_tokens|responses/input_tokens|moderations|conversations)"),
}
_PASSED_HEADERS = (
    "anthropic-version",
    "anthropic-beta",
    "openai-beta",
    "openai-organization",
    "openai-project",
)
_certificates = cache(httpx2.create_ssl_context)


class Rejected(Exception):
    """The provider refused the agent's request. The agent gets that reply, as it would in production."""

    def __init__(self, reply: Outgoing) -> None:
        self.reply = reply


class Upstream:
    """One worker's connections."""

    def __init__(self) -> None:
        self._client = httpx2.Client(verify=_certificates())
        # The histories that a provider would keep, where a stand-in plays it.
        self._stored: WeakKeyDictionary[Attempt, dict[str | None, list[Body]]] = WeakKeyDictionary()

    def close(self) -> None:
        self._client.close()

    def ask(
        self, attempt: Attempt, protocol: WireProtocol, incoming: Incoming, body: Body, edited: bool
    ) -> Reply:
        """One model call. If `edited`, the request is partly the gateway's, so a rejection is not the agent's fault."""
        name = _model(attempt, incoming, body)
        if name == OFFLINE:
            return self._ask_stand_in(attempt, protocol, body)
        responses = []

        def post(body: Body) -> httpx2.Response:
            responses.append(self._send(attempt, name, incoming, body))
            return responses[-1]

        try:
            return forward(attempt.run_context.meter, name, protocol, body, post, attempt, edited)
        except ModelError as error:
            if error.fault.is_agents and responses and not responses[-1].is_success:
                raise Rejected(_outgoing(responses[-1])) from None
            raise

    def _ask_stand_in(self, attempt: Attempt, protocol: WireProtocol, body: Body) -> Reply:
        request, histories = protocol.read_request(body), self._stored.setdefault(attempt, {})
        messages = histories.get(previous_id(body), []) + request.messages
        reply = attempt.run_context.model().ask(messages, system=request.system, tools=request.tools)
        for (
            block
        ) in reply.content:  # a stand-in numbers each reply's calls from 1, and frameworks want them unique
            if block["type"] == "tool_use":
                block["id"] = f"call_{uuid.uuid4().hex[:12]}"
        raw = protocol.write_reply(reply, OFFLINE)
        histories[raw["id"]] = [*messages, reply.message]
        return protocol.read_reply(raw)

    def other(self, attempt: Attempt, incoming: Incoming, body: Body) -> Outgoing:
        """Embeddings are paid for under the cap. Free routes are passed on. The rest could spend unseen."""
        paid = (incoming.method, incoming.path) == ("POST", "/embeddings")
        free = _FREE.get(incoming.method)
        if not paid and not (free and free.fullmatch(incoming.path) and ".." not in incoming.path):
            route = f"{incoming.method} {incoming.path}"
            raise AgentFailed(
                "setup", f"the agent called {route}, which the gateway can neither trace nor cap"
            )
        name = f"{incoming.provider}:{body.get('model')}"
        if attempt.run_context.info.model == OFFLINE:
            raise AgentFailed(
                "setup", f"the agent called {incoming.path}, which no stand-in answers; name a model"
            )
        if incoming.path.endswith("_tokens"):
            name = _model(attempt, incoming, body)
            body = body | {"model": name.partition(":")[2]}
        responses = []

        def send() -> Reply:
            try:
                responses.append(response := self._send(attempt, name, incoming, body))
            except httpx2.RequestError as error:
                raise FailedAttempt.from_connection(error) from None
            if not response.is_success and (
                paid or response.status_code in (401, 429) or response.status_code >= 500
            ):
                raise FailedAttempt.from_response(response.status_code, response.text, response.headers)
            used = (_json(response).get("usage") or {}) if paid else {}
            return Reply(
                [], None, Usage(input_tokens=used.get("prompt_tokens") or used.get("total_tokens") or 0)
            )

        meter, call = attempt.run_context.meter, ModelCall(model=name, role="embedding")
        request = vars(Request([{"role": "user", "content": str(body.get("input"))}], max_tokens=0))
        if paid:
            meter.call(call, request, send, attempt)
        else:  # tried again like any call, but neither priced nor traced
            Meter(retries=meter.retries).call(call, request, send, None)
        return _outgoing(responses[-1])

    def _send(self, attempt: Attempt, name: str, incoming: Incoming, body: Body) -> httpx2.Response:
        meter = attempt.run_context.meter
        base_url, credentials = upstream(incoming.provider, meter.config(name))
        passed = {"anthropic-version": "2023-06-01"} if incoming.provider == "anthropic" else {}
        passed |= {key: incoming.headers[key] for key in _PASSED_HEADERS if key in incoming.headers}
        seconds, began, content = meter.retries.call_seconds, time.monotonic(), bytearray()
        with self._client.stream(
            incoming.method,
            base_url + incoming.path + (f"?{incoming.query}" if incoming.query else ""),
            headers={"content-type": "application/json"} | credentials | passed,
            content=json.dumps(body) if incoming.method == "POST" else None,
            timeout=seconds,
        ) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if (
                    time.monotonic() - began > seconds
                ):  # the client's own limit is on silence, and pings break it
                    raise httpx2.ReadTimeout("the stream did not end in time")
        for key in (value.removeprefix("Bearer ") for value in credentials.values()):
            if len(key) >= 8 and not response.is_success:  # some servers quote the key in an error
                content = content.replace(key.encode(), b"[key]")
        headers = {
            k: v for k, v in response.headers.items() if k not in ("content-encoding", "content-length")
        }
        return httpx2.Response(
            response.status_code, headers=headers, content=bytes(content), request=response.request
        )


def _model(attempt: Attempt, incoming: Incoming, body: Body) -> str:
    name = attempt.run_context.info.model or f"{incoming.provider}:{body.get('model')}"
    if name != OFFLINE and not name.startswith(f"{incoming.provider}:"):
        raise AgentFailed(
            "setup",
            f"the agent speaks {incoming.provider}'s protocol, so it cannot run on {name}; "
            f"name {incoming.provider}:MODEL",
        )
    return name


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        raise FailedAttempt("outage", f"the reply could not be read ({error})", billable=True) from None


def _outgoing(response: httpx2.Response) -> Outgoing:
    return Outgoing(
        response.status_code, response.content, response.headers.get("content-type", "text/plain")
    )
