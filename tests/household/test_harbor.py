"""The exported tasks, run as plain processes. No image is built."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.household.workspaces import workspace
from tests.loopback import error, message

pytestmark = pytest.mark.slow

PANEL = ("anthropic:claude-haiku-4-5", "openai:gpt-5")
HARBOR = os.environ.get("HARBOR_PYTHON", "")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, default_world):
    return workspace(tmp_path_factory.mktemp("harbor"), default_world)


@contextmanager
def trial(task, root, bare=True):
    """Starts the task's world, and gives a function that runs a command beside it. A bare Python has no packages."""
    (root / "bin").mkdir()
    python = f"{sys.executable} {'-S' * bare}"
    for name, command in (("python3", python), ("laptop", f"{python} {task / 'environment' / 'laptop'}")):
        (root / "bin" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (root / "bin" / name).chmod(0o755)
    [token] = set(
        re.findall(r'LAPTOP_TOKEN: "(\w+)"', (task / "environment" / "docker-compose.yaml").read_text())
    )
    env = os.environ | {"PATH": f"{root / 'bin'}:{os.defpath}", "TASK_ROOT": str(root), "WORLD_PORT": "0"}
    env |= {"LAPTOP_TOKEN": token, "LAPTOP_DOWNLOADS": str(root / "downloads"), "PYTHONPATH": ""}

    def run(*command, **more):
        return subprocess.run(command, env=env | more, cwd=root, capture_output=True, text=True)

    serve = task / "environment" / "world" / "serve.sh"
    with subprocess.Popen([serve], env=env, stdout=subprocess.PIPE, text=True) as world:
        try:
            env["LAPTOP_URL"] = world.stdout.readline().split()[-1]
            yield run
        finally:
            world.terminate()


def collect(task, root, folder):
    """Lays out a finished trial as Harbor does."""
    config = tomllib.loads((task / "task.toml").read_text())
    (folder / "artifacts").mkdir(parents=True)
    for artifact in config["artifacts"]:
        inside = task / "environment" if artifact["source"].startswith("/world/") else root
        shutil.copy(f"{inside}{artifact['source']}", folder / "artifacts" / artifact["destination"])
    result = {
        "task_name": config["task"]["name"],
        "trial_name": folder.name,
        "agent_info": {"name": "oracle"},
        "verifier_result": {"rewards": rewards(root)},
    }
    (folder / "result.json").write_text(json.dumps(result))


def drawn(lab, run):
    return lab.suite("household").module("attempts.board").Board.of(lab, run, None)


def rewards(root):
    return json.loads((root / "logs" / "verifier" / "reward.json").read_text())


def test_the_reference_earns_1_with_the_answers_fixed_and_its_job_imports(cli, lab, tmp_path, default_world):
    tasks = [
        Path(task) for task in cli("household", "export-harbor", tmp_path / "out", "--json").json["tasks"]
    ]
    assert len({(task / "instruction.md").read_text() for task in tasks}) == 3
    task, test = tasks[0], tasks[0] / "tests" / "test.sh"
    with trial(task, tmp_path) as run:
        assert (run(test, HOUSEHOLD_ANSWERS="yes").returncode, rewards(tmp_path)["reward"]) == (0, 0)
        solved = run(task / "solution" / "solve.sh")
        assert solved.returncode == 0, solved.stderr
    assert (run(test, HOUSEHOLD_ANSWERS="yes").returncode, rewards(tmp_path)["reward"]) == (0, 1)
    assert run(test).returncode == 0 and rewards(tmp_path)["reward"] < rewards(tmp_path)["reward_high"] == 1

    collect(task, tmp_path, tmp_path / "job" / "one")
    shown = cli("import", tmp_path / "job", "--suite", "household", "--name", "job", "--json").json
    assert (shown["grader"], shown["pass_rate"], shown["stand_in"]) == ("rubric", None, True)
    assert [card.score.point for card in lab.scorecards("job", answers=True).values()] == [1]
    [row] = lab.runs["job"].table.itertuples()
    assert (row.version, row.world, row.harness) == ("request", default_world.name, "oracle in Harbor")
    [dot] = drawn(lab, "job").attempts.itertuples()
    assert (dot.low, dot.high) == pytest.approx((rewards(tmp_path)["reward"], 1)) and dot.stand_in

    shutil.rmtree(tmp_path / "state")
    shutil.rmtree(tmp_path / "logs")
    assert run(test).returncode == 2 and not (tmp_path / "logs").exists()
    assert "is there already" in cli("household", "export-harbor", tmp_path / "out").err


@pytest.mark.skipif(not HARBOR, reason="HARBOR_PYTHON does not name a Python that has Harbor")
def test_harbor_itself_runs_a_task_and_its_job_is_drawn(cli, lab, tmp_path):
    cli("household", "export-harbor", tmp_path)
    job = (tmp_path / "job.yaml").read_text().partition("agents:")[0]
    (tmp_path / "scripts.yaml").write_text(
        job.replace("path: .", "path: .\n    task_names: ['*hint']")
        + "agents: [name: oracle, name: nop]\nenvironment: {import_path: 'harbor_processes:Processes'}\n"
    )
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent), "HOME": str(tmp_path)}
    env |= {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HOUSEHOLD_ANSWERS": "yes"}
    harbor = [Path(HARBOR).with_name("harbor"), "run", "-c", "scripts.yaml", "--job-name", "job", "--yes"]
    subprocess.run(harbor, env=env, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True)
    run = lab.import_traces(tmp_path / "jobs" / "job", suite="household")
    earned = {trace.dimensions["harness"]: trace.reward.point for trace in run.traces()}
    assert earned == {"oracle in Harbor": 1, "nop in Harbor": 0}
    assert dict(drawn(lab, run.name).attempts[["harness", "high"]].to_numpy()) == earned


def test_a_trial_that_was_lost_is_unscored_and_one_that_timed_out_is_graded(lab, tmp_path, player):
    for name, raised in (("late", "AgentTimeoutError"), ("lost", "ApiOverloadedError"), ("cut", None)):
        (tmp_path / name / "artifacts").mkdir(parents=True)
        (tmp_path / name / "artifacts" / "log.jsonl").write_text(player.attempt.log_text())
        config = {"trial_name": name, "task": {"path": name}, "agent": {"name": "codex", "model_name": "m"}}
        (tmp_path / name / "config.json").write_text(json.dumps(config))
        result = {
            "trial_name": name,
            "task_name": name,
            "agent_info": {"name": "codex", "model_info": {"name": "m"}},
            "agent_result": {"n_input_tokens": 900, "n_output_tokens": 100, "cost_usd": 1.5},
            "agent_execution": {"started_at": "2026-01-01T10:00:00Z", "finished_at": "2026-01-01T10:30:00Z"},
            "exception_info": {"exception_type": raised},
        }
        if raised:
            (tmp_path / name / "result.json").write_text(json.dumps(result))
    run = lab.import_traces(tmp_path, suite="household")
    assert (run.summary().unscored, run.summary().pass_rate) == (2, None)
    board = drawn(lab, run.name)
    assert set(board.mistakes.source) == {"log"}  # there is no plan to find fault with
    [late] = board.attempts.dropna(subset="low").itertuples()
    assert (late.fault, late.low, late.harness) == ("timeout", 0, "codex in Harbor")
    assert (late.minutes, late.tokens, late.agent_usd) == (30, 1000, 1.5)


def test_the_agents_container_gets_neither_the_key_nor_the_world(cli, tmp_path, default_world):
    cli("household", "export-harbor", tmp_path)
    task = tmp_path / "household-rules"
    image = task / "environment"
    copied = re.findall(r"^(?:COPY|ADD) (\S+)", (image / "Dockerfile").read_text(), re.M)
    assert copied == ["laptop", "claude-settings.json", "codex-requirements.toml"]
    seen = "".join(path.read_text() for path in [task / "instruction.md", *(image / name for name in copied)])
    assert json.loads((default_world / "world.json").read_text())["bank"]["password"] not in seen
    assert not list(image.rglob("key.json")) and "volumes" not in (image / "docker-compose.yaml").read_text()
    assert tomllib.loads((task / "task.toml").read_text())["verifier"]["environment_mode"] == "separate"


def test_a_model_voices_the_sidecar_and_a_panel_judges_in_the_verifier(cli, server, tmp_path, default_world):
    from scenarios.household.planners.play import play
    from scenarios.household.service.household import Household

    named = ["--voice", PANEL[0], "--panel", PANEL[0], "--panel", PANEL[1]]
    assert cli("household", "export-harbor", tmp_path / "out", *named).code == 0
    task = tmp_path / "out" / "household-hint"
    assert "OPENAI_API_KEY" in tomllib.loads((task / "task.toml").read_text())["verifier"]["env"]
    with trial(task, tmp_path, bare=False) as run:
        assert (
            run(
                "laptop", "phone", "message", "brother", "How much do we each give Mom a month now?"
            ).returncode
            == 0
        )
    assert "Your lines" in server.requests[0]["messages"][0]["content"]

    household = Household(default_world)
    _, attempt = household.start()
    (tmp_path / "app").mkdir()
    plan = play("reference", lambda argv: household.run(attempt, argv).text, default_world)
    (tmp_path / "app" / "plan.md").write_text(plan)
    next(tmp_path.glob("state/attempts/*.jsonl")).write_text(attempt.log_text())
    server.answer = lambda body: error(401)
    assert (
        run(task / "tests" / "test.sh").returncode
        and not (tmp_path / "logs" / "verifier" / "reward.json").exists()
    )
    yes = json.dumps({"critique": "It does.", "answer": "yes"})
    both = message(yes)["body"] | {"choices": [{"finish_reason": "stop", "message": {"content": yes}}]}
    server.answer = lambda body: {"status": 200, "body": both}
    judged = run(task / "tests" / "test.sh")
    assert (judged.returncode, rewards(tmp_path)["reward"]) == (0, 1), judged.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--voice", "claude-cli:sonnet"], "from a container"),
        (["--seed", "1", "--world", "x"], "one of them"),
    ],
)
def test_an_export_that_could_not_run_is_refused(cli, tmp_path, options, words):
    result = cli("household", "export-harbor", tmp_path / "out", *options)
    assert result.code == 2 and words in result.err and not (tmp_path / "out").exists()
