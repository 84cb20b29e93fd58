"""The gateway of one run: its server, and the pool of workers that hold the agent."""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.running.gateway.processes import Processes
from tide_lab.running.gateway.server import Server
from tide_lab.running.gateway.upstream import Upstream
from tide_lab.running.gateway.workers import CommandWorker, FunctionWorker, ServiceWorker, Worker
from tide_lab.running.run_context import RunContext
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.gateway_address import DUMMY_KEY, KEYS, fixed_address, variables
from tide_lab.suites.suite import Suite

_OTHER_SECRETS = (
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_ADMIN_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_ADMIN_KEY",
)


class Gateway:
    def __init__(self, run_context: RunContext, config: AgentConfig, resources: ExitStack) -> None:
        self.run_context, self.config, self._resources = run_context, config, resources
        self.was_called = False  # whether any model call has come through
        self.folder = (run_context.suite.folder / Path(config.cwd or ".").expanduser()).resolve()
        if not self.folder.is_dir():
            raise TideError(
                f"{run_context.suite.file}: there is no folder {self.folder}; correct cwd under [agent]"
            )
        port, self._token = config.gateway_port or 0, None
        self.how_to_point = (
            "its client must take its address from ANTHROPIC_BASE_URL or OPENAI_BASE_URL, so take out any fixed "
            "base URL, and any .env file that overrides them"
        )
        if config.already_running:
            port, self._token, path = fixed_address(run_context.suite, config, run_context.key)
            self.how_to_point = f"restart the service with the base URLs and the dummy keys in {path}"
        try:
            self.server = Server(port)
        except OSError as error:
            raise TideError(
                f"the gateway cannot listen on port {port} ({error.strerror}); wait for the other run of "
                f"{run_context.suite.name}, or set another gateway_port under [agent]"
            ) from None
        resources.callback(self.server.close)
        self._processes = Processes(self.folder)
        resources.callback(self._processes.close)
        self._env = _inherited(run_context.suite)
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
        env = self._env | variables(self.server.port, token)
        self.server.assign(token, None)
        worker, upstream = kind(self.run_context.suite, config, self._processes, token, env), Upstream()
        self._resources.callback(upstream.close)
        return worker, upstream


def _inherited(suite: Suite) -> dict[str, str]:
    """The caller's environment, with a dummy in every variable that holds one of the providers' keys."""
    named = [model.api_key_env for model in suite.config.models.values() if model.api_key_env]
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_SECRETS}
    for key in (os.environ.get(name, "") for name in (*KEYS, *_OTHER_SECRETS, *named)):
        if len(key) >= 8:  # a shorter one is a dummy, and could be part of anything
            env = {name: value.replace(key, DUMMY_KEY) for name, value in env.items()}
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return env | dict.fromkeys(named, DUMMY_KEY) | {"no_proxy": direct, "NO_PROXY": direct}
