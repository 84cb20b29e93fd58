"""What a call costs, and the most that it could cost."""

from typing import Any

from tide_lab.models.config import Price
from tide_lab.records.trace import Usage

_IMAGE_TOKENS = 5000  # providers scale an image down to fewer tokens than this
_OVERHEAD_TOKENS = 1000  # what a provider adds for tools and structured output
_PRICED_AS = {"claude-cli": "anthropic", "codex-cli": "openai"}
# Claude Code reports what each call cost, so a model with no known price needs only a ceiling to reserve at.
_CLAUDE_CEILING = Price(input=15, output=75)


def cost(name: str, usage: Usage, price: Price | None) -> float | None:
    """Dollars, at the given price or else the published one. None where neither is known."""
    if price:
        read = price.input * 0.1 if price.cache_read is None else price.cache_read
        write = price.input * 1.25 if price.cache_write is None else price.cache_write
        fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            fresh * price.input
            + usage.cache_read_tokens * read
            + (usage.cache_write_tokens - usage.cache_write_1h_tokens) * write
            + usage.cache_write_1h_tokens * max(write, price.input * 2)
            + usage.output_tokens * price.output
        ) / 1e6
    import genai_prices

    provider, _, model = name.partition(":")
    counts = {key: count for key, count in usage.model_dump().items() if count}
    try:
        provider_id = _PRICED_AS.get(provider, provider)
        return float(
            genai_prices.calc_price(genai_prices.Usage(**counts), model, provider_id=provider_id).total_price
        )
    except LookupError:
        return cost(name, usage, _CLAUDE_CEILING) if provider == "claude-cli" else None


def worst_usage(body: dict[str, Any]) -> Usage:
    """An upper bound for a request: a token for each byte, and a reply as long as it is allowed to be."""
    tokens = _max_tokens_in(body) + _OVERHEAD_TOKENS
    text = str(body)
    written = tokens if "cache_control" in text else 0
    return Usage(
        input_tokens=tokens,
        output_tokens=body.get("max_tokens") or 0,
        cache_write_tokens=written,
        cache_write_1h_tokens=written if "'1h'" in text else 0,
    )


def _max_tokens_in(value: Any) -> int:
    if isinstance(value, dict):
        if value.get("type") == "image":
            return _IMAGE_TOKENS
        return sum(len(str(key)) + _max_tokens_in(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return sum(_max_tokens_in(item) for item in value)
    return len(str(value).encode(errors="replace"))
