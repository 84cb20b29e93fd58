"""An attribution's file, and how it is shown."""

from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tide_lab.failures.attribution.records import Attributed, Flip
from tide_lab.records import files
from tide_lab.records.base import digest
from tide_lab.records.run import Run
from tide_lab.wording import counted, dollars

if TYPE_CHECKING:
    import pandas as pd

_UNTRACED = {"several": "three or more together", "noise": "noise", "unclear": "unclear"}


def contents_of(before: Run, after: Run) -> str:
    return digest([[row.hash for row in run.rows.values()] for run in (before, after)])


def file_of(before: Run, after: Run) -> Path:
    repeat = "" if after.only_repeat is None else f"-to-{after.only_repeat}"
    return after.folder.path / f"attribution-{before.name}{repeat}.json"


def stored(before: Run, after: Run) -> Attributed | None:
    found = files.read(Attributed, path) if (path := file_of(before, after)).exists() else None
    return found if found and found.contents == contents_of(before, after) else None


def cause_of(flip: Flip) -> str:
    return " or ".join(map(" + ".join, flip.causes)) or _UNTRACED.get(flip.finding, flip.finding)


class Attribution:
    """`flips` has every score. `before` and `after` in the tables are means of fresh answers."""

    def __init__(self, record: Attributed) -> None:
        self.record, self.flips, self.notes = record, record.flips, record.notes

    @property
    def table(self) -> "pd.DataFrame":
        """A row a scenario, with the trial that shows its cause; or, with no cause, that of all the changes."""
        import pandas as pd

        rows = []
        for flip in self.flips:
            row: list[Any] = [flip.scenario, flip.change, flip.finding, cause_of(flip)]
            for own in [*(one for one in flip.trials if one.changed in flip.causes), *flip.trials][:1]:
                row += [fmean(own.control), fmean(own.scores), len(own.scores), own.p_value, own.how]
            rows.append(row + [None] * (9 - len(row)))
        columns = ["scenario", "change", "finding", "cause", "before", "after", "tries", "p_value", "how"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def counts(self) -> "pd.DataFrame":
        import pandas as pd

        counts = Counter((flip.change, cause_of(flip)) for flip in self.flips).most_common()
        return pd.DataFrame([(*key, n) for key, n in counts], columns=["change", "cause", "scenarios"])

    @property
    def sentence(self) -> str:
        if not self.flips:
            return "No scenario flipped, so there is nothing to attribute."
        found = Counter(flip.finding for flip in self.flips)
        parts = {
            "traced to one setting": found["one"],
            "to any one of several": found["either"],
            "took two": found["two"],
            "took more": found["several"],
            "cannot be told from noise": found["noise"],
            "left unclear": found["unclear"],
            "not reproduced": found["not reproduced"],
        }
        said = ", ".join(f"{count:,} {words}" for words, count in parts.items() if count)
        return f"Of {counted(len(self.flips), 'scenario')} that flipped: {said}."

    @property
    def method(self) -> str:
        record = self.record
        if not record.traces:
            return "Both runs are of one system, so nothing was asked again." * bool(self.flips)
        changes = ", ".join(f"{key}: {old} → {new}" for key, (old, new) in record.settings.items())
        return (
            f"Changed in turn: {changes}. It took {counted(record.traces, 'trace')} and {dollars(record.cost_usd)}, "
            f"graded by {record.grader}."
        )

    def as_json(self) -> dict[str, Any]:
        return self.record.model_dump(mode="json") | {"sentence": self.sentence}

    def __repr__(self) -> str:
        by_cause: dict[str, list[str]] = {}
        for flip in self.flips:
            by_cause.setdefault(f"{flip.change.capitalize()}, {cause_of(flip)}", []).append(flip.scenario)
        lines = [f"{about} ({len(names)}): {', '.join(names)}" for about, names in sorted(by_cause.items())]
        head = f"{self.record.before} → {self.record.after}: {self.sentence}"
        return "\n  ".join(filter(None, [head, *lines, self.method, *self.notes]))

    def _repr_html_(self) -> str:
        from tide_lab.display import page
        from tide_lab.display.markup import Html

        table, pieces = self.table, []
        for (change, cause), own in table.groupby(["change", "cause"]):
            shown = (
                own.drop(columns=["change", "finding", "cause"])
                .rename(columns={"p_value": "p"})
                .dropna(axis=1)
            )
            formats = {"before": "{:.0%}", "after": "{:.0%}", "p": "{:.2g}"} if "p" in shown else {}
            about = f"{str(change).capitalize()}, {cause}: {counted(len(own), 'scenario')}"
            pieces.append((-len(own), page.fold(about, page.table(shown, formats)).body))
        head = page.headline(
            self.sentence,
            eyebrow=f"{self.record.before} → {self.record.after}",
            lines=[self.method],
            notes=self.notes,
        )
        return Html("".join([head.body, *(body for _, body in sorted(pieces))]))._repr_html_()
