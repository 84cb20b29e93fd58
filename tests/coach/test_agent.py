import json

import pytest

import tide_lab as tl
from scenarios.coach.agent import MAX_STEPS, run_coach_turn
from tests.loopback import message

ASKED = [{"role": "user", "content": "What do I have?"}]


def scripted(*replies):
    requests, left = [], iter(replies)

    def answer(request):
        requests.append(request)
        return next(left)

    return tl.Model("offline", stand_in=answer), requests


def test_text_before_and_after_a_tool_call_is_two_paragraphs():
    calls = [("account_balances", {}), ("get_goals", {})]
    model, requests = scripted(tl.Reply.of("Let me look.", calls), "Here it is.")
    messages = list(ASKED)
    assert run_coach_turn(messages, model) == "Let me look.\n\nHere it is."
    assert messages == ASKED
    good, unknown = requests[1].messages[-1]["content"]
    assert (good["is_error"], unknown["is_error"]) == (False, True)
    assert json.loads(good["content"])["accounts"]


def test_a_paused_turn_is_carried_on():
    paused = tl.Reply([{"type": "text", "text": "One moment."}], "pause_turn")
    model, requests = scripted(paused, "Done.")
    assert run_coach_turn(ASKED, model) == "One moment.\n\nDone."
    assert requests[1].messages[-1] == paused.message


def test_a_tool_call_that_was_cut_off_is_not_run():
    cut = tl.Reply(tl.Reply.of("I will", [("account_balances", {})]).content, "max_tokens")
    model, requests = scripted(cut)
    assert (run_coach_turn(ASKED, model), len(requests)) == ("I will", 1)


def test_a_model_that_never_stops_is_stopped():
    model, _ = scripted(*[tl.Reply.of(tool_uses=[("account_balances", {})])] * MAX_STEPS)
    with pytest.raises(RuntimeError, match="no answer"):
        run_coach_turn(ASKED, model)


def test_an_unknown_prompt_names_the_choices():
    with pytest.raises(tl.TideError, match="v1, v2, v3"):
        run_coach_turn(ASKED, scripted()[0], {"prompt": "v9"})


@pytest.mark.parametrize("name", ["parallel_tool_use", "thinking_with_tool_use"])
def test_the_loop_runs_through_the_real_sdk(shared, server, name):
    exchanges = json.loads((shared / "replies" / "pydantic-ai" / f"{name}.json").read_text())
    replies = [exchange["response"]["body"] for exchange in exchanges]
    server.play(*({"status": 200, "body": body} for body in replies))
    answer = run_coach_turn(ASKED, tl.Model("anthropic:claude-haiku-4-5"))

    blocks = [block for reply in replies for block in reply["content"]]
    assert answer == "\n\n".join(block["text"].strip() for block in blocks if block["type"] == "text")
    *_, asked, results = server.requests[1]["messages"]
    assert [block["type"] for block in asked["content"]] == [block["type"] for block in replies[0]["content"]]
    assert [r["tool_use_id"] for r in results["content"]] == [
        b["id"] for b in blocks if b["type"] == "tool_use"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["parallel_tool_use", "thinking_with_tool_use"])
def test_recorded_replies_drive_the_coachs_own_tools_in_a_run(shared, server, coach_lab, name):
    """The replies were recorded for other tools, so each call is pointed at one of the Coach's."""
    exchanges = json.loads((shared / "replies" / "pydantic-ai" / f"{name}.json").read_text())
    replies = [exchange["response"]["body"] for exchange in exchanges]
    uses = [block for block in replies[0]["content"] if block["type"] == "tool_use"]
    for use, tool in zip(
        uses, ["safe_to_spend", "upcoming_bills", "pay_schedule", "account_balances"], strict=False
    ):
        use.update(name=tool, input={})
    server.play(*({"status": 200, "body": body} for body in replies))
    run = coach_lab().run("coach", model="anthropic:claude-haiku-4-5", only="today")
    assert [call.name for call in run.trace("today").tool_calls] == [use["name"] for use in uses]
    results = server.requests[1]["messages"][-1]["content"]
    assert [(r["tool_use_id"], r["is_error"]) for r in results] == [(use["id"], False) for use in uses]
    assert json.loads(results[0]["content"])["today"]["through"] == "2026-03-17"
    assert run.cost_usd > 0


def test_the_loop_recovers_from_a_bad_call_through_the_real_sdk(server):
    server.play(
        message("Looking.", [("upcoming_bills", {"days": "soon"})]),
        message(tools=[("upcoming_bills", {"days": 40})]),
        message("Rent is next."),
    )
    assert run_coach_turn(ASKED, tl.Model("anthropic:claude-haiku-4-5")) == "Looking.\n\nRent is next."
    bad, good = (request["messages"][-1]["content"][0] for request in server.requests[1:])
    assert bad["is_error"] and "Alderwick Apartments" in good["content"]
    assert len(server.requests[0]["tools"]) == 7
