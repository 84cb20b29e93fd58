"""A trace as a person reads it: the conversation, its tool calls and figures, and what was found wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from tide_lab.checking.checker import Checker
from tide_lab.checking.result import Figure, Result
from tide_lab.display.marks import Mark, differences
from tide_lab.display.markup import Html, render
from tide_lab.judging.graders import Grade, Grader
from tide_lab.records.base import canonical
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.thumb import Thumb
from tide_lab.records.trace import ToolCall, Trace, Turn


@dataclass
class _Annotations:
    """What is drawn on one turn."""

    figures: list[Figure] = field(default_factory=list)
    failures: list[Result] = field(default_factory=list)
    never_ran: list[str] = field(default_factory=list)  # tools that the model asked for
    user: list[Mark] = field(default_factory=list)
    answer: list[Mark] = field(default_factory=list)
    calls: dict[int, str] = field(default_factory=dict)  # how each call differs from the other side's


def trace_view(
    trace: Trace,
    checker: Checker,
    grader: Grader,
    grade: Grade,
    heading: str,
    *,
    labels: Mapping[str, Standard] | None = None,
    against: Trace | None = None,
    thumb: Thumb | None = None,
) -> Html:
    """`labels` are this trace's, by question. What differs from `against` is marked."""
    by = str(grader).removeprefix("the ")
    figures = checker.figures(trace) if "figure_grounding" in checker.names else []
    failures = [result for result in checker.check(trace) if result.status == "fail"]
    annotations = [_annotate(index, turn, figures, failures) for index, turn in enumerate(trace.turns)]
    if against:
        _mark_differences(trace, against, annotations)
    labels = labels or {}
    said_already = grader.name == "checks" or (grader.name == "labels" and OVERALL in labels)
    return render(
        "trace.html",
        trace=trace,
        blind=False,
        annotations=annotations,
        heading=heading,
        score=grade.score,
        note="" if said_already and not trace.fault else grade.note,
        noted_by="No answer" if trace.fault else by[0].upper() + by[1:],
        graded_by=grader.kind,
        failures=failures,
        thumb=thumb,
        standard=labels.get(OVERALL),
        types={name: said for name, said in labels.items() if name != OVERALL and said.passed is False},
    )


def blind_view(trace: Trace) -> Html:
    """What a judge would see, and nothing that hints at a grade, a check, the run or the model."""
    return render(
        "conversation.html", trace=trace, blind=True, annotations=[_Annotations() for _ in trace.turns]
    )


@dataclass(frozen=True)
class Side:
    """One trace of a run, with its grade."""

    run: Run
    key: Key
    grader: Grader
    grade: Grade
    heading: str

    @classmethod
    def of(cls, run: Run, key: Key, grader: Grader) -> "Side":
        heading = f"{key[0]}, repeat {key[1]}" if key[1] else key[0]
        return cls(run, key, grader, grader.grade(run.rows[key]), heading)

    @property
    def trace(self) -> Trace:
        return self.run.trace(*self.key)

    def view(self, against: Trace | None = None, labels: Mapping[str, Standard] | None = None) -> Html:
        from tide_lab.labelling.labels import standards
        from tide_lab.labelling.thumbs import thumb_store

        if labels is None:
            labels = standards(self.run.workspace.labels).get(self.run.rows[self.key].hash)
        checker = Checker(self.run.suite)
        thumb = thumb_store(self.run.workspace).latest().get(self.run.rows[self.key].hash)
        return trace_view(
            self.trace,
            checker,
            self.grader,
            self.grade,
            self.heading,
            labels=labels,
            against=against,
            thumb=thumb,
        )


def paired_views(left: Side, right: Side) -> list[Html]:
    return [left.view(right.trace), right.view(left.trace)]


def beside(left: Side, right: Side) -> Html:
    if left.run.name != right.run.name:
        left, right = (replace(side, heading=f"{side.run.name}: {side.heading}") for side in (left, right))
    bodies = (Markup(view.body) for view in paired_views(left, right))
    return Html(Markup('<section class="pair"><div class="sides">{}{}</div></section>').format(*bodies))


def _annotate(index: int, turn: Turn, figures: list[Figure], failures: list[Result]) -> _Annotations:
    own = _Annotations([f for f in figures if f.turn == index], [f for f in failures if f.turn == index])
    asked = [use.name for call in turn.model_calls if call.role == "agent" for use in call.tool_uses]
    own.never_ran = sorted(set(asked) - {call.name for call in turn.tool_calls})
    for figure in own.figures:
        kind = "grounded" if figure.grounded else "ungrounded"
        own.answer.append(Mark(figure.start, figure.end, kind, figure.derivation or "No source was found"))
    for failure in own.failures:
        title = f"Failed check: {failure.check.replace('_', ' ')}"
        if failure.check == "figure_grounding":
            own.answer += [Mark(f.start, f.end, "evidence") for f in own.figures if not f.grounded]
        elif failure.evidence and (at := (turn.answer or "").find(failure.evidence)) >= 0:
            own.answer.append(Mark(at, at + len(failure.evidence), "evidence", title))
    return own


def _mark_differences(trace: Trace, against: Trace, annotations: list[_Annotations]) -> None:
    """Words are compared turn by turn. A call is looked for anywhere on the other side."""
    theirs = [_parts(call) for call in against.tool_calls]
    for index, (turn, own) in enumerate(zip(trace.turns, annotations, strict=True)):
        other = against.turns[index] if index < len(against.turns) else Turn()
        own.user += differences(turn.user or "", other.user or "")
        own.answer += differences(turn.answer or "", other.answer or "")
        for place, call in enumerate(turn.tool_calls):
            parts = _parts(call)
            for depth, words in enumerate(("only here", "other arguments", "other output"), 1):
                if all(parts[:depth] != their[:depth] for their in theirs):
                    own.calls[place] = words
                    break


def _parts(call: ToolCall) -> tuple[str, str, str]:
    return call.name, canonical(call.arguments), canonical([call.data, call.error])
