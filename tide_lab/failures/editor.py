"""An editing session on a taxonomy, with undo. Each change is saved as it is made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError
from tide_lab.failures import edits, proposing
from tide_lab.failures.collecting import (
    Failure,
    failures_of,
    graders_for,
    shared_taxonomy,
    with_guesses_by_run,
)
from tide_lab.failures.taxonomy import By, Taxonomy
from tide_lab.labelling.queue import masking_rules
from tide_lab.masking.masker import mask_text
from tide_lab.models.model import Model
from tide_lab.records.run import Run


class TaxonomyEditor:
    """Holds the runs' failures, and after them the traces that only a label fails, which can be filed too.

    `shown` is the taxonomy with the matches by wording added.
    """

    def __init__(self, runs: Sequence[Run], grader: str | None, who: str, by: By = "person") -> None:
        self.runs, self.store, self.who, self.by = list(runs), shared_taxonomy(runs), who, by
        self.graders = {run.name: own for run, own in zip(runs, graders_for(runs, grader), strict=True)}
        self.failures: list[Failure] = []
        self.label_only: list[Failure] = []
        self._rounds: list[list[Failure]] = []
        self._stamps: tuple[object, object] = (None, None)
        self._undo: list[tuple[str, Taxonomy, Taxonomy]] = []
        self.refresh()

    def refresh(self) -> None:
        """Takes in labels given meanwhile, another kernel's changes, and edits to the file."""
        stamps = self.runs[0].workspace.labels.stamp(), self.store.stamp()
        if stamps[0] != self._stamps[0]:
            found = [failures_of(run, run.grades(self.graders[run.name])) for run in self.runs]
            self.failures = [one for own in found for one in own.failures]
            self.label_only = [one for own in found for one in own.label_only]
            self._rounds = [*(own.failures for own in found), self.label_only]
        if stamps != self._stamps:
            self.shown = with_guesses_by_run(self.store.read(), self._rounds)
        self._stamps = stamps

    def members(self, key: str | None) -> list[Failure]:
        return edits.members(self.shown, [*self.failures, *self.label_only], key)

    def masked(self, text: str) -> str:
        return mask_text(text.strip(), masking_rules(self.runs[0]))

    @contextmanager
    def changing(self, what: str, *keys: str | None, who: str | None = None) -> Iterator[Taxonomy]:
        """`keys` are the types that the change takes for granted."""
        with self.store.changing(what, who or self.who) as taxonomy:
            if any(key and key not in taxonomy.types for key in keys):
                raise TideError("that type has just been merged or removed elsewhere; pick another")
            old = taxonomy.copy()
            yield taxonomy
        if taxonomy.version != old.version:
            self._undo.append((what, old, taxonomy))
        self._stamps = (self._stamps[0], None)
        self.refresh()

    def undo(self) -> str | None:
        """Puts back what this session last changed, as a new version. Later changes by others stand."""
        if not self._undo:
            return None
        what, old, new = self._undo[-1]
        with self.store.changing(f"Undid: {what}", self.who) as now:
            for was, became, stands in ((old.types, new.types, now.types), (old.filed, new.filed, now.filed)):
                for key in [*was, *(key for key in became if key not in was)]:
                    if was.get(key) != became.get(key) == stands.get(key):
                        stands.pop(key, None)
                        stands.update({key: was[key]} if key in was else {})  # type: ignore[dict-item]
        self._undo.pop()
        self.refresh()
        return what

    def propose(self, model: Model | None = None) -> int:
        """Types for the failures that fit none. Returns how many were proposed."""
        known = set(self.shown.types)
        if model:
            self._ask(model, self.members(None), propose=True)
        else:
            with self.changing("Proposed types by wording") as taxonomy:
                edits.group(taxonomy, self.members(None))
        return len(self.shown.types.keys() - known)

    def file(self, model: Model | None = None) -> None:
        """Files each failure that nobody has read under a known type, or as new."""
        if not self.shown.types:
            raise TideError(
                "there are no failure types yet; propose some with `tide-lab failures propose RUN`"
            )
        filed = self.shown.filed
        unread = [
            x
            for x in (*self.failures, *self.label_only)
            if x.row.hash in filed and filed[x.row.hash].by == "text"
        ]
        if model:
            self._ask(model, unread, propose=False)
        else:
            with self.changing("Filed failures by wording") as taxonomy:
                taxonomy.filed |= with_guesses_by_run(taxonomy, self._rounds).filed

    def _ask(self, model: Model, failures: list[Failure], propose: bool) -> None:
        suite = self.runs[0].suite
        checker, distinct = Checker(suite), {one.row.hash: one for one in failures}
        for batch in proposing.batches([_with_mismatches(one, checker) for one in distinct.values()]):
            sorting = proposing.ask(
                model, suite.config.description if suite else "", self.shown, batch, propose
            )
            with self.changing("Proposed types" if propose else "Filed failures", who=model.name) as taxonomy:
                proposing.apply(taxonomy, batch, sorting, propose)


def _with_mismatches(failure: Failure, checker: Checker) -> Failure:
    """What `expected_calls` found is one more note for a model to read."""
    found = checker.mismatches(failure.run.trace(failure.row.scenario, failure.row.repeat))
    note = "Against the expected calls: " + "; ".join(map(str, found))
    return replace(failure, notes=[*failure.notes, note]) if found else failure
