"""A trace as a person reads it: the conversation, its tool calls and figures, and what was found wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from markupsafe import Markup

from tide_lab.checking.checker import Checker
from tide_lab.display.conversation import conversation
from tide_lab.display.markup import Html, render
from tide_lab.judging.graders import Grade, Grader
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.thumb import Thumb
from tide_lab.records.trace import Trace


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
    labels = labels or {}
    said_already = grader.name == "checks" or (grader.name == "labels" and OVERALL in labels)
    return render(
        "trace.html",
        trace=trace,
        conversation=conversation(trace, figures=figures, failures=failures, against=against),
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


def blind_view(trace: Trace, policy: bool = False) -> Html:
    """The conversation, and nothing that hints at a grade, a check, the run or the model."""
    return Html(conversation(trace, blind=True, policy=policy))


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
