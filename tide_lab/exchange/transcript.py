"""A trace as plain text. It leaves out the model and the prompt, as a judge's view does."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tide_lab.records.trace import ModelCall, ToolCall, Trace, Turn


def transcript(trace: Trace, *, named: bool = True, outputs: bool = True) -> str:
    """`named` puts the speaker before each part; `outputs` includes the tools' results."""
    return "\n\n".join(f"{who}: {text}" if named else text for who, text in _parts(trace, outputs) if text)


def tool_outputs(trace: Trace) -> str:
    return "\n\n".join(f"{who}: {text}" for who, text in _parts(trace, True) if who.startswith("RESULT"))


def in_order(turn: Turn) -> Iterator[ToolCall | slice]:
    """A turn's tool calls and the parts of its answer, as they came. An import joins those parts into one answer."""
    answer, shown, said = turn.answer or "", 0, 0
    for step in turn.steps:
        if isinstance(step, ModelCall):
            rest, text = answer[said:].lstrip(), step.text.strip()
            if text and rest.startswith(text):
                said = len(answer) - len(rest) + len(text)
            continue
        if said > shown:
            yield slice(len(answer) - len(answer[shown:].lstrip()), said)
            shown = said
        yield step
    if answer[shown:].strip():
        yield slice(len(answer) - len(answer[shown:].lstrip()) if shown else 0, len(answer))


def _parts(trace: Trace, outputs: bool) -> Iterator[tuple[str, str | None]]:
    yield "WHEN", _when(trace.moment)
    for message in trace.history:
        yield "EARLIER, USER" if message.role == "user" else "EARLIER, AGENT", message.content
    number = 0
    for turn in trace.turns:
        yield "WHEN", _when(turn.moment)
        yield "USER", turn.user
        for call in in_order(turn):
            if isinstance(call, slice):
                yield "AGENT", (turn.answer or "")[call]
                continue
            number += 1
            yield f"TOOL {number}", f"{call.name} {_text(call.arguments)}"
            if outputs:
                yield f"RESULT {number}", _text(call.error or call.data)
        yield "THE RECORDED ANSWER, WHICH THE USER REPLIED TO", turn.recorded_answer
    for name, text in trace.files.items():
        yield f"FILE {name}", text
    yield "NO ANSWER CAME", trace.fault.kind if trace.fault else None
    for name, value in trace.reference.items():
        yield f"REFERENCE, {name.replace('_', ' ').upper()}", _text(value)


def _when(moment: datetime | None) -> str | None:
    return f"{moment:%A %d %B %Y, %H:%M}" if moment else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
