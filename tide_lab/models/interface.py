"""A request to a model, and its reply. Messages are in Anthropic's shape for every provider."""

import re
from dataclasses import dataclass, field
from typing import Any

from tide_lab.records.trace import ToolUse, Usage

Json = dict[str, Any]
Block = dict[str, Any]
# The keys under which a block carries what an OpenAI protocol must be handed back, such as encrypted reasoning.
NATIVE = frozenset({"openai_chat", "openai_responses"})
LIMIT_OPTIONS = ("max_tokens", "max_completion_tokens", "max_output_tokens")  # the names of one setting


@dataclass
class Request:
    """One request to a model, as a stand-in receives it.

    Args:
        messages: The conversation, in Anthropic's shape.
        system: The system prompt.
        tools: The tools on offer, each with `name`, `description` and `input_schema`.
        schema: A JSON Schema that the reply's text must fit.
        max_tokens: The longest reply allowed.
        cache: Whether the provider is asked to cache the prompt.
        options: The provider's own parameters.
        seed: A number that differs between repeats, for a stand-in that varies its answers.
    """

    messages: list[dict[str, Any]]
    system: str = ""
    tools: list[dict[str, Any]] = field(default_factory=list)
    schema: dict[str, Any] | None = None
    max_tokens: int = 4096
    cache: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0


@dataclass
class Reply:
    """A model's reply.

    Args:
        content: Its blocks, in Anthropic's shape: `text`, `thinking` and `tool_use`.
        stop_reason: Why it ended, in Anthropic's terms: `end_turn`, `tool_use`, `max_tokens`, `refusal`…
        usage: The tokens used.
        model: The model that answered, as the provider names it.
        cost_usd: What the call cost, or None if that is not known.
        raw: The provider's whole reply as JSON, where it came over HTTP.
        billing: What else sets the price, as the provider reported it: `speed`, `service_tier`, `inference_geo`.
    """

    content: list[Block]
    stop_reason: str | None = "end_turn"
    usage: Usage = field(default_factory=Usage)
    model: str = ""
    cost_usd: float | None = None
    raw: Json = field(default_factory=dict, repr=False, compare=False)
    billing: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, text: str = "", tool_uses: list[tuple[str, dict[str, Any]]] | None = None) -> "Reply":
        """Builds a stand-in's reply.

        Args:
            text: What the model says.
            tool_uses: The tools that it calls, each as (name, arguments).
        """
        blocks: list[Block] = [{"type": "text", "text": text}] if text else []
        for number, (name, arguments) in enumerate(tool_uses or [], 1):
            blocks.append({"type": "tool_use", "id": f"call_{number}", "name": name, "input": arguments})
        return cls(blocks, "tool_use" if tool_uses else "end_turn")

    @property
    def text(self) -> str:
        """The text, without the thinking."""
        return "".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def thinking(self) -> str:
        """The reasoning that the provider showed, if any."""
        return "\n\n".join(b["thinking"] for b in self.content if b["type"] == "thinking" and b["thinking"])

    @property
    def tool_uses(self) -> list[ToolUse]:
        """The tool calls that the model asks for, each with `id`, `name` and `arguments`."""
        return [
            ToolUse(id=block["id"], name=block["name"], arguments=block["input"])
            for block in self.content
            if block["type"] == "tool_use"
        ]

    @property
    def message(self) -> dict[str, Any]:
        """The reply as a message to append to the conversation, with the provider's own fields unchanged."""
        return {"role": "assistant", "content": self.content}


def text_of(content: Any) -> str:
    """The text of a message, a system prompt or a tool result, given as a string or as blocks."""
    if isinstance(content, str):
        return content
    return "\n\n".join(block["text"] for block in content or [] if block.get("type") == "text")


def split_thinking(text: str) -> tuple[str, str]:
    """The reasoning that open models put first, in <think> tags, and the rest. A cut-off reply has no closing tag."""
    found = re.match(r"\s*<think>(.*?)(?:</think>|\Z)(.*)", text, re.DOTALL)
    return (found[1].strip(), found[2].lstrip()) if found else ("", text)
