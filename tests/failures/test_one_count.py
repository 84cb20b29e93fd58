"""Every page and widget counts the same failures."""

from collections import Counter

import pytest
from bs4 import BeautifulSoup

import tide_lab as tl
from tests.failures.noted import NOTES, first_round
from tests.labelled import do, store, trace
from tide_lab.failures.collecting import UNTYPED
from tide_lab.records.verdict import Verdict

ROUNDS = ["sample-round-1", "sample-round-2"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    lab = tl.Lab(tmp_path_factory.mktemp("samples"))
    lab.init()
    return lab


def in_the_table(lab, run):
    return Counter(lab.failures(run).type.fillna(UNTYPED))


def in_the_namer(namer):
    rows = BeautifulSoup(namer.kinds, "html.parser").select(".row")
    sizes = {row.b.text: int(row.select_one(".quiet").contents[0]) for row in rows}
    return +Counter({UNTYPED if name == "New" else name: size for name, size in sizes.items()})


def in_the_explorer(explorer):
    bars = BeautifulSoup(explorer.bars, "html.parser").select("[data-facet=failure_type]")
    return Counter({bar["data-value"]: int(bar.select_one(".quiet").text) for bar in bars})


@pytest.mark.slow
@pytest.mark.parametrize("side", [0, 1])
def test_the_widgets_the_study_the_summary_and_the_comparison_agree(samples, side):
    run, column = ROUNDS[side], ("before", "after")[side]
    expected = in_the_table(samples, run)
    assert expected.total() == len(samples.runs[run].failed())
    assert in_the_namer(samples.name_failures(run)) == in_the_explorer(samples.explore(run)) == expected
    chart = samples.failure_types(ROUNDS).counts(run)
    assert dict(zip(chart.label, chart["count"], strict=True)) == expected
    assert samples.failure_types(run).counts(most=3)["count"].sum() == expected.total()

    del expected[UNTYPED]
    summary = tl.story.CycleStory(*(samples.runs[name] for name in ROUNDS), None).types.set_index("type")
    comparison = samples.compare(*ROUNDS).failure_types().set_index("failure_type")
    assert (
        +Counter(summary[column].to_dict())
        == +Counter(comparison[f"failures_{column}"].to_dict())
        == expected
    )
    assert list(comparison.change * comparison.read) == pytest.approx(
        list(comparison.failures_after - comparison.failures_before)
    )


def test_the_same_answer_in_three_repeats_is_three_failures_everywhere(lab):
    traces = [trace(0, repeat=repeat) for repeat in range(3)]
    lab.workspace.verdicts.add(
        Verdict(hash=traces[0].hash, judge="f" * 16, passed=False, critique=NOTES["rude"][0])
    )
    run = store(lab, traces)
    do(namer := lab.name_failures(run), "file", name="Rude")
    assert in_the_table(lab, run) == in_the_namer(namer) == in_the_explorer(lab.explore(run)) == {"Rude": 3}


def test_what_only_a_label_fails_is_listed_and_can_be_filed_but_is_not_counted(lab):
    run = first_round(lab)
    do(lab.label(run, only=["s7"], labeller="ana"), "give", verdict="fail", note="Far too long")
    namer = lab.name_failures(run)
    assert in_the_namer(namer).total() == len(lab.failures(run)) == 6 and "+1 that only a label" in namer.head
    assert any("fail 1 more trace" in note for note in lab.failure_types(run).notes)
    do(namer, "move", to=6)
    do(namer, "file", name="Wordy")
    assert list(lab.failures(run, grader="labels").type) == ["Wordy"]
    assert "Wordy" not in in_the_explorer(lab.explore(run))
