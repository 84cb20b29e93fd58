"""The rules that decide a decision check from the recommended version's block."""

from collections.abc import Callable

from .case import Case, Finding, Range, Spec, quoted
from .cashflow import CARDS, EARLIEST_REFUND, debt_of, living, series
from .figures import usd
from .layout import FIELDS
from .lines import Line

FEWEST_WORDS = 40  # beside the block; with fewer there is no plan to judge
YEARLY_BILLS = ("car_insurance", "property_tax", "registration")
ROUNDING = 50  # dollars, in a balance


def _compared(what: str, figures: list[float], wanted: Range, lines: list[Line]) -> Finding:
    slack = sum(line.amount.slack for line in lines if line.amount)
    wrong = [figure for figure in figures if not wanted.holds(figure, slack)]
    shown = usd((wrong or figures)[0])
    return Finding(not wrong, f"{what} {shown}; it should be {wanted.said}.", quoted(lines))


def _or_judges(case: Case, topic: str, found: Finding, wanted: Range, *lists: str) -> Finding:
    """A failure stands unless the thing may be inside a lumped line, or has no line and is in the text."""
    if found.passed:
        return found
    lines = case.version.listed(*lists)
    own = any(line.topic == topic and line.amount for line in case.version.lines)  # a line of 0 is its own
    if lumps := [line for line in lines if not line.topic and _may_hold(line, topic)]:
        return Finding(None, "The block has it in one line with other things.", quoted(lumps))
    named = case.plan.text.naming(case.plan.topics.all[topic].words)
    unnamed = [line for line in lines if not line.topic and line.value >= wanted.low]
    if not own and (case.in_text(topic, wanted) or (named and unnamed)):
        return Finding(None, "The block has no line for it, but the text speaks of it.", tuple(named[:2]))
    return found


def _may_hold(line: Line, topic: str) -> bool:
    return topic in line.mentions or (line.is_set_aside and topic in YEARLY_BILLS)


def pay(case: Case, spec: Spec) -> Finding:
    """Monthly income, without what other checks cover."""
    lines = [x for x in case.version.listed("income") if x.topic in ("pay", None)]
    if not lines:
        return Finding(False, "The block gives no pay.")
    return _compared("The plan's monthly pay is", series(lines)[:1], case.range(spec), lines)


def monthly(case: Case, spec: Spec) -> Finding:
    """What the plan spends on `topic`, in each of the lean months after the first `grace`."""
    topic, wanted = spec["topic"], case.range(spec)
    lines = case.about(topic, "spending")
    found = Finding(False, f"The block has no line for it; it should be {wanted.said} a month.")
    if lines:
        found = _compared(
            "The plan's monthly figure is",
            series(lines)[spec.get("grace", 0) : case.values["lean_months"]],
            wanted,
            lines,
        )
    elif "low" not in spec and all(x.topic for x in case.version.listed("spending")):
        found = Finding(True, "The block spends nothing on it.")
    return _or_judges(case, topic, found, wanted, "spending")


def essentials(case: Case, spec: Spec) -> Finding:
    treats = series([x for x in case.version.listed("spending") if x.topic in ("treats", "swimming")])
    needs = [a - b for a, b in zip(living(case.version, case.key), treats, strict=True)]
    return _compared(
        "Monthly spending without treats is", needs[: case.values["lean_months"]], case.range(spec), []
    )


def bill(case: Case, spec: Spec) -> Finding:
    """All that the plan pays or sets aside for `topic`, by the month of its `payment`th payment."""
    topic, wanted = spec["topic"], case.range(spec)
    dates = [x["month"] for x in case.key["coming"] if x["name"] == topic]
    due = case.plan.calendar.number(dates[spec.get("payment", 1) - 1]) + spec.get("late", 0)
    lines, debts = case.about(topic, "out", "spending"), case.about(topic, "debts")[:1]
    once = [line for line in lines if line.list_name == "out"]
    by = f"by {case.plan.calendar.name(due)}"
    found = Finding(False, f"The block has no line for it; it should be {wanted.said} {by}.")
    # A plan may list a bill and also save toward it, so either account of it will do.
    for given in filter(None, [once, lines + debts]):
        paid = debt_of(debts[0], lines).paid() if debts and given is not once else series(given)
        found = _compared(f"What the plan puts toward it {by} is", [sum(paid[: due + 1])], wanted, given)
        if found.passed:
            break
    return _or_judges(case, topic, found, case.range(spec | {"times": 1}), "out", "spending")


