import random
import tomllib
from collections import Counter

import pytest

import tide_lab as tl
from tests.loopback import message
from tide_lab.failures.attribution.experiment import Experiment

pytestmark = pytest.mark.slow

AGENT = """
    @tl.tool
    def stock(shelf):
        return {"depot": tl.settings()["depot"], "till": tl.settings()["till"]}

    def agent(messages):
        kind, new = messages[0]["content"], {key for key, value in tl.settings().items() if value}
        said = stock(int(kind == "wanders" and "prompt" in new))
        new = (new & {"prompt"}) | {key for key, value in said.items() if value}
        lucky = tl.model().ask("Luck?").text == "lucky"
        right = {
            "prompt": "prompt" in new, "wanders": "prompt" in new, "depot": "depot" in new,
            "breaks": "till" not in new, "both": {"prompt", "till"} <= new, "either": bool({"depot", "till"} & new),
            "all": len(new) == 3, "luck": lucky, "steady": True,
        }[kind]
        return "Right." if right else "Wrong."
"""
CHECKS = """
    import tide_lab as tl

    @tl.check
    def right(trace):
        return None if trace.answer == "Right." else "It is wrong."
"""
TOML = """
    stand_in = "luck:respond"
    [settings]
    prompt = 0
    depot = 0
    till = 0
    [setting_layers]
    prompt = "prompt"
    depot = "tool_outputs"
"""
LUCK = """
    from tide_lab.records.base import digest

    def respond(request):
        return "lucky" if request.seed == int(digest([1, 0])[:8], 16) else "unlucky"
"""
KINDS = ["prompt", "wanders", "depot", "breaks", "both", "either", "all", "luck", "steady"]


@pytest.fixture
def shop(make_suite):
    questions = [{"id": kind, "question": kind} for kind in KINDS]
    return make_suite(AGENT, questions, TOML, files={"checks.py": CHECKS, "luck.py": LUCK})


def test_each_kind_of_flip_is_told_apart(lab, shop, cli):
    lab.run("shop", name="a")
    lab.run("shop", name="b", settings={"prompt": 1, "depot": 1, "till": 1}, seed=1)
    assert lab.attribution("a", "b") is None
    assert cli("attribute", "a", "b", "--repeats", 4, "--json").json["flips"][0]["causes"] == [["prompt"]]
    table, runs = lab.attribution("a", "b").table, list(lab.runs)
    assert table[["scenario", "change", "cause", "how"]].to_numpy().tolist() == [
        ["prompt", "fixed", "prompt", "replay"],
        ["wanders", "fixed", "prompt", "live"],
        ["depot", "fixed", "depot", "live"],
        ["breaks", "broken", "till", "live"],
        ["both", "fixed", "prompt + till", "live"],
        ["either", "fixed", "depot or till", "live"],
        ["all", "fixed", "three or more together", "live"],
        ["luck", "fixed", "noise", "live"],
    ]
    again = lab.attribute("a", "b", repeats=4)
    assert again.table.equals(table) and list(lab.runs) == runs and "1 took two" in again._repr_html_()


def test_a_change_outside_the_settings_is_not_called_noise(lab, shop):
    lab.run("shop", name="a", only="depot")
    agent = shop / "agent.py"
    agent.write_text(agent.read_text().replace('tl.settings()["depot"]', "1"))
    lab.run("shop", name="b", only="depot")
    with pytest.raises(tl.TideError, match="behind a setting"):
        lab.attribute("a", "b")
    lab.run("shop", name="c", only="depot", settings={"till": 1})
    assert list(lab.attribute("a", "c").table.finding) == ["not reproduced"]
    with pytest.raises(tl.TideError, match="give 4 or more"):
        lab.attribute("a", "c", repeats=3)


def test_a_paid_model_needs_a_cap_and_a_stopped_attribution_carries_on(lab, shop, server):
    server.answer = lambda body: message("lucky", tokens=(1000, 1000))
    lab.run("shop", name="a", only="luck")
    lab.run("shop", name="b", only="luck", model="anthropic:claude-haiku-4-5")
    with pytest.raises(tl.TideError, match=r"about 10 traces.*--max-cost"):
        lab.attribute("a", "b")
    with pytest.raises(tl.TideError, match="run the same attribution again"):
        lab.attribute("a", "b", max_cost=0.03, concurrency=1)
    assert 1 < len(server.requests) < 6 and lab.attribution("a", "b") is None
    found = lab.attribute("a", "b", max_cost=1)
    assert list(found.table.cause) == ["model"] and len(server.requests) == 6
    assert found.record.cost_usd == pytest.approx(5 * lab.runs["b"].cost_usd)


def simulate(chance, size=1000):
    luck = random.Random(0)

    def ask(changed, how, scenarios, look):
        return "run", {name: [float(luck.random() < chance(changed)) for _ in range(5)] for name in scenarios}

    flips = Experiment(dict.fromkeys(map(str, range(size)), "fixed"), "abcd", (), ask).run()
    return Counter(" or ".join(map("".join, flip.causes)) or flip.finding for flip in flips)


def test_luck_is_seldom_given_a_cause_and_a_cause_is_seldom_missed():
    coin, real = simulate(lambda changed: 0.5), simulate(lambda changed: 0.9 if "b" in changed else 0.1)
    assert coin["noise"] + coin["unclear"] > 980 and coin["noise"] > 750
    assert real["b"] > 880 and real["noise"] < 10 and real["b"] + real["unclear"] > 950


def test_the_coachs_planted_faults_are_recovered(lab):
    """The known answer picks one fixed scenario for each fault, and is then kept from the experiment."""
    lab.init()
    known = lab.path / "scenarios/coach/first_release/faults.toml"
    faults = tomllib.loads(known.read_text())
    known.unlink()
    table = lab.runs["sample-round-1"].table.set_index("scenario")
    critiques = table.critique[lab.compare("sample-round-1", "sample-round-2").fixed]
    planted = {
        critiques[critiques.str.contains(fault["critique"])].index[-1]: fault["setting"]
        for fault in faults.values()
    }
    shipped = lab.attribution("sample-round-1", "sample-round-2")
    found = lab.attribute("sample-round-1", "sample-round-2", only=list(planted))
    assert len(planted) == len(faults) == len(found.flips)
    for flip in found.flips:
        assert len(flip.causes) == 1 and set(flip.causes[0]) - {"prompt"} == {planted[flip.scenario]} - {
            "prompt"
        }
        assert flip.causes == next(own.causes for own in shipped.flips if own.scenario == flip.scenario)
    assert set(found.table.query("cause == 'prompt'").how) == {"replay"}
