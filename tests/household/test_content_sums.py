"""The figures are read back from the PDFs and screens, as an agent would read them, and added up."""

import json
import re
from decimal import Decimal
from functools import cache

import pytest
from pypdf import PdfReader

pytestmark = pytest.mark.slow

MONTHS = ["2026-08", "2026-09", "2026-10"]
CLUES = ["BRIGHTARCH", "HEARTHLINE", "LOCKHAVEN", "KERBLINE", "WALTER", "HASKETT"]
MONEY = re.compile(r"-?\$[\d,]+(?:\.\d\d)?")


def amounts(text):
    return [Decimal(found.replace("$", "").replace(",", "")) for found in MONEY.findall(text)]


def line(text, start):
    return amounts(next(row for row in text.splitlines() if row.strip().startswith(start)))


@cache
def read(folder):
    """Each PDF's and screen's text, by its id."""
    world = json.loads((folder / "world.json").read_text(encoding="utf-8"))
    texts = {screen["id"]: screen["text"] for app in world["apps"] for screen in app["screens"]}
    for item in world["bank"]["statements"] + [file for file in world["files"] if file["file"]]:
        pages = PdfReader(folder / item.get("unlocked", item["file"])).pages
        texts[item["id"]] = "\n".join(page.extract_text(extraction_mode="layout") for page in pages)
    return texts


@pytest.fixture
def texts(world_folder):
    return read(world_folder)


@pytest.fixture
def values(world_folder):
    key = json.loads((world_folder / "key.json").read_text(encoding="utf-8"), parse_float=Decimal)
    return key["values"]


def rows(text, word=""):
    """The amounts on each transaction that has the word."""
    return [amounts(row) for row in text.splitlines() if re.match(r" *\d\d/\d\d ", row) and word in row]


def summary(text):
    return amounts(text)[:4]


def test_each_statement_adds_up(texts):
    for name, text in texts.items():
        if name.startswith("statement/"):
            opening, credits, debits, closing = summary(text)
            sign = -1 if "card" in name else 1
            moves = [sign * row[0] for row in rows(text)]
            assert (credits, debits) == (sum(m for m in moves if m > 0), -sum(m for m in moves if m < 0)), (
                name
            )
            assert opening + sign * (credits - debits) == closing, name
            balance = opening
            for amount, shown in rows(text) if sign == 1 else []:
                balance += amount
                assert shown == balance > 0, name


def test_each_month_opens_where_the_last_closed(texts):
    for account, months in [("checking", MONTHS), ("main-card", MONTHS), ("store-card", MONTHS[1:])]:
        summaries = [summary(texts[f"statement/{account}-{month}"]) for month in months]
        assert [figures[0] for figures in summaries[1:]] == [figures[3] for figures in summaries[:-1]]


def test_money_that_leaves_one_account_reaches_the_other(texts):
    checking = "\n".join(texts[f"statement/checking-{month}"] for month in MONTHS)
    cards = "\n".join(texts[f"statement/main-card-{month}"] for month in MONTHS)
    savings = texts["statement/savings-2026-10"]
    paid = [row[0] for row in rows(checking, "REWARDS CARD PMT")]
    assert len(paid) == 3 and paid == [row[0] for row in rows(cards, "THANK YOU")]
    moved = [row[0] for row in rows(checking, "TRANSFER")]
    assert len(moved) == 3 and moved == [-row[0] for row in rows(savings, "TRANSFER")]
    assert rows(checking, "DOVETRELL")[-1][0] == rows(texts["statement/store-card-2026-10"])[0][0]


def test_payslips_add_up_and_match_the_deposits(texts):
    so_far = None
    for month in MONTHS:
        slip = texts[f"file/payslip-{month}.pdf"]
        parts = [
            line(slip, start) for start in ("Federal", "State", "Social", "Medicare", "401(k)", "Medical")
        ]
        gross, deducted, (net,) = (line(slip, start) for start in ("Gross", "Total deductions", "Net pay"))
        assert [sum(column) for column in zip(*parts, strict=True)] == deducted
        assert gross[0] - deducted[0] == net == rows(texts[f"statement/checking-{month}"], "PAYROLL")[0][0]
        assert so_far is None or gross[1] == so_far + gross[0]
        so_far = gross[1]


def test_the_apps_agree_with_the_statements(texts):
    accounts = texts["app/alderquay/accounts"]
    for label, name in [("Everyday", "checking"), ("Steady", "savings"), ("Rewards", "main-card")]:
        assert line(accounts, label) == summary(texts[f"statement/{name}-2026-10"])[3:]
    for label, name, words in [
        ("Electricity", "checking", ["LUMENVALE"]),
        ("Golf", "main-card", ["LINKS", "GOLF"]),
    ]:
        spent = [
            abs(sum(row[0] for word in words for row in rows(texts[f"statement/{name}-{month}"], word)))
            for month in MONTHS
        ]
        shown = line(texts["app/pennywhistle/averages"], label)
        assert shown == [round(figure) for figure in [*spent, sum(spent) / 3]]
    for month, label in zip(MONTHS, ["August", "September", "October"], strict=True):
        paid = sum(row[0] for row in rows(texts[f"statement/checking-{month}"], "STAGEHOLLOW"))
        assert line(texts["app/stagehollow/earnings"], label) == [paid]


def test_the_keys_monthly_spending_is_what_the_statements_show(texts, values):
    def spent(account, *but):
        text = "\n".join(texts[f"statement/{account}-{month}"] for month in MONTHS)
        return abs(
            sum(row[0] for row in rows(text)) - sum(row[0] for word in but for row in rows(text, word))
        )

    assert spent("main-card", "THANK YOU", "INTEREST", "LARCHMERE", *CLUES) == 3 * values["extras"]
    others = ["PAYROLL", "STAGEHOLLOW", "TRANSFER", "CARD", "CABINS", "TREADWICK", "OTTERBY"]
    risen = values["support"] - values["old_support"] + values["pharmacy"] - values["first_pharmacy"]
    assert spent("checking", *others, *CLUES) == 3 * (values["essentials"] - risen)


def test_the_roof_quote_adds_up(texts, values):
    *parts, total, deposit = amounts(texts["file/roof-quote.pdf"])
    assert sum(parts) == total and total - deposit == values["old_builder_due"]
    assert rows(texts["statement/savings-2026-10"], "ROOFING")[0][0] == -deposit
