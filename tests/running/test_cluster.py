"""Run, replay, check and judge on a Dask cluster of separate processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import tide_lab as tl
from tests.loopback import Loopback, error, message
from tide_lab.running.cluster import client as clusters

AGENT = """
    import os
    @tl.tool
    def process(): return {"pid": float(os.getpid()), "email": "nora@example.org"}
    def agent(messages):
        process()
        return tl.model().ask(f"{os.getpid()} {messages[0]['content']} {tl.now().year}", max_tokens=1000).text
"""
CALL = (10 * 1 + 1000 * 5) / 1e6
MODEL = "anthropic:claude-haiku-4-5"
SCENARIOS = sorted(f"s{n}" for n in range(24))
PATIENCE = 300  # seconds; only a test that is failing waits this long
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]


class Local:
    """`dask scheduler` and `dask worker`, on loopback and with no dashboard."""

    def __init__(self, folder):
        self.folder, self.file, self.workers = folder, str(folder / "scheduler.json"), []
        self.scheduler = self._start("scheduler", "--port", "0")

    def have_workers(self, wanted):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < wanted:
            self.workers.append(self._start("worker", "--nthreads", "6", "--no-nanny", "--memory-limit", "0"))

    def _start(self, *command):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "OPENAI_", "DASK_"))}
        settings = {
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
            "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "120s",
        }
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *local, "--scheduler-file", self.file],
                cwd=self.folder,
                env=kept | settings,
                stderr=log,
            )


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    from distributed import Client

    started = Local(tmp_path_factory.mktemp("dask"))
    try:
        started.have_workers(2)
        until(lambda: (started.folder / "scheduler.json").exists() or started.scheduler.poll() is not None)
        assert started.scheduler.poll() is None, (started.folder / "log").read_text()
        with Client(scheduler_file=started.file, timeout=PATIENCE, set_as_default=False) as started.client:
            yield started
    finally:
        for process in (*started.workers, started.scheduler):
            process.kill()
            process.wait()


@pytest.fixture
def cluster(request, local, lab, monkeypatch):
    """With two workers, unless the test asks for fewer; an earlier test may have killed some."""
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", PATIENCE)
    local.have_workers(getattr(request, "param", 2))
    until(lambda: len(local.client.nthreads()) == len(local.workers))
    pids = {worker.pid for worker in local.workers}
    return SimpleNamespace(**vars(local), pids=pids, lab=tl.Lab(lab.path, scheduler=local.client))


@pytest.fixture
def model(make_suite):
    with Loopback() as server:
        toml = f'[models."{MODEL}"]\nbase_url = "{server.url}"\n[judges.overall]\nbrief = "b.md"\nmodel = "{MODEL}"'
        questions = [{"question": f"q{n}", "moment": f"{2000 + n}-01-01T00:00:00Z"} for n in range(24)]
        make_suite(AGENT, questions, toml, files={"b.md": "Be fair."})
        server.answer = answer
        yield server
        server.shutdown()


def answer(body):
    if "output_config" in body:
        return message(json.dumps({"critique": "Fine.", "verdict": "pass"}))
    return message(body["messages"][0]["content"].partition(" ")[2], tokens=(10, 1000))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def recorded(run):
    return sorted(trace.scenario for trace in run.folder.traces())


def test_the_loop_runs_on_workers_under_one_cap(lab, cli, cluster, model):
    there = ("--scheduler", cluster.client.scheduler.address, "--json")
    capped = cli("run", "shop", "--name", "r", "--model", MODEL, "--max-cost", 0.05, *there)
    assert (capped.code, capped.json["cost_usd"]) == (1, pytest.approx(len(model.requests) * CALL))
    assert 0.05 - 2 * CALL < capped.json["cost_usd"] <= 0.05

    run = cluster.lab.resume("r", max_cost=1)
    assert {trace.tool_calls[0].output["pid"] for trace in run.traces()} <= cluster.pids
    assert len(model.requests) == 24 and "nora@" not in run.folder.traces_file.read_text()
    replay = cluster.lab.replay(run, model=MODEL)
    assert list(replay.table.answer) == [f"q{n} {2000 + n}" for n in range(24)]
    assert list(replay.table.hash) == list(run.table.hash)
    assert cli("check", "r", *there).json == cli("check", "r", "--json").json
    assert cli("judge", "r", "--max-cost", 0, *there).code == 1 and len(model.requests) == 48
    judged = cluster.lab.judge([run, replay])
    assert (judged.tally.judged, judged.tally.cost_usd) == (24, pytest.approx(24 * 35e-6))


def test_every_thread_of_every_worker_is_used_and_all_listen_on_loopback_alone(cluster, model):
    together = threading.Barrier(12, timeout=PATIENCE / 5)
    model.answer = lambda body: together.wait() >= 0 and answer(body)
    assert cluster.lab.run("shop", model=MODEL).status == "complete" and not together.broken
    processes = map(psutil.Process, [cluster.scheduler.pid, *cluster.pids])
    listening = [s for process in processes for s in process.net_connections() if s.status == "LISTEN"]
    assert {s.laddr.ip for s in listening} == {"127.0.0.1"}


def test_a_bad_key_on_the_workers_is_named(lab, cluster, model):
    run = lab.run("shop", model=MODEL, only="s0")
    model.play(error(401))
    for work in (lambda: cluster.lab.run("shop", model=MODEL), lambda: cluster.lab.judge(run)):
        with pytest.raises(tl.TideError, match="the key was refused"):
            work()


def test_a_worker_that_cannot_see_the_workspace_gets_a_copy_of_the_suite(lab, cluster, model, monkeypatch):
    suite = lab.suite("shop")
    files = clusters._contents(suite.folder)
    monkeypatch.setattr(clusters, "_contents", lambda folder: files)
    shutil.rmtree(suite.folder)
    with clusters.spread(cluster.client, suite) as there:
        assert there.call(lambda worker: worker.suite.resolve("agent:agent").__name__) == "agent"


def test_a_lost_workers_scenarios_are_run_again_and_recorded_once(cluster, model):
    first = threading.Lock()

    def kill_the_first_caller(body):
        caller = int(body["messages"][0]["content"].split()[0])
        if caller in cluster.pids and first.acquire(blocking=False):
            os.kill(caller, signal.SIGKILL)
        return answer(body)

    model.answer = kill_the_first_caller
    run = cluster.lab.run("shop", model=MODEL)
    assert (recorded(run), len(cluster.client.nthreads())) == (SCENARIOS, 1)
    assert run.cost_usd >= len(model.requests) * CALL > 24 * CALL


@pytest.mark.parametrize("cluster", [1], indirect=True)
def test_with_every_worker_lost_the_run_stops_and_can_be_finished_here(lab, cluster, model, monkeypatch):
    def kill_all_at_the_fourth_call(body):
        for worker in cluster.workers if len(model.requests) == 4 else ():
            worker.kill()
        return answer(body)

    monkeypatch.setattr(clusters, "_WORKER_SECONDS", 0.2)
    model.answer = kill_all_at_the_fourth_call
    with pytest.raises(tl.TideError, match=r"has no workers.*tide-lab resume r"):
        cluster.lab.run("shop", name="r", model=MODEL, concurrency=1)
    assert (len(lab.runs["r"].rows), lab.runs["r"].summary().pass_rate) == (3, None)
    assert (recorded(lab.resume("r")), len(model.requests)) == (SCENARIOS, 25)


def test_a_wrong_address_is_named_and_leaves_no_run(lab, cli, model, monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (f"127.0.0.1:{silent.getsockname()[1]}", " "):
            ended = cli("run", "shop", "--model", MODEL, "--scheduler", address)
            assert (ended.code, list(lab.runs)) == (2, []) and "address" in ended.err


def test_sampling_the_threads_while_more_start_does_not_deadlock():
    """As a worker's profiler does. Unguarded, this never ends on Python 3.11.7."""
    script = """if True:
        import gc, sys, threading, time
        from tide_lab.running.cluster.profiler import safe_profiler

        def churn():
            while True:
                (thread := threading.Thread(target=int)).start()
                thread.join()

        def sample():
            return len(sys._current_frames())

        original = sys._current_frames
        with safe_profiler():
            threading.Thread(target=churn, daemon=True).start()
            gc.callbacks.append(lambda *_: time.sleep(0.0001))
            gc.set_threshold(1, 10**6, 10**6)
            seen = [sample() for _ in range(300) if not time.sleep(0)]
            gc.callbacks.clear()
        assert min(seen) >= 2 and gc.isenabled() and sys._current_frames is original
    """
    subprocess.run([sys.executable, "-c", script], timeout=PATIENCE, check=True)


def test_each_worker_has_a_gateway_that_ends_with_the_run(cluster, model, lab):
    folder = lab.suite("shop").folder
    shutil.copy(Path(__file__).with_name("gateway") / "plain_agent.py", folder)
    toml = f'[agent]\nfunction = "plain_agent:answer"\n[models."{MODEL}"]\nbase_url = "{model.url}"'
    (folder / "suite.toml").write_text(f'scenarios = "scenarios.json"\n{toml}')
    model.answer = lambda body: (
        message(body["system"]) if body["messages"][1:] else message(tools=[("find_order", {"order": "A"})])
    )
    run = cluster.lab.run("shop", concurrency=4)
    (folder / "ran").unlink()
    replay = cluster.lab.replay(run, concurrency=4)
    assert set(replay.table.replay) == {"exact"} and not (folder / "ran").exists()
    assert "January 1, 2007" in replay.trace("s7").answer and replay.cost_usd > 0
    assert [child for pid in cluster.pids for child in psutil.Process(pid).children()] == []
