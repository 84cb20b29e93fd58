"""A workspace that several people share through git, for a long time."""

import os
import shutil
import subprocess
import sys
import warnings

import pytest

import tide_lab as tl
from tide_lab.errors import TideWarning
from tide_lab.records import files
from tide_lab.records.verdict import Verdict


def git(folder, *arguments):
    person = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "pull.rebase=false"]
    return subprocess.run(
        ["git", *person, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def commit(lab):
    git(lab.path, "add", "-A")
    git(lab.path, "commit", "-m", "Work")


@pytest.fixture
def judged(lab):
    lab.new("shop")
    lab.judge(lab.run("shop", name="monday"))
    return lab


@pytest.mark.slow
def test_two_people_who_each_judge_merge_cleanly(tmp_path):
    one = tl.Lab(tmp_path / "one")
    one.new("shop")
    ignore = one.path / ".gitignore"
    ignore.write_text(ignore.read_text().replace("/labels/\n", "").replace("/runs/\n", ""))
    scenarios = list(one.run("shop", name="monday").table.scenario)
    git(one.path, "init")
    commit(one)
    git(tmp_path, "clone", "one", "two")
    two = tl.Lab(tmp_path / "two")
    one.judge("monday")
    two.judge(["monday", two.run("shop", name="tuesday", only=scenarios[0])])
    commit(one)
    commit(two)
    git(two.path, "pull")
    assert [run.summary().unscored for run in two.runs.values()] == [0, 0]
    tracked = git(two.path, "ls-files").split()
    assert any(name.startswith("labels/verdicts") for name in tracked)
    assert [name for name in tracked if name.endswith((".lock", ".key", ".index"))] == []


def test_a_users_own_git_files_keep_their_lines_and_their_lock_files(lab):
    (lab.path / ".gitignore").write_text("node_modules")
    lab.new("shop")
    lab.new("desk")
    lines = (lab.path / ".gitignore").read_text().splitlines()
    assert lines[0] == "node_modules" and len(lines) == len(set(lines))
    git(lab.path, "init")
    names = [
        "data/masking.key",
        "labels/verdicts/a.jsonl.lock",
        "uv.lock",
        "labels/a.jsonl",
        "data/prices.csv",
    ]
    assert git(lab.path, "check-ignore", *names).split() == names[:2]


@pytest.mark.slow
def test_a_conflict_that_was_left_in_is_named(judged):
    [path] = judged.path.glob("labels/verdicts/*.jsonl")
    path.write_text(f"<<<<<<< HEAD\n{path.read_text()}=======\n>>>>>>> theirs\n")
    with pytest.raises(tl.TideError, match="line 1 holds an unresolved git conflict"):
        judged.runs["monday"].summary()


def test_a_judges_verdicts_are_read_once_for_all_runs_and_again_when_they_change(judged, monkeypatch):
    for name in ("a", "b", "c"):
        shutil.copytree(judged.path / "runs/monday", judged.path / "runs" / name)
    kinds, read = [], files.read_lines
    monkeypatch.setattr(files, "read_lines", lambda kind, path: kinds.append(kind) or read(kind, path))
    assert len(judged.runs.table) == 4 and kinds.count(Verdict) <= 1
    next(judged.path.glob("labels/verdicts/*.jsonl")).write_text("")
    assert judged.runs["a"].summary().pass_rate is None


@pytest.mark.slow
def test_the_nights_are_folded_into_one_line(judged, cli):
    names = ["night-shop-2026-01-01-replay", "night-shop-2026-01-02-replay", "night-shop-2026-01-02-live"]
    for name in (*names, "night-owl"):
        shutil.copytree(judged.path / "runs/monday", judged.path / "runs" / name)
    out = cli("runs").out
    assert "3 runs on 2 nights" in out and "night-owl" in out and names[0] not in out
    assert names[0] in cli("runs", "--all").out and len(cli("runs", "--json").json) == 5


def test_a_stray_or_damaged_folder_does_not_hide_the_other_runs(judged, cli):
    shutil.copytree(judged.path / "runs/monday", judged.path / "runs/monday copy")
    with pytest.warns(TideWarning, match="monday copy"):
        assert list(judged.runs) == ["monday"]
    (judged.path / "runs/torn").mkdir()
    (judged.path / "runs/torn/run.json").write_text("{")
    with warnings.catch_warnings(action="default"):
        done = cli("runs", "--json")
    assert [run["name"] for run in done.json] == ["monday"] and "'torn' is left out" in done.err


@pytest.mark.slow
def test_output_that_is_not_utf_8(judged):
    judged.judge(judged.replay("monday", name="日曜日"))
    command = [sys.executable, "-m", "tide_lab", "compare", "monday", "日曜日"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=judged.path, env=environment, capture_output=True)
    assert done.returncode == 0 and b"monday" in done.stdout, done.stderr


def test_only_its_owner_can_read_the_masking_key(lab):
    key, path = lab.workspace.masking_key(), lab.path / "data/masking.key"
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    assert lab.workspace.masking_key() == key and path.stat().st_mode & 0o777 == 0o600
