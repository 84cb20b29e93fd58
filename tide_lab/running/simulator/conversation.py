"""The turns of a scenario whose user is simulated. Each is made once the agent has answered the one before."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tide_lab.errors import TideError
from tide_lab.models.failures import ModelError
from tide_lab.records.expected import Simulation
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Trace, Turn
from tide_lab.running.simulator.cache import remembered
from tide_lab.running.simulator.user import DONE, situation

if TYPE_CHECKING:
    from tide_lab.running.attempt import Attempt


def simulated_turns(attempt: "Attempt") -> Iterator[Turn]:
    """Appends each turn to the trace, and yields it to be answered."""
    trace, recorded = attempt.trace, attempt.recording.trace if attempt.recording else None
    earlier = recorded.simulation if recorded else None
    simulation = Simulation(
        model=earlier.model if earlier else "", opening=earlier.opening if earlier else len(trace.turns)
    )
    written, trace.turns, trace.simulation = trace.turns, [], simulation
    for number, turn in enumerate(written):
        if recorded and number >= max(simulation.opening, 1) and not _answered_alike(attempt, recorded):
            break
        trace.turns.append(turn)
        yield turn
    else:
        if recorded and earlier and earlier.ended and _answered_alike(attempt, recorded):
            simulation.ended = earlier.ended
            return
    try:
        yield from _new_turns(attempt, simulation)
    except ModelError as error:
        attempt.stop(error.fault)
    except (TideError, OSError) as error:
        attempt.stop(Fault(kind="setup", detail=str(error)))


def _answered_alike(attempt: "Attempt", recorded: Trace) -> bool:
    """Whether the agent has said what it said in the recording, which is masked."""
    was = [turn.answer for turn in recorded.turns[: len(attempt.trace.turns)]]
    if was == [turn.answer for turn in attempt.trace.turns]:
        return True
    return was == [turn.answer for turn in attempt.masked().turns]


def _new_turns(attempt: "Attempt", simulation: Simulation) -> Iterator[Turn]:
    trace, context = attempt.trace, attempt.run_context
    user, folder = context.simulated_user, context.suite.folder.parent.parent / "data" / "simulated-users"
    simulation.model, leaving = user.config.model, False
    while not attempt.ended.is_set():
        if len(trace.turns) >= (trace.max_turns or user.config.max_turns):
            simulation.ended = "max_turns"
            return
        with attempt.between_turns() as aside:
            known = [user.identity, trace.scenario, attempt.seed, situation(trace)]
            reply = remembered(folder, context.key, known, lambda: user.reply(trace, simulation))
        message = DONE.sub("", reply).strip()
        # "Yes, go ahead. [DONE]" does not end it, or the agent would have no chance to act. A second one does.
        if not message or (leaving and DONE.search(reply)):
            trace.turns[-1].steps += aside.steps
            simulation.ended = "user"
            return
        leaving = bool(DONE.search(reply))
        trace.turns.append(Turn(user=message, steps=aside.steps))
        yield trace.turns[-1]
