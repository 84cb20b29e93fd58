import json
import random

import pytest

import tide_lab as tl
from tests.loopback import error, message
from tide_lab.judging.certification.gate import outlook, shortfalls
from tide_lab.records.label import Drawn, Label, LabelSet
from tide_lab.records.standing import Gate, Pair, split_of

pytestmark = pytest.mark.slow

AGENT = """
    def agent(messages):
        said = messages[0]["content"] + ", with enough words that it would be known again in any brief"
        return said + tl.settings()["end"]
    def judge(request):
        good = "good" in request.messages[0]["content"]
        return '{"critique": "By rule.", "verdict": "%s"}' % ("pass" if good else "fail")
"""
TOML = """
    [settings]
    end = "."
    [judges.strict]
    brief = "brief.md"
    model = "anthropic:claude-haiku-4-5"
    stand_in = "agent:judge"
    # more
    [judges.tone]
    brief = "brief.md"
    model = "anthropic:claude-haiku-4-5"
"""
COUNT = 80
SCENARIOS = {
    split: [f"s{n}" for n in range(COUNT) if split_of(f"s{n}") == split] for split in ("train", "dev", "test")
}


def judging(wrong=()):
    def answer(body):
        asked = json.loads(body["messages"][0]["content"])["turns"][0]["user"]
        passed = ("good" in asked) != (asked.split()[0] in wrong)
        return message(json.dumps({"critique": "The judge's view.", "verdict": "pass" if passed else "fail"}))

    return answer


@pytest.fixture
def shop(lab, make_suite, server):
    server.answer = judging()
    order = [name for names in SCENARIOS.values() for name in names]
    questions = [f"s{n} {'good' if order.index(f's{n}') % 2 else 'bad'}" for n in range(COUNT)]
    folder = make_suite(AGENT, questions, TOML, files={"brief.md": "Be fair."})
    lab.run("shop", name="one")
    return folder


def label(lab, run="one", method="random", question="overall", only=None, flip=False, **fields):
    rows = [row for row in lab.runs[run].rows.values() if only is None or row.scenario in only]
    name, store = f"set-{len(lab.workspace.labels.sets())}", lab.workspace.labels
    items = [Drawn(hash=row.hash, scenario=row.scenario, chance=1) for row in rows]
    store.add_set(LabelSet(name=name, run=run, question=question, method=method, frame=COUNT, items=items))
    fields = {"labeller": "ana", "by": "person", "note": "The labeller's view.", "label_set": name} | fields
    store.add(
        Label(
            hash=row.hash,
            question=question,
            verdict="pass" if ("good" in row.question) != flip else "fail",
            run=run,
            scenario=row.scenario,
            **fields,
        )
        for row in rows
    )


def asked(server):
    return {
        json.loads(body["messages"][0]["content"])["turns"][0]["user"].split()[0] for body in server.requests
    }


def configure(folder, line):
    path = folder / "suite.toml"
    path.write_text(path.read_text().replace("# more", line))


def test_the_split_never_changes():
    assert [split_of(name) for name in ("today", "boots-on-payday")] == ["train", "test"]
    splits = [split_of(str(n)) for n in range(5000)]
    assert [splits.count(x) / 5000 for x in SCENARIOS] == pytest.approx([0.2, 0.4, 0.4], abs=0.02)


def test_from_draft_to_certified_and_back_by_an_edit(lab, shop, server, cli):
    label(lab)
    assert "freeze it first" in cli("judges", "certify").err
    assert cli("judges", "freeze", "--json").json["stage"] == "frozen"
    assert cli("judges", "certify", "--estimate", "--json").json["chance"] > 0.5
    assert asked(server) == set(SCENARIOS["dev"])
    result = cli("judges", "certify", "--json")
    assert (result.code, result.json["stage"], result.json["test"]["n"]) == (
        0,
        "certified",
        len(SCENARIOS["test"]),
    )
    sent = len(server.requests)
    assert (lab.certify().outcome, len(server.requests)) == ("stored", sent)
    assert "(certified)" in repr(lab.judge("one")) and lab.runs["one"].summary().standing == "certified"
    (shop / "brief.md").write_text("Be fairer.")
    assert [(x["stage"], x["current"]) for x in cli("judges", "list", "--json").json[:2]] == [
        ("certified", False),
        ("draft", True),
    ]
    assert lab.judge("one").summaries[0].standing == "provisional"


