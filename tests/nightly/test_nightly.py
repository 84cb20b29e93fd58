import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import tide_lab as tl
from tests.benchmarks.gate import simulate
from tests.loopback import error, message
from tide_lab.nightly import nightly
from tide_lab.nightly.job import markdown
from tide_lab.nightly.records import Night

pytestmark = pytest.mark.slow

MONDAY = datetime(2027, 1, 4, 2, 30, tzinfo=UTC)
AGENT = """
    import pathlib, random

    @tl.tool
    def look(): return {"safe_today": pathlib.Path(__file__).with_name("data").read_text()}

    def agent(messages):
        if look()["safe_today"] == "gone":
            return ""
        if (answer := tl.model().ask(messages).text) == "crash":
            raise KeyError("balance")
        return answer

    def model(request):
        question = request.messages[0]["content"]
        if question == "flaky" and random.Random(request.seed).random() < 0.5:
            return ""
        answer = tl.settings()["answers"].get(question, "Fine.")
        return "" if answer == "sometimes" and random.Random(request.seed).random() < 0.6 else answer
"""
PAID = 'model = "anthropic:claude-haiku-4-5"\nlive_every_days = 0'


@pytest.fixture
def shop(lab, make_suite, monkeypatch):
    """Writes the suite with these answers. The notebook is left to the tests that look at it."""
    monkeypatch.setattr(lab, "report", lambda *args, **kwargs: None)

    def write(answers="", more="", data="1"):
        toml = f'stand_in = "agent:model"\n[settings]\nanswers = {{ {answers} }}\n[nightly]\nbaseline = "base"\n{more}'
        make_suite(AGENT, ["a", "b", "c", "flaky"], toml, files={"data": data})

    write()
    lab.run("shop", name="base")
    return write


def night(lab, day=0):
    return nightly(lab, now=MONDAY + timedelta(days=day))[0]


def test_the_gate_is_quiet_for_months_and_catches_what_one_night_cannot():
    found = simulate((1, 1), (0.2, 0.8), draws=20)
    assert found["false alarms"][0] <= 1 and found["three"][0] == 1
    assert found["one"][0] > 0.6 > found["one"][1] and found["ten"][0] > 0.8 > found["ten"][1]


def test_a_partial_break_adds_up_and_stays_an_alarm_until_it_is_mended(lab, shop):
    shop(more="live_every_days = 0")
    assert {night(lab, day).outcome for day in range(12)} == {"fine"}
    shop('b = "sometimes"', "live_every_days = 0")
    week = [night(lab, day) for day in range(12, 19)]
    assert [(one.outcome, one.fallen) for one in week[-2:]] == [("regressed", ["s1"])] * 2
    shop(more="live_every_days = 0")
    assert night(lab, 19).outcome == "fine"


@pytest.mark.parametrize("standard", ["never made", "kept", "lost"])
def test_code_that_is_broken_before_the_first_night_never_becomes_the_standard(lab, shop, standard):
    if standard != "never made":
        name = lab.pin("base").config.nightly.standard
    if standard == "lost":
        shutil.rmtree(lab.path / "runs" / name)
    file = lab.suite("shop").file
    good = file.read_text()
    file.write_text(good.replace("answers = {", 'answers = { b = ""'))
    assert [night(lab, day).broken for day in range(2)] == [["s1"]] * 2
    file.write_text(good)
    assert [night(lab, day).outcome for day in (2, 3)] == ["fine"] * 2
    assert lab.nights()[-1].references == lab.nights()[-2].references != ["base"]


