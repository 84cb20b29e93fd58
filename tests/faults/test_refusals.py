"""A name that would lead out of its folder is refused wherever a run is named, and nothing is written."""

import pytest

import tide_lab as tl

NAMES = ["../x", "a/b", "..\\x", "..", ".nights", "x" * 101, "x\n"]


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tl.Lab(tmp_path / "workspace")


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
def test_a_run_name_that_is_a_path(make_suite, cli, lab, tmp_path):
    make_suite("def agent(messages): return 'Yes.'")
    lab.run("shop", name="r")
    (table := tmp_path / "t.csv").write_text("question,answer\nHello?,Yes.\n")
    before = listing(tmp_path)
    for name in [*NAMES, str(tmp_path / "x")]:
        made = [(*start, "--name", name) for start in (("run", "shop"), ("replay", "r"), ("import", table))]
        opened = [(verb, name) for verb in ("resume", "show", "check", "judge", "replay", "baseline")]
        for command in (*made, *opened):
            ended = cli(*command)
            assert (ended.code, ended.err.count("\n")) == (2, 1) and "cannot name a run" in ended.err, command
    assert listing(tmp_path) == before


def test_in_production_it_is_logged_and_the_agent_goes_on(lab, tmp_path, caplog):
    before = listing(tmp_path)
    with tl.record(workspace=lab.path, run="../x") as turn:
        turn.question, turn.answer = "Hello?", "Yes."
    assert "cannot name a run" in caplog.text and listing(tmp_path) == before
