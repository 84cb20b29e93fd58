"""A form for ruling on a panel's splits. Each ruling is written as it is given."""

from typing import Any

from markupsafe import Markup

from tide_lab.errors import TideError
from tide_lab.judging.rubrics.disagreements import By, Splits
from tide_lab.records.run import Run

_CASE = Markup(
    '<div class="eyebrow">Split {number} of {total} · {waiting} waiting</div><h3>{place}</h3>'
    '<p class="finding">{question}</p>{votes}'
    '<div class="said agent" style="max-height:24em;overflow:auto;margin-right:0"><pre>{material}</pre></div>{ruling}'
)
_VOTE = Markup('<div class="verdict {}"><b>{}: {}.</b> {}</div>')
_NOTE = Markup('<div class="note">{}</div>')


class ShownSplits(Splits):
    def __init__(self, run: Run, ruler: str = "", by: By = "person") -> None:
        super().__init__(run)
        self._ruler, self._by = ruler, by

    def _repr_mimebundle_(self, **arguments: Any) -> Any:
        """A report, where widgets do not live, gets the text."""
        bundle = self.form()._repr_mimebundle_(**arguments) if self.cases else {}
        return {**bundle, "text/plain": repr(self)}

    def form(self) -> Any:
        return _Form(self, self._ruler, self._by).box


class _Form:
    def __init__(self, splits: Splits, ruler: str, by: By) -> None:
        import ipywidgets as w

        self.splits, self.by, self.cases = splits, by, list(splits.cases)
        self.at = 0
        self.view, self.problem = w.HTML(), w.HTML()
        self.reason = w.Textarea(
            placeholder="Your reason, which is kept with the grade", layout={"width": "99%"}
        )
        self.ruler = w.Text(ruler, placeholder="Your name")
        actions = {
            "Rule yes": lambda _: self.rule("yes"),
            "Rule no": lambda _: self.rule("no"),
            "Previous": lambda _: self.show(self.at - 1),
            "Next": lambda _: self.show(self.at + 1),
        }
        buttons = [
            w.Button(description=name, button_style="primary" * name.startswith("Rule")) for name in actions
        ]
        for button in buttons:
            button.layout.width = "7em"
            button.on_click(actions[button.description])
        row = w.HBox([self.ruler, *buttons], layout={"flex_flow": "row wrap"})
        self.box = w.VBox([self.view, self.reason, row, self.problem])
        self.show(self._next_waiting())

    def show(self, at: int) -> None:
        if not self.cases:
            self.view.value = "The panel has no splits."
            return
        self.at = at % len(self.cases)
        case = self.cases[self.at]
        one, ruling = self.splits.cases[case], self.splits.rulings.get(case)
        votes = (
            _VOTE.format(*(("good", v.judge, "yes") if v.yes else ("bad", v.judge, "no")), v.critique)
            for v in one.mark.votes
        )
        body = _CASE.format(
            number=self.at + 1,
            total=len(self.cases),
            waiting=len(self.splits.waiting),
            place=one.place,
            question=one.mark.item.question,
            votes=Markup("").join(votes),
            material=one.material,
            ruling=_NOTE.format(str(ruling)) if ruling else "",
        )
        self.view.value, self.problem.value, self.reason.value = _styled(body), "", ""

    def rule(self, answer: str) -> None:
        try:
            case = self.cases[self.at] if self.cases else ""
            self.splits.rule(case, answer, self.reason.value, ruler=self.ruler.value, by=self.by)
        except (TideError, OSError) as error:
            self.problem.value = _styled(_NOTE.format(f"Not saved: {error}."))
        else:
            self.show(self._next_waiting())

    def _next_waiting(self) -> int:
        places = [self.cases.index(case) for case in self.splits.waiting]
        return next((place for place in places if place >= self.at), places[0] if places else self.at)


def _styled(body: Markup) -> str:
    from tide_lab.display.markup import Html

    return Html(body)._repr_html_()
