"""The three wire protocols, a module each, as pure functions on JSON. None imports an SDK or changes its input.

`body` is a request and `raw` a whole reply, both as the provider spells them. They are read into, and written
from, `Request` and `Reply`, whose messages are in Anthropic's shape.
"""

import json
from typing import Any, Protocol

from tide_lab.models.failures import FailedAttempt, unreadable_as_outage
from tide_lab.models.interface import Json, Reply, Request
from tide_lab.models.wire import anthropic_messages, openai_chat, openai_responses
from tide_lab.records.trace import Usage


class WireProtocol(Protocol):
    """What each of the modules provides."""

    PROVIDER: str
    PATH: str  # after the base URL, which ends in /v1
    HISTORY: str  # the key of a request's messages

    def limit_field(self, model: str) -> str:
        """The key that limits a reply's tokens."""

    def read_request(self, body: Json) -> Request:
        """Parameters that `Request` has no field for are its `options`. With no limit, `max_tokens` is 0."""

    def write_request(self, request: Request, model: str) -> Json: ...

    def read_reply(self, raw: Json) -> Reply:
        """Raises FailedAttempt if the reply reports an error or cannot be read."""

    def read_usage(self, usage: Json) -> Usage: ...

    def write_reply(self, reply: Reply, model: str) -> Json: ...

    def assemble(self, stream: bytes) -> Json:
        """The whole reply that server-sent events spell out. Raises FailedAttempt if they were cut off."""

    def to_stream(self, raw: Json, body: Json | None = None) -> bytes:
        """A whole reply as server-sent events, in answer to `body`."""

    def reply_items(self, raw: Json) -> list[Json]:
        """The reply as it goes back in the next request's history, with the provider's own fields."""

    def without_calls(self, raw: Json, ids: Any) -> Json:
        """The reply without the tool calls that have these ids."""

    def error_body(self, status: int, message: str) -> Json: ...


PROTOCOLS: tuple[WireProtocol, ...] = (anthropic_messages, openai_chat, openai_responses)


def for_path(path: str) -> WireProtocol | None:
    """The protocol of a URL's path. OpenAI's /threads/ID/messages is not a model call."""
    path = path.partition("?")[0].rstrip("/")
    return next((p for p in PROTOCOLS if path.endswith(p.PATH) and "/threads/" not in path), None)


def read_content(protocol: WireProtocol, content: bytes) -> Reply:
    """Reads a successful response's bytes, whether they are one JSON reply or a stream."""
    with unreadable_as_outage():
        is_stream = content.lstrip().startswith((b"event:", b"data:", b"id:", b":"))
        return protocol.read_reply(protocol.assemble(content) if is_stream else json.loads(content))


def read_response(protocol: WireProtocol, response: Any) -> Reply:
    """Reads an HTTP response whose body has arrived. Any failure is a FailedAttempt."""
    if not response.is_success:
        raise FailedAttempt.from_response(response.status_code, response.text, response.headers)
    reply = read_content(protocol, response.content)
    if (host := response.request.url.host).endswith(".api.openai.com"):  # such as eu.api.openai.com
        reply.billing["inference_geo"] = host.partition(".")[0]
    return reply
