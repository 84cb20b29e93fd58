"""A team's own JSON, read through the [import] table of its suite."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tide_lab.errors import suggest
from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.parts import text_of
from tide_lab.exchange.sessions import by_session
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import (
    BadRecord,
    as_dimension,
    as_id,
    as_reference,
    at,
    first,
    moment,
    number,
    parsed,
    score,
    short_fields,
)
from tide_lab.masking.fields import role_of
from tide_lab.records.trace import ToolCall, Trace, Turn
from tide_lab.suites.exchange_config import ImportMap

_PATHS = (
    *("question", "answer", "messages", "system", "model", "tool_calls"),
    *("time", "id", "session", "account", "reward", "cost", "expected"),
)


def _records(source: Source, paths: ImportMap) -> Iterator[Any]:
    for record in source.records():
        inner = at(record, paths.records)
        yield from source.each(inner) if isinstance(inner, list) else [record]


def _recognises(source: Source) -> bool:
    if not (paths := source.config.import_map):
        return False
    return any(at(record, paths.messages or paths.question) is not None for record in _records(source, paths))


def why_not(source: Source, paths: ImportMap) -> str:
    path = paths.messages or paths.question or ""
    record = next(_records(source, paths), None)
    known = [*short_fields(record, set()), *record] if isinstance(record, dict) else []
    return f"no record has '{path}', which [import] in suite.toml names; {suggest(path, sorted(set(known)))}"


def _read(source: Source) -> Iterator[ParsedTrace]:
    paths = source.config.import_map
    assert paths
    return by_session(_parse_all(source, paths), resent=bool(paths.messages))


def _parse_all(source: Source, paths: ImportMap) -> Iterator[tuple[str, ParsedTrace]]:
    unseen = {name: path for name in _PATHS if (path := getattr(paths, name))}
    for record in _records(source, paths):
        unseen = {name: path for name, path in unseen.items() if at(record, path) is None}
        if at(record, paths.messages or paths.question) is None and at(record, paths.answer) is None:
            source.skipped["records with no question and no answer"] += 1
        else:
            yield as_id(at(record, paths.session)), _parse(record, paths, source)
    source.place = ""
    if "answer" in unseen:
        raise source.error(f"no record has '{paths.answer}'; correct 'answer' under [import] in suite.toml")
    for name, path in unseen.items():
        source.skipped[f"[import] {name} = '{path}', which no record has"] += 1


def _parse(record: dict[str, Any], paths: ImportMap, source: Source) -> ParsedTrace:
    question, answer = (_text(at(record, path), source) for path in (paths.question, paths.answer))
    if (messages := parsed(at(record, paths.messages))) is not None:
        trace = conversation(messages, source.skipped, as_id(at(record, paths.model)))
    else:
        trace = Trace(scenario="", scripted=False)
    if not trace.turns or (question and trace.turns[-1].user != question):
        trace.turns.append(Turn(user=question))
    turn = trace.turns[-1]
    turn.answer = turn.answer or answer
    calls = parsed(at(record, paths.tool_calls)) or []
    turn.steps += [_tool_call(call, paths) for call in (calls if isinstance(calls, list) else [calls])]
    trace.scenario = as_id(at(record, paths.id))
    trace.system = _text(at(record, paths.system), source) or trace.system
    trace.moment = moment(at(record, paths.time), paths.time_format)
    trace.reward = score(at(record, paths.reward), paths.reward_range)
    trace.reported_cost_usd = number(at(record, paths.cost))
    trace.expected = as_reference(at(record, paths.expected))
    trace.dimensions = _dimensions(record, paths)
    account = as_id(at(record, paths.account)) or None
    # Masking also learns from fields that are not kept. A record's id is no secret, unless it is a user's.
    own = {path for path in (paths.id, paths.session) if path and role_of(path, "") in ("id", "text")}
    others = short_fields(record, {*own, paths.question or "", paths.answer or ""})
    return ParsedTrace(trace, account, context=others)


def _text(value: Any, source: Source) -> str | None:
    if isinstance(value, dict):
        inner = first(value, "content", "text")
        value = json.dumps(value, ensure_ascii=False) if inner is None else inner
    return text_of(value, source.skipped) or None


def _tool_call(call: Any, paths: ImportMap) -> ToolCall:
    if isinstance(call, str):
        return ToolCall(name=call, answered=False)

    flat = {**call, **call["function"]} if isinstance(first(call, "function"), dict) else call

    def part(path: str | None, *usual: str) -> Any:
        return at(call, path) if path else first(flat, *usual)

    if not isinstance(name := part(paths.tool_name, "name", "tool", "tool_name"), str):
        raise BadRecord("a tool call has no name; give its path as 'tool_name' under [import] in suite.toml")
    arguments = parsed(part(paths.tool_arguments, "arguments", "args", "input", "parameters", "params"))
    output = parsed(part(paths.tool_output, "output", "result", "response", "content"))
    error = part(paths.tool_error, "error")
    return ToolCall(
        id=as_id(first(call, "id")),
        name=name,
        arguments={} if arguments is None else arguments,
        output=output,
        error=("the tool failed" if error is True else str(error)) if error else None,
        answered=output is not None or bool(error),
    )


def _dimensions(record: dict[str, Any], paths: ImportMap) -> dict[str, str]:
    if paths.dimensions is None:
        used = (getattr(paths, name) for name in _PATHS if name != "model")
        return short_fields(record, {re.split(r"\[|\.-?\d", path)[0] for path in used if path})
    named = paths.dimensions if isinstance(paths.dimensions, dict) else {p: p for p in paths.dimensions}
    return {name: value for name, path in named.items() if (value := as_dimension(at(record, path)))}


READER = Reader("mapped", _recognises, _read)
