"""One process's budget, reached from a Dask cluster's workers through the scheduler."""

import threading
import uuid
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, Queue

from tide_lab.models.budget import Budget
from tide_lab.models.failures import ModelError
from tide_lab.models.threads import spawn

_POLL_SECONDS = 0.5
_SLACK_SECONDS = 30  # beyond what a request may wait for money, before the budget server counts as lost
_OVER = "the work was stopped"


class BudgetServer:
    """Answers the workers' requests from the real budget."""

    def __init__(self, client: Client, budget: Budget) -> None:
        self.name = f"tide-lab-budget-{uuid.uuid4().hex}"
        self._client, self._budget = client, budget
        self._requests = Queue(self.name, client=client)
        self._held: dict[str, str] = {}  # the worker that holds each reservation
        self._closed = threading.Event()
        self._serving = [spawn(self._serve), spawn(self._settle_for_lost_workers)]

    def close(self) -> None:
        """What is still reserved may yet be spent, so it counts as spent."""
        self._closed.set()
        with suppress(Exception):  # the scheduler may be what went wrong
            if self._client.status == "running":
                self._requests.put(None)
                for loop in self._serving:
                    loop.result(_SLACK_SECONDS)
                self._requests.close()
        for call in list(self._held):
            self._settle(call, None)

    def _serve(self) -> None:
        while request := self._requests.get():
            spawn(partial(self._answer, *request))

    def _settle_for_lost_workers(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            held, alive = dict(self._held), self._client.nthreads()
            for call in (call for call, worker in held.items() if worker not in alive):
                self._settle(call, None)

    def _answer(
        self, reply_to: str, worker: str, call: str | None, usd: float | None, seconds: float
    ) -> None:
        answer: dict[str, Any]
        try:
            if call is None:
                call = self._budget.reserve(usd or 0, seconds)
                self._held[call] = worker
                if self._closed.is_set():  # it waited for money until after the end
                    self._settle(call, 0)
                    raise ModelError("interrupted", _OVER)
                answer = {"value": call}
            else:
                answer = {"value": self._settle(call, usd)}
        except ModelError as error:
            answer = {"kind": error.fault.kind, "detail": str(error)}
        replies = Queue(reply_to, client=self._client)
        replies.put(answer)
        replies.close()

    def _settle(self, call: str, usd: float | None) -> float:
        return self._budget.settle(call, usd) if self._held.pop(call, None) else 0


class SharedBudget(Budget):
    """A worker's view of the budget. With no answer from the `BudgetServer`, nothing is spent."""

    def __init__(self, client: Client, worker: str, name: str, cap: float | None) -> None:
        super().__init__(cap)
        self._client, self._worker = client, worker
        self._requests = Queue(name, client=client)
        self._closed = False

    def close(self) -> None:
        """Whatever is still running can spend no more."""
        self._closed = True
        self._requests.close()

    def reserve(self, usd: float, wait_seconds: float) -> str:
        return str(self._ask(None, usd, wait_seconds))

    def settle(self, call: str, usd: float | None) -> float:
        return float(self._ask(call, usd, 0))

    def _ask(self, call: str | None, usd: float | None, seconds: float) -> Any:
        if self._closed:
            raise ModelError("interrupted", _OVER)
        replies = Queue(client=self._client)
        try:
            self._requests.put([replies.name, self._worker, call, usd, seconds])
            answer = replies.get(timeout=seconds + _SLACK_SECONDS)
        except (TimeoutError, OSError):
            raise ModelError("interrupted", "the process that keeps the budget did not answer") from None
        finally:
            replies.close()
        if "kind" in answer:
            raise ModelError(answer["kind"], answer["detail"])
        return answer["value"]
