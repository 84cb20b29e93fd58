from datetime import date, timedelta

import pytest
from typer.testing import CliRunner

import tide_lab as tl
from scenarios.coach.books import Account, Transaction
from scenarios.coach.categories import categorised, merchant
from scenarios.coach.ledger import Ledger

DAY = date(2024, 6, 12)
MAIN, SAVED, CARD = (
    Account("Main", "checking", DAY),
    Account("Saved", "savings", DAY),
    Account("Blue", "card", DAY),
)


def rows(*entries):
    return [
        Transaction(str(n), account, DAY - timedelta(ago), *rest)
        for n, (account, ago, *rest) in enumerate(entries)
    ]


def owning(coach_lab, *entries):
    lab = coach_lab()
    (lab.path / "data" / "coach").mkdir(parents=True)
    Ledger(lab.path / "data" / "coach" / "ledger.sqlite").add(entries)
    return lab


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        ("POS DEBIT 0611 CORNER GROCER #0412 DAYTON OH", "Corner Grocer"),
        ("PURCHASE AUTHORIZED ON 06/10 SQ *BEAN THERE 8841 OH", "Bean There"),
        ("ORRERY LABS PAYROLL      PPD ID: 1234567", "Orrery Labs Payroll"),
        ("CREDIT CARD AUTOPAY 0612", "Credit Card Autopay"),
        ("7-ELEVEN 33012", "7-eleven"),
        ("Nonna Pell's", "Nonna Pell's"),
        ("DEBIT", "Debit"),
    ],
)
def test_a_merchant_is_known_without_its_references(raw, name):
    assert merchant(raw) == name


@pytest.mark.parametrize(
    ("entries", "categories"),
    [
        ([("Main", 1, "ORRERY LABS PAYROLL", 200_000)], ["income"]),
        ([("Main", days, "ORRERY LABS", 200_000) for days in (28, 14, 0)], ["income"] * 3),
        ([("Main", 1, "ORRERY VENDORPMT PPD ID: 12", 9_000)], ["income"]),
        ([("Blue", 1, "NETFLIX.COM", -1_549, "Entertainment")], ["subscriptions"]),
        ([("Main", 1, "SHELL DEPOSIT", 9_000)], ["uncategorized"]),
        ([("Main", 9, "TARGET 0042", -900), ("Main", 1, "TARGET 0042", 900)], ["shopping"] * 2),
        (
            [("Main", 3, "BLUEBANK WEB", -5_000), ("Blue", 1, "PAYMENT THANK YOU", 5_000)],
            ["card payment"] * 2,
        ),
        ([("Main", 1, "CHASE CREDIT CRD AUTOPAY", -5_000)], ["card payment"]),
        ([("Main", 1, "DEBIT CARD PAYMENT TO TESCO", -5_000)], ["groceries"]),
        ([("Main", 1, "ONLINE TRANSFER", -5_000), ("Saved", 1, "DEPOSIT", 5_000)], ["transfer"] * 2),
        ([("Main", 1, "PIZZA", -5_000), ("Saved", 1, "ONLINE TRANSFER", 5_000)], ["dining", "transfer"]),
        ([("Main", 1, "ZELLE TRANSFER TO SAM", -5_000, "TRANSFER_OUT")], ["uncategorized"]),
        ([("Main", 1, "Ohm Co", -5_000, "RENT_AND_UTILITIES_GAS_AND_ELECTRICITY")], ["utilities"]),
        ([("Main", 1, "Elm Court", -5_000, "RENT_AND_UTILITIES_RENT")], ["rent"]),
        ([("Main", 1, "Paws", -5_000, "Pet Care")], ["pet care"]),
        ([("Main", 1, "Orrery", 5_000, "NEW_CODE_7")], ["uncategorized"]),
    ],
)
def test_raw_rows_get_their_categories(entries, categories):
    assert [row.category for row in categorised([MAIN, SAVED, CARD], rows(*entries))] == categories


