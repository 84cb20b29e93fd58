"""What differs between the systems behind two runs, and whether the runs can prove that change."""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from tide_lab.errors import TideError
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.layers import FINGERPRINTS, fingerprint_by_setting
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace
from tide_lab.running.fingerprints import fingerprints_of
from tide_lab.stats.paired import FEWEST_MOVED

_WRONG_PAIRINGS = 19


@dataclass
class Differences:
    layers: list[str] = field(default_factory=list)
    settings: dict[str, tuple[object, object]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def differences(before: Run, after: Run, scenarios: list[str]) -> Differences:
    """Traces are compared like with like: calling other tools is a change of behaviour, not of a layer."""
    layers: set[str] = set()
    recoded: set[str] = set()
    moved: set[str] = set()
    reworded = []
    firsts = [dict(reversed(run.rows.keys())) for run in (before, after)]
    for name in scenarios:
        first, second = before.trace(name, firsts[0][name]), after.trace(name, firsts[1][name])
        a, b = fingerprints_of(first), fingerprints_of(second)
        if first.model_calls and second.model_calls:
            layers |= {"prompt"} if a.prompt != b.prompt else set()
            known = a.tool_descriptions and b.tool_descriptions
            layers |= {"tool_descriptions"} if known and a.tool_descriptions != b.tool_descriptions else set()
        recoded |= {tool for tool, code in a.tool_code.items() if b.tool_code.get(tool, code) != code}
        moved |= {
            call[0]
            for call, seen in a.tool_outputs.items()
            if seen.isdisjoint(b.tool_outputs.get(call, seen))
        }
        if first.scripted and second.scripted and _questions(first) != _questions(second):
            reworded.append(name)

    old, new = before.info, after.info
    found = Differences()
    if old.plan is not None and new.plan is not None:
        keys = sorted(old.settings.keys() | new.settings.keys())
        pairs = {key: (old.settings.get(key), new.settings.get(key)) for key in keys}
        found.settings = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
    filed = fingerprint_by_setting(old.setting_layers | new.setting_layers)
    tool_settings = [key for key in found.settings if filed.get(key) in ("tool_code", "tool_outputs")]
    layers |= {filed[key] for key in found.settings if key in filed}
    layers |= ({"tool_code"} if recoded else set()) | ({"tool_outputs"} if moved else set())
    found.layers = [name for name in FINGERPRINTS if name in layers]
    if before.models != after.models:
        found.layers.append("model")

    if recording_of(before) == recording_of(after):
        if changed := [*sorted(recoded), *(f"the setting {key}" for key in tool_settings)]:
            found.warnings.append(
                f"Tool code or data changed ({', '.join(changed)}), but a replay serves the recorded outputs, "
                "so this comparison cannot show that change. Run both sides live."
            )
    elif (unexplained := sorted(moved - recoded)) and not tool_settings:
        found.warnings.append(
            f"The data moved between the runs: the same calls to {', '.join(unexplained)} gave other outputs. "
            "That alone may explain a difference. Prove a change of prompt or model on a replay."
        )
    if reworded:
        found.warnings.append(
            f"The question itself differs in {len(reworded)} of the scenarios, such as {reworded[0]}."
        )
    elif _unrelated(before, after, scenarios):
        found.warnings.append(
            "The runs share ids, but questions with the same id are no more alike than any others. If these are "
            "different tasks, the pairing means nothing."
        )
    return found


def _unrelated(before: Run, after: Run, scenarios: list[str]) -> bool:
    """A simulated user words a task anew each time, so the test is of shared words, against pairings that are wrong."""
    if len(scenarios) < FEWEST_MOVED or before.folder.name == after.folder.name:
        return False
    old, new = ([set(asked[name]) for name in scenarios] for asked in map(_openings, (before, after)))
    if 2 * sum(a == b for a, b in zip(old, new, strict=True)) >= len(old):
        return False
    alike = [
        sum(len(a & b) / (len(a | b) or 1) for a, b in zip(old, new[shift:] + new[:shift], strict=True))
        for shift in range(min(len(old), _WRONG_PAIRINGS + 1))
    ]
    return alike[0] <= max(alike[1:])


def _openings(run: Run) -> dict[str, list[str]]:
    return {row.scenario: PLACEHOLDER.sub("", row.question).split() for row in run.rows.values()}


def refuse_mispairing(before: Run, after: Run) -> None:
    """A file without ids is numbered by position, and two files' third lines need not be the same question."""
    if before.folder.name == after.folder.name or "import" not in (before.info.kind, after.info.kind):
        return
    old, new = _openings(before), _openings(after)
    shared = [name for name in old if name in new]
    if (
        len(shared) > _WRONG_PAIRINGS
        and all(map(str.isdecimal, shared))
        and _unrelated(before, after, shared)
    ):
        raise TideError(
            f"'{before.name}' and '{after.name}' both number their scenarios, but questions with the same number are "
            "no more alike than any others; give each conversation an id that names its question"
        )
    if not (_numbered(before) or _numbered(after)):
        return
    if other := [name for name in old if new.get(name, old[name]) != old[name]]:
        raise TideError(
            f"'{before.name}' and '{after.name}' can be paired only by position, and the question differs at "
            f"{len(other)} of the positions, such as {other[0]}; give each conversation an id that names its question"
        )


def _numbered(run: Run) -> bool:
    if run.info.kind != "import" or str(run.info.source).startswith("tau"):
        return False
    whole = run if run.only_repeat is None else Run(run.workspace, run.folder.name)
    names = [name for name, _ in whole.rows]
    numbers = [0, *(int(name) if name.isdecimal() else 0 for name in names)]
    # Conversations that were skipped leave gaps.
    return all(a < b for a, b in pairwise(numbers)) and numbers[-1] <= 2 * len(names)


def recording_of(run: Run) -> datetime:
    """When the tool outputs that this run holds were recorded, which tells one recording from another."""
    folder, info = run.folder, run.info
    while info.kind == "replay" and info.source:
        try:
            folder = folder.source(info)
        except TideError:
            return info.source_created or info.created
        if (earlier := folder.read()).created >= info.created:
            return earlier.created
        info = earlier
    return info.created


def _questions(trace: Trace) -> list[str]:
    return [PLACEHOLDER.sub("", turn.user or "") for turn in trace.turns]
