"""The session logs of coding agents such as Claude Code and Codex: events, of which some hold a message."""

import re
from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.grouping import grouped
from tide_lab.exchange.messages import is_message
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, moment

# How the messages begin that a client adds on the user's side.
_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<local-command-",
    "<command-name>",
    "<command-message>",
    "[Request interrupted by user",
    "<bash-",
)
_ADDED = "messages that the client added for the user"
_ASIDE = re.compile(r"<(system-reminder|task-notification|ide_\w+)>.*?</\1>", re.DOTALL)
_COMMAND = re.compile(r"<command-(?:name|args)>(.*?)</command-", re.DOTALL)


def _message(event: Any) -> dict[str, Any] | None:
    kind = first(event, "type")
    message = event.get("payload") if kind == "response_item" else first(event, "message")
    return (
        message if kind in ("user", "assistant", "message", "response_item") and is_message(message) else None
    )


def _recognises(source: Source) -> bool:
    return any(_message(event) or first(event, "type") == "session_meta" for event in source.sample)


def _read(source: Source) -> Iterator[ParsedTrace]:
    def keyed() -> Iterator[tuple[str, Any]]:
        session = ""
        for event in source.records():
            opening = {"session_meta": "payload.id", "session": "id"}.get(as_id(first(event, "type")))
            session = as_id(first(event, "sessionId", "session_id") or at(event, opening)) or session
            yield f"#{session}", event

    for key, events in grouped(keyed()):
        source.place = f"session {key[1:40]}".strip()
        trace = conversation(_messages(events, source), source.skipped)
        trace.scenario = key[1:]
        trace.moment = next(filter(None, (moment(first(event, "timestamp")) for event in events)), None)
        yield ParsedTrace(trace)


def _from_the_user(content: Any) -> list[Any]:
    """A message's parts, without the text that the client added."""
    kept = []
    for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        if not isinstance(text := first(part, "text"), str):
            kept.append(part)
        elif (text := _ASIDE.sub("", text).strip()) and not text.startswith(_INJECTED):
            kept.append(part | {"text": text})
    return kept


def _messages(events: list[Any], source: Source) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    replies: dict[str, dict[str, Any]] = {}
    model, last_reply, counted = None, {}, None
    command = ""  # a slash command is a question only if the agent answers it, and not the client
    for event in events:
        model = at(event, "payload.model") or model
        if (
            totals := at(event, "payload.info.total_token_usage")
        ) and totals != counted:  # Codex repeats these
            counted, last_reply["usage"] = totals, at(event, "payload.info.last_token_usage")
        if not (message := _message(event)):
            continue
        text = as_id(at(message, "content.0.text") or message.get("content"))
        if event.get("isSidechain") or event.get("parent_tool_use_id"):
            source.skipped["messages of subagents"] += 1
        elif event.get("isMeta") or event.get("isCompactSummary"):
            source.skipped[_ADDED] += 1
        elif message.get("role") == "user":
            command = " ".join(_COMMAND.findall(text)).strip() if text.startswith("<command-") else ""
            if content := _from_the_user(message.get("content")):
                messages.append({"timestamp": event.get("timestamp"), **message, "content": content})
            elif not command:
                source.skipped[_ADDED] += 1
        elif (begun := replies.get(as_id(message.get("id")))) and isinstance(message.get("content"), list):
            # Claude Code writes each block of a reply as an event, with the whole reply's usage.
            begun |= {**message, "content": begun["content"] + message["content"]}
        else:
            if command:
                messages.append({"role": "user", "content": command})
                command = ""
            messages.append(message := {"model": model, "timestamp": event.get("timestamp"), **message})
            if event.get("isApiErrorMessage"):
                message["stop_reason"] = "error"
            if message.get("role", "assistant") == "assistant" and "output" not in message:
                last_reply = message
                if (
                    message.get("id")
                    and event["type"] == "assistant"
                    and isinstance(message.get("content"), list)
                ):
                    replies[as_id(message["id"])] = message
    return messages


READER = Reader("coding agent", _recognises, _read)
