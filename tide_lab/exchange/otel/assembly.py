"""Assembles spans into traces: the turns, their questions and answers, and any failure."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from tide_lab.exchange.conversation import calls_since_question
from tide_lab.exchange.frameworks import ANSWERS, QUESTIONS, as_text, messages_in, plain_text
from tide_lab.exchange.grouping import grouped
from tide_lab.exchange.messages import history_of
from tide_lab.exchange.otel import round_trip
from tide_lab.exchange.otel.conventions import bare_name, input_of, output_of
from tide_lab.exchange.otel.pairing import steps_of
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.otel.tree import Node, nodes_of
from tide_lab.exchange.parts import ChatMessage
from tide_lab.exchange.scores import add_scores
from tide_lab.exchange.sessions import by_session
from tide_lab.exchange.source import ParsedTrace, Source
from tide_lab.exchange.values import as_id, first, parsed, short_fields
from tide_lab.records.faults import Fault
from tide_lab.records.trace import ToolCall, Trace, Turn

_SESSION = (
    *("session.id", "gen_ai.conversation.id", "langfuse.session.id", "gen_ai.session.id"),
    *(
        "traceloop.association.properties.session_id",
        "ai.telemetry.metadata.sessionId",
        "gcp.vertex.agent.session_id",
    ),
)
_USER = ("user.id", "langfuse.user.id", "enduser.id", "traceloop.association.properties.user_id")
_SCORE = re.compile(r"(?:eval|trace_eval|annotation)\.(.+)\.(?:score|label)")
_OUTAGE = re.compile(
    r"rate.?limit|overloaded|quota|unavailable|connection|timed? ?out|api.?key|authenticat|server.?error"
    r"|\b(?:40[13]|429|5\d\d)\b",
    re.IGNORECASE,
)


def traces_of(spans: Iterable[Span], source: Source) -> Iterator[ParsedTrace]:
    """An OpenTelemetry trace is a turn or several, and the traces of a session are joined."""

    def keyed() -> Iterator[tuple[str, Span]]:
        return ((round_trip.key_of(span) or span.trace, span) for span in spans)

    def parts() -> Iterator[tuple[str, ParsedTrace]]:
        for name, group in grouped(keyed()):
            source.place = f"trace {name[:40]}"
            if round_trip.key_of(group[0]):
                yield "", round_trip.read_trace(group, source)
            elif found := _parse(name, nodes_of(group, source.skipped), source):
                yield found

    return by_session(parts())


def _parse(name: str, nodes: list[Node], source: Source) -> tuple[str, ParsedTrace] | None:
    calls = [node for node in nodes if node.model or node.tool]
    tops = list(dict.fromkeys(node.top for node in calls or nodes if node.top))
    if not calls and not tops:
        source.skipped["traces with no agent, model or tool span"] += 1
        return None
    agent_calls = [node.model for node in calls if node.model and not node.in_tool]
    parts = _parts(calls)
    trace = Trace(
        scenario=name, scripted=False, moment=next(filter(None, (n.span.start for n in nodes)), None)
    )
    outermost = set(tops)
    plain: defaultdict[str, deque[Node]] = defaultdict(deque)
    for node in nodes:
        if node.kind == "agent" and node not in outermost and input_of(node.span) is not None:
            plain[bare_name(node.span.name)].append(node)
    for part in parts:
        around = list(dict.fromkeys(node.top for node in part if node.top)) if len(parts) > 1 else tops
        trace.turns.append(_turn(part, around, len(parts) == 1 or len(tops) > 1, source.skipped))
        trace.turns[-1].steps = steps_of(part, plain)
        if not trace.turns[-1].tool_calls:
            trace.turns[-1].steps[:0] = _calls_in_messages(part, around if len(parts) == 1 else [])
    sent = (
        agent_calls[0].sent
        if agent_calls
        else messages_in(input_of(tops[0].span), "user", Counter())
        if tops
        else []
    )
    trace.system = "\n\n".join(said.text for said in sent if said.role == "system")
    trace.history = history_of(sent)
    offered = {tool["name"]: tool for node in calls if node.model for tool in node.model.tools or []}
    trace.tools = list(offered.values()) or None
    others = sum(node.graded or node.kind in ("agent", "other") for node in nodes if node not in tops[:1])
    source.skipped["spans that are neither model nor tool calls"] += others
    trace.fault = _fault(nodes, trace)
    if not (trace.question or trace.answer):
        source.skipped["the text of traces that were recorded without it"] += 1
    return _with_metadata(trace, nodes, source)


def _parts(calls: list[Node]) -> list[list[Node]]:
    """A turn begins where the model is sent its own last answer, and then something new from the user."""
    parts: list[list[Node]] = [[]]
    last: Node | None = None
    for node in calls:
        if node.model and not node.in_tool:
            talk = [(said.role, said.text) for said in node.model.sent if said.role != "system"][-2:]
            ended = last and last.model and not last.model.call.tool_uses and last.model.call.text
            if ended and len(talk) == 2 and talk[0] == ("assistant", ended) and talk[1][0] == "user":
                inside_one = (
                    last and node.top and node.top is last.top and input_of(node.top.span) is not None
                )
                parts += [] if inside_one else [[]]
            last = node
        parts[-1].append(node)
    return parts


def _turn(calls: list[Node], tops: list[Node], own_tops: bool, skipped: Counter[str]) -> Turn:
    """The question and answer are the outermost span's input and output, or else the model calls'."""
    given, returned = (
        (input_of(tops[0].span), output_of(tops[-1].span)) if tops and own_tops else (None, None)
    )
    agent_calls = [node.model for node in calls if node.model and not node.in_tool]
    user = _last(messages_in(given, "user", skipped), "user") or plain_text(given, QUESTIONS)
    user = user or (_last(agent_calls[0].sent, "user") if agent_calls else None)
    replies = messages_in(returned, "assistant", Counter())
    answer = _last(replies[-1:], "assistant") or (None if replies else plain_text(returned, ANSWERS))
    if not answer and agent_calls and not agent_calls[-1].call.error:
        answer = next((sent.call.text for sent in reversed(agent_calls) if sent.call.text), None)
    timed = [node.span for node in (*(tops if own_tops else []), *calls)]
    started = min((span.start for span in timed if span.start), default=None)
    ended = max((span.end for span in timed if span.end), default=None)
    return Turn(
        user=user or (as_text(given) if given else None),
        answer=answer or (as_text(returned) if returned and not replies else None),
        started=started,
        seconds=max((ended - started).total_seconds(), 0) if started and ended else None,
    )


def _calls_in_messages(calls: list[Node], tops: list[Node]) -> list[ToolCall]:
    """Where no call has a span or a reply of its own, the conversation that was logged may still show them."""
    sent = next((node.model.sent for node in reversed(calls) if node.model and not node.in_tool), [])
    returned = messages_in(output_of(tops[-1].span), "assistant", Counter()) if tops else []
    return calls_since_question(returned) or calls_since_question(sent)


def _last(messages: list[ChatMessage], role: str) -> str | None:
    return next((said.text for said in reversed(messages) if said.role == role and said.text), None)


def _fault(nodes: list[Node], trace: Trace) -> Fault | None:
    """The error that left the trace without an answer, if any. A provider's error is an outage."""
    last = trace.turns[-1]
    final = [step for step in last.model_calls if step.role == "agent"][-1:]
    outer = (node for node in nodes if not node.in_tool and not node.graded and node.kind == "agent")
    error = next((node.span.error for node in outer if node.span.error and node.top in (node, None)), None)
    refused = final[0].error if final else None
    if error and final and not refused and final[0].tool_uses:
        last.answer = None  # what it said on the way is no answer
    if last.answer or not (error or refused):
        return None
    is_outage = refused and _OUTAGE.search(refused)
    return Fault(kind="outage" if is_outage else "exception", detail=(refused or error or "")[:500])


def _with_metadata(trace: Trace, nodes: list[Node], source: Source) -> tuple[str, ParsedTrace]:
    """Adds dimensions and scores, and returns the session id too. Outer spans take precedence."""
    ranked = [node.span.attributes for node in sorted(nodes, key=lambda node: node.depth)]

    def found(keys: tuple[str, ...]) -> Any:
        return next((value for attributes in ranked if (value := first(attributes, *keys))), None)

    about = parsed(ranked[0].get("metadata"))
    about = about if isinstance(about, dict) else {}
    trace.dimensions = short_fields({**about, "tags": parsed(ranked[0].get("tag.tags"))}, set())
    scores = {
        match[1]: attributes[key]
        for attributes in reversed(ranked)
        for key in sorted(key for key in attributes if key.endswith((".score", ".label")))
        if (match := _SCORE.fullmatch(key))
    }
    add_scores(trace, scores, source)
    account = as_id(found(_USER)) or None
    return as_id(found(_SESSION)), ParsedTrace(trace, account, True, context=[about, {"user_id": account}])
