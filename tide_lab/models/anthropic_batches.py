"""The Message Batches API: many requests sent at once, answered within a day, at half the price."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

from tide_lab.models import prices
from tide_lab.models.anthropic_provider import AnthropicProvider, as_failed_attempt
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import Reply, Request
from tide_lab.models.meter import Meter
from tide_lab.models.wire.anthropic_messages import read_reply, write_request

T = TypeVar("T")
DISCOUNT = 0.5


class Batches:
    """A client of the Batches API. Each method raises FailedAttempt once its retries are used up."""

    def __init__(self, name: str, meter: Meter) -> None:
        self._name, self._model, self._meter = name, name.partition(":")[2], meter
        config = meter.config(name)
        if config.api_key_env and not os.environ.get(config.api_key_env):
            raise ModelError("setup", f"there is no key; set {config.api_key_env}")
        self._api = AnthropicProvider(self._model, config, meter.retries.call_seconds).client.messages.batches

    def worst_cost(self, request: Request) -> float:
        return DISCOUNT * (
            self._meter.cost(self._name, prices.worst_usage(self._name, vars(request)), request.options) or 0
        )

    def send(self, requests: dict[str, Request]) -> str:
        """Returns the batch's id. A try that may have arrived is not repeated: it could be billed twice."""
        body: Any = [
            {"custom_id": key, "params": write_request(request, self._model)}
            for key, request in requests.items()
        ]
        return self._with_retries(lambda: self._api.create(requests=body).id, repeatable=False)

    def ended(self, batch: str) -> bool:
        return self._with_retries(lambda: self._api.retrieve(batch).processing_status) == "ended"

    def results(self, batch: str) -> dict[str, Reply | str]:
        """Each request's reply by its id, or a string that says why it failed. Failures are not billed."""
        lines = self._with_retries(lambda: [line.to_dict(mode="json") for line in self._api.results(batch)])
        return {str(line["custom_id"]): self._read(line["result"]) for line in lines}

    def _read(self, result: Any) -> Reply | str:
        if result["type"] != "succeeded":
            detail = ((result.get("error") or {}).get("error") or {}).get("message")
            return f"the request came back as {result['type']}" + (f" ({detail})" if detail else "")
        reply = read_reply(result["message"])
        reply.cost_usd = DISCOUNT * (self._meter.cost(self._name, reply.usage, reply.billing) or 0)
        return reply

    def _with_retries(self, call: Callable[[], T], repeatable: bool = True) -> T:
        retries, tries = self._meter.retries, 0
        while True:
            try:
                with as_failed_attempt():
                    try:
                        return call()
                    except (ValueError, AttributeError):
                        raise FailedAttempt("outage", "the reply could not be read", billable=True) from None
            except FailedAttempt as failed:
                tries += 1
                retryable = failed.cause in ("outage", "rate_limit") and (repeatable or not failed.billable)
                if not retryable or tries >= retries.attempts:
                    raise
                pause = max(failed.retry_after or 0, retries.backoff_seconds * 2 ** (tries - 1))
                time.sleep(min(pause, retries.rate_limit_seconds))
