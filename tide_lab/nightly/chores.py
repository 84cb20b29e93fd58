"""The weekly and monthly work. Each is due by the days since it was last done, so a missed night is caught up."""

from typing import TYPE_CHECKING

from tide_lab.nightly.gate import Gate
from tide_lab.nightly.records import Night
from tide_lab.nightly.steps import Steps
from tide_lab.studies.comparison_text import to_settle
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted

if TYPE_CHECKING:
    from tide_lab.lab import Lab


def run_live(steps: Steps, gate: Gate, night: Night, earlier: list[Night]) -> None:
    """Only a live run shows a break in the tools or the data. After one, it is due every night until it passes."""
    lab, config = steps.lab, steps.suite.config.nightly
    last = next((other for other in reversed(earlier) if other.live), None)
    was_broken = bool(last and last.live_regressed and config.live_every_days)
    if not steps.suite.config.scenarios or not (
        was_broken or _due(config.live_every_days, night, earlier, "live")
    ):
        return
    outcome = night.outcome
    if was_broken and outcome == "fine":
        night.outcome = "no score"  # unless the live run finishes
    live = steps.live(steps.name(night.name, "live"))
    grader = steps.score([live]).name
    standard, now = gate.read([lab.runs[night.references[0]]], grader), gate.read([live], grader)
    reruns = []
    if suspects := gate.suspects(standard, now):
        reruns.append(steps.live(steps.name(night.name, "live", "again"), config.reruns, suspects))
        steps.score(reruns)
    found = gate.find(standard, now, gate.read(reruns, grader))
    night.live, night.live_regressed, night.outcome = live.name, bool(found.alarms), outcome
    night.live_alarmed = list(dict.fromkeys([*(trip.scenario for trip in found.tripped), *found.broken]))
    if found.alarms:
        said = f"In the live run, {found.alarms[0][0].lower()}{' '.join(found.alarms)[1:]}"
        night.why = [*night.why, said] if outcome == "regressed" else [said, "The replay was fine."]
        night.outcome = "regressed"
    if unguarded := [name for name in now.scores if name not in standard.scores]:
        night.notes.append(
            f"The baseline lacks {counted(len(unguarded), 'scenario')} of the live run, so they can raise no alarm. "
            f"Live, {live.summary().finding}"
        )
    if len(unguarded) < len(now.scores):
        comparison = lab.compare(night.tonight[0], live)
        moved = "tool_outputs" in comparison.layers
        data = "Tool outputs differ from the recording" if moved else "The data has not moved"
        change = "" if found.alarms else f" {comparison.sentence.removesuffix(to_settle(comparison)).strip()}"
        night.notes.append(f"The suite was also run live. {data}.{change}")


def queue_real_traces(lab: "Lab", suite: Suite, night: Night, earlier: list[Night]) -> None:
    config = suite.config.nightly
    if config.review_run not in lab.runs or not _due(config.review_every_days, night, earlier, "queued"):
        return
    store, name = lab.workspace.labels, f"{suite.name}-{night.name}"
    seen = {label.hash for label in store.latest()} | {
        x.hash for drawn in store.sets().values() for x in drawn.items
    }
    fresh = [row.scenario for row in lab.runs[config.review_run].rows.values() if row.hash not in seen]
    if fresh and name not in store.sets():  # a night that is taken up again may have drawn already
        lab.draw(config.review_run, min(config.review_size, len(fresh)), only=fresh, name=name)
    if drawn := store.sets().get(name):
        night.queued, size = name, len(drawn.items)
        night.notes.append(
            f"{counted(size, 'fresh real trace')} queued for a person to read: lab.label({name!r})."
        )


def _due(every_days: int, night: Night, earlier: list[Night], chore: str) -> bool:
    done = [other.started.date() for other in earlier if getattr(other, chore)]
    return every_days > 0 and (not done or (night.started.date() - done[-1]).days >= every_days)
