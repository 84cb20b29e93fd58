"""A run as users hold it: its traces, and their grades."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from tide_lab.errors import TideError, suggest
from tide_lab.records import files
from tide_lab.records.rows import Row, read_rows
from tide_lab.records.run_folder import Key, RunInfo
from tide_lab.records.spend import total_spent
from tide_lab.records.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

    from tide_lab.checking.checker import Checker
    from tide_lab.judging.graders import Grade, Grader
    from tide_lab.judging.summary import Summary
    from tide_lab.suites.suite import Suite
    from tide_lab.suites.workspace import Workspace

STAND_IN = "The answers came from an offline stand-in, not a model."
_COLUMNS = (
    "question",
    "answer",
    "replay",
    "turns",
    "tool_calls",
    "input_tokens",
    "output_tokens",
    "cost_usd",
)


class Run:
    """A stored run: its traces and their grades. `lab.runs[name]` opens one.

    It reads from disk on each use, so it sees a resume or a judging that came after it was opened.

    Args:
        workspace: The workspace that holds it.
        name: The run's name. `NAME@2` is repeat 2 of the run NAME, alone.
    """

    def __init__(self, workspace: "Workspace", name: str) -> None:
        stored_name, at, repeat = name.partition("@")
        if at and not repeat.isdecimal():
            raise TideError(f"'{name}' is not a run; write NAME, or NAME@0 for one repeat of it")
        self.workspace = workspace
        self.name = name
        self.folder = workspace.existing_run(stored_name)
        self.only_repeat = int(repeat) if at else None
        self._rows: dict[Key, Row] = {}
        self._rows_of: tuple[int, int] | None = None
        if at and not self.rows and not self.planned:
            raise TideError(f"the run '{stored_name}' has no repeat {repeat}; repeats are numbered from 0")

    @property
    def info(self) -> RunInfo:
        """How the run was made: its suite, model, settings, commit and plan."""
        return self.folder.read()

    @property
    def suite(self) -> "Suite | None":
        """As it is today. A run still opens where its suite is gone."""
        name = self.info.suite
        return self.workspace.suite(name) if name and name in self.workspace.suite_names() else None

    @property
    def planned(self) -> list[Key]:
        """Each (scenario, repeat) that was to be run."""
        return [key for key in self.info.planned if self.only_repeat in (None, key[1])]

    @property
    def rows(self) -> dict[Key, Row]:
        """A short record of each trace, by (scenario, repeat), in the order of the plan or of the imported file."""
        path = self.folder.traces_file
        state = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
        if state != self._rows_of:
            place = {name: index for index, name in enumerate(self.info.plan or {})}
            rows = [row for row in read_rows(path) if self.only_repeat in (None, row.repeat)]
            rows.sort(key=lambda row: (place.setdefault(row.scenario, len(place)), row.repeat))
            self._rows, self._rows_of = {(row.scenario, row.repeat): row for row in rows}, state
        return self._rows

    @property
    def missing(self) -> list[Key]:
        """Each planned (scenario, repeat) that has no trace yet."""
        rows = self.rows
        return [key for key in self.planned if key not in rows]

    @property
    def status(self) -> str:
        """Whether every planned trace has finished: "complete" or "incomplete". It says nothing of grading."""
        return "incomplete" if self.missing else "complete"

    @property
    def cost_usd(self) -> float | None:
        """All that was spent, on unfinished attempts too. None where no model call, or no cost, was seen."""
        if self.info.stopped and self.info.stopped.unmetered:
            return None
        if self.info.plan is not None and self.only_repeat is None:
            spent, rows = total_spent(self.folder.spend_file), self.rows.values()
            seen = spent or not rows or any(row.models or row.cost_usd is not None for row in rows)
            return spent if seen else None
        costs = [row.cost_usd for row in self.rows.values() if row.cost_usd is not None]
        return sum(costs) if costs else None

    @property
    def models(self) -> list[str]:
        """The models that the agent called."""
        return sorted({model for row in self.rows.values() for model in row.models})

    @property
    def stand_in(self) -> bool:
        """Whether any answer came from an offline stand-in."""
        return any(row.stand_in for row in self.rows.values())

    @property
    def notes(self) -> list[str]:
        """What must be said wherever the run is shown."""
        from tide_lab.judging.crashes import Crashes

        crashes = Crashes.of(self.rows.values()).sentence
        said = [crashes, STAND_IN if self.stand_in else "", self.model_unseen]
        return [*filter(None, said), *self.info.notes]

    @property
    def model_unseen(self) -> str:
        """A warning if the run names a model, and the agent answered with no call that was seen; otherwise empty."""
        info = self.info
        if (
            info.kind == "import"
            or not info.model
            or self.models
            or all(row.fault for row in self.rows.values())
        ):
            return ""
        return (
            f"No model call of the agent was seen, so the answers may not be from the model '{info.model}'."
        )

    def traces(self) -> Iterator[Trace]:
        """Every trace, read one at a time."""
        return (files.read_line(Trace, self.folder.traces_file, row.offset) for row in self.rows.values())

    def trace(self, scenario: str | int, repeat: int | None = None) -> Trace:
        """One trace.

        Args:
            scenario: Its scenario id.
            repeat: Which repeat; by default the first.
        """
        rows = self.rows
        key = (str(scenario), (self.only_repeat or 0) if repeat is None else repeat)
        if key not in rows:
            names = list(dict.fromkeys(name for name, _ in rows))
            cure = f"it has no repeat {key[1]}" if key[0] in names else suggest(key[0], names)
            raise TideError(f"the run '{self.name}' has no trace of '{scenario}'; {cure}")
        trace = files.read_line(Trace, self.folder.traces_file, rows[key].offset)
        trace._run = self
        return trace

    def figures(self, checker: "Checker") -> "pd.DataFrame":
        """A row for each money figure in the answers. `Lab.figures` calls this with the suite's checks.

        Args:
            checker: The checks that find and ground the figures.
        """
        import pandas as pd

        rows = (
            {"scenario": trace.scenario, "repeat": trace.repeat, **asdict(figure)}
            for trace in self.traces()
            for figure in checker.figures(trace)
        )
        return pd.DataFrame(
            rows, columns=["scenario", "repeat", "text", "value", "grounded", "derivation", "turn"]
        )

    def grader(self, name: str | None = None) -> "Grader":
        """The grader that `name` picks, as `--grader` takes it. By default: imported rewards, else the suite's.

        Args:
            name: Such as "judge", "judge:NAME", "labels" or "checks".
        """
        from tide_lab.judging.graders import grader_of

        return grader_of(self, name)

    def grades(self, grader: "Grader") -> "dict[Key, Grade]":
        """Each trace's grade, by (scenario, repeat).

        Args:
            grader: As `Run.grader` gives it.
        """
        return {key: grader.grade(row) for key, row in self.rows.items()}

    def summary(self, grader: str | None = None) -> "Summary":
        """The pass rate with its count, interval and grader, or why there is none.

        Args:
            grader: As `--grader` takes it; by default, the run's own.
        """
        from tide_lab.judging.summary import summarise

        chosen = self.grader(grader)
        return summarise(self, chosen, self.grades(chosen))

    def failed(self) -> set[str]:
        """The scenarios that fell short in any repeat."""
        if (summary := self.summary()).pass_rate is None:
            raise TideError(f"the failures of '{self.name}' are not known. {summary.finding}")
        grades = self.grades(self.grader())
        return {name for (name, _), grade in grades.items() if grade.score and grade.score.high < 1}

    @property
    def table(self) -> "pd.DataFrame":
        """A row a trace, under the run's default grader."""
        return self.table_by(None)

    def table_by(self, grader: str | None) -> "pd.DataFrame":
        """A row for each trace, under another grader.

        Args:
            grader: As `--grader` takes it.
        """
        import pandas as pd

        chosen, rows = self.grader(grader), self.rows.values()
        grades = list(self.grades(chosen).values())
        scores = pd.array([grade.score and grade.score.point for grade in grades], dtype="Float64")
        table = pd.DataFrame(
            {
                "scenario": [row.scenario for row in rows],
                "repeat": [row.repeat for row in rows],
                "passed": scores == 1,
                "score": scores,
                "critique": [grade.note for grade in grades],
                **{
                    column: [getattr(row, column) for row in rows]
                    for column in (*_COLUMNS, "seconds", "hash")
                },
                "fault": [row.fault and row.fault.kind for row in rows],
                "grader": str(chosen),
                **{
                    f"score_{end}": pd.array(
                        [g.score and getattr(g.score, end) for g in grades], dtype="Float64"
                    )
                    for end in ("low", "high")
                },
            }
        )
        if any(grade.level is not None for grade in grades):
            table["level"] = pd.array([grade.level for grade in grades], dtype="Int64")
        return with_dimensions(table, [row.dimensions for row in rows])

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        from tide_lab.display.page import run_headline

        return run_headline(self.summary())._repr_html_()


class Runs(Mapping[str, Run]):
    """A workspace's runs, by name."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace

    def __getitem__(self, name: str) -> Run:
        try:
            return Run(self._workspace, name)
        except TideError as error:
            raise NoSuchRun(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._workspace.run_names())

    def __len__(self) -> int:
        return len(self._workspace.run_names())

    def free_name(self, stem: str) -> str:
        """`stem`, or `stem-2` and so on where that is taken."""
        return self._workspace.free_run_name(stem)

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["name", "kind", "suite", "status", "traces", "cost_usd", "finding", "stand_in"]
        return pd.DataFrame([run.summary().as_json() for run in self.values()], columns=columns)

    def __repr__(self) -> str:
        return f"Runs({', '.join(self)})"


class NoSuchRun(TideError, KeyError):
    __str__ = TideError.__str__


def with_dimensions(table: "pd.DataFrame", dimensions: list[dict[str, str]]) -> "pd.DataFrame":
    """Adds a column for each dimension. One whose name is taken gets a suffix."""
    import pandas as pd

    return table.join(
        pd.DataFrame(dimensions).rename(columns=lambda name: f"{name}_dimension" if name in table else name)
    )
