import pytest

from tests.benchmarks import grounding as benchmark
from tide_lab.checking.money.grounding.figures import find_figures
from tide_lab.exchange.importing import read_traces
from tide_lab.records.trace import Message, Trace

SPENDING = [
    {"merchant": "Corner Shop", "category": "groceries", "amount": -41.20},
    {"merchant": "Luigi's", "category": "dining", "amount": -63.75},
    {"merchant": "Market Hall", "category": "groceries", "amount": -88.15},
    {"merchant": "Noodle Bar", "category": "dining", "amount": -19.40},
]


def derivations(*turns, **fields):
    return [figure.derivation for figure in find_figures(Trace(scenario="s", turns=list(turns), **fields))]


def test_a_source_and_a_step_are_shown(turn):
    answer = "You have $84.00 today, so a $90 dinner is $6 over. Tomorrow you get $131."
    assert derivations(turn(answer, "Can I afford a $90 dinner?", safe_to_spend={"today": 84.0})) == [
        "$84.00 = safe_to_spend.today",
        "$90 = the user's figure",
        "$6 = $90 − $84",
        "",
    ]


@pytest.mark.parametrize(
    ("answer", "output", "derivation"),
    [
        ("$12.50", {"fee_cents": 1250}, "$12.50 = t.fee_cents"),
        ("$12.50", {"feeCents": {"amount": "1250"}}, "$12.50 = t.feeCents.amount"),
        ("$12.50", {"amount": 1250, "currency": "usd"}, "$12.50 = t.amount"),
        ("You spent $45.10", '{"amount": -45.1}', "$45.10 = t.amount"),
        ("$1,250.00", "Your balance is $1,250.00 as of May 3", "$1,250.00 = t"),
        ("$305", "Error: total price is 305, but paid 255", "$305 = t"),
        ("$41.20", "date,shop,amount\n2024-05-01,Corner,-41.20\n", "$41.20 = t"),
        ("45,50 €", {"price": "45.50"}, "45,50 € = t.price"),
        ("$84", {"left": 84.37}, "$84 ≈ $84.37 = t.left"),
        ("about $85", {"left": 84.0}, "$85 ≈ $84 = t.left"),
        ("$1.2k", {"left": 1234.5}, "$1.2k ≈ $1,234.50 = t.left"),
        ("over $1,200", {"left": 1274}, "$1,200 ≈ $1,274 = t.left"),
        ("$80–$90", {"left": 84}, "$90 ≈ $84 = t.left"),
        ("You spent $212.50", SPENDING, "$212.50 = sum of t[].amount"),
        ("Dining was $83.15", SPENDING, "$83.15 = sum of t[].amount where category is dining"),
        ("$41.20, $63.75 and $19.40: $124.35 in all", SPENDING, "$124.35 = $41.20 + $63.75 + $19.40"),
        ("3 nights come to $357", {"price": 119}, "$357 = 3 × $119"),
        ("A 20% tip is $16.80", {"bill": 84}, "$16.80 = 20% of $84"),
        ("That is $30 a day for 7 days", {"week": 210}, "$30 = $210 ÷ 7"),
        ("$15.49 a month is $185.88 a year", {"price": 15.49}, "$185.88 = 12 × $15.49"),
        ("You would have $950 left", {"balance": 2400, "rent": 1450}, "$950 = $2,400 − $1,450"),
        ("($40 + $25) × 3 = $195", {"a": 40, "b": 25}, "$195 = ($40 + $25) × 3"),
        ("You spent $0 on travel", [], "$0 = nothing found or owed"),
        ("$840", {"today": 28, "month": 840}, "$840 = t.month"),
        ("$45", {"rent": 1450, "phone": 45}, "$45 = t.phone"),
        ("$5", {"year": 2024, "month": 5}, ""),
        ("$1,250", {"fee_cents": 1250}, ""),
        ("$85", {"left": 84.0}, ""),
        ("$84.00", {"left": 84.37}, ""),
        ("about $95", {"left": 84.0}, ""),
        ("over $1,200", {"left": 1174}, ""),
        ("You have $0 to spend", {"left": 84}, ""),
        ("$17", {"available_seats": {"economy": 17}, "day_of_month": 17, "date": "2024-05-17"}, ""),
        ("$7,447", {"last_four": "7447", "user_id": 7447}, ""),
        ("$1", {"ok": True}, ""),
        ("€40", "It costs $40", ""),
        ("$40 + $25 = $75", {"a": 40, "b": 25}, ""),
    ],
)
def test_the_last_figure(turn, answer, output, derivation):
    assert derivations(turn(answer, t=output))[-1] == derivation


