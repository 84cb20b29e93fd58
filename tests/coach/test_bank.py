"""The files here are our own, in the layouts that these banks use."""

import json
import shutil
import sqlite3
from dataclasses import astuple
from datetime import date
from pathlib import Path

import pytest

import tide_lab as tl
from scenarios.coach.bank.feed import Told
from scenarios.coach.bank.importing import import_files
from scenarios.coach.ledger import Ledger

PLAIN = "Date,Description,Amount\n"
OFX = """OFXHEADER:100
CHARSET:1252

<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>000123456789<ACCTTYPE>CHECKING</BANKACCTFROM>
<BANKTRANLIST><STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20250304220000[-8:PST]<TRNAMT>-4.50<FITID>1<NAME>Café B&amp;B<MEMO>
</STMTTRN><STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20250306<TRNAMT>-20.00<FITID>2<NAME>FUEL STOP 12</STMTTRN></BANKTRANLIST>
<LEDGERBAL><BALAMT>75.50<DTASOF>20250307</LEDGERBAL></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>"""

# Each with its rows, net, kind of account and balance.
EXPORTS = {
    "chase checking": (
        "Details,Posting Date,Description,Amount,Type,Balance,Check or Slip #\n"
        'DEBIT,03/05/2025,"POS CAFE",-4.50,DEBIT_CARD, ,,\nDEBIT,03/04/2025,"RENT",-900.00,ACH_DEBIT,1100.00,,\n'
        'CREDIT,03/04/2025,"ACME",1500.00,ACH_CREDIT,2000.00,,\n',
        (3, 595.5, "checking", 1100),
    ),
    "chase card": (
        "Transaction Date,Post Date,Description,Category,Type,Amount,Memo\n"
        "03/04/2025,03/05/2025,CAFE,Food & Drink,Sale,-4.50,\n03/03/2025,03/03/2025,Web,,Payment,100.00,\n",
        (2, 95.5, "card", None),
    ),
    "bank of america": (
        'Description,,Summary Amt.\nBeginning balance as of 03/01/2025,,"1,000.00"\nTotal credits,,"50.00"\n'
        'Total debits,,"-4.50"\nEnding balance as of 03/31/2025,,"1,045.50"\n\nDate,Description,Amount,Running Bal.\n'
        '03/01/2025,Beginning balance as of 03/01/2025,,"1,000.00"\n03/04/2025,"CAFE","-4.50","995.50"\n'
        '03/06/2025,"Zelle for "rent"; Conf# x1","50.00","1,045.50"\n',
        (2, 45.5, "checking", 1045.5),
    ),
    "wells fargo": (
        '"03/14/2025","-4.50","*","","PURCHASE CAFE"\n"03/04/2025","-90.00","*","1042","CHECK # 1042"\n',
        (2, -94.5, "checking", None),
    ),
    "no header, debit and credit": (
        "03/13/2025,CAFE,4.50,,95.50\n03/14/2025,ACME,,50.00,145.50\n",
        (2, 45.5, "checking", 145.5),
    ),
    "discover": (
        "Trans. Date,Post Date,Description,Amount,Category\n03/04/2025,03/04/2025,CAFE,4.50,Restaurants\n"
        "03/05/2025,03/05/2025,INTERNET PAYMENT - THANK YOU,-100.00,Payments and Credits\n",
        (2, 95.5, "card", None),
    ),
    "apple card": (
        "Transaction Date,Clearing Date,Description,Merchant,Category,Type,Amount (USD),Purchased By\n"
        "03/04/2025,03/05/2025,CAFE 1 MAIN,Cafe,Restaurants,Purchase,4.50,A\n"
        "03/06/2025,03/06/2025,ACH DEPOSIT,Ach Deposit,Payment,Payment,-100.00,A\n"
        "03/07/2025,03/07/2025,DAILY CASH ADJUSTMENT,Adjustment,Debit,Debit,0.50,A\n",
        (3, 95, "card", None),
    ),
    "apple card, one other type": (
        "Transaction Date,Clearing Date,Description,Merchant,Category,Type,Amount (USD)\n"
        "03/04/2025,03/05/2025,CAFE,Cafe,Restaurants,Purchase,4.50\n03/06/2025,03/06/2025,X,X,Other,Other,1.00\n",
        (2, -5.5, "card", None),
    ),
    "citi": (
        "Status,Date,Description,Debit,Credit\nCleared,03/14/2025,CAFE,4.50,\n"
        'Cleared,03/15/2025,"ONLINE PAYMENT, THANK YOU",,-100.00\n',
        (2, 95.5, "card", None),
    ),
    "monzo": (
        "Transaction ID,Date,Time,Type,Name,Emoji,Category,Amount,Currency,Local amount,Local currency,"
        "Money Out,Money In\n"
        "tx_1,04/03/2025,09:00:00,Card payment,Cafe,☕,Eating out,-4.50,GBP,-5.20,EUR,-4.50,\n",
        (1, -4.5, "checking", None),
    ),
    "revolut": (
        "Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance\n"
        "TOPUP,Current,2025-03-03 10:00:00,2025-03-03 10:00:05,Top-up,100.00,0.00,EUR,COMPLETED,100.00\n"
        "ATM,Current,2025-03-04 9:00:00,2025-03-04 9:00:00,Cash,-20.00,1.00,EUR,COMPLETED,79.00\n"
        "CARD_PAYMENT,Current,2025-03-04 11:00:00,,Taxi,-9.00,0.00,EUR,REVERTED,\n"
        "CARD_PAYMENT,Current,2025-03-05 11:00:00,,Cafe,-4.50,0.00,EUR,PENDING,\n",
        (3, 74.5, "checking", 79),
    ),
    "ing": (
        '"Datum";"Naam / Omschrijving";"Rekening";"Af Bij";"Bedrag (EUR)";"Saldo na mutatie"\n'
        '"20250304";"Cafe";"NL00INGB0001234567";"Af";"4,50";"1095,50"\n'
        '"20250303";"Acme";"NL00INGB0001234567";"Bij";"1000,00";"1100,00"\n',
        (2, 995.5, "checking", 1095.5),
    ),
    "dkb": (
        '"Girokonto";"DE00 1234"\n"Kontostand vom 05.03.2025:";"1.995,50 €"\n\n'
        '"Buchungsdatum";"Status";"Zahlungspflichtige*r";"Zahlungsempfänger*in";"Verwendungszweck";"Betrag (€)"\n'
        '"04.03.25";"Gebucht";"Ich";"Cafe";"";"-4,5"\n"03.03.25";"Gebucht";"Acme";"Ich";"Gehalt";"2.000"\n',
        (2, 1995.5, "checking", None),
    ),
    "an unknown language": (
        "Päivä;Saaja;Määrä\n14.3.2025;Kahvila;-4,50\n15.3.2025;Kauppa;-10,00\n",
        (2, -14.5, "checking", None),
    ),
    "marked credits, and a total": (
        PLAIN + "2025-03-04,CAFE,4.50\n2025-03-05,SHOP,10.00 CR\nTotal,,5.50\n",
        (2, 5.5, "checking", None),
    ),
    "a card's payment, seen from checking": (
        PLAIN + "2025-03-04,CAFE,-4.50\n2025-03-05,BLUE CARD PAYMENT THANK YOU,-100.00\n",
        (2, -104.5, "checking", None),
    ),
    "ofx": (OFX, (2, -24.5, "checking", 75.5)),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "ledger.sqlite"


@pytest.fixture
def load(tmp_path, path):
    def load(*texts, balance=None, **told):
        files = [tmp_path / f"file{number}" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return import_files(path, files, Told(**told), balance)

    return load


def counts(result):
    return result["added"], result["skipped"], result["net"]


@pytest.mark.parametrize(
    ("file", "added", "net"),
    [
        ("csv2ofx/capitalone.csv", 2, 0),
        ("csv2ofx/mint.csv", 4, -3000),
        ("csv2ofx/gls.csv", 1, -98.76),
        ("amex/amex.csv", 8, -302.48),
        ("reckon/chase.csv", 9, 6922.11),
        ("ofxparse/checking.ofx", 3, -59.5),
        ("ofxparse/anzcc.ofx", 1, -5.5),
        ("ofxparse/multiple_accounts.ofx", 0, 0),
    ],
)
def test_real_exports(shared, path, file, added, net):
    arguments = path, [shared / "banks" / file], Told(card="amex" in file)
    assert counts(import_files(*arguments)) == (added, 0, net)
    assert counts(import_files(*arguments)) == (0, added, 0)


@pytest.mark.parametrize("bank", EXPORTS)
def test_layouts_need_no_flag(load, bank):
    text, expected = EXPORTS[bank]
    result = load(text)
    (account,) = result["accounts"]
    assert (result["added"], result["net"], account["kind"], account["balance"]) == expected
    assert counts(load(text)) == (0, expected[0], 0)


def test_ofx_keeps_the_local_day_and_four_digits(load, path):
    load(OFX)
    first = Ledger(path).transactions()[0]
    assert (first.day, first.merchant, first.account) == (date(2025, 3, 4), "Café B&B", "Checking 6789")


def test_an_overlap_adds_nothing_twice_and_keeps_equal_coffees(load):
    coffee = "2025-03-04,CAFE,-4.50\n"
    assert counts(load(PLAIN + coffee * 2)) == (2, 0, -9)
    assert counts(load(PLAIN + "2025-03-05,SHOP,-1.00\n" + coffee.replace("CAFE", "Cafe ") * 3)) == (
        2,
        2,
        -5.5,
    )
    assert counts(load(PLAIN + coffee, account="Joint")) == (1, 0, -4.5)


def test_the_same_account_in_another_format_adds_nothing_twice(load):
    load(OFX)
    text = PLAIN + "2025-03-04,POS CAFÉ,-4.50\n2025-03-05,Fuel Stop,-20.00\n2025-03-08,Shop,-20.00\n"
    assert counts(load(text, account="checking 6789")) == (1, 2, -20)


def test_a_file_finds_the_account_that_it_was_imported_to(load):
    text = PLAIN + "2025-03-04,CAFE,-4.50\n"
    load(text, account="Everyday")
    assert counts(load(text)) == (0, 1, 0)


@pytest.mark.parametrize(
    ("text", "flag", "told", "net"),
    [
        (PLAIN + "03/04/2025,CAFE,-4.50\n", "--dates dmy", {"dates": "dmy"}, -4.5),
        (PLAIN + "2025-03-04,CAFE,4.50\n", "--card", {"card": True}, -4.5),
        (
            PLAIN + "2025-03-04,CAFE,4.50\n2025-03-05,PAYROLL,1.00\n",
            "--charges",
            {"charges": "negative"},
            5.5,
        ),
        (PLAIN + "2025-03-04,RENT,-1.200\n", "--decimal comma", {"decimal": ","}, -1200),
        ("Date,Text,Sum\n2025-03-04,A,-1.00\n", "--column", {"columns": {"amount": "sum"}}, -1),
        (
            "2025-03-04,A,-1.00,-3.00\n2025-03-05,B,-1.00,-9.00\n",
            "--column",
            {"columns": {"amount": "4"}},
            -12,
        ),
    ],
)
def test_an_ambiguity_names_its_flag_and_nothing_goes_in(load, path, text, flag, told, net):
    with pytest.raises(tl.TideError, match=flag):
        load(OFX, text)
    assert not path.exists()
    assert load(text, **told)["net"] == net


def test_a_card_with_as_many_of_each_sign_is_asked_about(load):
    with pytest.raises(tl.TideError, match="--charges positive or"):
        load(PLAIN + "2025-03-04,A,4.50\n2025-03-05,B,-1.00\n", card=True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PLAIN + "2025-03-04,A,-1.00\n2025-03-05,B\n", "row 3 has no amount"),
        (PLAIN + "2025-03-04,A,-1.00\n,B,-2.00\n", "row 3 has no date"),
        (PLAIN + "2025-03-04,A,ten\n", "row 2, column 'Amount': 'ten' is not a number"),
        ("Date,Amount,Currency\n2025-03-04,-1,EUR\n2025-03-04,-1,GBP\n", "mixes EUR and GBP"),
        ("2025-03-04,A,\n2025-03-05,B,-1.00\n", "row 1 has no amount"),
        ("Date,Amount,Type\n2025-03-04,1.00,credit\n2025-03-04,2.00,other\n", "row 3: nothing says"),
        (OFX[:400], "cut short"),
        ({"added": [{"transaction_id": "a", "date": "2025-03-04"}]}, "entry 1 of 'added' has no 'amount'"),
        ({"error_code": "ITEM_LOGIN_REQUIRED"}, "not a reply of Plaid's"),
        ("Dear customer,\nhello\n", "no dates with amounts"),
    ],
)
def test_a_bad_file_gets_its_cause(load, text, said):
    with pytest.raises(tl.TideError, match=said):
        load(text)


