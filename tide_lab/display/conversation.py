"""A trace's conversation, laid out in the order in which it happened, with what is marked on each turn."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from markupsafe import Markup

from tide_lab.checking.result import Figure, Result
from tide_lab.display.marks import Mark, differences
from tide_lab.display.markup import markdown, render
from tide_lab.display.values import Source, path_of, value_html
from tide_lab.exchange.transcript import in_order
from tide_lab.records.base import canonical
from tide_lab.records.trace import ToolCall, Trace, Turn

_DERIVATION = re.compile(r"= (?:(?:sum|mean) of (?:positive |negative )?)?(?P<origin>[^=]+)$")


@dataclass
class ShownCall:
    call: ToolCall
    number: int  # from 1, through the whole trace
    repeated: bool  # the trace calls this tool more than once
    other: ToolCall  # its counterpart on the other side, or else itself
    difference: str = ""
    sources: list[Source] = field(default_factory=list)

    @property
    def arguments(self) -> Markup:
        return value_html(self.call.arguments, self.other.arguments)

    @property
    def recorded_arguments(self) -> Markup:
        return value_html(self.call.recorded_arguments, self.call.arguments)

    @property
    def output(self) -> Markup:
        own = _output(self.call)
        return value_html(own, own if self.other is self.call else _output(self.other), self.sources)


@dataclass
class ShownTurn:
    turn: Turn
    calls: list[ShownCall]
    figures: list[Figure] = field(default_factory=list)
    links: dict[int, str] = field(default_factory=dict)  # by a figure's start: "its id:its call's number"
    failures: list[Result] = field(default_factory=list)
    never_ran: list[str] = field(default_factory=list)  # tools that the model asked for
    user: list[Mark] = field(default_factory=list)
    answer: list[Mark] = field(default_factory=list)

    @cached_property
    def parts(self) -> list[Any]:
        """What the agent said, as HTML, and between those each list of tool calls."""
        parts: list[Any] = []
        calls = iter(self.calls)
        for part in in_order(self.turn):
            if isinstance(part, slice):
                text = (self.turn.answer or "")[part]
                parts.append(markdown(text, [mark.within(part) for mark in self.answer]))
            elif parts and isinstance(parts[-1], list):
                parts[-1].append(next(calls))
            else:
                parts.append([next(calls)])
        return parts


def conversation(
    trace: Trace,
    *,
    blind: bool = False,
    policy: bool = True,
    figures: Sequence[Figure] = (),
    failures: Sequence[Result] = (),
    against: Trace | None = None,
) -> Markup:
    """`blind` leaves out all that tells of the run. What differs from `against` is marked."""
    uses = Counter(call.name for call in trace.tool_calls)
    calls = [ShownCall(call, n, uses[call.name] > 1, call) for n, call in enumerate(trace.tool_calls, 1)]
    remaining = iter(calls)
    turns = [ShownTurn(turn, [next(remaining) for _ in turn.tool_calls]) for turn in trace.turns]
    for index, own in enumerate(() if blind else turns):
        own.figures = [figure for figure in figures if figure.turn == index]
        own.failures = [failure for failure in failures if failure.turn == index]
        _mark_findings(own, calls)
    if against:
        _pair_calls(calls, against.tool_calls)
        for own, other in zip(turns, [*against.turns, *[Turn()] * len(turns)], strict=False):
            own.user += differences(own.turn.user or "", other.user or "")
            own.answer += differences(own.turn.answer or "", other.answer or "")
    shown = render(
        "conversation.html",
        trace=trace,
        turns=turns,
        blind=blind,
        policy=trace.system if policy else "",
        policy_marks=differences(trace.system, against.system) if against else [],
        expected_calls=[(call, value_html(call.arguments, call.arguments)) for call in trace.calls or ()],
    )
    return Markup(shown.body)


def _mark_findings(own: ShownTurn, calls: list[ShownCall]) -> None:
    turn = own.turn
    asked = [use.name for call in turn.model_calls if call.role == "agent" for use in call.tool_uses]
    own.never_ran = sorted(set(asked) - {call.name for call in turn.tool_calls})
    for figure in own.figures:
        mark = Mark(figure.start, figure.end, "grounded", figure.derivation)
        if not figure.grounded:
            mark = mark._replace(kind="ungrounded", title="No source was found")
        elif link := _link(figure, calls):
            own.links[figure.start] = link
            mark = mark._replace(title=f"{figure.derivation}\nClick to open the call", data=("figure", link))
        own.answer.append(mark)
    for failure in own.failures:
        title = f"Failed check: {failure.check.replace('_', ' ')}"
        if failure.check == "figure_grounding":
            own.answer += [Mark(f.start, f.end, "evidence") for f in own.figures if not f.grounded]
        elif failure.evidence and (at := (turn.answer or "").find(failure.evidence)) >= 0:
            own.answer.append(Mark(at, at + len(failure.evidence), "evidence", title))


def _link(figure: Figure, calls: list[ShownCall]) -> str:
    """Ties a figure to the call that its derivation names, as in "$84 = search#3[0].price"."""
    if not (derived := _DERIVATION.search(figure.derivation)):
        return ""
    for shown in calls:
        name = f"{shown.call.name}#{shown.number}" if shown.repeated else shown.call.name
        if path := re.fullmatch(rf"{re.escape(name)}([.\[].*)?", derived["origin"]):
            id = f"{figure.turn}-{figure.start}"
            shown.sources.append(Source(id, path_of(path[1] or ""), abs(figure.value)))
            return f"{id}:{shown.number}"
    return ""


def _pair_calls(calls: list[ShownCall], theirs: list[ToolCall]) -> None:
    """Gives each call the most alike on the other side, wherever in the conversation that is."""
    parts = [_parts(call) for call in theirs]
    own = [_parts(shown.call) for shown in calls]
    unmatched = [(call, part) for call, part in zip(theirs, parts, strict=True) if part not in own]
    everything = list(zip(theirs, parts, strict=True))
    for shown, mine in zip(calls, own, strict=True):
        if mine in parts:
            continue
        same_arguments = [pair for pair in unmatched + everything if pair[1][:2] == mine[:2]]
        same_tool = [pair for pair in unmatched + everything if pair[1][0] == mine[0]]
        shown.difference = (
            "other output" if same_arguments else "other arguments" if same_tool else "only here"
        )
        for pair in (same_arguments or same_tool)[:1]:
            shown.other = pair[0]
            unmatched = [other for other in unmatched if other is not pair]


def _output(call: ToolCall) -> Any:
    return call.error or call.data


def _parts(call: ToolCall) -> tuple[str, str, str]:
    return call.name, canonical(call.arguments), canonical(_output(call))
