"""Some of the benchmark's cells, at its full 5,000 draws."""

from itertools import product

import pytest

from tests.benchmarks import simulation
from tide_lab.stats import corrected_rate


@pytest.mark.parametrize("method", ["Lang–Reiczigel", "PPI++"])
def test_the_corrected_interval_holds_the_truth_in_every_cell(method):
    cells = product(simulation.RATES, simulation.ACCURACIES, simulation.LABELS, simulation.JUDGED)
    assert min(simulation.coverage(method, *cell)[0] for cell in cells) >= 0.93


@pytest.mark.parametrize("method", ["Lang–Reiczigel", "PPI++"])
def test_the_simulation_measures_the_public_function(method):
    sampling, interval = simulation.METHODS[method]
    columns = simulation.draw_labels(sampling, 0.7, 0.9, 40, 100)
    for tp, fn, fp, tn, raw, *expected in list(zip(*columns, *interval(*columns, 100), strict=True))[:20]:
        human, judge = [1] * (tp + fn) + [0] * (fp + tn), [1] * tp + [0] * fn + [1] * fp + [0] * tn
        found = corrected_rate(human, judge, [n < round(raw * 100) for n in range(100)], sampling)
        assert [found.estimate, found.low, found.high] == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(("null", "repeats"), [*zip(simulation.NULLS, (1, 3, 5), strict=True)])
def test_no_change_is_seldom_called_one(null, repeats):
    assert 0.01 < simulation.false_alarms(null, 50, repeats) <= 0.06


def test_a_mean_score_allows_for_a_zero_that_was_not_seen():
    assert simulation.fraction_coverage(".98, but one in ten is 0", 8) >= 0.93


@pytest.mark.slow
def test_unequal_repeats_are_seldom_called_a_change():
    alone, with_permutation = simulation.lopsided_alarms(0.95, 0.05, 30, 10)
    assert with_permutation <= 0.06 < alone


@pytest.mark.slow
@pytest.mark.parametrize("cell", [(0.42, 0.4, -0.2, 1), (0.7, 0.9, -0.2, 4), (0.7, 0.2, 0.1, 1, 10)])
def test_the_planner_is_within_five_points(cell):
    _, planned, simulated = simulation.planned_and_simulated(*cell)
    assert planned == pytest.approx(simulated, abs=0.05)
