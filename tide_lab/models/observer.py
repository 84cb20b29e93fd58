"""What the meter tells the recorder of a trace about each model call."""

import threading
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from tide_lab.records.faults import Fault
    from tide_lab.records.trace import ModelCall


class CallObserver(Protocol):
    ended: threading.Event  # set when the trace is over, so that no more attempts are made

    def model_call_begins(self, call: "ModelCall", body: dict[str, Any]) -> None:
        """`body` is the request in Anthropic's shape, whatever the provider."""

    def model_call_ends(self, call: "ModelCall", waited_seconds: float, fault: "Fault | None") -> None:
        """`waited_seconds` went on retries, rate limits and the cap, and is not the agent's time."""