def plaid(id, amount, **more):
    return {
        "transaction_id": id,
        "account_id": "A",
        "date": "2025-03-04",
        "name": id,
        "amount": amount,
        **more,
    }


def test_plaid_get_then_sync(load, path):
    card = {
        "account_id": "A",
        "name": "Blue",
        "mask": "3333",
        "type": "credit",
        "balances": {"current": 410.1},
    }
    first = {
        "accounts": [card],
        "transactions": [plaid("hold", 40, pending=True), plaid("b", 5), plaid("c", 7)],
    }
    result = load(first)
    assert counts(result) == (3, 0, -52) and result["accounts"][0]["balance"] == -410.1
    sync = {
        "added": [plaid("posted", 48, pending_transaction_id="hold")],
        "modified": [plaid("b", 6)],
        "removed": [{"transaction_id": "hold"}, {"transaction_id": "c"}],
    }
    result = load(sync)
    assert (*counts(result), result["modified"], result["removed"]) == (1, 0, -2, 1, 2)
    assert load(first, sync)["net"] == 0
    rows = {(row.account, row.merchant, row.cents) for row in Ledger(path).transactions()}
    assert rows == {("Blue 3333", "posted", -4800), ("Blue 3333", "b", -600)}


@pytest.mark.parametrize(
    ("first", "last", "said"),
    [
        (
            {"added": [plaid("a", 1)], "has_more": True},
            {"added": [], "has_more": False},
            "one page of several",
        ),
        (
            {"transactions": [plaid("a", 1)], "total_transactions": 2},
            {"transactions": [plaid("b", 1)], "total_transactions": 2},
            "1 of 2 transactions",
        ),
        (
            {"added": [], "has_more": False, "transactions_update_status": "NOT_READY"},
            {"added": [plaid("a", 1)], "transactions_update_status": "HISTORICAL_UPDATE_COMPLETE"},
            "not ready",
        ),
    ],
)
def test_a_part_of_plaids_transactions_says_so(load, first, last, said):
    assert [said in note for note in load(first)["notes"]] == [True]
    assert load(first, last)["notes"] == []


