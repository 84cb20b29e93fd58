import json
import textwrap
from pathlib import Path

import pytest

from tests.running.gateway.provider import Provider, blocks
from tide_lab.models.interface import Reply, text_of

FUNCTION = 'function = "agent:answer"'


def obedient(request):
    """Does as the user says: "a b, c" calls a and b together, then c. "a=X" gives the order X."""
    start = max(n for n, m in enumerate(request.messages) if m["role"] == "user" and text_of(m["content"]))
    steps = text_of(request.messages[start]["content"]).split(", ")
    done = sum(message["role"] == "assistant" for message in request.messages[start:])
    if done >= len(steps) or steps[done] == "hello":
        return f"Done, with {len(blocks(request.messages[start:], 'tool_result'))} results."
    calls = [word.partition("=") for word in steps[done].split()]
    return Reply.of("One moment.", [(name, {"order": order or "A-1"}) for name, _, order in calls])


@pytest.fixture
def provider(server):
    server.answer = Provider(obedient)
    return server.answer


@pytest.fixture
def behind(make_suite):
    """Writes the suite `shop` around plain_agent.py, whose `answer` the given source may wrap."""

    def make(questions, table=FUNCTION, source="", top="", limits="", tables="", **env):
        env = ", ".join(
            f"{name} = {json.dumps(value)}" for name, value in ({"TONE": "{settings.tone}"} | env).items()
        )
        started = "command" in table or "function" in table
        toml = (
            f'scenarios = "scenarios.json"\n{top}\n[agent]\n{table}\n{f"env = {{ {env} }}" if started else ""}\n'
            f'[settings]\ntone = "brief"\n[limits]\nbackoff_seconds = 0.001\n{limits}\n{tables}'
        )
        files = {
            "suite.toml": toml,
            "plain_agent.py": Path(__file__).with_name("plain_agent.py").read_text(),
            "agent.py": "import os, sys, time, plain_agent\nfrom plain_agent import *\n"
            + textwrap.dedent(source),
        }
        return make_suite("", questions, files=files)

    return make


@pytest.fixture
def ran(lab):
    """The tools that really ran since the last look."""

    def look():
        path = lab.path / "scenarios/shop/ran"
        names = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return sorted(names)

    return look
