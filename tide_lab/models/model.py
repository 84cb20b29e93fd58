"""`Model`: how agents, judges and simulated people call a model of any provider."""

import os
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

from tide_lab.errors import TideError
from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.interface import LIMIT_OPTIONS, Reply, Request
from tide_lab.models.listener import listener
from tide_lab.models.meter import Meter
from tide_lab.models.threads import run_in_thread
from tide_lab.records.trace import ModelCall, Usage

OFFLINE = "offline"
PROVIDERS = {  # each is imported on first use
    "anthropic": "anthropic_provider.AnthropicProvider",
    "openai": "openai_provider.OpenAIProvider",
    "claude-cli": "claude_cli.ClaudeCli",
    "codex-cli": "codex_cli.CodexCli",
}
StandIn = Callable[[Request], Reply | str]


def check_name(name: str) -> None:
    provider, _, model = name.partition(":")
    if name != OFFLINE and (provider not in PROVIDERS or not model):
        forms = ", ".join(f"{known}:MODEL" for known in PROVIDERS)
        raise TideError(f"'{name}' does not name a model; write {forms} or offline")


class Model:
    """A language model whose calls are priced, retried and, in a run, recorded and capped.

    In an agent, get one from `tl.model()`; in a notebook, from `lab.model()`.

    Args:
        name: `anthropic:MODEL`, `openai:MODEL`, `claude-cli:MODEL`, `codex-cli:MODEL` or `offline`.
        stand_in: For `offline`, a function from a `Request` to a `Reply` or a string.
        meter: The prices, cap and retry policy to use outside a run. By default there is no cap.
        role: Whom the model plays in a trace: `agent`, or another name such as `people`.
    """

    def __init__(
        self, name: str, *, stand_in: StandIn | None = None, meter: Meter | None = None, role: str = "agent"
    ) -> None:
        check_name(name)
        self.name = name
        self.role = role
        self.stand_in = name == OFFLINE
        self._meter = meter or Meter()
        self._answer = stand_in
        self._provider: Callable[[Request], Reply] | None = None
        self._lock = threading.Lock()

    def ask(
        self,
        messages: list[dict[str, Any]] | str,
        *,
        system: str = "",
        tools: list[dict[str, Any]] | None = None,
        schema: dict[str, Any] | None = None,
        max_tokens: int = 4096,
        cache: bool = False,
        **options: Any,
    ) -> Reply:
        """Sends one request and returns the reply. No stop reason raises; an outage or the cost cap does.

        Args:
            messages: A question, or a conversation in Anthropic's shape, whatever the provider.
            system: The system prompt.
            tools: The tools on offer, each with `name`, `description` and `input_schema`.
            schema: A JSON Schema that the reply's text must fit.
            max_tokens: The longest reply allowed, thinking included.
            cache: Whether to ask Anthropic to cache the prompt.
            **options: The provider's own parameters, such as `thinking`, passed on unchanged.
        """
        recorder = listener.get()
        meter = (recorder and recorder.meter) or self._meter
        request = Request(
            messages=[{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages),
            system=system,
            tools=tools or [],
            schema=schema,
            max_tokens=max_tokens,
            cache=cache,
            options=meter.config(self.name).options | options,
            seed=recorder.seed if recorder else 0,
        )
        for other_name in LIMIT_OPTIONS:
            request.max_tokens = request.options.pop(other_name, request.max_tokens)
        call = ModelCall(model=self.name, role=self.role, stand_in=self.stand_in)
        reply = meter.call(call, vars(request), lambda: self._send(request), recorder)
        reply.cost_usd = call.cost_usd
        return reply

    async def ask_async(self, messages: list[dict[str, Any]] | str, **arguments: Any) -> Reply:
        """`ask`, for async code.

        Args:
            messages: A question, or a conversation in Anthropic's shape.
            **arguments: The other arguments of `ask`.
        """
        return await run_in_thread(lambda: self.ask(messages, **arguments))

    def check_price(self) -> None:
        """Raises if there is a cost cap and no price is known for this model. It makes no call."""
        if not self.stand_in:
            self._meter.cost(self.name, Usage(input_tokens=1))

    def _send(self, request: Request) -> Reply:
        if not self.stand_in:
            with self._lock:
                self._provider = self._provider or self._connect()
            try:
                return self._provider(request)
            except (
                FailedAttempt
            ) as failed:  # one trace that a judge's provider rejects does not stop the others
                raise (failed.as_ours() if self.role == "agent" else failed) from None
        if self._answer is None:
            raise ModelError(
                "setup", "there is no offline stand-in; name a model, or set stand_in in suite.toml"
            )
        try:
            reply = self._answer(request)
        except Exception as error:  # it plays the provider, so its crash is no fault of the agent's
            raise ModelError("setup", f"the stand-in crashed: {type(error).__name__}: {error}") from error
        return Reply.of(reply) if isinstance(reply, str) else reply

    def _connect(self) -> Callable[[Request], Reply]:
        provider, _, model = self.name.partition(":")
        config, seconds = self._meter.config(self.name), self._meter.retries.call_seconds
        if config.api_key_env and not os.environ.get(config.api_key_env):
            raise FailedAttempt("setup", f"there is no key; set {config.api_key_env}")
        module, _, kind = PROVIDERS[provider].partition(".")
        connected = getattr(import_module(f"tide_lab.models.{module}"), kind)(model, config, seconds)
        return cast("Callable[[Request], Reply]", connected.send)

    def __repr__(self) -> str:
        return f"Model({self.name!r})"
