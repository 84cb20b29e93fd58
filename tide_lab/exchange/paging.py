"""Notices that an API's reply is one page of several, and that the import lacks the others."""

from typing import Any

from tide_lab.exchange.values import at, first, number

_NEXT = ("meta.cursor", "cursors.next", "has_more", "next_cursor", "nextCursor", "next_page_token")
_KINDS = (
    "startTime",
    "start_time",
    "value",
    "run_type",
)  # they tell observations, scores, runs and traces apart


class Pages:
    """The pages of all the files of one import, since a folder may hold a page in each."""

    def __init__(self) -> None:
        self._continued: set[Any] = set()  # the kinds of list of which a page points to another
        self._ended: set[Any] = set()
        self._numbers: dict[Any, set[float]] = {}
        self._totals: dict[Any, float] = {}

    def see(self, record: Any) -> None:
        items = first(record, "data", "runs", "traces", "observations", "scores", "items")
        if not isinstance(items, list):
            return
        kind = tuple(key for key in _KINDS if first(items[0], key) is not None) if items else None
        if total := number(first(record.get("meta"), "totalPages", "total_pages")):
            self._totals[kind] = total
            self._numbers.setdefault(kind, set()).add(number(record["meta"].get("page")) or 1)
        elif any(at(record, path) for path in _NEXT):
            self._continued.add(kind)
        elif any(path.partition(".")[0] in record for path in _NEXT):
            self._ended.add(kind)

    @property
    def note(self) -> str | None:
        advice = "so this run is incomplete; save every page in one folder, and import that."
        for kind, total in self._totals.items():
            if (seen := len(self._numbers[kind])) < total:
                return f"The import holds {seen} of {total:.0f} pages of an API's reply, {advice}"
        if self._continued - self._ended and None not in self._ended:  # the last page may be empty
            return f"The import holds a page of an API's reply that points to a further page, {advice}"
        return None
