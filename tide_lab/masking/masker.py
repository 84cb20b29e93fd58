"""Masks a finished trace: one pass to learn what is personal, one to replace it."""

import json
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

from tide_lab.masking.fields import Role
from tide_lab.masking.findings import key_of
from tide_lab.masking.learning import NAMES_A_THING, Knowledge
from tide_lab.masking.placeholders import PLACEHOLDERS_ALONE, Numbering, Spared
from tide_lab.masking.replacing import Replacer, Span
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.seals import Seals
from tide_lab.masking.shapes import asks_birth_date
from tide_lab.masking.visiting import visit_trace
from tide_lab.masking.vocabulary import BY_SHAPE, BY_SUITE, KEPT, Vocabulary
from tide_lab.records.trace import Trace

_MOST_PASSES = 6
_YOUNGEST = 2  # years: in reply to "date of birth?", a later date is taken for some other date


def mask_trace(
    trace: Trace,
    rules: MaskingRules,
    key: bytes | None = None,
    earlier: dict[str, str] | None = None,
    spared: Spared = (),
) -> Trace:
    """With a `key`, the trace keeps a digest of each masked value. Values in `earlier` keep their placeholders."""
    if not rules.enabled:
        return trace
    seals = Seals(key, trace.seals | (earlier or {}))
    masked = Masker([trace], rules, seals, spared=spared).trace(trace)
    if key and (seals.all or any(call.receiver for call in trace.tool_calls)):
        seals.add_key_check()
    return masked.model_copy(update={"seals": seals.all}) if key else masked


def left_unmasked(stored: Trace, rules: MaskingRules, key: bytes) -> Spared:
    """The values that today's built-in rules would mask in a trace that older rules masked.

    A replay spares them, so that it keeps the content hash, and with it the labels and verdicts, of its recording.
    """
    if not rules.enabled:
        return set()
    masker = Masker([stored], MaskingRules(keep=rules.keep), seals := Seals(key, stored.seals))
    masker.trace(stored)
    left = {value for value in masker.given if not seals.placeholder(value)}
    half_masked = {(span.key, span.text) for span in masker.spans if seals.placeholder(span.key)}
    if left and (rules.names or rules.patterns or rules.finder):
        asked = (learn_from([stored], rules).vocabulary, _of_suite(tuple(rules.names), ()))
        left -= {entry.key for one in asked for entry in one.phrases.values() if entry.rank == BY_SUITE}
    return left | half_masked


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
        spared: Spared = (),
    ) -> None:
        self._learnt = learnt = learn_from(sources, rules)
        self._rules, self._spared = rules, spared
        self._seals = seals or Seals(None, {})
        self._seals.teach(learnt)
        learnt.spare_named_cities(self._seals.placeholder)
        self._others = [_of_suite(tuple(rules.names), tuple(rules.keep))] if rules.names or rules.keep else []
        if elsewhere:
            self._others.append(elsewhere.vocabulary)
            learnt.codes |= elsewhere.codes
        taken = learnt.placeholders() | self._seals.taken
        self._numbering = Numbering(taken, self._seals.placeholder, spared=spared)
        self._replacer = Replacer(learnt, self._others, self._numbering)
        self.given: dict[str, str] = {}  # the placeholder of each value that `trace` masked
        self.spans: list[Span] = []

    def things(self) -> list[str]:
        """What the data's fields name as a merchant, a product or a place."""
        return [value for role, value in self._learnt.fields if role == "merchant"]

    def trace(self, trace: Trace) -> Trace:
        """A placeholder changes what stands beside a word, so this goes on until nothing more is found."""
        masker = self
        for _ in range(_MOST_PASSES):
            if not (suspects := masker._replacer.suspects):
                break
            tools = not suspects.isdisjoint(masker._learnt.in_definitions)
            if (masked := visit_trace(trace, masker._replacer.data, tools)) is trace:
                break
            given = {value: mark for value, mark in masker._numbering.given.items() if mark}
            self.given |= given
            changed = {text for _, text in masker._replacer.changed}
            self.spans += [span for span in masker._replacer.spans if span.text in changed]
            self._seals.add(given, [masker._learnt.vocabulary, *masker._others])
            trace = masked
            if masker._is_settled():
                break
            masker = Masker([masked], self._rules, self._seals, spared=self._spared)
        return trace

    def _is_settled(self) -> bool:
        """Whether another pass would find nothing, judged from the values that changed alone."""
        learnt = Knowledge(self._rules)
        for (role, old), new in self._replacer.changed.items():
            if role in (*NAMES_A_THING, "party", "bare name") or self._learnt.readings[old].records:
                return False  # a key, or a merchant that may have sheltered a name elsewhere
            if not PLACEHOLDERS_ALONE.fullmatch(new):
                learnt.learn_value(new, role)
        if not learnt.readings:
            return True
        self._seals.teach(learnt)
        if learnt.guesses or learnt.vocabulary.kinds or learnt.vocabulary.phrases:
            return False
        return not Replacer(learnt, [self._learnt.vocabulary, *self._others], self._numbering).suspects

    def text(self, text: str) -> str:
        if text not in self._learnt.readings:
            self._learnt.learn(text)
            self._learnt.accept_guesses()
            return str(Replacer(self._learnt, self._others, self._numbering).data(text))
        return str(self._replacer.data(text))


def learn_from(sources: Iterable[Any], rules: MaskingRules) -> Knowledge:
    """What some traces, or any other data, show to be personal."""
    learnt = Knowledge(rules)

    for source in sources:
        if isinstance(source, Trace):
            visit_trace(source, partial(_learn, learnt), tools=False)
            learnt.in_definitions += (texts := _in_definitions(source))
            for text in texts:
                learnt.learn_text(text)
            _learn_replies(source, learnt)
            expected = source.expected if isinstance(source.expected, list) else [source.expected]
            learnt.asked += filter(None, [source.goal, *expected, *(turn.user for turn in source.turns)])
        else:
            learnt.learn(source)
    learnt.accept_guesses()
    return learnt


def texts_of(trace: Trace) -> list[str]:
    """Every distinct text in a trace, but for its tool definitions."""
    return list(learn_from([trace.model_copy(update={"tools": None})], MaskingRules()).readings)


def _learn(learnt: Knowledge, value: Any, key: str, role: Role | None) -> Any:
    learnt.learn(value, key, role)
    return value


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


def _in_definitions(trace: Trace) -> tuple[str, ...]:
    """The texts in a trace's tool definitions. A run's traces share them, so they are walked once."""
    return _texts_of_tools(json.dumps(trace.tools, default=str)) if trace.tools else ()


@lru_cache(maxsize=32)
def _texts_of_tools(tools: str) -> tuple[str, ...]:
    learnt = Knowledge(MaskingRules())
    for tool in json.loads(tools):
        learnt.learn([value for key, value in tool.items() if key != "name"], "", None)
    return tuple(learnt.readings)
