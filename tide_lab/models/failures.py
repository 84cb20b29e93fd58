"""The errors of a model call, classified as a rate limit, an outage, bad setup or a rejected request."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from tide_lab.errors import TideError
from tide_lab.records.faults import Fault, FaultKind

_OUT_OF_CREDIT = re.compile(
    "insufficient_quota|credit balance is too low|API usage limits|billing_error|hard limit"
)
_BAD_KEY = re.compile(  # Gemini and xAI answer a bad key with HTTP 400
    r"api.?key.{0,20}(not valid|invalid|expired|missing)|(invalid|incorrect|missing|valid) (x-)?api.?key"
    r"|authorization header",
    re.IGNORECASE,
)
_ABOUT_CONTENT = re.compile(
    r"prompt is too long|context.(window|length|size|limit)|input token count|too many (input )?tokens|prompt length"
    r"|request_too_large|HTTP 413|content.(filter|policy|management)|usage polic",
    re.IGNORECASE,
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
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
            return cls("setup", f"the key was refused ({detail}); check the API key")
        if status == 404 or (
            status == 400 and re.search("invalid model|model_not_found", body, re.IGNORECASE)
        ):
            return cls("setup", f"the model was not found ({detail}); check its name and the base URL")
        if status == 429:
            return cls("rate_limit", detail, retry_after=retry_after_of(headers))
        if status in (408, 409) or status >= 500:
            return cls("outage", detail, retry_after=retry_after_of(headers))
        return cls("rejected", detail)

    @classmethod
    def from_error(cls, error: Any) -> "FailedAttempt":
        """An error that came with HTTP 200, in a reply or in the middle of a stream."""
        body = json.dumps({"error": error if isinstance(error, dict) else {"message": error}})
        detail = f"the reply ended in an error ({_message(body)})"
        if _OUT_OF_CREDIT.search(body):
            return cls.from_response(402, body, {})
        return (
            cls("rejected", detail) if _ABOUT_CONTENT.search(detail) else cls("outage", detail, billable=True)
        )

    def as_ours(self) -> "FailedAttempt":
        """For a request that Tide Lab built or changed: a rejection is then not the agent's failure.

        A conversation that is too long or that a content filter blocks would have failed however it was sent.
        """
        if self.cause != "rejected" or _ABOUT_CONTENT.search(str(self)):
            return self
        return FailedAttempt(
            "setup", f"the provider rejected the request ({self}); check the model and its options"
        )

    @classmethod
    def from_connection(cls, error: BaseException) -> "FailedAttempt":
        root = error.__cause__ or error
        never_sent = type(root).__name__ in ("ConnectError", "ConnectTimeout", "PoolTimeout")
        return cls("outage", f"{type(root).__name__}: {root}", billable=not never_sent)


@contextmanager
def unreadable_as_outage() -> Iterator[None]:
    """A reply in no shape that we know is a failed attempt, which may have been billed."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FailedAttempt("outage", f"the reply could not be read ({error!r})", billable=True) from None


def _message(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        found = json.loads(body)
        body = str(
            (found[0] if isinstance(found, list) else found)["error"]["message"]
        )  # Gemini sends a list
    return " ".join(body.split())[:300]


def retry_after_of(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait. Retry-After holds a number or an HTTP date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError, TypeError):
            return max(float(headers[name]) / per_second, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds(), 0)
    return None
