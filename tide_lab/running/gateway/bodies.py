"""What the gateway reads and changes in a request, in the provider's own JSON."""

from collections.abc import Callable
from typing import Any

from tide_lab.models.interface import Reply, Request
from tide_lab.models.wire import WireProtocol
from tide_lab.records.trace import ToolCall
from tide_lab.running.history import results_message

Body = dict[str, Any]
Item = dict[str, Any]  # a message, or an item of the Responses API
# Tools whose calls come back as ordinary function calls, which the gateway can answer.
_FUNCTION_TOOLS = ("function", "custom", "namespace", "bash_", "text_editor_", "computer_20", "memory_")


def history(protocol: WireProtocol, body: Body) -> list[Item]:
    items = body.get(protocol.HISTORY) or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else list(items)


def with_system(protocol: WireProtocol, body: Body, change: Callable[[str], str]) -> Body:
    """A copy in which `change` is applied to each text of the system prompt."""

    def changed(content: Any) -> Any:
        if isinstance(content, list):
            return [part | {"text": change(part["text"])} if "text" in part else part for part in content]
        return change(content) if isinstance(content, str) else content

    body = body | {key: changed(body[key]) for key in ("system", "instructions") if key in body}
    if isinstance(items := body.get(protocol.HISTORY), list):
        body[protocol.HISTORY] = [
            item | {"content": changed(item.get("content"))}
            if item.get("role") in ("system", "developer")
            else item
            for item in items
        ]
    return body


def unfreezable_tools(body: Body) -> list[str]:
    """The tools that the provider runs, and those whose calls are not function calls."""
    names = [
        tool.get("name") or tool.get("server_label") or tool.get("mcp_server_name") or tool["type"]
        for tool in body.get("tools") or []
        if tool.get("type") and not tool["type"].startswith(_FUNCTION_TOOLS)
    ]
    names += [tool["name"] for key in ("mcp_servers", "functions") for tool in body.get(key) or []]
    return names + (["web_search"] if "web_search_options" in body else [])


def previous_id(body: Body) -> str | None:
    """The reply that this request continues, where the provider keeps the history."""
    return body.get("previous_response_id") or (body.get("thread") or {}).get("previous_message_id")


def result_items(protocol: WireProtocol, reply: Reply, calls: list[ToolCall]) -> list[Item]:
    """The outputs of some of a reply's calls. They are written after the reply, since their type follows it."""
    asked, answered = (
        protocol.write_request(Request(messages), "")[protocol.HISTORY]
        for messages in ([reply.message], [reply.message, results_message(calls)])
    )
    return list(answered[len(asked) :]) if calls else []


def continued(protocol: WireProtocol, body: Body, reply: Reply, results: list[Item]) -> Body:
    """The request that follows when the gateway has answered all of a reply's calls."""
    if body.get("thread"):
        body = body | {"thread": {"type": "continue", "previous_message_id": reply.raw["id"]}}
    elif not body.get("conversation"):
        results = history(protocol, body) + protocol.reply_items(reply.raw) + results
    return body | {protocol.HISTORY: results}


def unforced(body: Body, *, has_way_out: bool) -> Body:
    """After a forced call is answered, the model must be free to stop, unless a tool is how it stops."""
    choice = body.get("tool_choice") or "auto"
    kind = choice if isinstance(choice, str) else choice.get("type")
    if kind in ("auto", "none") or (kind in ("any", "required") and has_way_out):
        return body
    return {key: value for key, value in body.items() if key != "tool_choice"}
