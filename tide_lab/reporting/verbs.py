"""The verb that exports a notebook as a report."""

from pathlib import Path
from typing import Any

from tide_lab.records.run import Run
from tide_lab.reporting.report import make_report
from tide_lab.suites.verbs import Verbs


class ReportingVerbs(Verbs):
    def report(self, notebook: str, /, *, no_content: bool = False, **parameters: Any) -> Path:
        """Runs a notebook with these parameters, and returns the path of its page.

        `no_content` leaves out conversation text and amounts.
        """
        plain = {key: value.name if isinstance(value, Run) else value for key, value in parameters.items()}
        return make_report(self.path, notebook, plain, no_content)
