"""What `tide-lab init` copied from a release still runs, unchanged, on today's library."""

import io
import os
import subprocess
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

import tide_lab as tl
from tests.reporting.in_process import no_kernel, text_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released")]

ROOT = Path(__file__).parents[1]
RELEASES = ["24a05b1"]
# Each notebook, and something that it must say of the release's samples.
SAYS = {
    "cycle_summary": "85 of 100",
    "error_analysis": "60 failures",
    "explore_failures": "sample-round-1",
    "judge_agreement": "sample-round-1",
    "label": "Label traces",
    "round_comparison": "sample-round-2",
    "run_report": "40 of 100",
    "run_variance": "sample-round-2",
    "scenario_design": "100",
}


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    command = ["git", "archive", request.param, "notebooks", "scenarios", "runs", "labels"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this checkout has no commit {request.param}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return tl.Lab(folder)


def page(lab, notebook, **parameters):
    with no_kernel():
        return text_of(lab.report(notebook, **parameters))


@pytest.mark.parametrize("notebook", SAYS)
def test_its_notebooks_on_its_samples(released, notebook):
    assert SAYS[notebook] in page(released, notebook)


def test_its_coach_replays_its_sample_exactly(released):
    replay = released.replay("sample-round-2", name="again", model="offline", seed=2)
    released.judge(replay, model="offline")
    comparison = released.compare("sample-round-2", replay)
    assert (len(comparison.clean), comparison.fixed, comparison.broken) == (100, [], [])


def test_its_nightly_job(released):
    from tide_lab.nightly import nightly

    released.pin(released.run("coach", name="few", model="offline", only="job=standing"))
    with no_kernel():
        night, path = nightly(released, "coach", now=datetime(2027, 1, 4, tzinfo=UTC))
    assert night.outcome == "fine" and "coach" in text_of(path)


def test_its_household_and_the_board(released):
    run = released.run("household", name="plans", model="offline", settings={"voice": "offline", "world": ""})
    assert run.table.score_high.max() == 1 and "plans" in page(released, "attempt_board", runs="plans")
