"""Judges several runs as one shuffled pile, asking only about content that has no verdict yet."""

import random
import warnings
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.judging.batched import ask_by_batch, takes_batches
from tide_lab.judging.judge import Judge, Unreadable
from tide_lab.judging.queue import Cases, Tally, stored_trace
from tide_lab.models.failures import ModelError
from tide_lab.models.threads import spawn
from tide_lab.progress import progress
from tide_lab.records import files
from tide_lab.records.base import digest
from tide_lab.records.run_folder import RunFolder
from tide_lab.records.trace import Trace
from tide_lab.records.verdict import Judging, Verdict, VerdictStore
from tide_lab.running.cluster.client import Cluster, WorkerContext, at_once, spread

_OUTAGES_IN_A_ROW = 5


@dataclass(frozen=True)
class JudgingOptions:
    """How the asking is done. None of it is part of a judge's identity."""

    concurrency: int | None = None
    batch: bool = False
    asking: int = 0  # 1 is a second asking, whose verdicts are kept apart and grade nothing
    scheduler: object = None

    def __post_init__(self) -> None:
        if self.asking < 0:
            raise TideError(f"the asking is {self.asking}; give 0 for the first, or 1 for a second")


def judge_runs(judge: Judge, runs: list[RunFolder], store: VerdictStore, manner: JudgingOptions) -> Tally:
    with ExitStack() as locks:  # a second process would pay for the same verdicts
        for name, run in sorted({run.name: run for run in runs}.items()):
            lock = run.path / f"judging-{judge.identity.fingerprint}.lock"
            locks.enter_context(files.held(lock, f"another process is judging the run '{name}'"))
        return _judge_runs(judge, runs, store, manner)


def _judge_runs(judge: Judge, runs: list[RunFolder], store: VerdictStore, manner: JudgingOptions) -> Tally:
    fingerprint = judge.identity.fingerprint
    cases: Cases = {}
    hashes: dict[str, set[str]] = {run.name: set() for run in runs}
    for run in runs:
        for offset, trace in files.read_lines_at(Trace, run.traces_file):
            if trace.fault is None:  # a fault decides the outcome by itself
                content = trace.hash
                hashes[run.name].add(content)
                cases.setdefault(content, stored_trace(run.traces_file, offset))
    try:
        return ask_all([judge], cases, store, manner)
    finally:
        # A judging that got nowhere, as with a bad key, leaves a run with the judge that it had.
        known = store.verdicts(fingerprint).keys()
        for run in () if manner.asking else runs:
            if (hashes[run.name] & known or not hashes[run.name]) and store.identity(fingerprint):
                _appoint(run, judge)


def ask_all(judges: list[Judge], cases: Cases, store: VerdictStore, manner: JudgingOptions) -> Tally:
    """Asks each judge about each case that it has not seen. The judges share one meter."""
    judges[0].limits.at_once(manner.concurrency)  # refused before anything is written
    if manner.batch and not any(map(takes_batches, judges)):
        raise TideError(
            f"--batch needs an anthropic: model, and the judge is {judges[0].identity.model}; leave it out"
        )
    pile = [
        (judge, content)
        for judge in judges
        for content in sorted(cases.keys() - store.verdicts(judge.identity.fingerprint, manner.asking).keys())
    ]
    random.Random(judges[0].identity.fingerprint).shuffle(pile)
    tally, wanted = Tally(cached=len(cases) * len(judges) - len(pile)), len(pile)
    for judge in {judge for judge, _ in pile}:
        judge.model.check_price()
    for judge in judges:
        store.register(judge.identity)
    batched = [judge for judge in judges if manner.batch and takes_batches(judge)]
    for judge in judges:
        if judge in batched:
            own = {content: cases[content] for asked, content in pile if asked is judge}
            ask_by_batch(judge, own, store, manner.asking, tally)
        elif store.batches(judge.identity.fingerprint):
            waiting = f"a batch of the judge '{judge.identity.name}' is waiting; collect it with --batch"
            warnings.warn(waiting, TideWarning, stacklevel=2)
    pile = [(judge, content) for judge, content in pile if judge not in batched]
    with spread(manner.scheduler if pile else None, judges[0].suite, judges[0].meter) as cluster:
        concurrency = at_once(judges[0].limits, manner.concurrency, cluster)
        try:
            _ask_now(pile, cases, store, concurrency, manner.asking, tally, cluster)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The verdicts so far are kept; judge again to get the rest") from None
    tally.unscored, tally.cost_usd = wanted - tally.judged, judges[0].meter.budget.spent
    return tally


def _ask_now(
    pile: list[tuple[Judge, str]],
    cases: Cases,
    store: VerdictStore,
    concurrency: int,
    asking: int,
    tally: Tally,
    cluster: Cluster | None,
) -> None:
    def ask(judge: Judge, content: str) -> None:
        question = (content, cases[content](), asking)
        store.add(cluster.call(_ask_there, judge.recipe, question) if cluster else judge.ask(*question))

    if not pile:
        return
    first = pile[0][0]
    under_way: set[Future[None]] = set()
    outages = 0
    with progress(f"judge {first.identity.name}", len(pile)) as advance:
        while pile or under_way:
            while pile and len(under_way) < concurrency:
                under_way.add(spawn(partial(ask, *pile.pop())))
            done, under_way = wait(under_way, return_when=FIRST_COMPLETED)
            for future in done:
                try:
                    future.result()
                    tally.judged, outages = tally.judged + 1, 0
                except Unreadable as error:
                    tally.reasons[str(error)] += 1
                except ModelError as error:
                    kind = error.fault.kind
                    if kind == "setup":
                        raise
                    outages += kind == "outage"
                    if kind == "cap" or outages >= _OUTAGES_IN_A_ROW:
                        pile = []
                    tally.reasons[str(error).partition(": ")[0] if kind == "cap" else str(error)] += 1
            advance(len(done), first.meter.budget.spent)


def _ask_there(site: WorkerContext, recipe: dict[str, Any], question: tuple[str, str, int]) -> Verdict:
    key = digest(recipe)
    judge: Judge = site.kept.get(key) or site.kept.setdefault(
        key, Judge(site.suite, meter=site.meter, **recipe)
    )
    return judge.ask(*question)


def _appoint(run: RunFolder, judge: Judge) -> None:
    name, fingerprint = judge.identity.name, judge.identity.fingerprint
    lender = judge.suite.name if judge.suite and judge.suite.name != run.read().suite else None
    earlier = [(x.judge, x.suite) for x in files.read_lines(Judging, run.judgings_file) if x.name == name]
    if earlier[-1:] != [(fingerprint, lender)]:
        files.append_shared(run.judgings_file, [Judging(name=name, judge=fingerprint, suite=lender)])
