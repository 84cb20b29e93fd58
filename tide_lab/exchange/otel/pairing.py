"""Pairs the tool calls that a model asked for with their spans, and with the results that it was sent."""

import re
from collections import defaultdict, deque
from itertools import islice, takewhile

from tide_lab.exchange.otel.conventions import bare_name
from tide_lab.exchange.otel.tool_span import tool_call
from tide_lab.exchange.otel.tree import Node
from tide_lab.exchange.parts import ChatMessage, Result
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse

_AHEAD = 10  # model calls among which a result is looked for


def steps_of(calls: list[Node], plain: defaultdict[str, deque[Node]]) -> list[ModelCall | ToolCall]:
    """Where only the model is traced, a tool call is read off the next request."""
    unclaimed: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
    asked = [use for node in calls if node.model for use in node.model.call.tool_uses]
    _name_as_asked([node.tool for node in calls if node.tool], asked)
    for tool in filter(None, (node.tool for node in calls)):
        unclaimed[tool.name].append(tool)
    added: dict[int, list[ToolCall]] = defaultdict(list)
    for in_tool in (False, True):
        models = [(place, n, n.model) for place, n in enumerate(calls) if n.model and n.in_tool == in_tool]
        for index, (place, node, model) in enumerate(models):
            model.call.role = "subagent" if in_tool else "agent"
            results = [result for reply in model.replies for result in reply.results] + [
                result
                for *_, later in models[index + 1 : index + _AHEAD]
                for result in _new_results(later.sent)
            ]
            for use in model.call.tool_uses:
                if not (call := _claim(use, unclaimed[use.name])):
                    added[place].append(call := _untraced(use, node, plain[use.name]))
                _complete(call, use, results)
    steps: list[ModelCall | ToolCall] = []
    for place, node in enumerate(calls):
        steps += [node.model.call, *added[place]] if node.model else [node.tool] if node.tool else []
    return steps


def _name_as_asked(tools: list[ToolCall], asked: list[ToolUse]) -> None:
    """A tool's span may be named by its framework. If no model asked for that name, its id or arguments tell."""
    names, traced = {use.name for use in asked}, {tool.name for tool in tools}
    by_id = {use.id: use.name for use in asked if use.id}
    untraced = [use for use in asked if use.name not in traced][:100]
    for tool in (tool for tool in tools if tool.name not in names):
        alike = (
            use.name
            for use in untraced
            if use.name in re.findall(r"[\w-]+", tool.name)
            or (use.arguments and use.arguments == tool.arguments)
        )
        tool.name = (
            bare_name(tool.name)
            if bare_name(tool.name) in names
            else by_id.get(tool.id) or next(alike, tool.name)
        )


def _new_results(sent: list[ChatMessage]) -> list[Result]:
    """The results since the model last spoke. Earlier ones may have the same id."""
    since = list(takewhile(lambda said: said.role != "assistant", reversed(sent)))
    return [result for said in reversed(since) for result in said.results]


def _claim(use: ToolUse, calls: deque[ToolCall]) -> ToolCall | None:
    """By id; else by arguments; else the first of that name."""
    if not calls:
        return None
    near = list(islice(calls, 100))
    ranks = [(bool(use.id) and call.id == use.id, call.arguments == use.arguments) for call in near]
    del calls[best := ranks.index(max(ranks))]
    return near[best]


def _untraced(use: ToolUse, asker: Node, same_named: deque[Node]) -> ToolCall:
    """A call with no tool span. An untyped span may have the tool's name, as in older Langfuse."""
    while same_named:
        node = same_named.popleft()
        if not (node.span.start and asker.span.start) or node.span.start >= asker.span.start:
            node.kind = "tool"
            return tool_call(node.span)
    return ToolCall(name=use.name, arguments=use.arguments, answered=False)


def _complete(call: ToolCall, use: ToolUse, results: list[Result]) -> None:
    call.id = call.id or use.id
    if not call.arguments or not isinstance(call.arguments, dict):
        call.arguments = use.arguments or call.arguments
    if call.answered:
        return
    result = next((r for r in results if use.id and r.id == use.id), None)
    if result := result or next((r for r in results if not r.id and r.name in ("", use.name)), None):
        results.remove(result)
        result.answer(call)
