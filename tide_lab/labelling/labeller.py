"""The labeller. The browser is sent nothing but the conversation until that trace has its label."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import traitlets

from tide_lab.display.markup import macros
from tide_lab.display.trace_view import Side, blind_view
from tide_lab.display.widget import Widget, pane, script
from tide_lab.judging.graders import Grader, grader_of
from tide_lab.labelling.labels import label_table
from tide_lab.labelling.queue import Answer, LabelQueue
from tide_lab.records.label import OVERALL, Standard

if TYPE_CHECKING:
    import pandas as pd

# Key, verdict, word. To say "yes, it has this failure" is to fail the trace on that question.
_OVERALL = [("p", "pass", "Pass"), ("f", "fail", "Fail"), ("d", "defer", "Defer")]
_ONE_TYPE = [("y", "fail", "Yes"), ("n", "pass", "No"), ("d", "defer", "Defer")]
_MOST_STEPS = 60  # in the progress bar, each a button


class Labeller(Widget):
    _esm = script("labelling/labeller.js")
    head, reading, controls = pane(), pane(), pane()
    state = traitlets.Dict().tag(sync=True)

    def __init__(self, queue: LabelQueue) -> None:
        super().__init__()
        self._queue = queue
        self._place = queue.next_open()
        self._answers = _OVERALL if queue.drawn.question == OVERALL else _ONE_TYPE
        self._revealed: set[int] = set()
        self._restored = ""  # the note of a label that was just undone
        self._last = ""
        self._show()

    @property
    def labels(self) -> "pd.DataFrame":
        """This labeller's own, in this set."""
        return label_table(list(self._queue.given.values()))

    def _do_give(self, place: int, note: str, verdict: Answer) -> None:
        earlier = self._queue.given.get(place)
        blind = place not in self._revealed and (earlier is None or earlier.blind)
        self._queue.give(place, verdict, note, blind=blind)
        self._turn_to(
            self._queue.next_open(place), f"Trace {place + 1} saved as {self._words[verdict].lower()}"
        )

    def _do_go(self, place: int, note: str, to: int) -> None:
        changed = (earlier := self._queue.given.get(place)) and earlier.note != note.strip()
        if earlier and changed:
            self._queue.give(place, earlier.verdict, note)
        self._turn_to(
            min(max(to, 0), len(self._queue.items)), f"Saved the note on trace {place + 1}" if changed else ""
        )

    def _do_undo(self, place: int, note: str) -> None:
        before = dict(self._queue.given)
        if (undone := self._queue.undo()) is None:
            self._last = "Nothing to undo"
        else:
            self._turn_to(undone, f"Undid the last change to {undone + 1}")
            self._restored = before[undone].note

    def _turn_to(self, place: int, remark: str) -> None:
        self._place, self._last, self._restored = place, remark, ""

    @property
    def _words(self) -> dict[str, str]:
        return {verdict: word for _, verdict, word in self._answers}

    @cached_property
    def _meaning(self) -> str:
        """The definition of the failure type that is asked about."""
        from tide_lab.failures.labels import taxonomy_of

        if (question := self._queue.drawn.question) == OVERALL:
            return ""
        taxonomy = taxonomy_of(self._queue.run).read()
        return taxonomy.types[key].definition if (key := taxonomy.find(question)) else ""

    @cached_property
    def _grader(self) -> Grader:
        """Never people's labels, since labellers do not see each other's."""
        grader = grader_of(self._queue.run)
        return grader_of(self._queue.run, "judge") if grader.from_labels else grader

    def _show(self) -> None:
        queue, place, parts = self._queue, self._place, macros("labelling/labeller.html")
        label, total = queue.given.get(place), len(queue.items)
        counts = Counter(label.verdict for label in queue.given.values())
        steps = [queue.given[n].verdict if n in queue.given else "" for n in range(total)]
        few = steps if total <= _MOST_STEPS else None
        self.head = parts.head(queue, place, counts, self._words, few, self._meaning)
        self.controls = parts.controls(self._answers, label and label.verdict, place == total, self._last)
        if place == total:
            self.reading = parts.end(queue, counts, self._words, steps)
        else:
            others = queue.disputes.get(queue.items[place].hash, [])
            if label and label.verdict != "defer":
                self._revealed.add(place)
                own = {label.question: Standard(label.verdict == "pass", label.by, [label])}
                side = Side.of(queue.run, queue.keys[place], self._grader)
                view, source = side.view(labels=own), [queue.run.name, *queue.run.rows[side.key].models]
            else:
                view, source = blind_view(queue.trace(place)), []
            self.reading = parts.reading(view.body, source, others, self._words)
        self.state = {
            "place": place,
            "done": place == total,
            "verdict": label and label.verdict,
            "note": label.note if label else self._restored,
            "answers": self._answers,
            "prompt": "Why do you rule so?" if queue.ruling else "What is the first thing that went wrong?",
        }

    def __repr__(self) -> str:
        return f"<a labeller: {len(self._queue.given)} of {len(self._queue.items)} done>"
