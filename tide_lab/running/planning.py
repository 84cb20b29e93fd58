"""Selects a run's scenarios, and lays out an unanswered trace for each."""

import subprocess
import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from tide_lab.errors import TideError, TideWarning, suggest
from tide_lab.records import files
from tide_lab.records.run_folder import Key, RunFolder, Selection
from tide_lab.records.scenario import KEPT_BY_TRACE, Scenario
from tide_lab.records.trace import Trace, Turn
from tide_lab.running.plain_loop import infer_tools
from tide_lab.running.recording import Recording
from tide_lab.running.run_context import RunContext
from tide_lab.suites.agent_config import matches

Planned = tuple[Trace, Recording | None]  # an unanswered trace, and what answers its tools in a replay
_INFERRED = (
    "The recording has no tool definitions, so they were inferred from its calls, without descriptions."
)


def select(
    available: dict[str, dict[str, str]],
    only: str | Sequence[str] | None,
    failed_in: Callable[[str], set[str]],
) -> tuple[list[str], Selection]:
    """The ids that match any of: an id, `DIMENSION=VALUE`, or `failed:RUN`."""
    if only is not None and len(only) == 0:
        raise TideError("the list of scenarios to run is empty; leave it out to run them all")
    given = [] if only is None else [only] if isinstance(only, str) else map(str, only)
    terms = [term.strip() for text in given for term in ([text] if text in available else text.split(","))]
    selection = Selection(only=terms)
    picked: set[str] = set() if terms else set(available)
    for term in terms:
        if term in available:
            selection.by_id, found = True, {term}
        elif term.startswith("failed:"):
            selection.failed_in.append(term.removeprefix("failed:"))
            found = failed_in(selection.failed_in[-1]) & available.keys()
        else:
            key, _, value = term.partition("=")
            found = {name for name, dimensions in available.items() if dimensions.get(key) == value}
        if not found:
            pairs = sorted({f"{k}={v}" for dimensions in available.values() for k, v in dimensions.items()})
            cure = (
                "none of them failed" if term.startswith("failed:") else suggest(term, [*available, *pairs])
            )
            raise TideError(f"no scenario matches '{term}'; {cure}")
        picked |= found
    return [name for name in available if name in picked], selection


def plan_live(run_context: RunContext, scenarios: list[Scenario], keys: list[Key]) -> Iterator[Planned]:
    by_id = {scenario.id: scenario for scenario in scenarios}
    if gone := [name for name, _ in keys if name not in by_id]:
        raise TideError(
            f"the suite {run_context.suite.name} no longer has the scenario '{gone[0]}'; put it back to resume"
        )
    config = run_context.suite.config
    if any(by_id[name].goal for name, _ in keys):
        run_context.simulated_user.model.check_price()  # a mistake is told before anything runs

    def unanswered(scenario: Scenario, repeat: int) -> Trace:
        return Trace(
            scenario=scenario.id,
            repeat=repeat,
            dimensions=scenario.dimensions,
            expected_tools=scenario.tools,
            settings=scenario.settings,
            owner=(scenario.account or config.account) in config.export.owner_accounts,
            moment=scenario.moment or datetime.now().astimezone().replace(microsecond=0),
            turns=[Turn(user=text) for text in scenario.turns],
            **{name: getattr(scenario, name) for name in KEPT_BY_TRACE},
        )

    return ((unanswered(by_id[name], repeat), None) for name, repeat in keys)


def plan_replay(run_context: RunContext, source: RunFolder, keys: list[Key]) -> Iterator[Planned]:
    """Each repeat replays the recording of the same number. Further repeats go round the recordings again."""
    wanted = {name for name, _ in keys}
    offsets: dict[str, dict[int, int]] = {}
    harmless: set[str] = set()
    tools: set[str] = set()
    writes: set[str] = set()
    plain_loop = run_context.info.plain_loop
    for offset, trace in files.read_lines_at(Trace, source.traces_file):
        if trace.scenario in wanted:
            offsets.setdefault(trace.scenario, {})[trace.repeat] = offset
            harmless |= _harmless(trace)
            tools |= {call.name for call in trace.tool_calls} | {
                str(t.get("name")) for t in trace.tools or []
            }
            writes |= {call.name for call in trace.tool_calls if call.writes or call.stubbed}
            unmarked = [call.name for call in trace.tool_calls if not call.marked]
            if unmarked and not (plain_loop or run_context.gateway):
                raise TideError(
                    f"the tool {unmarked[0]} would run live in a replay of '{source.name}'; "
                    f"mark it with @tl.tool(name={unmarked[0]!r}), call it with the run's context, and record again"
                )
    _check_live(run_context, tools, writes)
    if gone := sorted(wanted - offsets.keys()):
        raise TideError(f"{source.traces_file} has no recording of '{gone[0]}'; restore that run")

    then, now = source.read(), run_context.info
    same_agent = (then.suite_version, then.settings, then.model) == (
        run_context.suite.version,
        now.settings,
        now.model,
    )
    inferred = infer_tools(source.traces()) if plain_loop else []

    def planned(name: str, repeat: int) -> Planned:
        recorded = offsets[name]
        offset = recorded.get(repeat, recorded[sorted(recorded)[repeat % len(recorded)]])
        recording = Recording(
            files.read_line(Trace, source.traces_file, offset), run_context.key, harmless, same_agent
        )
        if inferred and not recording.trace.tools:
            recording.trace.tools = inferred
            run_context.notes[_INFERRED] = None
        return recording.script(repeat), recording

    return (planned(name, repeat) for name, repeat in keys)


def _check_live(run_context: RunContext, tools: set[str], writes: set[str]) -> None:
    """Today's agent may have tools that the recording lacks, so an unknown name is no error."""
    live, patterns = (
        run_context.info.live,
        [*writes, *(run_context.gateway.writes if run_context.gateway else ())],
    )
    if refused := [
        name for name in sorted({*live, *tools}) if matches(name, live) and matches(name, patterns)
    ]:
        raise TideError(
            f"the tool {refused[0]} writes, so a replay never runs it; --live takes read-only tools"
        )
    for name in live:
        if not any(matches(tool, [name]) for tool in tools) and (near := get_close_matches(name, tools, 1)):
            warnings.warn(
                f"--live {name} names no recorded tool; is it {near[0]}?", TideWarning, stacklevel=2
            )


def _harmless(trace: Trace) -> set[str]:
    """Tools that a marked dispatcher answered, and those that only carry a final answer and never run."""
    asked = {use.name for call in trace.model_calls for use in call.tool_uses}
    return set() if trace.fault else asked - {call.name for call in trace.tool_calls}


def git_commit(folder: Path) -> str | None:
    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, check=True
        ).stdout

    try:
        commit = git("rev-parse", "--short=12", "HEAD").strip()
        changed = git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{commit}+changes" if changed else commit
