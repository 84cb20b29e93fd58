"""Joins the records of one session as the turns of one trace."""

from collections.abc import Iterable, Iterator

from tide_lab.exchange.grouping import grouped
from tide_lab.exchange.source import ParsedTrace
from tide_lab.records.base import digest
from tide_lab.records.trace import Turn


def by_session(
    traces_by_session: Iterable[tuple[str, ParsedTrace]], resent: bool = False
) -> Iterator[ParsedTrace]:
    """A trace with no session is passed through. With `resent`, a record may repeat the turns before it."""
    for session, parts in grouped(traces_by_session):
        yield _joined(session, parts, resent) if session else parts[0]


def _joined(session: str, parts: list[ParsedTrace], resent: bool) -> ParsedTrace:
    if all(part.trace.moment for part in parts):
        parts.sort(key=lambda part: part.trace.moment.timestamp() if part.trace.moment else 0)
    traces = [part.trace for part in parts]
    turns: list[Turn] = []
    for trace in traces:
        repeats = (
            resent and len(trace.turns) > len(turns) and _said(trace.turns[: len(turns)]) == _said(turns)
        )
        for turn in trace.turns[len(turns) if repeats else 0 :]:
            if turns and _continues(turns[-1], turn):
                continue
            turn.started = turn.started or trace.moment
            turn.moment = trace.moment if trace.moment != traces[0].moment else None
            turns.append(turn)
    rewards = [trace.reward for trace in traces if trace.reward]
    reported = any(trace.reported_cost_usd is not None for trace in traces)
    whole = {
        "scenario": session,
        "session": digest(session),
        "turns": turns,
        "system": next((trace.system for trace in traces if trace.system), ""),
        "tools": next((trace.tools for trace in traces if trace.tools), None),
        "fault": traces[-1].fault,
        "dimensions": {name: value for trace in reversed(traces) for name, value in trace.dimensions.items()},
        "reward": min(rewards, key=lambda reward: reward.low, default=None),
        "reported_cost_usd": sum(trace.cost_usd or 0 for trace in traces) if reported else None,
    }
    accounts = {part.account for part in parts}
    account = accounts.pop() if len(accounts) == 1 else None
    return ParsedTrace(traces[0].model_copy(update=whole), account, context=[part.context for part in parts])


def _continues(earlier: Turn, later: Turn) -> bool:
    """Where each model call is logged apart, a later one brings the results of the earlier one's tool calls.

    If that is so here, `later` is merged into `earlier`.
    """
    known = {call.id: call for call in earlier.tool_calls if call.id}
    resent = [call for call in later.tool_calls if call.id in known and call.answered and not call.started]
    if earlier.user != later.user or all(known[call.id].answered for call in resent):
        return False
    for call in resent:
        known[call.id].output, known[call.id].error, known[call.id].answered = call.output, call.error, True
    earlier.steps += [step for step in later.steps if not any(step is call for call in resent)]
    earlier.answer = later.answer
    return True


def _said(turns: list[Turn]) -> list[tuple[str | None, str | None]]:
    return [(turn.user, turn.answer) for turn in turns]
