"""The change between two judged runs as people's labels give it."""

from dataclasses import dataclass
from statistics import fmean

from tide_lab.judging.graders import Grader
from tide_lab.judging.sample import random_labels, votes
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key
from tide_lab.stats import CorrectedChange, NotEstimable, corrected_change
from tide_lab.stats.repeats import by_scenario


@dataclass(frozen=True)
class LabelledChange:
    result: CorrectedChange
    by: str  # "person" or "model"

    @property
    def basis(self) -> str:
        old, new = self.result.labelled
        return f"from {old:,} scenarios labelled before and {new:,} after, of {self.result.scenarios:,}"


def labelled_change(
    runs: tuple[Run, Run], grader: Grader, scenarios: list[str], shared: list[str]
) -> LabelledChange | None:
    """On `scenarios`, which are among those that the runs have `shared`. None unless both runs have random labels."""
    samples = [random_labels(run, grader.question, set(shared)) for run in runs]
    if not all(sample.passed for sample in samples) or samples[0].by != samples[1].by:
        return None
    old, new = (votes(run, grader) for run in runs)
    judges = [judge for judge in old if judge in new]
    judged = [
        list(zip(*(_means(side[judge], scenarios) for judge in judges), strict=True)) for side in (old, new)
    ]
    labels = [
        _means({key: float(passed) for key, passed in one.passed.items()}, scenarios) for one in samples
    ]
    try:
        return LabelledChange(corrected_change(*judged, *labels), samples[0].by)
    except NotEstimable:
        return None


def _means(scores: dict[Key, float], scenarios: list[str]) -> list[float | None]:
    own = by_scenario(scores.values(), [name for name, _ in scores])
    return [fmean(own[name]) if name in own else None for name in scenarios]
