import pytest
from hypothesis import given
from hypothesis import strategies as st

from tide_lab.checking.checker import Checker
from tide_lab.checking.money.amounts import read_money
from tide_lab.records.trace import ToolCall, Trace, Turn


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("It is $1,250.00.", [1250]),
        ("$1.2k, $3M and $2.5 million", [1200, 3e6, 2.5e6]),
        ("$5 more, $7 monthly, $3 back", [5, 7, 3]),
        ("-$45.10, −$3 and $-7", [-45.1, -3, -7]),
        ("Economy - $172", [172]),
        ("$40-60, $40–$60, $1-2k, 40 to 60 dollars", [40, 60, 40, 60, 1000, 2000, 40, 60]),
        ("$50 to 60 people, $20-30% off", [50, 20]),
        ("€1.250,50, 1 250,50 €, 45,50€ and €1,250.50", [1250.5, 1250.5, 45.5, 1250.5]),
        ("€1.250 but $1.250", [1250, 1.25]),
        ("£9.99, GBP 12, 30 USD, 30 dollars, a 5-dollar fee", [9.99, 12, 30, 30, 5]),
        ("99¢, 50 cents, $.75", [0.99, 0.5, 0.75]),
        ("$10,$20, and $30.", [10, 20, 30]),
        ("Option 1 $20", [20]),
        ("On 2024-05-20 at 10:30, 3 bags, 15% and 20 centimetres", []),
    ],
)
def test_forms(text, values):
    assert [money.value for money in read_money(text)] == values


PIECES = [
    "$",
    "€",
    "1",
    "0",
    "25",
    ".",
    ",",
    " ",
    "-",
    "+",
    "=",
    "(",
    ")",
    "%",
    "/",
    "k",
    "\n",
    " to ",
    "up from ",
]


@pytest.mark.slow
@given(
    st.lists(st.sampled_from([*PIECES, "$40", "total", " of", "x", "{", "²", "٣", "K"]), max_size=40).map(
        "".join
    )
)
def test_any_text_is_checked_and_offsets_hold(text):
    turn = Turn(
        user=text[::-1], answer=text, steps=[ToolCall(name="t", output=[{text: 1, "a": text[1:]}, 2])]
    )
    trace, checker = Trace(scenario="s", turns=[turn]), Checker(None, everything=True)
    assert all(result.evidence in text for result in checker.check(trace))
    assert all(text[figure.start : figure.end] == figure.text for figure in checker.figures(trace))
