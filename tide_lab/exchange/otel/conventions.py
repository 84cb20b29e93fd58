"""A span's kind, input and output under the OpenInference and GenAI conventions, and their variants."""

import re
from typing import Any, Literal

from tide_lab.exchange.otel.span import Span
from tide_lab.exchange.values import as_id, first

Kind = Literal["model", "tool", "retrieval", "agent", "other"]

_KIND = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "langfuse.observation.type",
    "traceloop.span.kind",
    "mlflow.spanType",
    "langsmith.span.kind",
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        ("llm", "chat", "text_completion", "completion", "generate_content", "generation", "chat_model"),
        "model",
    ),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retrieval"),
    **dict.fromkeys(("agent", "chain", "invoke_agent", "invoke_workflow", "workflow", "task"), "agent"),
    **dict.fromkeys(
        ("embedding", "embeddings", "reranker", "create_agent", "guardrail", "evaluator", "parser"), "other"
    ),
}
_CLAUDE_CODE: dict[str, Kind] = {"interaction": "agent", "llm_request": "model", "tool": "tool"}
MODEL_NAMES = (
    "llm.model_name",
    "gen_ai.response.model",
    "gen_ai.request.model",
    "langfuse.observation.model.name",
    "mlflow.llm.model",
)
_INPUT = (
    *("gen_ai.input.messages", "gen_ai.tool.call.arguments", "input.value", "langfuse.observation.input"),
    *("traceloop.entity.input", "ai.toolCall.args", "ai.prompt.messages", "ai.prompt", "tool_arguments"),
    *(
        "gcp.vertex.agent.tool_call_args",
        "gcp.vertex.agent.llm_request",
        "gen_ai.prompt",
        "langfuse.trace.input",
    ),
    *("gen_ai.request.messages", "llm.prompts", "pydantic_ai.all_messages", "mlflow.spanInputs"),
    "user_prompt",
)
_OUTPUT = (
    *("gen_ai.output.messages", "gen_ai.tool.call.result", "output.value", "langfuse.observation.output"),
    *("traceloop.entity.output", "ai.toolCall.result", "ai.response.text", "tool_response", "final_result"),
    *("gcp.vertex.agent.tool_response", "gcp.vertex.agent.llm_response", "gen_ai.completion"),
    *("langfuse.trace.output", "mlflow.spanOutputs", "anthropic.tool_result.content"),
)
_AROUND_NAME = re.compile(
    r"^(?:(?:running|calling|executing|execute|call)[_ ])?(?:tools?|function)(?:[_ /]call)?(?:: *|[. ])"
    r"|\.(?:tool|_?run|a?call|__call__)$",
    re.IGNORECASE,
)


def kind_of(span: Span) -> Kind:
    a = span.attributes
    if operation := as_id(a.get("ai.operationId")):  # Vercel's AI SDK
        if operation.endswith((".doGenerate", ".doStream")):
            return "model"
        return "tool" if operation == "ai.toolCall" else "other" if "embed" in operation else "agent"
    if span.name.startswith("claude_code."):
        return _CLAUDE_CODE.get(span.name.removeprefix("claude_code."), "other")
    for key in (*_KIND, "llm.request.type"):
        if kind := _KINDS.get(as_id(a.get(key)).lower()):
            return (
                "other" if kind == "tool" and "(merged" in span.name else kind
            )  # ADK's summary of parallel calls
    if "gen_ai.tool.name" in a:
        return "tool"
    if first(a, *MODEL_NAMES):
        return "model"
    return "agent" if first(a, *_INPUT, *_OUTPUT) else "other"


def input_of(span: Span) -> Any:
    return _payload(span, _INPUT, ("gen_ai.tool.message", "gen_ai.user.message"), "content")


def output_of(span: Span) -> Any:
    return _payload(span, _OUTPUT, ("gen_ai.choice",), "message")


def _payload(span: Span, keys: tuple[str, ...], events: tuple[str, ...], part: str) -> Any:
    found = first(span.attributes, *keys)
    for name, event in reversed(span.events) if found is None else ():
        if (found := event.get(part) if name in events else first(event, *keys)) is not None:
            break
    return found


def bare_name(span_name: str) -> str:
    """A tool's name, without what frameworks put around it: "running tool: price", "price.tool"."""
    return _AROUND_NAME.sub("", span_name) or span_name


def seconds(span: Span) -> float | None:
    return max((span.end - span.start).total_seconds(), 0) if span.start and span.end else None


def indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that PREFIX.0.…, PREFIX.1.… spell out."""
    items: dict[int, dict[str, Any]] = {}
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal():
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
