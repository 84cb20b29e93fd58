"""A list of chat messages, as the turns of a trace."""

from collections import Counter, defaultdict, deque
from typing import Any

from tide_lab.exchange.messages import read_message, stop_reason, usage, with_role
from tide_lab.exchange.parts import ChatMessage, Result
from tide_lab.exchange.values import BadRecord, first, moment, number
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn

UNNAMED_TOOL = "unknown_tool"


def conversation(messages: Any, skipped: Counter[str], model: str = "") -> Trace:
    """A trace with no name yet."""
    if not isinstance(messages, list):
        raise BadRecord("the messages are not a list; give a list of objects with 'role' and 'content'")
    turns: list[Turn] = []
    system: list[str] = []
    waiting: defaultdict[str, deque[ToolCall]] = defaultdict(deque)  # by id, which real traces reuse
    for message in messages:
        read = read_message(message := with_role(message), skipped)
        if first(message, "requestor") == "user" or (read.role == "user" and read.uses):
            skipped["tool calls and results on the user's side"] += len(read.uses) or 1
            read.results = []
        if read.role == "assistant":
            turns = turns or [Turn()]
            _add_reply(turns[-1], read, message, model, waiting)
        for result in read.results:
            if not _answer(result, waiting):
                turns = turns or [Turn()]
                turns[-1].steps.append(_call_for(result))
        if not any(read.system in said for said in system):  # instructions come again with each request
            system.append(read.system)
        if read.role == "system":
            system.append(read.text)
        elif read.role == "user" and (read.text or not (read.results or read.uses)):
            turns.append(Turn(user=read.text, started=_time(message)))
        elif read.role not in ("user", "assistant", "tool"):
            skipped["messages with an unknown role"] += 1
    for turn in turns:
        turn.answer = "\n\n".join(call.text for call in turn.model_calls if call.text) or None
    return Trace(scenario="", scripted=False, system="\n\n".join(filter(None, system)), turns=turns)


def _add_reply(
    turn: Turn,
    read: ChatMessage,
    message: dict[str, Any],
    model: str,
    waiting: defaultdict[str, deque[ToolCall]],
) -> None:
    raw = first(message, "raw_data")  # the provider's own reply, as tau2 keeps it
    thoughts = read.thoughts or [first(block, "thinking") for block in first(raw, "thinking_blocks") or []]
    turn.steps.append(
        ModelCall(
            model=str(first(message, "model") or first(raw, "model") or model),
            text=read.text,
            thinking="\n\n".join(filter(None, thoughts)),
            tool_uses=read.uses,
            stop_reason=stop_reason(message, raw),
            usage=usage(first(raw, "usage") or first(message, "usage", "usage_metadata")),
            cost_usd=number(first(message, "cost", "cost_usd")),
            started=_time(message),
        )
    )
    if "role" in message:  # a call that was never answered must not take the result of a later one
        for use in read.uses:
            waiting.pop(use.id, None)
    turn.steps += _await_results(read, waiting)


def calls_since_question(messages: list[ChatMessage]) -> list[ToolCall]:
    """The tool calls that these messages show after the user's last one, with their results."""
    asked = max(
        (n for n, message in enumerate(messages) if message.role == "user" and message.text), default=-1
    )
    calls: list[ToolCall] = []
    waiting: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
    for message in messages[asked + 1 :]:
        calls += _await_results(message, waiting)
        calls += [_call_for(result) for result in message.results if not _answer(result, waiting)]
    return calls


def _await_results(message: ChatMessage, waiting: defaultdict[str, deque[ToolCall]]) -> list[ToolCall]:
    calls = [
        ToolCall(id=use.id, name=use.name, arguments=use.arguments, answered=False) for use in message.uses
    ]
    for call in calls:
        waiting[call.id].append(call)
    return calls


def _call_for(result: Result) -> ToolCall:
    """The agent saw this output although the log lacks the call, so it is kept as evidence."""
    result.answer(call := ToolCall(id=result.id, name=result.name or UNNAMED_TOOL))
    return call


def _answer(result: Result, waiting: defaultdict[str, deque[ToolCall]]) -> bool:
    calls = waiting.get(result.id) or waiting.get("")
    if not calls and not result.id:
        calls = next((c for c in reversed(waiting.values()) if result.name in ("", c[0].name)), None)
    if not calls:
        return False
    call = next((call for call in calls if call.name == result.name), calls[0])
    calls.remove(call)
    if not calls:
        del waiting[call.id]
    result.answer(call)
    return True


def _time(message: dict[str, Any]) -> Any:
    try:
        return moment(first(message, "timestamp", "created_at"))
    except BadRecord:  # no grade depends on when one message was sent
        return None