def test_pending_twins_in_one_file_count_once(load):
    twins = [plaid("hold", 40, pending=True), plaid("posted", 48, pending_transaction_id="hold")]
    assert counts(load(twins)) == (1, 1, -48)


def test_an_older_file_does_not_set_the_balance_back(load):
    head = "Date,Description,Amount,Balance\n"
    load(head + "2025-03-09,B,-1.00,94.50\n")
    assert load(head + "2025-03-04,A,-4.50,95.50\n")["accounts"][0]["balance"] == 94.5


def test_the_command(lab, cli):
    shutil.copytree(Path(__file__).parents[2] / "scenarios" / "coach", lab.path / "scenarios" / "coach")
    (lab.path / "card.csv").write_text(PLAIN + "2025-03-04,CAFE,4.50\n")
    assert cli("coach", "import-bank", "card.csv").code == 2
    done = cli("coach", "import-bank", "card.csv", "--card", "--account", "Blue", "--json")
    assert counts(done.json) == (1, 0, -4.5) and done.json["accounts"][0]["balance"] is None
    assert "1,200.00 owed" in cli("coach", "import-bank", "--account", "blue", "--balance", "$1,200").out
    assert Ledger(lab.path / "data" / "coach" / "ledger.sqlite").accounts()[0].balance == -120_000


