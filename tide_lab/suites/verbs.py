"""The base of `Lab`: a workspace, with its suites and runs."""

from datetime import datetime
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.records.run import Run, Runs
from tide_lab.suites import scaffold
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.gateway_address import fixed_address
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace

Price = tuple[float, float]  # dollars per million input and output tokens


class Verbs:
    def __init__(self, path: str | Path | None = None, *, scheduler: object = None) -> None:
        """Opens a workspace.

        Args:
            path: Its folder. By default, `$TIDE_LAB_WORKSPACE`, or the nearest workspace at or above here.
            scheduler: A Dask address, `Client` or cluster, over which running, checking and judging are spread.
        """
        self.scheduler = scheduler
        self.workspace = Workspace.find(path)
        self.path = self.workspace.root
        self.runs = Runs(self.workspace)

    def init(self) -> None:
        """Lays out the folders, and the notebooks, suites and samples that ship with the library."""
        scaffold.create_workspace(self.path)

    def new(
        self,
        name: str,
        *,
        function: str | None = None,
        python: str | None = None,
        command: str | list[str] | None = None,
        url: str | None = None,
    ) -> Path:
        """Lays out a suite for your own agent or traces, and returns its folder.

        With `function`, `command` or `url`, your agent runs unedited behind the gateway. With none, the suite
        holds a small agent that runs offline.

        Args:
            name: The name of the new folder under `scenarios/`.
            function: `module:function`, which takes the messages and returns the answer.
            python: The interpreter of the environment in which that function runs. By default, this one.
            command: A program that reads the messages as JSON and prints the answer; or, with `url`, starts it.
            url: The address of an HTTP service. With `command`, write `{port}` for its port.
        """
        given = {"function": function, "python": python, "command": command, "url": url}
        agent = {key: value for key, value in given.items() if value is not None}
        folder = scaffold.create_suite(self.path, name, agent)
        if (
            isinstance(config := (suite := self.suite(name)).config.agent, AgentConfig)
            and config.already_running
        ):
            fixed_address(suite, config, self.workspace.masking_key())
        return folder

    def suite(self, name: str) -> Suite:
        """Opens a suite as it is on disk now.

        Args:
            name: The name of its folder under `scenarios/`.
        """
        return self.workspace.suite(name)

    def _open(self, run: Run | str) -> Run:
        return run if isinstance(run, Run) else self.runs[run]

    def _dated(self, stem: str) -> str:
        return self.runs.free_name(f"{stem}-{datetime.now():%Y%m%d-%H%M}")

    def _suite_of(self, run: Run, suite: str | None = None) -> Suite:
        if name := suite or run.info.suite:
            return self.suite(name)
        raise TideError(
            f"'{run.name}' belongs to no suite; name the one whose agent should answer, with --suite"
        )
