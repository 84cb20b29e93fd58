"""Whether a judge's record meets the gate, and how likely a test is to."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from tide_lab.records.standing import Gate, Pair
from tide_lab.stats.rates import Rate, rate, wilson

CLASSES = {"pass": "TPR", "fail": "TNR"}
_AIM = 0.9  # for each class, which is about 80% for both
_HOPELESS = (
    0.05  # a judge is told to give up only when dev leaves it less chance than this of meeting the gate
)
_MOST = 500  # test labels of one class; a judge that needs more needs tuning instead


def hit_rates(pairs: Sequence[Pair]) -> dict[str, Rate | None]:
    """TPR under "pass" and TNR under "fail". Labels on one scenario do not count as independent."""
    rates: dict[str, Rate | None] = {}
    for word in CLASSES:
        own = [pair for pair in pairs if pair.human == (word == "pass")]
        rates[word] = rate([p.judge == p.human for p in own], [p.scenario for p in own]) if own else None
    return rates


def floor(gate: Gate, word: str) -> float:
    return gate.tpr if word == "pass" else gate.tnr


def shortfalls(pairs: Sequence[Pair], gate: Gate) -> list[str]:
    found = []
    for word, measured in hit_rates(pairs).items():
        if measured is None:
            found.append(f"no trace is labelled {word}")
        elif measured.estimate < floor(gate, word):
            found.append(f"{CLASSES[word]} is {measured.estimate:.1%}, under {floor(gate, word):.0%}")
        elif measured.low < gate.lower_bound:
            found.append(
                f"the lower bound of {CLASSES[word]} is {measured.low:.1%}, under {gate.lower_bound:.0%}"
            )
    return found


@dataclass(frozen=True)
class PassChance:
    """For one class of label."""

    have: int  # scenarios with such a label in the test split
    chance: float
    more: int | None  # None: no number of labels would do, if its true rate is what dev suggests
    meets: float = 1  # the chance that the judge's true rate reaches the gate
    more_if_met: int | None = None  # the labels that it needs if so

    @property
    def hopeless(self) -> bool:
        return self.meets < _HOPELESS


def outlook(dev: Sequence[Pair], word: str, have: int, gate: Gate) -> PassChance:
    """The judge's true rate is as uncertain as its dev results leave it (Jeffreys' prior), so hits are beta-binomial.

    `more` is the fewest labels that give a 90% chance at that rate's mean. `more_if_met` takes its mean above
    the gate, since a few dev labels often put a good judge under it.
    """
    from scipy.stats import beta, betabinom, binom

    hits = [pair.judge == pair.human for pair in dev if pair.human == (word == "pass")]
    a, b = sum(hits) + 0.5, len(hits) - sum(hits) + 0.5

    def fewest_hits(n: int) -> int:
        enough = range(ceil(floor(gate, word) * n - 1e-9), n + 1)
        return next((k for k in enough if wilson(k / n, n)[0] >= gate.lower_bound), n + 1)

    chance = float(betabinom.sf(fewest_hits(have) - 1, have, a, b)) if have else 0.0
    sizes = range(max(have, 1), max(have, _MOST) + 1)
    needed, bar = [fewest_hits(n) - 1 for n in sizes], max(floor(gate, word), gate.lower_bound)
    meets = float(beta.sf(bar, a, b))

    def more(true: float) -> int | None:
        odds = binom.sf(needed, sizes, true)
        return next((n - have for n, p in zip(sizes, odds, strict=True) if p >= _AIM), None)

    mean = a / (a + b)
    if_met = more(mean * beta.sf(bar, a + 1, b) / meets) if meets >= _HOPELESS else None
    return PassChance(have, chance, more(mean), meets, if_met)
