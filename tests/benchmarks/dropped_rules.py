"""Drops each rule from the Coach's prompt in turn, and says on which night the gate first sees it.

python -m tests.benchmarks.dropped_rules [QUIET_NIGHTS]
"""

import re
import shutil
import sys
import tempfile
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import tide_lab as tl
from tide_lab.nightly import nightly

PROMPT, SUITE = "scenarios/coach/prompts/v3.md", "scenarios/coach/suite.toml"


def night(root, day):
    with patch.object(tl.Lab, "report"):  # the page needs a kernel, and decides nothing
        return nightly(tl.Lab(root), "coach", now=datetime(2027, 1, 1, tzinfo=UTC) + timedelta(day))[0]


def main(folder, quiet):
    (good := folder / "good").mkdir()
    tl.Lab(good).init()
    settings = (good / SUITE).read_text()
    (good / SUITE).write_text(settings.replace("[nightly]", "[nightly]\nlive_every_days = 0"))
    alarms = sum(night(good, day).outcome != "fine" for day in range(quiet))
    print(f"Alarms in {quiet} unchanged nights: {alarms}", flush=True)
    prompt, caught = (good / PROMPT).read_text(), []
    for rule in re.findall(r"(?m)^- .*\n(?:  .*\n)*", prompt):
        root = Path(shutil.copytree(good, folder / "dropped"))
        (root / PROMPT).write_text(prompt.replace(rule, ""))
        first = next((day + 1 for day in range(7) if night(root, quiet + day).outcome == "regressed"), None)
        caught.append(first)
        print(f"{first or '-'}  {rule.splitlines()[0][2:70]}", flush=True)
        shutil.rmtree(root)
    print(f"Of {len(caught)}: {caught.count(1)} on the first night, {sum(map(bool, caught))} within a week")


if __name__ == "__main__":
    warnings.simplefilter("ignore", tl.TideWarning)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 30)
