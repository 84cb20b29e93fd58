"""The three kinds of worker, their failures, and what a run has through them."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

import tide_lab as tl
from tests.loopback import error, message
from tests.running.gateway.conftest import FUNCTION

SERVICE = """
    from http.server import BaseHTTPRequestHandler, HTTPServer
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = answer(asked.get("messages") or [{"role": "user", "content": asked["q"]}], asked["session"])
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if self.path == "/sse" else "application/json")
            self.end_headers()
            events = "".join(f"data: {json.dumps({'delta': piece})}\\n\\n" for piece in (text[:3], text[3:]))
            self.wfile.write((events if self.path == "/sse" else json.dumps({"answer": text, "a": [text]})).encode())
    if "serve" in sys.argv:
        HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
    elif __name__ == "__main__":
        print(answer(**json.load(sys.stdin)))
"""
MOODY = """
    import subprocess
    def answer(messages, session):
        mood = messages[-1]["content"]
        print("feeling", mood, "for nora@example.org", file=sys.stderr)
        if mood == "hang":
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            Path("pids").write_text(json.dumps([os.getpid(), child.pid, os.environ["OPENAI_BASE_URL"]]))
            time.sleep(600)
        if mood == "die":
            os._exit(3)
        return plain_agent.answer(messages, session)
