"""A workspace: any folder with scenarios/, runs/, labels/, notebooks/ and reports/."""

import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tide_lab.errors import TideError, TideWarning, suggest
from tide_lab.records import files
from tide_lab.records.label import LabelStore
from tide_lab.records.run_folder import RUN_NAME, RunFolder
from tide_lab.records.verdict import VerdictStore
from tide_lab.suites.suite import Suite

VARIABLE = "TIDE_LAB_WORKSPACE"
NO_CONTENT = "TIDE_LAB_NO_CONTENT"  # set in the kernel of a report made with --no-content


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, path: str | Path | None = None) -> "Workspace":
        """The folder given; else $TIDE_LAB_WORKSPACE; else the nearest one at or above here; else here."""
        if given := path or os.environ.get(VARIABLE):
            return cls(Path(given).expanduser().resolve())
        here = Path.cwd()
        marks = ("scenarios/*/suite.toml", "runs/*/run.json")
        found = (folder for folder in (here, *here.parents) if any(any(folder.glob(mark)) for mark in marks))
        return cls(next(found, here))

    @property
    def verdicts(self) -> VerdictStore:
        return VerdictStore(self.root / "labels")

    @property
    def labels(self) -> LabelStore:
        return LabelStore(self.root / "labels")

    def masking_key(self) -> bytes:
        """Keys the digests of masked values. Git ignores it, so a shared run gives no way to test a guess."""
        path = self.root / "data" / "masking.key"
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):
                if not path.is_file():
                    with files.replacing(path) as partial:
                        partial.touch(mode=0o600)
                        partial.write_text(os.urandom(32).hex())
        elif path.stat().st_mode & 0o077:
            with suppress(OSError):  # someone else's key, or a read-only disk
                path.chmod(0o600)
        return path.read_bytes()

    def suite_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("scenarios/*/suite.toml"))

    def suite(self, name: str) -> Suite:
        names = self.suite_names()
        if name not in names:
            cure = suggest(name, names) if names else "make one with `tide-lab new NAME`"
            raise TideError(f"no suite '{name}' in {self.root / 'scenarios'}; {cure}")
        return Suite(self.root / "scenarios" / name)

    def run_names(self) -> list[str]:
        names = sorted(path.parent.name for path in self.root.glob("runs/[!.]*/run.json"))
        if stray := [name for name in names if not RUN_NAME.fullmatch(name)]:
            cure = "a run's folder is named with letters, digits, dots and dashes"
            warnings.warn(
                f"left out of runs/: {', '.join(map(repr, stray))}; {cure}", TideWarning, stacklevel=1
            )
        return [name for name in names if name not in stray]

    def run_folder(self, name: str) -> RunFolder:
        return RunFolder(self.root / "runs", name)

    def existing_run(self, name: str) -> RunFolder:
        folder = self.run_folder(name)
        if not folder.exists():
            raise TideError(f"no run '{name}' in {folder.path.parent}; {suggest(name, self.run_names())}")
        return folder

    def free_run_name(self, stem: str) -> str:
        name, number = stem, 1
        while self.run_folder(name).path.exists():
            number += 1
            name = f"{stem}-{number}"
        return name
