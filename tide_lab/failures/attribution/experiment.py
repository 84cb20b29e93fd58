"""Finds by experiment which change of setting made each scenario flip. It sees only scores."""

from collections.abc import Collection
from itertools import combinations
from statistics import fmean
from typing import Literal, Protocol

from tide_lab.failures.attribution.records import Finding, Flip, Trial
from tide_lab.stats.paired import ALPHA
from tide_lab.stats.trials import p_higher

Changed = tuple[str, ...]
How = Literal["replay", "live"]
Scores = dict[str, list[float]]  # by scenario; one that did not replay cleanly is absent
FEWEST_REPEATS = 4  # with fewer, all passes against all fails could be luck
_LOOKS = 2  # a scenario that is still in doubt is asked again, so each look gets half of ALPHA
_ALIKE = 0.2  # two sides whose means are no further apart are taken to be the same


class Ask(Protocol):
    def __call__(self, changed: Changed, how: How, scenarios: list[str], look: int) -> tuple[str, Scores]:
        """Asks the earlier system, with these settings changed. Returns the run's name and its scores."""


class Experiment:
    """`flips` says "fixed" or "broken" of each scenario. Only `replayable` settings can be tried on a replay."""

    def __init__(
        self,
        flips: dict[str, Literal["fixed", "broken"]],
        settings: Collection[str],
        replayable: Collection[str],
        ask: Ask,
    ) -> None:
        self._settings, self._replayable, self._ask = tuple(settings), set(replayable), ask
        self.flips = {name: Flip(scenario=name, change=to, finding="noise") for name, to in flips.items()}
        self._asked: dict[tuple[Changed, How, int, str], tuple[str, list[float] | None]] = {}

    def run(self) -> list[Flip]:
        """The scores that selected the scenarios are not reused, since selection biases them."""
        real = []
        for name, whole in self._try(self._settings, list(self.flips) if self._settings else []).items():
            if self._clear(whole):
                real.append(name)
            elif self._lead(name, whole) > _ALIKE:
                self.flips[name].finding = "unclear"
        for size in (1, 2):
            for changed in combinations(self._settings, size) if size < len(self._settings) else ():
                self._try(changed, real)
            # Where a change is in doubt, the trial with all the changes gets its second batch too.
            doubtful = [n for n in real if self._settle(self.flips[n], size) and not self.flips[n].causes]
            for how in ("replay", "live"):
                wholes = {name: self.flips[name].trials[0] for name in doubtful}
                self._look({n: own for n, own in wholes.items() if own.how == how and len(own.runs) == 2}, 1)
            real = [name for name in real if not self._settle(self.flips[name], size)]
        for name in real:
            self.flips[name].finding = "several"
        return list(self.flips.values())

    def _settle(self, flip: Flip, size: int) -> bool:
        """A change is enough if it beats the control and is not clearly short of all the changes together."""
        tried, whole = [trial for trial in flip.trials if len(trial.changed) == size], flip.trials[0]
        possible = [trial for trial in tried if self._p(flip.scenario, trial.scores, whole.scores) > ALPHA]
        flip.causes = [trial.changed for trial in possible if self._clear(trial)]
        found: Finding = "two" if size == 2 else "one" if len(flip.causes) == 1 else "either"
        flip.finding = found if flip.causes else "unclear"
        return bool(possible)

    def _try(self, changed: Changed, scenarios: list[str]) -> dict[str, Trial]:
        """On a replay where that is valid, and live for whatever did not replay cleanly."""
        found: dict[str, Trial] = {}
        ways: list[How] = ["replay", "live"] if self._replayable >= set(changed) else ["live"]
        for how in ways:
            trials = {name: Trial(changed=list(changed), how=how) for name in scenarios if name not in found}
            unclean = self._look(trials, 0)
            again = {n: own for n, own in trials.items() if n not in unclean and self._in_doubt(n, own)}
            unclean |= self._look(again, 1)
            found |= {name: trial for name, trial in trials.items() if name not in unclean}
        for name, trial in found.items():
            self.flips[name].trials.append(trial)
        return found

    def _look(self, trials: dict[str, Trial], look: int) -> set[str]:
        """Adds a batch of scores to trials of one change. Returns the scenarios that did not replay cleanly."""
        unclean: set[str] = set()
        if not trials:
            return unclean
        any_ = next(iter(trials.values()))
        sides = (), tuple(any_.changed)
        for side in sides:
            self._fetch(side, any_.how, list(trials), look)
        for name, trial in trials.items():
            (first, control), (second, scores) = (self._asked[side, any_.how, look, name] for side in sides)
            if control is None or scores is None:
                unclean.add(name)
                continue
            trial.control += control
            trial.scores += scores
            trial.runs += [first, second]
            trial.p_value = self._p(name, trial.control, trial.scores)
        return unclean

    def _in_doubt(self, scenario: str, trial: Trial) -> bool:
        return not self._clear(trial) and self._lead(scenario, trial) > 0

    def _fetch(self, changed: Changed, how: How, scenarios: list[str], look: int) -> None:
        if wanted := [name for name in scenarios if (changed, how, look, name) not in self._asked]:
            run, scores = self._ask(changed, how, wanted, look)
            self._asked |= {(changed, how, look, name): (run, scores.get(name)) for name in wanted}

    def _p(self, scenario: str, old: list[float], new: list[float]) -> float:
        return p_higher(old, new) if self.flips[scenario].change == "fixed" else p_higher(new, old)

    def _lead(self, scenario: str, trial: Trial) -> float:
        moved = round(fmean(trial.scores) - fmean(trial.control), 9)
        return moved if self.flips[scenario].change == "fixed" else -moved

    @staticmethod
    def _clear(trial: Trial) -> bool:
        return trial.p_value <= ALPHA / _LOOKS
