"""OpenAI and Anthropic message lists: bare, or in objects with `messages`."""

import re
from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.grouping import grouped
from tide_lab.exchange.messages import is_message, text_of, tool_definitions, usage
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, moment, number, parsed, score, short_fields

_MESSAGES = ("messages", "conversation", "transcript")
_ID = ("id", "conversation_id", "trace_id", "session_id", "thread_id", "custom_id")
_TIME = ("timestamp", "created_at", "created", "time")
_ACCOUNT = ("account", "account_id", "user_id", "user")
_OTHERS = (
    "system",
    "tools",
    "functions",
    "model",
    "reward",
    "usage",
    "cost",
    "cost_usd",
    "response",
    "choices",
)


def _messages(record: Any) -> list[Any] | None:
    messages = record if isinstance(record, list) else parsed(first(record, *_MESSAGES))
    return messages if isinstance(messages, list) and any(map(is_message, messages)) else None


def _wrapped(whole: Any) -> list[Any] | None:
    """The list in a file such as {"conversations": […]}."""
    if not isinstance(whole, dict) or _messages(whole):
        return None
    return next((v for v in whole.values() if isinstance(v, list) and any(map(_messages, v[:20]))), None)


def _recognises(source: Source) -> bool:
    return any(_messages(record) or is_message(record) or _wrapped(record) for record in source.sample)


def _read(source: Source) -> Iterator[ParsedTrace]:
    if _wrapped(source.sample[0]):
        records = source.each(record for whole in source.records() for record in _wrapped(whole) or [whole])
    elif any(map(_messages, source.sample)):
        records = source.records()
    else:
        records = _loose(source)
    for record in records:
        if (messages := _messages(record)) is None:
            source.skipped["records with no messages"] += 1
        else:
            yield _parse(messages, record if isinstance(record, dict) else {}, source)


def _loose(source: Source) -> Iterator[Any]:
    """A message a record: one conversation, or one for each id that the messages share."""
    ids = ("conversation_id", "session_id", "thread_id")
    for key, messages in grouped(
        ("#" + as_id(first(message, *ids)), message) for message in source.records()
    ):
        source.place = ""
        yield {"id": key[1:], "messages": messages}


def _parse(messages: list[Any], record: dict[str, Any], source: Source) -> ParsedTrace:
    response = record.get("response") or record  # a logged request has its reply beside it
    if choice := at(response, "choices.0"):
        messages = [*messages, {**choice["message"], "finish_reason": choice.get("finish_reason")}]
    elif response is not record and (is_message(response) or isinstance(response, str)):
        messages = [
            *messages,
            response if is_message(response) else {"role": "assistant", "content": response},
        ]
    trace = conversation(messages, source.skipped, as_id(record.get("model")))
    calls = trace.model_calls
    if calls and not any(call.usage.input_tokens for call in calls):
        calls[-1].usage = usage(first(response, "usage") or record.get("usage"))
    trace.scenario = as_id(first(record, *_ID))
    trace.system = "\n\n".join(filter(None, [text_of(record.get("system"), source.skipped), trace.system]))
    trace.tools = tool_definitions(first(record, "tools", "functions"))
    trace.moment = moment(first(record, *_TIME)) or (trace.turns[0].started if trace.turns else None)
    trace.reward = score(record.get("reward"))
    trace.reported_cost_usd = number(first(record, "cost_usd", "cost"))
    fields = short_fields(record, {*_MESSAGES, *_ID, *_TIME, *_ACCOUNT, *_OTHERS})
    trace.dimensions = {path.removeprefix("metadata."): value for path, value in fields.items()}
    account = first(record, *_ACCOUNT) or first(record.get("metadata"), *_ACCOUNT)
    return ParsedTrace(
        trace,
        account=as_id(first(account, "id") if isinstance(account, dict) else account) or None,
        context=[
            {key: value for key, value in record.items() if key not in (*_MESSAGES, *_OTHERS, *_ID)},
            {"speakers": _speakers(messages)},
        ],
    )


def _speakers(messages: list[Any]) -> list[str]:
    """The names on the user's messages. The API allows no space in one, so it may be sarah_connor."""
    names = {as_id(first(message, "name")) for message in messages if first(message, "role") == "user"}
    return sorted(re.sub(r"[\d_.]+", " ", name).strip().title() for name in names)


READER = Reader("messages", _recognises, _read)