def test_a_dated_balance_is_carried_back_and_forward():
    ledger = Ledger()
    ledger.add([Account("Main", "checking", DAY, 10_000, DAY - timedelta(3))])
    ledger.add(rows(("Main", 3, "A", -100), ("Main", 1, "B", -700)))
    balances = [ledger.books(DAY - timedelta(ago)).accounts[0].balance for ago in (4, 3, 0, -9)]
    assert balances == [10_100, 10_000, 9_300, 9_300]


def test_a_balance_is_not_carried_across_days_that_no_file_covers():
    ledger = Ledger()
    ledger.add([Account("Main", "checking", DAY, 10_000, DAY + timedelta(20))])
    then, now = ledger.books(DAY), ledger.books(DAY + timedelta(20))
    assert (then.accounts[0].balance, now.accounts[0].balance, len(now.stale)) == (None, 10_000, 1)


@pytest.mark.slow
def test_an_imported_file_reaches_the_coach(coach_lab, tmp_path):
    app = coach_lab().suite("coach").resolve("commands:app")
    (file := tmp_path / "bank.csv").write_text("Date,Description,Amount\n2024-06-11,CORNER GROCER,-40.00\n")
    assert CliRunner().invoke(app, ["import-bank", str(file)]).exit_code == 0
    answer = CliRunner().invoke(app, ["chat", "--ledger", "own", "Can I afford $5 today?"]).stdout
    assert "balance is not known" in answer and "$" not in answer


@pytest.mark.slow
@pytest.mark.parametrize(
    "entries", [[], [("Main", 1, "CORNER GROCER", -4_000), ("Main", 0, "PAYROLL", 90_000)]]
)
def test_the_suite_fits_one_account_with_no_balance_and_next_to_no_history(coach_lab, entries):
    run = owning(coach_lab, MAIN, *rows(*entries)).run("coach", settings={"ledger": "own"})
    traces = list(run.traces())
    assert 40 < len(traces) < 100
    for trace in traces:
        assert DAY - timedelta(bool(entries)) <= trace.moment.date() <= DAY
        assert not trace.fault and not any(call.error for call in trace.tool_calls)
        assert "{" not in trace.turns[0].user
    assert "$" not in run.trace("today").turns[0].answer + run.trace("balances").turns[0].answer


@pytest.mark.slow
def test_questions_and_chat_use_the_owners_own_rows(coach_lab):
    pay = [("Main", days, f"ORRERY LABS PAYROLL PPD ID: 88{days}", 200_000) for days in (33, 19, 5)]
    coffee = [("Main", days, f"SQ *BEAN THERE 06/{days:02}", -450) for days in (2, 1)]
    lab = owning(coach_lab, Account("Main", "checking", DAY, 123_456), *rows(*pay, *coffee))
    run = lab.run("coach", settings={"ledger": "own"}, only=["regular-haunt", "payday-week"])
    assert "Bean There" in run.trace("regular-haunt").turns[0].user
    assert "$9.00" in run.trace("regular-haunt").turns[0].answer
    assert run.trace("payday-week").moment.date() == DAY - timedelta(5)
    chat = CliRunner().invoke(
        lab.suite("coach").resolve("commands:app"), ["chat", "--ledger", "own", "balances"]
    )
    assert "$1,234.56" in chat.stdout and "2024-06-12" in chat.stderr


@pytest.mark.slow
def test_a_person_who_was_paid_is_masked_in_a_run(coach_lab):
    paid = [("Main", days, f"ZELLE PAYMENT TO ILSE VARGA 7731{days}", -4_000) for days in (65, 34, 4)]
    run = owning(coach_lab, MAIN, *rows(*paid)).run("coach", settings={"ledger": "own"}, only="coming-up")
    assert "$40.00" in run.trace("coming-up").turns[0].answer
    assert "varga" not in run.folder.traces_file.read_text().lower()


def test_a_missing_or_broken_ledger_is_named(coach_lab):
    lab = coach_lab()
    with pytest.raises(tl.TideError, match="import-bank"):
        lab.run("coach", settings={"ledger": "own"})
    (lab.path / "data" / "coach").mkdir(parents=True)
    (lab.path / "data" / "coach" / "ledger.sqlite").write_text("Date,Amount\n" * 50)
    with pytest.raises(tl.TideError, match="not a ledger"):
        lab.run("coach", settings={"ledger": "own"})
