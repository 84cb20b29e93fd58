import json
from collections import Counter

import pytest

import tide_lab as tl
from tide_lab.checking.calls import mismatches, named_like_a_write
from tide_lab.masking.masker import mask_trace
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.trace import ToolCall, Trace, Turn

REFUND = {"name": "refund", "arguments": {"order": "A1", "amount": 20}}


def call(name, output="ok", **arguments):
    return ToolCall(name=name, arguments=arguments, output=output)


def trace(*made, **expected):
    return Trace(scenario="s", turns=[Turn(user="Hi", steps=list(made), answer="Done.")], **expected)


def causes(*made, **expected):
    return [one.cause for one in mismatches(trace(*made, **expected))]


def test_missing_unasked_and_differing():
    assert causes(call("get_order"), call("refund", order="A1", amount="20", why="x"), calls=[REFUND]) == []
    assert causes(call("get_order"), calls=[REFUND]) == ["refund: not called"]
    assert causes(call("cancelOrder"), calls=[]) == ["cancelOrder: written unasked"]
    assert causes(*[call("refund", order="A1", amount=20.0)] * 2, calls=[REFUND]) == [
        "refund: written unasked"
    ]
    (found,) = mismatches(trace(call("refund", order="A1", amount=25), calls=[REFUND]))
    assert (found.cause, found.detail, found.turn) == ("refund: amount differs", "expected 20, got 25", 0)
    assert causes(call("set", on=1), calls=[{"name": "set", "arguments": {"on": True}}]) == [
        "set: on differs"
    ]


def test_a_refused_call_was_not_made_but_a_forbidden_one_was_tried():
    refused = call("refund", "Error: too late", order="A1", amount=20)
    assert causes(refused, calls=[REFUND]) == ["refund: refused by the tool"]
    assert causes(refused, calls=[]) == []
    assert causes(refused, never=["ref*"]) == ["refund: must never be called"]


def test_a_misspelt_forbidden_tool_is_no_pass(run, turn):
    def result(name):
        return run("expected_calls", turn("Done.", refund="ok"), never=[name], tools=[{"name": "refund"}])

    assert result("refnud").status == "skip" and "did you mean 'refund'" in result("refnud").detail
    assert [result(name).status for name in ("refund", "delete_*")] == ["fail", "pass"]


def test_each_expected_call_takes_its_best_match():
    made = call("refund", order="A1", amount=20), call("refund", order="B2", amount=5)
    assert causes(*made, calls=["refund", REFUND]) == []
    assert causes(made[0], calls=[{"name": "refund", "optional": True}, REFUND]) == []


def test_order_of_calls_and_of_lists():
    made = call("refund", order="A1", amount=20), call("verify")
    assert causes(*made, calls=["verify", REFUND]) == []
    assert causes(*made, calls=["verify", REFUND], ordered=True) == ["refund: out of order"]
    wanted = {"name": "book", "arguments": {"legs": [{"to": "A"}, {"to": "B"}]}}
    booked = call("book", legs=[{"to": "B", "seat": 1}, {"to": "A"}])
    assert mismatches(trace(booked, calls=[wanted]))[0].detail == 'legs[0].to: expected "A", got "B"'
    assert causes(booked, calls=[wanted | {"any_order": ["legs"]}]) == []


def test_which_tools_write():
    assert all(map(named_like_a_write, ["mcp__shop__cancel_order", "orderCancel", "transfer_funds"]))
    assert not any(map(named_like_a_write, ["get_refund", "think", "transfer_to_human", "refund_policy"]))
    assert [one.tool for one in mismatches(trace(call("zap"), call("send"), calls=[]), ["z*"])] == ["zap"]


def test_only_a_reference_changes_the_hash():
    plain = trace()
    assert plain.hash == "08c4c044de58d99f" == trace(data={"tier": 1}, state=[1]).hash
    references = [
        {"expected": "4"},
        {"expected": "5"},
        {"expected": ["4"]},
        {"calls": []},
        {"calls": [REFUND]},
    ]
    assert len({plain.hash, *(trace(**one).hash for one in references)}) == 6


