"""A full disk, an interrupt, and two processes on one run: a clear message, and nothing lost."""

import errno
import json
import os
import signal
import threading

import pytest

import tide_lab as tl
from tests.faults.conftest import AT_ONCE
from tests.faults.processes import PATIENCE, Command, Room, calls_by_key, count, finished
from tide_lab.records import files

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tide_lab.TideWarning")]
SIZE = 12
START = {"run": ("run", "shop", "--name", "r"), "judge": ("judge", "r"), "nightly": ("nightly",)}
AGAIN = START | {"run": ("resume", "r")}
LINES = {"run": SIZE, "judge": SIZE, "nightly": 6 * SIZE}


@pytest.fixture(params=START)
def work(request, lab, shop, server):
    shop(SIZE, '[nightly]\nbaseline = "r"\nrepeats = 2\nlive_every_days = 0')
    if request.param != "run":
        lab.run("shop", name="r")
    if request.param == "nightly":
        lab.judge("r")
    return request.param


class Stall:
    """Answers five calls and holds the rest. Once every place is held, those five have been written."""

    def __init__(self, server):
        self._answer, self._turns, server.answer = server.answer, iter(range(10**6)), self
        self._full, self.released = threading.Event(), threading.Event()

    def __call__(self, body):
        if (turn := next(self._turns)) >= 5:
            if turn == 4 + AT_ONCE:
                self._full.set()
            self.released.wait(PATIENCE)
        return self._answer(body)

    def wait(self):
        assert self._full.wait(PATIENCE)


def finishes(lab, server, work, start):
    """Doing it again keeps each finished line, and pays for the rest alone."""
    before, done = finished(lab.path), count(lab.path)
    assert Command(lab, server, *AGAIN[work], key="again").wait().code == 0
    assert all(finished(lab.path)[path][: len(lines)] == lines for path, lines in before.items())
    assert calls_by_key(server)["again"] == count(lab.path) - done
    assert count(lab.path) - start == LINES[work] and lab.runs["r"].table.fault.isna().all()


def test_a_full_disk(lab, server, work):
    start = count(lab.path)
    ended = Command(lab, server, *START[work], fault=Room(1500 if work == "judge" else 5000)).wait()
    assert ended.code and "make room on the disk" in ended.err + ended.out and "Traceback" not in ended.err
    assert f"{lab.path}/" in ended.err + ended.out and start < count(lab.path) < start + LINES[work]
    assert not list(lab.path.rglob("*.partial"))
    finishes(lab, server, work, start)


def test_a_disk_that_is_full_from_the_start(lab, shop, server):
    shop(2)
    ended = Command(lab, server, *START["run"], fault=Room(0)).wait()
    assert (ended.code, ended.err.count("\n"), server.requests) == (2, 1, []) and "make room" in ended.err
    assert lab.run("shop", name="r").status == "complete"


@pytest.mark.parametrize("full", ["spend.jsonl", "the agent's own file"])
def test_a_full_disk_is_not_the_agents_fault(lab, make_suite, server, monkeypatch, full):
    agent = """
        def agent(messages):
            try:
                return tl.model().ask(messages).text
            except Exception:
                return "Sorry."
    """
    if full == "spend.jsonl":
        monkeypatch.setattr(files, "_line", lambda record, line=files._line: no_room(record) or line(record))
    else:
        agent = f"def agent(messages): raise OSError({errno.ENOSPC}, 'No space left on device')"
    make_suite(agent, limits="crash_probe = 0")
    with pytest.raises(tl.TideError, match=r"No space left.*make room.*tide-lab resume r"):
        lab.run("shop", name="r", model="anthropic:claude-haiku-4-5")
    assert (lab.runs["r"].summary().pass_rate, lab.runs["r"].rows, server.requests) == (None, {}, [])


def no_room(record):
    if type(record).__name__ == "Spend":
        raise OSError(errno.ENOSPC, "No space left on device")


def test_ctrl_c(lab, server, work):
    start, stall = count(lab.path), Stall(server)
    command = Command(lab, server, *START[work])
    stall.wait()
    os.kill(command.process.pid, signal.SIGINT)
    ended = command.wait()
    stall.released.set()
    assert (ended.code, count(lab.path) - start) == (1, 5) and "Traceback" not in ended.err
    assert ("judge again" if work == "judge" else "tide-lab resume") in ended.out + ended.err
    finishes(lab, server, work, start)


def test_an_interrupt_keeps_what_was_answered_but_not_yet_written(lab, shop, server, monkeypatch):
    from tide_lab.running.runner import Runner

    def interrupted(runner):
        for future in runner._active.values():
            future.result(PATIENCE)
        raise KeyboardInterrupt

    shop(SIZE)
    monkeypatch.setattr(Runner, "_wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lab.run("shop", name="r")
    assert len(lab.runs["r"].rows) == len(server.requests) == AT_ONCE


def test_a_second_process_is_refused_and_the_first_is_unharmed(lab, cli, server, work):
    start, calls, stall = count(lab.path), len(server.requests), Stall(server)
    first = Command(lab, server, *START[work])
    stall.wait()
    second = [cli(*command) for command in (START[work], AGAIN[work])]
    watching = cli("show", "r", "--json")
    stall.released.set()
    assert all(ended.code == 2 and "wait for it to end" in ended.err for ended in second)
    assert watching.json["traces"] == (5 if work == "run" else SIZE) and first.wait().code == 0
    assert count(lab.path) - start == len(server.requests) - calls == LINES[work]


def test_a_kernel_interrupt(lab, shop, server, tmp_path_factory):
    from ipykernel.kernelspec import make_ipkernel_cmd
    from jupyter_client import KernelManager

    def cell(sent):
        reply = client.get_shell_msg(timeout=PATIENCE)
        return reply["content"] if reply["parent_header"].get("msg_id") == sent else cell(sent)

    shop(SIZE)
    stall, own = Stall(server), tmp_path_factory.mktemp("kernel")
    kernel = KernelManager(ip="127.0.0.1", connection_file=str(own / "kernel.json"))
    kernel.kernel_spec.argv = make_ipkernel_cmd()
    kernel.start_kernel(cwd=lab.path, env=os.environ | {"IPYTHONDIR": str(own)})
    client = kernel.client()
    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        running = client.execute(
            "import tide_lab as tl; lab = tl.Lab(); lab.run('shop', name='r')", stop_on_error=False
        )
        stall.wait()
        kernel.interrupt_kernel()
        assert "lab.resume('r')" in cell(running)["evalue"]
        assert (len(lab.runs["r"].rows), lab.runs["r"].summary().pass_rate) == (5, None)
        stall.released.set()
        assert cell(client.execute("lab.resume('r')"))["status"] == "ok"
    finally:
        stall.released.set()
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    (lines,) = finished(lab.path).values()
    assert sorted(json.loads(line)["scenario"] for line in lines) == sorted(f"s{n}" for n in range(SIZE))
    assert len(server.requests) == SIZE + AT_ONCE
