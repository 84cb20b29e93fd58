"""`claude-cli:MODEL`, through the Claude Code command line, with its tools off."""

import json
from pathlib import Path
from typing import ClassVar

from tide_lab.models.command_line import CommandLine, Event
from tide_lab.models.failures import FailedAttempt
from tide_lab.models.interface import Reply, Request
from tide_lab.models.wire.anthropic_messages import read_usage

_SCHEMA_TOOL = "StructuredOutput"  # how the client has a model fill in a schema


class ClaudeCli(CommandLine):
    program = "claude"
    # Neither the user's notes nor a file that a graded text names as @path may reach the model.
    environment: ClassVar[dict[str, str]] = {
        f"CLAUDE_CODE_DISABLE_{what}": "1" for what in ("CLAUDE_MDS", "AUTO_MEMORY", "ATTACHMENTS")
    }

    def arguments(self, request: Request, system: Path) -> list[str]:
        options = request.options | ({"json-schema": request.schema} if request.schema else {})
        return [
            *("--print", "--output-format", "stream-json", "--verbose", "--model", self.model),
            *("--system-prompt-file", str(system), "--no-session-persistence"),
            *(
                word
                for name, value in options.items()
                for word in (
                    f"--{name.replace('_', '-')}",
                    value if isinstance(value, str) else json.dumps(value),
                )
            ),
            *("--tools", "", "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands"),
        ]

    def read(self, events: list[Event]) -> Reply | None:
        """Every line repeats some usage; only the `result` line has the totals."""
        result = next((event for event in reversed(events) if event.get("type") == "result"), None)
        if result is None:
            return None
        stop = result.get("stop_reason")
        if stop != "refusal" and (result.get("is_error") or result.get("subtype", "success") != "success"):
            said = str(result.get("result") or result.get("errors") or result.get("subtype"))
            failed = self.failure(said, billable=bool(result.get("total_cost_usd")))
            if failed.cause == "outage" and isinstance(status := result.get("api_error_status"), int):
                failed = FailedAttempt.from_response(status, said, {})
            raise failed
        messages = [event["message"] for event in events if event.get("type") == "assistant"]
        blocks = [block for message in messages for block in message["content"]]
        self.warn_of_tool_use(
            {block["name"] for block in blocks if block["type"] == "tool_use"} - {_SCHEMA_TOOL}
        )
        filled = result.get("structured_output")
        text = (result.get("result") or "") if filled is None else json.dumps(filled, ensure_ascii=False)
        cost = result.get("total_cost_usd")
        return Reply(
            content=[
                *(block for block in blocks if block["type"] == "thinking"),
                {"type": "text", "text": text},
            ],
            stop_reason="end_turn" if stop in (None, "tool_use") else stop,
            usage=read_usage(result.get("usage") or {}),
            model=messages[-1].get("model", self.model) if messages else self.model,
            cost_usd=None if cost is None else float(cost),
        )