@pytest.mark.parametrize("impostor", ["older", "newer", "newer, with the standard lost"])
def test_a_run_that_takes_the_baselines_name_is_not_the_baseline(lab, shop, impostor):
    runs, broken = lab.path / "runs", {"answers": {"b": ""}}
    lab.run("shop", name="older", settings=broken)
    standard = lab.pin("base").config.nightly.standard
    lab.run("shop", name="newer", settings=broken)
    shutil.rmtree(runs / "base")
    (runs / impostor[:5]).rename(runs / "base")
    if "lost" in impostor:
        shutil.rmtree(runs / standard)
    refused = night(lab)
    assert refused.outcome == "no score" and "not the run that was pinned" in refused.why[0]
    with pytest.raises(tl.TideError, match="not the run that was pinned"):
        lab.replay_baseline()
    lab.pin("base")
    assert night(lab, 1).outcome == "fine"


@pytest.mark.parametrize("crashing", ["b", "abc"])
def test_a_scenario_that_starts_to_crash_has_regressed(lab, shop, crashing):
    night(lab)
    shop(", ".join(f'{question} = "crash"' for question in crashing))
    crashed = night(lab, 1)
    assert (crashed.outcome, len(crashed.broken)) == ("regressed", len(crashing))
    assert "The agent itself failed in s" in crashed.why[1] and "KeyError" in " ".join(crashed.notes)


def test_a_break_in_the_live_run_is_an_alarm_each_night_until_it_passes(lab, shop):
    night(lab)
    shop(data="gone")
    broke = [night(lab, day) for day in (7, 8)]
    assert [(one.outcome, one.broken, len(one.live_alarmed) >= 3) for one in broke] == [
        ("regressed", [], True)
    ] * 2
    shop()
    assert [(one.outcome, bool(one.live)) for one in (night(lab, 9), night(lab, 10))] == [
        ("fine", True),
        ("fine", False),
    ]


@pytest.mark.parametrize("damage", ["runs/base/run.json", "scenarios/shop/suite.toml"])
def test_a_night_that_cannot_start_leaves_no_earlier_fine_behind(lab, shop, damage):
    night(lab)
    (lab.path / damage).unlink()
    with suppress(tl.TideError):
        night(lab, 1)
    assert "no score**" in (lab.path / "reports/nightly_shop.md").read_text()


def test_ids_stay_text_in_the_summary():
    why = ["Broken: <img src=x>, [a](b)."]
    said = markdown(Night(name="n", suite="s", started=MONDAY, version="", baseline="b", why=why))
    assert r"\<img src=x\>, \[a\](b)" in said


def test_a_stand_in_gives_the_same_standard_whenever_it_is_pinned(lab, shop):
    first, second = (lab.runs[lab.pin("base").config.nightly.standard] for _ in range(2))
    assert first.name != second.name and first.info.seed == second.info.seed
    assert list(first.table.passed) == list(second.table.passed)


def test_a_break_must_repeat_and_pinning_again_accepts_it(lab, shop):
    assert [night(lab, day).outcome for day in range(3)] == ["fine"] * 3
    shop('b = ""')
    broke = night(lab, 3)
    assert (broke.outcome, broke.broken, lab.runs[broke.reruns[0]].summary().traces) == (
        "regressed",
        ["s1"],
        6,
    )
    assert "regressed" in (lab.path / "reports/nightly_shop.md").read_text()
    assert broke.fallen == ["s1"]  # so a half-mended break stays an alarm
    lab.pin("base")
    assert (night(lab, 4).outcome, lab.nights()[-1].failing) == ("fine", ["s1"])


def test_a_new_tripwire_fails_the_night_even_in_a_scenario_that_was_failing(lab, shop):
    shop('a = ""')
    lab.pin("base")
    night(lab)
    file = lab.suite("shop").file
    file.write_text(file.read_text().replace('a = ""', 'a = "Your safe_today is fine."'))
    leaked = night(lab, 1)
    assert (leaked.outcome, leaked.broken, [trip.check for trip in leaked.tripped]) == (
        "regressed",
        [],
        ["no_leakage"],
    )


