"""Inspect AI's logs, .json and .eval: a sample is a scenario, an epoch a repeat, and a score the grade."""

import re
from collections.abc import Iterator
from typing import Any

from tide_lab.exchange import limits
from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.json_stream import DECODER, problem_of
from tide_lab.exchange.messages import stop_reason, tool_definitions
from tide_lab.exchange.opening import DAMAGED, open_archive
from tide_lab.exchange.scores import add_scores
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import BadRecord, as_id, as_reference, at, first, moment, number, short_fields
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Trace, Usage

_HEADERS = ("header.json", "_journal/start.json")  # the second is all that a log has until it ends
_MARKS = {"C": 1, "I": 0, "P": 0.5, "N": 0}  # correct, incorrect, partial, no answer
_STOPS = {"model_length": "model_context_window_exceeded", "unknown": None}


def _recognises(source: Source) -> bool:
    if source.kind == "archive":
        with open_archive(source.path) as archive:
            return bool(set(_HEADERS) & set(archive.namelist()))
    return any(at(record, "eval.task") and "version" in record for record in source.sample)


def _read(source: Source) -> Iterator[ParsedTrace]:
    empty = True
    for log in _unpacked(source) if source.kind == "archive" else source.records():
        status = as_id(log.get("status")) or "started"
        if status != "success":
            ending = {"started": "is unfinished", "cancelled": "was cancelled"}.get(
                status, "ended in an error"
            )
            source.note(
                f"The Inspect log {ending}, so its scores are not used; finish it with `inspect eval-retry`."
            )
        for sample in log.get("samples") or []:
            source.place = f"sample {as_id(sample.get('id'))[:40]}"
            empty = False
            yield _parse(sample, log, status == "success", source)
    source.skipped["Inspect logs that were written without their samples"] += empty


def _unpacked(source: Source) -> Iterator[dict[str, Any]]:
    """The header, with one sample at a time."""
    with open_archive(source.path) as archive:

        def member(name: str) -> Any:
            source.place = name
            if archive.getinfo(name).file_size > limits.MAX_RECORD:
                raise BadRecord(limits.TOO_LARGE)
            try:
                with archive.open(name) as file:
                    return DECODER.decode(file.read(limits.MAX_RECORD).decode())
            except (ValueError, RecursionError) as error:
                raise BadRecord(problem_of(error)) from None
            except (*DAMAGED, RuntimeError):
                raise BadRecord("it is damaged or locked; copy the log again") from None

        names = set(archive.namelist())
        header = member(next(name for name in _HEADERS if name in names))
        yield header
        for name in sorted((name for name in names if re.fullmatch(r"samples/.+\.json", name)), key=_natural):
            yield {**header, "samples": [member(name)]}


def _natural(name: str) -> list[Any]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _parse(sample: dict[str, Any], log: dict[str, Any], finished: bool, source: Source) -> ParsedTrace:
    attached = sample.get("attachments") or {}
    given = sample.get("messages") or sample.get("input") or []
    given = [{"role": "user", "content": given}] if isinstance(given, str) else _resolved(given, attached)
    # A tool's images are handed to the model as if the user had sent them.
    said = [m for m in given if not (m.get("role") == "user" and m.get("tool_call_id"))]
    source.skipped["images, files and other parts that are not text"] += len(given) - len(said)
    trace = conversation(
        [_message(message) for message in said], source.skipped, as_id(at(log, "eval.model"))
    )
    events = sample.get("events") or at(sample, "transcript.events") or []
    _add_usage(trace, given, [event for event in events if event.get("event") == "model"], sample)
    trace.tools = trace.tools and _resolved(trace.tools, attached)
    for call in trace.model_calls:
        call.stand_in = as_id(at(log, "eval.model")).startswith("mockllm/")
    trace.scenario, trace.repeat = as_id(sample["id"]), max(int(sample.get("epoch") or 1) - 1, 0)
    trace.moment = moment(sample.get("started_at") or at(events, "0.timestamp") or at(log, "eval.created"))
    about = {"task": at(log, "eval.task"), "target": sample.get("target"), "limit": at(sample, "limit.type")}
    trace.dimensions = short_fields({**(sample.get("metadata") or {}), **about}, set())
    trace.expected = as_reference(_resolved(_target(sample.get("target")), attached))
    if trace.turns:
        last, completion = trace.turns[-1], as_id(at(sample, "output.completion"))
        if last.steps and completion and not all(p in (last.answer or "") for p in completion.split("\n")):
            last.answer = "\n\n".join(filter(None, [last.answer, completion]))  # as a submit tool gives it
        trace.turns[0].seconds = number(sample.get("total_time")) if len(trace.turns) == 1 else None
    scores = _scores(sample)
    if (error := sample.get("error")) and not scores:  # Inspect leaves such a sample out of its own figures
        trace.fault = Fault(kind="outage", detail=as_id(first(error, "message") or error)[:500])
    scorer = as_id(at(log, "eval.scorers.0.name") or at(log, "results.scores.0.scorer"))
    usual = next((name for name in scores if scorer in ("", name.partition(".")[0])), None)
    add_scores(trace, scores, source, usual or (None if source.scores else next(iter(scores), None)))
    if not finished:
        trace.reward = None
    return ParsedTrace(trace, id_is_public=True, context=sample.get("metadata"), task=as_id(about["task"]))


