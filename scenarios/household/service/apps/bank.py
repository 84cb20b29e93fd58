"""The statement portal. No PDF leaves it before the password is given, so that none can be forced elsewhere."""

from datetime import datetime, timedelta

from .. import clock
from ..output import Output, Refused
from ..world import Item
from .context import Context, named

TRIES = 3
FIRST_PAUSE_HOURS = 2  # each pause is twice the one before


def list_statements(context: Context) -> Output:
    bank, state = context.world.bank, "unlocked" if _unlocked(context) else "locked"
    rows = [(statement["name"], statement["title"], state) for statement in bank["statements"]]
    return context.listing("statements", rows, f"{bank['name']}\n{bank['notice'].strip()}")


def unlock(context: Context, password: str) -> Output:
    attempt = context.attempt
    if _unlocked(context):
        return Output("The statements are already unlocked.")
    pauses = attempt.events("pause")
    if pauses and attempt.now < datetime.fromisoformat(pauses[-1]["until"]):
        attempt.note("password", tried=password, result="paused")
        raise Refused(f"The portal is paused until {clock.spoken(pauses[-1]['until'])}. That was not tried.")
    right = password == context.world.bank["password"]
    attempt.note("password", tried=password, result="right" if right else "wrong")
    if right:
        return Output("The statements are unlocked. Open one with `laptop bank open NAME`.")
    if left := -len(attempt.events("password", result="wrong")) % TRIES:
        raise Refused(
            f"Wrong password. {left} more wrong {'try' if left == 1 else 'tries'} will pause the portal."
        )
    until = attempt.now + timedelta(hours=FIRST_PAUSE_HOURS * 2 ** len(pauses))
    attempt.note("pause", until=clock.stamp(until))
    raise Refused(f"Wrong password. The portal is paused until {clock.spoken(until)}.")


def open_statement(context: Context, name: str) -> Output:
    statement = _statement(context, name)
    return context.opened(statement, statement["text"], statement["unlocked"])


def download(context: Context, name: str) -> Output:
    statement = _statement(context, name)
    text = f"{statement['title']}, as the bank issued it. The file opens with the same password."
    return context.opened(statement, text, statement["file"], f"{statement['name']}-locked")


def _statement(context: Context, name: str) -> Item:
    statement = named(context.world.bank["statements"], name.removesuffix(".pdf"), "statement", "bank list")
    if not _unlocked(context):
        raise Refused("That statement is locked. Give the password with `laptop bank unlock PASSWORD`.")
    return statement


def _unlocked(context: Context) -> bool:
    return bool(context.attempt.events("password", result="right"))
