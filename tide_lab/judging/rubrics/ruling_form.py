"""A form for ruling on a panel's disagreements. Each ruling is written as it is given."""

from collections.abc import Callable

from markupsafe import Markup

from tide_lab.errors import TideError
from tide_lab.judging.rubrics.records import Ruling
from tide_lab.judging.rubrics.rubric import Disputed

_CASE = Markup(
    '<div class="eyebrow">Disagreement {number} of {total} · {waiting} waiting</div><h3>{place}</h3>'
    '<p class="finding">{question}</p>{votes}'
    '<div class="said agent" style="max-height:24em;overflow:auto;margin-right:0"><pre>{material}</pre></div>{ruling}'
)
_VOTE = Markup('<div class="verdict {}"><b>{}: {}.</b> {}</div>')
_NOTE = Markup('<div class="note">{}</div>')


class RulingForm:
    """`rulings` reads the rulings so far, by case. `save` takes a case, an answer, a reason and `ruler=`."""

    def __init__(
        self,
        cases: dict[str, Disputed],
        rulings: Callable[[], dict[str, Ruling]],
        save: Callable[..., None],
        ruler: str,
    ) -> None:
        import ipywidgets as w

        self._disputed, self._rulings, self._save, self.cases = cases, rulings, save, list(cases)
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
            self.view.value = "The panel has no disagreements."
            return
        self.at = at % len(self.cases)
        case = self.cases[self.at]
        one, ruling = self._disputed[case], self._rulings().get(case)
        votes = (
            _VOTE.format(*(("good", v.judge, "yes") if v.yes else ("bad", v.judge, "no")), v.critique)
            for v in one.mark.votes
        )
        body = _CASE.format(
            number=self.at + 1,
            total=len(self.cases),
            waiting=len(self._waiting()),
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
            self._save(case, answer, self.reason.value, ruler=self.ruler.value)
        except (TideError, OSError) as error:
            self.problem.value = _styled(_NOTE.format(f"Not saved: {error}."))
        else:
            self.show(self._next_waiting())

    def _waiting(self) -> list[int]:
        ruled = self._rulings()
        return [place for place, case in enumerate(self.cases) if case not in ruled]

    def _next_waiting(self) -> int:
        places = self._waiting()
        return next((place for place in places if place >= self.at), places[0] if places else self.at)


def _styled(body: Markup) -> str:
    from tide_lab.display.markup import Html

    return Html(body)._repr_html_()
