"""Speed, as ratios taken side by side: python -m tests.benchmarks.speed PEERS_PYTHON [PART …]

Each measurement has a process of its own, which warms up first, so imports are left out. The sides take turns.
"""

import json
import subprocess
import sys
import tempfile
import time
from statistics import median

from tests.benchmarks.speed.on_tide_lab import AT_ONCE
from tests.benchmarks.speed.slow_model import LATENCY

TIMES = 3


def measure(side, job, size, *more, folder=None):
    python = sys.executable if side == "tide_lab" else sys.argv[1]
    with tempfile.TemporaryDirectory() as fresh:
        command = [python, "-m", f"tests.benchmarks.speed.on_{side}", job, folder or fresh, size, *more]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def medians(**sides):
    rounds = [{name: take()["seconds"] for name, take in sides.items()} for _ in range(TIMES)]
    return {name: median(seconds[name] for seconds in rounds) for name in sides}


def fastest_concurrency(side):
    return min((1, 10, 50, 200), key=lambda at_once: measure(side, "run", 200, at_once)["seconds"])


def running():
    at_once = {side: fastest_concurrency(side) for side in ("inspect", "pydantic")}
    took = medians(
        ours=lambda: measure("tide_lab", "run", 1000),
        inspect=lambda: measure("inspect", "run", 1000, at_once["inspect"]),
        pydantic=lambda: measure("pydantic", "run", 1000, at_once["pydantic"]),
    )
    print(f"1,000 scenarios on an instant model: {took['ours']:.2f} s")
    for side, count in at_once.items():
        print(f"  {side}, {count} at once: {took[side]:.2f} s, {took[side] / took['ours']:.1f}× ours")


def waiting():
    least = 1000 * 3 * LATENCY / AT_ONCE
    took = medians(
        ours=lambda: measure("tide_lab", "wire", 1000), bare=lambda: measure("tide_lab", "bare", 1000)
    )
    print(f"1,000 scenarios on a slow model, where {least:.0f} s is the least possible")
    for side, seconds in took.items():
        print(f"  {side}: {seconds:.2f} s, {seconds / least - 1:.1%} over")


def gateway():
    """A short run starts as many workers as a long one, so their difference leaves the start out."""
    least = 1000 * 3 * LATENCY / AT_ONCE
    took = medians(
        short=lambda: measure("tide_lab", "gateway", 100), long=lambda: measure("tide_lab", "gateway", 1100)
    )
    seconds = took["long"] - took["short"]
    print(
        f"1,000 more scenarios through the gateway: {seconds:.2f} s, {seconds / least - 1:.1%} over {least:.0f} s"
    )
    for size in (500, 5000):
        print(f"  {size:,} scenarios: {measure('tide_lab', 'gateway', size)['megabytes']:.0f} MB")


def opening(size=10_000):
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        measure("tide_lab", "run", size, folder=ours)
        measure("tide_lab", "judge", size, folder=ours)
        measure("inspect", "run", size, folder=theirs)
        took = medians(
            inspect=lambda: measure("inspect", "table", size, folder=theirs),
            kept=lambda: measure("tide_lab", "table", size, folder=ours),
            deleted=lambda: measure("tide_lab", "table", size, "deleted", folder=ours),
        )
    print(f"{size:,} graded traces as a table: Inspect's samples_df {took['inspect']:.2f} s")
    for index in ("kept", "deleted"):
        print(f"  ours, index {index}: {took[index]:.2f} s, {took['inspect'] / took[index]:.1f}× as fast")


def growing():
    small, large = (measure("tide_lab", "scale", size) for size in (10_000, 100_000))
    print(f"Import, the built-in checks and compare: {large['seconds'] / small['seconds']:.1f}× the time")
    for size, took in (("10,000", small), ("100,000", large)):
        print(f"  {size} traces: {took['seconds']:.1f} s, {took['megabytes']:.0f} MB")


def starting():
    def start(*arguments):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return {"seconds": time.perf_counter() - began}

    took = medians(
        **{
            "import pandas": lambda: start("-c", "import pandas"),
            "import tide_lab": lambda: start("-c", "import tide_lab"),
            "tide-lab --help": lambda: start("-m", "tide_lab", "--help"),
        }
    )
    print("Starting")
    for name, seconds in took.items():
        print(f"  {name}: {seconds:.2f} s, {seconds / took['import pandas']:.2f} of pandas")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (running, waiting, gateway, opening, growing, starting)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(parts)}.")
    for name in sys.argv[2:] or parts:
        parts[name]()
        sys.stdout.flush()
