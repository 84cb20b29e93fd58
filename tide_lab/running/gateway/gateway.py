"""The gateway of one run: its server, and the pool of workers that hold the agent."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tide_lab.errors import TideError
from tide_lab.running.gateway import addresses
from tide_lab.running.gateway.processes import Processes
from tide_lab.running.gateway.server import Server
from tide_lab.running.gateway.upstream import Upstream
from tide_lab.running.gateway.workers import CommandWorker, FunctionWorker, ServiceWorker, Worker
from tide_lab.running.run_context import RunContext
from tide_lab.suites.agent_config import AgentConfig


class Gateway:
    def __init__(self, run_context: RunContext, config: AgentConfig, resources: ExitStack) -> None:
        self.run_context, self.config, self._resources = run_context, config, resources
        self.was_called = False  # whether any model call has come through
        port, self._token = config.gateway_port or 0, None
        self.how_to_point = (
            "its client must take its address from ANTHROPIC_BASE_URL or OPENAI_BASE_URL, so take out any fixed "
            "base URL, and any .env file that overrides them"
        )
        if config.already_running:
            port, self._token, path = addresses.fixed_address(run_context.suite, config, run_context.key)
            self.how_to_point = f"restart the service with the base URLs and the dummy keys in {path}"
        try:
            self.server = Server(port)
        except OSError as error:
            raise TideError(
                f"the gateway cannot listen on port {port} ({error.strerror}); wait for the other run of "
                f"{run_context.suite.name}, or set another gateway_port under [agent]"
            ) from None
        resources.callback(self.server.close)
        self._processes = Processes(run_context.suite.folder)
        resources.callback(self._processes.close)
        self._env = addresses.inherited(run_context.suite)
        self._idle: list[tuple[Worker, Upstream]] = []
        self._lock = threading.Lock()
        self._only_one = threading.Lock()

    @contextmanager
    def lease(self) -> Iterator[tuple[Worker, Upstream]]:
        """A worker for one conversation. The runner's concurrency limits how many there are."""
        with ExitStack() as stack:
            if self.config.one_at_a_time:
                stack.enter_context(self._only_one)
            with self._lock:
                leased = self._idle.pop() if self._idle else self._new()
            stack.callback(self._idle.append, leased)
            yield leased

    def _new(self) -> tuple[Worker, Upstream]:
        config, token = self.config, self._token or secrets.token_hex(16)
        kind = FunctionWorker if config.function else ServiceWorker if config.url else CommandWorker
        env = self._env | addresses.variables(self.server.port, token)
        self.server.handlers[token] = None
        worker, upstream = kind(self.run_context.suite, config, self._processes, token, env), Upstream()
        self._resources.callback(upstream.close)
        return worker, upstream
