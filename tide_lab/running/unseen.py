"""Refuses a run on a named model where the agent's model calls are not seen, since that model would never be called."""

from tide_lab.errors import TideError
from tide_lab.models.model import OFFLINE
from tide_lab.records.faults import Fault
from tide_lab.records.run import Run
from tide_lab.records.run_folder import Key, RunInfo
from tide_lab.records.trace import Trace
from tide_lab.suites.suite import Suite

_PROBED = 20  # scenarios, since an agent may answer some without its model


def refuse_unseen_replay(suite: Suite, info: RunInfo, source: Run) -> None:
    """Before anything is spent: the recording shows no model call, and the agent has not been edited since."""
    if _applies(suite, info) and not source.models and source.info.suite_version == suite.version:
        raise TideError(_problem(info))


class ModelProbe:
    """Holds back the first answers until one of them shows a call of the agent's model."""

    def __init__(self, suite: Suite, info: RunInfo, keys: list[Key], seen: bool) -> None:
        # A few picked scenarios may all be ones that need no model.
        probing = _applies(suite, info) and not seen and not info.selection.only
        self._waiting = set(keys[:_PROBED] if probing else ())
        self._info = info
        self._held: list[Trace] = []
        self.fault: Fault | None = None

    def release(self, trace: Trace) -> list[Trace]:
        """The traces that may now be written."""
        if self.fault:
            return []
        if not self._waiting or calls_model(trace):
            released, self._held, self._waiting = [*self._held, trace], [], set()
            return released
        self._waiting.discard((trace.scenario, trace.repeat))
        self._held += [] if trace.fault else [trace]
        if self._held and not self._waiting:
            self.fault = Fault(kind="setup", detail=_problem(self._info))
        return [trace] if trace.fault else []


def calls_model(trace: Trace) -> bool:
    return any(call.role == "agent" for call in trace.model_calls)


def _applies(suite: Suite, info: RunInfo) -> bool:
    """The gateway and the plain loop make or see every call themselves."""
    return info.model not in (None, OFFLINE) and isinstance(suite.config.agent, str) and not info.plain_loop


def _problem(info: RunInfo) -> str:
    return (
        f"no model call of this agent is seen, so {info.model} would never be called; wrap its client in "
        "tl.watch(…), take its model from tl.model(), or put it behind the gateway with an [agent] table"
    )
