"""Whether a blind labeller may read the agent's system prompt: only where it cannot tell them which run this is."""

from functools import cached_property
from itertools import pairwise

from tide_lab.records.run import Run, Runs
from tide_lab.records.trace import Trace


class Policy:
    """For the traces of one label set. `together` names the runs that the set mixes."""

    def __init__(self, run: Run, together: set[str]) -> None:
        self._run = run
        self._together = {name.partition("@")[0] for name in together}

    @cached_property
    def _runs(self) -> list[tuple[Run, bool, dict[str, int]]]:
        """Each run, whether it is known to be of the same agent, and a repeat of each of its scenarios."""
        suite = self._run.info.suite
        return [
            (
                run,
                name in self._together or (suite is not None and run.info.suite == suite),
                dict(list(run.rows)),
            )
            for name, run in Runs(self._run.workspace).items()
            if run.rows
        ]

    def may_show(self, run: Run, trace: Trace) -> bool:
        """Not if another run of this agent has another prompt.

        Outside a suite, a run is of this agent if it has the same question or most of the same prompt.
        """
        for other, same_agent, repeats in self._runs if trace.system else ():
            if other.folder.name == run.folder.name:
                continue
            scenario = trace.scenario if trace.scenario in repeats else next(iter(repeats))
            theirs = other.trace(scenario, repeats[scenario])
            if theirs.system != trace.system and (
                same_agent or theirs.question == trace.question or _alike(theirs.system, trace.system)
            ):
                return False
        return True


def _alike(one: str, other: str) -> bool:
    first, second = ({*pairwise(words)} for words in (one.split(), other.split()))
    return 2 * len(first & second) > min(len(first), len(second))
