"""How many money figures are explained as written, and how many still are once they have been made wrong.

python -m tests.benchmarks.grounding [TRACE_FILE …]
"""

import random
import sys
import time
from pathlib import Path

from tide_lab.checking.checker import Checker
from tide_lab.checking.money.grounding.figures import find_figures

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "traces"
FILES = [DATA / "tau-bench/gpt-4o-airline.json", DATA / "tau2-bench/airline_claude-sonnet-4-5.json"]


def shifted(figure, rng, decimals):
    """The figure moved by 3 to 30%, up or down; None where rounding brings it back, as it does for $0."""
    value = round(abs(figure.value) * (1 + rng.choice((-1, 1)) * rng.uniform(0.03, 0.3)), decimals)
    return None if value == abs(figure.value) else f"${value:,.{decimals}f}"


def explained_after(trace, changes):
    """Rewrites some figures, and says of each whether it is still explained."""
    turns, places = list(trace.turns), set()
    for index in {figure.turn for figure, _ in changes}:
        old, new, reached = turns[index].answer, "", 0
        for figure, text in changes:
            if figure.turn == index:
                new += old[reached : figure.start]
                places.add((index, len(new) + len(text)))
                new, reached = new + text, figure.end
        turns[index] = turns[index].model_copy(update={"answer": new + old[reached:]})
    figures = find_figures(trace.model_copy(update={"turns": turns}))
    return [figure.grounded for figure in figures if (figure.turn, figure.end) in places]


def as_written(traces):
    return [figure.grounded for trace in traces for figure in find_figures(trace)]


def after_shift(traces, together, decimals, seeds=(0,)):
    outcomes = []
    for rng in map(random.Random, seeds):
        for trace in traces:
            changes = [(f, text) for f in find_figures(trace) if (text := shifted(f, rng, decimals))]
            for group in [changes] if together else [[change] for change in changes]:
                outcomes += explained_after(trace, group)
    return outcomes


def share(outcomes):
    return sum(outcomes) / len(outcomes)


def main(paths):
    from tide_lab.exchange.importing import read_traces

    print("| Traces | Figures | As written | All, cents | All, dollars | One, cents | One, dollars | Time |")
    print("|---|---|---|---|---|---|---|---|")
    for path in paths:
        traces = list(read_traces(path))
        checker = Checker(None, everything=True)
        checker.check(traces[0])  # leaves imports out of the time
        started = time.perf_counter()
        for trace in traces:
            checker.check(trace)
        each = (time.perf_counter() - started) / len(traces)
        written = as_written(traces)
        shifts = [
            after_shift(traces, all_, decimals, range(5)) for all_ in (True, False) for decimals in (2, 0)
        ]
        rates = " | ".join(f"{share(outcomes):.1%}" for outcomes in [written, *shifts])
        print(f"| {path.parent.name} | {len(written):,} | {rates} | {each * 1000:.1f} ms a trace |")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or FILES)
