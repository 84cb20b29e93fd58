"""The verbs for reading and labelling traces."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError, suggest
from tide_lab.labelling import labels, sampling, thumb_import, thumbs
from tide_lab.labelling.names import Names, plain, who
from tide_lab.labelling.questions import spelt
from tide_lab.labelling.queue import LabelQueue, masking_rules, share_of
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
        after: Run | str | None = None,
        by: str | None = None,
        only: "pd.DataFrame | Sequence[str] | None" = None,
        question: str = OVERALL,
        judge: str | None = None,
        among: Sequence[str] = (),
        overlap: float = 0.2,
        seed: int = 0,
        name: str | None = None,
        owner: str | None = None,
        new_question: bool = False,
    ) -> LabelSet:
        """Draws a set of traces to label, and records how. The same call finds the same set again.

        Args:
            run: The run to draw from.
            sample: How many traces. By default, all.
            after: A second run. Then `sample` scenarios are drawn from both, shuffled together, to settle a change.
            by: Draw equal numbers by a dimension, "verdict" or "thumb"; or "disagreement" for traces on which the
                judge and the checks differ. By default, at random.
            only: Draw from these alone: an explorer's selection, or scenario ids.
            question: "overall" for pass or fail, or a failure type's name for yes or no.
            judge: Whose verdicts "verdict" and "disagreement" use.
            among: The people to share the set among.
            overlap: The share of the traces that all of them label.
            seed: The seed of the draw.
            name: A name for the set.
            owner: Who settles disagreements. By default, your login.
            new_question: The question is a new one, though it is spelt much like one that is known.
        """
        opened, names = self._open(run), Names(self.workspace.labels)
        question = spelt(opened, question, new_question)
        if after is None:
            keys = None if only is None else sampling.keys_of(opened, only)
            drawn = sampling.draw(opened, sample, by=by, only=keys, question=question, judge=judge, seed=seed)
        elif by or only is not None:
            raise TideError("only a random sample of two runs can settle a change; leave out 'by' and 'only'")
        else:
            drawn = sampling.draw_pairs((opened, self._open(after)), sample, question, seed)
        among = [names(one) for one in (among.split(",") if isinstance(among, str) else among)]
        return sampling.keep(opened, sampling.share(drawn, among, overlap), name, names(who(owner)))

    def label(
        self,
        run: Traces,
        sample: int | None = None,
        *,
        labeller: str | None = None,
        by_model: bool = False,
        **how: Any,
    ) -> "Labeller":
        """A widget in which to label traces blind. It resumes where you left off.

        Args:
            run: A label set, or a run to draw one from.
            sample: How many traces to draw from a run. By default, all.
            labeller: Your name. By default, your login.
            by_model: The labeller is a model, not a person.
            **how: Further options for `draw`, such as `by` or `question`.
        """
        from tide_lab.labelling.labeller import Labeller

        return Labeller(self._queue(run, labeller, by_model, sample=sample, **how))

    def settle(self, run: Traces, *, owner: str | None = None, question: str = OVERALL) -> "Labeller":
        """A widget in which a set's owner rules on the traces that labellers disagree about.

        Args:
            run: A label set, or a run.
            owner: Your name. By default, your login.
            question: For a run: "overall", or a failure type's name.
        """
        from tide_lab.labelling.labeller import Labeller

        found, name = self._run_or_set(run), Names(self.workspace.labels)(who(owner))
        drawn = (
            found if isinstance(found, LabelSet) else sampling.draw(found, question=spelt(found, question))
        )
        if drawn.owner and plain(drawn.owner) != plain(name):
            raise TideError(
                f"'{drawn.name}' is for its owner to settle; if that is you, give owner={drawn.owner!r}"
            )
        return Labeller(LabelQueue(self.runs[drawn.run], drawn, name, ruling=True))

    def labels(self, run: Run | str | None = None) -> "pd.DataFrame":
        """A DataFrame of each labeller's latest label on each trace and question.

        Args:
            run: Only the labels that apply to this run. By default, all.
        """
        return labels.label_table(labels.labels_of(self.workspace.labels, self._open(run) if run else None))

    def label_sets(self) -> "pd.DataFrame":
        """A DataFrame with a row for each label set: how it was drawn, and how far the labelling has come."""
        import pandas as pd

        store = self.workspace.labels
        rows = [labels.set_progress(store, drawn) for drawn in store.sets().values()]
        return pd.DataFrame(rows, columns=labels.SET_COLUMNS)

    def label_page(self, run: Traces, path: str | Path, *, labeller: str, by_model: bool = False) -> Path:
        """Writes the labeller as one offline HTML file, for someone with nothing installed, and returns its path.

        The page saves a file for `import_labels`.

        Args:
            run: A label set, or a run for all its traces.
            path: An .html file. Only an earlier labelling page is replaced.
            labeller: Whose share to write.
            by_model: A model will label in it, not a person.
        """
        from tide_lab.labelling.page import write_page

        return write_page(Path(path), self._queue(self._label_set(run, who(None)), labeller, by_model))

    def label_sheet(
        self, run: Traces, path: str | Path, *, labeller: str | None = None, by_model: bool = False
    ) -> Path:
        """Writes a blind spreadsheet for someone to fill in, and returns its path.

        Args:
            run: A label set, or a run for all its traces.
            path: A new .xlsx or .csv file.
            labeller: Whose share to write. By default, the whole set.
            by_model: A model will fill it in, not a person.
        """
        from tide_lab.labelling.sheets import write_sheet

        drawn = self._label_set(run, who(None))
        labeller = labeller and Names(self.workspace.labels)(labeller)
        items = share_of(drawn, labeller) if labeller else list({x.hash: x for x in drawn.items}.values())
        opened, given = self.runs[drawn.run], self.workspace.labels.latest(drawn.question)
        own = {label.hash: label for label in given if label.labeller == labeller and not label.ruling}
        traces = (source.trace(*key) for source, key in sampling.places_now(opened, items))
        return write_sheet(
            Path(path), opened, drawn, traces, own, labeller or "", "model" if by_model else "person"
        )

    def export_labels(self, path: str | Path, *, run: Run | str | None = None) -> Path:
        """Writes everyone's labels as a table. It is not blind, so send a labeller a `label_sheet`.

        Args:
            path: An .xlsx or .csv file. Only an earlier export that nobody has edited is replaced.
            run: Only the labels that apply to this run.
        """
        from tide_lab.labelling.sheets import write_labels

        store = self.workspace.labels
        return write_labels(
            Path(path), labels.labels_of(store, self._open(run) if run else None), store.history()
        )

    def import_labels(
        self,
        path: str | Path,
        *,
        labeller: str | None = None,
        by_model: bool = False,
        run: Run | str | None = None,
        question: str = OVERALL,
        overwrite: bool = False,
        sampling: str | None = None,
    ) -> "Imported":
        """Imports a page's file, a filled-in sheet, or any table of labels. If a row is wrong, nothing is imported.

        Args:
            path: The file.
            labeller: Whose labels they are, in place of the file's `labeller` column.
            by_model: A model gave them, not a person.
            run: For a table of your own: the run that it is about.
            question: For a table of your own: "overall", or a failure type's name.
            overwrite: Take even the rows whose label has been changed since they were written.
            sampling: For a table of your own: "random" if its rows are a random sample of the run, or "census" if
                they are all of it. Then they can correct its rate and certify a judge.
        """
        from tide_lab.labelling.importing import import_labels

        name = self._open(run).name if run else None
        return import_labels(
            self.workspace, Path(path), labeller, by_model, name, question, overwrite, sampling
        )

    def thumb(self, run: Run | str, scenario: str, up: bool, comment: str = "", *, repeat: int = 0) -> None:
        """Records a user's thumbs up or down on one answer.

        Args:
            run: The run that holds the answer.
            scenario: Its scenario. With `tl.record`, that is the turn's `id`.
            up: True for up, False for down.
            comment: What the user said. It is masked before it is stored.
            repeat: Its repeat.
        """
        opened = self._open(run)
        row = opened.rows[opened.trace(scenario, repeat).scenario, repeat]
        given = thumb_import.thumb_on(opened, row, up, comment, masking_rules(opened))
        thumbs.thumb_store(self.workspace).add([given])

    def import_thumbs(self, path: str | Path, *, run: Run | str | None = None) -> thumb_import.ImportedThumbs:
        """Imports users' thumbs from a table of trace id, up or down, and comment.

        Args:
            path: The file.
            run: Where to look for the ids. By default, every imported or recorded run.
        """
        real = (one for one in self.runs.values() if one.info.kind in ("import", "production"))
        return thumb_import.import_thumbs(
            self.workspace, Path(path), [self._open(run)] if run else list(real)
        )

    def thumbs(self, run: Run | str) -> "pd.DataFrame":
        """A DataFrame of a run's traces that have a thumb, with the thumbs down first.

        Args:
            run: The run.
        """
        import pandas as pd

        rows = [
            (row.scenario, row.repeat, "up" if thumb.up else "down", thumb.comment, row.question)
            for row, thumb in thumbs.thumbed(self._open(run))
        ]
        return pd.DataFrame(rows, columns=["scenario", "repeat", "thumb", "comment", "question"])

    def _queue(self, given: Traces, labeller: str | None, by_model: bool, **how: Any) -> LabelQueue:
        name = Names(self.workspace.labels)(who(labeller))
        drawn = self._label_set(given, name, **how)
        return LabelQueue(self.runs[drawn.run], drawn, name, model=by_model)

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
