"""The variables that point an agent at the gateway, and the fixed address for a service that is already running."""

import hmac
from pathlib import Path
from typing import NamedTuple

from tide_lab.records import files
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.suite import Suite

DUMMY_KEY = "tide-lab-dummy-key"
KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")


class FixedAddress(NamedTuple):
    port: int
    token: str
    file: Path  # of the variables, as NAME=VALUE lines


def variables(port: int, token: str) -> dict[str, str]:
    base = f"http://127.0.0.1:{port}/{token}"
    # LangChain, LlamaIndex and LiteLLM read names of their own before the SDKs' two.
    return {
        **dict.fromkeys(
            ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), f"{base}/anthropic"
        ),
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{base}/openai/v1"),
        **dict.fromkeys(KEYS, DUMMY_KEY),
    }


def fixed_address(suite: Suite, config: AgentConfig, key: bytes) -> FixedAddress:
    """It lasts as long as the workspace's masking key. Its file is written anew."""
    digest = hmac.new(key, f"gateway {suite.name}".encode(), "sha256").hexdigest()
    port, token = config.gateway_port or 20000 + int(digest[:4], 16) % 10000, digest[32:]
    path = suite.folder.parent.parent / "data" / f"{suite.name}.env"
    with files.replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text("".join(f"{name}={value}\n" for name, value in variables(port, token).items()))
    return FixedAddress(port, token, path)
