"""The verbs for reading and labelling traces."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError, suggest
from tide_lab.labelling import labels, sampling, thumb_import, thumbs
from tide_lab.labelling.queue import LabelQueue, masking_rules, share_of, who
from tide_lab.records.label import OVERALL, LabelSet
from tide_lab.records.run import Run
from tide_lab.suites.verbs import Verbs

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.labelling.importing import Imported
    from tide_lab.labelling.labeller import Labeller

Traces = Run | LabelSet | str  # a run, a label set, or the name of either


class LabellingVerbs(Verbs):
    def draw(
        self,
        run: Run | str,
        sample: int | None = None,
        *,
        by: str | None = None,
        only: "pd.DataFrame | Sequence[str] | None" = None,
        question: str = OVERALL,
        judge: str | None = None,
        among: Sequence[str] = (),
        overlap: float = 0.2,
        seed: int = 0,
        name: str | None = None,
        owner: str | None = None,
    ) -> LabelSet:
        """Draws traces to label, and records how. The same call finds the same set again.

        `by` is a dimension, "verdict", "disagreement" or "thumb". `only` is an explorer's selection, or scenario ids.
        """
        opened = self._open(run)
        keys = None if only is None else sampling.keys_of(opened, only)
        drawn = sampling.draw(opened, sample, by=by, only=keys, question=question, judge=judge, seed=seed)
        return sampling.keep(opened, sampling.share(drawn, among, overlap), name, who(owner))

    def label(
        self,
        run: Traces,
        sample: int | None = None,
        *,
        labeller: str | None = None,
        by_model: bool = False,
        **how: Any,
    ) -> "Labeller":
        """A widget to label a set, blind, from where you left off. A run is drawn from as in `draw`."""
        from tide_lab.labelling.labeller import Labeller

        drawn = self._label_set(run, who(labeller), sample=sample, **how)
        return Labeller(LabelQueue(self.runs[drawn.run], drawn, who(labeller), model=by_model))

    def settle(self, run: Traces, *, owner: str | None = None, question: str = OVERALL) -> "Labeller":
        """A widget in which the owner rules on the traces of a set, or a run, that people disagree about."""
        from tide_lab.labelling.labeller import Labeller

        found, name = self._run_or_set(run), who(owner)
        drawn = found if isinstance(found, LabelSet) else sampling.draw(found, question=question)
        if drawn.owner not in (None, name):
            raise TideError(
                f"'{drawn.name}' is for its owner to settle; if that is you, give owner={drawn.owner!r}"
            )
        return Labeller(LabelQueue(self.runs[drawn.run], drawn, name, ruling=True))

    def labels(self, run: Run | str | None = None) -> "pd.DataFrame":
        """Each labeller's last word on each trace and question, in one run or in all."""
        return labels.label_table(labels.labels_of(self.workspace.labels, self._open(run) if run else None))

    def label_sets(self) -> "pd.DataFrame":
        """A row a set: how it was drawn, and how far the labelling has come."""
        import pandas as pd

        store = self.workspace.labels
        rows = [labels.set_progress(store, drawn) for drawn in store.sets().values()]
        return pd.DataFrame(rows, columns=labels.SET_COLUMNS)

    def label_sheet(
        self, run: Traces, path: str | Path, *, labeller: str | None = None, by_model: bool = False
    ) -> Path:
        """Writes a blind spreadsheet of a set, or of one labeller's share of it, to be filled in."""
        from tide_lab.labelling.sheets import write_sheet

        drawn = self._label_set(run, who(None))
        items = share_of(drawn, labeller) if labeller else list({x.hash: x for x in drawn.items}.values())
        opened, given = self.runs[drawn.run], self.workspace.labels.latest(drawn.question)
        own = {label.hash: label for label in given if label.labeller == labeller and not label.ruling}
        traces = (opened.trace(*key) for key in sampling.keys_now(opened, items))
        return write_sheet(Path(path), drawn, traces, own, labeller or "", "model" if by_model else "person")

    def export_labels(self, path: str | Path, *, run: Run | str | None = None) -> Path:
        """Writes everyone's labels as a table. It is not blind: send a labeller a `label_sheet`."""
        from tide_lab.labelling.sheets import write_labels

        return write_labels(
            Path(path), labels.labels_of(self.workspace.labels, self._open(run) if run else None)
        )

    def import_labels(
        self,
        path: str | Path,
        *,
        labeller: str | None = None,
        by_model: bool = False,
        run: Run | str | None = None,
        question: str = OVERALL,
    ) -> "Imported":
        """Reads a sheet that went out, or with `run` any table of scenarios and labels."""
        from tide_lab.labelling.importing import import_labels

        name = self._open(run).name if run else None
        return import_labels(self.workspace, Path(path), labeller, by_model, name, question)

    def thumb(self, run: Run | str, scenario: str, up: bool, comment: str = "", *, repeat: int = 0) -> None:
        """Records what a user made of one answer. With `tl.record`, the scenario is the turn's `id`."""
        opened = self._open(run)
        row = opened.rows[opened.trace(scenario, repeat).scenario, repeat]
        given = thumb_import.thumb_on(opened, row, up, comment, masking_rules(opened))
        thumbs.thumb_store(self.workspace).add([given])

    def import_thumbs(self, path: str | Path, *, run: Run | str | None = None) -> thumb_import.ImportedThumbs:
        """Reads a table of trace id, up or down, and comment. By default, ids are sought in all real traces."""
        real = (one for one in self.runs.values() if one.info.kind in ("import", "production"))
        return thumb_import.import_thumbs(
            self.workspace, Path(path), [self._open(run)] if run else list(real)
        )

    def thumbs(self, run: Run | str) -> "pd.DataFrame":
        """A row for each of a run's traces that has a thumb, in the order in which they are queued."""
        import pandas as pd

        rows = [
            (row.scenario, row.repeat, "up" if thumb.up else "down", thumb.comment, row.question)
            for row, thumb in thumbs.thumbed(self._open(run))
        ]
        return pd.DataFrame(rows, columns=["scenario", "repeat", "thumb", "comment", "question"])

    def _run_or_set(self, given: Traces) -> Run | LabelSet:
        if not isinstance(given, str):
            return given
        if given.partition("@")[0] in (runs := list(self.runs)):
            return self.runs[given]
        if given not in (sets := self.workspace.labels.sets()):
            raise TideError(f"no run or label set '{given}' in {self.path}; {suggest(given, [*runs, *sets])}")
        return sets[given]

    def _label_set(self, given: Traces, by_whom: str, **how: Any) -> LabelSet:
        found = self._run_or_set(given)
        if isinstance(found, Run):
            return self.draw(found, **{"owner": by_whom, **how})
        if extra := [key for key, value in how.items() if value is not None]:
            raise TideError(f"the label set '{found.name}' is already drawn; leave out '{extra[0]}'")
        return found
