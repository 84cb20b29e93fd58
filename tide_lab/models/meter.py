"""The meter: prices every model call, enforces the cost cap, and retries on outages and rate limits."""

import copy
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tide_lab.models import prices
from tide_lab.models.budget import Budget
from tide_lab.models.config import ModelConfig, Price, RetryPolicy
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import Reply
from tide_lab.models.observer import CallObserver
from tide_lab.models.stored_history import StoredHistory
from tide_lab.records.base import utc_now
from tide_lab.records.faults import Fault
from tide_lab.records.trace import ModelCall, Usage

_LONGEST_PAUSE = 20.0
_UNCONFIGURED = ModelConfig()
_TIGHT_CAP = Usage(output_tokens=250_000)  # a cap that one wave of long-thinking calls could pass


class Meter:
    def __init__(
        self,
        budget: Budget | None = None,
        retries: RetryPolicy | None = None,
        models: dict[str, ModelConfig] | None = None,
    ) -> None:
        self.budget = budget or Budget(None)
        self.retries = retries or RetryPolicy()
        self.fallback_price: Price | None = None  # for a model with no known price
        self._models = models or {}
        self._last_success = 0.0
        self._history = StoredHistory()
        self._first_calls: dict[str, threading.Event] = {}

    def __getstate__(self) -> dict[str, Any]:
        """So that it can be sent to a cluster's worker."""
        return vars(self) | {"_first_calls": {}}

    def config(self, name: str) -> ModelConfig:
        return self._models.get(name) or self._models.get(name.partition(":")[2]) or _UNCONFIGURED

    def cost(self, name: str, usage: Usage, billing: Mapping[str, Any] | None = None) -> float | None:
        """An unknown price is refused under a cap: read as $0, it would be a cap that never fires."""
        usd = prices.cost(name, usage, self.config(name).price, billing)
        if usd is None and self.fallback_price:
            usd = prices.cost(name, usage, self.fallback_price, billing)
        if usd is None and self.budget.cap is not None:
            raise ModelError(
                "setup",
                f"no price is known for {name}, so the cost cap cannot hold; check the name, or give dollars per "
                f'million tokens with --price INPUT,OUTPUT or in suite.toml: [models."{name}"] '
                "price = { input = 3, output = 15 }",
            )
        return usd

    def call(
        self, call: ModelCall, body: dict[str, Any], send: Callable[[], Reply], observer: CallObserver | None
    ) -> Reply:
        """Runs `send` under the cap, with retries, and records the outcome in `call`. `body` is `vars(Request)`."""
        if observer:
            observer.model_call_begins(call, body)
        call.started, began = utc_now(), time.monotonic()
        fault: Fault | None = None
        try:
            ended = observer.ended if observer else threading.Event()
            return self._attempt(call, send) if call.stand_in else self._with_retries(call, body, send, ended)
        except ModelError as error:
            fault, call.error = error.fault, str(error)
            raise
        finally:
            if observer:
                observer.model_call_ends(call, time.monotonic() - began - (call.seconds or 0), fault)

    def _with_retries(
        self, call: ModelCall, body: dict[str, Any], send: Callable[[], Reply], ended: threading.Event
    ) -> Reply:
        options = body["options"]
        most = prices.worst_usage(call.model, body, self._history.tokens_behind(options))
        worst = self.cost(call.model, most, options)
        began, tries, outages = time.monotonic(), 0, 0
        while True:
            try:
                with self._first_call_alone(call.model):
                    return self._paid_attempt(call, send, options, worst, ended)
            except FailedAttempt as failed:
                problem = failed
            if problem.cause in ("setup", "rejected"):
                raise ModelError(
                    "setup" if problem.cause == "setup" else "exception", f"{call.model}: {problem}"
                )
            backoff = min(self.retries.backoff_seconds * 2 ** min(tries, 16), _LONGEST_PAUSE)
            pause = max(problem.retry_after or 0, backoff * random.uniform(0.75, 1))
            tries, outages = tries + 1, outages + (problem.cause == "outage")
            # A rate limit is worth waiting out for as long as other calls are getting through.
            refused_for = time.monotonic() + pause - max(began, self._last_success)
            too_long = refused_for > self.retries.rate_limit_seconds and (
                problem.cause == "rate_limit" or problem.retry_after
            )
            if outages >= self.retries.attempts or too_long or ended.wait(pause):
                raise ModelError("outage", f"{call.model} gave no reply in {tries} attempts ({problem})")

    @contextmanager
    def _first_call_alone(self, name: str) -> Iterator[None]:
        """Some OpenAI-compatible servers think beyond max_tokens. Under a tight cap, others wait to see one bill."""
        mine = threading.Event()
        first = self._first_calls.setdefault(name, mine)
        try:
            if first is not mine and not first.is_set() and self._is_tight(name):
                first.wait()
            yield
        finally:
            mine.set()

    def _is_tight(self, name: str) -> bool:
        cap = self.budget.cap
        return name.startswith("openai:") and cap is not None and cap < (self.cost(name, _TIGHT_CAP) or 0)

    def _paid_attempt(
        self,
        call: ModelCall,
        send: Callable[[], Reply],
        options: dict[str, Any],
        worst: float | None,
        ended: threading.Event,
    ) -> Reply:
        reservation = self.budget.reserve(worst or 0, self.retries.call_seconds)
        usd: float | None = None
        try:
            if ended.is_set():
                raise FailedAttempt("outage", "the run was stopped")
            reply = self._attempt(call, send)
            self._last_success = time.monotonic()
            self._history.remember(options, reply)
            if reply.cost_usd is not None and not self.config(call.model).price:
                usd = reply.cost_usd  # a client's own total, which covers calls that its usage leaves out
            elif reply.usage.input_tokens or reply.usage.output_tokens:
                usd = self.cost(call.model, reply.usage, options | reply.billing)
            return reply
        except FailedAttempt as failed:
            usd = None if failed.billable else 0
            raise
        finally:
            charged = self.budget.settle(reservation, usd)
            if worst is not None:
                call.cost_usd = (call.cost_usd or 0) + charged

    @staticmethod
    def _attempt(call: ModelCall, send: Callable[[], Reply]) -> Reply:
        began = time.monotonic()
        reply = send()
        record_reply(call, reply, time.monotonic() - began)
        return reply


def record_reply(call: ModelCall, reply: Reply, seconds: float) -> None:
    call.seconds, call.usage, call.stop_reason = seconds, reply.usage, reply.stop_reason
    call.text, call.thinking = reply.text, reply.thinking
    uses = reply.tool_uses
    for use in uses:  # the agent may change the reply's own
        use.arguments = copy.deepcopy(use.arguments)
    call.tool_uses = uses
