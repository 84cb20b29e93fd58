"""A list of chat messages, as the turns of a trace."""

from collections import Counter, defaultdict, deque
from typing import Any

from tide_lab.exchange.messages import ChatMessage, Result, read_message, stop_reason, usage
from tide_lab.exchange.source import BadRecord
from tide_lab.exchange.values import first, moment, number
from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn


def conversation(messages: Any, skipped: Counter[str], model: str = "") -> Trace:
    """A trace with no name yet."""
    if not isinstance(messages, list):
        raise BadRecord("the messages are not a list; give a list of objects with 'role' and 'content'")
    turns: list[Turn] = []
    system: list[str] = []
    waiting: defaultdict[str, deque[ToolCall]] = defaultdict(deque)  # by id, which real traces reuse
    for message in messages:
        said = read_message(message, skipped)
        if first(message, "requestor") == "user" or (said.role == "user" and said.uses):
            skipped["tool calls and results on the user's side"] += len(said.uses) or 1
            said.results = []
        if said.role == "assistant":
            turns = turns or [Turn()]
            _add_reply(turns[-1], said, message, model, waiting)
        for result in said.results:
            if not _answer(result, waiting):
                skipped["tool results that answer no call"] += 1
        if said.role == "system":
            system.append(said.text)
        elif said.role == "user" and (said.text or not (said.results or said.uses)):
            turns.append(Turn(user=said.text, started=_time(message)))
        elif said.role not in ("user", "assistant", "tool"):
            skipped["messages with an unknown role"] += 1
    for turn in turns:
        turn.answer = "\n\n".join(call.text for call in turn.model_calls if call.text) or None
    return Trace(scenario="", scripted=False, system="\n\n".join(filter(None, system)), turns=turns)


def _add_reply(
    turn: Turn,
    said: ChatMessage,
    message: dict[str, Any],
    model: str,
    waiting: defaultdict[str, deque[ToolCall]],
) -> None:
    raw = first(message, "raw_data")  # the provider's own reply, as tau2 keeps it
    thoughts = said.thoughts or [first(block, "thinking") for block in first(raw, "thinking_blocks") or []]
    turn.steps.append(
        ModelCall(
            model=str(first(message, "model") or first(raw, "model") or model),
            text=said.text,
            thinking="\n\n".join(filter(None, thoughts)),
            tool_uses=said.uses,
            stop_reason=stop_reason(message, raw),
            usage=usage(first(raw, "usage") or first(message, "usage")),
            cost_usd=number(first(message, "cost", "cost_usd")),
            started=_time(message),
        )
    )
    if "role" in message:  # a call that was never answered must not take the result of a later one
        for use in said.uses:
            waiting.pop(use.id, None)
    for use in said.uses:
        call = ToolCall(id=use.id, name=use.name, arguments=use.arguments, answered=False)
        turn.steps.append(call)
        waiting[use.id].append(call)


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
