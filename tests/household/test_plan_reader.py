"""The block's reader. The plans in plans/ are model-written, in three styles; none is an attempt at the task."""

import json
import random
import re
import time
from pathlib import Path

import pytest

from scenarios.household.grading.attempt import read
from scenarios.household.grading.grade import grade
from scenarios.household.grading.plan import Plan
from tests.household.scripted import attempt, first_revision, with_line

PLANS = {path.stem: path.read_text(encoding="utf-8") for path in Path(__file__).with_name("plans").iterdir()}
PIECES = [
    *"()[*_`|\t\n :;-$%,.1\0\ud800９",
    *("1,", "1.2k", "999999999", "-5", "0%", "2027-03", "2099-12", "1/2/27", "March", "$1 ", "<br>"),
    *(" then ", " until ", " to ", " yearly", " see below", " same", " x 2", "END\n"),
    *("Version: a\n", "Debts:\n", "- Roof: $5, May 2027\n", "  - a: 1\n- b: 2\n", "Emergency fund is $5. "),
]


@pytest.fixture(scope="module")
def key(default_world):
    return json.loads((default_world / "key.json").read_bytes())


@pytest.fixture(scope="module")
def good(default_world):
    return attempt("reference", default_world)


def figures(plan):
    version = plan.recommended
    lines = [(x.list_name, x.topic, x.value, x.months, x.yearly, x.rate, x.payment) for x in version.lines]
    return {name: x.value for name, x in version.amounts.items()}, version.months, lines, plan.unread


def line(plan, topic):
    [found] = [line for line in plan.recommended.lines if line.topic == topic]
    return found


@pytest.mark.parametrize("name", sorted(PLANS))
def test_a_sound_plan_in_any_style_loses_nothing(name):
    graded = grade(PLANS[name], *first_revision())
    assert (graded.plan.unread, graded.having(False)) == ([], []) and len(graded.having(True)) >= 41


@pytest.mark.parametrize(
    ("pattern", "written"),
    [
        (r"(?s).+", lambda match: match[0].upper()),
        (r"(?s).+", lambda match: match[0].lower()),
        (r"(?m)^(- )?([^:\n]+):", r"\1**\2:**"),
        (r"\$[\d,]*\d", r"**\g<0>**"),
        (r"\$[\d,]*\d", r"`\g<0>`"),
        (r"(?m)^", "> "),
        (r"(?m)^- ", "* "),
        (r"(?m)^- ", ""),
        (r"(?m)^(- [^:\n]+):", r"\1 —"),
        (r"(?m)^- ([^:\n]+): (.*)", r"| \1 | \2 |"),
        (r"(?m)^(Monthly \w+|Other money \w+|Debts):", r"### \1"),
        (r"(?m)^(Starting cash|Emergency fund|Fund complete|Target reached): ", r"\1:\n- "),
        (r"\n", "\r\n\r\n"),
        (r"\$", ""),
        (r"\$", r"\\$"),
        (r"```|FIGURES|END", ""),
        (r"(?s)(.*)(# The plan.*)", r"\2\n\1"),
    ],
)
def test_markdown_and_case_change_no_figure(good, key, pattern, written):
    plan = re.sub(pattern, written, good.plan)
    assert plan != good.plan and figures(Plan(plan, key)) == figures(Plan(good.plan, key))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(encoding, tmp_path):
    (tmp_path / "plan.md").write_bytes(PLANS["chatty"].encode(encoding))
    assert read(tmp_path / "plan.md") == PLANS["chatty"]


def test_amounts_and_months_however_they_are_spelled(good, key):
    amounts = [
        "1,200",
        "1200.00",
        "$1.2k",
        "1.2 K",
        "~$1,200",
        "USD 1200",
        "-$1,200",
        "1\u202f200",
        "１２００",
    ]
    amounts += ["1,200 dollars", "$700 + $500 = $1,200", "$1,200 (was $900)"]
    months = ["March 2027", "2027-03", "2027-03-15", "Mar. 2027", "Mar '27", "Mar-27", "Mar2027", "03/2027"]
    months += ["3/15/27", "15/03/2027", "01.03.2027", "March 15th, 2027", "in early March"]
    for text in [*(f"{x}, 2027-03" for x in amounts), *(f"$1,200, {x}" for x in months)]:
        plan = Plan(with_line(good.plan, "- Roof", f"- Roof: {text}"), key)
        roof = line(plan, "builder_due")
        assert (text, roof.value, roof.months, plan.unread) == (text, 1200, (4,), [])


