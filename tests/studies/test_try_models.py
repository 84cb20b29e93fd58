"""`tide-lab try-models`, against a server on this machine."""

from pathlib import Path

import pytest

from tests.loopback import error, message
from tests.reporting.in_process import no_kernel, text_of

pytestmark = pytest.mark.slow

SMALL, LARGE = "claude-haiku-4-5", "claude-sonnet-4-5"
BOTH = ("--model", f"anthropic:{SMALL}", "--model", f"anthropic:{LARGE}")
AGENT = """
    def agent(messages): return tl.model().ask(messages).text
    def model(request): return "Fine."
"""


@pytest.fixture(autouse=True)
def frozen(lab, make_suite):
    make_suite(AGENT, [f"Q{n}" for n in range(8)], 'stand_in = "agent:model"\n[nightly]\nbaseline = "base"')
    lab.run("shop", name="base")
    with no_kernel():
        yield


def test_each_model_has_its_rate_regressions_cost_and_latency(cli, server):
    def answer(body):
        leaks = body["model"] == SMALL and "Q3" in str(body["messages"])
        return message("" if leaks else "Fine.") | {"model": body["model"]}

    server.answer = answer
    done = cli("try-models", *BOTH, "--json")
    base, small, large = done.json["runs"]
    assert (done.code, base["name"], small["pass_rate"], large["pass_rate"]) == (0, "base", 7 / 8, 1)
    assert (small["broken"], small["verdict"], large["broken"]) == (["s3"], "noise", [])
    assert large["cost_per_trace"] == pytest.approx(3 * small["cost_per_trace"])
    assert 0 < small["median_seconds"] <= small["p95_seconds"]
    assert "1 broken, 0 fixed: within the noise" in text_of(Path(done.json["path"]))


def test_an_outage_is_no_score_for_that_model_alone(cli, server):
    server.answer = lambda body: error(529) if body["model"] == LARGE else message("Fine.")
    done = cli("try-models", "base", *BOTH, "--json")
    assert (done.code, [run["pass_rate"] for run in done.json["runs"]]) == (1, [1, 1, None])


def test_one_cap_covers_every_model(lab, server):
    server.play(message("Fine.", tokens=(0, 4000)))
    found = lab.try_models("base", BOTH[1::2], max_cost=0.25)
    assert not found.scored and 0.16 <= sum(lab.runs[name].cost_usd or 0 for name in found.names) <= 0.25


def test_a_misspelt_model_is_refused_before_anything_is_spent(lab, cli, server):
    done = cli("try-models", *BOTH[:2], "--model", "antropic:x")
    assert (done.code, list(server.requests), list(lab.runs)) == (2, [], ["base"]) and "antropic" in done.err
