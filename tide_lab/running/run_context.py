"""What all the attempts of one run share: the agent, its models and the meter."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

from tide_lab.errors import TideError
from tide_lab.models.meter import Meter
from tide_lab.models.model import OFFLINE, Model
from tide_lab.records.run_folder import RunInfo
from tide_lab.running.gateway.function_worker import takes_session
from tide_lab.running.simulator.user import SimulatedUser
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.code import refuse_stale_modules
from tide_lab.suites.suite import Suite


class RunContext:
    def __init__(self, suite: Suite, info: RunInfo, meter: Meter, key: bytes) -> None:
        agent = None if info.plain_loop else suite.config.agent
        if agent is None and not info.plain_loop:
            raise TideError(f'{suite.file} names no agent; add agent = "module:function" to run or replay')
        self.suite = suite
        self.info = info
        self.limits = suite.config.limits
        self.meter = meter
        self.key = key  # for the digests of masked values
        self.notes: dict[str, None] = {}  # what attempts found that the run's readers must know
        self.gateway = agent if isinstance(agent, AgentConfig) else None
        self._stand_in = suite.resolve(suite.config.stand_in) if suite.config.stand_in else None
        self._models: dict[tuple[str, str], Model] = {}
        self._lock = threading.Lock()
        named = {"setup": suite.config.setup, "final_state": suite.config.final_state}
        self.hooks = {
            name: suite.resolve(place) for name, place in named.items() if place and not info.plain_loop
        }
        if isinstance(agent, str):
            self.agent: Callable[..., Any] = suite.resolve(agent)
            self.takes_session = takes_session(self.agent)
            refuse_stale_modules(suite.import_roots, self.agent)
        for name in info.settings.get(suite.config.model_setting or "") or [None]:
            self.model(name).check_price()

    @cached_property
    def simulated_user(self) -> SimulatedUser:
        return SimulatedUser(self.suite, self.meter)

    def model(self, name: str | None = None, role: str = "agent") -> Model:
        """The run's model replaces the agent's own. Other roles keep the one that they name."""
        chosen = (self.info.model if role == "agent" else None) or name or OFFLINE
        with self._lock:
            if (chosen, role) not in self._models:
                self._models[chosen, role] = Model(
                    chosen, stand_in=self._stand_in, meter=self.meter, role=role
                )
            return self._models[chosen, role]
