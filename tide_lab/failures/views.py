"""Failure types and attributions, able to show themselves in a cell."""

from tide_lab.display import page
from tide_lab.display.markup import Html
from tide_lab.failures.attribution.result import Causes
from tide_lab.failures.collecting import NO_NOTE
from tide_lab.failures.summary import FailureStudy
from tide_lab.failures.taxonomy import NEW
from tide_lab.wording import counted


class FailureTypes(FailureStudy):
    def _repr_html_(self) -> str:
        last, chance = self.of(), self.chance_of_new
        graded, new = self.graded[self.names[-1]], int(sum(last.status == NEW))
        tiles = [("Failures", f"{len(last):,}", f"of {graded:,} graded in {self.names[-1]}")] * bool(graded)
        if any(last.status != NO_NOTE):
            tiles.append(("Types", str(len(self.ranking)), f"and {new:,} of no known type" * bool(new)))
        if chance:
            interval = f"from {chance.n:,} failures\n95% interval {chance.low:.0%} to {chance.high:.0%}"
            tiles.append(("Chance that the next is new", f"{chance.estimate:.0%}", interval))
        first = [f"Fix first: {name}." for name in self.ranking.type[self.ranking.layer.notna()][:1]]
        return page.headline(
            " ".join([*map(self.sentence_for, dict.fromkeys([self.names[0], self.names[-1]])), *first]),
            eyebrow=" → ".join(self.names),
            title="Error analysis",
            tiles=tiles,
            notes=[*self.notes, *page.caveats(self.grader)],
        )._repr_html_()


class Attribution(Causes):
    def _repr_html_(self) -> str:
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
