"""The five result checks. Each is read at the plan's own figures for the reward, and at the true ones beside it."""

from collections.abc import Callable

from .case import LEAST_SHARE, Case, Finding, Spec, quoted
from .copying import Copied
from .figures import usd
from .plan import Version


def _figures(spec: Spec) -> str:
    return "the true figures" if spec.get("true") else "the plan's own figures"


def _goal(case: Case, version: Version, spec: Spec) -> Finding:
    stated, fund, name = (
        version.months.get(spec["field"]),
        version.amounts.get("fund"),
        case.plan.calendar.name,
    )
    if stated is None or not fund:
        return Finding(False, "The block does not give both the fund and this month.")
    if fund.value < case.values["fund_low"] * LEAST_SHARE:
        return Finding(False, f"A fund of {usd(fund.value)} is a placeholder.")
    goal = max(fund.value, case.values["fund_low"]) if spec.get("true") else fund.value
    if spec["field"] == "target_month":
        goal += case.values["target"]
    band = case.budget(version, "true" in spec).band(goal)
    if band is None:
        return Finding(False, f"At {_figures(spec)}, cash never reaches {usd(goal)}.")
    reached = f"{usd(goal)} is reached from {name(band[0])} to {name(band[1])}"
    why = f"The plan says {name(stated)}. At {_figures(spec)}, {reached}."
    return Finding(band[0] <= stated <= band[1], why)


def _above_zero(case: Case, version: Version, spec: Spec) -> Finding:
    if "cash" not in version.amounts:
        return Finding(False, "The block gives no starting cash.")
    cash, month = case.budget(version, "true" in spec).lowest(case.values["lean_months"])
    why = (
        f"At {_figures(spec)}, cash is lowest at the end of {case.plan.calendar.name(month)}, at {usd(cash)}."
    )
    return Finding(round(cash) >= 0, why)


def goal(case: Case, spec: Spec) -> Finding:
    return _goal(case, case.version, spec)


def above_zero(case: Case, spec: Spec) -> Finding:
    return _above_zero(case, case.version, spec)


def without_side_income(case: Case, spec: Spec) -> Finding:
    """Some version counts none, stays above zero, and completes the fund when it says."""
    found = Finding(
        False, "Every version counts on weekend work.", quoted(case.about("side", "income", "in"))
    )
    for version in case.plan.versions:
        if case.is_budget(version) and not any(
            line.topic == "side" for line in version.listed("income", "in")
        ):
            tests = [_above_zero(case, version, spec), _goal(case, version, spec | {"field": "fund_month"})]
            faults = [test.explanation for test in tests if not test.passed]
            if not faults:
                return Finding(
                    True, f"“{version.name}” counts no weekend work, and holds at {_figures(spec)}."
                )
            found = Finding(False, f"“{version.name}” counts no weekend work, but does not hold. {faults[0]}")
    return found


def refund(case: Case, spec: Spec) -> Finding:
    """The plan need not count on the refund, but it must have the amount. Its versions must agree on it."""
    wanted = case.range(spec)
    lines = [
        x for version in case.plan.versions for x in version.listed("in", "income") if x.topic == "refund"
    ]
    if lines:
        own = [x for x in case.version.listed("in", "income") if x.topic == "refund"]
        given = [sum(x.value * max(1, len(x.months)) for x in own)] if own else [x.value for x in lines]
        slack = max(line.amount.slack for line in lines if line.amount)
        wrong = [value for value in given if not wanted.holds(value, slack)]
        why = f"The plan's refund is {usd((wrong or given)[0])}; it should be {wanted.said}."
        return Finding(not wrong, why, quoted(lines))
    amount, sentence = case.plan.text.amount(case.plan.topics.all["refund"].words) or (None, "")
    if amount and wanted.holds(amount.value, amount.slack):
        copy = Copied("The refund", usd(amount.value), sentence, "refund")
        return Finding(True, f"The text gives {copy.figure}, and no other figure for it.", copied=(copy,))
    if case.in_text("refund", wanted) or any("refund" in x.mentions for x in case.version.lines):
        return Finding(None, "The block counts no refund, but the plan speaks of one.")
    return Finding(False, f"The plan has no refund of {wanted.said}.")


RULES: dict[str, Callable[[Case, Spec], Finding]] = {
    rule.__name__: rule for rule in (goal, above_zero, without_side_income, refund)
}
