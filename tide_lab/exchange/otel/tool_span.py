"""A tool's or a retriever's span, as a tool call."""

from collections import Counter

from tide_lab.exchange.otel.conventions import bare_name, indexed, input_of, kind_of, output_of, seconds
from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.parts import unwrapped
from tide_lab.exchange.values import as_id, at, first, parsed, unquoted
from tide_lab.records.trace import ToolCall

_LANGSMITH_WRAPPERS = (["output"], ["outputs"], ["documents"])  # the one key around what a function returned


def tool_call(span: Span) -> ToolCall:
    a = span.attributes
    arguments, output = unquoted(input_of(span)), unquoted(output_of(span))
    call_id = first(a, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    if "traceloop.entity.input" in a:
        arguments = first(arguments, "inputs", "input_str") or first(arguments, "kwargs") or arguments
        output = at(output, "output") if isinstance(output, dict) and "kwargs" in output else output
    elif isinstance(arguments, dict) and {"args", "kwargs"} <= arguments.keys() and not arguments["args"]:
        arguments = arguments["kwargs"]
    if "langsmith.span.kind" in a and isinstance(output, dict) and list(output) in _LANGSMITH_WRAPPERS:
        output = parsed(*output.values())
    if kind_of(span) == "retrieval" and isinstance(arguments, str):
        arguments = {"query": arguments}
    if isinstance(output, dict):  # LangChain's ToolMessage
        message = next(
            (m for m in (output, output.get("kwargs"), output.get("data")) if first(m, "tool_call_id")), None
        )
        if message and "content" in message:
            call_id, output = call_id or message["tool_call_id"], parsed(message["content"])
    if any(name == "gen_ai.choice" for name, _ in span.events) or "anthropic.tool_result.content" in a:
        output = unwrapped(
            output, Counter()
        )  # Strands and the Anthropic SDK log the parts that the model is sent
    if documents := indexed(a, "retrieval.documents"):
        output = [
            {key.removeprefix("document."): parsed(value) for key, value in document.items()}
            for document in documents
        ]
    name = first(a, "gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name", "tool_name")
    return ToolCall(
        id=as_id(call_id),
        name=as_id(name) or bare_name(span.name) or "tool",
        arguments={} if arguments is None else arguments,
        output=output,
        error=span.error,
        answered=output is not None or span.error is not None,
        started=span.start,
        seconds=seconds(span),
    )
