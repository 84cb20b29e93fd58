"""Checks an import's traces for the signs of a format that was misread, and shows the user what was read."""

import re
from collections import Counter

from tide_lab.exchange.conversation import UNNAMED_TOOL
from tide_lab.exchange.values import parsed
from tide_lab.records.trace import Trace

_PLACEHOLDER = re.compile(
    r"(\([\w.-]+\)\s*)+|none|null|nan|undefined|\[object Object\]|<[\w.]+ object at 0x\w+>"
    r"|[<\[_]*(redacted|omitted|elided|hidden)[>\]_]*",
    re.IGNORECASE,
)
_PRINTED_OBJECT = re.compile(
    r"""\[?\{\s*['"][^'"]+['"]\s*:|\[?[A-Z]\w+\(\w+="""
)  # also when it was cut short
_ADVICE = "If that is not what the file holds, map its fields under [import] in suite.toml."
_SHOWN = 20  # dimensions
_WIDTH = 100  # characters of a message


class Review:
    def __init__(self) -> None:
        self._first: Trace | None = None
        self._total = 0
        self._found: Counter[str] = Counter()
        self._dimensions: dict[str, None] = {}

    def add(self, trace: Trace) -> None:
        self._first, self._total = self._first or trace, self._total + 1
        self._dimensions |= dict.fromkeys(trace.dimensions)
        texts = {"question": trace.question} | ({} if trace.fault else {"answer": trace.answer})
        self._found.update(f"the {part} is {flaw}" for part, text in texts.items() if (flaw := _flaw(text)))
        calls = trace.model_calls
        if sum(len(call.tool_uses) or call.stop_reason == "tool_use" for call in calls) > len(
            trace.tool_calls
        ):
            self._found["the model asked for more tool calls than were kept"] += 1
        if any(call.name == UNNAMED_TOOL for call in trace.tool_calls):
            self._found[f"a tool's output has no call, and is kept under the name '{UNNAMED_TOOL}'"] += 1

    @property
    def notes(self) -> list[str]:
        """They hold counts and no content, since reports show them."""
        notes = [
            f"In {count:,} of {self._total:,} traces {finding}." for finding, count in self._found.items()
        ]
        return [*notes[:-1], f"{notes[-1]} {_ADVICE}"] if notes else []

    @property
    def preview(self) -> str:
        """The first conversation in brief, and the names of the dimensions."""
        if not (trace := self._first):
            return ""
        lines = [f"First conversation ({_brief(trace.scenario)}):"]
        for turn in trace.turns[:2]:
            tools = ", ".join(call.name for call in turn.tool_calls)
            said = {"user": turn.user or "(nothing)", "tools": tools, "agent": turn.answer or "(nothing)"}
            lines += [f"  {who + ':':7}{_brief(text)}" for who, text in said.items() if text]
        if len(trace.turns) > 2:
            lines.append(f"  ... {len(trace.turns)} turns and {len(trace.tool_calls)} tool calls in all")
        if names := list(self._dimensions):
            more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
            lines.append(f"Dimensions: {', '.join(map(_brief, names[:_SHOWN]))}{more}")
        return "\n".join(lines)


def _flaw(text: str) -> str | None:
    if not (text := text.strip()):
        return "empty"
    if _PLACEHOLDER.fullmatch(text[:200]):
        return "only a placeholder"
    return "raw JSON" if not isinstance(parsed(text), str) or _PRINTED_OBJECT.match(text) else None


def _brief(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    line = "".join(filter(str.isprintable, " ".join(text[: 4 * _WIDTH].split())))
    return line if len(line) <= _WIDTH else f"{line[:_WIDTH]}..."
