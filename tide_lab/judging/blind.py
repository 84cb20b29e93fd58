"""Judges several runs shuffled together, asking only about content that has no verdict yet."""

import random
import re
import warnings
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.judging.batched import ask_by_batch, takes_batches
from tide_lab.judging.judge import Judge, NoVerdict
from tide_lab.judging.queue import Cases, Tally, stored_trace
from tide_lab.models.failures import ModelError
from tide_lab.models.threads import spawn
from tide_lab.progress import progress
from tide_lab.records import files
from tide_lab.records.base import digest
from tide_lab.records.run_folder import RunFolder
from tide_lab.records.trace import Trace, Usage
from tide_lab.records.verdict import Judging, Verdict, VerdictStore
from tide_lab.running.cluster.client import Cluster, WorkerContext, at_once, spread

_OUTAGES_IN_A_ROW = 5
_TOO_LONG = re.compile(r"too (long|large)|context[ _](length|window|size)", re.IGNORECASE)


@dataclass(frozen=True)
class JudgingOptions:
    """How the requests are sent. None of it is part of a judge's identity."""

    concurrency: int | None = None
    batch: bool = False
    asking: int = 0  # 1 is a second asking, whose verdicts are kept apart and grade nothing
    scheduler: object = None

    def __post_init__(self) -> None:
        if self.asking < 0:
            raise TideError(f"the asking is {self.asking}; give 0 for the first, or 1 for a second")


def judge_runs(judge: Judge, runs: list[RunFolder], store: VerdictStore, options: JudgingOptions) -> Tally:
    with ExitStack() as locks:  # a second process would pay for the same verdicts
        for name, run in sorted({run.name: run for run in runs}.items()):
            lock = run.path / f"judging-{judge.identity.fingerprint}.lock"
            locks.enter_context(files.held(lock, f"another process is judging the run '{name}'"))
        return _judge_runs(judge, runs, store, options)


def _judge_runs(judge: Judge, runs: list[RunFolder], store: VerdictStore, options: JudgingOptions) -> Tally:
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
        return ask_all([judge], cases, store, options)
    finally:
        # A judging that got nowhere, as with a bad key, leaves a run with the judge that it had.
        known = store.verdicts(fingerprint).keys()
        for run in () if options.asking else runs:
            if (hashes[run.name] & known or not hashes[run.name]) and store.identity(fingerprint):
                _record_judge(run, judge)


def ask_all(judges: list[Judge], cases: Cases, store: VerdictStore, options: JudgingOptions) -> Tally:
    """Asks each judge about each case that it has not seen. The judges share one meter."""
    judges[0].limits.at_once(options.concurrency)  # refused before anything is written
    if options.batch and not any(map(takes_batches, judges)):
        raise TideError(
            f"--batch needs an anthropic: model, and the judge is {judges[0].identity.model}; leave it out"
        )
    pending = [
        (judge, content)
        for judge in judges
        for content in sorted(
            cases.keys() - store.verdicts(judge.identity.fingerprint, options.asking).keys()
        )
    ]
    random.Random(judges[0].identity.fingerprint).shuffle(pending)
    tally, wanted = Tally(cached=len(cases) * len(judges) - len(pending)), len(pending)
    for judge in {judge for judge, _ in pending}:
        judge.model.check_price()
    for judge in judges:
        store.register(judge.identity)
    batched = [judge for judge in judges if options.batch and takes_batches(judge)]
    for judge in judges:
        if judge in batched:
            own = {content: cases[content] for asked, content in pending if asked is judge}
            ask_by_batch(judge, own, store, options.asking, tally)
        elif store.batches(judge.identity.fingerprint):
            waiting = f"a batch of the judge '{judge.identity.name}' is waiting; collect it with --batch"
            warnings.warn(waiting, TideWarning, stacklevel=2)
    pending = [(judge, content) for judge, content in pending if judge not in batched]
    with spread(options.scheduler if pending else None, judges[0].suite, judges[0].meter) as cluster:
        concurrency = at_once(judges[0].limits, options.concurrency, cluster)
        try:
            _ask_now(pending, cases, store, concurrency, options.asking, tally, cluster)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The verdicts so far are kept; judge again to get the rest") from None
    for judge in judges:
        verdicts = store.verdicts(judge.identity.fingerprint, options.asking)
        tally.shortened += sum(bool(verdicts[content].cut) for content in cases.keys() & verdicts.keys())
    tally.unscored, tally.cost_usd = wanted - tally.judged, judges[0].meter.budget.spent
    return tally


