"""Answers a replay's tool calls from one recorded trace."""

import threading
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from tide_lab.masking.masker import left_unmasked, mask_trace
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.seals import Seals
from tide_lab.records.base import canonical
from tide_lab.records.scenario import KEPT_BY_TRACE
from tide_lab.records.trace import Match, ToolCall, Trace, Turn
from tide_lab.running.masked_values import Usage

MASKED_VALUE = (
    "The agent's code was given a placeholder where it needs the real value, because of masking. "
    "List that field under [masking] keep, and record again."
)
OTHER_KEY = (
    "The recording was masked under a key that this workspace lacks. "
    "Copy data/masking.key from the workspace that made it, or record again."
)
PERHAPS_OTHER_KEY = (
    "An argument does not match a masked one. If the recording comes from another workspace, "
    "copy data/masking.key from there."
)
_COMPARED = 40  # recorded calls, in the search for the nearest arguments


@dataclass
class _Entry:
    call: ToolCall
    turn: int
    place: int
    arguments: Any  # with the tool's defaults
    used: bool = False


@dataclass
class _Queue:
    """One turn's recorded calls with equal arguments."""

    entries: list[_Entry] = field(default_factory=list)
    _at: int = 0

    def next(self) -> _Entry:
        """The first unused, or else the last."""
        while self.entries[self._at].used and self._at + 1 < len(self.entries):
            self._at += 1
        return self.entries[self._at]


class _Tool:
    """The recorded calls of one tool, indexed by instance, arguments and turn."""

    def __init__(self, entries: Iterable[_Entry]) -> None:
        self.entries = list(entries)
        self.answered = 0
        self.has_instances = len({entry.call.receiver for entry in self.entries}) > 1
        self.queues: dict[tuple[str | None, Hashable], dict[int, _Queue]] = {}
        for entry in self.entries:
            name = (entry.call.receiver if self.has_instances else None, _key(entry.arguments))
            self.queues.setdefault(name, {}).setdefault(entry.turn, _Queue()).entries.append(entry)


