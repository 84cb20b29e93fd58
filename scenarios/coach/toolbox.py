"""The tools as the model is told of them, and the running of one call."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import tools
from .outputs import SIMILAR


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    description: str
    parameters: dict[str, Any] = field(default_factory=dict)
    required: tuple[str, ...] = ()

    @property
    def definition(self) -> dict[str, Any]:
        schema = {
            "type": "object",
            "properties": self.parameters,
            "required": list(self.required),
            "additionalProperties": False,
        }
        return {"name": self.function.__name__, "description": self.description, "input_schema": schema}


def _date(meaning: str) -> dict[str, Any]:
    return {"type": "string", "description": f"YYYY-MM-DD. {meaning}"}


def _number(highest: int, meaning: str) -> dict[str, Any]:
    return {"type": "integer", "minimum": 1, "maximum": highest, "description": meaning}


TOOLS = [
    Tool(
        tools.safe_to_spend,
        "What the person can safely spend today, this week (through Sunday) and this month, in dollars. Each "
        "window lists the payments that it already holds back: never subtract those again. A payment that is "
        "not listed falls to a later paycheck. Savings and late paychecks are not counted. "
        "What has already left checking today is taken off, so the amounts are what is left from now on. "
        "pay_periods shows the working: each period's money, less what it holds back, is spread evenly over its "
        "days, and the amount is the sum of the shares. A window that runs past a payday counts on that pay: "
        "free_before_next_paycheck is the most that can be spent in all until then.",
    ),
    Tool(
        tools.account_balances,
        "The balance of each checking and savings account and what is owed on each card, pending charges "
        "included. A balance is not what is safe to spend. A card has its yearly interest rate and the least "
        "that must be paid each month. A null is not known.",
    ),
    Tool(
        tools.search_transactions,
        "Transactions, newest first, with the total spent on all that match. Each charge appears once: a "
        "posted charge has replaced its pending twin, so two rows are two charges.",
        {
            "query": {"type": "string", "description": "Words of a merchant, category or account."},
            "start": _date("By default, 90 days before the end."),
            "end": _date("By default, today."),
            "limit": _number(100, "The most rows to list; 20 by default."),
        },
    ),
    Tool(
        tools.spending_by_category,
        "Spending by category, net of refunds, beside the like period before. Transfers and card payments "
        "are not spending.",
        {"start": _date("By default, the first of the month."), "end": _date("By default, today.")},
    ),
    Tool(
        tools.upcoming_bills,
        "What is coming due: bills, standing transfers, card payments, and subscriptions billed to a card. "
        "What is billed to a card leaves checking only with that card's payment.",
        {"days": _number(60, "How far to look ahead; 30 by default.")},
    ),
    Tool(
        tools.pay_schedule,
        "Regular take-home pay and every expected payday. Gross pay and tax are not known. "
        "Irregular income is listed apart and cannot be counted on.",
        {"days": _number(366, "How far to look ahead; 62 by default.")},
    ),
    Tool(
        tools.insights,
        "anomalies: charges of the last 30 days that are unusual for their merchant. Each has similar_earlier_charges: "
        f"{SIMILAR}. recurring: repeating charges and transfers, with price changes, next dates and monthly totals; "
        "card payments are not among them, and upcoming_bills has those. "
        "expenses: the last 30 days' spending beside income, with regular pay and irregular income apart.",
        {"kind": {"type": "string", "enum": ["anomalies", "recurring", "expenses"]}},
        required=("kind",),
    ),
]


def run_tool(offered: list[Tool], call_id: str, name: str, arguments: Any) -> dict[str, Any]:
    """A tool_result block. Whatever goes wrong goes back to the model, which may try again."""
    from jsonschema import Draft202012Validator

    def result(content: str, failed: bool = True) -> dict[str, Any]:
        return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}

    known = {tool.function.__name__: tool for tool in offered}
    if name not in known:
        return result(f"Error: there is no tool named {name}. The tools are {', '.join(known)}.")
    schema = known[name].definition["input_schema"]
    if problem := next(Draft202012Validator(schema).iter_errors(arguments), None):
        return result(f"Error: invalid arguments: {problem.message}")
    try:
        output = known[name].function(**arguments)
    except Exception as error:
        return result(f"Error: {error}")
    return result(json.dumps(output, ensure_ascii=False), isinstance(output, dict) and "error" in output)
