"""The change that people would have seen between two runs, from a judge's verdicts and a sample of labels."""

from dataclasses import dataclass
from math import ceil, sqrt
from statistics import NormalDist
from typing import Any

from tide_lab.stats.inputs import NotEstimable
from tide_lab.stats.paired import Change
from tide_lab.stats.rates import Z
from tide_lab.stats.votes import Array, scores_of, vote_weights

_FEWEST_TO_SETTLE = 20  # scenarios; people rarely confirm a change on fewer
_PRIOR_LABELS = 10  # the judge's weight is shrunk as if so many more labels had shown it to be useless


@dataclass(frozen=True)
class CorrectedChange(Change):
    """The change by people's labels: `estimate`, with a 95% interval from `low` to `high`.

    Attributes:
        raw: The change by the judge alone; with several judges, by the first.
        labelled: How many scenarios have a label before, and after.
        weight: How far the judge was trusted. At 0, the result is that of the labels alone.
    """

    raw: float
    labelled: tuple[int, int]
    scenarios: int
    weight: float

    @property
    def estimate(self) -> float:
        """The same as `difference`."""
        return self.difference


def corrected_change(
    judge_before: Any, judge_after: Any, human_before: Any, human_after: Any
) -> CorrectedChange:
    """Corrects the judge's change by its errors on each run: PPI++ (Angelopoulos et al. 2023) on paired differences.

    A judge errs differently on each system, so both runs need labels, each a simple random sample. Labels on the
    same scenarios give the narrowest interval. As in `paired`, it adds one scenario that rose and one that fell.

    Args:
        judge_before: The judge's score for each scenario, from 0 to 1. For several judges, a column each.
        judge_after: The same for the later run, in the same order.
        human_before: People's label for each scenario, and NaN or None where there is none.
        human_after: The same for the later run.
    """
    import numpy as np

    votes = [scores_of(judge_before, "judge_before"), scores_of(judge_after, "judge_after")]
    humans = [
        scores_of(human_before, "human_before", gaps=True).ravel(),
        scores_of(human_after, "human_after", gaps=True).ravel(),
    ]
    size = len(votes[0])
    if votes[0].shape != votes[1].shape or any(len(human) != size for human in humans):
        lengths = ", ".join(str(len(side)) for side in (*votes, *humans))
        raise NotEstimable(
            f"the four arguments have {lengths} rows; give each a row for every scenario, and the same judges"
        )
    known = [~np.isnan(human) for human in humans]
    labelled = int(known[0].sum()), int(known[1].sum())
    if min(labelled) < 2:
        raise NotEstimable(
            f"{labelled[0]} scenarios are labelled before and {labelled[1]} after; label a random sample of both runs"
        )
    pooled = np.concatenate(known)
    weights = vote_weights(np.concatenate(humans)[pooled], np.concatenate(votes)[pooled])
    judges = [side @ weights for side in votes]

    # The estimate is the labels' own change, plus `weight` times what the judge says that the sample missed.
    by_labels, label_terms = _sampled_change(humans, known)
    in_sample, sample_terms = _sampled_change(judges, known)
    overall, overall_terms = _sampled_change(judges, [np.ones(size, bool)] * 2)
    missed, judge_terms = overall - in_sample, overall_terms - sample_terms
    spread = judge_terms @ judge_terms
    weight = float(np.clip(-(label_terms @ judge_terms) / spread, 0, 1)) if spread > 1e-12 else 0.0
    n = min(labelled)
    weight *= n / (n + _PRIOR_LABELS)
    estimate = float(np.clip(by_labels + weight * missed, -1, 1))

    terms = label_terms + weight * judge_terms
    centre = estimate * n / (n + 2)
    error = sqrt(n**2 * float(terms @ terms) + n * (estimate - centre) ** 2 + 2 * (1 + centre**2)) / (n + 2)
    return CorrectedChange(
        difference=estimate,
        low=max(min(centre - Z * error, estimate), -1),
        high=min(max(centre + Z * error, estimate), 1),
        p_value=2 * NormalDist().cdf(-abs(centre) / error),
        raw=float(np.mean(votes[1][:, 0] - votes[0][:, 0])),
        labelled=labelled,
        scenarios=size,
        weight=weight,
    )


def _sampled_change(sides: list[Array], known: list[Array]) -> tuple[float, Array]:
    """The difference of the two samples' means, and a term a scenario whose squares sum to its variance."""
    import numpy as np

    means = [side[own].mean() for side, own in zip(sides, known, strict=True)]
    old, new = (
        np.where(own, side - mean, 0) / own.sum() for side, own, mean in zip(sides, known, means, strict=True)
    )
    return float(means[1] - means[0]), new - old


def labels_needed(before: Any, after: Any) -> int | None:
    """How many scenarios people must label in both runs to confirm the judge's change, 4 times in 5.

    It supposes that they would see the change that the judge sees. None where the judge sees none.

    Args:
        before: The judge's score for each scenario.
        after: The same for the later run, in the same order.
    """
    changes = (scores_of(after, "after") - scores_of(before, "before")).ravel()
    if abs(mean := changes.mean()) < 1e-9:
        return None
    variance = ((changes - mean) @ (changes - mean) + 2) / (len(changes) + 2)
    return max(ceil((Z + NormalDist().inv_cdf(0.8)) ** 2 * variance / mean**2), _FEWEST_TO_SETTLE)
