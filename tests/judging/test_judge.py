import json

import pytest

import tide_lab as tl
from tests.loopback import error, message

pytestmark = pytest.mark.slow

AGENT = """
    @tl.tool
    def look(): return {"amount": 84}
    def agent(messages):
        look()
        assert messages[0]["content"] != "crash"
        return tl.model().ask(messages, system="SECRET-PROMPT").text + tl.settings()["ending"]
    def model(request): return request.messages[0]["content"]
"""
TOML = """
    stand_in = "agent:model"
    [settings]
    ending = "."
    [judges.overall]
    brief = "brief.md"
    model = "anthropic:claude-haiku-4-5"
"""


def verdict(word="pass"):
    return message(json.dumps({"critique": "Because.", "verdict": word}))


@pytest.fixture
def shop(make_suite, server):
    server.play(verdict())
    return lambda questions: make_suite(AGENT, questions, TOML, files={"brief.md": "Be fair."})


def test_runs_are_shuffled_together_and_the_judge_sees_only_their_content(lab, shop, server):
    shop([f"Question {n}" for n in range(12)])
    old = lab.run("shop", name="baseline-run")
    new = lab.replay(old, name="candidate-run", settings={"ending": "!"})
    judged = lab.judge([old, new], concurrency=1)
    turns = [json.loads(body["messages"][0]["content"])["turns"][0] for body in server.requests]
    endings = "".join(turn["answer"][-1] for turn in turns)
    assert (
        len(turns) == 24 and endings.count(".!") > 2 and turns[0]["tool_calls"][0]["output"] == {"amount": 84}
    )
    sent = json.dumps(server.requests)
    assert not any(word in sent for word in ("-run", "SECRET", "offline", "exact", "ending", '"s1'))
    assert list(server.requests[0]["output_config"]["format"]["schema"]["properties"]) == [
        "critique",
        "verdict",
    ]
    assert judged.complete and "provisional" in repr(judged) and "provisional" in old.table.grader[0]


def test_verdicts_are_cached_by_content_and_judge(lab, shop, server):
    folder = shop(["One", "Two"])
    live = lab.run("shop")
    assert lab.judge([live, lab.replay(live)]).tally.judged == 2
    assert (lab.judge(live).tally.cached, len(server.requests)) == (2, 2)
    assert lab.judge(lab.replay(live, settings={"ending": "!"})).tally.judged == 2
    (folder / "brief.md").write_text("Be harsh.")
    server.play(verdict("fail"))
    assert live.summary().passed == 2
    assert (lab.judge(live).tally.judged, live.summary().passed) == (2, 0)


@pytest.mark.parametrize(
    "unreadable",
    [
        message("I would say: pass"),
        message('{"critique": "Hm.", "verdict": "maybe"}'),
        message('{"critique": "Hm.", "verdict": "pass"}', stop="max_tokens"),
        message("", stop="refusal"),
    ],
)
def test_an_unreadable_reply_is_retried_once_and_then_unscored(lab, shop, server, unreadable):
    shop(["One"])
    run = lab.run("shop")
    server.play(unreadable)
    judged = lab.judge(run)
    assert (len(server.requests), judged.tally.unscored, run.summary().pass_rate) == (2, 1, None)
    assert judged.tally.cost_usd > 0
    server.play(unreadable, verdict("fail"))
    assert lab.judge(run).complete and list(run.table.critique) == ["Because."]


@pytest.mark.parametrize(
    ("options", "rooms", "setting"),
    [
        ("", [2048, 16384], "raise its max_tokens in suite.toml (now 2,048)"),
        ("max_tokens = 10000", [10000, 64000], "raise max_tokens in the model's options"),
    ],
)
def test_a_verdict_that_thinking_cut_off_is_asked_with_more_room(
    lab, make_suite, server, options, rooms, setting
):
    toml = f'{TOML}\n    [models."anthropic:claude-haiku-4-5"]\n    options = {{ {options} }}'
    make_suite(AGENT, ["One"], toml, files={"brief.md": "Be fair."})
    run = lab.run("shop")
    server.play(message("", stop="max_tokens"))
    (reason,) = lab.judge(run).tally.reasons
    assert setting in reason and [body["max_tokens"] for body in server.requests] == rooms
    assert not any("max_output_tokens" in body for body in server.requests)
    server.answer = lambda body: (
        verdict() if body["max_tokens"] > rooms[0] else message("", stop="max_tokens")
    )
    assert lab.judge(run).complete and lab.judge(run).tally.cached == 1


def test_a_verdict_may_follow_thinking_in_tags(lab, shop, server):
    shop(["One"])
    run = lab.run("shop")
    server.play(message('<think>{"verdict": "pass"}?</think>\n{"critique": "No.", "verdict": "fail"}'))
    assert lab.judge(run).complete and (list(run.table.critique), len(server.requests)) == (["No."], 1)


def test_judging_counts_against_a_cap(lab, shop, server):
    shop([f"Question {n}" for n in range(20)])
    server.answer = lambda body: message(verdict()["body"]["content"][0]["text"], tokens=(500, 2000))
    run = lab.run("shop")
    tally = lab.judge(run, max_cost=0.05, concurrency=20).tally
    assert 0 < tally.cost_usd <= 0.05 and tally.unscored == run.summary().unscored > 0
    assert lab.judge(run).complete and len(server.requests) == 20


def test_a_crash_fails_without_being_judged(lab, shop, server):
    shop(["One", "crash"])
    run = lab.run("shop")
    lab.judge(run)
    assert (list(run.table.passed), len(server.requests)) == ([True, False], 1)


def test_a_bad_key_is_named_and_leaves_the_earlier_grades(lab, shop, server):
    shop(["One"])
    run = lab.run("shop")
    lab.judge(run)
    server.play(error(401))
    with pytest.raises(tl.TideError, match="key was refused"):
        lab.judge(run, model="anthropic:claude-sonnet-4-5")
    assert run.summary().passed == 1


def test_traces_without_a_suite_get_the_starter_brief_once_a_model_is_named(lab, shop, server):
    (lab.path / "t.json").write_text(
        '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]'
    )
    run = lab.import_traces(lab.path / "t.json")
    with pytest.raises(tl.TideError, match="--model"):
        lab.judge(run)
    lab.judge(run, model="anthropic:claude-haiku-4-5")
    assert run.summary().pass_rate == 1
