"""One night: replay, grade, gate, and the chores that have come due."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.nightly.chores import queue_real_traces, run_live
from tide_lab.nightly.gate import Gate
from tide_lab.nightly.records import Night, NightStore
from tide_lab.nightly.replaying import replay_and_gate
from tide_lab.nightly.steps import NightSteps, NoScore, ledgers, pin_of
from tide_lab.records import files
from tide_lab.records.base import digest, with_zone
from tide_lab.records.spend import total_spent
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted, dollars, escape_markdown

if TYPE_CHECKING:
    from tide_lab.lab import Lab

_SAME_NIGHT = timedelta(hours=18)
_UNFINISHED = "The job did not finish. Run it again, and it will go on from where it stopped."


def nightly(lab: "Lab", suite: str | None = None, *, now: datetime | None = None) -> tuple[Night, Path]:
    """Runs the nightly job. Gives the night's record and the path of its report, beside which is a Markdown summary.

    Args:
        lab: The workspace.
        suite: By default, the only one with a baseline.
        now: The time to file the night under; by default, the present.
    """
    try:
        opened = lab.nightly_suite(suite)
        gate, store = Gate(opened), NightStore(lab.path / "runs", opened.name)
    except TideError as problem:
        _withdraw_summary(lab, suite, str(problem))
        raise
    now = with_zone(now) if now else datetime.now().astimezone()
    with files.held(store.folder / "night.lock", f"another nightly job for '{opened.name}' is still running"):
        _withdraw_summary(lab, opened.name, _UNFINISHED)
        night, earlier = _begin(lab, opened, store.all(), now)
        night.under_way = True
        store.write(night)
        steps = NightSteps(lab, opened, night)
        try:
            with _time_limit(opened.config.nightly.max_minutes):
                replay_and_gate(steps, gate, night, earlier)
                store.write(night)
                run_live(steps, gate, night, earlier)
                queue_real_traces(lab, opened, night, earlier)
        except TideError as problem:
            # A chore that fails takes nothing from the verdict, and is due again tomorrow.
            if night.outcome == "no score":
                night.why = [str(problem)]
            else:
                night.notes.append(f"A chore did not finish, and is due again tomorrow. {problem}")
        finally:
            night.cost_usd = steps.spent
            store.write(night)
        files.replace(lab.path / "reports" / f"nightly_{opened.name}.md", markdown(night))
        page = lab.report("nightly", suite=opened.name, night=night.name)
        night.under_way = False
        if night.outcome != "no score":
            night.ledgers_before = {}
        store.write(night)
        return night, page


def summary(night: Night) -> list[str]:
    """A heading, and then the findings."""
    cost = f"It cost {dollars(night.cost_usd)}."
    return [f"{night.suite}, {night.name}: {night.outcome}", *night.why, *night.notes, cost]


def markdown(night: Night) -> str:
    return _as_markdown(summary(night))


def _as_markdown(lines: list[str]) -> str:
    heading, *rest = map(escape_markdown, lines)
    return "\n".join([f"**{heading}**", "", *(f"- {line}" for line in rest), ""])


def _withdraw_summary(lab: "Lab", suite: str | None, why: str) -> None:
    """Yesterday's "fine" must not stand as the latest word, however tonight ends."""
    written = {path.stem.removeprefix("nightly_"): path for path in lab.path.glob("reports/nightly_*.md")}
    name = suite or (next(iter(written)) if len(written) == 1 else None)
    if name in written:
        files.replace(written[name], _as_markdown([f"{name}: no score", why]))


def _begin(lab: "Lab", suite: Suite, nights: list[Night], now: datetime) -> tuple[Night, list[Night]]:
    """A night that was cut short or has no score is resumed, unless the code has changed or the night is over."""
    version = digest([suite.version, suite.settings(), suite.config.model, pin_of(suite)])
    last = nights[-1] if nights else None
    unfinished = last and (last.under_way or last.outcome == "no score")
    if last and unfinished and last.version == version and now - last.started < _SAME_NIGHT:
        last.notes, last.outcome, last.why = [], "no score", [_UNFINISHED]
        return last, nights[:-1]
    again = sum(night.name.startswith(f"{now:%Y-%m-%d}") for night in nights)
    night = Night(
        name=f"{now:%Y-%m-%d}" + (f".{again + 1}" if again else ""),
        suite=suite.name,
        started=now,
        version=version,
        baseline=str(suite.config.nightly.baseline),
        pin=pin_of(suite),
        why=[_UNFINISHED],
        ledgers_before={name: total_spent(path) for name, path in ledgers(lab.path).items()},
    )
    if last and (missed := (now.date() - last.started.date()).days - 1) > 0:
        night.notes.append(
            f"{counted(missed, 'night')} had been missed. Whatever fell due then was done tonight."
        )
    return night, nights


@contextmanager
def _time_limit(minutes: float) -> Iterator[None]:
    """Ends the work as Ctrl-C would, which every step survives. It needs the main thread of a POSIX process."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        yield
        return
    expired = threading.Event()

    def expire(*_: object) -> None:
        expired.set()
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, minutes * 60)
    try:
        yield
    except KeyboardInterrupt:
        if expired.is_set():
            raise NoScore(f"The time limit of {minutes:g} minutes was reached.") from None
        raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
