from collections import Counter

import pytest

from tests.labelled import RUN, store, trace
from tide_lab import TideError
from tide_lab.labelling.sampling import draw
from tide_lab.records.faults import Fault


def numbers(drawn):
    return sorted(int(item.scenario[1:]) for item in drawn.items)


def test_the_same_call_finds_the_same_set_and_a_larger_one_holds_it(lab):
    drawn = lab.draw(run := store(lab), 5)
    assert (drawn.method, drawn.frame, {item.chance for item in drawn.items}) == ("random", 20, {0.25})
    assert lab.draw(RUN, 5) == drawn and len(lab.label_sets()) == 1
    assert set(numbers(drawn)) < set(numbers(lab.draw(run, 9)))
    assert numbers(lab.draw(run, 5, seed=1)) != numbers(drawn)
    assert {item.chance for item in lab.draw(run, 500).items} == {1}


@pytest.mark.parametrize("by", [None, "topic", "verdict"])
def test_each_trace_is_drawn_as_often_as_its_recorded_chance(lab, by):
    run, times = store(lab), 600
    items = [item for seed in range(times) for item in draw(run, 6, by=by, seed=seed).items]
    counts = Counter((item.scenario, item.chance) for item in items)
    assert len(counts) == 20
    assert max(abs(count / times - chance) for (_, chance), count in counts.items()) < 0.07


def test_a_small_stratum_gives_all_it_has(lab):
    drawn = lab.draw(store(lab), 14, by="topic")
    assert (drawn.method, drawn.by) == ("stratified", "topic")
    assert Counter((x.stratum, x.chance) for x in drawn.items) == {("bills", 1): 5, ("food", 0.6): 9}
    assert len({x.stratum for x in drawn.items[:5]}) == len({x.stratum for x in drawn.items[-7:]}) == 2


def test_sets_that_cannot_test_a_judge_say_how_they_were_drawn(lab):
    drawn = lab.draw(run := store(lab), by="disagreement")
    assert numbers(drawn) == [n for n in range(20) if (n % 3 == 0) != (n % 4 == 0)]
    assert (drawn.method, drawn.frame) == ("disagreement", 8)
    picked = lab.draw(run, only=lab.explore(run, where={"topic": "bills"}).selection)
    assert (picked.method, numbers(picked)) == ("picked", [0, 1, 2, 3, 4])


def test_a_trace_cut_short_by_an_outage_is_not_in_the_frame(lab):
    faults = [Fault(kind="outage", detail=""), Fault(kind="refusal", detail=""), None]
    drawn = lab.draw(store(lab, [trace(n, fault=fault) for n, fault in enumerate(faults)]))
    assert (numbers(drawn), drawn.frame) == ([1, 2], 2)


def test_a_set_is_shared_evenly_with_the_overlap_asked_for(lab, cli):
    store(lab)
    result = cli(
        "labels", "draw", RUN, "--among", "ana, ben,cy", "--overlap", 0.25, "--name", "spring", "--json"
    )
    assert result.json["left"] == {"ana": 10, "ben": 10, "cy": 10}
    assert Counter(len(x.labellers) for x in lab.workspace.labels.sets()["spring"].items) == {3: 5, 1: 15}
    assert "spring: 20 of 20 traces" in cli("labels", "sets").out
    assert cli("labels", "sets", "--json").json == [result.json]


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"sample": 0}, "1 trace or more"),
        ({"by": "topics"}, "did you mean 'topic'"),
        ({"by": "topic", "sample": 1}, "has 2 values"),
        ({"by": "verdict"}, "needs the judge's verdicts"),
        ({"only": ["s99"]}, "no trace of 's99'"),
        ({"among": ["ana"], "overlap": 20}, "from 0 to 1"),
        ({"name": RUN}, "the name of a run"),
        ({"name": "taken"}, "drawn in another way"),
    ],
)
def test_a_draw_that_cannot_be_made_says_why(lab, how, words):
    lab.draw(run := store(lab, judged=False), 3, name="taken")
    with pytest.raises(TideError, match=words):
        lab.draw(run, **how)
