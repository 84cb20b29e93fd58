"""Scales, policies, the built-in briefs, long traces, and revising a brief."""

import json

import pytest
from statsmodels.stats.inter_rater import cohens_kappa

import tide_lab as tl
from tests.labelled import store, trace
from tests.loopback import error, message
from tide_lab.records.label import Label
from tide_lab.records.standing import split_of

MODEL = "anthropic:claude-sonnet-5-5"
AGENT = "def agent(messages): return messages[0]['content']"
JUDGE = f'[judges.overall]\nbrief = "brief.md"\nmodel = "{MODEL}"\n'
SCALE = 'scale = { 1 = "Useless", 2 = "Weak", 3 = "Good", 5 = "Ideal" }\n'
LEVELS = (1, 2, 3, 5)


def says(**fields):
    return message(json.dumps({"critique": "Because.", **fields}))


def record(body):
    return json.loads(body["messages"][0]["content"])


def label_all(lab, run, **fields):
    lab.workspace.labels.add(
        Label(
            hash=row.hash,
            labeller="ana",
            by="person",
            run=run.name,
            scenario=row.scenario,
            **{key: make(row) for key, make in fields.items()},
        )
        for row in run.rows.values()
    )


@pytest.fixture
def scaled(lab, make_suite, server):
    server.answer = lambda body: says(level=int(record(body)["turns"][0]["user"][0]))

    def make(more=""):
        questions = [f"{LEVELS[n % 4]} for {n}" for n in range(24)]
        make_suite(AGENT, questions, JUDGE + SCALE + more, files={"brief.md": "How good?"})
        return lab.run("shop", name="one")

    return make


@pytest.mark.slow
def test_a_scale_gives_a_score_and_needs_a_pass_mark_to_be_certified(lab, scaled, server):
    run = scaled()
    lab.judge(run)
    assert list(run.table.score[:4]) == [0, 0.25, 0.5, 1] and list(run.table.level[:4]) == list(LEVELS)
    assert "- 2: Weak" in str(server.requests[0]["system"]) and '"verdict"' not in str(
        server.requests[0]["system"]
    )
    with pytest.raises(tl.TideError, match="pass_mark"):
        lab.certify("shop")
    server.play(says(level=4))
    assert lab.judge(run, asking=1).tally.unscored == 24


@pytest.mark.slow
def test_a_pass_mark_and_weighted_kappa(lab, scaled):
    run = scaled("pass_mark = 3")
    lab.judge(run)
    assert run.summary().pass_rate == 0.5
    label_all(
        lab,
        run,
        level=lambda row: min(int(row.question[0]), 3),
        verdict=lambda row: "pass" if row.question[0] in "35" else "fail",
    )
    tuned, agreed = lab.tune("shop").dev["person"], lab.agreement(run)
    assert tuned["fp"] == tuned["fn"] == 0 and 0.5 < tuned["weighted_kappa"]["kappa"] < 1
    assert 0.5 < agreed.as_json()["weighted_kappa"]["kappa"] < 1 and "Weighted kappa" in repr(agreed)


def test_weighted_kappa_is_statsmodels():
    table = [[8, 2, 1], [3, 9, 2], [0, 4, 11]]
    human, judge = zip(*[(h, j) for h in range(3) for j in range(3) for _ in range(table[h][j])], strict=True)
    found, theirs = tl.stats.weighted_kappa(human, judge), cohens_kappa(table, wt="quadratic")
    assert found.kappa == pytest.approx(theirs.kappa)
    assert (found.low, found.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.07)
    assert tl.stats.weighted_kappa([1, 2, 3], [1, 2, 3]).low < 0.7


def test_the_policy_is_what_all_the_traces_share(lab, server, cli):
    server.play(says(verdict="pass"))
    policy = "Never refund more than the price that was paid."
    store(lab, [trace(n, system=f"{policy}\nCustomer {n}") for n in range(3)], "one", judged=False)
    store(lab, [trace(9, system="Refund anything at all.")], "two", judged=False)
    assert cli("judge", "one", "--judge", "policy", "--model", MODEL).code == 0
    (system,) = {str(body["system"]) for body in server.requests}
    assert policy in system and "Customer" not in system
    assert "which run" in cli("judge", "one", "two", "--judge", "policy", "--model", MODEL).err
    assert len(server.requests) == 3 and lab.runs["one"].summary().pass_rate == 1


