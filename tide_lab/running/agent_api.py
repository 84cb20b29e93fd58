"""What an agent may ask of the run that it is in. Outside a run, each gives the ordinary answer."""

from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, cast

from tide_lab.errors import TideError
from tide_lab.running.guard import recorder

if TYPE_CHECKING:
    from tide_lab.models.model import Model
    from tide_lab.running.attempt import Attempt
    from tide_lab.running.recorder import Recorder


def as_attempt(found: "Recorder | None") -> "Attempt | None":
    """The attempt, in a run. In production a recorder only watches, and has no meter."""
    return cast("Attempt", found) if found and found.meter else None


def now(tz: tzinfo | None = None) -> datetime:
    """The time, with its zone. In a run it stands still at the scenario's moment, or the recording's."""
    found = recorder("tl.now()")
    moment = found.turn.moment or found.trace.moment if found and found.meter else None
    moment = moment or datetime.now().astimezone()
    return moment.astimezone(tz) if tz else moment


def settings() -> dict[str, Any]:
    """The run's settings. Outside a run there are none, so read each with a default."""
    attempt = as_attempt(recorder("tl.settings()"))
    return dict(attempt.settings) if attempt else {}


def attach(name: str, text: str) -> None:
    """Adds a text file to the trace, in place of any of that name. It is kept even if the agent then fails."""
    if not isinstance(name, str) or not isinstance(text, str):
        raise TideError("tl.attach takes a file's name and its text, both as strings")
    if found := recorder("tl.attach()"):
        found.attach(name, text)


def model(name: str | None = None, role: str = "agent") -> "Model":
    """The run's model, or else the one named here, or else the suite's stand-in."""
    if attempt := as_attempt(recorder("tl.model()")):
        return attempt.run_context.model(name, role)
    if name is None:
        raise TideError('outside a run, tl.model() needs a name, such as "anthropic:claude-sonnet-5-5"')
    from tide_lab.models.model import Model

    return Model(name, role=role)
