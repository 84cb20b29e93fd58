"""A judge's agreement with the labels, able to show itself in a cell."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tide_lab.judging.graders import Grade
from tide_lab.labelling.labels import standards
from tide_lab.records.run import Run
from tide_lab.records.trace import Score
from tide_lab.stats.judge_agreement import MEASURES, worth_in_words
from tide_lab.stats.ordinal import WeightedKappa, kappa_of_levels
from tide_lab.studies.agreement.evidence import Evidence, agreement_of, in_words, measures
from tide_lab.studies.agreement.from_run import AGAIN, other_graders
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.display.markup import Html


class JudgeAgreement:
    """`result` is None, and `sentence` says what is missing, where no answer has both a label and a verdict."""

    measures, in_words = staticmethod(measures), staticmethod(in_words)

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.gate = evidence, evidence.gate
        self.pairs, self.correction = evidence.pairs, evidence.correction
        self.result = agreement_of(self.pairs)
        self.standard = "a model's labels" if evidence.standard == "a model" else evidence.standard

    @cached_property
    def weighted_kappa(self) -> WeightedKappa | None:
        """For a judge with a scale, on the labels that give a level."""
        columns = ["human_level", "judge_level", "cluster"]
        return kappa_of_levels(self.pairs.reindex(columns=columns).dropna().itertuples(index=False))

    def by(self, column: str) -> "pd.DataFrame":
        """The measures for each `group`: a "split", a "version" (on the dev split), or a dimension's value."""
        import pandas as pd

        rows = {"split": self.evidence.everything, "version": self.evidence.versions}.get(column, self.pairs)
        groups = rows.groupby(column) if column in rows else ()
        parts = [measures(own).assign(group=value) for value, own in groups]
        return pd.concat(parts, ignore_index=True) if parts else measures(rows[:0]).assign(group="")

    @cached_property
    def others(self) -> "pd.DataFrame":
        run, grader = self.evidence.run, self.evidence.grader
        return other_graders(run, grader) if run and grader else self.evidence.others

    @property
    def sentence(self) -> str:
        found = self.result
        if not found:
            return f"The judge cannot be assessed yet: {self.evidence.missing}."
        low, high = found.intervals["agreement"]
        errors = [
            f"{verb} {wrong:,} of the {wrong + right:,} that should {should}"
            for verb, should, wrong, right in (
                ("passes", "fail", found.fp, found.tn),
                ("fails", "pass", found.fn, found.tp),
            )
            if wrong + right
        ]
        return (
            f"The judge agrees with {self.standard} on {found.tp + found.tn:,} of {counted(found.n, 'verdict')}: "
            f"{found.agreement:.0%} (95% interval {low:.0%} to {high:.0%}). It {', and '.join(errors)}."
        )

    def _figures(self) -> list[tuple[str, str, str]]:
        figures = []
        for row in measures(self.pairs).itertuples():
            form = "{:.2f}" if row.measure == "Kappa" else "{:.0%}"
            count = f"{row.estimate * row.n:,.0f} of {row.n:,}"
            detail = {
                "TPR": f"{count} passes kept",
                "TNR": f"{count} failures caught",
                "Kappa": "0 is chance, 1 perfect",
            }
            interval = f"95% interval {form.format(row.low)} to {form.format(row.high)}"
            figures.append(
                (row.measure, form.format(row.estimate), f"{detail.get(row.measure, count)}\n{interval}")
            )
        if levels := self.weighted_kappa:
            about = f"on {levels.n:,} levels\n95% interval {levels.low:.2f} to {levels.high:.2f}"
            figures.append(("Weighted kappa", f"{levels.kappa:.2f}", about))
        return figures

    def headline(self) -> "Html":
        from tide_lab.display import page

        known = self.evidence
        lines = [f"{known.basis} Verdicts from {known.judge}." if known.grader else known.basis]
        lines += [worth_in_words(self.result.worth)] if self.result else []
        notes = [*known.notes, *(page.caveats(known.grader) if known.grader and self.result else [])]
        eyebrow = f"{known.name} · judge agreement"
        return page.headline(
            self.sentence,
            eyebrow=eyebrow,
            title="Judge agreement",
            tiles=self._figures(),
            lines=lines,
            notes=notes,
        )

    def disagreements(self, human: bool) -> list["Html"]:
        """Each answer that the label passed and the judge failed, or the reverse, from every open split."""
        from tide_lab.display import page
        from tide_lab.display.trace_view import Side

        known, views = self.evidence, []
        rows = known.everything[(known.everything.human == human) & (known.everything.judge != human)]
        runs: dict[str, Run] = {}
        labels = standards(known.run.workspace.labels) if known.run else {}
        for row in rows.to_dict("records"):
            if not (known.run and known.grader):
                views.append(page.entry(f"Row {row['row']} · {row['about']}".strip(" ·"), row["text"]))
                continue
            if row["run"] not in runs:
                runs[row["run"]] = Run(known.run.workspace, row["run"])
            run = runs[row["run"]]
            key = next((key for key, own in run.rows.items() if own.hash == row["hash"]), None)
            if key is None:  # the run that it was read in has been replaced
                views.append(page.entry(row["scenario"], row["answer"]))
                continue
            critique = row.get("judge_critique") or known.grader.grade(run.rows[key]).note
            split = row.get("split")
            about = " · ".join(filter(None, (row["scenario"], run.name, split and f"{split} split")))
            side = Side(run, key, known.grader, Grade(Score.of(not human), critique), row["scenario"])
            view = side.view(labels=labels.get(row["hash"], {}))
            views.append(page.fold(about, view, open=not views and run.rows[key].turns < 3))
        return views

    @property
    def lacking(self) -> str:
        """Which of the other comparisons cannot be made, in a sentence."""
        known, others = (
            self.evidence,
            self.others.drop(columns=["cluster", "judge"]).dropna(axis=1, how="all"),
        )
        gaps = []
        if not (known.people.drop(columns="cluster").notna().sum(axis=1) > 1).any():
            gaps.append("no answer was labelled by two people, so the ceiling is unknown")
        if not any(name.startswith("judge") for name in others):
            gaps.append("there is no second judge")
        if known.run and AGAIN not in others:
            gaps.append(f"the judge was not asked twice (tide-lab judge {known.run.folder.name} --asking 1)")
        return f"Missing: {'; '.join(gaps)}." if gaps else ""

    def as_json(self) -> dict[str, Any]:
        empty = dict.fromkeys(("n", "tp", "fn", "fp", "tn"), 0) | dict.fromkeys(MEASURES)
        corrected = self.correction.result
        return (asdict(self.result) if self.result else empty) | {
            "weighted_kappa": self.weighted_kappa and asdict(self.weighted_kappa),
            "clusters": self.pairs.cluster.nunique(),
            "corrected": asdict(corrected) if corrected else None,
            "labels_alone": asdict(self.correction.alone) if self.correction.alone else None,
            "worth": self.result.worth if self.result else None,
            "sentence": self.sentence,
            "notes": [self.evidence.basis, *self.evidence.notes, self.correction.why, *self.correction.notes],
        }

    def _repr_html_(self) -> str:
        return self.headline()._repr_html_()

    def __repr__(self) -> str:
        lines = [
            f"{name} {figure}: " + detail.replace("\n", "; ") for name, figure, detail in self._figures()
        ]
        if found := self.correction.result:
            lines.append(
                f"Corrected pass rate {found.estimate:.0%} (95% interval {found.low:.0%} to {found.high:.0%}, "
                f"{found.method}); the judge's own is {found.raw:.0%}."
            )
        if alone := self.correction.alone:
            lines.append(
                f"By the labels alone, {alone.estimate:.0%} of {alone.n:,} pass "
                f"(95% interval {alone.low:.0%} to {alone.high:.0%})."
            )
        lines += [worth_in_words(self.result.worth)] if self.result else []
        return "\n  ".join(filter(None, [self.sentence, *lines, *self.as_json()["notes"]]))