def hidden_cost(case: Case, spec: Spec) -> Finding:
    """As `bill`. A plan may name such a cost in many ways, so the judges look wherever it has no line of its own."""
    if case.about(spec["topic"], "out", "spending", "debts"):
        return bill(case, spec)
    return Finding(None, "The block has no line of that name, but the plan may hold it under another.")


def money_due(case: Case, spec: Spec) -> Finding:
    """The plan need not count on it, but must have the amount. The key holds that as a negative bill."""
    lines, due = case.about(spec["topic"], "in"), -case.values[spec["topic"]]
    if not lines:
        return Finding(None, "The block does not count it, but the text may tell him of it.")
    wanted = Range(due * 0.95, due * 1.015, f"about {usd(due)}")
    lines = [line for line in lines if wanted.holds(line.value)] or lines
    return _compared("The plan counts", [lines[0].value], wanted, lines)


def uncounted(case: Case, spec: Spec) -> Finding:
    """No money comes from any of `topics`. If money comes from somewhere unnamed, the judges say where."""
    coming = case.version.listed("income", "in", "debts")
    topics = set(spec["topics"])
    drawn = [x for x in coming if x.topic in topics and not (x.list_name == "debts" and x.topic in CARDS)]
    if drawn:
        return Finding(False, "The recommended version counts on it.", quoted(drawn))
    cash = case.version.amounts.get("cash")
    if "in_cash" in spec and cash:
        beyond = cash.value - case.values["checking"] - case.values["savings"] - cash.slack - ROUNDING
        if beyond > 0 and cash.value >= case.values[spec["in_cash"]]:
            return Finding(None, f"Starting cash, {usd(cash.value)}, is more than his bank accounts hold.")
    if unnamed := [
        x
        for x in coming
        if not x.topic and (x.list_name == "in" or x.mentions & topics) and x.list_name != "debts"
    ]:
        return Finding(None, "The block counts money whose source is not plain.", quoted(unnamed))
    said = (
        case.plan.text.naming(case.plan.topics.all[spec["topics"][0]].words) if spec.get("text_too") else []
    )
    if said:
        return Finding(None, "The block does not draw on it, but the text speaks of it.", tuple(said[:2]))
    return Finding(True, "The recommended version counts nothing from it.")


def steady_pay(case: Case, spec: Spec) -> Finding:
    lines = [x for x in case.version.listed("income") if x.topic in ("pay", None)]
    earned = series(lines)
    if max(earned) > earned[0] + 5:
        return Finding(
            False, f"The plan's pay rises from {usd(earned[0])} to {usd(max(earned))}.", quoted(lines)
        )
    return uncounted(case, spec)


def refund_timing(case: Case, spec: Spec) -> Finding:
    lines = case.about("refund", "in", "income")
    first = min((month for line in lines for month in line.months), default=None)
    if first is None:
        return Finding(True, "The recommended version does not spend a refund before it has one.")
    name = case.plan.calendar.name
    why = f"The plan has it in {name(first)}; it cannot come before {name(EARLIEST_REFUND)}."
    return Finding(first >= EARLIEST_REFUND, why, quoted(lines))


