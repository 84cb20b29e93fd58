"""The four layers of a system, fingerprinted from what a trace shows really ran."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.records.base import canonical, digest
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.trace import Trace

LAYERS = ("prompt", "tool_descriptions", "tool_code", "tool_outputs")
_DATE_FORMS = (
    "%B %d, %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%d %b %Y",
    "%Y-%m-%d",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%B %d",
    "%d %B",
)
_TIME_FORMS = ("%H:%M:%S.%f", "%H:%M:%S", "%I:%M %p", "%H:%M", "%A")


@dataclass(slots=True)
class Layers:
    prompt: str
    tool_descriptions: str | None  # None: not known
    tool_code: dict[str, str]  # by tool
    tool_outputs: dict[tuple[str, str], set[str]]  # by tool and arguments


def layers_of(trace: Trace) -> Layers:
    outputs: dict[tuple[str, str], set[str]] = {}
    for call in trace.tool_calls:
        if call.match in (None, "exact"):
            outputs.setdefault((call.name, digest(call.arguments)), set()).add(
                _digest([call.data, call.error])
            )
    return Layers(
        prompt=_digest(_undated(trace.system, trace.moment)),
        tool_descriptions=None if trace.tools is None else _digest(trace.tools),
        tool_code={call.name: call.code for call in trace.tool_calls if call.code},
        tool_outputs=outputs,
    )


def run_layers(traces: Iterable[Trace], info: RunInfo) -> dict[str, str]:
    """One fingerprint a layer for the whole run, with the settings that the suite files under it."""
    seen: dict[str, set[str]] = {layer: set() for layer in LAYERS}
    for layers in map(layers_of, traces):
        seen["prompt"].add(layers.prompt)
        seen["tool_descriptions"].add(layers.tool_descriptions or "")
        seen["tool_code"].update(layers.tool_code.values())
        seen["tool_outputs"].update(*layers.tool_outputs.values())
    for key, layer in info.setting_layers.items():
        seen[layer].add(canonical([key, info.settings.get(key)]))
    return {layer: digest(sorted(parts)) for layer, parts in seen.items()}


def _digest(value: Any) -> str:
    """A placeholder's number depends on what else a trace holds, so it is left out."""
    return digest(PLACEHOLDER.sub(r"[\g<kind>]", canonical(value)))


def _undated(prompt: str, moment: datetime | None) -> str:
    """A prompt that states today's date is the same prompt tomorrow."""
    for form in (*_DATE_FORMS, *_TIME_FORMS) if moment and prompt else ():
        written = moment.strftime(form) if moment else ""
        prompt = prompt.replace(written, "<now>").replace(written.lstrip("0").replace(" 0", " "), "<now>")
    return prompt
