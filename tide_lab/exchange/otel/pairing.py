"""Pairs the tool calls that a model asked for with their spans, and with the results that it was sent."""

from collections import defaultdict, deque
from itertools import islice, takewhile

from tide_lab.exchange.messages import ChatMessage, Result
from tide_lab.exchange.otel.tool_span import tool_call
from tide_lab.exchange.otel.tree import Node
from tide_lab.records.trace import ModelCall, ToolCall, ToolUse

_AHEAD = 10  # model calls among which a result is looked for


def steps_of(calls: list[Node], plain: defaultdict[str, deque[Node]]) -> list[ModelCall | ToolCall]:
    """Where only the model is traced, a tool call is read off the next request."""
    unclaimed: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
    for tool in filter(None, (node.tool for node in calls)):
        unclaimed[tool.name].append(tool)
    added: dict[int, list[ToolCall]] = defaultdict(list)
    for in_tool in (False, True):
        models = [(place, n, n.model) for place, n in enumerate(calls) if n.model and n.in_tool == in_tool]
        for index, (place, node, model) in enumerate(models):
            model.call.role = "subagent" if in_tool else "agent"
            results = [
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
    if use.id:
        result = next((r for r in results if r.id == use.id), None)
    else:
        result = next((r for r in results if not r.id and r.name in ("", use.name)), None)
    if result:
        results.remove(result)
        result.answer(call)
