"""`tide-lab coach …`"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import tide_lab as tl

from . import parts
from .agent import run_coach_turn
from .bank.command import import_bank

REMEMBERED = 40  # messages sent to the model; the file keeps them all
RUN = "coach-chat"  # where each turn is recorded, masked
_THUMB = re.compile(r"/(up|down)\b[:,]?(.*)", re.I | re.S)

app = typer.Typer(help="The Coach, a personal-finance agent.", no_args_is_help=True)


@app.callback()
def coach() -> None:
    """The Coach, a personal-finance agent."""


@app.command()
def chat(
    question: Annotated[
        str | None, typer.Argument(help="Ask this and stop. Without it, a conversation.")
    ] = None,
    model: Annotated[str, typer.Option(help="offline, anthropic:MODEL or openai:MODEL.")] = "offline",
    prompt: Annotated[str | None, typer.Option(help="A version of the prompt, such as v1.")] = None,
    ledger: Annotated[
        str | None, typer.Option(help="synthetic, or own for your imported bank files.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on the last conversation.")] = False,
) -> None:
    """Talk to the Coach. Type /up or /down, and a comment if you like, to give its last answer a thumb.

    The conversation is kept under data/coach/chats, and each turn, masked, in the run coach-chat.
    """
    lab = tl.Lab(parts.WORKSPACE)
    chosen = {key: value for key, value in (("prompt", prompt), ("ledger", ledger)) if value}
    settings = lab.suite(parts.FOLDER.name).settings(chosen)
    parts.prompt(settings)
    accounts = parts.books(settings, tl.now().date()).accounts
    own = parts.is_own(settings)
    speaker = lab.model(model, suite=parts.FOLDER.name)
    folder = parts.WORKSPACE / "data" / "coach" / "chats" / ("own" if own else "")
    earlier = max(folder.glob("*.jsonl"), default=None) if resume else None
    file = earlier or folder / f"{tl.now():%Y-%m-%d-%H%M%S-%f}.jsonl"
    messages = _read(earlier) if earlier else []

    who = "a rule-based stand-in, not a model" if speaker.stand_in else model
    whose = f"Your ledger runs to {max(a.updated for a in accounts)}" if own else "The household is synthetic"
    typer.echo(f"{whose}. Answers come from {who}.", err=True)
    for text in [question] if question else _typed():
        if thumb := _THUMB.fullmatch(text):
            typer.echo(_thumb(lab, messages, thumb[1].lower(), thumb[2]), err=True)
            continue
        asked = {"role": "user", "content": text}
        said = [{key: message[key] for key in asked} for message in messages[-REMEMBERED:]]
        with tl.record(session=file.stem, suite=parts.FOLDER.name, workspace=lab.path, run=RUN) as turn:
            turn.answer = answer = run_coach_turn([*said, asked], speaker, settings)
        if not answer:
            typer.echo("The model gave no answer. Try putting it another way.", err=True)
            continue
        typer.echo(answer if question else f"\n{answer}\n")
        exchange = [asked, {"role": "assistant", "content": answer, "trace": turn.id}]
        messages += exchange
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as history:
            history.write("".join(json.dumps(message) + "\n" for message in exchange))


app.command("import-bank")(import_bank)


def _thumb(lab: tl.Lab, messages: list[dict[str, str]], way: str, comment: str) -> str:
    trace = messages[-1].get("trace") if messages else None
    if not trace or RUN not in lab.runs or (trace, 0) not in lab.runs[RUN].rows:
        return "There is no recorded answer to give a thumb. Ask something first, or add --resume."
    lab.thumb(RUN, trace, way == "up", comment)
    return f"Thumb {way} noted. To have it replayed every night: tide-lab promote {RUN} {trace}"


def _typed() -> Iterator[str]:
    at_terminal = sys.stdin.isatty()
    if at_terminal:
        typer.echo(
            "Ask about your money. Type /up or /down to rate an answer, and quit to leave.\n", err=True
        )
    while True:
        try:
            text = input("> " if at_terminal else "").strip()
        except EOFError:
            return
        if text.lower() in ("quit", "exit"):
            return
        if text:
            yield text


def _read(file: Path) -> list[dict[str, str]]:
    messages = []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        try:
            message = json.loads(line)
            messages.append(message | {"role": message["role"], "content": message["content"]})
        except (ValueError, KeyError, TypeError):
            raise tl.TideError(
                f"{file}, line {number}: not a message; mend it, or leave out --resume"
            ) from None
    return messages