"""
PYTHON = json.dumps(sys.executable)
KINDS = {
    "function": FUNCTION,
    "command": f'command = [{PYTHON}, "agent.py"]',
    "service": f'command = [{PYTHON}, "agent.py", "serve"]\nurl = "http://127.0.0.1:{{port}}/chat"',
}
pytestmark = pytest.mark.slow


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_gone(folder):
    def lives(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    *pids, address = json.loads((folder / "pids").read_text())
    return not any(map(lives, pids)) and not listens(urlsplit(address).port)


@pytest.mark.parametrize("kind", KINDS)
def test_a_worker_that_crashes_or_hangs_is_replaced(lab, behind, provider, kind):
    questions = ["find_order", "die", "find_order", "hang", "find_order"]
    folder = behind(questions, KINDS[kind], MOODY + SERVICE, limits="turn_seconds = 4")
    before = psutil.Process().children()
    run = lab.run("shop", concurrency=1)
    died, hung = run.trace("s1").fault, run.trace("s3").fault
    assert (died.kind, hung.kind, run.summary().passed) == ("exception", "timeout", 3)
    assert "status 3" in died.detail and "feeling die" in died.detail and "feeling hang" in hung.detail
    assert "nora@" not in died.detail and "feeling find" not in died.detail
    assert is_gone(folder) and psutil.Process().children() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_cut_short(lab, behind, provider, ending):
    folder = behind(["hang"], source=MOODY)
    start = (
        "import signal; signal.signal(2, signal.default_int_handler); from tide_lab.cli import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", start, "run", "shop"], cwd=lab.path) as command:
        until(lambda: (folder / "pids").exists() and (folder / "pids").read_text())
        command.send_signal(ending)
    until(lambda: is_gone(folder))


@pytest.mark.parametrize("kind", KINDS)
def test_concurrent_conversations_keep_their_own_calls(lab, behind, provider, kind):
    behind([{"turns": [f"find_order=N{n}", f"read_policy=N{n}"]} for n in range(6)], KINDS[kind], SERVICE)
    run = lab.run("shop", concurrency=3)
    for n in range(6):
        assert [call.data["order"] for call in run.trace(f"s{n}").tool_calls] == [f"N{n}"] * 2


@pytest.mark.parametrize("ending", ['return "Hi."', "os._exit(1)"])
def test_an_agent_that_goes_round_the_gateway_is_stopped_after_one_scenario(
    lab, behind, provider, ran, ending
):
    behind(["find_order"] * 6)
    run = lab.run("shop", concurrency=1)
    behind(["find_order"] * 6, source=f"def answer(messages):\n run('send_refund', {{}})\n {ending}")
    ran()
    with pytest.raises(tl.TideError, match="ANTHROPIC_BASE_URL"):
        lab.replay(run, name="round")
    assert ran() == ["send_refund"] and lab.runs["round"].summary().pass_rate is None
    assert "$0.00" not in str(lab.runs["round"].summary())
    with pytest.raises(tl.TideError, match="ANTHROPIC_BASE_URL"):
        lab.run("shop", name="live")
    assert lab.runs["live"].cost_usd is None


def test_a_service_that_is_already_running_has_a_fixed_address(lab, behind, provider, cli, ran):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    printed = cli("new", "shop", "--url", url).out
    variables = dict(line.split("=") for line in printed.splitlines() if "=" in line)
    table = f'url = "{url}/sse"\nbody = {{ q = "{{message}}", session = "{{session}}" }}\nanswer = "delta"'
    folder = behind(["find_order", "read_policy"], table, SERVICE)
    assert "start it" in cli("run", "shop", "--name", "r").err
    with subprocess.Popen(
        [sys.executable, "agent.py", "serve"], cwd=folder, env=variables | {"PORT": str(port)}
    ) as p:
        try:
            until(lambda: listens(port))
            assert lab.resume("r").summary().passed == 2 and len(ran()) == 2
            assert lab.replay("r").trace("s1").answer == "Done, with 1 results." and ran() == []
            behind(["hello"], f'url = "{url}"\nanswer = "reply"', SERVICE)
            assert "no text at 'reply'" in cli("run", "shop").err
            behind(["hello"], f'url = "{url}"\nanswer = "a.0"', SERVICE)
            assert lab.run("shop").summary().passed == 1
        finally:
            p.kill()


def test_the_agent_needs_its_token_and_never_sees_a_key(lab, behind, server, monkeypatch):
    source = """
        def answer(messages, session):
            seen = dict(os.environ)
            base = seen["ANTHROPIC_BASE_URL"]
            for name, address in {"bare": "/".join(base.split("/")[:3]), "rejected": base}.items():
                os.environ["ANTHROPIC_BASE_URL"] = address
                try:
                    plain_agent.answer(messages, session)
                except urllib.error.HTTPError as error:
                    seen[name] = [error.code, error.read().decode()]
            Path("seen").write_text(json.dumps(seen))
            return "Sorry."
    """
    for name in ("ANTHROPIC_API_KEY", "MY_COPY"):
        monkeypatch.setenv(name, "sk-made-up-for-this-test")
    server.play(error(400, "bad request from sk-made-up-for-this-test"))
    folder = behind(["hello"], source=source, limits="crash_probe = 0")
    assert lab.run("shop").trace("s0").fault.kind == "exception"
    seen = json.loads((folder / "seen").read_text())
    assert (seen["bare"][0], seen["rejected"][0]) == (401, 400) and "//127.0.0.1:" in seen["OPENAI_BASE_URL"]
    assert [headers["x-api-key"] for headers in server.headers] == [os.environ["MY_COPY"]]
    assert [
        path for path in lab.path.rglob("*") if path.is_file() and b"sk-made-up" in path.read_bytes()
    ] == []


def test_the_cap_outages_and_resume(lab, behind, server):
    behind(["hello"] * 4, limits="attempts = 2")
    server.play(error(500), error(500), message("Fine.", tokens=(1000, 100)))
    run = lab.run("shop", concurrency=1, max_cost=0.0045)
    assert run.info.stopped.kind == "cap" and run.cost_usd <= 0.0045 and run.summary().pass_rate is None
    assert lab.resume(run, max_cost=1).summary().passed == 4 and len(server.requests) == 6


def test_the_runs_model_replaces_the_agents_within_a_protocol(lab, behind, provider, server):
    behind(["hello"])
    lab.run("shop", model="anthropic:claude-sonnet-5-5")
    with pytest.raises(tl.TideError, match=r"anthropic:MODEL.*start a new one to name another"):
        lab.run("shop", model="openai:gpt-5.4-mini")
    assert [body["model"] for body in server.requests] == ["claude-sonnet-5-5"]


def test_free_routes_are_forwarded_and_others_stop_the_run(lab, behind, server):
    source = """
        def answer(messages, session):
            counted = post(messages[-1]["content"], {"model": "claude-haiku-4-5"})
            return plain_agent.answer(messages, session) + str(counted)
    """
    server.play(error(529), {"status": 200, "body": {"input_tokens": 7}}, message("Fine."))
    behind(["/messages/count_tokens", "/messages/batches"], source=source)
    with pytest.raises(tl.TideError, match="POST /messages/batches"):
        lab.run("shop", name="r", concurrency=1)
    assert lab.runs["r"].trace("s0").answer == "Fine.{'input_tokens': 7}" and len(server.requests) == 3


def test_calls_made_as_the_agent_starts_are_capped_but_not_traced(lab, behind, provider):
    behind(["hello"], source='for _ in range(3): ask("Warm up.", [{"role": "user", "content": "hello"}], {})')
    run = lab.run("shop")
    assert "Warm" not in run.trace("s0").system and run.cost_usd == pytest.approx(
        4 * run.trace("s0").cost_usd
    )


def test_a_client_that_times_out_and_asks_again_is_not_billed_twice(lab, behind, server):
    source = """
        import socket, types
        plain_agent.datetime = types.SimpleNamespace(now=lambda start=datetime.now(): start)
        def answer(messages, session):
            socket.setdefaulttimeout(0.2)
            try:
                plain_agent.answer(messages, session)
            except TimeoutError as error:
                pass
            time.sleep(0.2)
            socket.setdefaulttimeout(None)
            Path("again").touch()
            return plain_agent.answer(messages, session)
    """
    folder = behind(["hello"], source=source)
    server.answer = lambda body: until((folder / "again").exists) or time.sleep(0.5) or message("Fine.")
    assert lab.run("shop").trace("s0").answer == "Fine." and len(server.requests) == 1


@pytest.mark.parametrize(
    ("table", "source", "named"),
    [
        (FUNCTION, "import not_installed", r"agent\.py, line 3.*not_installed"),
        ('function = "agent:absent"', "", "absent"),
        (f'{FUNCTION}\npython = "no/python"', "", "no/python"),
        (f"{FUNCTION}\nstart_seconds = 0.3", "time.sleep(60)", "start_seconds"),
        (FUNCTION, "def answer(messages): return {}", "returned dict"),
        (KINDS["service"], "sys.exit('no database')", "status 1.*no database"),
        (f'{FUNCTION}\nurl = "http://127.0.0.1:1"', "", "one of function"),
        (f'{FUNCTION}\ncwd = "nowhere"', "", "no folder .*nowhere"),
        (FUNCTION, "def answer(messages): open('prompt.md')", r"prompt\.md.*cwd under.*BASE_URL"),
        ('url = "http://127.0.0.1:abc/chat"', "", "http or https address"),
        ('url = "http://127.0.0.1:80000/chat"', "", "http or https address"),
        ("command = []", "", "one of function"),
        (f"{FUNCTION}\nwrite = []", "", "unknown key 'agent.write'"),
        ('command = "run {settings.ton}"', "", r"settings\.ton\b"),
    ],
)
def test_a_mistake_in_the_setup_is_named(lab, behind, table, source, named):
    behind(["hello", "hello"], table, source)
    with pytest.raises(tl.TideError, match=named):
        lab.run("shop")


def test_the_nightly_job(lab, behind, provider, ran, cli):
    behind(["find_order"], tables="[nightly]\nrepeats = 2")
    lab.run("shop", name="base"), ran()
    assert cli("baseline", "base").code == 0
    night = cli("nightly")
    assert night.code == 0, night.err
    assert {lab.runs[name].trace("s0").replay_match for name in lab.runs if "replay" in name} == {"exact"}


@pytest.mark.parametrize("how", [("--function", "app:answer"), ("--command", f"{sys.executable} src/app.py")])
def test_new_lays_out_a_suite_that_runs(lab, provider, cli, how):
    (lab.path / "src").mkdir()
    (lab.path / "src/app.py").write_text(Path(__file__).with_name("plain_agent.py").read_text())
    provider.model = lambda request: "Gladly."
    assert cli("new", "mine", *how).code == 0 and cli("run", "mine", "--name", "r").code == 0
    assert cli("judge", "r").code == 0 and lab.runs["r"].summary().passed == 2


def test_an_agent_runs_in_its_own_project(lab, provider, cli):
    (lab.path / "app").mkdir()
    (lab.path / "app/cli.py").write_text(Path(__file__).with_name("plain_agent.py").read_text())
    provider.model = lambda request: (
        "Gladly." if len(request.messages) % 4 == 3 else tl.Reply.of(tool_uses=[("find_order", {})])
    )
    assert cli("new", "mine", "--command", f"{sys.executable} -m app.cli").code == 0
    assert lab.run("mine", only="what-can-you-do").trace("what-can-you-do").answer == "Gladly."
    suite = lab.suite("mine")
    (suite.folder / "python").symlink_to(sys.executable)
    table = 'function = "cli:answer"\ncwd = "../../app"\npython = "./python"'
    suite.file.write_text(f'scenarios = "scenarios.toml"\n[agent]\n{table}')
    assert lab.run("mine", only="what-can-you-do").trace("what-can-you-do").answer == "Gladly."
    assert [(lab.path / name).read_text() for name in ("ran", "app/ran")] == ["find_order\n"] * 2
