"""`tl.now`, `tl.settings`, `tl.attach` and `tl.model`. Each also works outside a run."""

from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, cast

from tide_lab.errors import TideError
from tide_lab.running.guard import recorder

if TYPE_CHECKING:
    from tide_lab.models.model import Model
    from tide_lab.running.attempt import Attempt
    from tide_lab.running.recorder import Recorder


def as_attempt(found: "Recorder | None") -> "Attempt | None":
    """The recorder if it belongs to a run; None for that of `tl.record`, which has no meter."""
    return cast("Attempt", found) if found and found.meter else None


def now(tz: tzinfo | None = None) -> datetime:
    """The current time, with its zone. In a run it is fixed at the scenario's moment, or the recording's.

    Args:
        tz: The zone to convert to. By default, that of the moment or of this machine.
    """
    found = recorder("tl.now()")
    moment = found.turn.moment or found.trace.moment if found and found.meter else None
    moment = moment or datetime.now().astimezone()
    return moment.astimezone(tz) if tz else moment


def settings() -> dict[str, Any]:
    """The run's settings. Outside a run there are none, so read each with a default."""
    attempt = as_attempt(recorder("tl.settings()"))
    return dict(attempt.settings) if attempt else {}


def attach(name: str, text: str) -> None:
    """Adds a text file to the trace. It is kept even if the agent then fails.

    Args:
        name: The file's name. An earlier file of that name is replaced.
        text: Its content, which is masked with the rest of the trace.
    """
    if not isinstance(name, str) or not isinstance(text, str):
        raise TideError("tl.attach takes a file's name and its text, both as strings")
    if found := recorder("tl.attach()"):
        found.attach(name, text)


def model(name: str | None = None, role: str = "agent") -> "Model":
    """The run's model, or else the one named here, or else the suite's offline stand-in.

    Args:
        name: `PROVIDER:MODEL`. Required outside a run.
        role: Who the model plays. Only "agent" is replaced by the run's model and counted as the agent's
            work; any other role, such as a simulated person, keeps the model that it names.
    """
    if attempt := as_attempt(recorder("tl.model()")):
        return attempt.run_context.model(name, role)
    if name is None:
        raise TideError('outside a run, tl.model() needs a name, such as "anthropic:claude-sonnet-5-5"')
    from tide_lab.models.model import Model

    return Model(name, role=role)
