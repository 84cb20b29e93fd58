"""Judging by batch. A batch is written down as it is sent, so the same command takes up the wait again."""

import time
from collections.abc import Callable

from tide_lab.judging.judge import Judge, NoVerdict, Shown
from tide_lab.judging.queue import Cases, Tally
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import LIMIT_OPTIONS, Reply, Request
from tide_lab.progress import progress
from tide_lab.records import files
from tide_lab.records.verdict import SentBatch, VerdictStore

# Well inside the API's 100,000 requests and 256 MB, even where every character is escaped.
_MOST_REQUESTS, _MOST_CHARACTERS = 10_000, 20_000_000


def takes_batches(judge: Judge) -> bool:
    return judge.identity.model.startswith("anthropic:")


def ask_by_batch(judge: Judge, cases: Cases, store: VerdictStore, asking: int, tally: Tally) -> None:
    lock = store.folder / "batches" / f"{judge.identity.fingerprint}.lock"
    held = files.held(lock, "another process is waiting for this judge's batch")
    with held, progress(f"judge {judge.identity.name}, by batch", len(cases)) as advance:
        batching = _Batching(judge, cases, store, asking, tally, advance)
        try:
            batching.run()
        except FailedAttempt as failed:
            waiting = store.batches(judge.identity.fingerprint)
            if failed.cause in ("setup", "rejected"):
                cure = (
                    f"; to give up the batch {waiting[0].id}, delete {store.batch_file(waiting[0])}"
                    if waiting
                    else ""
                )
                raise ModelError("setup", f"{judge.identity.model}: {failed}{cure}") from None
            kept = "; the batch is kept, and the same command collects it" if waiting else ""
            tally.reasons[f"the Batches API gave no reply ({failed}){kept}"] += len(batching.todo)


class _Batching:
    def __init__(
        self,
        judge: Judge,
        cases: Cases,
        store: VerdictStore,
        asking: int,
        tally: Tally,
        advance: Callable[[int, float], None],
    ) -> None:
        from tide_lab.models.anthropic_batches import Batches

        self.judge, self.store, self.asking, self.tally, self.advance = judge, store, asking, tally, advance
        self.todo: dict[str, Callable[[], Shown]] = {}
        for content, read in cases.items():
            try:
                judge.prepare(read())
                self.todo[content] = lambda read=read: judge.prepare(read())  # type: ignore[misc]
            except NoVerdict as error:
                tally.reasons[str(error)] += 1
        self.budget = judge.meter.budget
        self.api = Batches(judge.identity.model, judge.meter)
        self.unreadable: dict[str, Reply] = {}  # the first reply, where it held no verdict

    def run(self) -> None:
        """The cap must hold the most that a batch could cost. What a batch leaves over pays for the next."""
        for batch in self.store.batches(self.judge.identity.fingerprint):
            earlier = self.store.folder / "spend" / batch.ledger if batch.ledger else None
            self.budget.take_over(batch.reservation, batch.reserved_usd, earlier)
            batch.ledger = self.budget.ledger.name if self.budget.ledger else None
            files.write(self.store.batch_file(batch), batch)
            self._collect(batch)
        while self.todo:
            sent = self._send()
            if sent is None:
                self.tally.reasons[f"the cost cap of ${self.budget.cap:g} was reached"] += len(self.todo)
                return
            self._collect(sent)

    def _send(self) -> SentBatch | None:
        judge = self.judge
        given = judge.meter.config(judge.identity.model).options
        options = {key: value for key, value in given.items() if key not in LIMIT_OPTIONS}
        requests: dict[str, Request] = {}
        worst, size = 0.0, 0
        for content, read in self.todo.items():
            text, max_tokens = read().text, judge.room(self.unreadable.get(content))
            messages = [{"role": "user", "content": text}]
            request = Request(messages, judge.identity.brief, [], judge.schema, max_tokens, options=options)
            if worst + (cost := self.api.worst_cost(request)) <= self.budget.left or not cost:
                requests[content] = request
                worst, size = worst + cost, size + len(text) + len(request.system)
            if len(requests) >= _MOST_REQUESTS or size >= _MOST_CHARACTERS:
                break
        if not requests:
            return None
        reservation = self.budget.reserve(worst, 0)
        try:
            name = self.api.send(requests)
        except FailedAttempt as failed:
            self.budget.settle(reservation, None if failed.billable else 0)
            raise
        batch = SentBatch(
            id=name,
            judge=judge.identity.fingerprint,
            asking=self.asking,
            hashes=list(requests),
            reservation=reservation,
            reserved_usd=worst,
            ledger=self.budget.ledger.name if self.budget.ledger else None,
        )
        files.write(self.store.batch_file(batch), batch)
        return batch

    def _collect(self, batch: SentBatch) -> None:
        while not self.api.ended(batch.id):
            self.advance(0, self.budget.spent)
            time.sleep(self.judge.limits.batch_poll_seconds)
        results, before = self.api.results(batch.id), len(self.todo)
        for content in batch.hashes:
            reply = results.get(content, "the batch had no result for it")
            verdict, shown = None, self.todo[content]() if content in self.todo else None
            if isinstance(reply, Reply) and (
                verdict := self.judge.read(reply, content, batch.asking, reply.cost_usd, shown)
            ):
                self.store.add(verdict)
            if content not in self.todo or batch.asking != self.asking:
                continue  # an earlier command sent it
            if verdict:
                self.tally.judged += 1
            elif isinstance(reply, str):
                self.tally.reasons[reply] += 1
            elif content not in self.unreadable:
                self.unreadable[content] = reply
                continue
            else:
                self.tally.reasons[str(self.judge.unreadable(reply))] += 1
            del self.todo[content]
        replies = [reply for reply in results.values() if isinstance(reply, Reply)]
        self.budget.settle(batch.reservation, sum(reply.cost_usd or 0 for reply in replies))
        self.store.batch_file(batch).unlink()
        self.advance(before - len(self.todo), self.budget.spent)