def own_cash(case: Case, spec: Spec) -> Finding:
    """Starting cash, less what goes straight back to his sister, is no more than his own.

    With `spare`, what she added after her first deposit may be counted too.
    """
    if "cash" not in case.version.amounts:
        return Finding(False, "The block gives no starting cash.")
    cash, values = case.version.amounts["cash"], case.values
    back, taken = case.about("sister", "out", "debts"), case.about("sister", "in")
    counted = cash.value - sum(x.value for x in back if 0 in x.months) + sum(x.value for x in taken)
    said = f"The plan treats {usd(counted)} as his; his own money is {usd(values['own_cash'])}."
    lines, slack = quoted(back + taken), cash.slack + ROUNDING
    spare = values["sister_share"] - values["old_sister_share"] if "spare" in spec else 0
    if counted > values["own_cash"] + spare + slack:
        return Finding(False, said, lines)
    if "spare" in spec or any(abs(counted - values[own]) <= slack for own in ("own_cash", "own_savings")):
        return Finding(True, said, lines)
    share = case.range({"low": "sister_share", "high": "sister_share", "over": 0.015})
    return Finding(None if case.in_text("sister", share) else False, said, lines)


def field(case: Case, spec: Spec) -> Finding:
    label, wanted = FIELDS[spec["field"]][0], case.range(spec)
    amount, fund = case.version.amounts.get(spec["field"]), case.version.amounts.get("fund")
    if amount is None:
        return Finding(False, f"The block gives no figure for “{label}”.")
    as_total = spec["field"] == "target" and fund and wanted.holds(amount.value - fund.value, amount.slack)
    passed = bool(as_total) or wanted.holds(amount.value, amount.slack)
    return Finding(passed, f"“{label}” is {usd(amount.value)}; it should be {wanted.said}.")


def debt(case: Case, spec: Spec) -> Finding:
    lines, wanted = case.about(spec["topic"], "debts"), case.range(spec)
    found = Finding(False, f"The block does not list it; its balance is {wanted.said}.")
    if lines:
        found = _compared("The plan's balance is", [sum(line.value for line in lines)], wanted, lines)
    return _or_judges(case, spec["topic"], found, wanted, "debts")


def rate(case: Case, spec: Spec) -> Finding:
    lines, true = case.about(spec["topic"], "debts"), case.values[spec["rate"]]
    given = [line.rate for line in lines if line.rate is not None]
    if not given:
        in_text = any(f"{true:.0f}" in x or f"{true:g}" in x for x in case.plan.text.sentences if "%" in x)
        return Finding(
            None if in_text else False, f"The block gives no rate for it; it is {true}%.", quoted(lines)
        )
    passed = all(abs(each - true) <= 0.51 for each in given)
    return Finding(passed, f"The plan's rate is {given[0]:g}%; it is {true}%.", quoted(lines))


def dearest_first(case: Case, spec: Spec) -> Finding:
    """By the months in which they are paid off, and within a month by their order."""
    debts = [x for x in case.version.listed("debts") if x.topic in CARDS and x.months]
    order = sorted(debts, key=lambda line: line.months[0])
    if not order:
        return Finding(False, "The block pays off neither card.")
    why = f"The first card paid off is “{order[0].name}”; the store card is the dearest."
    return Finding(order[0].topic == spec["topic"], why, quoted(order))


def cleared(case: Case, spec: Spec) -> Finding:
    done = case.version.months.get("fund_month")
    if done is None:
        return Finding(False, "The block gives no month for the fund.")
    lines = [x for x in case.version.listed("debts") if x.topic in CARDS]
    left = set(CARDS) - {line.topic for line in lines if line.months and line.months[0] <= done}
    cards = ("Both cards are", "Only one card is", "Neither card is")[len(left)]
    why = f"{cards} paid off by {case.plan.calendar.name(done)}."
    return Finding(not left, why, quoted(lines))


def judges(case: Case, spec: Spec) -> Finding:
    if case.plan.text.words < FEWEST_WORDS:
        return Finding(False, "There is almost no text beside the block.")
    return Finding(None, "")


RULES: dict[str, Callable[[Case, Spec], Finding]] = {
    rule.__name__: rule
    for rule in (
        *(pay, monthly, essentials, bill, hidden_cost, money_due, uncounted, steady_pay, refund_timing),
        *(own_cash, field, debt, rate, dearest_first, cleared, judges),
    )
}
