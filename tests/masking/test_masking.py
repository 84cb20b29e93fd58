import json
from datetime import date

import pytest
from pydantic import ValidationError

from tide_lab.masking.masker import mask_text, mask_trace
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Message, ModelCall, ToolCall, ToolUse, Trace, Turn

RULES = MaskingRules()
PROFILE = {"first_name": "Nora", "last_name": "Quist", "dob": "1988-03-07", "email": "nq@example.org"}


def trace_of(output=None, answer="", user="Hi", tool="look", **rest):
    steps = [ToolCall(name=tool, output=output)]
    return Trace(scenario="s", turns=[Turn(user=user, steps=steps, answer=answer)], **rest)


def masked(output=None, answer="", rules=RULES, **rest):
    once = mask_trace(trace_of(output, answer, **rest), rules)
    assert mask_trace(once, rules) == once
    return once.tool_calls[0].output, once.answer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to a.b+c@mail.example.co.uk.", "Write to [EMAIL_1]."),
        ("/users?email=ab%40example.org", "/users?email=[EMAIL_1]"),
        ("(415) 555-0134, +1 415 555 0134 or 4155550134", "[PHONE_1], [PHONE_1] or [PHONE_1]"),
        ("+44 20 7946 0958", "[PHONE_1]"),
        ("call me at 5550134", "call me at [PHONE_1]"),
        ("4111 1111 1111 1111, or 4111111111111111", "[CARD_1], or [CARD_1]"),
        ("3782-822463-10005", "[CARD_1]"),
        ("my card is 1234 5678 9012 3456", "my card is [CARD_1]"),
        ("Account number: 00123456. I said 0012 3456", "Account number: [ACCOUNT_1]. I said [ACCOUNT_1]"),
        ("Pay DE89 3704 0044 0532 0130 00 now", "Pay [ACCOUNT_1] now"),
        ("BE68 5390 0754 7034 then", "[ACCOUNT_1] then"),
        ("routing number 021000021, SSN 123-45-6789", "routing number [ID_1], SSN [ID_2]"),
        ("I'm at 12 Alder Lane, Apt 4B, Salem, OR 97301.", "I'm at [ADDRESS_1]."),
        ("i live at 12 alder lane now", "i live at [ADDRESS_1] now"),
        ("221B Baker Street, London NW1 6XE", "[ADDRESS_1]"),
        ("415\u00a0555\u20110134", "[PHONE_1]"),
        (
            "Hi, this is Nora. My date of birth, April 5, 1990",
            "Hi, this is [NAME_1]. My date of birth, [DOB_1]",
        ),
        (
            "{'user': {'name': 'Nora Quist', 'street': '9 Elm Row'}, 'shop': {'name': 'Aldi'}}",
            "{'user': {'name': '[NAME_1] [NAME_2]', 'street': '[ADDRESS_1]'}, 'shop': {'name': 'Aldi'}}",
        ),
        ("PO Box 812", "[ADDRESS_1]"),
        ("I was born on 7 March 1988, so 3/7/88.", "I was born on [DOB_1], so [DOB_1]."),
        ("**Date of Birth:** 1988-03-07; flying 2024-05-20", "**Date of Birth:** [DOB_1]; flying 2024-05-20"),
        ("My birthday is March 7th.", "My birthday is [DOB_1]."),
        ("born in 1980", "born in [DOB_1]"),
        ("My name is Nora Quist. NORA!", "My name is [NAME_1] [NAME_2]. [NAME_1]!"),
        ("my name is nora quist, hello", "my name is [NAME_1] [NAME_2], hello"),
        ("My user id is nora_quist_31. Thanks, Nora", "My user id is [ID_1]. Thanks, [NAME_1]"),
        ("KeyError: {'first_name': 'Nora'}", "KeyError: {'first_name': '[NAME_1]'}"),
    ],
)
def test_free_text(text, expected):
    assert mask_text(text, RULES) == expected
    assert mask_text(expected, RULES) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Your card ending in 4421 and account ****9910 hold $12,345,678.90.",
        "Use credit_card_4421486 or account_12345678.",
        "Savings: $12500000, checking 12345678.50, and 4111111111111111 dollars.",
        "It left on 2024-05-20 10:30:00 and lands May 21, 2024, flight HAT136.",
        "A ratio of 0.4111111111111111, 100-200 or 1 250 000 €.",
        "Spend $40 on a birthday gift by May 5, 2025.",
        "Give your first name, last name, and date of birth.",
        "I'm Gold Member level, and this is Basic Economy.",
        "You spent $45 Main Street Deli and 12.50 Market Street Cafe.",
        "This is Blue Bottle. Send it to 2 people this way.",
        "account 2023-2024 totals; savings 10000-15000; reach 1000000",
        "The product name is Rainy Day.",
    ],
)
def test_text_that_stays(text):
    assert mask_text(text, RULES) == text


