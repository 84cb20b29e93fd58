"""Runs a notebook with papermill, on this interpreter's kernel."""

import logging
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from tide_lab.errors import TideError, suggest

# So that a notebook's Altair charts draw offline, and at any size, even if it never asks for that.
_START = "__import__('tide_lab').charts.use_style()"
_OWN_ERRORS = ("TideError", "NoSuchRun")


def execute(
    notebook: Path, parameters: dict[str, Any], workspace: Path, environment: dict[str, str]
) -> tuple[Any, str | None]:
    """The executed notebook, and what stopped it, if anything did."""
    try:
        known = list(papermill.inspect_notebook(str(notebook)))
    except (ValueError, papermill.PapermillException) as error:
        raise TideError(f"{notebook} cannot be read as a notebook: {str(error).splitlines()[0]}") from None
    for name in parameters:
        if name not in known:
            raise TideError(f"{notebook.name} has no parameter '{name}'; {suggest(name, known)}")

    class OwnKernel(AsyncKernelManager):
        """Whichever kernel is called python3 on this machine may lack the library."""

        @property
        def kernel_spec(self) -> KernelSpec:
            argv = [
                sys.executable,
                "-m",
                "ipykernel_launcher",
                "-f",
                "{connection_file}",
                "--log-level=ERROR",
                f"--IPKernelApp.exec_lines={_START}",
            ]
            return KernelSpec(argv=argv, language="python", display_name="Python", env=environment)

    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        output, cause = str(Path(folder) / notebook.name), None
        try:
            papermill.execute_notebook(
                str(notebook),
                output,
                parameters,
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                resources={"metadata": {"path": str(workspace)}},
                shutdown_kernel="immediate",
                progress_bar=False,
                request_save_on_cell_execute=False,
            )
        except papermill.PapermillExecutionError as error:
            cause = error.evalue if error.ename in _OWN_ERRORS else f"{error.ename}: {error.evalue}"
        except DeadKernelError:
            cause = f"the kernel died while it ran {notebook.name}; it may have run out of memory"
        return nbformat.read(output, 4), cause and " ".join(cause.split())
