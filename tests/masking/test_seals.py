import pytest

from tide_lab.masking.masker import mask_trace
from tide_lab.masking.rules import MaskingRules
from tide_lab.masking.seals import Seals
from tide_lab.records.trace import ToolCall, Trace, Turn

RULES, KEY = MaskingRules(), b"one key"
PROFILE = {
    "account_number": "55779911",
    "address": {"street": "Calle Mayor 5", "city": "Madrid"},
    "booking_id": "TRAVEL",
    "dob": "1988-03-07",
    "email": "wq@example.org",
    "first_name": "Will",
    "last_name": "Quíst",
    "order_id": 1250,
    "phone": "+1 415 555 0132",
    "user_id": 7,
}


def masked(output=None, answer="", earlier=None, key=KEY):
    turn = Turn(user="Hi", steps=[ToolCall(name="look", output=output)], answer=answer)
    return mask_trace(Trace(scenario="s", turns=[turn]), RULES, key, earlier)


@pytest.fixture
def first():
    return masked(PROFILE)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Thanks, Will. QUIST, will quist", "Thanks, [NAME_1]. [NAME_2], [NAME_1] [NAME_2]"),
        ("At calle mayor 5 since March 7, 1988", "At [ADDRESS_2] since [DOB_1]"),
        ("5577 9911, 4155550132, WQ@example.org", "[ACCOUNT_1], [PHONE_1], [EMAIL_1]"),
        ("Order 1250 and TRAVEL", "Order [ID_2] and [ID_1]"),
        ("Will it cost $1250 or 12.50 to travel to Madrid for 7 days?", None),
    ],
)
def test_a_sealed_value_is_masked_as_if_its_source_were_there(first, answer, expected):
    assert masked(None, answer, first.seals).answer == (expected or answer) == masked(PROFILE, answer).answer


def test_new_values_take_new_numbers_and_are_sealed_too(first):
    second = masked({"first_name": "Ines", "user_id": 7}, earlier=first.seals)
    assert second.tool_calls[0].output == {"first_name": "[NAME_3]", "user_id": "[ID_3]"}
    assert second.seals.items() > first.seals.items()
    assert masked(None, "Ines Quist", second.seals).answer == "[NAME_3] [NAME_2]"


def test_seals_hide_the_values_and_leave_the_content_alone(first):
    plain = masked(PROFILE, key=None)
    assert (plain.hash, plain.seals) == (first.hash, {})
    assert mask_trace(first, RULES, KEY) == mask_trace(first, RULES) == first
    assert first.seals.keys().isdisjoint(masked(PROFILE, key=b"another").seals)
    assert masked(None, "Quist", first.seals, key=b"another").answer == "Quist"


def test_arguments_lose_only_what_is_sealed(first):
    same = {"user_id": 7, "order_id": "1250", "q": ["for Quist"], "limit": 7, "amount": 1250}
    assert Seals(KEY, first.seals).apply(same, "") == same | {
        "user_id": "[ID_3]",
        "order_id": "[ID_2]",
        "q": ["for [NAME_2]"],
    }
    other = {"user_id": 8, "first_name": "Ines", "email": "i@example.org", "note": "call 415-555-0199"}
    assert Seals(KEY, first.seals).apply(other, "") == other
    assert Seals(b"another", first.seals).apply(same, "") == same
    assert Seals(KEY, first.seals).apply({"id": 7}, "get_user") == {"id": "[ID_3]"}