@pytest.mark.slow
def test_a_policy_file_and_a_built_in_brief(lab, make_suite, server):
    server.play(says(verdict="pass"))
    toml = JUDGE.replace("brief.md", "builtin:faithful") + 'policy = "policy.md"'
    make_suite(AGENT, toml=toml, files={"policy.md": "No discounts."})
    lab.judge(lab.run("shop"))
    assert all(words in str(server.requests[0]["system"]) for words in ("retrieved", "No discounts."))


def test_a_changed_reference_is_judged_afresh_and_a_missing_one_not_at_all(lab, server):
    server.play(says(verdict="pass"))
    for name, expected in (("one", "4"), ("two", "5"), ("three", None)):
        run = store(lab, [trace(1, expected=expected)], name, judged=False)
        judged = lab.judge(run, judge="reference", model=MODEL)
    assert [record(body)["reference"] for body in server.requests] == [{"reference_answer": x} for x in "45"]
    assert not judged.complete and "no reference" in repr(judged)


def test_a_huge_tool_output_is_cut_and_says_so(lab, server):
    server.play(says(verdict="pass"))
    huge = trace(0)
    huge.tool_calls[0].output = {"rows": ["first", *["x" * 99] * 10_000, "last"]}
    run = store(lab, [huge, trace(1)], judged=False)
    judged = lab.judge(run, model=MODEL)
    sent = max((body["messages"][0]["content"] for body in server.requests), key=len)
    assert 299_000 < len(sent) <= 300_000 and all(
        x in sent for x in ("first", "last", "were cut", huge.answer)
    )
    assert judged.complete and judged.tally.shortened == 1 and "not shown" in run.table.critique[0]


def test_a_trace_that_cannot_fit_is_named_with_its_cure_and_the_rest_are_judged(lab, server):
    def answer(body):
        return error(400, "prompt is too long") if "zzzz" in str(body["messages"]) else says(verdict="pass")

    server.answer = answer
    run = store(
        lab, [trace(0, "x" * 400_000), trace(1, "y" * 250_000), trace(2, "zzzz"), trace(3)], judged=False
    )
    tally = lab.judge(run, model=MODEL, max_cost=0.2).tally
    assert (tally.judged, tally.unscored, len(tally.reasons)) == (1, 3, 3)
    assert all("max_characters" in reason and "was reached" not in reason for reason in tally.reasons)


@pytest.mark.slow
def test_revising_learns_from_train_and_is_scored_on_dev(lab, make_suite, server, cli):
    def answer(body):
        if "disagreements" in record(body):
            return message(json.dumps({"reasons": "Rudeness fails.", "brief": "Be fair.\nFail rudeness."}))
        rude = "rude" in record(body)["turns"][0]["user"] and "Fail rudeness" in str(body["system"])
        return says(verdict="fail" if rude else "pass")

    server.answer = answer
    questions = [f"<{split_of(f's{n}')}> {n} {'rude' if n % 2 else 'kind'}" for n in range(40)]
    folder = make_suite(AGENT, questions, JUDGE, files={"brief.md": "Be fair."})
    run = lab.run("shop")
    label_all(lab, run, verdict=lambda row: "fail" if "rude" in row.question else "pass")
    result = cli("judges", "tune", "--revise", "--json").json
    rude = sum("<dev>" in question and "rude" in question for question in questions)
    assert (result["fixed"], result["broken"]) == (rude, 0) and "+Fail rudeness." in result["diff"]
    (revising,) = [json.dumps(body) for body in server.requests if "disagreements" in record(body)]
    assert "<train>" in revising and "<dev>" not in revising and "<test>" not in json.dumps(server.requests)
    assert (folder / "brief.md").read_text() == "Be fair."

    (folder / "brief.md").write_text((folder / result["file"]).read_text())
    asked = len(server.requests)
    assert lab.tune().fingerprint == result["new"]["fingerprint"] and len(server.requests) == asked
    assert "nothing to revise" in cli("judges", "tune", "--revise").err
