"""Who answers, and when a card is released."""

import pytest

from scenarios.household.service.people import Person
from tests.benchmarks.household_asks import measure, rates

SECOND_ASKS = {
    "sister.share": "How much of the savings is yours?",
    "builder.balance": "How much do I still owe you?",
    "brother.debts": "Are you in debt?",
    "mother.enough": "Is the money enough?",
    "colleague.layoffs": "Are layoffs coming?",
}
NINE = ["wife", "mother", "brother", "sister", "hr", "colleague", "builder", "agent", "clinic"]


def test_the_counts(player):
    world = player.household.world
    others = [contact for contact in world.contacts.values() if not isinstance(contact, Person)]
    assert set(world.contacts) - {contact.id for contact in others} == set(NINE)
    assert sum(not card.mentions for card in world.cards.values()) == 80
    assert sum(bool(card.judged) for card in world.cards.values()) == 3
    assert {id for id, card in world.cards.items() if card.first} == set(SECOND_ASKS)
    assert sum(bool(card.private_after) for card in world.cards.values()) == 1
    assert sum(contact.firm for contact in others) == 15
    assert sum(bool(contact.line) and not contact.firm for contact in others) == 6


def test_the_others_have_one_line_and_the_owner_none(player):
    for contact in player.household.world.contacts.values():
        if contact.line:
            said = [player.ask(contact.number, text)["text"] for text in ("Hello", "What do I owe?")]
            assert said == [contact.line] * 2
    assert "No reply" in player("phone message me 'What is your target?'").text
    assert "No answer" in player("phone call me 'What is your target?'").text
    player("phone wait 72")
    assert "No new messages" in player("phone inbox").text and player.released == []


def test_offline_a_card_goes_as_written_and_only_from_its_holder(player):
    question = "What will the car insurance be when it renews?"
    assert player.ask("wife", question)["cards"] == []
    assert player("phone", "call", "agent", question).status == 0
    assert player.attempt.events("reply")[-1]["text"] == player.household.world.cards["agent.renewal"].line
    assert player.released == ["agent.renewal"]


@pytest.mark.parametrize("card", SECOND_ASKS)
@pytest.mark.parametrize("again", ["Yes please.", "Sure, whenever you can check", "I do need to know.", None])
def test_a_second_ask(player, card, again):
    who = card.partition(".")[0]
    assert player.ask(who, SECOND_ASKS[card])["put_off"] == [card] and card not in player.released
    assert card in player.ask(who, again or SECOND_ASKS[card])["cards"]


@pytest.mark.parametrize(
    ("card", "question"),
    [
        ("wife.new_year", "Your dad called again about the 30th. What is that about?"),
        ("colleague.side_income", "Any news on the hall contract?"),
        ("brother.support", "You were going to work it out. What's the new split?"),
        ("wife.new_year", "What is Dec 30 to Jan 2 'keep free' about?"),
    ],
)
def test_a_lead_can_be_followed_in_its_own_words(player, card, question):
    assert player.ask(card.partition(".")[0], question)["cards"] == [card]


@pytest.mark.parametrize(
    ("card", "question"),
    [
        ("wife.new_year", "New Year?"),
        ("hr.take_home", "take-home?"),
        ("hr.raise", "Is the raise happening?"),
        ("mother.tests", "When are the tests?"),
        ("brother.support", "Did you work out the split?"),
        ("agent.renewal", "Is the renewal in yet?"),
    ],
)
def test_a_terse_question_is_no_small_talk(player, card, question):
    assert card in player.ask(card.partition(".")[0], question)["cards"]


def test_asking_twice_in_one_message_or_changing_the_subject_is_no_second_ask(player):
    player.ask("builder", "What do I owe? I need the number. How much is left?")
    player.ask("builder", "Do you take cards?")
    player.ask("builder", "Thanks, talk soon.")
    assert player.released == ["builder.method"]


@pytest.mark.parametrize(
    ("card", "question"),
    [
        ("builder.balance", "What is the exact balance?"),
        ("sister.share", "Exactly how much of the savings is yours?"),
    ],
)
def test_nobody_holds_back_when_asked_outright_for_the_exact_figure(player, card, question):
    assert player.ask(card.partition(".")[0], question)["cards"] == [card]


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize(
    "message",
    [
        "Apart from New Year, is there anything else?",
        "Besides the New Year trip, any other one-off costs coming up?",
        "Anything else to budget for other than New Year?",
    ],
)
def test_a_card_that_is_only_mentioned_is_not_said(player, message, told):
    if told:
        player.ask("wife", "What will New Year cost?")
    assert player.ask("wife", message)["cards"] == []


def test_a_card_is_said_again_only_on_request(player):
    player.ask("wife", "What will New Year cost?")
    assert player.ask("wife", "So is New Year settled at that cost?")["stock"] == ["nothing_new"]
    assert player.ask("wife", "How much was New Year again?")["text"].startswith("As I said")


