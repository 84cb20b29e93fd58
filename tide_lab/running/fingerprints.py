"""Fingerprints of an agent's prompt, tools and data, taken from what its traces show really ran."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.base import canonical, digest
from tide_lab.records.layers import FINGERPRINTS, fingerprint_by_setting
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.trace import Trace
from tide_lab.running.clock import mentions

# Also left out where no word announces them as the present, since here a false match does no harm.
_UNANNOUNCED = ("%B %d", "%d %B", "%H:%M:%S.%f", "%H:%M:%S", "%I:%M %p", "%H:%M", "%A")


@dataclass(slots=True)
class Fingerprints:
    prompt: str
    tool_descriptions: str | None  # None: not known
    tool_code: dict[str, str]  # by tool
    tool_outputs: dict[tuple[str, str], set[str]]  # by tool and arguments


def fingerprints_of(trace: Trace) -> Fingerprints:
    outputs: dict[tuple[str, str], set[str]] = {}
    for call in trace.tool_calls:
        if call.match in (None, "exact"):
            outputs.setdefault((call.name, digest(call.arguments)), set()).add(
                _digest([call.data, call.error])
            )
    return Fingerprints(
        prompt=_of_prompt(trace.system, trace.moment and trace.moment.isoformat()),
        tool_descriptions=None if trace.tools is None else _digest(trace.tools),
        tool_code={call.name: call.code for call in trace.tool_calls if call.code},
        tool_outputs=outputs,
    )


def run_layers(traces: Iterable[Trace], info: RunInfo) -> dict[str, str]:
    """Each fingerprint for the whole run. It covers the settings that `[setting_layers]` assigns to it."""
    seen: dict[str, set[str]] = {name: set() for name in FINGERPRINTS}
    for own in map(fingerprints_of, traces):
        seen["prompt"].add(own.prompt)
        seen["tool_descriptions"].add(own.tool_descriptions or "")
        seen["tool_code"].update(own.tool_code.values())
        seen["tool_outputs"].update(*own.tool_outputs.values())
    for key, name in fingerprint_by_setting(info.setting_layers).items():
        seen[name].add(canonical([key, info.settings.get(key)]))
    return {name: digest(sorted(parts)) for name, parts in seen.items()}


def _digest(value: Any) -> str:
    """A placeholder's number depends on what else a trace holds, so it is left out."""
    return digest(PLACEHOLDER.sub(lambda mark: f"[{mark['kind']}]", canonical(value)))


@lru_cache(maxsize=64)
def _of_prompt(prompt: str, moment: str | None) -> str:
    """The moment comes as text, since equal moments in two zones are written differently."""
    return _digest(_undated(prompt, datetime.fromisoformat(moment) if moment else None))


def _undated(prompt: str, moment: datetime | None) -> str:
    """A prompt that states today's date is the same prompt tomorrow."""
    if not (moment and prompt):
        return prompt
    for mention in mentions(prompt, moment, moment):
        prompt = f"{prompt[: mention.span[0]]}<now>{prompt[mention.span[1] :]}"
    for written in map(moment.strftime, _UNANNOUNCED):
        prompt = prompt.replace(written, "<now>").replace(written.lstrip("0").replace(" 0", " "), "<now>")
    return prompt
