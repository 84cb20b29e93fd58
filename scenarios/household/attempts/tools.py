"""The agent's two tools. The plan and the world's log go into the trace as they change, so a limit loses neither."""

import base64
import threading
from functools import lru_cache
from typing import Any

import tide_lab as tl

from ..grading.attempt import LOG, PLAN
from ..service.household import Household
from ..service.output import Attachment, Output
from ..serving import WORKSPACE, speaker, state_folder
from .cases import world_folder

Block = dict[str, Any]

_TOOLS = {  # each takes one string: its name, what the tool does, and what the string is
    "laptop": (
        "command",
        "Runs one `laptop` command and gives its output, with any picture or PDF. It is not a shell.",
        "What follows `laptop`, quoted as in a shell, such as: help",
    ),
    "save_plan": ("text", "Saves the plan file, in place of any saved before.", "The whole file"),
}
TOOLS = [
    {
        "name": name,
        "description": does,
        "input_schema": {
            "type": "object",
            "properties": {argument: {"type": "string", "description": about}},
            "required": [argument],
        },
    }
    for name, (argument, does, about) in _TOOLS.items()
]
_opening = threading.Lock()


@lru_cache(maxsize=4)
def _household(world: str, voice: tl.Model) -> Household:
    """One for a run, so that attempts which ask the same thing at once get the same reply."""
    people = speaker(voice)
    return Household(world_folder(world), state_folder(WORKSPACE, world), voice=people, judge=people)


def result(call: str, text: str, *more: Block, failed: bool = False) -> Block:
    content = [{"type": "text", "text": text or "(no output)"}, *more]
    return {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}


class Tools:
    def __init__(self, settings: dict[str, Any]) -> None:
        with _opening:
            self._household = _household(settings["world"], tl.model(settings["voice"], role="people"))
        _, self._attempt = self._household.start(label=settings["player"])
        self._pdfs = settings["pdfs"]
        self._last = Output("")
        self._sent: set[Attachment] = set()
        tl.attach(LOG, self._attempt.log_text())

    def answer(self, call: str, name: str, arguments: Any) -> Block:
        if name not in _TOOLS:
            return result(call, f"There is no tool '{name}'; there are {' and '.join(_TOOLS)}.", failed=True)
        wanted = _TOOLS[name][0]
        given = arguments.get(wanted) if isinstance(arguments, dict) else None
        if not isinstance(given, str):
            return result(call, f"{name} takes one argument, '{wanted}', which is a string.", failed=True)
        if name == "save_plan":
            return result(call, self.save_plan(given))
        text = self.laptop(given)
        return result(call, text, *self._shown(self._last.attachment), failed=bool(self._last.status))

    @tl.tool
    def laptop(self, command: str) -> str:
        """The trace gets a file's name, and only the model its bytes."""
        self._last = output = self._household.run(self._attempt, command)
        tl.attach(LOG, self._attempt.log_text())
        return f"{output.text}\n[{output.attachment.name}]" if output.attachment else output.text

    @tl.tool
    def save_plan(self, text: str) -> str:
        tl.attach(PLAN, text.encode(errors="replace").decode())
        return f"Saved {PLAN}, {len(text):,} characters."

    def _shown(self, file: Attachment | None) -> list[Block]:
        if file is None:
            return []
        picture = file.media_type.startswith("image/")
        if not picture and b"/Encrypt" in file.data:  # a provider would reject the whole request
            return [{"type": "text", "text": "An encrypted file cannot be shown here; use `bank open`."}]
        if not picture and not self._pdfs:
            return []
        if file in self._sent:
            return [{"type": "text", "text": "The file is the same as when you opened it above."}]
        self._sent.add(file)
        source = {
            "type": "base64",
            "media_type": file.media_type,
            "data": base64.b64encode(file.data).decode(),
        }
        return [
            {"type": "image", "source": source}
            if picture
            else {"type": "document", "source": source, "title": file.name}
        ]
