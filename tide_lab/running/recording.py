"""Answers a replay's tool calls from one recorded trace."""

import threading
from collections.abc import Container
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from tide_lab.masking.seals import apply_seals
from tide_lab.records.base import canonical
from tide_lab.records.scenario import KEPT_BY_TRACE
from tide_lab.records.trace import Match, ToolCall, Trace, Turn


@dataclass
class _Entry:
    call: ToolCall
    turn: int
    used: bool = False


class Recording:
    def __init__(self, trace: Trace, key: bytes, harmless: Container[str]) -> None:
        self.trace = trace
        self.harmless = harmless  # tools that the model may ask for though no marked function has the name
        self._key = key
        self._entries = [
            _Entry(call, index)
            for index, turn in enumerate(trace.turns)
            for call in turn.tool_calls
            if call.answered
        ]
        self._asked = [
            turn.user is not None and (trace.scripted or index == 0 or bool(turn.steps or turn.answer))
            for index, turn in enumerate(trace.turns)
        ]
        self._turn = 0
        self._lock = threading.Lock()

    def script(self, repeat: int) -> Trace:
        """The recorded questions and moments, with the answers left open."""
        turns = []
        for recorded, asked in zip(self.trace.turns, self._asked, strict=True):
            turn = Turn(user=recorded.user, moment=recorded.moment, answer=None if asked else recorded.answer)
            if not self.trace.scripted:
                turn.recorded_answer = recorded.recorded_answer or recorded.answer
            turns.append(turn)
        kept = (
            "scenario",
            "dimensions",
            "expected_tools",
            "settings",
            "scripted",
            "owner",
            "moment",
            "history",
            *KEPT_BY_TRACE,
        )
        return Trace(repeat=repeat, turns=turns, **{name: getattr(self.trace, name) for name in kept})

    def asks(self, turn: Turn, script: Trace) -> bool:
        """Moves on to this turn. A greeting, or a goodbye that got no reply, is not asked again."""
        self._turn = next(index for index, other in enumerate(script.turns) if other is turn)
        return self._asked[self._turn]

    def answer(self, call: ToolCall, defaults: dict[str, Any]) -> tuple[Match, ToolCall | None]:
        # The agent's own code may pass a real value, such as its user's id, where the recording has a placeholder.
        raw = _plain(defaults | call.arguments)
        asked = apply_seals(raw, self._key, self.trace.seals, call.name)
        with self._lock:
            # Among equals: this turn's, then the nearest earlier turn's; the first unused, or else the last.
            entries = sorted(
                (e for e in self._entries if e.call.name == call.name and _same_class(e.call, call)),
                key=lambda e: (e.turn > self._turn, abs(e.turn - self._turn), e.used),
            )
            if not entries:
                return "off-script", None
            options = [(entry, _plain(defaults | _as_dict(entry.call.arguments))) for entry in entries]
            same = [entry for entry, recorded in options if recorded in (raw, asked)]
            if len({entry.call.receiver for entry in entries}) > 1:  # the instance must be told apart too
                same = [entry for entry in same if entry.call.receiver == call.receiver]
            entry = (
                _first_unused_or_last(same) if same else max(options, key=lambda o: _likeness(asked, o[1]))[0]
            )
            entry.used = True
        # A replay of a replay is no cleaner than the one before it.
        inherited = entry.call.match or "exact"
        return (inherited if same or inherited == "off-script" else "approximate"), entry.call


def _same_class(recorded: ToolCall, call: ToolCall) -> bool:
    return (
        not (recorded.receiver and call.receiver) or recorded.receiver.split()[0] == call.receiver.split()[0]
    )


def _first_unused_or_last(entries: list[_Entry]) -> _Entry:
    if not entries[0].used:
        return entries[0]
    return [entry for entry in entries if entry.turn == entries[0].turn][-1]


def _as_dict(arguments: Any) -> dict[str, Any]:
    return arguments if isinstance(arguments, dict) else {"": arguments}


def _plain(value: Any) -> Any:
    """An argument that is null is the same as one that is left out."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _likeness(a: Any, b: Any) -> float:
    """From 0 to 1: numbers by their distance, text by its overlap, objects by the mean over their keys."""
    if a == b:
        return 1
    if isinstance(a, dict) and isinstance(b, dict):
        return sum(_likeness(a[key], b[key]) for key in a.keys() & b.keys()) / len(a.keys() | b.keys())
    if isinstance(a, int | float) and isinstance(b, int | float):
        return 1 - abs(a - b) / (abs(a) + abs(b))
    return SequenceMatcher(None, canonical(a)[:500], canonical(b)[:500]).ratio()
