"""Executes a run and writes its files: the same for a new run, a replay and a resume."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import starmap

from tide_lab.errors import DiskFull, TideError, TideWarning
from tide_lab.masking.masker import mask_text
from tide_lab.progress import progress
from tide_lab.records import files
from tide_lab.records.faults import Fault
from tide_lab.records.run_folder import RunFolder, RunInfo
from tide_lab.records.scenario import Scenario
from tide_lab.records.trace import Trace
from tide_lab.running.agents import NewAttempt, open_agent
from tide_lab.running.cluster.attempt import RemoteAttempt
from tide_lab.running.cluster.client import at_once, spread
from tide_lab.running.fingerprints import run_layers
from tide_lab.running.planning import plan_live, plan_replay
from tide_lab.running.run_context import RunContext
from tide_lab.running.runner import CrashProbe, Runner
from tide_lab.running.simulator.user import NOTE_START, simulation_note
from tide_lab.running.unseen import ModelProbe, calls_model
from tide_lab.suites.metering import meter_for
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace

OnTrace = Callable[[Trace], None]
_PASSED_CAP = "The cost cap was passed: the provider billed for more tokens than the requests allowed for."
_CHANGED = "The suite's code changed before this run was resumed, so its traces come from two versions."


class RunStopped(TideError):
    """The run cannot go on until its setup is fixed. What it finished is kept."""

    def __init__(self, run: str, cause: str, model: str | None = None) -> None:
        advice = f"Once that is mended, `tide-lab resume {run}` finishes it"
        if model and model in cause:
            advice += "; a run keeps its model, so start a new one to name another"
        super().__init__(f"{' '.join(cause.split()).rstrip('.')}. The run has no score. {advice}")
        self.run = run


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C or a kernel interrupt, with a message that says how to resume."""

    def __init__(self, run: str) -> None:
        super().__init__(
            f"What was finished is kept; `tide-lab resume {run}` or lab.resume({run!r}) does the rest"
        )
        self.run = run


def execute(
    folder: RunFolder,
    suite: Suite,
    info: RunInfo,
    scenarios: list[Scenario],
    concurrency: int | None,
    on_trace: OnTrace,
    scheduler: object = None,
) -> None:
    """Runs the scenarios of the plan that have no trace yet. The caller holds the run's lock."""
    suite.config.limits.at_once(concurrency)  # refused before anything is written
    finished = {(trace.scenario, trace.repeat): calls_model(trace) for trace in folder.traces()}
    keys = [key for key in info.planned if key not in finished]
    if not keys:
        if not info.layers:  # it was killed after its last trace
            info.layers = run_layers(folder.traces(), info)
            folder.write(info)
        return
    meter = meter_for(suite.config, info.max_cost, folder.spend_file, info.model, info.price)
    run_context = RunContext(suite, info, meter, Workspace(suite.folder.parent.parent).masking_key())
    spent_before = meter.budget.spent
    if info.kind == "replay" and info.source:
        planned = plan_replay(run_context, folder.source(info), keys)
    else:
        planned = plan_live(run_context, scenarios, keys)
    if finished and info.suite_version != suite.version and _CHANGED not in info.notes:
        info.notes.append(_CHANGED)
        warnings.warn(_CHANGED, TideWarning, stacklevel=2)
    info.suite_version, info.max_cost, info.stopped = suite.version, meter.budget.cap, None
    info.layers = {}

    # One picked scenario that crashes is a failed answer; it takes more to show that the agent is broken.
    one_picked = info.selection.only and len({name for name, _ in keys}) == 1
    probed = [] if finished or one_picked or not info.crash_probe else keys[: run_context.limits.crash_probe]
    model_probe = ModelProbe(suite, info, keys, seen=any(finished.values()))
    one_at_a_time = run_context.gateway and run_context.gateway.one_at_a_time
    if one_at_a_time and scheduler:
        raise TideError(
            f"{suite.file} names a service at a fixed port, which a cluster's workers cannot share; "
            "give a command and a url with {port}, or leave out --scheduler"
        )
    new_attempt: NewAttempt
    with (
        spread(scheduler, suite, meter) as cluster,
        nullcontext(partial(RemoteAttempt, cluster, run_context))
        if cluster
        else open_agent(run_context) as new_attempt,
        progress(info.name, len(info.planned), len(finished)) as advance,
    ):
        folder.write(info)
        lines = files.Appender(folder.traces_file)

        def keep(trace: Trace) -> None:
            if trace.fault and not trace.fault.is_agents:
                files.append(folder.unfinished_file, [trace])
                info.stopped = trace.fault
                return
            for released in model_probe.release(trace):
                lines.add(released)
                run_context.notes.update(
                    {call.match_note: None for call in released.tool_calls if call.match_note}
                )
                on_trace(released)
                advance(1, meter.budget.spent)
            runner.stopped = model_probe.fault or runner.stopped

        width = 1 if one_at_a_time else at_once(suite.config.limits, concurrency, cluster)
        runner = Runner(width, CrashProbe(probed), keep, alone_first=bool(run_context.gateway))
        attempts = starmap(new_attempt, planned)
        try:
            runner.run(attempts, tick=lambda: advance(0, meter.budget.spent), replay=info.kind == "replay")
        except KeyboardInterrupt:
            raise RunInterrupted(info.name) from None
        except DiskFull as error:
            info.stopped = Fault(kind="setup", detail=str(error))
        finally:
            if stopped := runner.stopped or info.stopped:
                info.stopped = stopped.model_copy(
                    update={"detail": mask_text(stopped.detail, suite.config.masking)}
                )
            if meter.budget.spent > max(info.max_cost or 0, spent_before) + 1e-9:
                run_context.notes[_PASSED_CAP] = None
            info.notes = list(dict.fromkeys([*info.notes, *sorted(run_context.notes)]))
            if suite.config.simulator:
                note = simulation_note(folder.traces(), files.read_lines(Trace, folder.unfinished_file))
                info.notes = [*(n for n in info.notes if not n.startswith(NOTE_START)), *filter(None, [note])]
            info.layers = run_layers(folder.traces(), info)
            try:
                folder.write(info)
            except DiskFull as error:
                raise RunStopped(info.name, str(error)) from None
    if info.stopped and info.stopped.kind == "setup":
        raise RunStopped(info.name, info.stopped.detail, info.model) from (
            runner.crash if info.stopped.where else None
        )
