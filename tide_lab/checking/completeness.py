"""Each answer is whole, and so is the trace."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tide_lab.checking.custom import check, skip
from tide_lab.checking.result import Problem
from tide_lab.records.trace import Trace, Turn

_OUT_OF_ROOM = ("max_tokens", "model_context_window_exceeded")
_DANGLING = re.compile(r"(?:\b(?:the|an|and|or|but|of|your|because|which)|[a-z] a|[,($€£]|\s[+=×])\Z")
_GLUE = re.compile(
    r"(?<=[a-z]{2})[.!?:](?:I(?:['’]\w+)? |(?:You|Your|Here|The|Based|Let|Now|It|Yes|No)\b[ ,'’])"
)


def _needs_answer(trace: Trace, index: int) -> bool:
    """A real conversation may end on the user's goodbye, or on a hand-over."""
    return trace.scripted or index < len(trace.turns) - 1


@check
def whole_answer(trace: Trace) -> list[Problem]:
    problems, seen = [], False
    for index, turn in enumerate(trace.turns):
        if turn.answer is None and not (trace.scripted and not trace.fault):
            continue  # complete_trace looks into a reply that never came
        seen = True
        if turn.answer and turn.answer.strip():
            problems += [Problem(detail, index, quote) for detail, quote in _flaws(turn, turn.answer)]
        elif not trace.files:
            problems.append(Problem("the answer is empty", index))
    return problems if seen else skip("the agent gave no answer")


def _flaws(turn: Turn, answer: str) -> Iterator[tuple[str, str]]:
    calls = [call for call in turn.model_calls if call.role == "agent"]
    stop = calls[-1].stop_reason if calls else None
    ending = answer.rstrip()[-40:]
    if stop in _OUT_OF_ROOM:
        yield f'the answer was cut off ({stop}) at "{ending}"', ending
    elif _DANGLING.search(ending) or (stop is None and answer.count("```") % 2):
        yield f'the answer breaks off at "{ending}"', ending
    spoken = [call for call in calls if call.text.strip()]
    for first, second in pairwise(spoken):
        tail, head = first.text[-30:], second.text[:30]
        if first.tool_uses and not tail[-1].isspace() and not head[0].isspace() and tail + head in answer:
            yield f'text is glued across a tool call: "{tail + head}"', tail + head
    unaccounted = not spoken or (len(spoken) == 1 and spoken[0].text.strip() != answer.strip())
    if (
        unaccounted and turn.tool_calls and (glue := _GLUE.search(answer))
    ):  # no seam is known, so look for one
        quote = answer[max(0, glue.start() - 30) : glue.end() + 20]
        yield f'text is glued across a tool call: "{quote}"', quote


@check
def complete_trace(trace: Trace) -> Iterator[Problem]:
    last = len(trace.turns) - 1
    if trace.fault:
        yield Problem(
            f"the agent did not finish ({trace.fault.kind}): {trace.fault.detail}",
            last if trace.turns else None,
        )
        return
    if not any(turn.answer is not None or turn.steps for turn in trace.turns):
        yield Problem("the trace holds nothing from the agent")
        return
    for index, turn in enumerate(trace.turns):
        calls = turn.tool_calls
        if turn.answer is None and _needs_answer(trace, index) and (trace.scripted or turn.steps):
            yield Problem("the user got no reply", index)
        for call in calls:
            hand_over = not _needs_answer(trace, index) and call is calls[-1]
            if not call.answered and not hand_over:
                yield Problem(f"the call to {call.name} has no result", index)
        ran = {call.name for call in calls}
        offered = {tool.get("name") for tool in trace.tools or []}
        for model_call in turn.model_calls:
            for use in model_call.tool_uses if model_call.role == "agent" else ():
                runnable = isinstance(use.arguments, dict) and (trace.tools is None or use.name in offered)
                if runnable and use.name not in ran and (turn.answer is None or not trace.scripted):
                    yield Problem(f"the model asked for {use.name}, and no such call was recorded", index)
