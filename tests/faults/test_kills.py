"""kill -9 at 20 seeded points of each kind of work. Each new process resumes where the last one died."""

import json
import random
import signal

import pytest

import tide_lab as tl
from tests.faults.conftest import AT_ONCE
from tests.faults.processes import Command, Kill, calls_by_key, count, finished
from tide_lab.records.spend import total_spent

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tide_lab.TideWarning")]
CALL = (10 * 1 + 5 * 5) / 1e6


def seeded(seed, lines):
    """The last few lines are left out, since calls under way could finish them before the kill."""
    rng = random.Random(seed)
    return [Kill(point, rng.randrange(8)) for point in sorted(rng.sample(range(lines - 3 * AT_ONCE), 20))]


def live_through(lab, server, command, kills):
    """Gives what the last process said. It is not killed, and meets a torn line."""
    start, gained = count(lab.path), {}
    for life, kill in enumerate([*kills, None]):
        before = finished(lab.path)
        if life % 5 == 4 or not kill:
            torn = tear(before, life)
        fault = kill and Kill(start + kill.lines, kill.events)
        ended = Command(lab, server, *command(), fault=fault, key=f"life-{life}").wait()
        assert ended.code == (-signal.SIGKILL if kill else 0), (life, ended)
        after = finished(lab.path)
        assert all(after[path][: len(lines)] == lines for path, lines in before.items()), life
        gained[f"life-{life}"] = count(lab.path) - sum(map(len, before.values()))

    # A process pays for what it finishes, and for no more than was under way when it died.
    paid = calls_by_key(server)
    wasted = [paid[life] - lines for life, lines in gained.items()]
    assert 0 <= min(wasted) <= max(wasted) <= AT_ONCE and wasted[-1] == 0
    ledgers = lab.path.glob("**/spend*/*.jsonl"), lab.path.glob("runs/*/spend.jsonl")
    assert sum(total_spent(path) for paths in ledgers for path in paths) > len(server.requests) * CALL - 1e-9
    assert f"Warning: {torn}, line" in ended.err and "cut short" in ended.err
    return ended


def tear(lines, seed):
    """A kill can fall inside a write, though too seldom to wait for."""
    path = max(lines, key=lambda path: path.stat().st_mtime_ns, default=None)
    if path and lines[path] and path.read_bytes().endswith(b"\n"):
        last = lines[path][-1]
        with path.open("ab") as file:
            file.write(last[: random.Random(seed).randrange(1, len(last))])
    return path


def keys(run):
    return sorted((trace.scenario, trace.repeat) for trace in run.folder.traces())


def test_a_run(lab, shop, server):
    shop(40)
    start = ("run", "shop", "--name", "r", "--repeats", 2)
    live_through(lab, server, lambda: ("resume", "r") if "r" in lab.runs else start, seeded(1, 80))
    run = lab.runs["r"]
    assert keys(run) == sorted((f"s{n}", repeat) for n in range(40) for repeat in (0, 1))
    assert (run.status, run.info.stopped) == ("complete", None)


def test_a_run_that_is_killed_after_its_last_trace(lab, shop, server):
    shop(2)
    assert Command(lab, server, "run", "shop", "--name", "r", fault=Kill(2)).wait().code == -signal.SIGKILL
    assert lab.resume("r").info.layers == lab.run("shop").info.layers and len(server.requests) == 4


def test_a_judging(lab, shop, server):
    shop(70)
    run = lab.run("shop", name="r")
    live_through(lab, server, lambda: ("judge", "r"), seeded(2, 70))
    (verdicts,) = (lines for path, lines in finished(lab.path).items() if path.parent.name == "verdicts")
    assert sorted(json.loads(line)["hash"] for line in verdicts) == sorted(run.table.hash)
    assert (run.summary().grader, run.summary().passed) == ("judge", 70)


def test_a_night(lab, shop, server, monkeypatch):
    """Its lines are 3 repeats, a replay and a live run of 12 scenarios, and a verdict on each."""
    shop(12, '[nightly]\nbaseline = "base"\nrepeats = 3')
    lab.judge(lab.run("shop", name="base"))
    monkeypatch.chdir(lab.path)
    with tl.record(suite="shop") as turn:
        turn.question, turn.answer = "A real question?", "A real answer."
    calls, start = len(server.requests), count(lab.path)
    kills = [*seeded(3, 120), Kill(120)]  # the last falls after the gate and the chores' calls
    live_through(lab, server, lambda: ("nightly",), kills)

    (night,) = lab.nights()
    runs = [*night.references, *night.tonight, night.live]
    assert (night.outcome, count(lab.path) - start) == ("fine", 120)
    assert sorted(lab.runs) == sorted(["base", "recorded", *runs])
    assert all(keys(lab.runs[name]) == sorted(lab.runs[name].planned) for name in runs)
    assert [night.queued] == list(lab.workspace.labels.sets())
    assert night.cost_usd > (len(server.requests) - calls) * CALL - 1e-9
