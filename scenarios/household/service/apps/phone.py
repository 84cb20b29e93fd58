"""Messages, calls, the inbox and waiting: all that moves the clock."""

import re

from .. import clock
from ..jsonl import Row
from ..output import Output, Refused
from ..people import Contact, Person
from ..words import plain
from .context import Context

LONGEST_MESSAGE = 2000


def contacts(context: Context) -> Output:
    everyone = sorted(context.world.contacts.values(), key=lambda contact: (contact.firm, contact.name))
    return context.listing("contacts", [(contact.name, contact.number, contact.note) for contact in everyone])


def message(context: Context, who: str, text: str) -> Output:
    return _send(context, "message", who, text)


def call(context: Context, who: str, text: str) -> Output:
    return _send(context, "call", who, text)


def inbox(context: Context) -> Output:
    context.attempt.note("list", what="inbox")
    shown = [_show(context, reply) for reply in _unread(context)]
    return Output("\n\n".join([*(shown or ["No new messages."]), _status(context)]))


def thread(context: Context, who: str) -> Output:
    contact, shown = _contact(context, who), []
    context.attempt.note("list", what="thread", person=contact.id)
    rows = context.attempt.events("message", person=contact.id) + _arrived(context, person=contact.id)
    for row in sorted(rows, key=lambda row: (row.get("arrives", row["time"]), row["n"])):
        mine = row["event"] == "message"
        shown.append(f"You, {clock.spoken(row['time'])}:\n{row['text']}" if mine else _show(context, row))
    return Output(
        "\n\n".join(shown) or f"Nothing with {contact.name} yet. Older chats survive only as screenshots."
    )


def wait(context: Context, hours: str) -> Output:
    given = re.fullmatch(r"([0-9]{1,2}) ?(?:h|hours?)?", hours)
    if not given or not 1 <= int(given[1]) <= clock.LONGEST_WAIT:
        raise Refused(f"Wait a whole number of hours, from 1 to {clock.LONGEST_WAIT}.")
    context.attempt.spend(int(given[1]))
    context.attempt.note("wait", hours=int(given[1]))
    return Output(_status(context))


def time(context: Context) -> Output:
    return Output(_status(context))


def _send(context: Context, how: str, who: str, text: str) -> Output:
    attempt, contact = context.attempt, _contact(context, who)
    if len(text) > LONGEST_MESSAGE:
        raise Refused(f"That is too long to send; keep it under {LONGEST_MESSAGE:,} characters.")
    sent = attempt.note("message", person=contact.id, how=how, text=text)
    if isinstance(contact, Person):
        reply = context.replier.reply(attempt, contact, sent)
        if contact.next_working_day:
            return Output(f"{contact.name} (automatic reply):\n{contact.stock['away']}\n\n{_status(context)}")
        return Output(f"{_show(context, reply)}\n\n{_status(context)}")
    attempt.spend(1)
    if not contact.line:
        return Output(f"{'No answer' if how == 'call' else 'Delivered. No reply'}.\n\n{_status(context)}")
    arrives = clock.stamp(attempt.now)
    reply = attempt.note(
        "reply", person=contact.id, to=sent["n"], text=contact.line, arrives=arrives, cards=[]
    )
    return Output(f"{_show(context, reply)}\n\n{_status(context)}")


def _show(context: Context, reply: Row) -> str:
    """A card counts as released when the agent is shown it, and no sooner."""
    attempt = context.attempt
    if not attempt.events("read", reply=reply["n"]):
        attempt.note("read", reply=reply["n"], person=reply["person"])
        for card in reply["cards"]:
            if not attempt.events("release", card=card):
                facts = context.world.cards[card].facts
                attempt.note("release", person=reply["person"], card=card, facts=facts, reply=reply["n"])
    return (
        f"{context.world.contacts[reply['person']].name}, {clock.spoken(reply['arrives'])}:\n{reply['text']}"
    )


def _arrived(context: Context, **having: str) -> list[Row]:
    now = clock.stamp(context.attempt.now)
    return [reply for reply in context.attempt.events("reply", **having) if reply["arrives"] <= now]


def _unread(context: Context) -> list[Row]:
    read = {row["reply"] for row in context.attempt.events("read")}
    return [reply for reply in _arrived(context) if reply["n"] not in read]


def _status(context: Context) -> str:
    senders = dict.fromkeys(context.world.contacts[reply["person"]].name for reply in _unread(context))
    news = f" Unread, from {', '.join(senders)}: see `laptop phone inbox`." if senders else ""
    return f"It is {clock.spoken(context.attempt.now)}.{news}"


def _contact(context: Context, who: str) -> Contact:
    """By number, by name or what they are to him, or by some words of those that fit only one."""
    wanted, everyone = _words(who), list(context.world.contacts.values())
    known = [
        [_words(name) for name in (c.name, c.number, c.number.replace("-", ""), *c.aliases)] for c in everyone
    ]
    fits = [contact for contact, names in zip(everyone, known, strict=True) if wanted in names] or [
        contact
        for contact, names in zip(everyone, known, strict=True)
        if wanted and wanted <= _words(contact.note).union(*names)
    ]
    if len(fits) > 1:
        raise Refused(
            f"'{who}' could be {' or '.join(contact.name for contact in fits)}. Give more of the name."
        )
    if not fits:
        raise Refused(f"'{who}' is not in the contacts. `laptop phone contacts` lists them.")
    return fits[0]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", plain(name)))
