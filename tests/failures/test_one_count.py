"""Every page and widget counts the same failures."""

import json
from collections import Counter

import pytest
from bs4 import BeautifulSoup

import tide_lab as tl
from tests.failures.noted import NOTES, first_round
from tests.labelled import CRITIQUE, do, store, trace
from tests.reporting.in_process import no_kernel, text_of
from tide_lab.failures.collecting import UNTYPED
from tide_lab.records.verdict import Verdict

pytestmark = pytest.mark.slow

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


def pages_of(lab, name, **parameters):
    with no_kernel():
        path = lab.report(name, **parameters)
    return BeautifulSoup(path.read_text().partition("<body>")[2], "html.parser"), text_of(path)


def chart_rows(page, title):
    specs = [json.loads(chart["data-spec"]) for chart in page.select(".chart")]
    spec = next(spec for spec in specs if title in " ".join(spec["title"]["text"]))
    return max(spec["datasets"].values(), key=len)


def test_the_pages_charts_and_tables_add_up_to_their_headings(samples):
    first, last = (in_the_table(samples, run) for run in ROUNDS)
    summary, text = pages_of(samples, "cycle_summary", before=ROUNDS[0], after=ROUNDS[1])
    assert sum(row["count"] for row in chart_rows(summary, "first round's")) == first.total()
    assert sum(row["count"] for row in chart_rows(summary, "left") if "after" in row["text"]) == last.total()
    assert sum(int(cell.text) for cell in summary.select(".remaining td.number")) == last.total()
    for row in samples.compare(*ROUNDS).failure_types().query("had > 0").itertuples():
        assert (
            f"{row.failure_type} {row.failures_before} {row.failures_after} {row.fixed} of {row.had}" in text
        )

    report, _ = pages_of(samples, "run_report", run=ROUNDS[1])
    assert {row["label"]: row["count"] for row in chart_rows(report, "made up")} == last

    tour, text = pages_of(samples, "explore_failures", run=ROUNDS[0], later=ROUNDS[1])
    table = next(table for table in tour.select("table") if "Definition" in table.text)
    rows = [[cell.text for cell in row.select("td")] for row in table.select("tbody tr")]
    assert sum(int(row[1]) for row in rows) == first.total() and int(rows[0][1]) == max(first.values())
    assert f"{first.total()} fall short" in text


def test_the_tour_uses_one_grader_and_calls_nothing_ungraded_a_pass(lab):
    run = store(lab, judged=False)
    text = pages_of(lab, "explore_failures", run=run.name, later=None)[1]
    assert "it is not known which fall short" in text and "0 fall short" not in text
    text = pages_of(lab, "explore_failures", run=store(lab, name="judged").name, later=None, grader="checks")[
        1
    ]
    assert "5 fall short" in text and CRITIQUE not in text and "the judge '" not in text.lower()
