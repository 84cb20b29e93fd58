"""The widget in which an owner accepts, edits or rejects each question."""

from typing import TYPE_CHECKING, Any

import anywidget
import traitlets

from tide_lab.designing.grid import MULTI, NONE, SINGLE
from tide_lab.display.widget import script, styles
from tide_lab.errors import TideError
from tide_lab.records.base import digest
from tide_lab.suites.reviews import TEMPLATE, Question

if TYPE_CHECKING:
    from tide_lab.designing.design import Design


class ReviewWidget(anywidget.AnyWidget):
    _esm = script("designing/review_widget.js")
    _css = styles("designing/review_widget.css")

    state = traitlets.Dict().tag(sync=True)

    def __init__(self, design: "Design") -> None:
        self._design = design
        self._show()
        super().__init__()
        self.on_msg(self._decide)

    def _decide(self, _widget: object, said: dict[str, Any], _buffers: object) -> None:
        """The page moves on only once the decision is on disk. An undo gives back the edits that it takes away."""
        design, answer = self._design, {"ticket": said["ticket"], "problem": ""}
        try:
            if said["action"] == "accept":
                design.accept(said["id"], turns=said["turns"], tools=said["tools"], tags=said["tags"])
            elif said["action"] == "reject":
                design.reject(said["id"])
            elif said["action"] == "undo" and (undone := design.undo_last()):
                answer["undone"] = undone.model_dump(include={"scenario", "turns", "tools", "dimensions"})
            elif said["action"] == "undo":
                answer["problem"] = "There is no decision to undo."
        except (TideError, OSError) as error:
            answer["problem"] = f"Not saved: {error}"
        self._show(answer)

    def _show(self, answer: dict[str, Any] | None = None) -> None:
        design, grid = self._design, self._design.grid
        self.state = {
            "answer": answer,
            "suite": digest(str(design.suite.folder)),
            "finding": design.finding,
            "gaps": design.gaps,
            "dimensions": [
                {
                    "name": name,
                    "values": [*values.items(), *([(NONE, "")] if name in grid.cover.optional else [])],
                }
                for name, values in grid.dimensions.items()
                if values.keys() != {SINGLE, MULTI}
            ],
            "questions": [_card(question) for question in design.questions],
        }

    def __repr__(self) -> str:
        return "To review the questions, open this notebook in JupyterLab."


def _card(question: Question) -> dict[str, Any]:
    scenario = question.scenario
    authors = {None: "", "model": "model-written", TEMPLATE: "from a template, not a model"}
    return {
        **scenario.model_dump(include={"id", "turns", "tools", "dimensions"}),
        "author": authors.get(scenario.written_by, f"written by {scenario.written_by}"),
        "status": question.status,
        "draft": question.is_draft,
        "runs": question.runs,
    }
