"""What `schedule` prints is run in a shell, in a fresh clone."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.slow
AGENT = """
    import os, pathlib
    def agent(messages):
        pathlib.Path("key").write_text(os.environ.get("SHOP_KEY", ""))
        return "Fine."
"""
TOML = '[models."openai:own"]\napi_key_env = "SHOP_KEY"\nbase_url = "http://127.0.0.1:1"\n'


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    env.pop("TIDE_LAB_WORKSPACE", None)
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture
def pinned(lab, make_suite, cli):
    lab.new("other")  # which writes the .gitignore
    make_suite(AGENT, list("abcdefgh"), TOML)
    lab.run("shop", name="base")
    lab.run("shop", name="private")
    assert cli("baseline", "base").code == 0


@pytest.mark.parametrize(("options", "failure"), [([], "regressed"), (["--pull-request"], "gate failed")])
def test_a_workflow_passes_in_a_fresh_clone_and_fails_on_a_break(
    lab, pinned, cli, tmp_path_factory, options, failure
):
    clone = tmp_path_factory.mktemp("clone")
    commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@b.c commit -qm a"
    assert shell(f"{commit}; git clone -q . {clone}", lab.path).returncode == 0
    assert not (clone / "runs/private").exists()
    (job,) = yaml.safe_load(cli("schedule", "--github", *options).out)["jobs"].values()
    key, work, report = [step for step in job["steps"] if "run" in step][1:]
    assert shell(f"KEY=abc; {key['run']}; cat data/masking.key", clone).stdout == "abc"
    assert work["env"]["SHOP_KEY"] == "${{ secrets.SHOP_KEY }}"

    good = (clone / "scenarios/shop/agent.py").read_text()
    (clone / "scenarios/shop/agent.py").write_text(good.replace("Fine.", ""))
    assert shell(work["run"], clone).returncode == 1 and shell(report["run"], clone).returncode == 0
    assert failure in (clone / "summary.md").read_text()
    passed = shell(f"git checkout -q .; git clean -qfdx; {work['run']}", clone)
    assert passed.returncode == 0, passed.stderr


def test_the_crontab_line_passes_on_the_keys(lab, pinned, cli):
    (lab.path / "data/keys.env").write_text("SHOP_KEY=dummy\n")
    assert shell(cli("schedule").out.split(" ", 5)[5], "/").returncode == 0
    assert (lab.path / "key").read_text() == "dummy"
