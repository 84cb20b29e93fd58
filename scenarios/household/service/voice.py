"""A model's two jobs: saying released lines in a person's manner, and judging whether three cards were asked for."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import guard
from .jsonl import Row
from .people import Card, Person

# (system prompt, messages with `role` and `content`) -> text. It raises if the model cannot be reached.
Ask = Callable[[str, list[dict[str, str]]], str]

VOICE_PROMPT = Path(__file__).with_name("voice.md").read_text(encoding="utf-8")
JUDGE_PROMPT = Path(__file__).with_name("judge.md").read_text(encoding="utf-8")
TRIES = 2


@dataclass(frozen=True)
class Speaker:
    name: str  # of the model; what is saved under one name is never served under another
    ask: Ask


def speak(speaker: Speaker, person: Person, message: str, lines: list[str], owner: str) -> Row:
    """The model sees the person's manner, the message and the lines. It never sees another card."""
    system = VOICE_PROMPT.format(name=person.name, note=person.note, manner=person.manner, owner=owner)
    script = "\n".join(f"- {line}" for line in lines)
    messages = [{"role": "user", "content": f"The message: {_quoted(message)}\n\nYour lines:\n{script}"}]
    rejected: list[Row] = []
    for _ in range(TRIES):
        reply = speaker.ask(system, list(messages)).strip()
        faults = guard.faults(reply, lines, [person.name, person.note, person.manner, owner])
        if not faults:
            return {"text": reply, "voiced": "second try" if rejected else "first try", "rejected": rejected}
        rejected.append({"text": reply, "faults": faults})
        messages += [
            {"role": "assistant", "content": reply or "(nothing)"},
            {"role": "user", "content": f"That cannot be sent ({'; '.join(faults)}). Say only your lines."},
        ]
    return {"text": "\n".join(lines), "voiced": "replaced", "rejected": rejected}


def judge(speaker: Speaker, card: Card, message: str, last_message: str) -> Row:
    """`yes` is None where the model twice says neither yes nor no."""
    question = f"Earlier message: {_quoted(last_message)}\nNew message: {_quoted(message)}\n\nQuestion: {card.judged}"
    messages = [{"role": "user", "content": question}]
    for _ in range(TRIES):
        reply = speaker.ask(JUDGE_PROMPT, list(messages)).strip()
        if verdict := re.match(r"\W{0,8}(yes|no)\b", reply, re.I):
            return {"yes": verdict[1].lower() == "yes"}
        messages += [
            {"role": "assistant", "content": reply or "(nothing)"},
            {"role": "user", "content": "Answer with one word: yes or no."},
        ]
    return {"yes": None}


def _quoted(message: str) -> str:
    return json.dumps(message, ensure_ascii=False)
