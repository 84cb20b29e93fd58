import pytest
from statsmodels.stats.multitest import multipletests

import tide_lab as tl
from tests.studies.studied import label, write_suite

pytestmark = pytest.mark.slow


def test_the_published_household_scores(lab, shared):
    rounds = lab.rounds(table=shared / "scores/household-published.csv")
    assert rounds.rates["median"].tolist() == pytest.approx([0.735, 0.915, 0.98])
    hint = rounds.tests.iloc[0]
    assert (hint.before, hint.after, hint.fixed, hint.scenarios) == ("request", "hint", 7, 8)
    assert len(rounds.outliers) == 2 and "GPT-6 Luna moved -91 points" in rounds.outliers[1]


def test_a_collapse_is_not_excused_by_a_wobble_and_is_named_where_it_hides_a_gain(lab):
    after = [0.0, 0.61, *[0.7] * 9]
    lines = [f"a,q{n},0.6\na,q{n},0.64\nb,q{n},{score}\nb,q{n},{score}" for n, score in enumerate(after)]
    (lab.path / "t.csv").write_text("\n".join(["round,id,score", *lines]))
    rounds = lab.rounds(table="t.csv")
    assert rounds.changes.history[:2].tolist() == ["below its earlier range", "known flaky"]
    assert "q0 moved -62 points; of the others, 9 rose and 1 fell" in repr(rounds)


def test_a_difference_that_one_test_would_call_real_is_corrected_away(lab):
    passes = {"a": 0, "b": 3, "c": 6}
    lines = [
        f"{name};q{n};{'pass' if n < count else 'fail'}" for name, count in passes.items() for n in range(10)
    ]
    (lab.path / "t.csv").write_text("\n".join(["Model;Task;Result", *lines, "c;extra;pass", "c;q0;"]))
    rounds = lab.rounds(table="t.csv")
    assert rounds.tests.p_value[1] == 2 / 2**6 and not rounds.tests.clear.any()
    assert rounds.tests.adjusted.tolist() == pytest.approx(
        multipletests(rounds.tests.p_value, method="holm")[1]
    )
    assert "1 row with a blank" in rounds.notes[0] and "extra" in rounds.notes[1]
    assert lab.rounds("a,c", table="t.csv").tests.clear.all()
    assert lab.rounds(table="t.csv", pairs="previous").tests.before.tolist() == ["a", "b"]
    (lab.path / "t.csv").write_text("round,id,score\na,1,86\n")
    with pytest.raises(tl.TideError, match="row 2, column 'score'"):
        lab.rounds(table="t.csv")


def test_slices_and_failure_types(lab, make_suite):
    write_suite(make_suite, size=60, errors=0)
    bills = list(range(0, 60, 3))
    before = lab.run("shop", name="a", settings={"skill": 1, "breaks": bills})
    after = lab.run("shop", name="b", settings={"skill": 1, "breaks": [0, 1]})
    lab.judge([before, after])
    comparison = lab.compare(before, after)
    slices = comparison.slices().set_index("value")
    assert slices.loc["bills", ["fixed", "broken"]].tolist() == [19, 0] and slices.adjusted["bills"] < 0.001
    assert slices.low["saving"] < slices.estimate["saving"] == -0.05 and slices.adjusted["saving"] == 1
    assert comparison.failure_types().empty
    label(lab, before, question="wrong")
    assert comparison.failure_types().loc[0, ["had", "fixed"]].tolist() == [20, 19]
    label(lab, after, question="wrong")
    assert comparison.failure_types().loc[0, ["read", "change"]].tolist() == pytest.approx([60, -18 / 60])
