"""The corrections and the anytime-valid test, on real judges and people: python -m tests.benchmarks.real_judges [DRAWS]

Each draw resamples AgentProcessBench's 200 tasks. The truth is what people said of all 200.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import tide_lab as tl
from tide_lab.judging.certification.gate import outlook
from tide_lab.records.standing import Gate, Pair

VERDICTS = Path(__file__).resolve().parents[3] / "shared/data/labels/agentprocessbench/verdicts.csv"


def load(path=VERDICTS):
    """People's labels by (policy, task), and the judges' by (policy, task, judge), the best judge first."""
    table = pd.read_csv(path).sort_values(["policy", "task"])
    judges = table.loc[:, "human":].columns[1:]
    best = table[judges].eq(table.human, axis=0).mean().sort_values(ascending=False, kind="stable").index
    shape = table.policy.nunique(), table.task.nunique()
    return table.human.to_numpy(float).reshape(shape), table[best].to_numpy(float).reshape(*shape, -1)


def change(human, judge, pair, draws, labelled=50, seed=0):
    """How often the corrected change holds people's, its mean width, and that of the labels alone."""
    random, (old, new), found = np.random.default_rng(seed), pair, []
    truth = human[new].mean() - human[old].mean()
    for _ in range(draws):
        tasks = random.integers(human.shape[1], size=human.shape[1])
        labels = np.where(np.arange(len(tasks)) < labelled, human[[old, new]][:, tasks], np.nan)
        corrected = tl.stats.corrected_change(judge[old, tasks], judge[new, tasks], *labels)
        alone = tl.stats.paired(*labels[:, :labelled])
        found.append(
            [corrected.low <= truth <= corrected.high, corrected.high - corrected.low, alone.high - alone.low]
        )
    return np.mean(found, axis=0)


def rate(human, votes, size, draws, labelled=100, seed=0):
    """The same for one policy's corrected rate, in a run of `size` traces."""
    random, found = np.random.default_rng(seed), []
    for _ in range(draws):
        tasks = random.integers(len(human), size=size)
        sample, rest = tasks[:labelled], tasks[labelled:]
        corrected = tl.stats.corrected_rate(human[sample], votes[sample], votes[rest], "random")
        alone = tl.stats.rate(human[sample])
        found.append(
            [
                corrected.low <= human.mean() <= corrected.high,
                corrected.high - corrected.low,
                alone.high - alone.low,
            ]
        )
    return np.mean(found, axis=0)


def peeking(chances, draws, gain=0.0, scenarios=50, repeats=10, seed=0):
    """How often a look after each repeat finds a difference: by the anytime-valid test, and by the fixed one."""
    random, found = np.random.default_rng(seed), []
    for _ in range(draws):
        own = random.choice(chances, scenarios)[:, None]
        before, after = (random.random((scenarios, repeats)) < own + extra for extra in (0, gain))
        looks = (
            tl.stats.paired(before[:, :k].mean(axis=1), after[:, :k].mean(axis=1))
            for k in range(1, repeats + 1)
        )
        # The anytime-valid p-value is the lowest over all looks so far.
        found.append(
            [tl.stats.anytime(before, after).p_value < 0.05, any(look.p_value < 0.05 for look in looks)]
        )
    return np.mean(found, axis=0)


def written_off(accuracy, labels, draws, seed=0):
    """How often a judge of this TPR is told that more labels will not help."""
    hits = np.random.default_rng(seed).binomial(labels, accuracy, draws)
    told = {}
    for count in set(hits):
        dev = [Pair(hash="", scenario=str(n), human=True, judge=n < count) for n in range(labels)]
        told[count] = outlook(dev, "pass", labels, Gate()).hopeless
    return np.mean([told[count] for count in hits])


def main(draws):
    human, judges = load()
    pairs = list(combinations(range(len(human)), 2))
    row = "| {} | {:.1%} | {:.1%} | {:.1f} | {:.1f} | {} |".format

    def show(name, cells):
        held, width, alone = np.array(cells).T
        print(
            row(name, held.min(), held.mean(), width.mean() * 100, alone.mean() * 100, (width > alone).sum()),
            flush=True,
        )

    print("| | Held, worst cell | Held, mean | Width | Labels alone | Cells wider than labels alone |")
    show(
        "A change, each of the five best judges",
        [change(human, judges[..., j], pair, draws) for j in range(5) for pair in pairs],
    )
    show("A change, their votes", [change(human, judges[..., :5], pair, draws) for pair in pairs])
    show("A change, the worst judge", [change(human, judges[..., -1], pair, draws) for pair in pairs])
    for name, best, size in (
        ("the five best", 5, 1000),
        ("the five best", 5, 200),
        ("the best", 1, 1000),
        ("all 20", 20, 1000),
    ):
        cells = [
            rate(people, votes[:, :best], size, draws) for people, votes in zip(human, judges, strict=True)
        ]
        show(f"A rate of {size:,} traces, {name}", cells)
    # A task's chance of passing is the share of the five policies that people passed.
    for name, gain in (("an unchanged system", 0), ("a gain of up to 10 points", 0.1)):
        print(
            "Ten looks at {}: anytime-valid {:.1%}, fixed test {:.1%}".format(
                name, *peeking(human.mean(axis=0), draws, gain)
            )
        )
    for accuracy in (0.6, 0.82, 0.85, 0.9):
        share = written_off(accuracy, 20, draws)
        print(f"A judge with a TPR of {accuracy:.0%} and 20 dev labels is written off: {share:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