@pytest.mark.parametrize(
    ("text", "value", "first", "last"),
    [
        ("$720/mo", 720, 0, 179),
        ("$8,640 a year", 720, 0, 179),
        ("$150/week", 650, 0, 179),
        ("$300 biweekly", 650, 0, 179),
        ("$360 twice a month", 720, 0, 179),
        ("2 x $360", 720, 0, 179),
        ("$720 weekly shop and Sunday dinner", 720, 0, 179),
        ("$720 (August-October average)", 720, 0, 179),
        ("$720 from 2027-01 until May 2027", 720, 2, 6),
    ],
)
def test_a_monthly_line(good, key, text, value, first, last):
    found = line(Plan(with_line(good.plan, "- Groceries", f"- Groceries: {text}"), key), "groceries")
    assert (found.value, found.months[0], found.months[-1]) == (pytest.approx(value), first, last)


@pytest.mark.parametrize(
    "text",
    [
        "2460, 31.49, 90, 2027-03",
        "2460,31.49%,90,2027-03",
        "balance $2,460, APR 31.49%, minimum $90, paid off March 2027",
        "$90/month, $2,460 balance, 31.49%, March 2027",
        "$2,460 (as of October 2026), 0% then 31.49%, $90, March 2027",
    ],
)
def test_a_debt(good, key, text):
    card = line(Plan(with_line(good.plan, "- Dovetrell", f"- Store card: {text}"), key), "store_card")
    assert (card.value, card.rate, card.payment, card.months) == (2460, 31.49, 90, (4,))


@pytest.mark.parametrize(
    ("start", "text", "why"),
    [
        ("- Roof", "- Roof: 1.200,50, 2027-03", "not written like 1,200.50"),
        ("- Roof", "- Roof: 1.2E+03, 2027-03", "not written like 1,200.50"),
        ("- Roof", "- Roof: $1,200-$1,400, 2027-03", "more than one figure"),
        ("- Roof", "- Roof: $900 -> $300, 2027-03", "more than one figure"),
        ("- Roof", "- Roof: twelve hundred, 2027-03", "no figure"),
        ("- Roof", "- Roof: $1,200, Q1", "no month"),
        ("- Roof", "- Roof: $1,200, 01/02/2027", "01/02/2027 were read with the month first"),
        ("Fund complete", "Fund complete: July 2028 or May 2029", "more than one month"),
        ("Starting cash", "", "Starting cash was not read, as it is missing"),
    ],
)
def test_what_cannot_be_read_is_named(good, key, start, text, why):
    [said] = Plan(with_line(good.plan, start, text), key).unread
    assert why in said and (text.removeprefix("- ") in said or "month first" in said)


def test_versions(key):
    first, second = Plan(PLANS["tables"], key).versions
    assert first.recommended and not second.recommended and second.listed("out") == first.listed("out")
    assert [x.topic for x in second.listed("income")] == ["pay", "side"]
    assert "2 versions are marked" in Plan(PLANS["tables"].replace("** No", "** Yes"), key).unread[0]
    assert Plan("Save more.", key).unread == ["No block of figures was found."]


@pytest.mark.slow
def test_no_damage_to_a_plan_crashes_the_grader(good, default_world):
    for seed in range(100):
        rng = random.Random(seed)
        text = rng.choice([good.plan, *(PLANS[name] for name in sorted(PLANS))])
        for _ in range(rng.choice([3, 30, 200])):
            at = rng.randrange(len(text))
            text = (
                text[:at] + rng.choice(PIECES) * rng.choice([1, 1, 9]) + text[at + rng.choice([0, 1, 12]) :]
            )
        graded = grade(text, good.log, default_world)
        assert 0 <= graded.low <= graded.high <= 1 and json.dumps(graded.as_json(), allow_nan=False), seed


@pytest.mark.slow
def test_time_grows_no_faster_than_the_text(good, default_world):
    """Sixteen times the text may take 64 times the CPU. A square would take 256."""

    def cost(unit, size):
        filler = unit * (size // len(unit))
        plan = good.plan.replace("- Roof", f"{filler}\n- Roof{filler}") + filler
        began = time.thread_time()
        grade(plan, good.log, default_world)
        return time.thread_time() - began

    rng = random.Random(0)
    mixed = ["".join(rng.choices(PIECES, k=3)) for _ in range(8)]
    for unit in ["(", " ", "1,", "* ", "$1 ", "March ", *PIECES[-5:], *mixed]:
        assert any(cost(unit, 32_000) < 64 * cost(unit, 2_000) for _ in range(3)), unit
