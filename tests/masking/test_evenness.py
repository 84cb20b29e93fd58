"""A judge holds an answer against its reference, so one value must read the same in both."""

import pytest

from tests.masking.test_masking import RULES, trace_of
from tide_lab.masking.masker import left_unmasked, mask_trace
from tide_lab.records.scenario import ExpectedCall

HOME = {"street": "12 Alder Lane", "city": "Denver", "zip": "80273"}


def masked(output, answer, **rest):
    once = mask_trace(trace_of(output, answer, **rest), RULES)
    assert mask_trace(once, RULES) == once
    return once


@pytest.mark.parametrize(
    ("output", "answer", "expected", "placeholder"),
    [
        ({"zip": "80273"}, "Your zip is 80273", "They live in 80273", "[ADDRESS_1]"),
        ({"postcode": "3065"}, "Your postcode is 3065", "3065", "[ADDRESS_1]"),
        ({"order_id": 4821}, "It is order 4821", ["4821"], "[ID_1]"),
        ({"order_id": 48213}, "It is order 48213", "Names 48213 as late", "[ID_1]"),
        (None, "It was George Washington", "Washington", "[NAME_2]"),
        (None, "Washington signed it", "George Washington", "[NAME_1]"),
    ],
)
def test_a_value_has_one_placeholder_in_the_answer_and_the_reference(output, answer, expected, placeholder):
    trace = masked(output, answer, expected=expected)
    assert placeholder in trace.answer and placeholder in str(trace.expected)


def test_a_zip_code_from_a_field_is_masked_with_no_cue_but_an_amount_is_not():
    output = {"zip": "80273", "note": "80273", "balance": "80273"}
    trace = masked(output, "You owe $80273", user="80273", goal="You live in the USA, 80273.")
    assert trace.tool_calls[0].output == {"zip": "[ADDRESS_1]", "note": "[ADDRESS_1]", "balance": "80273"}
    assert (trace.question, trace.answer) == ("[ADDRESS_1]", "You owe $80273")
    assert trace.goal == "You live in the USA, [ADDRESS_1]."


@pytest.mark.parametrize(
    ("goal", "named"),
    [
        ("Ship it to your Denver home", True),
        ("Ship it to 12 Alder Lane, Denver, CO 80273", False),
        ("Ship", False),
    ],
)
def test_the_city_of_an_address_stays_only_where_it_is_asked_for(goal, named):
    trace = masked(HOME, "Done", goal=goal, calls=[ExpectedCall(name="ship", arguments=HOME)])
    assert trace.tool_calls[0].output == trace.calls[0].arguments
    assert ("Denver" in trace.goal, trace.calls[0].arguments["city"] == "Denver") == (named, named)


def test_a_replay_leaves_a_value_where_older_rules_left_it_and_nowhere_else():
    stored = mask_trace(trace_of(HOME, "Done"), RULES, b"key")
    stored.turns[0].user = "Denver, 80273."
    spared = left_unmasked(stored, RULES, b"key")
    replay = trace_of(HOME, "So 80273?", user="Denver, 80273.")
    again = mask_trace(replay, RULES, b"key", stored.seals, spared)
    assert (again.question, again.tool_calls[0].output) == (stored.question, stored.tool_calls[0].output)
    assert again.answer == f"So {stored.tool_calls[0].output['zip']}?"


def test_every_listed_reservation_is_masked_not_only_those_that_were_opened():
    output = {"reservations": ["QX7P2A", "KDMWRT"], "orders": 12000, "tickets": ["refunded"]}
    trace = masked(output, "You have KDMWRT and QX7P2A", user="My booking reference is ZHGTLE")
    assert trace.tool_calls[0].output == output | {"reservations": ["[ID_2]", "[ID_3]"]}
    assert (trace.question, trace.answer) == ("My booking reference is [ID_1]", "You have [ID_3] and [ID_2]")
