"""The corrected change, the anytime-valid test, and both on real judges."""

import numpy as np
import pytest

import tide_lab as tl
from tests.benchmarks import real_judges

NAN = float("nan")


@pytest.fixture(scope="module")
def real(shared):
    return real_judges.load(shared / "labels/agentprocessbench/verdicts.csv")


def test_labels_overrule_a_judge_that_flatters_the_new_system():
    people = np.arange(200) % 2
    labels = np.where(np.arange(200) < 60, people, NAN)
    found = tl.stats.corrected_change(people, np.ones(200), labels, labels)
    assert (found.raw, found.verdict) == (0.5, "noise") and found.low < 0 < found.high < 0.1


def test_with_every_label_it_is_peoples_difference():
    before, after, judge = [0, 0, 1, 1] * 10, [1, 0, 1, 1] * 10, [1, 0] * 20
    found = tl.stats.corrected_change(judge, judge[::-1], before, after)
    assert (found.estimate, found.verdict) == (pytest.approx(0.25), "better")


@pytest.mark.parametrize(
    ("human", "words"),
    [
        ([NAN, None, NAN], "label a random sample"),
        ([1, 0], "rows"),
        ([1, 0, "yes"], "'yes'"),
        ([1, 0, 2], "2"),
    ],
)
def test_bad_input_is_named(human, words):
    with pytest.raises(tl.stats.NotEstimable, match=words):
        tl.stats.corrected_change([1, 0, 1], [1, 1, 1], [1, 0, 1], human)


@pytest.mark.slow
def test_on_real_judges_the_change_and_the_rate_hold(real):
    human, judges = real
    held, width, alone = real_judges.change(human, judges[..., 4], (0, 4), 500)
    assert held >= 0.93 and width <= alone
    held, width, _ = real_judges.rate(human[0], judges[0, :, :5], 1000, 300)
    assert held >= 0.93 and width < 0.17


@pytest.mark.slow
def test_looking_after_every_repeat_raises_few_false_alarms_and_finds_a_gain():
    assert real_judges.peeking([0.2, 0.5, 0.8], 200)[0] <= 0.05
    assert real_judges.peeking([0.2, 0.5, 0.8], 30, gain=0.2)[0] >= 0.9


def test_a_judge_that_truly_passes_is_rarely_written_off():
    assert real_judges.written_off(0.85, 20, 2000) < 0.05 < 0.4 < real_judges.written_off(0.6, 20, 2000)
