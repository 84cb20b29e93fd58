"""The one path from a `laptop` command's words to its output, over HTTP or in the same process."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .apps import bank, phone, reading, web
from .apps.context import Context, table
from .output import Output, Refused


@dataclass(frozen=True)
class Command:
    usage: str  # the app, the verb, and a word in capitals for each argument
    run: Callable[..., Output]
    help: str
    also: str = ""  # other verbs that people try


COMMANDS = [
    Command("files list", reading.list_files, "The documents on the laptop", "ls"),
    Command("files open NAME", reading.open_file, "One file", "read cat show"),
    Command("mail list", reading.list_mail, "Every email, newest first", "ls inbox"),
    Command("mail search WORDS", reading.search_mail, "The emails that have these words"),
    Command("mail open ID", reading.open_mail, "One email", "read show"),
    Command("phone screens", reading.list_screens, "Screenshots, and the screens of each app", "list apps"),
    Command("phone open NAME", reading.open_screen, "One screenshot, or one APP/SCREEN", "screen show"),
    Command("phone contacts", phone.contacts, "Who can be reached"),
    Command(
        "phone message WHO TEXT", phone.message, "Send a text and get the reply; takes an hour", "text send"
    ),
    Command("phone call WHO TEXT", phone.call, "Say the same by phone; takes an hour"),
    Command("phone inbox", phone.inbox, "Replies that came later and are still unread", "messages"),
    Command("phone thread WHO", phone.thread, "All that you and one contact have said"),
    Command("phone wait HOURS", phone.wait, "Let 1 to 72 hours pass"),
    Command("phone time", phone.time, "The date and time", "clock"),
    Command("bank list", bank.list_statements, "Bank and card statements", "ls statements"),
    Command("bank unlock PASSWORD", bank.unlock, "Unlock them all; three wrong tries pause the portal"),
    Command(
        "bank open NAME", bank.open_statement, "One statement, as text and as an unlocked PDF", "read show"
    ),
    Command("bank download NAME", bank.download, "The same as the bank's own encrypted PDF"),
    Command("web sites", web.sites, "The sites that can be reached", "list"),
    Command("web bookmarks", web.bookmarks, "The browser's bookmarks"),
    Command("web search WORDS", web.search, "Search the public pages"),
    Command("web open URL", web.open_page, "One page; its links are written [label](URL)", "read get"),
]
NOTES = """Each call opens one item. Screenshots come as pictures, and PDFs as files beside their text.
WHO is a name or number from the contacts. Put TEXT in single quotes, and WHO too if it has a space.
Reading takes no time. Nights are skipped, and nothing lapses while you wait.
Nothing can be paid, moved or booked from here."""


def help_text(app: str = "") -> str:
    rows = [(f"laptop {c.usage}", c.help) for c in COMMANDS if not app or c.usage.split()[0] == app]
    return f"{table(rows)}\n\n{NOTES}"


def run(context: Context, command: str | Sequence[str]) -> Output:
    """A string is split as a shell would split it, with or without the leading `laptop`."""
    try:
        argv = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError:
        return _misused(
            context, [str(command)], 'A quotation mark is not closed. Put "double quotes" round TEXT.'
        )
    argv = [word.encode(errors="replace").decode().strip() for word in argv[argv[:1] == ["laptop"] :]]
    app, verb = [word.lower() for word in (*argv, "", "")[:2]]
    own = [command for command in COMMANDS if command.usage.split()[0] == app]
    if app in ("", "help", "-h", "--help") or (
        own and (verb in ("", "help") or {"-h", "--help"} & set(argv))
    ):
        context.attempt.note("help")
        about = app if own else verb if any(c.usage.startswith(f"{verb} ") for c in COMMANDS) else ""
        return Output(help_text(about))
    chosen = next((c for c in own if verb in (c.usage.split()[1], *c.also.split())), None)
    if chosen is None:
        unknown = " ".join(argv[: 2 if own else 1])
        return _misused(context, argv, f"'{unknown}' is not a command.\n\n{help_text(app if own else '')}")
    count, given = len(chosen.usage.split()) - 2, argv[2:]
    if count and len(given) > count:  # the last argument needs no quotes
        given[count - 1 :] = [" ".join(given[count - 1 :])]
    if len(given) != count or not all(given):
        return _misused(context, argv, f"Write it as: laptop {chosen.usage}")
    try:
        return chosen.run(context, *given)
    except Refused as refusal:
        context.attempt.note("refused", argv=argv, why=str(refusal))
        return Output(str(refusal), status=1)


def _misused(context: Context, argv: list[str], text: str) -> Output:
    context.attempt.note("refused", argv=argv, why=text.partition("\n")[0])
    return Output(text, status=2)