class Recording:
    def __init__(self, trace: Trace, key: bytes, harmless: Container[str], same_agent: bool = False) -> None:
        self.trace = trace
        self.harmless = harmless  # tools that the model may ask for though no marked function has the name
        self.same_agent = same_agent  # its code and settings are those of the recording
        self._key, self._seals = key, Seals(key, trace.seals)
        self._calls: dict[str, list[tuple[int, ToolCall]]] = {}
        for index, turn in enumerate(trace.turns):
            for call in turn.tool_calls:
                if call.answered:
                    self._calls.setdefault(call.name, []).append((index, call))
        self._tools: dict[Hashable, _Tool] = {}
        self._usages: dict[int, Usage] = {}  # by the identity of the served call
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
        return (
            self._turn >= len(self._asked) or self._asked[self._turn]
        )  # a simulated user may go on for longer

    def answer(
        self, call: ToolCall, defaults: dict[str, Any], exact_only: bool = False
    ) -> tuple[Match, ToolCall | None]:
        """How well the call matches, and the recorded call that answers it.

        With `exact_only`, any other match is off-script and uses up nothing.
        """
        # The agent's own code may pass a real value, such as its user's id, where the recording has a placeholder.
        raw = _plain(defaults | _as_dict(call.arguments))
        with self._lock:
            asked = self._seals.apply(raw, call.name)
            if not (tool := self._tool(call, defaults)).entries:
                return "off-script", None
            receiver = call.receiver if tool.has_instances else None
            same = [
                queue
                for arguments in {_key(raw), _key(asked)}
                for queue in tool.queues.get((receiver, arguments), {}).values()
            ]
            if same:
                entry = min((queue.next() for queue in same), key=self._preference)
            else:
                entry = max(self._candidates(tool), key=lambda entry: _likeness(asked, entry.arguments))
            # A replay of a replay is no cleaner than the one before it.
            match: Match = "exact" if entry.call.match in (None, "live") else entry.call.match or "exact"
            if not same and match != "off-script":
                match = "approximate"
            if exact_only and match != "exact":
                return "off-script", None
            entry.used, tool.answered = True, tool.answered + 1
        if same:
            call.match_note = entry.call.match_note
        elif self._is_keyed(entry, call):
            call.match_note = self._about_the_key()
        return match, entry.call

    def _tool(self, call: ToolCall, defaults: dict[str, Any]) -> _Tool:
        name = (call.name, (call.receiver or "").partition(" ")[0], _key(defaults))
        if name not in self._tools:
            self._tools[name] = _Tool(
                _Entry(recorded, turn, place, _plain(defaults | _as_dict(recorded.arguments)))
                for place, (turn, recorded) in enumerate(self._calls.get(call.name, ()))
                if _same_class(recorded, call)
            )
        return self._tools[name]

    def _preference(self, entry: _Entry) -> tuple[bool, int, bool, int]:
        """Among equals: this turn's, then the nearest earlier turn's; the first unused."""
        return entry.turn > self._turn, abs(entry.turn - self._turn), entry.used, entry.place

    def _candidates(self, tool: _Tool) -> list[_Entry]:
        """Of a very long recording, only the calls around the place that the replay has reached."""
        first = max(0, min(tool.answered - _COMPARED // 2, len(tool.entries) - _COMPARED))
        return sorted(tool.entries[first : first + _COMPARED], key=self._preference)

    def _is_keyed(self, entry: _Entry, call: ToolCall) -> bool:
        """Whether only the masking key could have matched this call with that recording."""
        masked = set(PLACEHOLDER.findall(canonical(entry.arguments)))
        return entry.call.receiver != call.receiver or bool(
            masked - set(PLACEHOLDER.findall(canonical(call.arguments)))
        )

    def _about_the_key(self) -> str | None:
        return {True: None, False: OTHER_KEY, None: PERHAPS_OTHER_KEY if self.trace.seals else None}[
            self._seals.same_key
        ]

    def usage_of(self, call: ToolCall) -> Usage:
        """Where the placeholders that are served for this call report their use."""
        return self._usages.setdefault(id(call), Usage())

    def mask(self, finished: Trace, live: Trace, rules: MaskingRules) -> Trace:
        """Masks a replay as its recording was. `finished` is a copy of `live`, whose calls were served."""
        spared = left_unmasked(self.trace, rules, self._key)
        masked = mask_trace(finished, rules, self._key, self.trace.seals, spared)
        self._blame_masking(masked, live)
        return masked

    def _blame_masking(self, masked: Trace, live: Trace) -> None:
        """Where a replay went otherwise than its recording and masking may be why, its calls are not exact."""
        if not self._usages or masked.hash == self.trace.hash:
            return
        # With the same code and the same replies from the model, little but masking is left to explain it.
        unexplained = self.same_agent and _replies(masked) == _replies(self.trace)
        crash = masked.fault.detail if masked.fault and masked.fault != self.trace.fault else ""
        quoted = {match[0] for match in PLACEHOLDER.finditer(crash)}
        asked = any(PLACEHOLDER.search(turn.user or "") for turn in self.trace.turns)
        for call, served in zip(masked.tool_calls, live.tool_calls, strict=False):
            if call.match != "exact" or not (usage := self._usages.get(id(served))):
                continue
            held = {match[0] for match in PLACEHOLDER.finditer(canonical(call.output))}
            if usage.computed or held & quoted or (unexplained and (usage.unwatched or (crash and held))):
                call.match, call.match_note = "approximate", MASKED_VALUE
            elif unexplained and self._seals.same_key is False and masked.seals != self.trace.seals:
                call.match, call.match_note = "approximate", OTHER_KEY
            elif asked and (unexplained or quoted):
                call.match, call.match_note = "approximate", MASKED_VALUE


def _replies(trace: Trace) -> list[Any]:
    return [
        (call.text, [(use.name, use.arguments) for use in call.tool_uses])
        for call in trace.model_calls
        if call.role != "user"
    ]


def _same_class(recorded: ToolCall, call: ToolCall) -> bool:
    return (
        not (recorded.receiver and call.receiver) or recorded.receiver.split()[0] == call.receiver.split()[0]
    )


def _key(arguments: Any) -> Hashable:
    """Equal for equal arguments, whatever the order of their keys."""
    if isinstance(arguments, dict):
        return frozenset((name, _key(item)) for name, item in arguments.items())
    return tuple(map(_key, arguments)) if isinstance(arguments, list) else arguments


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
