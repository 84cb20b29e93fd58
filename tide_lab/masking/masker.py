"""Masks a finished trace: one pass to learn what is personal, one to replace it."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

from pydantic import BaseModel

from tide_lab.masking.fields import Role
from tide_lab.masking.findings import key_of
from tide_lab.masking.learning import Knowledge
from tide_lab.masking.placeholders import Numbering
from tide_lab.masking.replacing import Replacer
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.seals import Seals
from tide_lab.masking.shapes import asks_birth_date
from tide_lab.masking.vocabulary import BY_SHAPE, BY_SUITE, KEPT, Vocabulary
from tide_lab.records.trace import ModelCall, ToolCall, Trace

M = TypeVar("M", bound=BaseModel)
Visit = Callable[[Any, str, Role | None], Any]

_MOST_PASSES = 6
_YOUNGEST = 2  # years: in reply to "date of birth?", a later date is taken for some other date


def mask_trace(
    trace: Trace, rules: MaskingRules, key: bytes | None = None, earlier: dict[str, str] | None = None
) -> Trace:
    """With a `key`, the trace keeps a digest of each masked value. Values in `earlier` keep their placeholders."""
    if not rules.enabled:
        return trace
    seals = Seals(key, trace.seals | (earlier or {}))
    masked = Masker([trace], rules, seals).trace(trace)
    if key and (seals.all or any(call.receiver for call in trace.tool_calls)):
        seals.add_key_check()
    return masked.model_copy(update={"seals": seals.all}) if key else masked


def mask_text(text: str, rules: MaskingRules) -> str:
    for _ in range(_MOST_PASSES if rules.enabled else 0):
        if (masked := Masker([text], rules).text(text)) == text:
            break
        text = masked
    return text


class Masker:
    """Masks one trace, with all that `sources` (the trace among them) and `elsewhere` show to be personal."""

    def __init__(
        self,
        sources: Iterable[Any],
        rules: MaskingRules,
        seals: Seals | None = None,
        elsewhere: Knowledge | None = None,
    ) -> None:
        learnt = learn_from(sources, rules)
        self._seals = seals or Seals(None, {})
        self._seals.teach(learnt)
        others = [_of_suite(tuple(rules.names), tuple(rules.keep))] if rules.names or rules.keep else []
        if elsewhere:
            others.append(elsewhere.vocabulary)
            learnt.codes |= elsewhere.codes
        self._rules = rules
        self._learnt = learnt
        self._vocabularies = [learnt.vocabulary, *others]
        self._numbering = Numbering(learnt.placeholders() | self._seals.taken, self._seals.placeholder)
        self._replacer = Replacer(learnt, others, self._numbering)

    def trace(self, trace: Trace) -> Trace:
        """A placeholder changes what stands beside a word, so this goes on until nothing more is found."""
        masker = self
        for _ in range(_MOST_PASSES):
            if (
                not masker._replacer.finds_anything()
                or (masked := _visit(trace, masker._replacer.data)) == trace
            ):
                break
            self._seals.add(masker._numbering.given, masker._vocabularies)
            trace, masker = masked, Masker([masked], self._rules, self._seals)
        return trace

    def text(self, text: str) -> str:
        self._learnt.learn(text)
        return str(self._replacer.data(text))


def learn_from(sources: Iterable[Any], rules: MaskingRules) -> Knowledge:
    """What some traces, or any other data, show to be personal."""
    learnt = Knowledge(rules)

    def learn(value: Any, key: str, role: Role | None) -> Any:
        learnt.learn(value, key, role)
        return value

    for source in sources:
        if isinstance(source, Trace):
            _visit(source, learn)
            _learn_replies(source, learnt)
        else:
            learnt.learn(source)
    return learnt


def _learn_replies(trace: Trace, learnt: Knowledge) -> None:
    """A bare date, given when the agent has asked for a date of birth."""
    said: list[tuple[str, str | None]] = [(message.role, message.content) for message in trace.history]
    for turn in trace.turns:
        said += [("user", turn.user), ("assistant", turn.recorded_answer or turn.answer)]
    for (_, asked), (role, reply) in pairwise(said):
        if role != "user" or not asked or not reply or reply not in learnt.readings:
            continue
        dates = [
            keys[0] for *_, keys in learnt.readings[reply].findings if keys[0][4:5] == keys[0][7:8] == "-"
        ]
        if dates and asks_birth_date(asked):
            latest = str(trace.moment.year - _YOUNGEST if trace.moment else 2020)
            for date in dates:
                if date < latest:
                    learnt.vocabulary.add(BY_SHAPE, "DOB", date)


@lru_cache(maxsize=16)
def _of_suite(names: tuple[str, ...], keep: tuple[str, ...]) -> Vocabulary:
    vocabulary = Vocabulary()
    for name in names:
        vocabulary.add_name(name, BY_SUITE)
    for phrase in keep:
        if "*" not in phrase:
            for kind in ("", "EMAIL", "PHONE"):
                vocabulary.add(BY_SUITE - 1, KEPT, key_of(kind, phrase), phrase)
    return vocabulary


def _visit(trace: Trace, visit: Visit) -> Trace:
    """Visits all text. Fields under the content hash come first, so that other fields cannot change their numbers."""

    def over(record: M, *fields: str, key: str = "") -> M:
        changes = {}
        for field in fields:
            if (old := getattr(record, field)) and (new := visit(old, key, "text")) is not old:
                changes[field] = new
        return record.model_copy(update=changes) if changes else record

    def rest(step: ModelCall | ToolCall) -> ModelCall | ToolCall:
        if isinstance(step, ToolCall):
            return over(step, "recorded_arguments", key=step.name)
        step = over(step, "text", "thinking", "error")
        uses = [over(use, "arguments", key=use.name) for use in step.tool_uses]
        return step if uses == step.tool_uses else step.model_copy(update={"tool_uses": uses})

    history = [over(message, "content") for message in trace.history]
    turns = []
    for turn in trace.turns:
        turn = over(turn, "user")
        steps = [
            over(step, "arguments", "output", "error", key=step.name) if isinstance(step, ToolCall) else step
            for step in turn.steps
        ]
        turns.append((over(turn, "answer", "recorded_answer"), steps))
    changes = {
        "history": history,
        "files": trace.files and _files(trace.files, visit),
        "turns": [turn.model_copy(update={"steps": [rest(step) for step in steps]}) for turn, steps in turns],
        "fault": trace.fault and over(trace.fault, "detail", "where"),
        "dimensions": visit(trace.dimensions, "", "text"),
        "settings": visit(trace.settings, "", "text"),
        "system": visit(trace.system, "", "text"),
        "tools": trace.tools and [_definition(tool, visit) for tool in trace.tools],
        "calls": trace.calls and [over(call, "arguments", key=call.name) for call in trace.calls],
        **{
            field: visit(value, "", "text")
            for field in ("goal", "expected", "persona", "data", "state")
            if (value := getattr(trace, field))
        },
    }
    return trace.model_copy(update=changes)


def _files(files: dict[str, str], visit: Visit) -> dict[str, str]:
    texts = {name: visit(files[name], "", "text") for name in sorted(files)}
    places = visit({name: float(place) for place, name in enumerate(files)}, "", None)
    return dict(zip(places, (texts[name] for name in files), strict=True))


def _definition(tool: dict[str, Any], visit: Visit) -> dict[str, Any]:
    masked = {key: visit(tool[key], "", None) for key in sorted(tool) if key != "name"}
    return {key: masked.get(key, value) for key, value in tool.items()}
