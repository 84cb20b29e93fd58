"""promptfoo's results, as JSON or JSON Lines: a test under one prompt and provider is a trace."""

from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.frameworks import as_text
from tide_lab.exchange.messages import is_message, usage
from tide_lab.exchange.parts import kind_of_part
from tide_lab.exchange.scores import add_scores
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, moment, number, parsed, short_fields
from tide_lab.records.base import digest
from tide_lab.records.faults import Fault

_ERROR = 2  # the failureReason of a call that gave no output; 1 is a failed assertion


def _is_result(record: Any) -> bool:
    return isinstance(first(record, "prompt"), dict) and {"success", "provider"} <= record.keys()


def _results(record: Any) -> list[dict[str, Any]]:
    listed = at(record, "results.results") or first(record, "results") or [record]
    return list(filter(_is_result, listed)) if isinstance(listed, list) else []


def _system(result: dict[str, Any]) -> tuple[str, str]:
    provider = at(result, "provider.label") or at(result, "provider.id") or result["provider"]
    return as_id(provider), as_id(first(result, "promptId") or first(result["prompt"], "label", "display"))


def _read(source: Source) -> Iterator[ParsedTrace]:
    """Several prompts or providers are different systems, not repeats, so each has scenarios of its own."""
    places = {
        _system(result): result.get("promptIdx") or 0
        for record in source.records()
        for result in _results(record)
    }
    providers = {provider for provider, _ in places}
    prompts = list(dict.fromkeys(prompt for _, prompt in sorted(places, key=places.__getitem__)))
    if len(places) > 1:
        source.note(f"The file has {len(places)} pairs of provider and prompt, and the rate covers them all.")
    for record in source.records():
        for result in source.each(_results(record), "result"):
            found, (provider, prompt) = _parse(result, source), _system(result)
            varied = {"provider": provider} if len(providers) > 1 else {}
            varied |= {"prompt": f"prompt-{prompts.index(prompt) + 1}"} if len(prompts) > 1 else {}
            found.trace.dimensions |= varied
            found.trace.scenario = "/".join([*varied.values(), found.trace.scenario])
            found.trace.moment = moment(at(record, "results.timestamp"))
            yield found


def _parse(result: dict[str, Any], source: Source) -> ParsedTrace:
    response, variables = (
        result.get("response") or {},
        first(result, "vars") or at(result, "testCase.vars") or {},
    )
    prompt = first(result["prompt"], "raw") or as_text(variables)
    sent = parsed(prompt)
    messages = (
        sent
        if isinstance(sent, list) and sent and all(map(is_message, sent))
        else [{"role": "user", "content": prompt}]
    )
    if (output := response.get("output")) is not None:
        messages = [*messages, _reply(output) | {"finish_reason": response.get("finishReason")}]
    trace = conversation(messages, source.skipped, as_id(at(result, "provider.id")))
    if output is not None and trace.model_calls:
        call, tokens = trace.model_calls[-1], response.get("tokenUsage") or {}
        call.usage = usage({f"{key}_tokens": tokens.get(key) for key in ("prompt", "completion")})
        call.cost_usd = number(result.get("cost") or response.get("cost"))
        trace.turns[-1].seconds = (number(result.get("latencyMs")) or 0) / 1000 or None
    test = as_id(at(result, "testCase.description") or result.get("description"))
    trace.scenario = "-".join(filter(None, [test[:60] or "test", digest(variables or prompt)[:6]]))
    trace.dimensions = short_fields({**variables, **(at(result, "testCase.metadata") or {})}, set())
    if result.get("failureReason") == _ERROR or (output is None and result.get("error")):
        trace.fault = Fault(kind="outage", detail=as_id(result.get("error"))[:500])
    else:
        scores = {"success": result["success"], **(result.get("namedScores") or {})}
        scores |= {"score": result.get("score")} if source.score == "score" else {}
        add_scores(trace, scores, source, "success")
    return ParsedTrace(trace, context=variables)


def _reply(output: Any) -> dict[str, Any]:
    """Where the model called tools, the output is the calls or the whole message."""
    if isinstance(output, dict) and (is_message(output) or output.get("tool_calls")):
        return {**output, "role": "assistant"}
    calls = isinstance(output, list) and any(kind_of_part(part) == "call" for part in output)
    return {"role": "assistant", "content": output if calls else as_text(output)}


READER = Reader("promptfoo", lambda source: any(map(_results, source.sample)), _read)
