"""Several runs and their judging, under one cost cap."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tide_lab.judging.graders import Grader
from tide_lab.judging.queue import Tally
from tide_lab.records.run import Run

if TYPE_CHECKING:
    from tide_lab.failures.verbs import FailureVerbs
    from tide_lab.studies.verbs import StudyingVerbs


class RunSeries:
    """Each step may spend what the steps before it have left of `max_cost`."""

    def __init__(
        self, lab: "StudyingVerbs | FailureVerbs", max_cost: float, concurrency: int | None = None
    ) -> None:
        self.lab, self.max_cost, self.concurrency = lab, max_cost, concurrency
        self.reused = 0.0  # what the runs that were already there had cost
        self._spent = 0.0

    @property
    def spent(self) -> float:
        return self._spent

    @property
    def left(self) -> float:
        return max(self.max_cost - self.spent, 0)

    def run(self, start: Callable[..., Run], source: Run | str, name: str, **options: Any) -> Run:
        """Calls `start`, which is `Lab.run` or `Lab.replay`. A run that has this name already is resumed instead."""
        earlier = 0.0
        if self.lab.workspace.run_folder(name).exists():
            earlier = self.lab.runs[name].cost_usd or 0
            run = self.lab.resume(name, max_cost=earlier + self.left, concurrency=self.concurrency)
        else:
            run = start(source, name=name, max_cost=self.left, concurrency=self.concurrency, **options)
        self.reused += earlier
        self._spent += (run.cost_usd or 0) - earlier
        return run

    def extend(self, run: Run, repeats: dict[str, int]) -> None:
        """Asks these scenarios of the run again, until each has so many repeats."""
        with run.folder.locked():
            info = run.info
            plan = info.plan or {}
            info.plan = plan | {name: sorted({*plan.get(name, ()), *range(n)}) for name, n in repeats.items()}
            run.folder.write(info)
        earlier = run.cost_usd or 0
        self.lab.resume(run, max_cost=earlier + self.left, concurrency=self.concurrency)
        self._spent += (run.cost_usd or 0) - earlier

    def grade(self, runs: Sequence[Run], grader: Grader, **options: Any) -> Tally:
        """Has the runs judged together, blind, if this grader needs a model. Stored verdicts are free."""
        if not grader.asks_a_model:
            return Tally()
        tally = self.lab.judge(
            runs, judge=grader.judge, max_cost=self.left, concurrency=self.concurrency, **options
        ).tally
        self._spent += tally.cost_usd
        return tally
