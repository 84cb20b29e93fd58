"""An unchanged agent whose own code needs a masked value: its replay is the same, or is not called exact."""

import pytest

pytestmark = pytest.mark.slow

AGENT = """
    from datetime import date
    TIERS = {{"c-9041": "gold"}}

    @tl.tool
    def customer(email="ada" + "@example.com"):
        orders = [{{"order_id": "o-9000", "total": 9}}, {{"order_id": "o-1000", "total": 1}}]
        return {{"customer_id": "c-9041", "dob": "1988-03-07", "born": date(1990, 1, 2), "orders": orders}}

    def agent(messages):
        found = customer("bo" + "@example.com")
        return str({code})
"""


@pytest.fixture
def record(lab, make_suite):
    def run(code, toml=""):
        make_suite(AGENT.format(code=code), ["Hi"], toml, limits="crash_probe = 0")
        return lab.run("shop")

    return run


@pytest.mark.parametrize(
    "code",
    [
        "date.fromisoformat(found['dob']).year < 2000",
        "found['born'].year < 2000",
        "min(found['orders'], key=lambda order: order['order_id'])['total']",
        "TIERS.get(found['customer_id'], 'none')",
        "found['customer_id'][0]",
    ],
)
def test_computing_with_a_masked_value_is_not_exact_and_is_no_regression(lab, record, code):
    live = record(code)
    replay = lab.replay(live)
    (call,) = replay.trace("s0").tool_calls
    assert call.match == "approximate" and "[masking] keep" in call.match_note
    assert not lab.compare(live, replay, grader="checks").broken


@pytest.mark.parametrize(
    ("code", "toml"),
    [
        ("f'Customer {found[\"customer_id\"]}'", ""),
        ("date.fromisoformat(found['dob']).year < 2000", '[masking]\nkeep = ["dob"]'),
    ],
)
def test_passing_one_on_is_exact_and_so_is_a_field_that_is_kept(lab, record, code, toml):
    live = record(code, toml)
    replay = lab.replay(live).trace("s0")
    assert (replay.replay_match, replay.hash) == ("exact", live.trace("s0").hash)


def test_a_missing_key_is_named_as_the_cause(lab, record, cli):
    live = record("len(found)")
    (lab.path / "data/masking.key").unlink()
    result = cli("replay", live.name, "--name", "again")
    (call,) = lab.runs["again"].trace("s0").tool_calls
    assert call.match == "approximate" and "data/masking.key" in call.match_note
    assert "data/masking.key" in result.out