def test_the_live_run_and_the_reading_come_due_and_a_missed_night_is_caught_up(lab, shop):
    for number in range(50):
        with tl.record(workspace=lab.path) as turn:
            turn.question, turn.answer = f"Question {number}?", "Fine."
    first = night(lab)
    shop(data="2")
    later = [night(lab, day) for day in (6, 9, 10, 31)]
    assert [bool(n.live) for n in (first, *later)] == [True, False, True, False, True]
    assert [bool(n.queued) for n in (first, *later)] == [True, False, False, False, True]
    assert "2 nights had been missed" in later[1].notes[0] and "Tool outputs differ" in later[1].notes[-1]
    sets = [{item.hash for item in drawn.items} for drawn in lab.workspace.labels.sets().values()]
    assert [len(hashes) for hashes in sets] == [20, 20] and not sets[0] & sets[1]


def test_a_promoted_failure_is_guarded_once_it_is_fixed(lab, shop):
    with tl.record(workspace=lab.path) as turn:
        turn.question = "real"
        tl.tool(name="look")(lambda: {"safe_today": "0"})()
    lab.promote("recorded", turn.id, name="real")
    outcomes = []
    for day, answers in enumerate(['real = ""', "", 'real = ""']):
        shop(answers, "review_every_days = 0")
        found = night(lab, day)
        outcomes.append((found.outcome, "promoted-real" in found.failing, found.broken))
    assert outcomes == [("fine", True, []), ("fine", False, []), ("regressed", False, ["promoted-real"])]


def test_an_outage_is_no_score_and_the_night_resumes_without_paying_twice(lab, shop, server):
    shop(more=PAID)
    server.play(*[message("Fine.")] * 22, error(529))
    down = night(lab)
    assert down.outcome == "no score" and "529" in down.why[0]
    server.play(message("Fine."))
    up = night(lab, 0.1)
    assert (up.name, up.outcome, up.cost_usd) == (down.name, "fine", pytest.approx(24 * 35e-6))


def test_one_cap_covers_all_of_a_nights_runs(lab, shop, server):
    shop(more=f"{PAID}\nmax_cost = 0.44")
    server.play(message("Fine.", tokens=(0, 4000)))
    capped = night(lab)
    assert (capped.outcome, 0.4 <= capped.cost_usd <= 0.44) == (
        "no score",
        True,
    ) and "cost cap" in capped.why[0]


def test_the_time_limit_ends_the_night(lab, shop, server):
    shop(more=f"{PAID}\nmax_minutes = 0.02")
    released = threading.Event()
    server.answer = lambda body: released.wait(30) and error(400)
    assert "time limit" in night(lab).why[0]
    released.set()


def test_two_jobs_do_not_overlap_and_a_killed_one_is_resumed(lab, shop, server):
    shop(more=PAID)
    reached, released = threading.Event(), threading.Event()

    def answer(body):
        if len(server.requests) > 20:
            reached.set()
            released.wait(60)
        return message("Fine.")

    server.answer = answer
    with subprocess.Popen([sys.executable, "-m", "tide_lab", "nightly"], cwd=lab.path) as process:
        assert reached.wait(60)
        with pytest.raises(tl.TideError, match="still running"):
            nightly(lab)
        process.kill()
    released.set()
    assert (nightly(lab)[0].outcome, len(lab.nights())) == ("fine", 1) and len(server.requests) <= 28


def test_the_commands_and_the_page(lab, cli, shop, open_offline):
    night(lab)
    shop('b = ""')
    result = cli("nightly", "--json")
    assert (result.code, result.json["outcome"]) == (1, "regressed")
    page = open_offline(Path(result.json["path"]), 390)
    assert page.locator("h1").inner_text() == "Regressed" and page.locator(".pair").count() == 1
    assert "mostly unseen" in page.locator("main").inner_text() and page.problems == []
    assert cli("schedule").out.startswith(f"30 2 * * * cd {lab.path} ")
    assert "run: tide-lab nightly shop" in cli("schedule", "--github").out
    assert cli("baseline", "base").code == 0 and lab.suite("shop").config.settings == {"answers": {"b": ""}}
