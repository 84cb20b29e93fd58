"""The results of tau-bench and tau2: a task is a scenario, a trial a repeat, and a reward the grade."""

from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.messages import tool_definitions
from tide_lab.exchange.source import BadRecord, ParsedTrace, Reader, Source
from tide_lab.exchange.values import as_id, at, first, number, score
from tide_lab.masking.masker import learn_from
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Trace

_FAULTS = {
    "max_steps": Fault(kind="loop", detail="the simulation reached its limit on steps"),
    "too_many_errors": Fault(kind="loop", detail="the simulation reached its limit on tool errors"),
    "infrastructure_error": Fault(kind="outage", detail="the simulation could not be run"),
}


def _is_tau(source: Source) -> bool:
    return any(isinstance(record, dict) and {"task_id", "traj"} <= record.keys() for record in source.sample)


def _read_tau(source: Source) -> Iterator[ParsedTrace]:
    def traces() -> Iterator[ParsedTrace]:
        for record in source.records():
            trace = _named(conversation(first(record, "traj"), source.skipped), record)
            trace.reward = score(record.get("reward"))
            if error := at(record, "info.error"):  # the harness scores its own crash as 0
                trace.reward, trace.fault = None, Fault(kind="outage", detail=str(error))
            yield ParsedTrace(trace, id_is_public=True, context=at(record, "info.task"))

    return _with_shared_masking(list(traces()), [], source)


def _is_tau2(source: Source) -> bool:
    return any(isinstance(first(record, "simulations"), list) for record in source.sample)


def _read_tau2(source: Source) -> Iterator[ParsedTrace]:
    traces, tasks = [], []
    for results in source.records():
        tasks.append(first(results, "tasks"))
        model = as_id(at(results, "info.agent_info.llm"))
        environment = at(results, "info.environment_info")
        for run in source.each(first(results, "simulations") or [], "simulation"):
            trace = _named(conversation(first(run, "messages") or [], source.skipped, model), run)
            trace.system = trace.system or first(run, "policy") or first(environment, "policy") or ""
            trace.tools = tool_definitions(first(environment, "tool_defs"))
            trace.reward = score(at(run, "reward_info.reward"))
            trace.fault = _FAULTS.get(run.get("termination_reason"))
            if trace.fault and not trace.fault.is_agents:
                trace.reward = None
            if not trace.cost_usd:
                trace.reported_cost_usd = number(run.get("agent_cost"))
            if domain := first(environment, "domain_name"):
                trace.dimensions = {"domain": str(domain)}
            traces.append(ParsedTrace(trace, id_is_public=True))
    return _with_shared_masking(traces, tasks, source)


def _named(trace: Trace, record: dict[str, Any]) -> Trace:
    trace.scenario = as_id(record.get("task_id"))
    trial = number(record.get("trial") or 0)
    if not trace.scenario or trial is None or trial < 0:
        raise BadRecord("'task_id' is missing or 'trial' is not a count; restore them")
    trace.repeat = int(trial)
    return trace


def _with_shared_masking(
    traces: list[ParsedTrace], tasks: list[Any], source: Source
) -> Iterator[ParsedTrace]:
    """The tasks share one set of customers, so a person met in any trace is masked in all."""
    everything = [tasks, *(parsed.context for parsed in traces), *(parsed.trace for parsed in traces)]
    if source.config.masking.enabled:
        source.elsewhere = learn_from(everything, source.config.masking)
    source.place = ""
    for parsed in traces:
        parsed.context = None
        yield parsed


TAU = Reader("tau-bench", _is_tau, _read_tau)
TAU2 = Reader("tau2", _is_tau2, _read_tau2)
