"""The verbs of the code checks."""

from typing import TYPE_CHECKING

from tide_lab.checking.checker import Checker
from tide_lab.checking.table import COLUMNS, check_rows
from tide_lab.records.run import Run
from tide_lab.suites.verbs import Verbs

if TYPE_CHECKING:
    import pandas as pd


class CheckingVerbs(Verbs):
    def check(self, run: Run | str, *, suite: str | None = None, everything: bool = False) -> "pd.DataFrame":
        """Runs the code checks, and returns a row for each trace and check. It calls no model.

        Args:
            run: The run, or its name.
            suite: Use this suite's checks, in place of those of the run's own suite.
            everything: Also run the checks that are off by default.
        """
        import pandas as pd

        opened = self._open(run)
        rows = check_rows(
            opened.traces(), self.suite(suite) if suite else opened.suite, everything, self.scheduler
        )
        return pd.DataFrame(rows, columns=COLUMNS)

    def checker(self, run: Run | str, *, suite: str | None = None, everything: bool = False) -> Checker:
        """The checks that apply to a run. Its `check(trace)` runs them on one trace.

        Args:
            run: The run, or its name.
            suite: Use this suite's checks, in place of those of the run's own suite.
            everything: Also run the checks that are off by default.
        """
        return Checker(self.suite(suite) if suite else self._open(run).suite, everything)

    def figures(self, run: Run | str, *, suite: str | None = None) -> "pd.DataFrame":
        """A row for each money figure that the agent said, with where it came from.

        Args:
            run: The run, or its name.
            suite: Use this suite's checks, in place of those of the run's own suite.
        """
        return self._open(run).figures(self.checker(run, suite=suite))
