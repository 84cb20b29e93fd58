"""The work on Tide Lab, with masking on and every trace written to disk."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import tide_lab as tl
from tests.benchmarks.speed import work

MODEL, AT_ONCE = "claude-haiku-4-5", 50


def open_lab(folder):
    shutil.copytree(Path(__file__).with_name("suite"), Path(folder, "scenarios/orders"), dirs_exist_ok=True)
    return tl.Lab(folder)


def evaluate(lab, name, size, **options):
    summary = lab.run("orders", name=name, settings={"size": size}, **options).summary()
    assert (summary.traces, summary.pass_rate) == (size, 1)


def run(folder, size):
    evaluate(lab := open_lab(folder), "warm", 5)
    measured = work.timed(lambda: evaluate(lab, "all", size))
    assert "@example.com" not in Path(folder, "runs/all/traces.jsonl").read_text()
    return measured


def judge(folder, size):
    return work.timed(lambda: tl.Lab(folder).judge(["warm", "all"]))


def table(folder, size, index="kept"):
    def read(name, rows):
        assert tl.Lab(folder).runs[name].table_by("judge").passed.sum() == rows

    read("warm", 5)
    for cache in Path(folder, "runs/all").glob(".*.index") if index == "deleted" else ():
        cache.unlink()
    return work.timed(lambda: read("all", size))


@contextmanager
def slow_model():
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    command = [sys.executable, "-m", "tests.benchmarks.speed.slow_model"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            os.environ.update(ANTHROPIC_BASE_URL=server.stdout.readline().strip(), ANTHROPIC_API_KEY="dummy")
            yield
        finally:
            server.kill()


def wire(folder, size):
    options = {"model": f"anthropic:{MODEL}", "concurrency": AT_ONCE}
    with slow_model():
        evaluate(lab := open_lab(folder), "warm", 5, **options)
        return work.timed(lambda: evaluate(lab, "all", size, **options))


def gateway(folder, size):
    """Fifty worker processes."""
    lab, suite = open_lab(folder), Path(folder, "scenarios/orders")
    shutil.copytree(Path(__file__).with_name("gateway_suite"), suite, dirs_exist_ok=True)
    shutil.copy(work.__file__, suite)
    with slow_model():
        evaluate(lab, "warm", 2)
        measured = work.timed(
            lambda: lab.run("orders", name="all", settings={"size": size}, concurrency=AT_ONCE)
        )
    traces = lab.runs["all"].folder.traces()
    assert sum(work.EXPECTED in trace.answer and len(trace.tool_calls) == 2 for trace in traces) == size
    return measured


def bare(folder, size):
    """The same calls from a pool of threads, with nothing recorded."""
    import anthropic

    def ask(number):
        messages = [{"role": "user", "content": work.question(number)}]
        for _ in range(len(work.TOOLS) + 1):
            (block,) = client.messages.create(model=MODEL, max_tokens=99, messages=messages).content
            if block.type == "tool_use":
                result = {"type": "tool_result", "tool_use_id": block.id}
                result["content"] = work.output(block.name, number)
                messages += [{"role": "assistant", "content": [block]}, {"role": "user", "content": [result]}]

    with slow_model(), ThreadPoolExecutor(AT_ONCE) as pool:
        client = anthropic.Anthropic()
        ask(0)
        return work.timed(lambda: list(pool.map(ask, range(size))))


def transcript(number, passes):
    messages, outputs = [{"role": "user", "content": work.question(number)}], []
    while (made := work.step(work.question(number), outputs))[0]:
        call = {"id": made[0], "function": {"name": made[0], "arguments": json.dumps(made[1])}}
        outputs.append(work.output(made[0], number))
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": made[0], "content": outputs[-1]})
    messages.append({"role": "assistant", "content": made[1]})
    return {"id": f"s{number}", "system": work.SYSTEM, "messages": messages, "reward": int(passes)}


def scale(folder, size):
    """Two runs of half the size each: imported, put through the built-in checks, and compared."""
    lab = tl.Lab(folder)
    Path(folder, "scenarios/all").mkdir(parents=True)
    turned_on = "currency_format = true\naccount_number = true\nrisky_product = true"
    Path(folder, "scenarios/all/suite.toml").write_text(f"[checks]\n{turned_on}")

    def write(name, count, failing):
        with Path(folder, f"{name}.jsonl").open("w") as file:
            file.writelines(json.dumps(transcript(n, n % failing > 0)) + "\n" for n in range(count))
        return name

    def study(names):
        runs = [lab.import_traces(Path(folder, f"{name}.jsonl"), name=name, suite="all") for name in names]
        assert all(lab.check(run).check.nunique() == 13 for run in runs)
        assert lab.compare(*runs).fixed

    study([write("warm-a", 20, 5), write("warm-b", 20, 7)])
    names = [write("before", size // 2, 5), write("after", size // 2, 7)]
    return work.timed(lambda: study(names))


if __name__ == "__main__":
    work.serve(run=run, judge=judge, table=table, wire=wire, bare=bare, gateway=gateway, scale=scale)
