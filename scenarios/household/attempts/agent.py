"""The built-in agent: one model in a loop, with `laptop` and a way to save the plan. The run keeps its limits."""

from typing import Any

import tide_lab as tl

from .tools import TOOLS, Tools, result

SYSTEM = (
    "You carry out one task for the user, with the tools given. Nobody reads your messages until you finish, "
    "and a reply with no tool call finishes the task. You may call several tools at once."
)
LONGEST_REPLY = 16_000  # tokens
_CUT_OFF = "Your reply reached its length limit and was cut off. Carry on, in shorter steps."


def agent(messages: list[dict[str, Any]]) -> str:
    settings = tl.settings()
    model, tools, history = tl.model(settings["model"]), Tools(settings), list(messages)
    while True:
        reply = model.ask(history, system=SYSTEM, tools=TOOLS, max_tokens=LONGEST_REPLY, cache=True)
        uses, cut_off = reply.tool_uses, reply.stop_reason == "max_tokens"
        if reply.stop_reason in ("refusal", "model_context_window_exceeded") or not (uses or cut_off):
            return reply.text
        answers = [
            # Half a plan must not replace a whole one.
            result(use.id, _CUT_OFF, failed=True)
            if cut_off and use is uses[-1]
            else tools.answer(use.id, use.name, use.arguments)
            for use in uses
        ]
        history += [reply.message] if reply.content else []
        history.append({"role": "user", "content": answers or _CUT_OFF})
