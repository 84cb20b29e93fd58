"""The weekly and monthly work. Each is due by the days since it was last done, so a missed night is caught up."""

from typing import TYPE_CHECKING

from tide_lab.nightly.records import Night
from tide_lab.nightly.steps import Steps
from tide_lab.suites.suite import Suite
from tide_lab.wording import counted

if TYPE_CHECKING:
    from tide_lab.lab import Lab


def run_live(lab: "Lab", suite: Suite, night: Night, earlier: list[Night], steps: Steps) -> None:
    """Tonight's replay and a live run share their code, so what differs between them is the data."""
    if suite.config.scenarios is None or not _due(
        suite.config.nightly.live_every_days, night, earlier, "live"
    ):
        return
    live = steps.live(steps.name(night.name, "live"))
    steps.score([live])
    night.live = live.name
    comparison = lab.compare(night.tonight[0], live)
    moved = (
        "Tool outputs differ from the recording"
        if "tool_outputs" in comparison.layers
        else "The data has not moved"
    )
    night.notes.append(f"The suite was also run live. {moved}. {comparison.sentence}")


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
