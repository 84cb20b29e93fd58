"""Statistics as pure functions: arrays in, small result objects out."""

from tide_lab.stats.change import CorrectedChange, corrected_change, labels_needed
from tide_lab.stats.correction import Corrected, corrected_rate
from tide_lab.stats.inputs import NotEstimable
from tide_lab.stats.judge_agreement import Agreement, agreement
from tide_lab.stats.multiple import holm
from tide_lab.stats.ordinal import WeightedKappa, weighted_kappa
from tide_lab.stats.paired import Paired, paired, paired_repeats
from tide_lab.stats.planning import power, scenarios_needed, smallest_change
from tide_lab.stats.rates import Rate, rate
from tide_lab.stats.repeats import Noise, noise, pass_k
from tide_lab.stats.sequential import anytime

__all__ = [
    "Agreement",
    "Corrected",
    "CorrectedChange",
    "Noise",
    "NotEstimable",
    "Paired",
    "Rate",
    "WeightedKappa",
    "agreement",
    "anytime",
    "corrected_change",
    "corrected_rate",
    "holm",
    "labels_needed",
    "noise",
    "paired",
    "paired_repeats",
    "pass_k",
    "power",
    "rate",
    "scenarios_needed",
    "smallest_change",
    "weighted_kappa",
]