def test_a_cards_terms_go_into_a_ledger_that_was_stored_without_them(lab, cli):
    shutil.copytree(Path(__file__).parents[2] / "scenarios" / "coach", lab.path / "scenarios" / "coach")
    (lab.path / "card.csv").write_text(PLAIN + "2025-03-04,CAFE,4.50\n")
    cli("coach", "import-bank", "card.csv", "--card", "--account", "Blue")
    path = lab.path / "data" / "coach" / "ledger.sqlite"
    sqlite3.connect(path).execute("DROP TABLE card_terms")
    assert cli("coach", "import-bank", "--account", "blue", "--apr", "24.99%").code == 0
    assert cli("coach", "import-bank", "--account", "blue", "--minimum-payment", "$35").code == 0
    assert cli("coach", "import-bank", "--account", "blue", "--apr", "0.2499").code == 2
    assert [astuple(terms) for terms in Ledger(path).card_terms()] == [("Blue", 24.99, 3500)]
    assert len(Ledger(path).transactions()) == 1


def test_a_month_with_no_transactions_adds_nothing(load):
    assert counts(load("Date,Description,Amount,Balance\n")) == (0, 0, 0)


def test_fenced_json_is_called_json(load):
    with pytest.raises(tl.TideError, match=r"not valid JSON.*line 1"):
        load('```json\n{"transactions": []}\n```')
