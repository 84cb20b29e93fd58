"""The verbs that bring other tools' traces in, and send runs out."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.progress import counted
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.storing import store_run
from tide_lab.records.trace import Trace
from tide_lab.suites.verbs import Verbs

if TYPE_CHECKING:
    import pandas as pd


class ExchangeVerbs(Verbs):
    def import_traces(
        self,
        path: "str | Path | pd.DataFrame | Iterable[Trace]",
        *,
        name: str | None = None,
        suite: str | None = None,
        score: str | None = None,
    ) -> Run:
        """Imports another tool's traces as a run, with personal data masked. The format is detected.

        It prints the first conversation in brief, so that you can see that the file was read as you meant.

        Args:
            path: A file, a folder of files, a DataFrame or a list of traces.
            name: The new run's name. By default, `import` and the date.
            suite: The suite whose field map, masking and checks apply.
            score: Which of the file's scores, or which column, is the grade.
        """
        from tide_lab.exchange.importing import read_traces

        folder = self.workspace.run_folder(name or self._dated("import"))
        imported = read_traces(path, self.suite(suite) if suite else None, score)

        def describe() -> RunInfo:
            return RunInfo(
                name=folder.name, kind="import", suite=suite, source=imported.format, notes=imported.notes
            )

        store_run(folder, counted("import", imported), describe)
        if imported.preview:
            print(imported.preview)
        return self.runs[folder.name]

    def export(
        self,
        run: Run | str,
        format: str | None = None,
        path: str | Path | None = None,
        *,
        grader: str | None = None,
    ) -> Path:
        """Writes a run in another format, and returns the path.

        Args:
            run: The run, or its name.
            format: `otlp`, `atif`, `csv`, `tsv`, `xlsx` or `parquet`. A table's may be left to the path's suffix.
            path: Where to write it. By default, in `reports/`.
            grader: Whose grades a table shows. By default, the run's own grader's.
        """
        from tide_lab.exchange import exporting
        from tide_lab.exchange.tables import write_table

        opened, kind = self._open(run), exporting.format_of(format, Path(path) if path else None)
        if not opened.rows:
            raise TideError(f"the run '{opened.name}' has no traces to export; resume it first")
        if grader and kind not in exporting.TABLES:
            raise TideError(f"{kind} holds traces and no grades; leave --grader out, or export a table")
        target = Path(path) if path else self.path / "reports" / (opened.name + exporting.ENDINGS[kind])
        if kind in exporting.TABLES:
            return write_table(target, _table(opened, grader))
        project = opened.suite.config.export.project if opened.suite else "tide-lab"
        traces = counted("export", opened.traces(), len(opened.rows))
        exporting.write_traces(target, kind, traces, opened.name, project)
        return target


def _table(run: Run, grader: str | None) -> "pd.DataFrame":
    """The run's table, with two more columns: `stand_in` and `conversation`."""
    from tide_lab.exchange.transcript import transcript

    table = run.table_by(grader)
    added = {
        "stand_in": [row.stand_in for row in run.rows.values()],
        "conversation": [transcript(trace, outputs=False) for trace in run.traces()],
    }
    return table.rename(columns={name: f"{name}_dimension" for name in added}).assign(**added)
