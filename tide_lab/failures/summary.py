"""Counts of failures by type and layer, for one run or several rounds. It writes nothing and calls no model."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tide_lab.checking.checker import Checker
from tide_lab.errors import TideError
from tide_lab.failures import edits, similarity
from tide_lab.failures.answers import Answers, asked_of
from tide_lab.failures.collecting import (
    FILED,
    NO_NOTE,
    UNTYPED,
    failure_table,
    failures_of,
    graders_for,
    shared_taxonomy,
    with_guesses_by_run,
)
from tide_lab.failures.divergence import divergences
from tide_lab.failures.taxonomy import NEW
from tide_lab.judging.graders import Grade, appointed_judges
from tide_lab.records.label import OVERALL
from tide_lab.records.layers import LAYERS
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.records.verdict import is_question
from tide_lab.stats.rates import Rate
from tide_lab.stats.saturation import chance_of_new, rarefaction
from tide_lab.suites.workspace import NO_CONTENT
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd

NOT_KNOWN = "not known"
_FEWEST_TO_EXTRAPOLATE = 5


class FailureStudy:
    """The runs are rounds, oldest first. With no taxonomy yet, failures are grouped by their wording."""

    def __init__(
        self, runs: Sequence[Run], grader: str | None = None, grades: Mapping[Key, Grade] | None = None
    ) -> None:
        """`grades` are the last run's, where the caller has them already."""
        self.runs, self.store = list(runs), shared_taxonomy(runs)
        self.names = [run.name for run in runs]
        if len(set(self.names)) < len(runs):
            raise TideError("a run is named twice; name each round once, oldest first")
        self.graders = graders_for(runs, grader)
        self.grader = next((one for one in reversed(self.graders) if one.fingerprint), self.graders[-1])
        found = [
            failures_of(run, grades if grades and run is runs[-1] else run.grades(own))
            for run, own in zip(runs, self.graders, strict=True)
        ]
        self.graded = {name: own.graded for name, own in zip(self.names, found, strict=True)}
        self._label_only = sum(x.labels[OVERALL].by == "person" for own in found for x in own.label_only)
        failures = [one for own in found for one in own.failures]
        self.taxonomy = with_guesses_by_run(self.store.read(), [own.failures for own in found])
        if not self.taxonomy.types:  # round by round, so that a later round does not regroup an earlier one
            for own in found:
                self.taxonomy = with_guesses_by_run(self.taxonomy, [own.failures])
                edits.group(self.taxonomy, edits.members(self.taxonomy, own.failures, None))
        if os.environ.get(NO_CONTENT):  # a name that nobody has accepted is made of the notes' own words
            proposed = [(key, kind) for key, kind in self.taxonomy.types.items() if not kind.accepted]
            for number, (key, kind) in enumerate(proposed, 1):
                unnamed = {"name": f"Unnamed type {number}", "definition": ""}
                self.taxonomy.types[key] = kind.model_copy(update=unnamed)
        self.types = list(self.taxonomy.types.values())
        self.table = failure_table(self.taxonomy, failures)

    def of(self, run: str | None = None) -> "pd.DataFrame":
        """One run's rows of `table`; by default, the last run's."""
        return self.table[self.table.run == (run or self.names[-1])]

    def counts(self, run: str | None = None, most: int | None = None) -> "pd.DataFrame":
        """One run's failures by type, commonest first: `label`, `count`, `layer`, `is_type`. They add up to all.

        Args:
            run: The run. By default, the last.
            most: How many types to name. The rarer ones share a row, and so do the failures with no type.
        """
        import pandas as pd

        own, layers = self.of(run), {kind.name: kind.layer for kind in self.types}
        sizes = sorted(Counter(own.type.dropna()).items(), key=lambda pair: (-pair[1], pair[0]))
        named = sizes if most is None or len(sizes) <= most + 1 else sizes[:most]
        rows = [(name, size, layers[name], True) for name, size in named]
        if rarer := sizes[len(named) :]:
            rows.append((f"{len(rarer)} rarer types", sum(size for _, size in rarer), None, False))
        if untyped := int(own.type.isna().sum()):
            rows.append((UNTYPED, untyped, None, False))
        return pd.DataFrame(rows, columns=["label", "count", "layer", "is_type"])

    @cached_property
    def causes(self) -> "pd.DataFrame":
        """A row for each thing that `expected_calls` found in the last run's failures. It needs no label or judge.

        `cause` is the same for all of a sort, such as "refund: amount differs", and `detail` gives the values.
        """
        import pandas as pd

        run, rows = self.runs[-1], []
        checker = Checker(run.suite)
        for scenario, repeat in zip(self.of().scenario, self.of().repeat, strict=True):
            found = checker.mismatches(run.trace(scenario, repeat))
            rows += [(scenario, repeat, x.cause, x.tool, x.kind, x.argument, x.detail) for x in found]
        return pd.DataFrame(
            rows, columns=["scenario", "repeat", "cause", "tool", "kind", "argument", "detail"]
        )

    @cached_property
    def divergences(self) -> "pd.DataFrame":
        """For each failing repeat of a scenario that also passed in the last run, the `step` where the two part."""
        return divergences(self.runs[-1], self.runs[-1].grades(self.graders[-1]))

    @property
    def questions(self) -> list[Answers]:
        """The stored answers to each question that `lab.ask` has put to the last run."""
        return [Answers(self.runs[-1], question, self.graders[-1]) for question in asked_of(self.runs[-1])]

    @cached_property
    def ranking(self) -> "pd.DataFrame":
        """The last run's types: failures of specification first, then by how many scenarios they fail."""
        import pandas as pd

        last = self.of()
        rows: list[list[Any]] = []
        for kind in self.types:
            if len(own := last[last.type == kind.name]):
                about = [kind.layer, kind.specification, kind.fix_text, kind.proved, kind.watcher]
                rows.append(
                    [kind.name, len(own), own.scenario.nunique(), *about, kind.definition, kind.accepted]
                )
        rows.sort(key=lambda row: (not row[4], -row[2], -row[1], row[0]))
        columns = "type failures scenarios layer specification fix proof watcher definition accepted"
        return pd.DataFrame(rows, columns=columns.split())

    @cached_property
    def rounds(self) -> "pd.DataFrame":
        """A row for each run and each type that any of them has. `traces` is how many were graded."""
        import pandas as pd

        counts, rows = Counter(zip(self.table.run, self.table.type, strict=True)), []
        for kind in self.types:
            if first := next((name for name in self.names if counts[name, kind.name]), None):
                layer = kind.layer or NOT_KNOWN
                rows += [
                    [n, kind.name, layer, counts[n, kind.name], self.graded[n], first] for n in self.names
                ]
        return pd.DataFrame(rows, columns=["run", "type", "layer", "failures", "traces", "first_seen"])

    @cached_property
    def layers(self) -> "pd.DataFrame":
        import pandas as pd

        counts = Counter((row.run, row.layer or NOT_KNOWN) for row in self.table.itertuples())
        rows = [(name, layer, counts[name, layer]) for name in self.names for layer in (*LAYERS, NOT_KNOWN)]
        return pd.DataFrame(rows, columns=["run", "layer", "failures"])

    @property
    def new_types(self) -> list[str]:
        """Those that the last run has and no earlier one."""
        late = self.rounds[self.rounds.first_seen == self.names[-1]]
        return list(dict.fromkeys(late.type)) if len(self.names) > 1 else []

    def not_reasoning(self, run: str | None = None) -> tuple[int, int]:
        """How many of a run's failures are known to start outside the model, and how many it has."""
        own = self.of(run)
        return sum(layer not in (None, "reasoning") for layer in own.layer), len(own)

    def sentence_for(self, run: str | None = None) -> str:
        name = run or self.names[-1]
        (outside, total), own = self.not_reasoning(name), self.of(name)
        unknown = int(own.layer.isna().sum())
        if not self.graded[name]:
            return f"Nothing in {name} is graded yet; {self.graders[self.names.index(name)].cure}."
        if not total:
            return f"None of the {counted(self.graded[name], 'graded trace')} of {name} failed."
        if (own.status == NO_NOTE).all():
            judged = not all(map(is_question, appointed_judges(self.runs[self.names.index(name)])))
            cure = "the judge failed none of them, so label them" if judged else "label or judge them"
            return f"{name} has {counted(total, 'failure')} and no note on any; {cure} to find types."
        if unknown == total:
            return f"{name} has {counted(total, 'failure')}, and none is traced to a layer yet."
        rest = f"; for {unknown:,}, the layer is not known" if unknown else ""
        verb = "was" if outside == 1 else "were"
        return f"{outside:,} of {counted(total, 'failure')} in {name} {verb} not the model's reasoning{rest}."

    @cached_property
    def sightings(self) -> "pd.DataFrame":
        """Each scenario's failure of each `kind`, once a run. New failures that read alike are one kind."""
        read = self.table[self.table.status != NO_NOTE].reset_index(drop=True)
        kinds, new = list(read.type), list(read.index[read.status == NEW])
        for number, places in enumerate(similarity.groups([read.note[at] or read.hash[at] for at in new])):
            for place in places:
                kinds[new[place]] = f"{NEW} {number + 1}"
        return read.assign(kind=kinds)[["run", "scenario", "kind"]].drop_duplicates()

    @cached_property
    def saturation(self) -> "pd.DataFrame":
        """Types found against failures read, round after round, averaged over every order within a round."""
        import pandas as pd

        rows: list[tuple[str, int, float]] = []
        known: set[str] = set()
        for name, own in self.sightings.groupby("run", sort=False):
            curve = rarefaction(list(own.kind), known)
            rows += [(str(name), len(rows) + n, len(known) + found) for n, found in enumerate(curve, 1)]
            known |= set(own.kind)
        return pd.DataFrame(rows, columns=["run", "read", "types"])

    @cached_property
    def chance_of_new(self) -> Rate | None:
        """For one more failure of the last run's system, on a scenario that has not been asked."""
        seen = self.sightings
        last = seen[seen.run == self.names[-1]]
        if len(last) < _FEWEST_TO_EXTRAPOLATE:
            return None
        again = set(zip(last.scenario, last.kind, strict=True))
        earlier = [row.kind for row in seen.itertuples() if (row.scenario, row.kind) not in again]
        return chance_of_new(list(last.kind), earlier)

    @cached_property
    def notes(self) -> list[str]:
        """What must be said wherever these figures are shown."""
        table, total = self.table, counted(len(self.table), "failure")
        used = [kind for kind in self.types if kind.name in set(table.type)]
        by = Counter(table.filed_by[table.status == FILED])
        proposed = sum(not kind.accepted for kind in used)
        unmet = [
            f"{r.name} ({n:,} of {len(r.rows):,})"
            for r in self.runs
            if 0 < (n := self.graded[r.name]) < len(r.rows)
        ]
        said = {
            f"Types that are only proposed, and that nobody has accepted: {proposed} of {len(used)}.": proposed,
            f"Model-labelled: a model, not a person, filed {by['model']:,} of the {total}.": by["model"],
            f"Filed by their wording alone, and not read: {by['text']:,} of the {total}.": by["text"],
            f"With no note, so not filed: {(n := sum(table.status == NO_NOTE)):,} of the {total}.": 0
            < n
            < len(table),
            f"People's labels pass {(n := sum(table.label == 'pass')):,} of the {total}; "
            "to count by their labels, set the grader to labels.": n,
            f"People's labels fail {counted(self._label_only, 'more trace')}, which the grader does not; "
            "they are not counted here.": self._label_only,
            f"Only some traces are graded, and these counts are of those: {', '.join(unmet)}.": unmet,
            "The runs have different graders, so their counts cannot be compared.": (
                len({one.fingerprint for one in self.graders} - {None}) > 1
            ),
        }
        return [
            *(text for text, holds in said.items() if holds),
            *dict.fromkeys(n for r in self.runs for n in r.notes),
        ]

    def as_json(self) -> dict[str, Any]:
        outside, total = self.not_reasoning()
        ranking = self.ranking.astype(object)
        return {
            "runs": self.names,
            "grader": self.grader.name,
            "failures": total,
            "not_reasoning": outside,
            "new": int(sum(self.of().status == NEW)),
            "ranking": ranking.where(ranking.notna(), None).to_dict("records"),
            "causes": self.causes.drop_duplicates(["scenario", "repeat", "cause"])
            .cause.value_counts()
            .to_dict(),
            "new_types": self.new_types,
            "chance_of_new": self.chance_of_new and vars(self.chance_of_new),
            "version": self.taxonomy.version,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        facts, lines = self.as_json(), [self.sentence_for(name) for name in self.names]
        lines += [f"{row['failures']:5}  {row['layer'] or '?':10} {row['type']}" for row in facts["ranking"]]
        if facts["new"]:
            lines.append(f"{facts['new']:5}  {'?':10} (new: of no known type)")
        if facts["causes"] and not facts["ranking"]:
            lines.append("What expected_calls found most often (a failure may show several):")
            lines += [f"{count:5}  {cause}" for cause, count in list(facts["causes"].items())[:10]]
        return "\n  ".join([*lines, f"Graded by {self.grader}.", *self.notes])

    def _repr_html_(self) -> str:
        from tide_lab.display import page

        last, chance = self.of(), self.chance_of_new
        graded, new = self.graded[self.names[-1]], int(sum(last.status == NEW))
        tiles = []
        if graded:
            tiles.append(("Failures", f"{len(last):,}", f"of {graded:,} graded in {self.names[-1]}"))
        if any(last.status != NO_NOTE):
            tiles.append(("Types", str(len(self.ranking)), f"and {new:,} of no known type" if new else ""))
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
