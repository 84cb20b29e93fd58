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
from tide_lab.nightly.steps import NoScore, Steps, ledgers
from tide_lab.records import files
from tide_lab.records.base import digest, with_zone
from tide_lab.records.spend import total_spent
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted, dollars

if TYPE_CHECKING:
    from tide_lab.lab import Lab

_SAME_NIGHT = timedelta(hours=18)


def nightly(lab: "Lab", suite: str | None = None, *, now: datetime | None = None) -> tuple[Night, Path]:
    """Runs the nightly job. Gives the night's record and the path of its report, beside which is a Markdown summary.

    Args:
        lab: The workspace.
        suite: By default, the only one with a baseline.
        now: The time to file the night under; by default, the present.
    """
    opened = lab.nightly_suite(suite)
    gate, store = Gate(opened), NightStore(lab.path / "runs", opened.name)
    now = with_zone(now) if now else datetime.now().astimezone()
    with files.held(store.folder / "night.lock", f"another nightly job for '{opened.name}' is still running"):
        night, earlier = _begin(lab, opened, store.all(), now)
        night.under_way = True
        store.write(night)
        steps = Steps(lab, opened, night)
        try:
            with _time_limit(opened.config.nightly.max_minutes):
                _replay_and_gate(lab, opened, night, earlier, steps, gate)
                store.write(night)
                run_live(lab, opened, night, earlier, steps)
                queue_real_traces(lab, opened, night, earlier)
        except (NoScore, TideError) as problem:
            # A chore that fails takes nothing from the verdict, and is due again tomorrow.
            if night.outcome == "no score":
                night.why = [str(problem)]
            else:
                night.notes.append(f"A chore did not finish, and is due again tomorrow. {problem}")
        finally:
            night.cost_usd = steps.spent
            store.write(night)
        summary = lab.path / "reports" / f"nightly_{opened.name}.md"
        files.replace(summary, markdown(night))
        page = lab.report("nightly", suite=opened.name, night=night.name)
        night.under_way = False
        if night.outcome != "no score":
            night.ledgers_before = {}
        store.write(night)
        return night, page


def markdown(night: Night) -> str:
    lines = [f"- {line}" for line in (*night.why, *night.notes, f"It cost {dollars(night.cost_usd)}.")]
    return "\n".join([f"**{night.suite}, {night.name}: {night.outcome}**", "", *lines, ""])


def _begin(lab: "Lab", suite: Suite, nights: list[Night], now: datetime) -> tuple[Night, list[Night]]:
    """A night that was cut short or has no score is resumed, unless the code has changed or the night is over."""
    baseline = str(suite.config.nightly.baseline)
    if lab.runs[baseline].missing:
        raise TideError(
            f"the baseline '{baseline}' is incomplete; finish it with `tide-lab resume {baseline}`"
        )
    version = digest([suite.version, suite.settings(), suite.config.model, _pin(suite)])
    last = nights[-1] if nights else None
    unfinished = last and (last.under_way or last.outcome == "no score")
    if last and unfinished and last.version == version and now - last.started < _SAME_NIGHT:
        last.notes = []
        return last, nights[:-1]
    again = sum(night.name.startswith(f"{now:%Y-%m-%d}") for night in nights)
    night = Night(
        name=f"{now:%Y-%m-%d}" + (f".{again + 1}" if again else ""),
        suite=suite.name,
        started=now,
        version=version,
        baseline=baseline,
        why=["The job did not finish. Run it again, and it will go on from where it stopped."],
        ledgers_before={name: total_spent(path) for name, path in ledgers(lab.path).items()},
    )
    if last and (missed := (now.date() - last.started.date()).days - 1) > 0:
        night.notes.append(
            f"{counted(missed, 'night')} had been missed. Whatever fell due then was done tonight."
        )
    return night, nights


def _pin(suite: Suite) -> str:
    return digest([suite.config.nightly.baseline, suite.config.nightly.pinned])[:6]


def _replay_and_gate(
    lab: "Lab", suite: Suite, night: Night, earlier: list[Night], steps: Steps, gate: Gate
) -> None:
    config, promoted = suite.config.nightly, lab.promoted(suite.name)
    main = steps.name("baseline", _pin(suite))
    if not any(main in other.references for other in earlier):
        night.notes.append(
            f"The baseline's {config.repeats} repeats were made tonight, under tonight's code."
        )
    references = [steps.replay(night.baseline, main, config.repeats)]
    references += [lab.runs[name] for name in _promoted_references(earlier, main)]
    sources = {"replay": night.baseline} | ({"promoted": promoted.name} if promoted else {})
    tonight = [steps.replay(source, steps.name(night.name, part), 1) for part, source in sources.items()]
    steps.score([*references, *tonight])
    baseline, now = gate.read(references), gate.read(tonight)

    # A promoted failure is guarded from the night on which it first passes steadily.
    names = [name for name, _ in tonight[-1].rows] if promoted else []
    if due := [name for name in names if now.scores[name][0] > min(baseline.scores.get(name, [-1]))]:
        references.append(
            steps.replay(sources["promoted"], steps.name(night.name, "repeats"), config.repeats, due)
        )
        steps.score(references[-1:])
        baseline = gate.read(references)

    suspects, reruns = set(gate.suspects(baseline, now)), []
    for (part, source), run in zip(sources.items(), tonight, strict=True):
        if only := [name for name, _ in run.rows if name in suspects]:
            reruns.append(steps.replay(source, steps.name(night.name, part, "again"), config.reruns, only))
    steps.score(reruns)
    night.references, night.tonight, night.reruns = (
        [run.name for run in runs] for runs in (references, tonight, reruns)
    )
    gate.decide(night, baseline, now, gate.read(reruns))
    summary = tonight[0].summary()
    night.notes += [f"Tonight, {summary.finding[0].lower()}{summary.finding[1:]}", *summary.notes]


def _promoted_references(earlier: list[Night], main: str) -> list[str]:
    return next((night.references[1:] for night in reversed(earlier) if main in night.references), [])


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
