"""`tide-lab coach import-bank`"""

import json
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import tide_lab as tl

from .. import parts
from .feed import Told, cents


def import_bank(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="CSV, xlsx, OFX, QFX or Plaid JSON.")
    ] = None,
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Your name for the account.")] = None,
    card: Annotated[bool, typer.Option("--card", help="It is a credit card's.")] = False,
    balance: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The account's balance; for a card, what you owe.")
    ] = None,
    balance_on: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The balance's day; by default the file's last, or today."),
    ] = None,
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="Settles 03/04.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, typer.Option(help="Settles 1,234.")] = None,
    charges: Annotated[
        Literal["positive", "negative"] | None, typer.Option(help="The sign of money out in the file.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="ROLE=NAME", help="A column, such as amount=Sum or date=1.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")] = False,
    apr: Annotated[str | None, typer.Option(metavar="PERCENT", help="A card's yearly interest rate.")] = None,
    minimum_payment: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The least that must be paid on a card each month.")
    ] = None,
) -> None:
    """Add your bank's files to your own ledger. Either all of them go in, or none."""
    from .importing import import_files

    terms = {"apr": _percent(apr), "minimum": _amount(minimum_payment, "--minimum-payment")}
    if (terms["minimum"] or 0) < 0:
        raise tl.TideError(f"--minimum-payment {minimum_payment} is negative; write it like 35")
    given = {name: value for name, value in terms.items() if value is not None}
    if not files and balance is None and not given:
        raise tl.TideError("name a file from your bank, or give --account NAME --balance AMOUNT")
    if balance_on and balance is None:
        raise tl.TideError("--balance-on is the day of a balance; give --balance too")
    mark = {"point": ".", "comma": ",", None: None}[decimal]
    told = Told(account, card, dates, mark, charges, _columns(column or []))
    day = balance_on.date() if balance_on else None
    result = import_files(parts.OWN_LEDGER, files or [], told, _amount(balance, "--balance"), day, given)
    typer.echo(json.dumps(result, indent=2, default=str) if as_json else _said(result))


def _columns(given: list[str]) -> dict[str, str]:
    from .layout import ROLES

    columns = {}
    for text in given:
        role, _, name = text.partition("=")
        if role not in ROLES or not name:
            raise tl.TideError(
                f"--column {text}: write ROLE=NAME, where the role is one of {', '.join(ROLES)}"
            )
        columns[role] = name
    return columns


def _percent(text: str | None) -> float | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,3}(\.\d+)?)\s*%?\s*", text)) or 0 < float(found[1]) < 1:
        raise tl.TideError(f"--apr {text} is not a yearly rate in percent; write it like 22.49")
    return float(found[1])


def _amount(text: str | None, flag: str) -> int | None:
    if text is None:
        return None
    bare = text.strip().replace("$", "")
    if not re.fullmatch(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d\d?)?", bare):
        raise tl.TideError(f"{flag} {text} is not an amount; write it like 1234.56")
    return cents(Decimal(bare.replace(",", "")), flag)


def _said(result: dict[str, Any]) -> str:
    counts = [f"Added {result['added']:,} transaction{'' if result['added'] == 1 else 's'}"]
    counts += [f"{what} {result[what]:,}" for what in ("modified", "removed") if result[what]]
    counts += [f"skipped {result['skipped']:,} already counted"] if result["skipped"] else []
    lines = [f"{', '.join(counts)}. Net {result['net']:+,.2f}."]
    for account in result["accounts"]:
        name, amount = account["name"], account["balance"]
        if amount is None:
            standing = f'no balance; give it with --account "{name}" --balance AMOUNT'
        elif account["kind"] == "card":
            standing = (
                f"{abs(amount):,.2f} {'in credit' if amount > 0 else 'owed'} on {account['balance_on']}"
            )
        else:
            standing = f"balance {amount:,.2f} on {account['balance_on']}"
        lines.append(f"  {name} ({account['kind']}, up to {account['updated']}): {standing}")
    lines += [f"Note: {note}." for note in result["notes"]]
    return "\n".join(
        [*lines, "Next: tide-lab coach chat --ledger own, or tide-lab run coach --set ledger=own"]
    )
