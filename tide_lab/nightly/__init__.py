"""The unattended job and its gate."""

from typing import Any


def __getattr__(name: str) -> Any:
    """`nightly` is imported on first use, so that `tide-lab --help` does not load the job."""
    if name != "nightly":
        raise AttributeError(f"module 'tide_lab.nightly' has no attribute '{name}'")
    from tide_lab.nightly.job import nightly

    return nightly
