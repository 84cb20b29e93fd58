"""The verb that exports a notebook as a report."""

from pathlib import Path
from typing import Any

from tide_lab.records.run import Run
from tide_lab.reporting.report import make_report
from tide_lab.suites.verbs import Verbs


class ReportingVerbs(Verbs):
    def report(self, notebook: str, /, *, no_content: bool = False, **parameters: Any) -> Path:
        """Runs a notebook and exports it to `reports/` as one offline HTML file. Returns that file's path.

        Args:
            notebook: A notebook's name, such as "run_report", or its path.
            no_content: Write a second copy, without conversation text or amounts of money.
            **parameters: The notebook's parameters, such as `run="monday"`.
        """
        plain = {key: value.name if isinstance(value, Run) else value for key, value in parameters.items()}
        return make_report(self.path, notebook, plain, no_content)
