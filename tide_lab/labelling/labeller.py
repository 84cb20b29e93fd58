"""The labeller. The browser is sent nothing but the conversation until that trace has its label."""

from functools import cached_property
from typing import TYPE_CHECKING

import traitlets

from tide_lab.display.markup import macros
from tide_lab.display.trace_view import Side
from tide_lab.display.widget import Widget, pane, script, styles
from tide_lab.judging.graders import Grader, grader_of
from tide_lab.labelling.labels import label_table
from tide_lab.labelling.questions import word_for
from tide_lab.labelling.queue import LabelQueue, Verdict
from tide_lab.records.label import Label, Standard
from tide_lab.records.run import Run

if TYPE_CHECKING:
    import pandas as pd


class Labeller(Widget):
    _esm = script("labelling/labeller.js")
    _css = styles("display/widget.css", "labelling/labeller.css")
    reading = pane()
    state = traitlets.Dict().tag(sync=True)

    def __init__(self, queue: LabelQueue) -> None:
        self._queue = queue
        self._place = queue.next_open()
        self._revealed: set[int] = set()
        self._notes: dict[int, str] = {}  # as each was last sent to the browser
        self._last = ""
        self._show()
        super().__init__()

    @property
    def labels(self) -> "pd.DataFrame":
        """This labeller's own, in this set."""
        return label_table(list(self._queue.given.values()))

    def _do_note(self, place: int, note: str, final: bool = False) -> None:
        """Only a note that was edited here is written, so that an older labeller cannot blank a newer one."""
        if place == len(self._queue.items):
            return
        if note.strip() != self._notes.get(place, ""):
            self._queue.draft(place, note)
        if final and (label := self._queue.given.get(place)):
            self._queue.give(place, label.verdict, self._queue.note(place), level=label.level)

    def _do_give(self, place: int, note: str, verdict: Verdict, level: int | None = None) -> None:
        queue = self._queue
        self._do_note(place, note)
        earlier = queue.given.get(place)
        blind = place not in self._revealed and (earlier is None or earlier.blind)
        queue.give(place, verdict, queue.note(place), level=level, blind=blind)
        self._place = queue.next_open(place)
        self._last = f"Trace {place + 1} saved as {word_for(queue.given[place])}"

    def _do_go(self, place: int, note: str, to: int) -> None:
        self._do_note(place, note, final=True)
        self._place, self._last = min(max(to, 0), len(self._queue.items)), ""

    def _do_undo(self, place: int, note: str) -> None:
        self._do_note(place, note, final=True)
        if (undone := self._queue.undo()) is None:
            self._last = "Nothing to undo"
        else:
            self._place, self._last = undone, f"Undid the last change to {undone + 1}"

    def _grader(self, run: Run) -> Grader:
        """Never people's labels, since labellers do not see each other's."""
        if run.name not in self._graders:
            grader = grader_of(run)
            self._graders[run.name] = grader_of(run, "judge") if grader.from_labels else grader
        return self._graders[run.name]

    @cached_property
    def _graders(self) -> dict[str, Grader]:
        return {}

    @property
    def _reveals(self) -> bool:
        """In a set of two runs, naming one trace's run would give away its twin's, so that waits for the end."""
        return not self._queue.paired or len(self._queue.given) == len(self._queue.items)

    def _reading(self, place: int, label: Label | None) -> str:
        queue = self._queue
        others = [(word_for(other), other) for other in queue.disputes.get(queue.items[place].hash, [])]
        if label and label.verdict != "defer" and self._reveals:
            self._revealed.add(place)
            own = {label.question: Standard(label.verdict == "pass", label.by, [label])}
            run, key = queue.sources[place]
            side = Side.of(run, key, self._grader(run))
            body, source = side.view(labels=own).body, [run.name, *run.rows[key].models]
        else:
            body, source = queue.blind_view(place), []
        return str(macros("labelling/labeller.html").reading(body, source, others))

    def _show(self) -> None:
        queue, place, given = self._queue, self._place, self._queue.given
        label, done = given.get(place), place == len(queue.items)
        self._notes[place] = "" if done else queue.note(place)
        self.reading = "" if done else self._reading(place, label)
        self.state = queue.question.as_json() | {
            "labeller": queue.labeller,
            "by": queue.by,
            "ruling": queue.ruling,
            "reveals": self._reveals,
            "notice": queue.notice,
            "steps": "".join(given[n].verdict[0] if n in given else "-" for n in range(len(queue.items))),
            "place": place,
            "done": done,
            "verdict": label and label.verdict,
            "level": label and label.level,
            "note": self._notes[place],
            "last": self._last,
        }

    def __repr__(self) -> str:
        return f"<a labeller: {len(self._queue.given)} of {len(self._queue.items)} done>"
