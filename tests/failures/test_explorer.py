import pytest

from tests.labelled import RUN, do, sent, store, trace
from tide_lab import TideError
from tide_lab.failures.explorer import widget as module


def numbers(explorer):
    return [int(name[1:]) for name in explorer.selection.scenario]


def test_values_of_a_facet_add_up_and_facets_narrow(lab):
    explorer = lab.explore(store(lab), where={"grade": "fail"})
    assert numbers(explorer) == [0, 3, 6, 9, 12, 15, 18]
    do(explorer, "pick", facet="check", value="figure_grounding")
    assert numbers(explorer) == [0, 12]
    do(explorer, "pick", facet="grade", value="pass")
    assert numbers(explorer) == [0, 4, 8, 12, 16]
    do(explorer, "clear")
    assert explorer.selection.drop(columns=["label", "failure_types"]).equals(lab.runs[RUN].table)


def test_a_cell_of_the_heat_map_picks_its_traces_and_lets_them_go(lab):
    explorer = lab.explore(store(lab))
    assert "bills, calm: 1 of 3 fall short (33%, 95% interval 6% to 79%)" in explorer.heat
    do(explorer, "cell", row="bills", column="calm")
    assert numbers(explorer) == [0, 2, 4]
    do(explorer, "cell", row="bills", column="calm")
    assert len(numbers(explorer)) == 20


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("BANK7X", [7]),
        ("$977 bank1", [12, 16]),
        ('"answer 1:"', [1]),
        ("CAFÉ (", [20]),
        ("secret prompt", []),
        ("steps", []),
    ],
)
def test_search_reads_the_conversation_and_tools_but_not_the_files_keys(lab, text, found):
    odd = trace(20)
    odd.tool_calls[0].output = '{"shop": "Caf\\u00e9 (north)"}'
    assert numbers(lab.explore(store(lab, [*map(trace, range(20)), odd]), search=text)) == found


def test_labels_and_failure_types_given_meanwhile_are_found(lab):
    explorer = lab.explore(run := store(lab))
    for name, verdict in (("s2", "fail"), ("s5", "pass")):
        labeller = lab.label(run, only=[name], question="stale data", labeller="ana")
        do(labeller, "give", verdict=verdict, note="yesterday's balance")
    do(lab.label(run, only=["s2"], labeller="ana"), "give", verdict="fail")
    do(explorer, "search", text="yesterday")
    assert numbers(explorer) == [2, 5]
    do(explorer, "pick", facet="failure_type", value="stale data")
    assert explorer.selection[["label", "failure_types"]].to_numpy().tolist() == [["fail", ["stale data"]]]
    assert "Failure type: stale data" in explorer.reading


def test_a_large_run_is_sent_a_page_at_a_time_and_checked_between_keys(lab, monkeypatch):
    monkeypatch.setattr(module, "_AT_OPENING", 0)
    explorer = lab.explore(store(lab, [trace(number) for number in range(120)], judged=False))
    assert explorer.state["checking"] and "No score" in explorer.head
    assert "Question 49?" in sent(explorer) and "Question 50?" not in sent(explorer)
    assert "Answer 0:" in sent(explorer) and "Answer 1:" not in sent(explorer)
    do(explorer, "move", by=50)
    assert "Answer 50:" in explorer.reading and "Question 99?" in explorer.rows
    do(explorer, "pick", facet="check", value="figure_grounding")
    assert len(explorer.selection) == 30 and not explorer.state["checking"]
    assert "<b>30</b> of 120" in explorer.chips


def test_an_unknown_filter_names_the_nearest(lab):
    run = store(lab)
    with pytest.raises(TideError, match="did you mean 'topic'"):
        lab.explore(run, where={"topics": "bills"})
    with pytest.raises(TideError, match="did you mean 'fail'"):
        lab.explore(run, where={"grade": "failed"})


def test_a_run_with_no_traces_opens(lab):
    explorer = lab.explore(store(lab, [], judged=False))
    assert do(explorer, "heat") == do(explorer, "move", by=1) == ""
    assert explorer.selection.empty and "No trace matches" in explorer.reading
