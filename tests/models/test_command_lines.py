"""The coding clients as models. PATH holds only the stand-in programs that each test writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tide_lab as tl
from tide_lab.models.config import ModelConfig, Price, RetryPolicy
from tide_lab.models.failures import ModelError
from tide_lab.models.meter import Meter

PROGRAM = """#!{python} -SE
import json, os, sys, time
here = os.path.dirname(os.path.abspath(__file__))
named = [word.strip('"').rpartition('="')[2] for word in sys.argv[1:]]
files = {{os.path.basename(path): open(path).read() for path in named if os.path.isfile(path)}}
call = dict(argv=sys.argv[1:], stdin=sys.stdin.read(), files=files, folder=os.listdir())
print(json.dumps(call), file=open(here + "/calls", "a"), flush=True)
time.sleep({sleep})
sys.stdout.write({out!r})
sys.stderr.write({err!r})
sys.exit({status})
"""
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}}


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def claude_says(text="Hello.", blocks=(), **result):
    said = {"type": "assistant", "message": {"content": list(blocks), "usage": {"output_tokens": 1}}}
    usage = {"input_tokens": 5, "cache_read_input_tokens": 95, "output_tokens": 20}
    ending = {"type": "result", "subtype": "success", "result": text, "usage": usage, "total_cost_usd": 0.25}
    return lines(said, said, ending | result)


def codex_says(*texts, items=()):
    items = [*items, *({"type": "agent_message", "text": text} for text in texts)]
    usage = {"input_tokens": 100, "cached_input_tokens": 95, "output_tokens": 20}
    done = [{"type": "item.completed", "item": item} for item in items]
    return lines(
        {"type": "error", "message": "Reconnecting"}, *done, {"type": "turn.completed", "usage": usage}
    )


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Writes a stand-in program, and gives a function that lists how the programs were called."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def write(name, out="", err="", status=0, sleep=0):
        (folder / name).write_text(PROGRAM.format(python=sys.executable, **locals()))
        (folder / name).chmod(0o755)
        return lambda: [json.loads(line) for line in (folder / "calls").read_text().splitlines()]

    return write


def model(name, **retries):
    return tl.Model(name, meter=Meter(retries=RetryPolicy(attempts=2, backoff_seconds=0, **retries)))


def after(argv, flag):
    return [argv[n + 1] for n, word in enumerate(argv) if word == flag]


def test_claude_runs_with_its_tools_off_and_its_totals_are_read(install, lab):
    calls = install("claude", "A newer version is out\n" + claude_says("Héllo."))
    reply = lab.model("claude-cli:sonnet", max_cost=5).ask("--help $(me)", system="Be brief.")
    assert (reply.text, reply.stop_reason, reply.cost_usd) == ("Héllo.", "end_turn", 0.25)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (100, 20)
    [call] = calls()
    assert after(call["argv"], "--tools") == [""] and "--strict-mcp-config" in call["argv"]
    assert after(call["argv"], "--model") == ["sonnet"]
    assert (call["stdin"], call["files"], call["folder"]) == ("--help $(me)", {"system": "Be brief."}, [])


def test_codex_runs_with_its_tools_off_and_its_last_message_is_the_reply(install):
    calls = install("codex", codex_says("Let me think.", '{"ok": true}'))
    meter = Meter(models={"codex-cli:m": ModelConfig(price=Price(input=1, output=10, cache_read=0))})
    reply = tl.Model("codex-cli:m", meter=meter).ask("Hi", system="Be brief.", schema=SCHEMA, effort="low")
    assert (reply.text, reply.cost_usd) == ('{"ok": true}', pytest.approx(205e-6))
    [call] = calls()
    assert {"features.shell_tool=false", 'web_search="disabled"', 'effort="low"'} <= set(
        after(call["argv"], "-c")
    )
    assert {"agents.enabled=false", "features.code_mode_host=false"} <= set(after(call["argv"], "-c"))
    assert after(call["argv"], "--sandbox") == ["read-only"]
    assert call["files"] == {"system": "Be brief.", "schema.json": json.dumps(SCHEMA)}


def test_the_recorded_streams(install, shared):
    streams = shared / "replies" / "cli-streams"
    install("claude", (streams / "claude_general_purpose_compute.jsonl").read_text())
    with pytest.warns(tl.TideWarning, match="Agent, ToolSearch"):
        reply = model("claude-cli:claude-sonnet-4-6").ask("6 times 7?")
    assert (reply.text, reply.usage.output_tokens) == ("The answer is **42**.", 619)
    assert round(reply.cost_usd, 4) == 0.1175
    for name, ending, tokens in (("failed", "code `42`.", (15086, 114)), ("multi", "`step3`", (30669, 205))):
        install("codex", (streams / f"codex_{name}_command.jsonl").read_text())
        with pytest.warns(tl.TideWarning, match="command_execution"):
            reply = model("codex-cli:gpt-5").ask("Run it.")
        assert reply.text.endswith(ending) and "Running" not in reply.text and reply.cost_usd > 0
        assert (reply.usage.input_tokens, reply.usage.output_tokens) == tokens


def test_a_tool_that_ran_all_the_same_is_reported(install):
    install("claude", claude_says(blocks=[{"type": "tool_use", "name": "Bash"}]))
    install("codex", codex_says("Done.", items=[{"type": "web_search"}]))
    for name, tool in (("claude-cli:m", "Bash"), ("codex-cli:m", "web_search")):
        with pytest.warns(tl.TideWarning, match=tool):
            model(name).ask("Hi")


def test_a_conversation_is_quoted_and_a_given_price_outranks_the_clients(install):
    calls = install("claude", claude_says())
    free = tl.Model("claude-cli:m", meter=Meter(models={"m": ModelConfig(price=Price(input=0, output=0))}))
    talk = [
        {"role": role, "content": text} for role, text in (("user", "a"), ("assistant", "b"), ("user", "c"))
    ]
    assert free.ask(talk).cost_usd == 0
    free.ask("/logout")
    first, second = (call["stdin"] for call in calls())
    assert json.loads(first[first.index("[") :]) == talk and not second.startswith("/")


@pytest.mark.slow
@pytest.mark.filterwarnings("error::tide_lab.errors.TideWarning")
def test_the_two_clients_make_a_panel(install, lab, make_suite):
    yes = {"critique": "It does.", "answer": "yes"}
    filled = [{"type": "tool_use", "name": "StructuredOutput"}]
    install("claude", claude_says("", filled, structured_output=yes, stop_reason="tool_use"))
    install("codex", codex_says(json.dumps(yes)))
    make_suite("agent = lambda messages: 'Hi.'", toml='[[rubric.questions]]\nid = "q"\nquestion = "Polite?"')
    run = lab.run("shop")
    lab.judge(run, panel=["claude-cli:claude-haiku-4-5", "codex-cli:gpt-5"])
    assert list(lab.rubric(run)[["status", "decided_by"]].iloc[0]) == ["pass", "panel"]


@pytest.mark.parametrize(
    ("program", "behaviour", "kind", "tries", "words"),
    [
        (
            "claude",
            {"out": claude_says("Not logged in · Please run /login", is_error=True)},
            "setup",
            1,
            "sign in",
        ),
        ("claude", {"out": claude_says("Busy", is_error=True, api_error_status=529)}, "outage", 2, "529"),
        ("claude", {"out": claude_says("You've hit your limit", is_error=True)}, "setup", 1, "limit to lift"),
        ("claude", {"out": claude_says()[:-40]}, "outage", 2, "ended before"),
        ("claude", {"err": "error: unknown option '--tools'", "status": 1}, "setup", 1, "update it"),
        ("codex", {"out": lines({"type": "turn.failed", "error": {"message": "gone"}})}, "outage", 2, "gone"),
        ("codex", {"out": lines({"type": "error", "message": "401 Unauthorized"})}, "setup", 1, "sign in"),
        (
            "codex",
            {"out": lines({"type": "item.completed"}, {"type": "turn.completed"})},
            "outage",
            2,
            "be read",
        ),
    ],
)
def test_a_failure_is_never_a_reply(install, program, behaviour, kind, tries, words):
    calls = install(program, **behaviour)
    with pytest.raises(ModelError, match=words) as raised:
        model(f"{program}-cli:m").ask("Hi")
    assert (raised.value.fault.kind, len(calls())) == (kind, tries)


@pytest.mark.slow
def test_a_client_that_hangs_is_ended(install, monkeypatch):
    install("codex", sleep=600)
    started, popen = [], subprocess.Popen

    def start(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(ModelError, match="no reply in 1 seconds"):
        model("codex-cli:m", call_seconds=1).ask("Hi")
    assert len(started) == 2 and all(process.poll() is not None for process in started)


def test_what_cannot_be_sent_is_refused_before_the_client_runs(install):
    with pytest.raises(ModelError, match="no `claude` on PATH"):
        model("claude-cli:m").ask("Hi")
    install("claude", claude_says())
    with pytest.raises(ModelError, match="cannot play an agent"):
        model("claude-cli:m").ask("Hi", tools=[{"name": "look"}])
    with pytest.raises(ModelError, match="text alone"):
        model("claude-cli:m").ask([{"role": "user", "content": [{"type": "image"}]}])
    assert not Path(os.environ["PATH"], "calls").exists()
