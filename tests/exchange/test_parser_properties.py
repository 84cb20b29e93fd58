"""The money and date parsers: no crash, every spelling reads back, and time grows only with the text."""

import time
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tide_lab.checking.money.amounts import read_money
from tide_lab.exchange.tables.cells import CellError
from tide_lab.exchange.tables.dates import read_moments
from tide_lab.exchange.tables.numbers import read_numbers
from tide_lab.exchange.values import BadRecord, moment

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
PIECES = [
    *"019-+/.,:()$€%eT Z[]٣²k'",
    "2025",
    "03",
    "31",
    "000",
    "Mar",
    "pm",
    "Mon, ",
    " to ",
    "USD",
    " cents",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.mark.slow
@seeded
@given(st.lists(TEXTS, max_size=3))
def test_no_text_crashes_a_parser(texts):
    for reader in (read_numbers, read_moments):
        try:
            assert len(reader(texts, None, None)) == len(texts)
        except CellError as error:
            assert 0 <= error.index < len(texts)
    for text in texts:
        assert all(text[money.start : money.end] == money.text for money in read_money(text))
        with suppress(BadRecord):
            assert not text or moment(text).tzinfo


@seeded
@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["-{}", "({})", "{}-", "-${}", "−{} €"]),
)
def test_any_amount_reads_back(cents, marks, negative):
    amount = Decimal(cents) / 100
    digits = f"{abs(amount):,.2f}"
    spelt = digits.translate(str.maketrans(",.", marks))
    assert read_numbers([negative.format(spelt) if cents < 0 else spelt], None, None) == [amount]
    assert [money.value for money in read_money(f"It is ${digits}.")] == [float(abs(amount))]


@seeded
@given(
    st.dates(date(1970, 1, 1), date(2069, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%a, %B %d, %Y"]),
)
def test_a_date_reads_back_or_is_called_ambiguous(day, layout):
    try:
        (read,) = read_moments([day.strftime(layout)], None, None)
    except CellError as error:
        assert "/" in layout and day.day <= 12 and "could be" in str(error)
    else:
        assert read.date() == day


PARSERS = {
    "money": read_money.__wrapped__,
    "time": moment,
    "numbers": lambda text: read_numbers([text], None, None),
    "dates": lambda text: read_moments([text], None, None),
}


@pytest.mark.parametrize("name", PARSERS)
def test_time_grows_only_with_the_text(name):
    """For 16 times the text, a quadratic parser takes 256 times as long. Processor time ignores other load."""

    def seconds(text):
        start = time.thread_time()
        with suppress(CellError, BadRecord):
            PARSERS[name](text)
        return time.thread_time() - start

    for piece in ("1", "1,", "1 ", " ", "$1-", "$1 to ", "(", "1/", "1:", "[0]", "about €"):
        short, long = (
            "$" * (name == "money") + piece * (size // len(piece)) + "x" for size in (1000, 16_000)
        )
        allowed = 64 * seconds(short) + 0.02
        assert any(seconds(long) < allowed for _ in range(3)), piece