def test_tuning_shows_dev_disagreements_with_both_critiques(lab, shop, server, cli):
    label(lab)
    server.answer = judging(wrong=[SCENARIOS["dev"][0], SCENARIOS["test"][0]])
    out = cli("judges", "tune").out
    assert out.count("The judge's view.") == out.count("The labeller's view.") == 1
    assert f"{SCENARIOS['dev'][0]}@0" in out and asked(server) == set(SCENARIOS["dev"])


def test_a_rejected_judge_stays_so_and_the_next_needs_fresh_labels(lab, shop, server):
    label(lab)
    server.answer = judging(wrong=SCENARIOS["test"][:10])
    lab.freeze()
    assert lab.certify().stage == "rejected"
    assert "provisional, rejected" in repr(lab.judge("one"))
    configure(shop, "gate = { tpr = 0, tnr = 0, lower_bound = 0 }")
    assert lab.certify().stage == "rejected"
    (shop / "brief.md").write_text("Be fairer.")
    server.answer = judging()
    lab.freeze()
    second = lab.certify()
    assert (second.stage, second.in_sample, second.test["fn"] + second.test["fp"]) == ("frozen", True, 0)
    table = lab.judge_table("one").query("split == 'test'")
    assert table.groupby("version").in_sample.mean().tolist() == [0, 1]
    lab.run("shop", name="two", settings={"end": "!"})
    label(lab, "two")
    third = lab.certify()
    assert (third.stage, third.test["n"]) == ("certified", len(SCENARIOS["test"]))


@pytest.mark.parametrize(
    ("how", "why"),
    [
        ({"by": "model"}, "model-labelled"),
        ({"method": "verdict"}, "drawn by verdict"),
        ({"method": "disagreement"}, "drawn by disagreement"),
        ({"method": "thumb"}, "drawn by thumb"),
        ({"blind": False}, "after seeing"),
        ({}, "disputed"),
    ],
)
def test_labels_that_cannot_certify(lab, shop, server, how, why):
    label(lab, **how)
    if not how:
        label(lab, labeller="bo", flip=True)
    lab.freeze()
    result = lab.certify(anyway=True)
    assert (result.stage, result.test, server.requests) == ("frozen", None, []) and why in repr(result)


def test_a_label_changed_to_match_the_judge_is_tested_as_first_given(lab, shop, server):
    label(lab)
    swayed = SCENARIOS["test"][:10]
    label(lab, only=swayed, flip=True, blind=False)
    server.answer = judging(wrong=swayed)
    lab.freeze()
    assert lab.certify().stage == "rejected"


def test_a_stand_in_is_never_certified(lab, shop):
    label(lab)
    lab.freeze(model="offline")
    assert lab.certify(model="offline").test is None
    result = lab.certify(model="offline", anyway=True)
    assert (result.stage, result.test["fp"] + result.test["fn"]) == ("frozen", 0)
    assert lab.judge("one", model="offline").summaries[0].standing == "provisional"


def test_too_few_labels_are_not_spent_unless_the_gate_allows(lab, shop, server):
    label(lab, only=SCENARIOS["dev"] + SCENARIOS["test"][:8])
    lab.freeze()
    result = lab.certify()
    assert result.chance == 0 and min(result.more_labels.values()) >= 5 and "more fail labels" in repr(result)
    assert asked(server) == set(SCENARIOS["dev"])
    configure(shop, "gate = { lower_bound = 0.4 }")
    assert lab.certify().stage == "certified"


