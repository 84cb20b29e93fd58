import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tide_lab.masking.masker import mask_text, mask_trace
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.trace import ToolCall, Trace, Turn

pytestmark = pytest.mark.slow

RULES = MaskingRules(names=["Will Okafor", "Ines May"])
PIECES = [
    *("Will", "will", "May", "Ines", "okafor", "Nora", "Quist", "nora_quist_31", "My name is", "I'm", "Hi"),
    *("born", "DOB:", "1988-03-07", "March 7, 1988", "account", "card", "phone", "user id", "order", "in"),
    *("1250", "$1250", "12345678", "415-555-0134", "4111 1111 1111 1111", "a@example.org", "12 Alder Lane"),
    *("[NAME_1]", "[ID_2]", "ZX81QL", "Trader", "and", "is", "MIA", "97301", "OR"),
]
KEYS = [
    "name",
    "first_name",
    "dob",
    "id",
    "user_id",
    "merchant",
    "amount",
    "address",
    "customer",
    "note",
    "zip",
]


def sentence(rng):
    words = (
        rng.choice(PIECES) + rng.choice([" ", " ", " ", ", ", ". ", "\n"]) for _ in range(rng.randint(1, 7))
    )
    return "".join(words).strip(" ,.\n")


def data(rng, depth=0):
    if depth == 2 or (depth and rng.random() < 0.7):
        return rng.choice([rng.choice(PIECES), rng.choice(PIECES), sentence(rng), 1250])
    return {key: data(rng, depth + 1) for key in rng.sample(KEYS, rng.randint(1, 4))}


def trace_of(output, answer):
    return Trace(
        scenario="s", turns=[Turn(user="Hi", steps=[ToolCall(name="t", output=output)], answer=answer)]
    )


def test_masking_twice_changes_nothing_and_key_order_does_not_matter():
    for seed in range(1500):
        rng = random.Random(seed)
        output, answer = data(rng), sentence(rng)
        once = mask_trace(trace_of(output, answer), RULES)
        assert mask_trace(once, RULES) == once, seed
        assert mask_trace(trace_of(json.dumps(output, sort_keys=True), answer), RULES).hash == once.hash, seed
        assert once.answer.count("$1250") == answer.count("$1250"), seed


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.text(),
    st.text(),
    st.sampled_from(["x.y@example.org", "4111 1111 1111 1111", "GB82WEST12345698765432"]),
)
def test_a_planted_value_never_survives(before, after, secret):
    assert secret not in mask_text(f"{before} {secret} {after}", RULES)