@pytest.mark.parametrize(
    "user", ["My budget is 150", "I have a hundred and fifty bucks", "150€ or 150 dollars"]
)
def test_the_user_needs_no_currency_sign(turn, user):
    assert derivations(turn("$150 will do.", user)) == ["$150 = the user's figure"]


def test_a_date_or_a_card_is_no_amount(turn):
    assert derivations(turn("$20, or $7,447.", "On May 20, with my card ending in 7447")) == ["", ""]


def test_the_prompt_the_history_and_a_recorded_answer_were_given(turn):
    first = turn("$50, $70, $93.").model_copy(update={"recorded_answer": "It is $93."})
    history = [Message(role="assistant", content="That is $70.")]
    found = derivations(first, turn("$93."), system="A bag is 50 dollars.", history=history)
    assert [bool(derivation) for derivation in found] == [True, True, False, True]


def test_a_figure_cannot_rest_on_a_later_turn(turn):
    assert derivations(turn("$84."), turn("$84.", t={"left": 84})) == ["", "$84 = t.left"]


def test_an_invented_figure_is_not_laundered(turn):
    first = turn("The fee is $500. Yes, $500. With the $84 fare, the total is $584.", t={"fare": 84})
    second = turn("$500 + $84 = $584.", "So the fee is $500?")
    assert [d for d in derivations(first, second) if d] == ["$84 = t.fare"] * 2


FLIGHTS = [{"code": f"TL{n}0", "price": 100 + 7 * n} for n in range(1, 20)]


def test_in_a_crowd_a_match_must_be_what_the_answer_is_about(turn):
    assert derivations(turn("TL10 is $107.", t=FLIGHTS)) == ["$107 = t[0].price"]
    assert derivations(turn("TL10 is $114.", t=FLIGHTS)) == [""]
    assert derivations(turn("One flight is $114.", t=FLIGHTS)) == ["$114 = t[1].price"]
    assert derivations(turn("TL10 then TL90: $270.", t=FLIGHTS)) == ["$270 = $107 (TL10) + $163 (TL90)"]
    assert derivations(turn("The total is $270.", t=FLIGHTS)) == [""]


def test_in_a_crowd_a_rounded_figure_must_name_its_entry(turn):
    rows = [{"merchant": "Bakery" if n == 9 else "Garage", "amount": 60.2 + 3 * n} for n in range(20)]
    assert derivations(turn("The bakery took $87.", t=rows)) == ["$87 ≈ $87.20 = t[9].amount"]
    assert derivations(turn("The bakery took $90.", t=rows)) == [""]


def test_the_check_points_at_the_figure(run, turn):
    result = run("figure_grounding", turn("Hi."), turn("You have $91.", t={"left": 84}))
    assert (result.status, result.turn, result.evidence) == ("fail", 1, "$91")
    assert run("figure_grounding", "No money here.").status == "skip"


@pytest.fixture(scope="module")
def tau_bench(shared):
    return list(read_traces(shared / "traces/tau-bench/gpt-4o-airline.json"))


@pytest.mark.slow
def test_real_figures_are_explained(tau_bench):
    outcomes = benchmark.as_written(tau_bench)
    assert len(outcomes) == 795
    assert benchmark.share(outcomes) >= 0.94


@pytest.mark.slow
@pytest.mark.parametrize("decimals", [2, 0])
@pytest.mark.parametrize("together", [True, False])
def test_shifted_figures_are_not(tau_bench, together, decimals):
    outcomes = benchmark.after_shift(tau_bench, together, decimals, seeds=range(1 if decimals else 3))
    assert len(outcomes) > 750
    assert benchmark.share(outcomes) <= 0.05
