"""How often the nightly gate cries wolf, and how soon it catches a break: python -m tests.benchmarks.gate [DRAWS]

A suite has 100 scenarios: 65 steady, 20 flaky and 15 that never pass. Tripwires are not simulated. False alarms are
counted over 60 nights in which nobody pins again: how many begin, and how many nights they fill.
"""

import sys
from copy import deepcopy

import numpy as np

from tide_lab.stats import gate
from tide_lab.stats.evidence import History
from tide_lab.suites.nightly_config import NightlyConfig

CONFIG = NightlyConfig()
SUITES = {  # the range of a steady scenario's chance of passing, and of a flaky one's
    "100%; 20% to 80%": ((1, 1), (0.2, 0.8)),
    "100%; 0% to 100%": ((1, 1), (0, 1)),
    "95% to 100%; 20% to 80%": ((0.95, 1), (0.2, 0.8)),
    "95%; 20% to 80%": ((0.95, 0.95), (0.2, 0.8)),
}


class Nights:
    """The job's decisions on one baseline. `outright` is what one night's rules alone would have done."""

    def __init__(self, random, chances):
        self.standard = (
            (random.random((len(chances), CONFIG.repeats)) < chances[:, None]).astype(int).tolist()
        )
        self.counts, self.alarms, self.fallen = [], [], []

    def night(self, random, chances):
        """Whether it alarms and how many runs it takes; then the same for one night's rules alone."""
        passes = np.sum(self.standard, axis=1)
        history = History(np.column_stack([passes, CONFIG.repeats - passes]), self.counts, self.alarms)
        scores = (random.random(len(chances)) < chances).astype(int).tolist()
        suspects = [row for row, score in enumerate(scores) if gate.suspect(self.standard[row], score)]
        again = {
            row: random.random(CONFIG.reruns) < chances[row]
            for row in sorted({*suspects, *history.ask_again(scores, self.fallen)})
        }
        counts = np.column_stack([scores, np.subtract(1, scores)]).astype(float)
        for row, tries in again.items():
            counts[row] += tries.sum(), (~tries).sum()
        broken = [row for row in suspects if gate.confirmed(self.standard[row], again[row])]
        self.fallen = history.fallen(counts, CONFIG.drop_odds, self.fallen)
        self.counts.append(counts)
        self.alarms.append(bool(broken or self.fallen))
        outright = bool(broken) or gate.drop_p_value(self.standard, scores) < CONFIG.drop_p
        runs = [len(scores) + CONFIG.reruns * len(rows) for rows in (again, suspects)]
        return outright or bool(self.fallen), runs[0], outright, runs[1]

    def caught(self, random, chances, within):
        branch = deepcopy(self)
        return np.any([branch.night(random, chances)[::2] for _ in range(within)], axis=0)


def simulate(steady, flaky, draws, seed=0):
    """Each figure is a pair: for the gate, and for one night's rules alone. A break comes after 30 quiet nights."""
    random, found = np.random.default_rng(seed), []
    for _ in range(draws):
        chances = np.concatenate(
            [[0.95], random.uniform(*steady, 64), random.uniform(*flaky, 20), np.zeros(15)]
        )
        nights, one, ten, three = Nights(random, chances), chances.copy(), chances.copy(), chances.copy()
        one[0], three[1:4] = 0.5, 0
        ten[random.choice(np.flatnonzero(chances >= 0.2), 10, replace=False)] -= 0.2
        quiet = [nights.night(random, chances) for _ in range(30)]
        caught = [nights.caught(random, *case) for case in ((one, 7), (ten, 7), (three, 1))]
        quiet += [nights.night(random, chances) for _ in range(30)]
        alarms = np.array(quiet)[:, ::2]
        begun = (np.diff(alarms, axis=0, prepend=0) > 0).sum(axis=0)
        found.append([*caught, begun, alarms.sum(axis=0), np.mean(quiet, axis=0)[1::2]])
    return dict(
        zip(("one", "ten", "three", "false alarms", "nights", "runs"), np.mean(found, axis=0), strict=True)
    )


if __name__ == "__main__":
    print("In brackets: one night's rules alone.")
    print(
        "| Steady; flaky | One from 95% to 50% | Ten fall 20 points | Three break | False alarms | Nights | More runs |"
    )
    for name, ranges in SUITES.items():
        found = simulate(*ranges, int(sys.argv[1]) if sys.argv[1:] else 300)
        cells = ["{:.0%} ({:.0%})".format(*found[case]) for case in ("one", "ten", "three")]
        cells += ["{:.2f} ({:.2f})".format(*found[case]) for case in ("false alarms", "nights")]
        cells += [f"{np.divide(*found['runs']) - 1:.1%}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