def test_an_unfinished_test_shows_and_spends_nothing(lab, shop, server):
    label(lab)
    lab.freeze()
    fair, lost = judging(), f'"{SCENARIOS["test"][0]} '
    server.answer = lambda body: error(500) if lost in body["messages"][0]["content"] else fair(body)
    result = lab.certify()
    assert (result.outcome, result.test) == ("unfinished", None) and lab.judge_table().sealed.any()
    server.answer = fair
    assert lab.certify().stage == "certified" and not lab.judge_table().sealed.any()


def test_reading_never_shows_an_unspent_test_label(lab, shop, server):
    label(lab)
    lab.judge("one")
    server.answer = judging(wrong=SCENARIOS["dev"][:3])
    lab.judge("one", asking=1)
    table = lab.judge_table("one")
    test, rest = table[table.split == "test"], table[table.split != "test"]
    assert len(test) and test[["human", "judge", "second"]].isna().all(axis=None)
    assert set(test.judge_critique) == set(test.human_critique) == {""}
    assert (rest.human == rest.judge).all() and (rest.judge != rest.second).sum() == 3


def test_examples_come_from_train_alone(lab, shop, server):
    label(lab)
    rows, plain = lab.runs["one"].rows, lab.tune()
    chosen = plain.examples[0]
    configure(shop, f'examples = ["{chosen["hash"]}"] # more')
    assert lab.tune().fingerprint != plain.fingerprint
    assert rows[chosen["scenario"], 0].answer in server.requests[-1]["system"]
    held_out, config = rows[SCENARIOS["test"][0], 0], shop / "suite.toml"
    (shop / "brief.md").write_text(f"Fail this: {held_out.answer}")
    with pytest.raises(tl.TideError, match="quotes the answer"):
        lab.freeze()
    config.write_text(config.read_text().replace(chosen["hash"], held_out.hash))
    with pytest.raises(tl.TideError, match="in the test split"):
        lab.judge("one")


def test_a_per_type_judge_has_its_own_labels_and_standing(lab, shop):
    label(lab, question="tone")
    for name in ("strict", "tone"):  # the same brief and model, so the same fingerprint
        lab.freeze(judge=name)
    assert [lab.certify(judge=name).stage for name in ("tone", "strict")] == ["certified", "frozen"]
    assert [lab.judge("one", judge=x).summaries[0].standing for x in ("tone", "strict")] == [
        "certified",
        "provisional",
    ]


def test_the_labels_grader_never_blends(lab, shop):
    run = lab.runs["one"]
    label(lab, by="model", labeller="bot", flip=True)
    assert "model-labelled" in run.summary("labels").finding
    label(lab, only=["s0"])
    assert run.summary("labels").unscored == COUNT - 1 and run.summary("model-labels").unscored == 0
    label(lab)
    assert "by people's labels" in run.summary("labels").finding
    label(lab, only=["s0"], labeller="bo", flip=True)
    assert (run.summary("labels").unscored, run.summary("labels").pass_rate) == (1, None)


def pairs(human, hits, n, scenario=None):
    return [
        Pair(hash="", scenario=scenario or f"{human}{i}", human=human, judge=human == (i < hits))
        for i in range(n)
    ]


def test_the_gate():
    assert shortfalls(pairs(True, 9, 9) + pairs(False, 9, 9), Gate()) == []
    assert "lower bound of TNR" in shortfalls(pairs(True, 9, 9) + pairs(False, 8, 8), Gate())[0]
    assert "TPR is 79.0%" in shortfalls(pairs(True, 790, 1000) + pairs(False, 9, 9), Gate())[0]
    assert shortfalls(pairs(True, 30, 30, "repeated") + pairs(False, 9, 9), Gate())


def test_the_estimated_chance_matches_a_simulation():
    draw, passes = random.Random(0), 0
    for _ in range(1500):
        true = draw.betavariate(27.5, 3.5)
        hits = sum(draw.random() < true for _ in range(30))
        passes += not shortfalls(pairs(True, hits, 30) + pairs(False, 9, 9), Gate())
    assert outlook(pairs(True, 27, 30), "pass", 30, Gate()).chance == pytest.approx(passes / 1500, abs=0.04)
    assert outlook(pairs(True, 22, 30), "pass", 30, Gate()).more is None
