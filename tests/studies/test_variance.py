import pytest

from tests.studies.studied import write_suite

pytestmark = pytest.mark.slow


def test_tau_bench(cli, shared):
    cli("import", shared / "traces/tau-bench/gpt-4o-airline.json", "--name", "tau")
    found = cli("variance", "tau", "--json").json
    assert found["pass_hat_k"] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert found["pass_at_k"] == pytest.approx([0.420, 0.567, 0.660, 0.720], abs=5e-4)
    assert [len(found[kind]) for kind in ("always_pass", "always_fail", "flaky")] == [10, 14, 26]
    compared = cli("compare", "tau@0", "tau@1", "--json").json
    assert compared["flaky"] == compared["broken"] != []
    cli("import", shared / "traces/tau2-bench/airline_claude-sonnet-4-5.json", "--name", "tau2")
    renumbered = cli("compare", "tau", "tau2")  # the same numbers, for other tasks
    assert renumbered.code == 2 and "no more alike" in renumbered.err


def test_a_second_asking_splits_off_the_judges_share(lab, make_suite):
    write_suite(make_suite, size=40)
    lab.judge(run := lab.run("shop", repeats=3))
    once = lab.variance(run)
    assert list(once.sources) == ["scenario", "agent and judge"]
    assert once.flaky and all(int(name[1:]) % 4 == 0 for name in once.flaky)
    lab.judge(run, asking=1)
    sources = lab.variance(run).sources
    assert 0.03 < sources["judge"] < 0.15 and sources["scenario"] < once.sources["scenario"]
    ways = once.plan(0.2, cost_per_trace=0.05)
    assert ways[0]["scenarios"] > ways[-1]["scenarios"]
    assert ways[1]["cost_usd"] == pytest.approx(ways[1]["scenarios"] * 2 * 2 * 0.05)


def test_with_too_little_it_says_what_is_missing(lab, make_suite, cli):
    write_suite(make_suite, size=4)
    run = lab.run("shop", name="a")
    unjudged = cli("variance", "a", "--json")
    assert (unjudged.code, unjudged.json["pass_hat_k"]) == (1, None) and "tide-lab judge a" in unjudged.json[
        "sentence"
    ]
    lab.judge(run)
    once = cli("variance", "a")
    assert once.code == 0 and "--repeats" in once.out and "too few scenarios" in once.out
    assert cli("variance", "a", "--detect", "10").code == 2
