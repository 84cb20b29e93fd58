"""The explorer: filters, a list of the traces that match, and one trace at a time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import traitlets

from tide_lab.display.markup import macros
from tide_lab.display.trace_view import Side, beside
from tide_lab.display.widget import Widget, pane, script
from tide_lab.errors import TideError, suggest
from tide_lab.failures.explorer import counts
from tide_lab.failures.explorer.filters import CHECK, GRADE, OWN_FACETS, Finder
from tide_lab.judging.graders import Grader
from tide_lab.judging.summary import summarise
from tide_lab.records.run import Run
from tide_lab.records.verdict import is_question

if TYPE_CHECKING:
    import pandas as pd

_PAGE = 50
_AT_OPENING, _BETWEEN_KEYS = 1.0, 0.15  # seconds of checking


class Explorer(Widget):
    _esm = script("failures/explorer/explorer.js")
    head, chips, bars, heat, rows, reading = pane(), pane(), pane(), pane(), pane(), pane()
    state = traitlets.Dict().tag(sync=True)

    def __init__(
        self, run: Run, grader: Grader, where: Mapping[str, str | Sequence[str]], search: str
    ) -> None:
        self.grader = grader
        self._run, self._finder = run, Finder(run, grader)
        finder = self._finder
        finder.check_more(_AT_OPENING)
        self._filters = {facet: self._values(facet, wanted) for facet, wanted in where.items()}
        self._text = search
        self._axes: list[str] = []  # of the heat map, while it is open
        self._current: int | None = None
        self._pinned: int | None = None
        self._read: tuple[int | None, int | None] | None = None
        grades = {
            (row.scenario, row.repeat): grade for row, grade in zip(finder.rows, finder.grades, strict=True)
        }
        self.head = macros("failures/explorer/explorer.html").head(summarise(run, grader, grades))
        self._refilter()
        if len(dimensions := [name for name in counts.axes(finder) if name not in OWN_FACETS]) > 1:
            self._axes = dimensions[1::-1]
            self._recount()
        self._show()
        super().__init__()

    @property
    def selection(self) -> "pd.DataFrame":
        """The traces that match the filters now: the rows of the run's table, with their labels."""
        finder = self._finder
        if CHECK in self._filters:
            finder.check_more()
        self._refilter()
        self._show()
        places = self._found
        table = self._table.iloc[places].reset_index(drop=True)
        return table.assign(
            label=[finder.label(place) for place in places],
            failure_types=[finder.types.get(place, []) for place in places],
        )

    @cached_property
    def _table(self) -> "pd.DataFrame":
        """In the finder's order, which a run that is still growing may have left."""
        table = self._run.table_by(self._finder.grader.name).set_index(["scenario", "repeat"])
        table = table.loc[[(row.scenario, row.repeat) for row in self._finder.rows]].reset_index()
        return table.rename(columns={"label": "label_dimension"})

    def _values(self, facet: str, wanted: str | Sequence[str]) -> list[str]:
        facets = self._finder.facets
        if facet not in facets:
            raise TideError(
                f"'{self._run.name}' cannot be filtered by '{facet}'; {suggest(facet, list(facets))}"
            )
        always = {GRADE: ["pass", "fail", "partial", "no score"], CHECK: self._finder.checks}
        always |= {facet: ["yes", "no"]} if is_question(facet) else {}
        known = always.get(facet, list(facets[facet]))
        values = [str(value) for value in (wanted if isinstance(wanted, list | tuple | set) else [wanted])]
        for value in values:
            if value not in known:
                raise TideError(f"no trace has the {facet} '{value}'; {suggest(value, known)}")
        return values

    def _do_pick(self, facet: str, value: str) -> None:
        values = self._filters.pop(facet, [])
        if values := [own for own in values if own != value] if value in values else [*values, value]:
            self._filters[facet] = values
        self._refilter()

    def _do_cell(self, row: str, column: str) -> None:
        cell = {self._axes[0]: [row], self._axes[1]: [column]}
        again = all(self._filters.get(facet) == values for facet, values in cell.items())
        self._filters = {k: v for k, v in (self._filters | cell).items() if not (again and k in cell)}
        self._refilter()

    def _do_search(self, text: str) -> None:
        self._text = text
        self._refilter()

    def _do_clear(self) -> None:
        self._filters = {}
        self._do_search("")

    def _do_heat(self) -> None:
        self._axes = [] if self._axes else (counts.axes(self._finder) * 2)[1::-1]
        self._recount()

    def _do_axis(self, axis: int, facet: str) -> None:
        if self._axes[1 - axis] == facet:
            self._axes.reverse()
        self._axes[axis] = facet
        self._recount()

    def _do_open(self, place: int) -> None:
        self._current = place

    def _do_move(self, by: int) -> None:
        if self._found:
            self._current = self._found[min(max(self._position + by, 0), len(self._found) - 1)]

    def _do_pin(self) -> None:
        self._pinned = self._current if self._pinned is None else None

    def _do_check(self) -> None:
        self._finder.check_more(_BETWEEN_KEYS)
        self._refilter()

    @property
    def _position(self) -> int:
        return self._found.index(self._current) if self._current in self._found else 0

    def _refilter(self) -> None:
        self._found = sorted(self._finder.matching(self._filters, self._text))
        self._current = self._found[self._position] if self._found else None
        self._recount()

    def _recount(self) -> None:
        finder, filters, text, parts = (
            self._finder,
            self._filters,
            self._text,
            macros("failures/explorer/explorer.html"),
        )
        self.chips = parts.chips(finder, len(self._found), filters, text, counts.title)
        self.bars = parts.bars(counts.bars(finder, filters, text), filters)
        self.heat = ""
        if self._axes:
            cells = counts.heat(finder, filters, text, *self._axes)
            self.heat = parts.heat(cells, self._axes, counts.axes(finder), filters, counts.title)

    def _side(self, place: int) -> Side:
        row = self._finder.rows[place]
        return Side.of(self._run, (row.scenario, row.repeat), self._finder.grader)

    def _show(self) -> None:
        if self._finder.read_labels():
            self._read = None
            self._refilter()
        finder, current, pinned = self._finder, self._current, self._pinned
        first = self._position // _PAGE * _PAGE
        self.rows = macros("failures/explorer/explorer.html").rows(
            finder, self._found, first, _PAGE, current, pinned
        )
        self.state = {
            "text": self._text,
            "checking": finder.checked < len(finder.rows),
            "pinned": pinned is not None,
        }
        if self._read == (current, pinned):
            return
        if current is None:
            self.reading = (
                '<div class="end quiet">No trace matches. Press <kbd>X</kbd> to clear the filters.</div>'
            )
        elif pinned is None or pinned == current:
            self.reading = (
                self._side(current).view(labels=finder.labels.get(finder.rows[current].hash, {})).body
            )
        else:
            self.reading = beside(self._side(pinned), self._side(current)).body
        self._read = (current, pinned)

    def __repr__(self) -> str:
        return f"<an explorer: {len(self._found):,} of {len(self._finder.rows):,} traces of {self._run.name}>"
