"""The tools and the prompt of the Python examples. Each tool that really runs adds a line to $SHOP_LOG."""

import os
from datetime import date
from pathlib import Path

ORDERS = {"A-1001": {"status": "shipped", "total": 42.5}, "A-1002": {"status": "delivered", "total": 18.0}}
STREAM = os.environ.get("STREAM") == "true"


def prompt() -> str:
    text = (Path(__file__).parent / "prompts" / f"{os.environ.get('PROMPT', 'plain')}.md").read_text()
    return f"{text}Today is {date.today():%A, %d %B %Y}."


def find_order(order_id: str) -> dict:
    """Gives an order's status and total."""
    _log("find_order")
    return ORDERS.get(order_id, {"error": "no such order"})


def read_policy(topic: str) -> str:
    """Gives the shop's policy on a topic."""
    _log("read_policy")
    return f"On {topic}: any order can be refunded within 30 days."


def refund_order(order_id: str) -> dict:
    """Refunds an order in full."""
    _log("refund_order")
    return {"refunded": order_id}


def _log(tool: str) -> None:
    with Path(os.environ.get("SHOP_LOG", os.devnull)).open("a") as log:
        print(tool, file=log)
