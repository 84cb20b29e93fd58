"""The `Lab` methods that decide what the nightly job replays, and read what it found."""

from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.nightly.records import Night, NightStore
from tide_lab.records import files
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo
from tide_lab.studies.verbs import StudyingVerbs
from tide_lab.suites.suite import Suite

if TYPE_CHECKING:
    from tide_lab.studies.comparison import Comparison


class NightVerbs(StudyingVerbs):
    def pin(self, run: Run | str, *, suite: str | None = None) -> Suite:
        """Makes a run the baseline, and replays it several times under today's code as the standard.

        It spends up to `[nightly] max_cost`, and has git stop ignoring both runs, which a fresh clone needs.

        Args:
            run: A complete run, or its name.
            suite: The suite to pin it in, if not the run's own.
        """
        from tide_lab.nightly.pinning import pin

        pinned = self._open(run)
        owner = self._suite_of(pinned, suite)
        pin(self, owner, pinned)
        return self.suite(owner.name)

    def replay_baseline(self, suite: str | None = None, *, name: str | None = None) -> "Comparison":
        """Replays the baseline once under today's code and settings, and compares that with the standard.

        Both are judged, under `[nightly] max_cost`. Where the standard is missing, the pinned run serves.

        Args:
            suite: By default, the only one with a baseline.
            name: A name for the new run.
        """
        from tide_lab.nightly.steps import Steps

        steps = Steps(self, self.nightly_suite(suite))
        pinned, name = steps.pinned(), name or self._dated(steps.suite.name)
        self.workspace.run_folder(name).claim()  # an earlier run of this name says nothing of today's code
        before, after = steps.standard() or pinned, steps.replay(pinned.name, name, 1)
        return self.compare(before, after, grader=steps.score([after, before]).name)

    def promote(
        self,
        run: Run | str,
        scenario: str,
        *,
        repeat: int | None = None,
        name: str | None = None,
        suite: str | None = None,
    ) -> str:
        """Adds a trace, with its recording, to what is replayed every night. Gives its new scenario id.

        Args:
            run: The run that has the trace, or its name.
            scenario: The trace's scenario id.
            repeat: Which repeat; by default the first.
            name: A name for the new scenario, which is called `promoted-NAME`.
            suite: The suite to add it to, if not the run's own.
        """
        source = self._open(run)
        owner, trace = self._suite_of(source, suite), source.trace(scenario, repeat)
        if unmarked := [call.name for call in trace.tool_calls if not call.marked]:
            raise TideError(f"'{scenario}' cannot be replayed, since its tool {unmarked[0]} has no @tl.tool")
        new_id = f"promoted-{name or trace.scenario}"
        folder = self.workspace.run_folder(f"{owner.name}-promoted")
        with folder.locked():
            if any(other.scenario == new_id for other in folder.traces()):
                raise TideError(f"'{new_id}' is already replayed every night; give another --name")
            if not folder.exists():
                folder.write(
                    RunInfo(name=folder.name, kind="import", suite=owner.name, source="promoted traces")
                )
            files.append(
                folder.traces_file,
                [trace.model_copy(update={"scenario": new_id, "repeat": 0, "reward": None})],
            )
        return new_id

    def promoted(self, suite: str) -> Run | None:
        """The run that holds a suite's promoted traces, if there are any.

        Args:
            suite: The suite's name.
        """
        return self.runs.get(f"{suite}-promoted")

    def nights(self, suite: str | None = None) -> list[Night]:
        """What the nightly job has found, oldest first.

        Args:
            suite: By default, the only one with a baseline.
        """
        return NightStore(self.path / "runs", suite or self.nightly_suite().name).all()

    def nightly_suite(self, name: str | None = None) -> Suite:
        """The suite that the nightly job would run.

        Args:
            name: By default, the only one with a baseline.
        """
        suites = [self.suite(other) for other in ([name] if name else self.workspace.suite_names())]
        pinned = [suite for suite in suites if suite.config.nightly.baseline]
        if not pinned:
            raise TideError("there is no baseline to replay; pin a run with `tide-lab baseline RUN`")
        if len(pinned) > 1:
            raise TideError(f"name the suite: one of {', '.join(suite.name for suite in pinned)}")
        return pinned[0]