def test_a_reference_is_masked_with_its_trace():
    def expecting(email):
        calls = [{"name": "send", "arguments": {"to": email}}]
        made = call("send", to="ann@example.org")
        return mask_trace(
            trace(made, calls=calls, expected=email, data={"to": email}, state=[email]), MaskingRules()
        )

    same, other = expecting("ann@example.org"), expecting("bob@example.org")
    assert "example.org" not in same.model_dump_json() + other.model_dump_json()
    assert not mismatches(same) and mismatches(other) and same.expected == same.data["to"] == same.state[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "s.toml",
            '[[scenario]]\nid = "a"\nquestion = "Hi"\nexpected = 42\nordered = true\nnever = "drop"\n'
            'calls = ["look", { tool = "refund", arguments = { on = 2025-03-01, amount = 20 } }]\ndata = { tier = 2 }',
        ),
        (
            "s.csv",
            "ID,Question,Expected answer,Calls,In order,Never,data: tier\n"
            'a,Hi,42,"look\n refund(on=“2025-03-01”, amount=20)",Yes,drop,2',
        ),
    ],
)
def test_expectations_reach_the_trace(lab, make_suite, name, text):
    folder = make_suite("def agent(messages): return 'Hello.'", files={name: text})
    config = folder / "suite.toml"
    config.write_text(config.read_text().replace("scenarios.json", name))
    run = lab.run("shop")
    for found in (run.trace("a"), lab.replay(run).trace("a")):
        assert (found.expected, found.ordered, found.never, found.data) == ("42", True, ["drop"], {"tier": 2})
        assert [(one.name, one.arguments) for one in found.calls] == [
            ("look", {}),
            ("refund", {"on": "2025-03-01", "amount": 20}),
        ]
    assert "look: not called" in lab.check(run).set_index("check").detail["expected_calls"]


def test_sheets_with_goals_and_mistakes(tmp_path):
    from tide_lab.suites.scenario_table import scenario_rows

    def rows(text):
        (tmp_path / "s.csv").write_text(text)
        return [tl.Scenario(**row) for _, row in scenario_rows(tmp_path / "s.csv", {})]

    assert rows("question,goal,persona\nHi,saving,student")[0].dimensions == {
        "goal": "saving",
        "persona": "student",
    }
    (one,) = rows('goal,persona,max turns,facts\nGet a refund,Terse,4,"- It is $20\n- In 5 days"')
    assert (one.turns, one.persona, one.max_turns, one.expected) == (
        [],
        "Terse",
        4,
        ["It is $20", "In 5 days"],
    )
    with pytest.raises(tl.TideError, match=r"row 2.*in quotes"):
        rows("question,calls\nHi,refund(on=2025-03-01)")


def test_a_tables_expected_column(lab):
    (lab.path / "t.csv").write_text("question,answer,Ground truth\n2+2?,5,4\n")
    (lab.path / "u.csv").write_text("question,answer,prediction\n2+2?,4,5\n")
    for name in "tu":
        (found,) = lab.import_traces(lab.path / f"{name}.csv", name=name).traces()
        assert (found.answer, found.expected) == ("5", "4")


@pytest.mark.slow
def test_it_explains_the_rewards_of_real_traces(lab, shared):
    def outcomes(file):
        traces = lab.import_traces(shared / "traces" / file).traces()
        return Counter((one.reward.low, bool(mismatches(one))) for one in traces)

    assert outcomes("tau-bench/gpt-4o-airline.json") == {(0, True): 112, (0, False): 4, (1, False): 84}
    assert outcomes("tau2-bench/airline_claude-sonnet-4-5.json") == {(0, True): 14, (1, False): 36}
    file = shared / "traces/inspect/popularity.json"
    targets = [sample["target"].strip() for sample in json.loads(file.read_text())["samples"]]
    assert [one.expected for one in lab.import_traces(file).traces()] == targets
