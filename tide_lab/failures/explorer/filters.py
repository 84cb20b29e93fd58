"""Which traces match the explorer's filters. It keeps a few words for each trace, and never the trace."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from tide_lab.checking.checker import Checker
from tide_lab.exchange.transcript import transcript
from tide_lab.failures.answers import asked_of
from tide_lab.failures.collecting import UNTYPED
from tide_lab.failures.labels import other_questions, taxonomy_of
from tide_lab.failures.summary import FailureStudy
from tide_lab.judging.graders import Grade, Grader
from tide_lab.labelling.labels import standards
from tide_lab.records import files
from tide_lab.records.label import OVERALL, Standard
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace

GRADE, LABEL, CHECK, TYPE, REPLAY = OWN_FACETS = "grade", "label", "check", "failure_type", "replay"
_TERM = re.compile(r'"([^"]+)"|([^\s"]+)')
_STORED_AS_TYPED = re.compile(r"[a-z0-9_$.@-]+")


class Finder:
    """A trace is known by its place in the run. Values of one facet add up; facets narrow each other."""

    def __init__(self, run: Run, grader: Grader) -> None:
        self.run, self.grader = run, grader
        self.rows = list(run.rows.values())
        self.grades = [grader.grade(row) for row in self.rows]
        asked = asked_of(run)
        self.outcomes = [_outcome(grade) for grade in self.grades]
        self.facets: dict[str, dict[str, set[int]]] = {name: defaultdict(set) for name in OWN_FACETS}
        for place, row in enumerate(self.rows):
            own = [(GRADE, self.outcomes[place]), (REPLAY, row.replay)]
            own += [(f"{k}_dimension" if k in OWN_FACETS else k, v) for k, v in row.dimensions.items()]
            own += [
                (question, "no" if said[row.hash].passed else "yes")
                for question, said in asked.items()
                if row.hash in said
            ]
            for facet, value in own:
                if value:
                    self.facets.setdefault(facet, defaultdict(set))[value].add(place)
        self.checked = 0
        self._checker = Checker(run.suite)
        self.search = lru_cache(maxsize=8)(self._search)
        self._stamp: object = None
        self.read_labels()

    def read_labels(self) -> bool:
        """Whether there were new ones, as when a labeller is open in another cell."""
        store = self.run.workspace.labels
        if (stamp := (store.stamp(), taxonomy_of(self.run).stamp())) == self._stamp:
            return False
        self._stamp = stamp
        self.labels: dict[str, dict[str, Standard]] = standards(store)
        self.facets |= {LABEL: defaultdict(set), TYPE: defaultdict(set)}
        self._read_types()
        for place in range(len(self.rows)):
            if label := self.label(place):
                self.facets[LABEL][label].add(place)
        self.search.cache_clear()
        return True

    def _read_types(self) -> None:
        """Each failure's type, and then any question outside the taxonomy to which a label says yes."""
        places = {(row.scenario, row.repeat): place for place, row in enumerate(self.rows)}
        grades = dict(zip(places, self.grades, strict=True))
        self.types: dict[int, list[str]] = {}
        self.guessed: set[int] = set()
        failures = FailureStudy([self.run], self.grader.name, grades).table
        any_typed = failures.type.notna().any()
        for failure in failures.to_dict("records"):
            place = places[failure["scenario"], failure["repeat"]]
            if failure["type"]:
                self.types[place] = [failure["type"]]
                self.guessed |= {place} if failure["filed_by"] == "text" else set()
            elif any_typed:
                self.facets[TYPE][UNTYPED].add(place)
        yes = defaultdict(list)
        for (content, question), said in sorted(other_questions(self.run).items()):
            if said.passed is False:
                yes[content].append(question)
        for place, row in enumerate(self.rows):
            if names := [*self.types.get(place, []), *yes.get(row.hash, [])]:
                self.types[place] = names
            for name in names:
                self.facets[TYPE][name].add(place)

    @property
    def checks(self) -> list[str]:
        return self._checker.names

    def label(self, place: int) -> str | None:
        said = self.labels.get(self.rows[place].hash, {}).get(OVERALL)
        return said.word if said else None

    def trace(self, place: int) -> Trace:
        return files.read_line(Trace, self.run.folder.traces_file, self.rows[place].offset)

    def check_more(self, seconds: float = float("inf")) -> None:
        """Checking is the slow part, so it is done a little at a time, between a reader's keys."""
        deadline = time.monotonic() + seconds
        while self.checked < len(self.rows) and time.monotonic() < deadline:
            for result in self._checker.check(self.trace(self.checked)):
                if result.status == "fail":
                    self.facets[CHECK][result.check].add(self.checked)
            self.checked += 1

    def matching(self, filters: dict[str, list[str]], text: str, but: Iterable[str] = ()) -> set[int]:
        found = set(self.search(text) if text.strip() else range(len(self.rows)))
        for facet in filters.keys() - set(but):
            found &= {place for value in filters[facet] for place in self.facets[facet].get(value, ())}
        return found

    def _search(self, text: str) -> frozenset[int]:
        """Every word and "quoted phrase" must occur. A stored line that lacks one is not even parsed."""
        terms = [phrase or word for phrase, word in _TERM.findall(text.lower())]
        found = set()
        with self.run.folder.traces_file.open("rb") as file:
            for place, row in enumerate(self.rows):
                notes = [x.note for said in self.labels.get(row.hash, {}).values() for x in said.labels]
                known = "\n".join(
                    [row.scenario, row.question, row.answer, self.grades[place].note, *notes]
                ).lower()
                if wanted := [term for term in terms if term not in known]:
                    file.seek(row.offset)
                    line = file.readline().lower()
                    if not all(word.encode() in line for word in _STORED_AS_TYPED.findall(" ".join(wanted))):
                        continue
                    whole = transcript(self.trace(place), named=False).lower()
                    if not all(term in whole for term in wanted):
                        continue
                found.add(place)
        return frozenset(found)


def _outcome(grade: Grade) -> str:
    """ "fail" and "partial" together are the run's failures."""
    if grade.score is None or grade.score.low < grade.score.high == 1:
        return "no score"
    return "pass" if grade.score.high == 1 else "fail" if grade.score.high == 0 else "partial"
