"""The environment that points an agent at the gateway, and the fixed address of a service that is already running."""

import hmac
import os
import shlex
from pathlib import Path

from tide_lab.records import files
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.suite import Suite

DUMMY_KEY = "tide-lab-dummy-key"
_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
_OTHER_SECRETS = (
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_ADMIN_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_ADMIN_KEY",
)


def variables(port: int, token: str) -> dict[str, str]:
    anthropic, openai = (
        f"http://127.0.0.1:{port}/{token}/anthropic",
        f"http://127.0.0.1:{port}/{token}/openai/v1",
    )
    return {
        "ANTHROPIC_BASE_URL": anthropic,
        "OPENAI_BASE_URL": openai,
        "ANTHROPIC_API_URL": anthropic,  # LangChain, LlamaIndex and LiteLLM read these three first
        "ANTHROPIC_API_BASE": anthropic,
        "OPENAI_API_BASE": openai,
        **dict.fromkeys(_KEYS, DUMMY_KEY),
    }


def inherited(suite: Suite) -> dict[str, str]:
    """The caller's environment, with a dummy in every variable that holds one of the providers' keys."""
    named = [model.api_key_env for model in suite.config.models.values() if model.api_key_env]
    keys = {
        os.environ[name] for name in (*_KEYS, *_OTHER_SECRETS, *named) if len(os.environ.get(name, "")) >= 8
    }
    env = {name: value for name, value in os.environ.items() if name not in _OTHER_SECRETS}
    for key in keys:
        env = {name: value.replace(key, DUMMY_KEY) for name, value in env.items()}
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return env | dict.fromkeys(named, DUMMY_KEY) | {"no_proxy": direct, "NO_PROXY": direct}


def fixed_address(suite: Suite, config: AgentConfig, key: bytes) -> tuple[int, str, Path]:
    """A port and a token that last as long as the workspace's key, and a file of the variables that hold them."""
    digest = hmac.new(key, f"gateway {suite.name}".encode(), "sha256").hexdigest()
    port, token = config.gateway_port or 20000 + int(digest[:4], 16) % 10000, digest[32:]
    path = suite.folder.parent.parent / "data" / f"{suite.name}.env"
    with files.replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text(
            "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables(port, token).items())
        )
    return port, token, path
