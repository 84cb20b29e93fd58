"""The base of the `claude-cli:` and `codex-cli:` providers: one process for each call, in an empty folder."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from tide_lab.errors import TideWarning
from tide_lab.models.config import ModelConfig
from tide_lab.models.failures import FailedAttempt, unreadable_as_outage
from tide_lab.models.interface import Reply, Request, text_of

Event = dict[str, Any]

_PLAIN_SYSTEM = "Answer the user's message."  # in place of the client's own prompt, which is about coding
_GRACE_SECONDS = 5
# A client reports no HTTP status, so setup errors are recognised by their text. Each has its advice.
_SETUP = {
    r"/login|not logged in|log ?in again|unauthori[sz]ed|invalid api key|authentication": "sign in to it",
    r"usage limit|hit your .{0,20}limit|credit balance|quota": "wait for its limit to lift, or raise it",
    r"unknown option|unexpected argument|unrecognized|error loading config": "update it, and check `options`",
    r"model\b.{0,80}(not exist|not found|not supported)|(unknown|invalid) model": "check the model's name",
}


class CommandLine(ABC):
    program: ClassVar[str]
    environment: ClassVar[dict[str, str]] = {}

    def __init__(self, model: str, config: ModelConfig, seconds: float) -> None:
        found = shutil.which(self.program)
        if found is None:
            raise FailedAttempt("setup", f"there is no `{self.program}` on PATH; install it and sign in")
        if config.base_url or config.api_key_env:
            raise FailedAttempt(
                "setup", f"`{self.program}` uses its own sign-in; remove base_url and api_key_env"
            )
        self.model, self._path, self._seconds = model, str(Path(found).absolute()), seconds

    @abstractmethod
    def arguments(self, request: Request, system: Path) -> list[str]:
        """`system` holds the system prompt. More files may be written beside it."""

    @abstractmethod
    def read(self, events: list[Event]) -> Reply | None:
        """The reply in the client's events, or None if they stop before the final one."""

    def send(self, request: Request) -> Reply:
        if request.tools:
            raise FailedAttempt(
                "setup", "its tools are off, so it cannot play an agent; name anthropic:MODEL or openai:MODEL"
            )
        prompt = _prompt(request.messages)
        with tempfile.TemporaryDirectory(prefix="tide-lab-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch)
            (folder / "system").write_text(request.system or _PLAIN_SYSTEM, "utf-8", "replace")
            (folder / "in").write_text(prompt, "utf-8", "replace")
            status = self._run(self.arguments(request, folder / "system"), folder)
            out, err = ((folder / name).read_text("utf-8", "replace") for name in ("out", "err"))
        with unreadable_as_outage():
            reply = self.read(_events(out))
        if reply is None:
            said = err.strip()[-300:] or "its output ended before the reply did"
            raise self.failure(f"exit status {status}: {said}", billable=bool(out.strip()))
        return reply

    def failure(self, message: str, billable: bool = False) -> FailedAttempt:
        detail = f"`{self.program}` failed ({' '.join(message.split())[:300]})"
        for pattern, cure in _SETUP.items():
            if re.search(pattern, message, re.IGNORECASE):
                return FailedAttempt("setup", f"{detail}; {cure}")
        if re.search(r"\b429\b|rate.?limit", message, re.IGNORECASE):
            return FailedAttempt("rate_limit", detail)
        if re.search(r"prompt is too long|context (window|length)", message, re.IGNORECASE):
            return FailedAttempt("rejected", detail)
        return FailedAttempt("outage", detail, billable=billable)

    def warn_of_tool_use(self, tools: Iterable[str]) -> None:
        if used := ", ".join(sorted(set(tools))):
            problem = f"`{self.program}` used tools that were turned off ({used})"
            warnings.warn(f"{problem}; update it, or use the model's API", TideWarning, stacklevel=2)

    def _run(self, arguments: list[str], folder: Path) -> int:
        """Files stand in for pipes, which a child that outlives the client would hold open."""
        (folder / "empty").mkdir()
        with (
            (folder / "in").open("rb") as given,
            (folder / "out").open("wb") as out,
            (folder / "err").open("wb") as err,
        ):
            try:
                process = subprocess.Popen(
                    [self._path, *arguments],
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=folder / "empty",
                    env=os.environ | self.environment,
                )
            except OSError as error:
                raise FailedAttempt(
                    "setup", f"{self._path} cannot be run ({error}); install it again"
                ) from None
            try:
                return process.wait(self._seconds)
            except subprocess.TimeoutExpired:
                late = f"`{self.program}` gave no reply in {self._seconds:g} seconds"
                raise FailedAttempt("outage", late, billable=True) from None
            finally:
                process.terminate()  # first, since a launcher passes it on to the real program
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE_SECONDS)
                process.kill()


def _prompt(messages: list[dict[str, Any]]) -> str:
    """A client takes one message, so a conversation is quoted."""
    blocks = [block for m in messages if not isinstance(m["content"], str) for block in m["content"]]
    if other := {block["type"] for block in blocks} - {"text", "thinking", "redacted_thinking"}:
        raise FailedAttempt("setup", f"it takes text alone, not a '{min(other)}' block; use the model's API")
    said = [{"role": message["role"], "content": text_of(message["content"])} for message in messages]
    if len(said) == 1 and not said[0]["content"].lstrip().startswith("/"):  # that would be a command
        return str(said[0]["content"])
    quoted = json.dumps(said, ensure_ascii=False, indent=1)
    return f"Here is a conversation, as JSON. Give the assistant's next message alone, as plain text.\n\n{quoted}"


def _events(out: str) -> list[Event]:
    """Lines that are not JSON, such as a notice of an update, are passed over."""
    events = []
    for line in out.split("\n"):
        with suppress(ValueError, RecursionError):
            events.append(json.loads(line))
    return [event for event in events if isinstance(event, dict)]
