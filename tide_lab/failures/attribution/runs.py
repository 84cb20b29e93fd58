"""Makes and grades the runs that an attribution asks for, under one cost cap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.failures.attribution.experiment import FEWEST_REPEATS, Changed, Experiment, How, Scores
from tide_lab.failures.attribution.records import Attributed, Flip
from tide_lab.failures.attribution.result import contents_of
from tide_lab.judging.graders import grader_of
from tide_lab.models.model import OFFLINE
from tide_lab.records.base import digest
from tide_lab.records.layers import fingerprint_by_setting
from tide_lab.records.run import Run
from tide_lab.running.planning import select
from tide_lab.studies.comparison import Comparison
from tide_lab.studies.differences import differences, recording_of
from tide_lab.studies.series import RunSeries

if TYPE_CHECKING:
    from tide_lab.failures.verbs import FailureVerbs

_MODEL = "--model"
_BEFORE_THE_TOOLS = ("prompt", "tool_descriptions")


class AttributionRuns:
    """A run's name follows from what it asks, so the same attribution again reuses it, or resumes it."""

    def __init__(self, lab: "FailureVerbs", before: Run, after: Run, grader: str | None) -> None:
        self.lab, self.before, self.after = lab, before, after
        old, new = self.infos = before.info, after.info
        if old.plan is None or new.plan is None or not old.suite or old.suite != new.suite:
            raise TideError(
                f"'{before.name}' and '{after.name}' were not both run from one suite, so there are no settings "
                "to change; give two runs or replays of the same suite"
            )
        self.suite, self.pair = lab.suite(old.suite), Comparison(before, after, grader)
        self.grader = self.pair.grader
        if not self.pair.scored:
            raise TideError(self.pair.sentence)
        if not self.grader.asks_a_model and self.grader.kind != "checks":
            raise TideError(
                f"new answers cannot be graded by {self.grader.title}; give --grader judge or checks"
            )
        self.judge = lab.workspace.verdicts.identity(self.grader.fingerprint or "")
        self.frozen = recording_of(before) == recording_of(after)
        layers = fingerprint_by_setting(old.setting_layers | new.setting_layers)
        # Two runs over one recording had the same tool outputs, whatever their tools' settings say.
        self.changes: dict[str, tuple[Any, Any]] = {
            key: pair
            for key, pair in self.pair.settings.items()
            if key in old.settings.keys() & new.settings.keys()
            and not (self.frozen and layers.get(key) in ("tool_code", "tool_outputs"))
        }
        self.replayable = [key for key in self.changes if self.frozen or layers.get(key) in _BEFORE_THE_TOOLS]
        self.model_key = _MODEL if "model" in old.settings else "model"
        if old.model != new.model:
            self.changes[self.model_key] = old.model, new.model
            self.replayable.append(self.model_key)
        if not self.changes and (self.pair.layers or old.suite_version != new.suite_version):
            raise TideError(
                f"'{before.name}' and '{after.name}' differ in {' and '.join(self.pair.layers) or 'their files'}, "
                f"but in no setting that can be tried; put each change behind a setting in {self.suite.file}"
            )
        self.traces = 0

    def attribute(
        self, only: str | Sequence[str] | None, repeats: int, max_cost: float | None, concurrency: int | None
    ) -> Attributed:
        if repeats < FEWEST_REPEATS:
            raise TideError(
                f"with {repeats} repeats, no change can be told from luck; give {FEWEST_REPEATS} or more"
            )
        known = {row.scenario: row.dimensions for row in self.after.rows.values()}
        picked = set(select(known, only, lambda name: self.lab.runs[name].failed())[0])
        flips: dict[str, Any] = {
            name: change
            for name in self.pair.shared
            if name in picked and (change := self.pair.change(name)) != "same"
        }
        models = {info.model for info in self.infos} | {self.judge and self.judge.model}
        paid = models - {None, OFFLINE} or self.before.cost_usd or self.after.cost_usd
        if paid and flips and self.changes and max_cost is None:
            about = len(flips) * repeats * (2 + len(self.changes) * (len(self.changes) > 1))
            raise TideError(
                f"this would ask and grade about {about:,} traces with the runs' own models; allow it with --max-cost"
            )
        cap = self.suite.config.limits.max_cost if max_cost is None else max_cost
        self.repeats, self.series = repeats, RunSeries(self.lab, cap, concurrency)
        found = Experiment(flips, self.changes, self.replayable, self._ask).run()
        for flip in found:
            if flip.finding == "noise" and flip.trials and self._drifted(flip):
                flip.finding = "not reproduced"
        return Attributed(
            before=self.before.name,
            after=self.after.name,
            contents=contents_of(self.before, self.after),
            settings=self.changes,
            grader=str(self.grader),
            flips=found,
            traces=self.traces,
            cost_usd=self.series.spent + self.series.reused,
            notes=self._notes(found, only),
        )

    def _ask(self, changed: Changed, how: How, scenarios: list[str], look: int) -> tuple[str, Scores]:
        lab, (old, new) = self.lab, self.infos
        source = new if self.model_key in changed else old
        seed = max(old.seed, new.seed) + 1 + look  # fresh luck, and the same for every side
        settings = old.settings | {key: self.changes[key][1] for key in changed if key != self.model_key}
        settings = {key: value for key, value in settings.items() if key in self.suite.config.settings}
        order: dict[str, Any] = {
            "model": source.model,
            "settings": settings,
            "repeats": self.repeats,
            "only": scenarios,
        }
        order |= {"seed": seed, "price": source.price}
        key = digest([order, how, self.before.name, old.created, new.created, self.suite.version])[:8]
        about = "".join(x if x.isalnum() else "-" for x in "-".join(changed))[:60] or "control"
        name = f"attribute-{about}-{key}"
        if how == "replay":
            run = self.series.run(lab.replay, self.before, name, **order)
        else:
            run = self.series.run(lab.run, self.suite.name, name, **order)
        self.traces += len(run.rows)
        return name, self._scores(run)

    def _scores(self, run: Run) -> Scores:
        if not run.missing and run.summary(self.grader.name).pass_rate is None:
            self.series.grade([run], self.grader, model=self.judge.model if self.judge else None)
        if (summary := run.summary(self.grader.name)).pass_rate is None:
            why = f"{run.info.stopped.detail}" if run.info.stopped else summary.finding
            raise TideError(
                f"the attribution stopped at '{run.name}' ({why.rstrip('.')}). What is finished is kept: "
                "run the same attribution again to carry on"
            )
        grader = grader_of(run, self.grader.name)
        if grader.fingerprint != self.grader.fingerprint:
            raise TideError(
                f"the grader has changed since these runs were graded; run "
                f"`tide-lab judge {self.before.folder.name} {self.after.folder.name}` first"
            )
        unclean = {row.scenario for row in run.rows.values() if row.replay in ("approximate", "off-script")}
        scores: Scores = {}
        for (name, _), grade in run.grades(grader).items():
            if grade.score and name not in unclean:
                scores.setdefault(name, []).append(grade.score.low)
        return scores

    def _drifted(self, flip: Flip) -> bool:
        """Whether the same settings no longer give the prompt, the tools or the data that either run had."""
        for then, now in zip((self.before, self.after), flip.trials[0].runs, strict=False):
            layers = set(differences(then, self.lab.runs[now], [flip.scenario]).layers)
            if layers & set(_BEFORE_THE_TOOLS) if self.frozen else layers:
                return True
        return False

    def _notes(self, flips: list[Flip], only: str | Sequence[str] | None) -> list[str]:
        findings = {flip.finding for flip in flips if flip.trials}
        edited = any(info.suite_version != self.suite.version for info in self.infos)
        said = {
            "Only the scenarios that were asked for were tried.": only is not None,
            "Not reproduced: the same settings no longer give the prompt, tools or data that the run had, "
            "so the cause may lie outside the settings.": "not reproduced" in findings,
            "Unclear: the scores lean one way, but too little to say. More repeats may settle it.": "unclear"
            in findings,
            "The suite's files have changed since these runs, so what looks like noise may be an edit that is "
            "behind no setting.": edited and "noise" in findings,
        }
        return [
            *(text for text, holds in said.items() if holds),
            *dict.fromkeys(self.before.notes + self.after.notes),
        ]
