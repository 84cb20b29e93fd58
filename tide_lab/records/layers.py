"""The layers of an agent: where a failure starts, where its fix lives, and what a setting changes."""

from collections.abc import Mapping
from typing import Literal, get_args

Layer = Literal["prompt", "tool", "engine", "data", "reasoning"]
LAYERS: tuple[Layer, ...] = get_args(Layer)

# A heading and a phrase for each, for readers who do not know the terms.
IN_WORDS: dict[str, tuple[str, str]] = {
    "prompt": ("Instructions", "the agent's instructions"),
    "tool": ("Tools", "the agent's tools"),
    "engine": ("Calculations", "the calculations behind its tools"),
    "data": ("Data", "the data that it reads"),
    "reasoning": ("Model's reasoning", "the model's own reasoning"),
}

# The fingerprints that a run records, each with the layer that it stands for. A trace cannot tell a tool's
# code from the engine behind it, so one fingerprint covers both.
FINGERPRINTS: dict[str, Layer] = {
    "prompt": "prompt",
    "tool_descriptions": "tool",
    "tool_code": "tool",
    "tool_outputs": "data",
}
_COVERED_BY = {"tool": "tool_code", "engine": "tool_code", "data": "tool_outputs"}

# What [setting_layers] takes: a layer or, more narrowly, a fingerprint.
SettingLayer = Literal["prompt", "tool", "engine", "data", "tool_descriptions", "tool_code", "tool_outputs"]


def fingerprint_by_setting(setting_layers: Mapping[str, str]) -> dict[str, str]:
    """The name of the fingerprint that each setting is part of."""
    return {key: _COVERED_BY.get(name, name) for key, name in setting_layers.items()}
