"""Puts the tool calls that the agent never saw back into its later requests, so the model has a whole history."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tide_lab.models.interface import text_of
from tide_lab.models.wire import WireProtocol
from tide_lab.running.gateway.bodies import Body, Item, history, previous_id

Call = tuple[str, str]  # an id and a tool's name


@dataclass
class Exchange:
    """One request of the agent's: the reply that it was shown, and what it was not shown."""

    protocol: WireProtocol
    reply_id: str | None
    text: str
    calls: set[Call]
    before: list[Item]  # earlier replies, all of whose calls the gateway answered, and those answers
    whole: list[Item]  # the last reply as the model gave it
    results: list[Item]  # for the calls that were taken out of the last reply

    def is_in(self, items: list[Item], text: str, calls: set[Call]) -> bool:
        if self.calls or calls:
            return bool(self.calls & calls)
        references = {item.get("id") for item in items if item.get("type") == "item_reference"}
        return text.split() == self.text.split() or any(item.get("id") in references for item in self.whole)


def restore(protocol: WireProtocol, body: Body, exchanges: list[Exchange]) -> Body:
    """Finds each reply in the request's history, newest first, since an agent may drop the oldest."""
    waiting = [exchange for exchange in exchanges if exchange.protocol is protocol]
    if not any(exchange.before or exchange.results for exchange in waiting):
        return body
    items = history(protocol, body)
    if previous_id(body) or body.get("conversation"):  # the provider has all but the last results
        previous = previous_id(body) or waiting[-1].reply_id
        results = [item for exchange in waiting if exchange.reply_id == previous for item in exchange.results]
        return body | {protocol.HISTORY: _joined(results + items)} if results else body
    parts = [(by_model, list(part)) for by_model, part in groupby(items, _is_by_model)]
    for by_model, part in reversed(parts):
        if by_model:
            text, calls = said(protocol, part)
            found = [n for n, exchange in enumerate(waiting) if exchange.is_in(part, text, calls)]
            if found:
                exchange = waiting.pop(found[-1])
                part[:] = exchange.before + (exchange.whole + exchange.results if exchange.results else part)
    return body | {protocol.HISTORY: _joined([item for _, part in parts for item in part])}


def said(protocol: WireProtocol, items: list[Item]) -> tuple[str, set[Call]]:
    """The text and the calls of some of the model's items."""
    contents = [message["content"] for message in protocol.read_request({protocol.HISTORY: items}).messages]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    calls = {(block["id"], block["name"]) for block in blocks if block.get("type") == "tool_use"}
    return " ".join(map(text_of, contents)), calls


def _is_by_model(item: Item) -> bool:
    kind = item.get("type") or ""
    return (
        item.get("role") == "assistant" or kind in ("reasoning", "item_reference") or kind.endswith("_call")
    )


def _joined(items: list[Item]) -> list[Item]:
    """Anthropic wants the results of parallel calls in one message."""

    def has_results(item: Any) -> bool:
        content = item.get("content")
        return isinstance(content, list) and any(block.get("type") == "tool_result" for block in content)

    joined: list[Item] = []
    for item in items:
        if joined and has_results(joined[-1]) and has_results(item):
            item = item | {"content": joined.pop()["content"] + item["content"]}
        joined.append(item)
    return joined
