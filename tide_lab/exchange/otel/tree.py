"""The spans of one trace as a tree, in which each real call is found once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from tide_lab.exchange import limits
from tide_lab.exchange.otel.conventions import Kind, bare_name, input_of, kind_of, output_of
from tide_lab.exchange.otel.model_span import ModelSpan, read_model_span
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.otel.tool_span import tool_call
from tide_lab.exchange.values import BadRecord
from tide_lab.records.trace import ToolCall

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(eq=False)
class Node:
    span: Span
    kind: Kind
    caller: "Node | None" = None  # the nearest model, tool or retrieval span above
    top: "Node | None" = None  # the outermost span above that has an input or an output
    in_tool: bool = False
    graded: bool = False  # it is part of an evaluator's work, not the agent's
    depth: int = 0
    model: ModelSpan | None = None
    tool: ToolCall | None = None


def nodes_of(spans: list[Span], skipped: Counter[str]) -> list[Node]:
    """In order of time. A span whose parent is missing counts as a root."""
    if len(spans) > limits.MAX_SPANS:
        raise BadRecord(f"it is over the limit of {limits.MAX_SPANS:,} spans in a trace; split or remove it")
    nodes = list(_descend(_merged(spans, skipped)))
    nodes.sort(key=lambda node: (node.span.start or _NEVER, node.depth, node.span.end or _NEVER))
    for node in nodes:
        if node.kind == "model" and not node.graded:
            node.model = read_model_span(node.span, skipped)
        elif node.kind in ("tool", "retrieval") and not node.graded:
            node.tool = tool_call(node.span)
    for node in nodes if not any(node.model for node in nodes) else ():
        # Where no model call is traced, as with the Claude Agent SDK, the agent's span holds their tokens.
        if node.top is node and (whole := read_model_span(node.span, Counter())).call.usage.input_tokens:
            node.model = whole
    calls = sum(bool(node.model or node.tool) for node in nodes)
    _drop_duplicate_models(nodes)
    _drop_duplicate_tools(nodes)
    kept = sum(bool(node.model or node.tool) for node in nodes)
    skipped["spans that repeat another's call"] += calls - kept
    return nodes


def _merged(spans: list[Span], skipped: Counter[str]) -> dict[str, Span]:
    """A span may have been sent twice, and its events and scores apart from it."""
    by_id: dict[str, Span] = {}
    for span in sorted(spans, key=lambda span: not (span.name or span.start)):
        if (known := by_id.setdefault(span.id, span)) is span:
            continue
        known.attributes = span.attributes | known.attributes
        if span.name or span.start:
            skipped["spans that were in the file twice"] += 1
        else:
            known.events += span.events
    return by_id


def _descend(spans: dict[str, Span]) -> Iterator[Node]:
    children: dict[str, list[Span]] = {}
    for span in spans.values():
        children.setdefault(span.parent, []).append(span)
    seen: set[str] = set()
    for root in sorted(spans.values(), key=lambda span: span.parent in spans):  # the rest are in a ring
        waiting: list[tuple[Span, Node | None]] = [(root, None)]
        while waiting:
            span, above = waiting.pop()
            if span.id not in seen:
                seen.add(span.id)
                yield (node := _under(above, span))
                waiting += [(child, node) for child in reversed(children.get(span.id, []))]


def _under(above: Node | None, span: Span) -> Node:
    node = Node(span, kind_of(span))
    if above:
        node.caller = above if above.kind in ("model", "tool", "retrieval") else above.caller
        node.in_tool = above.in_tool or above.kind in ("tool", "retrieval")
        node.top, node.graded, node.depth = above.top, above.graded, above.depth + 1
    node.graded |= str(span.attributes.get("openinference.span.kind")).upper() == "EVALUATOR"
    if not (node.top or node.caller or node.graded) and node.kind == "agent":
        node.top = node if input_of(span) is not None or output_of(span) is not None else None
    return node


def _drop_duplicate_models(nodes: list[Node]) -> None:
    """A framework and a client library may each trace the same call: one inside the other, or side by side."""
    for node in sorted(nodes, key=lambda node: node.depth):
        if (above := node.caller) and node.model and above.kind == "model":
            outer = above.model or read_model_span(above.span, Counter())
            above.model = None
            _fill(node.model, outer)
    last: Node | None = None
    for node in nodes:
        if node.model and last and last.model and _same_call(last, node):
            _fill(last.model, node.model)
            node.model = None
        elif node.model:
            last = node


def _drop_duplicate_tools(nodes: list[Node]) -> None:
    """A framework's span may lie inside the tool's own, around it, or beside it. What the model asked for decides."""
    uses = [use for node in nodes if node.model for use in node.model.call.tool_uses]
    asked, asked_ids = {use.name for use in uses}, {use.id for use in uses if use.id}
    subagents = {node.caller for node in nodes if node.model}
    for node in sorted(nodes, key=lambda node: node.depth):
        above = node.caller
        if not (above and (outer := above.tool) and (inner := node.tool)):
            continue
        only_inner_asked = inner.name in asked and outer.name not in asked
        if node.kind == "retrieval":
            node.tool = None
        elif _same_tool(outer, inner):
            outer.name = inner.name if only_inner_asked else outer.name
            above.tool, node.tool = outer if outer.answered else inner, None
        elif (
            only_inner_asked and above.kind == "tool" and outer.id not in asked_ids and above not in subagents
        ):
            above.tool = None
    running_until: dict[tuple[str, str, str], datetime] = {}
    for node in nodes:
        if node.tool and node.tool.id and node.span.start:
            key = (node.tool.id, node.tool.name, str(node.tool.arguments))
            if node.span.start < running_until.get(key, _NEVER):
                node.tool = None
            else:
                running_until[key] = node.span.end or _NEVER


def _same_tool(outer: ToolCall, inner: ToolCall) -> bool:
    alike = inner.arguments and (inner.arguments, inner.data) == (outer.arguments, outer.data)
    return bool(
        bare_name(outer.name) == bare_name(inner.name) or (inner.id and inner.id == outer.id) or alike
    )


def _same_call(outer: Node, inner: Node) -> bool:
    assert outer.model and inner.model
    a, b = outer.model.call, inner.model.call
    within = outer.span.end and inner.span.end and inner.span.end <= outer.span.end
    alike = (a.text, a.tool_uses, a.usage.output_tokens) == (b.text, b.tool_uses, b.usage.output_tokens)
    return bool(within and alike and (a.text or a.tool_uses) and outer.span.name != inner.span.name)


def _fill(kept: ModelSpan, other: ModelSpan) -> None:
    kept.sent, kept.tools = kept.sent or other.sent, kept.tools or other.tools
    call = kept.call
    if call.error:
        return
    if not call.tool_uses and call.text in ("", "None", "null") and (other.call.text or other.call.tool_uses):
        call.text, call.tool_uses = other.call.text, other.call.tool_uses
        kept.sent = other.sent or kept.sent
    if not call.usage.input_tokens:
        call.usage = other.call.usage
    call.model = call.model or other.call.model
    call.cost_usd = other.call.cost_usd if call.cost_usd is None else call.cost_usd
    other.call.cost_usd = None  # a wrapper around several calls pays once
