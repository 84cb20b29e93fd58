"""The errors of a model call, classified as a rate limit, an outage, bad setup or a rejected request."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from tide_lab.errors import TideError
from tide_lab.records.faults import Fault, FaultKind

_OUT_OF_CREDIT = re.compile(
    "insufficient_quota|credit balance is too low|API usage limits|billing_error|hard limit"
)


class ModelError(TideError):
    """A model call that will not be tried again."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(detail)
        self.fault = Fault(kind=kind, detail=detail)

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from a cluster's worker."""
        return ModelError, (self.fault.kind, self.fault.detail)


class FailedAttempt(Exception):
    """One attempt at a call failed. `billable` means that the provider may charge for it even so."""

    def __init__(
        self,
        cause: Literal["rate_limit", "outage", "setup", "rejected"],
        detail: str,
        *,
        billable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.cause = cause
        self.billable = billable
        self.retry_after = retry_after

    @classmethod
    def from_response(cls, status: int, body: str, headers: Mapping[str, str]) -> "FailedAttempt":
        detail = f"HTTP {status}: {_message(body)}"
        if status == 402 or (status < 500 and _OUT_OF_CREDIT.search(body)):
            return cls("setup", f"the account is out of credit or at its limit ({detail}); raise it")
        if status in (401, 403):
            return cls("setup", f"the key was refused ({detail}); check the API key")
        if status == 404 or (
            status == 400 and re.search("invalid model|model_not_found", body, re.IGNORECASE)
        ):
            return cls("setup", f"the model was not found ({detail}); check its name and the base URL")
        if status == 429:
            return cls("rate_limit", detail, retry_after=_retry_after(headers))
        if status in (408, 409) or status >= 500:
            return cls("outage", detail, retry_after=_retry_after(headers))
        return cls("rejected", detail)

    @classmethod
    def from_connection(cls, error: BaseException) -> "FailedAttempt":
        root = error.__cause__ or error
        never_sent = type(root).__name__ in ("ConnectError", "ConnectTimeout", "PoolTimeout")
        return cls("outage", f"{type(root).__name__}: {root}", billable=not never_sent)


def _message(body: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        body = str(json.loads(body)["error"]["message"])
    return " ".join(body.split())[:300]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(float(headers[name]) / per_second, 0)
    return None