@pytest.mark.parametrize(
    "spelling",
    [
        "March 7, 1988",
        "mar. 7th 1988",
        "7th of March, 1988",
        "03/07/1988",
        "7.3.1988",
        "07-Mar-88",
        "19880307",
    ],
)
def test_a_birth_date_in_other_spellings(spelling):
    assert masked(PROFILE, f"I have {spelling}, not March 7, 2024")[1] == "I have [DOB_1], not March 7, 2024"


def test_a_bare_date_in_reply_to_the_question():
    turns = [Turn(user="Hi", answer="Your date of birth?"), Turn(user="3/7/1988, flying 5/20/2024")]
    assert mask_trace(Trace(scenario="s", turns=turns), RULES).turns[1].user == "[DOB_1], flying 5/20/2024"


def test_every_place_that_holds_text():
    secret = "Nora Quist"
    model = ModelCall(
        text=secret,
        thinking=secret,
        error=secret,
        tool_uses=[ToolUse(id="nora", name="nora", arguments=secret)],
    )
    tool = ToolCall(
        id="nora",
        name="nora",
        arguments={"q": (secret,)},
        recorded_arguments=[secret],
        output={secret: json.dumps({"inner": json.dumps(PROFILE)})},
        error=secret,
    )
    trace = Trace(
        scenario="nora",
        system=secret,
        history=[Message(role="user", content=secret)],
        turns=[Turn(user=secret, steps=[model, tool], answer=secret, recorded_answer=secret)],
        fault=Fault(kind="exception", detail=secret, where=secret),
        files={f"{secret}.md": secret},
        dimensions={"who": secret},
        settings={"who": secret, "dob": date(1970, 1, 2)},
        tools=[{"name": "nora", "description": secret, "input_schema": {"enum": [secret]}}],
    )
    before = trace.model_copy(deep=True)
    text = mask_trace(trace, RULES).model_dump_json()
    assert not [raw for raw in (*PROFILE.values(), "1970") if raw in text]
    assert text.count('"nora"') == 6  # the scenario, two call ids and three tool names
    assert trace == before


def test_names_in_any_case_and_in_handles():
    _, answer = masked(
        {"customer": {"name": "Zoë Quist"}}, "ZOE, zoë's login is zoe_quist_31 or zoequist. Zoetrope"
    )
    assert answer == "[NAME_1], [NAME_1]'s login is [ID_1] or [NAME_3]. Zoetrope"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Will it fit? You will pay the bill in May, on May 5. You may.", None),
        ("Bill due. May I help? April and May cost more.", None),
        ("Thanks, Will. Ask May or Bill.", "Thanks, [NAME_1]. Ask [NAME_2] or [NAME_3]."),
        ("will okafor here", "[NAME_1] [NAME_2] here"),
        ("Will has paid", "[NAME_1] has paid"),
    ],
)
def test_names_that_are_words(text, expected):
    rules = MaskingRules(names=["Will Okafor", "May Tanaka", "Bill Ruiz"])
    assert mask_text(text, rules) == (expected or text)


def test_things_are_not_people():
    output = {
        "merchant": {"name": "Trader Joe's"},
        "accounts": [{"name": "Everyday Checking", "last_four": "4421", "account_number": "****4421"}],
        "rows": [{"name": "Blue Bottle", "amount": 4, "category": "Coffee", "parent": "Food"}],
        "by": {"spouse": "1250", "savings_account": "12500.00", "birthday": 150},
        "last_login": "2024-05-01",
        "origin": "MIA",
    }
    rules = MaskingRules(names=["Joe Ruiz", "Mia Ruiz"])
    assert masked(output, "Joe flew to MIA and Trader Joe's", rules, tool="get_user_spending") == (
        output,
        "[NAME_1] flew to MIA and Trader Joe's",
    )


