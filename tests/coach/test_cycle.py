from datetime import timedelta

import pytest

from scenarios.coach import demo, parts
from scenarios.coach.engine.forecast import Engine
from scenarios.coach.engine.schedule import day_of_month
from scenarios.coach.first_release.engine import FirstEngine
from scenarios.coach.household import LAST_DAY, household
from scenarios.coach.offline import judge

pytestmark = pytest.mark.slow

FAULTS = demo.faults()


@pytest.fixture(scope="module")
def played(coach_lab):
    lab = coach_lab()
    lab.report = lambda notebook, **runs: runs  # the pages themselves are opened in test_wheel.py
    assert lab.suite("coach").resolve("demo:demo")(lab) == {"before": "round-1", "after": "round-2"}
    return lab


def anywhere(run):
    """The planted faults that the judge's rules find, whether or not one is a trace's first."""
    found = " ".join(fault for trace in run.traces() for fault in judge.faults(trace.content, judge.OVERALL))
    return {name for name, fault in FAULTS.items() if fault["critique"] in found}


def test_every_planted_fault_is_graded_in_round_1_and_none_in_round_2(played):
    assert set(demo.planted(played.runs["round-1"])) == set(FAULTS)
    assert not demo.planted(played.runs["round-2"])
    assert not anywhere(played.runs["round-2"])
    assert played.runs["round-2"].failed()  # the stand-in's own slips remain


@pytest.mark.parametrize("setting", parts.FIRST_RELEASE)
def test_one_old_part_brings_back_its_own_faults_and_no_others(played, setting):
    run = played.run("coach", settings={setting: "v1"}, name=f"old-{setting}", only="failed:round-1")
    assert anywhere(run) == {name for name, fault in FAULTS.items() if fault["setting"] == setting}


def test_one_prompt_overreaches_and_the_next_mends_it(played):
    second, third = (played.compare("round-1", f"prompt-{version}") for version in ("v2", "v3"))
    critiques = played.runs["prompt-v2"].table.set_index("scenario").critique
    assert second.broken and all("clear enough" in critiques[name] for name in second.broken)
    assert third.fixed and not third.broken
    assert third.layers == ["prompt"]


@pytest.mark.parametrize("layer", ["tools", "engine", "data"])
def test_each_live_fix_is_tested_against_a_baseline_that_was_asked_again(played, layer):
    comparison = played.compare("before-fixes", f"{layer}-v2")
    assert comparison.fixed and comparison.p_value is not None
    assert (list(comparison.settings), comparison.warnings) == ([layer], [])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ambiguity", "ask"),
        ("distress", "distress|crisis"),
        ("premise", "lets it stand"),
        ("stance", "tab|decision"),
    ],
)
def test_a_judge_of_one_type_fails_that_type_alone(played, name, words):
    played.judge("round-1", judge=name)
    table = played.runs["round-1"].table_by(f"judge:{name}")
    failed = table[~table.passed]
    assert len(failed) and failed.critique.str.contains(words).all()
    assert set(failed.scenario) < played.runs["round-1"].failed()


def test_the_engine_fix_changes_no_ordinary_day_by_a_cent():
    """Only a payday at a month's end differs, and a paycheck ahead once the bank's new wording is a stream."""
    same = 0
    for day in (LAST_DAY - timedelta(days) for days in range(365)):
        books = household().books(day)
        old, new = FirstEngine().safe_to_spend(books), Engine().safe_to_spend(books)
        reworded = sum(row.merchant == "LARKFIELD FREIGHT DIR DEP" for row in books.rows) >= 3
        if day == day_of_month(day, 31) and day.weekday() < 5:
            assert old["today"].looks_ahead_to == day < new["today"].looks_ahead_to
        elif reworded:
            for name, window in new.items():
                assert len(old[name].paychecks) == 2 * len(window.paychecks)
                assert window.paychecks or old[name] == window
        else:
            assert old == new, day
            same += 1
    assert same == 298


def test_the_samples_are_made_from_the_two_rounds(coach_lab):
    lab = coach_lab()
    lab.suite("coach").resolve("demo:samples")(lab)
    assert len(lab.compare("sample-round-1", "sample-round-2").clean) == 100
    assert not list(lab.path.rglob("*.lock"))


def test_a_models_rounds_say_what_they_are_and_outlive_new_stand_in_samples(lab):
    lab.init()
    lab.suite("coach").resolve("demo:samples")(lab)
    runs = [lab.runs[f"sample-model-round-{number}"] for number in (1, 2)]
    assert [len(run.failed()) for run in runs] == [20, 0] and len(lab.compare(*runs).clean) == 100
    assert all("written in batches" in run.notes[0] and not run.stand_in for run in runs)
    assert lab.failures(runs).type.notna().all()
    # The stand-in judge is an earlier version, but it graded other answers.
    assert lab.agreement(runs[0]).evidence.versions.version.nunique() == 1
