"""The recorder of the current context's calls. A ContextVar keeps concurrent scenarios apart."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol

from tide_lab.models.observer import CallObserver

if TYPE_CHECKING:
    from tide_lab.models.meter import Meter


class Listener(CallObserver, Protocol):
    meter: "Meter | None"  # None in production, where calls are recorded but not capped
    seed: int


listener: ContextVar[Listener | None] = ContextVar("tide_lab_listener", default=None)
