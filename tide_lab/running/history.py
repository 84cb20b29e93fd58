"""The conversation so far, as an agent is given it."""

import copy
import json
from typing import Any

from tide_lab.models import wire
from tide_lab.models.interface import Request
from tide_lab.records.trace import ToolCall, Turn

Message = dict[str, Any]
_PROTOCOLS: dict[str, wire.WireProtocol] = {"openai": wire.openai_chat, "responses": wire.openai_responses}


def for_agent(messages: list[Message], history: str) -> list[Message]:
    """A copy, in the shape that the suite's `history` names."""
    if protocol := _PROTOCOLS.get(history):
        return list(protocol.write_request(Request(messages), "")[protocol.HISTORY])
    return copy.deepcopy(messages)


def output_text(call: ToolCall) -> str:
    """What the model is told of a tool call."""
    output = call.output if call.error is None else call.error
    return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)


def results_message(calls: list[ToolCall]) -> Message:
    """The calls' outputs, in Anthropic's shape."""
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": (call.shape or {}).get("blocks") or output_text(call),
            **({} if call.error is None else {"is_error": True}),
        }
        for call in calls
    ]
    return {"role": "user", "content": blocks}


def tool_messages(turn: Turn, number: int) -> list[Message]:
    """A turn's tool calls and outputs, in Anthropic's shape. The ids are new, since real traces reuse theirs."""
    messages = []
    for index, call in enumerate(turn.tool_calls):
        if call.answered:
            call = call.model_copy(update={"id": f"call_{number}_{index}"})
            arguments = call.arguments if isinstance(call.arguments, dict) else {"arguments": call.arguments}
            use = {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}
            messages += [{"role": "assistant", "content": [use]}, results_message([call])]
    return messages
