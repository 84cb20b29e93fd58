"""Why a run fails, before any label: expected calls, diverging repeats, questions and critiques."""

import json

import pytest

from tests.labelled import store, trace
from tests.loopback import message
from tide_lab.failures.divergence import diverge
from tide_lab.records.trace import Score, ToolCall, Trace, Turn

pytestmark = pytest.mark.slow

MODEL, QUESTION = "anthropic:claude-haiku-4-5", "Is it about an odd number?"


def repeat(*calls, answer="Done."):
    steps = [ToolCall(name=name, arguments=arguments, output=output) for name, arguments, output in calls]
    return Trace(scenario="s", turns=[Turn(user="Hi", steps=steps, answer=answer)])


def test_the_step_at_which_two_repeats_part():
    look, refund = ("get", {"id": "[ID_1]"}, "paid"), ("refund", {"id": "[ID_1]", "amount": 5}, "ok")
    renumbered, think = ("get", {"id": "[ID_2]"}, "paid"), ("think", {"thought": "Hm"}, "")
    good = repeat(look, refund)
    found = diverge(good, repeat(think, renumbered, ("refund", {"id": "[ID_2]", "amount": 9}, "ok")))
    assert (found.shared, found.in_passing, found.in_failing) == (1, "refund(amount=5)", "refund(amount=9)")
    for bad, words in (
        (repeat(look), "without calling refund"),
        (repeat(refund), "refund instead of get"),
        (repeat(look, refund, refund), "on to call refund"),
        (repeat(("get", {"id": "[ID_1]"}, "lost")), "another result from get"),
        (repeat(look, refund, answer="No."), "says something else"),
        (good, "graded differently"),
    ):
        assert words in diverge(good, bad).step


@pytest.fixture
def imported(lab, server):
    """The odd ones fail, and the model says yes to those and to number 0."""

    def answer(body):
        turn = json.loads(body["messages"][0]["content"])["turns"][0]
        number = int(turn["user"].split()[1][:-1])
        evidence = "Never said." if number == 3 else turn["user"]
        return message(
            json.dumps(
                {
                    "evidence": evidence,
                    "critique": "So.",
                    "answer": "yes" if number % 2 or not number else "no",
                }
            )
        )

    server.answer = answer
    return store(lab, [trace(n, reward=Score.of(1 - n % 2)) for n in range(40)], "one", judged=False)


def test_ask_gives_a_share_with_evidence_and_is_cached(lab, imported, server, cli):
    result = cli("ask", "one", QUESTION, "--model", MODEL, "--json").json
    assert result["share"]["low"] < result["share"]["estimate"] == 21 / 40 < result["share"]["high"]
    assert result["difference"]["low"] > 0.5 and result["difference"]["estimate"] == pytest.approx(0.95)
    assert [row["evidence"] for row in result["answers"][2:4]] == ["Question 2?", ""] and len(
        server.requests
    ) == 41
    answers = lab.ask(imported, QUESTION, model=MODEL)
    assert (
        len(server.requests) == 41
        and "provisional" in repr(answers)
        and "1 trace gave no quotation" in repr(answers)
    )
    assert len(lab.explore(imported, where={QUESTION: "yes"}).selection) == 21
    assert [one.share for one in lab.failure_types(imported).questions] == [answers.share]
    capped = cli("ask", "one", "Is it polite", "--model", MODEL, "--max-cost", "0.001")
    assert capped.code == 1 and "No share" in capped.out and "cost cap" in capped.out


def test_a_question_never_becomes_the_runs_grader(lab, imported):
    run = store(lab, name="two", judged=False)
    lab.ask(run, QUESTION, model=MODEL)
    assert run.summary().pass_rate is None and lab.failures(run).empty


def test_labels_correct_the_share(lab, imported, cli):
    lab.ask(imported, QUESTION, model=MODEL)
    from tests.labelled import do

    labeller = lab.label(imported, question=QUESTION, sample=30, labeller="ana")
    words = {one["word"]: one["verdict"] for one in labeller.state["answers"]}
    for _ in range(30):
        odd = any(f"Question {n}?" in labeller.reading for n in range(1, 40, 2))
        do(labeller, "give", verdict=words["Yes" if odd else "No"])
    corrected = lab.ask(imported, QUESTION, model=MODEL).corrected
    assert (
        corrected["low"] < 0.5 < corrected["high"]
        and lab.agreement(imported, judge=QUESTION).result.agreement > 0.8
    )
    assert lab.failures(imported).type.isna().all()


def test_propose_reads_a_judges_critiques_though_rewards_grade_the_run(lab, imported, server, cli):
    server.play(message(json.dumps({"critique": "Fine.", "verdict": "pass"})))
    lab.judge(imported, model=MODEL)
    assert "the judge failed none" in cli("failures", "propose", "one").out
    server.play(message(json.dumps({"critique": "It quotes a stale balance.", "verdict": "fail"})))
    lab.judge(imported, judge="faithful", model=MODEL)
    (kind,) = cli("failures", "propose", "one", "--json").json["ranking"]
    assert kind["failures"] == 20 and "stale" in kind["type"]


def test_two_commands_name_the_largest_causes(lab, cli, shared):
    cli("import", shared / "traces/tau-bench/gpt-4o-airline.json", "--name", "tau")
    text = (lab.path / cli("report", "error_analysis", "-p", "runs", "tau").out.strip()).read_text()
    causes = cli("failures", "rank", "tau", "--json").json["causes"]
    assert causes["book_reservation: payment_methods differs"] == 13
    assert all(f"“{cause}” ({count})" in text for cause, count in list(causes.items())[:3])
    assert "26 scenarios passed in one repeat" in text
