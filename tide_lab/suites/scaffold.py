"""Lays out a workspace, or a new suite in one. Nothing that is already there is overwritten."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.loading import holds

STARTER = Path(__file__).with_name("starter")
GATEWAY_STARTER = STARTER.with_name("starter_gateway")
_SERVICE_HINTS = """\
# body = { message = "{message}", session_id = "{session}" }   # by default, the messages and the session
# answer = "reply.text"          # the path to the answer in the service's JSON; by default, "answer"
"""
_CWD_HINT = '# cwd = "../.."                  # where the agent runs, if it opens files by relative paths\n'
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the shipped workspace inside the package. In a checkout, the checkout is that workspace.
SHIPPED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
_SHIPPED_FILES = ("notebooks/*.ipynb", "scenarios/**/*", "runs/sample-*/*", "labels/sample/**/*")
_IGNORE = "/data/\n/reports/\n/runs/\n/labels/\n__pycache__/\n.ipynb_checkpoints/\n"

_NEVER_COMMITTED = [
    *("/data/masking.key", "/data/*.env", "/data/coach/"),
    *(f"/{folder}/**/*.lock" for folder in ("data", "labels", "reports", "runs")),
    ".rows.index",
]
# Two people only ever append to these, so a merge keeps the lines of both.
_MERGED_BY_LINE = [
    f"{pattern}.jsonl merge=union"
    for pattern in ("/labels/**/*", "/runs/*/judgings", "/runs/*/panels", "/runs/*/rubric")
]


def create_workspace(root: Path) -> None:
    for name in ("scenarios", "runs", "labels", "notebooks", "reports"):
        (root / name).mkdir(parents=True, exist_ok=True)
    _copy(SHIPPED, root, _SHIPPED_FILES)
    _prepare_for_git(root)


def create_suite(root: Path, name: str, agent: dict[str, Any] | None = None) -> Path:
    """`agent` is an [agent] table, whose paths are as they were typed in the current folder."""
    if not re.fullmatch(r"[A-Za-z][\w-]{0,63}", name):
        raise TideError(
            f"'{name}' cannot name a suite; start with a letter, and use letters, digits, - and _"
        )
    folder = root / "scenarios" / name
    if folder.exists() and any(folder.iterdir()):
        raise TideError(f"{folder} already exists; pick another name")
    if agent:
        config = _gateway_config(agent, folder)
        _copy(STARTER, folder, ("checks.py", "stand_ins.py", "judges/*"))
        _copy(GATEWAY_STARTER, folder, ("scenarios.toml",))
        (folder / "suite.toml").write_text(config, encoding="utf-8")
    else:
        _copy(STARTER, folder, ("**/*",))
    _prepare_for_git(root)
    return folder


def _gateway_config(agent: dict[str, Any], folder: Path) -> str:
    import tomlkit

    def from_suite(word: str) -> str:
        is_path = (
            not Path(word).is_absolute() and Path(word).exists() and (Path(word).is_file() or "/" in word)
        )
        return os.path.relpath(word, folder) if is_path else word

    try:
        config = AgentConfig.model_validate(agent)
    except ValidationError as error:
        raise TideError(first_problem(error)) from None
    if config.python:
        config.python = from_suite(config.python)
    if any(_names_a_module_here(word) for word in (config.command or [])[1:]):
        config.cwd = os.path.relpath(Path.cwd(), folder)
    elif config.command:
        program, *arguments = config.command
        config.command = [from_suite(program) if "/" in program else program, *map(from_suite, arguments)]
    table = tomlkit.dumps(config.model_dump(exclude_unset=True))
    if config.url:
        table += _SERVICE_HINTS
    if not (config.cwd or config.already_running):
        table += _CWD_HINT
    module = re.split(r"[.:/]", config.function or "")[0]
    homes = [home for home in (Path.cwd(), Path.cwd() / "src") if module and holds(home, module)]
    paths = [os.path.relpath(home, folder) for home in homes if home != folder.parent.parent]
    head = tomlkit.dumps({"paths": paths}) if paths else ""
    template = (GATEWAY_STARTER / "suite.toml").read_text(encoding="utf-8")
    return template.replace("\n[agent]\n", f"{head}\n[agent]\n{table}")


def _names_a_module_here(word: str) -> bool:
    """As in `python -m app.cli` and `uvicorn app.web:api`, which work only from the current folder."""
    is_name = re.fullmatch(r"\w+(\.\w+)*(:\S+)?", word) and not Path(word).is_file()
    return bool(is_name) and holds(Path.cwd(), word.partition(":")[0])


def _prepare_for_git(root: Path) -> None:
    """Files that the user already has gain only the lines that keep secrets out and merges clean."""
    ignore = root / ".gitignore"
    _add_lines(ignore, _NEVER_COMMITTED if ignore.exists() else _IGNORE.split() + _NEVER_COMMITTED)
    _add_lines(root / ".gitattributes", _MERGED_BY_LINE)


def stop_ignoring(root: Path, runs: list[str]) -> None:
    """Where the workspace's .gitignore leaves out its runs, makes an exception of these."""
    ignore = root / ".gitignore"
    old = ignore.read_bytes() if ignore.exists() else b""
    # Git cannot make an exception inside a folder that it ignores whole.
    new, ignored = re.subn(rb"(?m)^/?runs(/\*?)?(?=\r?$)", b"/runs/*", old)
    if ignored:
        ignore.write_bytes(new)
        _add_lines(ignore, [f"!/runs/{name}/" for name in runs])


def _add_lines(path: Path, lines: list[str]) -> None:
    old = path.read_bytes() if path.exists() else b""
    if new := [line for line in lines if line.encode() not in old.splitlines()]:
        with path.open("ab") as file:
            file.write("\n".join([*([""] if old and not old.endswith(b"\n") else []), *new, ""]).encode())


def own_files(folder: Path, patterns: tuple[str, ...] = ("**/*",)) -> Iterator[tuple[Path, Path]]:
    """Each file's relative and whole path, less hidden files, caches and locks."""
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        relative = path.relative_to(folder)
        hidden = any(part[0] == "." or part == "__pycache__" for part in relative.parts)
        if path.is_file() and not hidden and path.suffix != ".lock":
            yield relative, path


def _copy(source: Path, target: Path, patterns: tuple[str, ...]) -> None:
    for relative, path in own_files(source, patterns):
        if not (target / relative).exists():
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / relative)
