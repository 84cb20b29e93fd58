"""Chooses how a run reaches its agent: in this process, through the gateway, or with no agent at all."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from tide_lab.records.trace import Trace
from tide_lab.running.attempt import Attempt
from tide_lab.running.plain_loop import PlainLoopAttempt
from tide_lab.running.recording import Recording
from tide_lab.running.run_context import RunContext

NewAttempt = Callable[[Trace, Recording | None], Attempt]


@contextmanager
def open_agent(run_context: RunContext) -> Iterator[NewAttempt]:
    if run_context.gateway is None:
        yield partial(PlainLoopAttempt if run_context.info.plain_loop else Attempt, run_context)
        return
    from tide_lab.running.gateway.attempt import GatewayAttempt
    from tide_lab.running.gateway.gateway import Gateway

    with ExitStack() as resources:
        yield partial(GatewayAttempt, Gateway(run_context, run_context.gateway, resources))
