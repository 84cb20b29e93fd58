"""A cost cap that holds under concurrency, because each call first reserves the most that it could cost."""

import threading
import uuid
from contextlib import suppress
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.models.failures import ModelError
from tide_lab.records import files
from tide_lab.records.spend import Spend, total_spent


class Budget:
    def __init__(self, cap: float | None, ledger: Path | None = None) -> None:
        self.cap = cap
        self.spent = total_spent(ledger) if ledger else 0.0
        self._ledger = ledger
        self._lines = files.Appender(ledger) if ledger else None
        self._reserved: dict[str, float] = {}
        self._largest_overrun = 0.0
        self._changed = threading.Condition()

    def reserve(self, usd: float, wait_seconds: float) -> str:
        """Reserves `usd` and returns the reservation's id. Waits while running calls hold the rest of the cap."""
        with self._changed:
            while self.cap is not None:
                needed = max(usd, self._largest_overrun) if usd else 0
                if self.spent + sum(self._reserved.values()) + needed <= self.cap or not needed:
                    usd = needed
                    break
                if self.spent + needed > self.cap or not self._changed.wait(wait_seconds):
                    raise ModelError(
                        "cap",
                        f"the cost cap of ${self.cap:g} was reached: ${self.spent:.4f} is spent, "
                        f"and the next call could cost ${needed:.4f}",
                    )
            call = uuid.uuid4().hex[:12]
            try:
                if usd:
                    self._write(Spend(call=call, usd=usd))
            except OSError as error:  # which would otherwise reach the agent, and pass for its own fault
                known = isinstance(error, TideError)
                raise ModelError(
                    "setup", str(error) if known else f"{self._ledger} cannot be written ({error.strerror})"
                ) from None
            self._reserved[call] = usd
            return call

    def settle(self, call: str, usd: float | None) -> float:
        """Replaces a reservation with the real cost. If that is unknown (None), the reservation is charged."""
        with self._changed:
            reserved = self._reserved.pop(call)
            charged = reserved if usd is None else usd
            self.spent += charged
            if charged > reserved:  # a provider's own tools add tokens that no request shows
                self._largest_overrun = max(self._largest_overrun, charged)
            self._changed.notify_all()
            if usd is not None and (usd or reserved):
                with suppress(OSError):  # the reply is paid for, and the reservation stands in the ledger
                    self._write(Spend(call=call, usd=usd, settled=True))
            return charged

    @property
    def left(self) -> float:
        with self._changed:
            return float("inf") if self.cap is None else self.cap - self.spent - sum(self._reserved.values())

    @property
    def ledger(self) -> Path | None:
        return self._ledger

    def take_over(self, call: str, usd: float, ledger: Path | None) -> None:
        """Moves a reservation from an earlier process's ledger to this one, as for a batch that is still running."""
        with self._changed:
            self._reserved[call] = usd
            self._write(Spend(call=call, usd=usd))
            if ledger:
                files.append(ledger, [Spend(call=call, usd=0, settled=True)])

    def _write(self, line: Spend) -> None:
        if self._lines:
            self._lines.add(line)
