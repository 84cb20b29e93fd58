"""What changed between two rounds, and the runs between them that tested each change."""

from dataclasses import dataclass

from tide_lab.errors import TideError
from tide_lab.records.layers import FINGERPRINTS, LAYERS, fingerprint_by_setting
from tide_lab.records.run import Run
from tide_lab.records.run_folder import RunInfo
from tide_lab.studies.comparison import Comparison


@dataclass(frozen=True)
class Change:
    layer: str  # prompt, tool, engine, data, model or settings
    what: str
    setting: str | None = None


def changes(comparison: Comparison) -> list[Change]:
    """A setting named after a layer belongs to that layer. Any other belongs to the layer that its suite gives it."""
    before, after = comparison.runs
    filed, found = before.info.setting_layers | after.info.setting_layers, []
    for key, (old, new) in comparison.settings.items():
        layer = key.removesuffix("s") if key.removesuffix("s") in LAYERS else filed.get(key, "settings")
        found.append(Change(FINGERPRINTS.get(layer, layer), f"{key}: {old}\xa0→\xa0{new}", key))
    explained = {fingerprint_by_setting(filed).get(key) for key in comparison.settings}
    if explained & {"tool_code", "tool_outputs"} or "tool_code" in comparison.layers:
        explained |= {"tool_outputs", "tool_descriptions"}
    for layer in comparison.layers:
        if layer == "model":
            found.append(Change(layer, " → ".join(", ".join(run.models) for run in comparison.runs)))
        elif layer not in explained:
            found.append(Change(FINGERPRINTS.get(layer, layer), f"the {layer.replace('_', ' ')} changed"))
    return found


def proofs(before: Run, after: Run, grader: str, named: list[str] | None) -> list[Comparison]:
    """Each run that tested a change, compared with its control. By default, those made between the two rounds."""
    workspace, first, last = before.workspace, before.info, after.info
    infos = {name: workspace.run_folder(name).read() for name in workspace.run_names()}
    own = {name: info for name, info in infos.items() if info.suite == first.suite and info.plan is not None}
    between = [
        name
        for name, info in sorted(own.items(), key=lambda pair: pair[1].created)
        if first.created < info.created <= last.created
        and not name.startswith("night-")
        and (name != after.folder.name or info.kind == "replay")
    ]
    found = []
    for name in between if named is None else named:
        run = Run(workspace, name)
        control = _control(run.info, own, first) or before.name
        try:
            comparison = Comparison(Run(workspace, control), run, grader)
        except TideError:
            if named is not None:
                raise
            continue  # another grader's, or of other scenarios: no part of this cycle
        if named is not None or (changes(comparison) and not _is_control(run.info, own, first)):
            found.append(comparison)
    return found


def _control(info: RunInfo, runs: dict[str, RunInfo], first: RunInfo) -> str | None:
    """A replay's recording; or the first live run of the cycle that asked the same part of the suite."""
    if info.kind == "replay":
        return info.source if info.source in runs else None
    same = [other for other in _same_part(info, runs, first) if other.created < info.created]
    return same[0].name if same else None


def _is_control(info: RunInfo, runs: dict[str, RunInfo], first: RunInfo) -> bool:
    same = _same_part(info, runs, first)
    return len(same) > 1 and same[0].name == info.name


def _same_part(info: RunInfo, runs: dict[str, RunInfo], first: RunInfo) -> list[RunInfo]:
    if info.kind != "live" or not info.selection.only:
        return []
    same = (
        other
        for other in runs.values()
        if other.kind == "live"
        and other.created > first.created
        and set(other.plan or ()) == set(info.plan or ())
    )
    return sorted(same, key=lambda other: other.created)