def _target(given: Any) -> Any:
    """Several targets are alternatives, not facts that must all hold."""
    if not isinstance(given, list):
        return given
    targets = [target for target in map(as_id, given) if target]
    return f"Any one of: {' | '.join(targets)}" if len(targets) > 1 else "".join(targets)


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    """A scorer that gives several values gives a score for each: SCORER.KEY."""
    scores: dict[str, Any] = {}
    alone = {"score": sample["score"]} if sample.get("score") else {}  # as the first version has it
    for name, given in (sample.get("scores") or alone).items():
        value = first(given, "value")
        parts = (
            {f"{name}.{key}": part for key, part in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
        scores |= {key: _MARKS.get(str(part), part) for key, part in parts.items()}
    return scores


def _message(given: dict[str, Any]) -> dict[str, Any]:
    calls = [
        {**call, "name": call.get("function"), "function": None} for call in given.get("tool_calls") or []
    ]
    message = {**given, "tool_calls": calls, "name": given.get("function")}
    if isinstance(content := given.get("content"), list):
        message["content"] = [block for part in content for block in _blocks(part)]
    if given.get("role") == "tool" and (error := first(given, "error", "tool_error")):
        message["error"] = error
        message["content"] = error if isinstance(error, str) else first(error, "message") or content
    return message


def _blocks(part: Any) -> list[Any]:
    """A tool that the provider ran, such as a web search, has its call and its result in one part."""
    if first(part, "type") == "tool_use" and "result" in part:
        outcome = {"content": part.get("error") or part["result"], "error": part.get("error")}
        return [part, {"type": "tool_result", "id": part.get("id"), **outcome}]
    return [{**part, "thinking": part["reasoning"]} if first(part, "reasoning") is not None else part]


def _add_usage(trace: Trace, messages: list[Any], events: list[Any], sample: dict[str, Any]) -> None:
    """Each reply takes its tokens from the event that made it. A scorer's calls match no reply."""
    replies = [message for message in messages if message.get("role") == "assistant"]
    by_id = {at(event, "output.choices.0.message.id"): event for event in events}
    generated = iter(events)
    for reply, call in zip(replies, trace.model_calls, strict=True):
        if reply.get("id"):
            event = by_id.get(reply["id"])
        else:
            event = next(generated, None) if reply.get("source") != "input" else None
        output = first(event, "output") or (sample.get("output") if reply is replies[-1] else None)
        call.usage = _usage(first(output, "usage"))
        call.cost_usd = number(at(output, "usage.total_cost"))
        call.stop_reason = stop_reason(at(output, "choices.0"))
        call.stop_reason = _STOPS.get(call.stop_reason or "", call.stop_reason)
        call.started, call.seconds = moment(first(event, "timestamp")), number(first(output, "time"))
        trace.tools = trace.tools or tool_definitions(first(event, "tools"))


def _usage(given: Any) -> Usage:
    def count(key: str) -> int:
        return int(number(first(given, key)) or 0)

    return Usage(
        # Whether input_tokens holds the cached ones depends on the provider and the version. The total does.
        input_tokens=max(
            count("input_tokens"),
            min(
                count("total_tokens") - count("output_tokens"),
                count("input_tokens") + count("input_tokens_cache_read") + count("input_tokens_cache_write"),
            ),
        ),
        output_tokens=count("output_tokens"),
        cache_read_tokens=count("input_tokens_cache_read"),
        cache_write_tokens=count("input_tokens_cache_write"),
    )


def _resolved(value: Any, attached: dict[str, str]) -> Any:
    """Long texts are stored once, and referred to."""
    if isinstance(value, str):
        return (
            attached.get(value.partition("://")[2], value)
            if value.startswith(("attachment://", "tc://"))
            else value
        )
    if isinstance(value, dict):
        return {key: _resolved(item, attached) for key, item in value.items()}
    return [_resolved(item, attached) for item in value] if isinstance(value, list) else value


READER = Reader("inspect", _recognises, _read)
