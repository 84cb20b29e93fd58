"""A watched client's call in a run: it goes through the meter, to the run's model."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from tide_lab.models.failures import FailedAttempt, ModelError
from tide_lab.models.forwarding import forward
from tide_lab.models.interface import Json
from tide_lab.models.threads import run_in_thread, spawn
from tide_lab.models.wire import WireProtocol
from tide_lab.running.agent_api import as_attempt
from tide_lab.running.attempt import Attempt
from tide_lab.running.guard import recorder

# Sends a body within a time limit, and returns the HTTP response, read to its end.
Post = Callable[[Json, float], Any]


def refuse_batch() -> None:
    if attempt := as_attempt(recorder("a watched client")):
        raise _stop(
            attempt,
            "the agent started a message batch, which the cost cap cannot hold; call the model directly",
        )


def metered(attempt: Attempt, protocol: WireProtocol, body: Json, post: Post) -> Any:
    """The response to hand to the SDK. A stream is read whole first, so that one which breaks off can be retried."""
    meter, provider = attempt.run_context.meter, protocol.PROVIDER
    name, seconds = (
        attempt.run_context.info.model or f"{provider}:{body.get('model')}",
        meter.retries.call_seconds,
    )
    if not name.startswith(f"{provider}:"):
        sdk = "OpenAI" if provider == "openai" else "Anthropic"
        raise _stop(
            attempt,
            f"the agent calls the {sdk} SDK itself, so it cannot run on {name}; name {provider}:MODEL",
        )
    responses = []

    def send(sent: Json) -> Any:
        """The SDK's time limit is on silence, so a stream that sends only pings would never meet it."""
        try:
            response = (
                spawn(lambda: post(sent, seconds)).result(seconds)
                if sent.get("stream")
                else post(sent, seconds)
            )
        except TimeoutError:
            raise FailedAttempt("outage", "the stream did not end in time", billable=True) from None
        responses.append(response)
        return response

    try:
        forward(meter, name, protocol, body, send, attempt)
    except ModelError as error:
        if not error.fault.is_agents:
            raise
        # A rejected request goes back to the SDK, which raises what the agent would meet in production.
    return responses[-1]


async def metered_async(
    attempt: Attempt, protocol: WireProtocol, body: Json, post: Callable[[Json, float], Awaitable[Any]]
) -> Any:
    """The meter blocks, so it waits on a thread and hands each attempt back to the client's loop."""
    loop = asyncio.get_running_loop()

    async def awaited(sent: Json, seconds: float) -> Any:
        return await post(sent, seconds)

    def on_loop(sent: Json, seconds: float) -> Any:
        return asyncio.run_coroutine_threadsafe(awaited(sent, seconds), loop).result()

    return await run_in_thread(lambda: metered(attempt, protocol, body, on_loop))


def _stop(attempt: Attempt, detail: str) -> ModelError:
    error = ModelError("setup", detail)
    attempt.stop(error.fault)
    return error
