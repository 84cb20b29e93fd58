"""`codex-cli:MODEL`, through the Codex command line, with every tool off that can be turned off."""

import json
from pathlib import Path

from tide_lab.models.command_line import CommandLine, Event
from tide_lab.models.interface import Reply, Request
from tide_lab.records.trace import Usage

# Codex has no one switch for its tools, so each is named. Without code_mode_host, `exec` is offered but cannot run.
_FEATURES = (
    *("shell_tool", "unified_exec", "code_mode_host", "view_image", "image_generation", "apps", "plugins"),
    *("multi_agent", "browser_use", "computer_use", "sleep_tool", "goals", "tool_suggest", "hooks"),
)
_OFF = {f"features.{name}": False for name in _FEATURES} | {
    "agents.enabled": False,
    "tools.update_plan.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
}
_NOT_TOOLS = {"agent_message", "reasoning", "error", "todo_list"}


class CodexCli(CommandLine):
    program = "codex"

    def arguments(self, request: Request, system: Path) -> list[str]:
        settings = request.options | _OFF | {"model_instructions_file": str(system)}
        words = ["exec", "--json", "--model", self.model, "--sandbox", "read-only"]
        words += ["--ephemeral", "--ignore-user-config", "--skip-git-repo-check"]
        for name, value in settings.items():
            words += ["-c", f"{name}={json.dumps(value, ensure_ascii=False)}"]
        if request.schema:
            schema = system.with_name("schema.json")
            schema.write_text(json.dumps(request.schema), encoding="utf-8")
            words += ["--output-schema", str(schema)]
        return [*words, "-"]

    def read(self, events: list[Event]) -> Reply | None:
        """An `error` before the turn completes is one that the client got over. The last message is the reply."""
        ends = [event for event in events if event.get("type") in ("turn.completed", "turn.failed", "error")]
        if not ends:
            return None
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        if ends[-1]["type"] != "turn.completed":
            raise self.failure(str(ends[-1].get("error", ends[-1])["message"]), billable=bool(items))
        self.warn_of_tool_use({item["type"] for item in items} - _NOT_TOOLS)
        thoughts = [{"type": "thinking", "thinking": i["text"]} for i in items if i["type"] == "reasoning"]
        said = [{"type": "text", "text": i["text"]} for i in items if i["type"] == "agent_message"]
        used = ends[-1].get("usage") or {}
        usage = Usage(
            input_tokens=used.get("input_tokens") or 0,
            cache_read_tokens=used.get("cached_input_tokens") or 0,
            cache_write_tokens=used.get("cache_write_input_tokens") or 0,
            output_tokens=used.get("output_tokens") or 0,
        )
        return Reply([*thoughts, *said[-1:]], usage=usage, model=self.model)
