"""The cap, outages and resuming, through the real SDK."""

import subprocess
import sys
import threading
import time

import pytest

import tide_lab as tl
from tests.loopback import HANG_UP, error, message

pytestmark = pytest.mark.slow

MODEL = "anthropic:claude-haiku-4-5"
ASKS = """
    def agent(messages):
        return tl.model().ask(messages, max_tokens=1000).text
"""
SWALLOWS = """
    def agent(messages):
        try:
            return tl.model().ask(messages).text
        except BaseException:
            return "Sorry, try later."
"""
CALL = (10 * 1 + 1000 * 5) / 1e6


def questions(count):
    return [f"Question {n}?" for n in range(count)]


def asked(server):
    return [body["messages"][0]["content"] for body in server.requests]


def test_the_cap_holds_under_concurrency_and_a_resume_pays_only_for_the_rest(lab, make_suite, server):
    make_suite(ASKS, questions(40))
    server.answer = lambda body: time.sleep(0.02) or message("Fine.", tokens=(10, 1000))
    run = lab.run("shop", model=MODEL, max_cost=0.05, concurrency=30)
    assert (
        0.05 - 2 * CALL < len(server.requests) * CALL == pytest.approx(run.cost_usd) and run.cost_usd <= 0.05
    )
    summary = run.summary()
    assert (summary.status, summary.pass_rate, summary.unscored) == ("incomplete", None, 40 - summary.traces)
    assert "resume" in summary.finding and "--max-cost" in summary.finding

    paid = len(server.requests)
    assert (lab.resume(run).status, len(server.requests)) == ("incomplete", paid)
    assert lab.resume(run, max_cost=1).status == "complete"
    assert sorted(asked(server)) == sorted(questions(40))
    assert run.cost_usd == pytest.approx(40 * CALL)


def test_paid_models_are_capped_by_default(lab, make_suite, server):
    make_suite(ASKS, questions(9))
    server.play(message("Fine.", tokens=(2_000_000, 0)))
    run = lab.run("shop", model=MODEL, concurrency=1)
    assert (run.info.stopped.kind, run.cost_usd) == ("cap", 4)


def test_an_unknown_price_is_refused_before_any_call_and_can_be_given(lab, make_suite, server):
    make_suite(ASKS)
    with pytest.raises(tl.TideError, match=r"no price is known.*--price"):
        lab.run("shop", name="first", model="anthropic:claude-next")
    assert (server.requests, list(lab.runs)) == ([], [])
    run = lab.run("shop", name="first", model="anthropic:claude-next", price=(100, 200))
    assert run.cost_usd == pytest.approx((10 * 100 + 5 * 200) / 1e6)


def test_a_killed_run_resumes_and_its_unsettled_call_counts_as_spent(lab, make_suite, server):
    make_suite(ASKS, questions(5))
    reached, released = threading.Event(), threading.Event()

    def answer(body):
        if len(server.requests) == 3:
            reached.set()
            released.wait(60)
        return message("Fine.", tokens=(10, 1000))

    server.answer = answer
    command = [
        sys.executable,
        "-m",
        "tide_lab",
        "run",
        "shop",
        "--name",
        "r",
        "--model",
        MODEL,
        "--concurrency",
        "1",
    ]
    with subprocess.Popen(command, cwd=lab.path) as process:
        assert reached.wait(60)
        with pytest.raises(tl.TideError, match="another process"):
            lab.resume("r")
        process.kill()
    released.set()
    assert lab.runs["r"].summary().traces == 2
    run = lab.resume("r", concurrency=1)
    assert asked(server) == [f"Question {n}?" for n in (0, 1, 2, 2, 3, 4)]
    assert run.status == "complete" and run.cost_usd > 6 * CALL


def test_an_outage_is_no_score_even_where_the_agent_swallows_it(lab, make_suite, server):
    make_suite(SWALLOWS, questions(30))
    server.play(error(529, "Overloaded"))
    run = lab.run("shop", model=MODEL, concurrency=1)
    assert (run.summary().pass_rate, run.summary().traces, run.cost_usd) == (None, 0, 0)
    assert "Overloaded" in run.summary().finding and len(set(asked(server))) == 5
    server.play(message("Fine."))
    assert lab.resume(run).summary().passed == 30 and run.info.stopped is None


def test_a_bad_key_stops_at_once_and_leaves_the_name_free(lab, make_suite, server):
    make_suite(SWALLOWS, questions(30))
    server.play(error(401, "invalid x-api-key"), message("Fine."))
    with pytest.raises(tl.TideError, match="key was refused"):
        lab.run("shop", name="r", model=MODEL, concurrency=1)
    assert len(server.requests) == 1
    assert lab.run("shop", name="r", model=MODEL).status == "complete"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("You have reached your specified API usage limits.", "at its limit"),
        ("Unknown field.", "rejected the request"),
    ],
)
def test_rejections_that_the_agent_apologises_for_are_no_score(lab, make_suite, server, text, complaint):
    make_suite(SWALLOWS, questions(8))
    server.play(error(400, text))
    with pytest.raises(tl.TideError, match=complaint):
        lab.run("shop", model=MODEL)


def test_the_longest_reply_is_reserved_for_under_either_name(lab, make_suite, server):
    make_suite(ASKS, toml="[models.gpt-4o]\noptions = { max_completion_tokens = 200000 }")
    assert (lab.run("shop", model="openai:gpt-4o", max_cost=1).info.stopped.kind, server.requests) == (
        "cap",
        [],
    )


def test_a_price_can_be_given_on_resuming_for_the_agents_own_model(lab, make_suite, server):
    make_suite("def agent(messages): return tl.model('anthropic:claude-next').ask(messages).text")
    with pytest.raises(tl.TideError, match="no price is known"):
        lab.run("shop", name="r")
    assert lab.resume("r", price=(1, 1)).cost_usd == pytest.approx(15e-6)


def test_waiting_on_a_rate_limit_is_not_the_agents_time(lab, make_suite, server):
    make_suite(ASKS, limits="turn_seconds = 2")
    server.play(*[error(429, retry_after="0.4")] * 7, message("Fine."))
    assert lab.run("shop", model=MODEL).trace("s0").fault is None


def test_a_wait_of_an_hour_is_an_outage(lab, make_suite, server):
    make_suite(ASKS)
    server.play(error(429, retry_after="3600"))
    assert (lab.run("shop", model=MODEL).info.stopped.kind, len(server.requests)) == ("outage", 1)


def test_a_provider_that_hangs_is_an_outage_and_not_a_slow_agent(lab, make_suite, server):
    make_suite(ASKS, limits="turn_seconds = 0.5\ncall_seconds = 0.4\nattempts = 2")
    server.answer = lambda body: time.sleep(2) or HANG_UP
    assert lab.run("shop", model=MODEL).info.stopped.kind == "outage"


def test_a_broken_connection_is_tried_again_and_counts_as_spent(lab, make_suite, server):
    make_suite(ASKS)
    server.play(HANG_UP, message("Fine.", tokens=(10, 1000)))
    run = lab.run("shop", model=MODEL)
    assert run.trace("s0").answer == "Fine." and run.cost_usd > 2 * CALL


def test_the_default_is_offline_whatever_keys_there_are(lab, server):
    lab.new("shop")
    assert (lab.run("shop").summary().stand_in, server.requests) == (True, [])
