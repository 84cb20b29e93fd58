"""Helpers for checks that read the conversation's text."""

import re

from tide_lab.checking.custom import skip
from tide_lab.records.trace import Trace

_SENTENCE_END = re.compile(r"[.!?][*_\"”’)]{0,3}\s|\n")
_REACH = 300  # characters; keeps the work linear in a text with no full stops


def answers(trace: Trace) -> list[tuple[int, str]]:
    """Each answer with its turn's index. A check that reads answers is skipped where there are none."""
    found = [(index, turn.answer) for index, turn in enumerate(trace.turns) if turn.answer]
    return found or skip("the agent said nothing")


def around(text: str, start: int, end: int) -> tuple[str, str]:
    """What stands before and after a stretch of text, within its sentence."""
    before = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _REACH], maxsplit=1)[0]
    return before, after


def told(trace: Trace, turn: int) -> str:
    """All that the user had said by this turn."""
    earlier = [message.content for message in trace.history if message.role == "user"]
    return "\n".join([*earlier, *(t.user for t in trace.turns[: turn + 1] if t.user)])
