"""Message lists of any provider: bare, in objects with `messages`, or as a logged request and its response."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.frameworks import ANSWERS, QUESTIONS, plain_text, raw_messages
from tide_lab.exchange.grouping import grouped
from tide_lab.exchange.messages import is_message, read_message, stop_reason, tool_definitions, usage
from tide_lab.exchange.parts import text_of
from tide_lab.exchange.scores import SCORE_NAMES
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.tables.cells import plain_name
from tide_lab.exchange.values import as_id, at, first, moment, number, parsed, score, short_fields

_MESSAGES = ("messages", "conversation", "conversations", "transcript", "contents")
_REQUEST = ("request", "request_body", "body")
_RESPONSE = ("response", "response_body")
_SYSTEM = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_ID = ("id", "conversation_id", "trace_id", "session_id", "thread_id", "custom_id")
_TIME = ("timestamp", "created_at", "created", "time")
_ACCOUNT = ("account", "account_id", "user_id", "user")
_TOOLS = ("tools", "functions", "toolConfig")
_OTHERS = (
    *_REQUEST,
    *_RESPONSE,
    *_SYSTEM,
    *_TOOLS,
    "model",
    "reward",
    "usage",
    "cost",
    "cost_usd",
    "choices",
)


def _from_bedrock(record: Any) -> Any:
    """A record of Bedrock's invocation log, as a request and its response. Anything else is returned as it is."""
    if first(record, "schemaType") != "ModelInvocationLog":
        return record
    return {
        "id": record.get("requestId"),
        "model": record.get("modelId"),
        "timestamp": record.get("timestamp"),
        "metadata": record.get("requestMetadata"),
        "request": at(record, "input.inputBodyJson"),
        "response": at(record, "output.outputBodyJson"),
    }


def _request(record: Any) -> Any:
    request = parsed(first(record, *_REQUEST))
    return request if isinstance(request, dict) and not first(record, *_MESSAGES) else record


def _messages(record: Any) -> list[Any] | None:
    request = _request(record := _from_bedrock(record))
    messages = record if isinstance(record, list) else parsed(first(request, *_MESSAGES))
    if request is not record and messages is None and first(request, "model"):  # of the Responses API
        given = request.get("input")
        messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
    if isinstance(messages, list) and first(request, "contents"):  # to Gemini, no role means the user
        messages = [{"role": "user", **m} if first(m, "parts") else m for m in messages]
    return messages if isinstance(messages, list) and any(map(is_message, messages)) else None


def _wrapped(whole: Any) -> list[Any] | None:
    """The list in a file such as {"conversations": […]}."""
    if not isinstance(whole, dict) or _messages(whole):
        return None
    return next((v for v in whole.values() if isinstance(v, list) and any(map(_messages, v[:20]))), None)


def _recognises(source: Source) -> bool:
    return any(_messages(record) or _is_loose(record) or _wrapped(record) for record in source.sample)


def _is_loose(record: Any) -> bool:
    """A table's row may have `from` and `value`, or `type` and `content`, and is no message for that."""
    return is_message(record) and (
        "role" in record or not (first(record, *QUESTIONS[:4]) and first(record, *ANSWERS))
    )


def _read(source: Source) -> Iterator[ParsedTrace]:
    if _wrapped(source.sample[0]):
        records = source.each(record for whole in source.records() for record in _wrapped(whole) or [whole])
    elif any(map(_messages, source.sample)):
        records = source.records()
    else:
        records = _loose(source)
    for record in map(_from_bedrock, records):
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
    request, response = _request(record), parsed(first(record, *_RESPONSE)) or record
    response = first(response, "body") or response  # as a batch's output has it
    if response is not record or record.get("choices"):
        messages = _with_reply(
            messages, response if response is not record else {"choices": record["choices"]}
        )
    trace = conversation(messages, source.skipped, as_id(record.get("model") or request.get("model")))
    calls = trace.model_calls
    if calls and not any(call.usage.input_tokens for call in calls):
        calls[-1].usage = usage(
            first(response, "usage", "usageMetadata", "usage_metadata") or record.get("usage")
        )
    if calls and response is not record:
        calls[-1].stop_reason = calls[-1].stop_reason or stop_reason(response)
    system = first(request, *_SYSTEM)
    trace.scenario = as_id(first(record, *_ID))
    trace.system = "\n\n".join(
        filter(None, [text_of(first(system, "parts") or system, source.skipped), trace.system])
    )
    trace.tools = tool_definitions(first(request, *_TOOLS))
    trace.moment = moment(first(record, *_TIME)) or (trace.turns[0].started if trace.turns else None)
    trace.reported_cost_usd = number(first(record, "cost_usd", "cost"))
    fields = short_fields(record, {*_MESSAGES, *_ID, *_TIME, *_ACCOUNT, *_OTHERS})
    trace.dimensions = {path.removeprefix("metadata."): value for path, value in fields.items()}
    trace.reward = score(_grade(record, trace.dimensions, source))
    account = first(record, *_ACCOUNT) or first(record.get("metadata"), *_ACCOUNT)
    return ParsedTrace(
        trace,
        account=as_id(first(account, "id") if isinstance(account, dict) else account) or None,
        context=[
            {key: value for key, value in record.items() if key not in (*_MESSAGES, *_OTHERS, *_ID)},
            {"speakers": _speakers(messages)},
        ],
    )


def _with_reply(messages: list[Any], response: Any) -> list[Any]:
    """Some logs give the whole conversation again as the response, and others only what is new."""
    replies = raw_messages(response, "assistant")
    if not replies and first(response, "error"):
        replies = [{"role": "assistant", "content": "", "finish_reason": "error"}]
    if not replies and (text := plain_text(response, (*ANSWERS, "content"))):
        replies = [{"role": "assistant", "content": text}]
    if not any(first(reply, "role") in ("user", "human") for reply in replies):
        return [*messages, *replies]

    def spoken(listed: list[Any]) -> list[tuple[str, str]]:
        read = (read_message(message, Counter()) for message in listed)
        return [(message.role, message.text) for message in read if message.role != "system"]

    asked = spoken(messages)
    if spoken(replies)[: len(asked)] != asked:
        return [*messages, *replies]
    has_system = any(first(reply, "role") == "system" for reply in replies)
    return [*(m for m in messages if first(m, "role") == "system" and not has_system), *replies]


def _grade(record: dict[str, Any], dimensions: dict[str, str], source: Source) -> Any:
    """The field that --score names, which is then no dimension; or else `reward`."""
    source.scores |= dict.fromkeys(dimensions) | ({"reward": None} if "reward" in record else {})
    if source.score and source.score != "reward":
        wanted = plain_name(source.score.removeprefix("metadata."))
        if (name := next((name for name in dimensions if plain_name(name) == wanted), None)) is None:
            return None
        source.scores[source.score] = None
        return dimensions.pop(name)
    name = next((name for name in SCORE_NAMES if name in dimensions), None)
    if name and "reward" not in record:
        if (
            _request(record) is not record and "response" in record
        ):  # a table's row, whose score column counts
            return dimensions.pop(name)
        source.note(f"The field '{name}' is a dimension, not the grade; --score {name} makes it the grade.")
    return record.get("reward")


def _speakers(messages: list[Any]) -> list[str]:
    """The names on the user's messages. The API allows no space in one, so it may be sarah_connor."""
    names = {as_id(first(message, "name")) for message in messages if first(message, "role") == "user"}
    return sorted(re.sub(r"[\d_.]+", " ", name).strip().title() for name in names)


READER = Reader("messages", _recognises, _read)
