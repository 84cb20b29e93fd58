"""How a replay's time grows with one trace's tool calls: python -m tests.benchmarks.replay"""

import tempfile
import time
from pathlib import Path

import tide_lab as tl

AGENT = """
import tide_lab as tl

@tl.tool
def order(number):
    return {"order_id": f"o-{number + 1000}", "total": number}

def agent(messages):
    settings = tl.settings()
    return str(sum(order(settings["first"] + number)["total"] for number in range(settings["calls"])))
"""
SUITE = """
agent = "agent:agent"
scenarios = "scenarios.csv"
settings = { calls = 0, first = 0 }
limits = { turn_steps = 9999 }
"""


def seconds(lab, calls, first, match):
    """Of CPU, the least of three."""
    live, times = lab.run("long", settings={"calls": calls}), []
    for _ in range(3):
        start = time.process_time()
        replay = lab.replay(live, settings={"first": first})
        times.append(time.process_time() - start)
        assert [call.match for call in next(replay.traces()).tool_calls] == [match] * calls
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        (suite := Path(folder, "scenarios/long")).mkdir(parents=True)
        for name, text in {
            "agent.py": AGENT,
            "suite.toml": SUITE,
            "scenarios.csv": "question\nTotal?\n",
        }.items():
            (suite / name).write_text(text)
        for match, first in (("exact", 0), ("approximate", 10_000)):
            few, many = (seconds(tl.Lab(folder), calls, first, match) for calls in (500, 5000))
            print(
                f"Replay of {match} calls: {few:.2f} s for 500, {many:.2f} s for 5,000: {many / few:.1f} times"
            )


if __name__ == "__main__":
    main()
