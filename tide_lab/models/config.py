"""The `[models]` table of suite.toml, and the retry settings under `[limits]`."""

from typing import Any, Literal

from pydantic import Field

from tide_lab.records.base import Section


class Price(Section):
    """Dollars per million tokens. Without a figure, cache prices are Anthropic's usual multiples."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class ModelConfig(Section):
    price: Price | None = None
    base_url: str | None = None
    api_key_env: str | None = None  # the variable that holds the key, if not the provider's usual one
    api: Literal["responses", "chat"] | None = None  # for `openai:`; by default it follows the model
    options: dict[str, Any] = {}  # added to every request, such as thinking = { type = "adaptive" }


class RetryPolicy(Section):
    call_seconds: float = Field(600, gt=0)  # for one attempt at a model call
    attempts: int = Field(5, ge=1)  # for a call that meets server errors or broken connections
    rate_limit_seconds: float = Field(120, ge=0)  # with every call refused, before that counts as an outage
    backoff_seconds: float = Field(0.5, ge=0)  # the first pause; each later one is twice as long