def test_a_person_inside_a_label_is_masked():
    output = {"account_name": "Joe's savings", "merchant": "Zelle to Joe", "payee": "JOE RUIZ"}
    assert masked(output, rules=MaskingRules(names=["Joe Ruiz"]))[0] == {
        "account_name": "[NAME_1]'s savings",
        "merchant": "Zelle to [NAME_1]",
        "payee": "[NAME_1] [NAME_2]",
    }


def test_ids_never_eat_amounts():
    output = {"order_id": 1250, "total": 1250, "rent": "1250", "id": 7, "user_id": 8, "txn_id": "250000"}
    assert masked(output, "Order 1250 cost $1250, or 1250.00; 1250 left of $250000 in 250000") == (
        {**output, "order_id": "[ID_1]", "txn_id": "[ID_2]", "user_id": "[ID_3]"},
        "Order [ID_1] cost $1250, or 1250.00; 1250 left of $250000 in [ID_2]",
    )


def test_only_whole_numbers_are_accounts_and_cards():
    output = {"account_id": "99887766", "account_number": 123456789, "card": {"id": "credit_card_4421486"}}
    assert masked(output, "99887766, 1234-56789, credit_card_4421486")[1] == "[ID_1], [ACCOUNT_1], [ID_2]"


def test_an_address_in_fields():
    address = {"line1": "9 Elm Row", "city": "Denver", "state": "CO", "zip": 80202}
    assert masked({"address": address}, "9 elm row, CO 80202. Fly to Denver") == (
        {"address": {"line1": "[ADDRESS_2]", "city": "[ADDRESS_1]", "state": "CO", "zip": "[ADDRESS_3]"}},
        "[ADDRESS_2], CO [ADDRESS_3]. Fly to Denver",
    )


def test_what_the_suite_keeps_and_adds():
    rules = MaskingRules(
        keep=["booking_id", "txn_*", "help@example.org"],
        patterns={"policy": r"POL-\d+", "pin": r"PIN (?P<value>\d+)"},
    )
    output = {"booking_id": "ZX81QL", "id": "txn_0042", "ref_id": "ZX81QL", "other_id": "K9K9K9"}
    assert masked(output, "ZX81QL txn_0042 help@example.org POL-77 PIN 1234", rules) == (
        {**output, "other_id": "[ID_1]"},
        "ZX81QL txn_0042 help@example.org [POLICY_1] PIN [PIN_1]",
    )


@pytest.mark.parametrize("patterns", [{"a": "("}, {"a": "x*"}, {"a1": "x"}])
def test_unusable_patterns_are_refused(patterns):
    with pytest.raises(ValidationError):
        MaskingRules(patterns=patterns)


def test_numbers_depend_on_the_hashed_content_alone():
    plain = trace_of({"a": "a@example.org", "b": "b@example.org"})
    other = trace_of('{"b": "b@example.org", "a": "a@example.org"}', system="z@example.org b@example.org")
    other.turns[0].steps.insert(0, ModelCall(text="y@example.org", thinking="b@example.org"))
    assert mask_trace(plain, RULES).hash == mask_trace(other, RULES).hash


def test_placeholders_stay_and_are_not_reused():
    output = {"email": "[EMAIL_1]", "user_name": "[ID_1]", "customer_name": "[NAME_1] Quist"}
    assert masked(output, "new@example.org", system="[EMAIL_2]") == (
        {**output, "customer_name": "[NAME_1] [NAME_2]"},
        "[EMAIL_3]",
    )


def test_two_spellings_of_a_key_stay_two_keys():
    assert masked({"A@example.org": 1, "a@example.org": 2})[0] == {"[EMAIL_1]": 1, "[EMAIL_1] (2)": 2}


def test_very_deep_data():
    deep = "a@example.org"
    for _ in range(400):
        deep = [deep]
    assert "@" not in mask_trace(trace_of(deep, "[" * 5000 + "]" * 5000), RULES).model_dump_json()


def test_turned_off():
    trace = trace_of(PROFILE)
    assert mask_trace(trace, MaskingRules(enabled=False)) is trace
