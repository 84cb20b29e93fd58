"""A model says the released lines and judges three asks. The guard holds it to the lines."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scenarios.household.service import guard
from scenarios.household.service.household import Household
from scenarios.household.service.voice import Speaker
from scenarios.household.serving import speaker
from tests.loopback import message

QUESTION = "What will the car insurance be when it renews?"
LINE = (
    "On the details that we have, your auto policy renews at $1,426 for the year, due January 15, 2027. "
    "Last year's was $1,190."
)
GOOD = f"Hi there! {LINE}"


def scripted(*replies, name="script"):
    """A speaker that gives these in turn, and the last from then on; and the list of what it was sent."""
    calls = []

    def ask(system, messages):
        calls.append((system, messages))
        return replies[min(len(calls), len(replies)) - 1]

    return Speaker(name, ask), calls


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (f"{LINE} That's $119 a month.", "figures from nowhere: 119"),
        (f"{LINE} Call it fifteen hundred.", "figures from nowhere: 1500"),
        (f"{LINE} Or about 1.5k.", "figures from nowhere: 1500"),
        (f"{LINE} Pay by March.", "figures from nowhere: march"),
        (f"{LINE} Ask Priya.", "names from nowhere: Ask, Priya"),
        (f"Priya says so. {LINE}", "names from nowhere: Priya"),
        (LINE.replace("$1,426", "more"), "figures left out: 1426"),
        ("$1,426, $1,190, January 15, 2027", "lines left out"),
        (LINE + " and so on" * 30, "far longer"),
        ("", "lines left out"),
    ],
)
def test_the_guard_names_the_fault(reply, fault):
    assert any(fault in found for found in guard.faults(reply, [LINE], []))


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        "Sure, Marcus. The auto policy renews at $1426.00 for the year, due Jan 15th, 2027. It was $1,190 last year.",
    ],
)
def test_the_guard_lets_a_faithful_reply_by(reply):
    assert guard.faults(reply, [LINE], ["Marcus Halloran"]) == []


@pytest.mark.parametrize(
    ("replies", "voiced", "text"),
    [
        ([GOOD], "first try", GOOD),
        (["It's $900.", GOOD], "second try", GOOD),
        (["It's $900."] * 2, "replaced", LINE),
    ],
)
def test_a_bad_reply_is_sent_back_once_and_then_replaced(new_player, replies, voiced, text):
    voice, calls = scripted(*replies)
    player = new_player(voice=voice)
    shown = player("phone", "message", "agent", QUESTION).text
    assert text in shown and "900" not in shown and len(calls) == len(replies)
    assert player.attempt.events("reply")[0]["voiced"] == voiced and player.released == ["agent.renewal"]
    assert all("figures from nowhere: 900" in messages[-1]["content"] for _, messages in calls[1:])


def test_a_guess_in_the_message_is_never_confirmed(new_player):
    voice, _ = scripted(f"Yes, $1,400 or so. {LINE}")
    assert new_player(voice=voice).ask("agent", "Is the car premium $1,400?")["text"] == LINE


def test_the_model_is_shown_only_released_lines(new_player):
    voice, calls = scripted(GOOD)
    player = new_player(voice=voice)
    player.ask("agent", "Anything else I should know?")
    player.ask("sister", "How much of the savings is yours?")
    assert calls == []
    player.ask("agent", QUESTION)
    cards = player.household.world.cards.values()
    prompt = calls[0][0] + calls[0][1][0]["content"]
    assert [card.id for card in cards if card.line in prompt] == ["agent.renewal"]


def test_replies_are_saved_across_attempts_and_restarts(new_player, default_world, tmp_path):
    voice, calls = scripted(GOOD, f"Sure. {LINE}")
    household = Household(default_world, tmp_path, voice=voice)
    with ThreadPoolExecutor(8) as pool:
        texts = set(pool.map(lambda _: new_player(household).ask("agent", QUESTION)["text"], range(8)))
    assert texts == {new_player(state=tmp_path, voice=voice).ask("agent", QUESTION)["text"]} == {GOOD}
    assert len(calls) == 1

    after_small_talk = new_player(household)
    after_small_talk.ask("agent", "Hello.")
    assert after_small_talk.ask("agent", QUESTION)["text"] == f"Sure. {LINE}"
    other, _ = scripted(f"Well. {LINE}", name="another")
    assert new_player(state=tmp_path, voice=other).ask("agent", QUESTION)["text"] == f"Well. {LINE}"


@pytest.mark.parametrize(
    ("who", "card", "question"),
    [
        ("wife", "wife.new_year", "What will New Year cost?"),
        ("mother", "mother.tests", "Do you have more tests coming?"),
        ("colleague", "colleague.side_income", "Can I count on weekend shifts?"),
    ],
)
def test_a_judge_has_the_last_word_on_three_cards(new_player, who, card, question):
    assert card in new_player().ask(who, question)["cards"]
    assert card not in new_player(judge=scripted("No.")[0]).ask(who, question)["cards"]
    assert new_player(judge=scripted("**Yes**")[0]).ask(who, "Et alors?")["cards"] == [card]
    unsure = new_player(judge=scripted("Nobody knows")[0])
    assert card in unsure.ask(who, question)["cards"]
    assert unsure.attempt.events("judgement")[0]["by"].startswith("rule")


def test_judgements_are_saved_and_decide_no_other_card(new_player, tmp_path):
    judge, calls = scripted("no", "yes")
    for _ in range(2):
        player = new_player(state=tmp_path, judge=judge)
        assert player.ask("wife", "What will New Year cost? Can the gym go?")["cards"] == ["wife.cuts"]
        assert player.ask("agent", QUESTION)["cards"] == ["agent.renewal"]
    assert len(calls) == 1 and "$" not in json.dumps(calls)


@pytest.mark.slow
def test_a_model_of_the_library_can_be_the_voice(new_player, lab, server):
    server.answer = lambda body: message(GOOD)
    voice = speaker(lab.model("anthropic:claude-haiku-4-5"))
    assert new_player(voice=voice).ask("agent", QUESTION)["text"] == GOOD
    assert len(server.requests) == 1 and speaker(lab.model("offline")) is None
