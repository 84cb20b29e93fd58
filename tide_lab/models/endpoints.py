"""Where a provider's API is, and the key to send there."""

import os

from tide_lab.models.config import ModelConfig
from tide_lab.models.failures import FailedAttempt

_HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}


def api_key(provider: str, config: ModelConfig) -> str:
    """The provider's key never goes to a server that suite.toml names, unless it names the variable too."""
    if config.base_url and not config.api_key_env:
        return "none"
    variable = config.api_key_env or f"{provider.upper()}_API_KEY"
    if key := os.environ.get(variable):
        return key
    if config.api_key_env or not os.environ.get(f"{provider.upper()}_BASE_URL"):
        raise FailedAttempt(
            "setup", f"there is no key; set {variable}, or {provider.upper()}_BASE_URL for your server"
        )
    return "none"


def base_url(provider: str, config: ModelConfig) -> str:
    """The address to which a protocol's PATH is added."""
    url = (config.base_url or os.environ.get(f"{provider.upper()}_BASE_URL") or _HOSTED[provider]).rstrip("/")
    return f"{url}/v1" if provider == "anthropic" else url


def upstream(provider: str, config: ModelConfig) -> tuple[str, dict[str, str]]:
    """The base URL and the headers that authenticate there. Raises FailedAttempt if there is no key."""
    token = os.environ.get("ANTHROPIC_AUTH_TOKEN") if provider == "anthropic" else None
    if token and not (config.base_url or config.api_key_env or os.environ.get("ANTHROPIC_API_KEY")):
        return base_url(provider, config), {"authorization": f"Bearer {token}"}
    key = api_key(provider, config)
    return base_url(provider, config), {"x-api-key": key} if provider == "anthropic" else {
        "authorization": f"Bearer {key}"
    }
