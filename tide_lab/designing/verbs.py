"""The verbs for designing a suite's scenarios."""

from typing import TYPE_CHECKING

from tide_lab.suites.verbs import Verbs

if TYPE_CHECKING:
    from tide_lab.designing.design import Design


class DesigningVerbs(Verbs):
    def design(self, suite: str) -> "Design":
        """A suite's questions, laid on its grid of dimensions. Go on with `.gaps`, `.draft()` and `.review()`.

        Args:
            suite: The suite's name.
        """
        from tide_lab.designing.design import Design

        return Design(self.suite(suite))
