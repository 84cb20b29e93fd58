"""The widget in which an owner accepts, edits or rejects each question."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import traitlets

from tide_lab.designing.grid import MULTI, NONE, SINGLE
from tide_lab.errors import TideError
from tide_lab.suites.reviews import TEMPLATE, Question

if TYPE_CHECKING:
    from tide_lab.designing.design import Design

_HERE = Path(__file__).parent


class ReviewWidget(anywidget.AnyWidget):
    _esm = (_HERE / "review_widget.js").read_text(encoding="utf-8")
    _css = "".join(
        (_HERE / name).read_text(encoding="utf-8") for name in ("../display/tide.css", "review_widget.css")
    )

    state = traitlets.Dict().tag(sync=True)

    def __init__(self, design: "Design") -> None:
        super().__init__()
        self._design = design
        self._show()
        self.on_msg(self._decide)

    def _decide(self, _widget: object, said: dict[str, Any], _buffers: object) -> None:
        """The page moves on only once the decision is on disk."""
        design, id, problem = self._design, said["id"], ""
        try:
            if said["action"] == "accept":
                design.accept(id, turns=said["turns"], tools=said["tools"], tags=said["tags"])
            else:
                {"reject": design.reject, "undo": design.undo}[said["action"]](id)
        except (TideError, OSError) as error:
            problem = f"Not saved: {error}"
        self._show({"ticket": said["ticket"], "problem": problem})

    def _show(self, answer: dict[str, Any] | None = None) -> None:
        design, grid = self._design, self._design.grid
        self.state = {
            "answer": answer,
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
