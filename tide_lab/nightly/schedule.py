"""A crontab line or a GitHub Actions workflow for a suite's nightly job, and the workflow for pull requests."""

import shlex
import subprocess
import sys
import warnings
from pathlib import Path
from string import Template

from tide_lab.errors import TideWarning
from tide_lab.suites.gateway_address import KEYS
from tide_lab.suites.suite import Suite

_KEYS_FILE = "data/keys.env"  # git ignores it


def crontab(workspace: Path, suite: Suite) -> str:
    """Cron has none of the shell's variables, so the keys come from a file."""
    command = shlex.join([sys.executable, "-m", "tide_lab", "nightly", suite.name])
    keys = f"if [ -f {_KEYS_FILE} ]; then set -a; . ./{_KEYS_FILE}; fi"
    line = (
        f"cd {shlex.quote(str(workspace))} && mkdir -p reports && {keys} && {command} >> reports/nightly.log 2>&1"
        f"  # set in {_KEYS_FILE} whichever you use of {', '.join(_keys(suite))}"
    )
    return f"{_when(suite)} " + line.replace("%", r"\%")


def workflow(workspace: Path, suite: Suite, pull_request: bool = False) -> str:
    install = "pip install -r requirements.txt  # it must name Tide Lab, by its git URL or a wheel"
    if (workspace / "pyproject.toml").is_file():
        install = (
            "pip install -c constraints.txt ."
            if (workspace / "constraints.txt").is_file()
            else "pip install ."
        )
    config = suite.config.nightly
    needed = [f"runs/{name.partition('@')[0]}" for name in (config.baseline, config.standard) if name]
    if ignored := _git(workspace, "check-ignore", *needed).split():
        said = f"git ignores what the workflow needs; run `git add -f {' '.join(ignored)}`"
        warnings.warn(said, TideWarning, stacklevel=2)
    file = Path(__file__).with_name("pull_request.yml" if pull_request else "workflow.yml")
    return Template(file.read_text(encoding="utf-8")).safe_substitute(
        suite=suite.name,
        when=_when(suite),
        install=install,
        folder=_git(workspace, "rev-parse", "--show-prefix").strip(),
        keys="\n          ".join(f"{key}: ${{{{ secrets.{key} }}}}" for key in _keys(suite)),
    )


def _keys(suite: Suite) -> list[str]:
    named = (model.api_key_env for model in suite.config.models.values() if model.api_key_env)
    return list(dict.fromkeys([*KEYS, *named]))


def _git(workspace: Path, *arguments: str) -> str:
    """Empty outside a repository, or without git."""
    try:
        return subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, text=True).stdout
    except FileNotFoundError:
        return ""


def _when(suite: Suite) -> str:
    hour, minute = map(int, suite.config.nightly.at.split(":"))
    return f"{minute} {hour} * * *"
