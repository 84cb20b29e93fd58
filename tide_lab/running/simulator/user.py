"""Asks a model for the user's next message, and checks it."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.models.failures import ModelError
from tide_lab.models.meter import Meter
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.expected import Simulation, UserError
from tide_lab.records.trace import Trace
from tide_lab.running.simulator.mistakes import leaks, share_mentioned
from tide_lab.suites.code import code_fingerprint
from tide_lab.suites.suite import Suite
from tide_lab.text import read_text
from tide_lab.wording import counted

DONE = re.compile(r"[*`]*\[DONE\][*`.]*", re.IGNORECASE)
NOTE_START = "The user was simulated"
_TRIES = 2
_CORRECTIONS: dict[UserError, str] = {
    "empty turn": "Your last reply was empty or cut off. Write the person's next message, or [DONE].",
    "leaked goal": "Your last reply recited or mentioned your instructions. Say it briefly, in the person's own words.",
    "early stop": "You tried to end the chat before asking for all that your goal says. Ask for what is left.",
}
_WAS_IT_ASKED = """\
The request is JSON: a person's `goal`, and their `conversation` with an agent, which they now want to end.
Have they asked for each thing that the goal says they want? It does not matter whether they got it.
Leave out fallbacks that were not needed, and what a hand-over or a refusal made it pointless to ask.
Reply with yes or no alone."""


class SimulatedUser:
    """One for a run. Its calls go through the run's meter, in the role `user`."""

    def __init__(self, suite: Suite, meter: Meter) -> None:
        config = suite.config.simulator
        if config is None or (config.model == OFFLINE and not config.stand_in):
            raise TideError(
                f"{suite.file}: a scenario with a goal needs a model to play the user; add a [simulator] table with "
                'model = "PROVIDER:MODEL", or stand_in = "module:function" to run offline'
            )
        stand_in = suite.resolve(config.stand_in) if config.stand_in and config.model == OFFLINE else None
        self.config, self.model = config, Model(config.model, stand_in=stand_in, meter=meter, role="user")
        about = [f"About these users:\n\n{read_text(suite.folder / config.brief)}"] if config.brief else []
        self._system = "\n".join([read_text(Path(__file__).with_name("user.md")), *about])
        options = meter.config(config.model).options
        self.identity = [config.model, options, self._system, stand_in and code_fingerprint(stand_in)]

    def reply(self, trace: Trace, simulation: Simulation) -> str:
        """The next message, with [DONE] if the user is finished. Raises ModelError after two unusable replies."""
        request = situation(trace)
        for _ in range(_TRIES):
            text = self._ask(request, self._system)
            if (mistake := self._mistake(text, trace)) is None:
                return text
            simulation.rejected.append(mistake)
            request["correction"] = _CORRECTIONS[mistake]
        raise ModelError(
            "simulator", f"the simulated user gave no usable reply in {_TRIES} tries ({mistake})"
        )

    def _ask(self, request: dict[str, object], system: str) -> str:
        reply = self.model.ask(
            json.dumps(request, ensure_ascii=False), system=system, max_tokens=self.config.max_tokens
        )
        return reply.text.rpartition("</think>")[2].strip() if reply.stop_reason == "end_turn" else ""

    def _mistake(self, text: str, trace: Trace) -> UserError | None:
        message = DONE.sub("", text).strip()
        if message:
            return "leaked goal" if leaks(message, trace.goal, trace.persona) else None
        if not text:
            return "empty turn"
        return None if self._asked_for_the_goal(trace) else "early stop"

    def _asked_for_the_goal(self, trace: Trace) -> bool:
        """Shared words settle the clear cases. The model reads the rest, such as a paraphrase or half a goal."""
        if not trace.turns:
            return False
        share = share_mentioned(trace.goal, [turn.user or "" for turn in trace.turns])
        if share == 1:
            return True
        answer = re.match(r"\W*(yes|no)\b", self._ask(situation(trace), _WAS_IT_ASKED), re.IGNORECASE)
        return answer[1].lower() == "yes" if answer else share > 0


def situation(trace: Trace) -> dict[str, object]:
    """All that the user knows. It never sees the agent's tool calls, or the reference."""
    said = [{"you": turn.user, "agent": turn.answer} for turn in trace.turns]
    return {"goal": trace.goal, **({"persona": trace.persona} if trace.persona else {}), "conversation": said}


def simulation_note(finished: Iterable[Trace], unfinished: Iterable[Trace]) -> str | None:
    """What every page says of a run's simulated users."""
    done = {(trace.scenario, trace.repeat): trace.simulation for trace in finished}
    simulations, lost = [one for one in done.values() if one], set()
    at_limit = sum(one.ended == "max_turns" for one in simulations)
    for trace in unfinished:
        simulations += [trace.simulation] if trace.simulation else []
        if trace.fault and trace.fault.kind == "simulator" and (trace.scenario, trace.repeat) not in done:
            lost.add((trace.scenario, trace.repeat))
    if not simulations:
        return None
    models = sorted({"an offline stand-in" if one.model == OFFLINE else one.model for one in simulations})
    note = f"{NOTE_START} by {' and '.join(models)}."
    if rejected := Counter(mistake for one in simulations for mistake in one.rejected):
        kinds = ", ".join(f"{mistake}: {count}" for mistake, count in rejected.most_common())
        note += f" Replies of its that were rejected: {rejected.total()} ({kinds}), "
        note += f"leaving {counted(len(lost), 'trace')} unscored."
    return note + (f" {counted(at_limit, 'conversation')} reached max_turns." if at_limit else "")
