"""The results of tau-bench and tau2: a task is a scenario, a trial a repeat, and a reward the grade."""

from collections.abc import Iterator
from typing import Any

from tide_lab.exchange.conversation import conversation
from tide_lab.exchange.messages import tool_definitions
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import BadRecord, as_id, at, first, number, score
from tide_lab.masking.masker import learn_from
from tide_lab.records.expected import ExpectedCall, reference_text
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Trace

_FAULTS = {
    "max_steps": Fault(kind="loop", detail="the simulation reached its limit on steps"),
    "too_many_errors": Fault(kind="loop", detail="the simulation reached its limit on tool errors"),
    "infrastructure_error": Fault(kind="outage", detail="the simulation could not be run"),
}
_READS = ("get_", "list_", "search_", "find_", "check_", "calculate", "think", "transfer_to_human")


def _is_tau(source: Source) -> bool:
    return any(isinstance(record, dict) and {"task_id", "traj"} <= record.keys() for record in source.sample)


def _read_tau(source: Source) -> Iterator[ParsedTrace]:
    def traces() -> Iterator[ParsedTrace]:
        for record in source.records():
            trace = _named(conversation(first(record, "traj"), source.skipped), record)
            trace.reward = score(record.get("reward"))
            if error := at(record, "info.error"):  # the harness scores its own crash as 0
                trace.reward, trace.fault = None, Fault(kind="outage", detail=str(error))
            task = at(record, "info.task")
            trace.calls = _expected_calls(first(task, "actions"))
            trace.expected = reference_text(first(task, "outputs"))
            trace.goal = as_id(first(task, "instruction"))
            yield ParsedTrace(trace, id_is_public=True, context=task)

    return _with_shared_masking(list(traces()), [], source)


def _is_tau2(source: Source) -> bool:
    return any(isinstance(first(record, "simulations"), list) for record in source.sample)


def _read_tau2(source: Source) -> Iterator[ParsedTrace]:
    traces, tasks = [], []
    for results in source.records():
        tasks.append(first(results, "tasks"))
        by_id = {as_id(first(task, "id")): task for task in tasks[-1] or []}
        model = as_id(at(results, "info.agent_info.llm"))
        environment = at(results, "info.environment_info")
        for run in source.each(first(results, "simulations") or [], "simulation"):
            trace = _named(conversation(first(run, "messages") or [], source.skipped, model), run)
            trace.system = trace.system or first(run, "policy") or first(environment, "policy") or ""
            trace.tools = tool_definitions(first(environment, "tool_defs"))
            trace.reward = score(at(run, "reward_info.reward"))
            _add_tau2_task(trace, by_id.get(trace.scenario))
            trace.fault = _FAULTS.get(run.get("termination_reason"))
            if trace.fault and not trace.fault.is_agents:
                trace.reward = None
            if not trace.cost_usd:
                trace.reported_cost_usd = number(run.get("agent_cost"))
            if domain := first(environment, "domain_name"):
                trace.dimensions = {"domain": str(domain)}
            traces.append(ParsedTrace(trace, id_is_public=True))
    return _with_shared_masking(traces, tasks, source)


def _add_tau2_task(trace: Trace, task: Any) -> None:
    criteria = first(task, "evaluation_criteria")
    if criteria is not None:
        every_action = "ACTION" in (first(criteria, "reward_basis") or [])
        trace.calls = _expected_calls(first(criteria, "actions") or [], every_action)
    facts = [*(first(criteria, "communicate_info") or []), *(first(criteria, "nl_assertions") or [])]
    trace.expected = reference_text(facts)
    told = at(task, "user_scenario.instructions")
    parts = [value for key, value in told.items() if key != "domain"] if isinstance(told, dict) else [told]
    trace.goal = "\n\n".join(filter(None, map(as_id, parts)))
    trace.persona = as_id(at(task, "user_scenario.persona"))


def _expected_calls(actions: Any, every_action: bool = False) -> list[ExpectedCall] | None:
    """The reward compares databases, so it needs only the writes, and takes a list of ids in any order."""
    if not isinstance(actions, list):
        return None
    calls = []
    for action in actions:
        name, arguments = as_id(first(action, "name")), first(action, "kwargs", "arguments") or {}
        if not name or first(action, "requestor") == "user":
            continue
        if (compared := first(action, "compare_args")) is not None:
            arguments = {key: value for key, value in arguments.items() if key in compared}
        calls.append(
            ExpectedCall(
                name=name,
                arguments=arguments,
                any_order=[key for key in arguments if key.endswith("_ids")],
                optional=not every_action and name.startswith(_READS),
            )
        )
    return calls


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
