"""Lays out a workspace, or a new suite in one. Nothing that is already there is overwritten."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from tide_lab.errors import TideError

STARTER = Path(__file__).with_name("starter")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the shipped workspace inside the package. In a checkout, the checkout is that workspace.
SHIPPED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
_SHIPPED_FILES = ("notebooks/*.ipynb", "scenarios/**/*", "runs/sample-*/*", "labels/sample/**/*")
_IGNORE = "/data/\n/reports/\n/runs/\n/labels/\n__pycache__/\n.ipynb_checkpoints/\n"


def create_workspace(root: Path) -> None:
    for name in ("scenarios", "runs", "labels", "notebooks", "reports"):
        (root / name).mkdir(parents=True, exist_ok=True)
    _copy(SHIPPED, root, _SHIPPED_FILES)
    if not (root / ".gitignore").exists():
        (root / ".gitignore").write_text(_IGNORE)


def create_suite(root: Path, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,63}", name):
        raise TideError(
            f"'{name}' cannot name a suite; start with a letter, and use letters, digits, - and _"
        )
    folder = root / "scenarios" / name
    if folder.exists() and any(folder.iterdir()):
        raise TideError(f"{folder} already exists; pick another name")
    _copy(STARTER, folder, ("**/*",))
    return folder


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
