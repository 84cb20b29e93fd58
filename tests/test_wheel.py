"""What a user gets who installs the project rather than cloning it: the demo, and every report in a browser."""

import json
import os
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import tide_lab as tl
from tests.reporting.in_process import no_kernel
from tide_lab.nightly import nightly

pytestmark = pytest.mark.xdist_group("wheel")  # the demo is played once

ROOT = Path(__file__).parents[1]
HANDS_ON = {"explore_failures", "label", "scenario_design"}
NOTEBOOKS = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("scenarios/*/notebooks/*.ipynb")]
REPORTS = sorted({path.stem for path in NOTEBOOKS} - HANDS_ON)
TINY = {
    "suite.toml": 'agent = "agent:agent"\nscenarios = "scenarios.json"\n[nightly]\nbaseline = "base"',
    "scenarios.json": json.dumps([{"id": f"s{n}", "question": f"Question {n}?"} for n in range(4)]),
    "agent.py": "def agent(messages): return 'Fine.'",
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The index, as the demo's last line gives it."""
    folder = tmp_path_factory.mktemp("wheel")
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"tide_lab"}
    (empty := folder / "empty").mkdir()
    code = f"import tide_lab.cli as c; assert c.__file__.startswith({str(folder)!r}); c.main(['demo'])"
    own = ("ANTHROPIC_", "OPENAI_", "OTEL_", "TIDE_LAB_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    environment["PYTHONPATH"] = str(folder / "site")
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=empty, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1] == str(empty / "reports/index.html")
    return empty / "reports/index.html"


def test_the_demo_ends_with_an_index_of_its_reports(demo, open_offline):
    page = open_offline(demo)
    assert page.locator(".badge", has_text="stand-in").count() == page.locator("main a").count() - 2 > 0
    page.locator("a.start").click()
    assert "80% → 100%" in page.locator("h1").inner_text()
    text = page.locator("main").inner_text()
    assert "written in batches" in text and "It passes 5 of the 10 that should fail" in text


def page_of(name, index, scratch):
    """The demo's own page where it makes one, since rendering is dear. Otherwise one on the samples."""
    if made := sorted(index.parent.glob(f"{name}*.html")):
        return made[0]
    with no_kernel():
        if name != "nightly":
            return tl.Lab(index.parents[1]).report(name)
        (suite := scratch.path / "scenarios/tiny").mkdir(parents=True)
        for file, text in TINY.items():
            (suite / file).write_text(text)
        scratch.run("tiny", name="base")
        nightly(scratch, now=datetime(2027, 1, 4, tzinfo=UTC))
        (suite / "agent.py").write_text("def agent(messages): return 'Your safe_today_total is {amount}.'")
        return nightly(tl.Lab(scratch.path), now=datetime(2027, 1, 5, tzinfo=UTC))[1]


@pytest.mark.parametrize("name", [*REPORTS, "index"])
def test_every_report_draws_with_no_network_and_fits_a_phone(name, demo, lab, open_offline):
    path = page_of(name, demo, lab)
    assert path.stat().st_size < 3e6 and (name == "index" or path.with_suffix(".ipynb").exists())
    page = open_offline(path, 390)
    charts = page.locator(".chart").count()
    page.wait_for_function(
        "n => document.querySelectorAll('.chart:has(svg .role-title-text)').length == n", arg=charts
    )
    assert charts > 0 and "import tide_lab" not in page.locator("main").text_content()
    page.evaluate("() => document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    assert (page.evaluate("() => document.documentElement.scrollWidth"), page.problems) == (390, [])