def _ask_now(
    pending: list[tuple[Judge, str]],
    cases: Cases,
    store: VerdictStore,
    concurrency: int,
    asking: int,
    tally: Tally,
    cluster: Cluster | None,
) -> None:
    def ask(judge: Judge, content: str) -> None:
        question = (content, cases[content](), asking)
        try:
            store.add(
                cluster.call(_ask_on_worker, judge.recipe, question) if cluster else judge.ask(*question)
            )
        except ModelError as error:
            raise _about_this_trace(error, judge, question[1]) or error from None

    if not pending:
        return
    first = pending[0][0]
    in_flight: set[Future[None]] = set()
    outages = 0
    with progress(f"judge {first.identity.name}", len(pending)) as advance:
        while pending or in_flight:
            while pending and len(in_flight) < concurrency:
                in_flight.add(spawn(partial(ask, *pending.pop())))
            done, in_flight = wait(in_flight, return_when=FIRST_COMPLETED)
            for future in done:
                try:
                    future.result()
                    tally.judged, outages = tally.judged + 1, 0
                except NoVerdict as error:
                    tally.reasons[str(error)] += 1
                except ModelError as error:
                    kind = error.fault.kind
                    if kind == "setup":
                        raise
                    outages += kind == "outage"
                    if kind == "cap" or outages >= _OUTAGES_IN_A_ROW:
                        pending = []
                    tally.reasons[str(error).partition(": ")[0] if kind == "cap" else str(error)] += 1
            advance(len(done), first.meter.budget.spent)


def _about_this_trace(error: ModelError, judge: Judge, text: str) -> NoVerdict | None:
    """Where the trace's length is the cause, the others can still be judged."""
    budget, cure = judge.meter.budget, "lower the judge's max_characters in suite.toml"
    if error.fault.kind == "exception" and _TOO_LONG.search(str(error)):
        return NoVerdict(f"the trace is too long for {judge.identity.model}; {cure}")
    if error.fault.kind != "cap" or not budget.cap or budget.spent > budget.cap / 2:
        return None
    usage = Usage(
        input_tokens=len(judge.prepare(text).text.encode(errors="replace"))
    )  # as the meter reserves
    if (judge.meter.cost(judge.identity.model, usage) or 0) < budget.cap / 2:
        return None
    return NoVerdict(
        f"the trace is so long that judging it might pass the cost cap of ${budget.cap:g}; raise --max-cost, or {cure}"
    )


def _ask_on_worker(worker: WorkerContext, recipe: dict[str, Any], question: tuple[str, str, int]) -> Verdict:
    key = digest(recipe)
    judge: Judge = worker.kept.get(key) or worker.kept.setdefault(
        key, Judge(worker.suite, meter=worker.meter, **recipe)
    )
    return judge.ask(*question)


def _record_judge(run: RunFolder, judge: Judge) -> None:
    name, fingerprint = judge.identity.name, judge.identity.fingerprint
    other_suite = judge.suite.name if judge.suite and judge.suite.name != run.read().suite else None
    earlier = [(x.judge, x.suite) for x in files.read_lines(Judging, run.judgings_file) if x.name == name]
    if earlier[-1:] != [(fingerprint, other_suite)]:
        files.append_shared(run.judgings_file, [Judging(name=name, judge=fingerprint, suite=other_suite)])
