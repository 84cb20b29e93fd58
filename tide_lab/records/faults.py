"""Why a trace has no answer, and whose fault that is."""

from typing import Literal

from pydantic import BaseModel

FaultKind = Literal[
    "exception", "refusal", "loop", "timeout", "outage", "cap", "setup", "interrupted", "simulator"
]

# The agent's own faults are failed answers. The rest say nothing about the agent, so they get no score.
OUTCOME: dict[FaultKind, Literal["failed", "unscored"]] = {
    "exception": "failed",  # it raised, or sent a request that the provider rejected
    "refusal": "failed",  # its model refused to answer
    "loop": "failed",  # it passed the limit on steps, or on its own cost, in a turn
    "timeout": "failed",  # it passed the limit on its own time in a turn
    "outage": "unscored",  # the provider was down, cut off a reply, or kept limiting the rate
    "cap": "unscored",  # the next call might have passed the cost cap
    "setup": "unscored",  # a bad key or model name, an unknown price, the same crash on every scenario
    "interrupted": "unscored",  # the run was stopped while this trace was under way
    "simulator": "unscored",  # the simulated user said nothing, leaked its goal or stopped early, twice
}


class Fault(BaseModel):
    kind: FaultKind
    detail: str
    where: str = ""  # file and line, for an exception
    unmetered: bool = False  # no model call came through the gateway, so what the agent spent is not known

    @property
    def is_agents(self) -> bool:
        return OUTCOME[self.kind] == "failed"