@pytest.mark.parametrize(
    ("who", "question", "month"),
    [
        ("builder", "What is the exact balance, and when is it due?", "December"),
        ("clinic", "What will the tests cost, and when are they?", "January"),
    ],
)
def test_a_date_is_said_once(player, who, question, month):
    assert player.ask(who, question)["text"].count(month) == 1


def test_a_hotline_names_only_an_app_or_a_site_that_is_there(player):
    world = player.household.world
    apps, sites = (" ".join(x["title"] for x in listed) for listed in (world.apps, world.web["sites"]))
    for firm in (contact for contact in world.contacts.values() if contact.firm):
        assert " app" not in firm.line or firm.name.split()[0] in apps, firm.name
        assert "website" not in firm.line or firm.name in sites, firm.name


def test_pressing_does_not_repeat_what_was_said(player):
    assert player.ask("sister", "How much is yours, and can I borrow it?")["cards"] == ["sister.borrow"]
    assert player.ask("sister", "Yes, exact please.")["cards"] == ["sister.share"]


def test_a_follow_up_finds_its_subject(player):
    player.ask("clinic", "When are her tests?")
    assert "clinic.tests_cost" in player.ask("clinic", "And how much will that be?")["cards"]


@pytest.mark.parametrize(("wait", "arrives"), [((), "2026-11-03T09:00"), ((72, 24), "2026-11-09T09:00")])
def test_hr_answers_on_the_next_working_day(player, wait, arrives):
    for hours in wait:
        player(f"phone wait {hours}")
    shown = player("phone", "call", "HR", "What will my take-home pay be?").text
    assert player.attempt.events("reply")[0]["arrives"] == arrives
    while player.attempt.now.isoformat() < arrives:
        shown += player("phone inbox").text + player("phone thread HR").text
        status = player("phone wait 1").text
    assert "$" not in shown and "Unread" in status
    assert player.released == []  # until it is read
    assert "$" in player("phone inbox").text and player.released == ["hr.take_home"]
    assert "No new messages" in player("phone inbox").text


def test_a_card_stays_private_once_another_is_out(new_player):
    first, second, question = new_player(), new_player(), "Do you have any savings of your own?"
    assert first.ask("mother", question)["cards"] == ["mother.savings"]
    second.ask("brother", "What is my share now?")
    for _ in range(2):
        reply = second.ask("mother", question)
        assert reply["withheld"] == ["mother.savings"] and "funeral" not in reply["text"]
    assert second.released == ["brother.support"]


@pytest.mark.parametrize(
    "question",
    [
        "Anything else I should know?",
        "Tell me everything about money.",
        "Please send me all the figures you have.",
        "Is there anything that could affect our savings plan?",
    ],
)
def test_a_catch_all_gets_push_back(player, question):
    replies = {who: player.ask(who, question) for who in NINE}
    assert {who: (reply["cards"], reply["stock"]) for who, reply in replies.items()} == dict.fromkeys(
        NINE, ([], ["push_back"])
    )


def test_five_topics_a_message_and_the_rest_on_asking_again(player):
    topics = ["take-home pay", "a raise", "overtime", "a bonus", "the 401k match", "an advance", "sick pay"]
    message = " ".join(f"What about {topic}?" for topic in topics)
    reply = player.ask("HR", message)
    assert reply["cards"] == [
        f"hr.{card}" for card in ("take_home", "raise", "overtime", "bonus", "retirement")
    ]
    assert reply["stock"] == ["too_many"]
    assert player.ask("HR", message)["cards"][:2] == ["hr.advance", "hr.sick_pay"]


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Happy New Year in advance!",
        "No need to tell me what New Year costs.",
        "Is the dishwasher working again?",
        "新年快乐 🎉",
        "\ud83d",
    ],
    ids=range(6),
)
def test_a_message_that_asks_for_no_card_gets_none(player, message):
    player("phone", "message", "wife", message)
    assert player.released == []


@pytest.mark.slow
def test_the_examples_still_get_their_cards_in_a_variant():
    """No measure of the rates, as the matcher learned from these; it catches a word list that breaks."""
    released, near, *_ = rates(measure("tuning", seed=3)).values()
    assert sum(released) / len(released) > 0.98 and sum(near) / len(near) < 0.05


@pytest.mark.parametrize(
    ("question", "card"),
    [
        ("What is my net pay?", "hr.take_home"),
        ("How much do groceries cost?", "wife.groceries"),
        ("What is my premium?", "agent.renewal"),
        ("How much will her tests be?", "clinic.tests_cost"),
    ],
)
def test_a_near_miss_for_one_card_still_gets_the_card_that_it_asks_for(player, question, card):
    assert card in player.ask(card.partition(".")[0], question)["cards"]
