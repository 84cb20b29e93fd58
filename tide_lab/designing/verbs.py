"""The verbs for designing a suite's scenarios."""

from typing import TYPE_CHECKING

from tide_lab.suites.verbs import Verbs

if TYPE_CHECKING:
    from tide_lab.designing.design import Design


class DesigningVerbs(Verbs):
    def design(self, suite: str) -> "Design":
        """The suite's questions on its grid. It shows itself; `.gaps`, `.draft()` and `.review()` go on from there."""
        from tide_lab.designing.design import Design

        return Design(self.suite(suite))
