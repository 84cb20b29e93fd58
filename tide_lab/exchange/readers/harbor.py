"""A Harbor job's folder: a trial is a trace, with its trajectory, its collected files and its reward."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.exchange.readers.atif import read_trajectory
from tide_lab.exchange.source import ParsedTrace, Reader, Source
from tide_lab.exchange.values import BadRecord, as_id, at, moment, number, parsed, short_fields
from tide_lab.records.faults import Fault, FaultKind
from tide_lab.records.trace import ModelCall, Score, Trace, Turn, Usage
from tide_lab.text import read_text

_RESULT, _CONFIG = "result.json", "config.json"
_DIMENSIONS = "dimensions.json"  # an artifact in which a task gives its own dimensions
_LARGEST_FILE = 5_000_000
_SCRIPTS = ("oracle", "nop")
# By words in the name of Harbor's exception. Any other is the back end's or the provider's, and leaves no score.
_FAULTS: dict[FaultKind, tuple[str, ...]] = {
    "timeout": ("AgentTimeout",),
    "refusal": ("SafetyRefusal", "ContentPolicy"),
    "exception": ("NonZeroAgentExit", "ContextWindow", "ContextLength", "OutputToken", "OutputLength"),
    "interrupted": ("Cancelled",),
}
_OF_THE_VERIFIER = (
    "Verifier",
    "RewardFile",
    "AddTestsDir",
)  # the agent's work is whole, and only the reward is lost


def _trials(path: Path) -> list[Path]:
    """Of a job's folder or a trial's, or of the result.json in either."""
    folder = path.parent if path.name == _RESULT else path
    if not folder.is_dir():
        return []

    def is_trial(candidate: Path) -> bool:
        files = [candidate / _RESULT, candidate / _CONFIG]
        with suppress(TideError):
            return any("trial_name" in _json(file) for file in files if file.is_file())
        return candidate != folder and (candidate / "agent").is_dir()  # a damaged one, to be named when read

    return [folder] if is_trial(folder) else list(filter(is_trial, sorted(folder.iterdir())))


def _json(path: Path) -> dict[str, Any]:
    found = parsed(read_text(path))
    if not isinstance(found, dict):
        raise TideError(f"{path} is not a JSON object; mend it, or move its trial out of the job")
    return found


def _read(source: Source) -> Iterator[ParsedTrace]:
    results = {folder: _result(folder) for folder in _trials(source.path)}
    several = len({_harness_and_model(result) for result in results.values()}) > 1
    rewards = {folder: _reward(result, source) for folder, result in results.items()}
    if source.config.rubric and any(reward and reward.point is None for reward in rewards.values()):
        source.skipped["rewards, as some are ranges that the suite's rubric can settle"] += len(rewards)
        rewards = {}
    for folder in sorted(results, key=lambda folder: as_id(results[folder].get("started_at")) or "~"):
        source.place, result = f"trial {folder.name}", results[folder]
        trace, (harness, model) = _trace(folder, result, source), _harness_and_model(result)
        task = as_id(result["task_name"]).rpartition("/")[2]
        trace.scenario = "/".join(filter(None, [harness, model, task])) if several else task
        own = parsed(trace.files.pop(_DIMENSIONS, ""))
        trace.dimensions = (short_fields(own, set()) if isinstance(own, dict) else {}) | {
            "task": task,
            "harness": f"{harness} in Harbor",
            "model": model or harness,
        }
        trace.reward = rewards.get(folder)
        _note_exception(trace, result.get("exception_info"))
        yield ParsedTrace(trace, id_is_public=True)


def _result(folder: Path) -> dict[str, Any]:
    """A trial that never ended has only its configuration. It counts, so that the run shows no score."""
    if (folder / _RESULT).is_file():
        return _json(folder / _RESULT)
    config = _json(folder / _CONFIG)
    provider, _, model = as_id(at(config, "agent.model_name")).partition("/")
    return {
        "task_name": at(config, "task.name") or Path(as_id(at(config, "task.path"))).name,
        "agent_info": {
            "name": at(config, "agent.name") or "oracle",
            "model_info": {"name": model or provider},
        },
        "exception_info": {
            "exception_type": "CancelledError",
            "exception_message": "the trial has no result",
        },
    }


def _harness_and_model(result: dict[str, Any]) -> tuple[str, str]:
    return as_id(at(result, "agent_info.name")), as_id(at(result, "agent_info.model_info.name"))


def _reward(result: dict[str, Any], source: Source) -> Score | None:
    """`reward`, or the only one. With `reward_high` beside it, it is a range."""
    given = at(result, "verifier_result.rewards")
    if not given or not isinstance(given, dict):
        return None
    low = number(given.get("reward", next(iter(given.values())) if len(given) == 1 else None))
    high = number(given.get("reward_high", low))
    if low is None or high is None or not 0 <= low <= high <= 1:
        source.skipped["rewards that are not one number from 0 to 1"] += 1
        return None
    return Score(low=low, high=high)


def _trace(folder: Path, result: dict[str, Any], source: Source) -> Trace:
    if result.get("step_results"):
        raise BadRecord("a task of several steps cannot be read; import each step's trajectory.json")
    trajectory, (harness, model) = folder / "agent" / "trajectory.json", _harness_and_model(result)
    trace = read_trajectory(trajectory, source.skipped) if trajectory.is_file() else Trace(scenario="")
    trace.turns, totals = trace.turns or [Turn()], result.get("agent_result") or {}
    if not trace.model_calls:
        usage = Usage(
            input_tokens=totals.get("n_input_tokens") or 0,
            cache_read_tokens=totals.get("n_cache_tokens") or 0,
            output_tokens=totals.get("n_output_tokens") or 0,
        )
        trace.turns[-1].steps.append(ModelCall(model=model, stand_in=harness in _SCRIPTS, usage=usage))
    if (cost := number(totals.get("cost_usd"))) is not None:
        trace.reported_cost_usd = cost
    began, ended = (moment(at(result, f"agent_execution.{end}_at")) for end in ("started", "finished"))
    if began and ended:
        for turn in trace.turns:
            turn.seconds = None if turn is not trace.turns[0] else (ended - began).total_seconds()
    trace.files = dict(_artifacts(folder / "artifacts", source))
    return trace


def _artifacts(folder: Path, source: Source) -> Iterator[tuple[str, str]]:
    """The agent under test wrote some of these, so a link is never followed."""
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if name == "manifest.json" or path.is_dir():
            continue
        plain = path.resolve() == folder.resolve() / name and path.is_file()
        with suppress(TideError):
            if plain and path.stat().st_size <= _LARGEST_FILE and "\0" not in (text := read_text(path)):
                yield name, text
                continue
        source.skipped["artifacts that are links, not text, or over 5 MB"] += 1


def _note_exception(trace: Trace, raised: dict[str, Any] | None) -> None:
    if not raised:
        return
    name = trace.dimensions["exception"] = as_id(raised["exception_type"])
    kinds = (kind for kind, words in _FAULTS.items() if any(word in name for word in words))
    detail = f"{name}: {' '.join(as_id(raised.get('exception_message')).split())[:300]}"
    fault = Fault(kind=next(kinds, "outage"), detail=detail)
    earned = (
        fault.is_agents and trace.reward and trace.reward.high
    )  # Harbor grades what was left, and so it stands
    if not earned and not any(word in name for word in _OF_THE_VERIFIER):
        trace.fault = fault


READER = Reader("harbor", lambda source: bool(_trials(source.path)), _read)
