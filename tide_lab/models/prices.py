"""What a call costs, and the most that it could cost."""

from collections.abc import Mapping
from typing import Any

from tide_lab.models.config import Price
from tide_lab.models.interface import NATIVE, Json
from tide_lab.records.trace import Usage

_IMAGE_TOKENS = 5000  # providers scale an image down to fewer tokens than this
_OVERHEAD_TOKENS = 1000  # what a provider adds for tools and structured output
_PRICED_AS = {"claude-cli": "anthropic", "codex-cli": "openai"}
# Claude Code reports what each call cost, so a model with no known price needs only a ceiling to reserve at.
_CLAUDE_CEILING = Price(input=15, output=75)
# Multiples of the standard price, for a model that has no published price at that speed.
_FASTER = {"fast": 2, "priority": 2, "ultrafast": 6}
_OPUS_4_6_FAST = 6
_REGIONAL = 1.1
_CACHE_READ, _CACHE_WRITE, _LONG_CACHE_WRITE = 0.1, 1.25, 2  # multiples of the input price


def cost(
    name: str, usage: Usage, price: Price | None, billing: Mapping[str, Any] | None = None
) -> float | None:
    """Dollars, at the given price or else the published one. None where neither is known.

    `billing` is a reply's, or a request's options: its `speed`, `service_tier` and `inference_geo` count.
    """
    billing = billing or {}
    key = "service_tier" if name.startswith("openai:") else "speed"
    speed = str(billing.get(key))
    usd = _at_price(usage, price) if price else _published(name, usage, {})
    if usd is None:
        return cost(name, usage, _CLAUDE_CEILING) if name.startswith("claude-cli:") else None
    if (
        not price
        and speed != "None"
        and (variant := _published(name, usage, {key: speed})) not in (None, usd)
    ):
        usd = variant or 0
    elif speed in _FASTER:
        usd *= _OPUS_4_6_FAST if "claude-opus-4-6" in name else _FASTER[speed]
    return usd if billing.get("inference_geo") in (None, "", "global", "not_available") else usd * _REGIONAL


def _at_price(usage: Usage, price: Price) -> float:
    read = price.input * _CACHE_READ if price.cache_read is None else price.cache_read
    write = price.input * _CACHE_WRITE if price.cache_write is None else price.cache_write
    fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    return (
        fresh * price.input
        + usage.cache_read_tokens * read
        + (usage.cache_write_tokens - usage.cache_write_1h_tokens) * write
        + usage.cache_write_1h_tokens * max(write, price.input * _LONG_CACHE_WRITE)
        + usage.output_tokens * price.output
    ) / 1e6


def _published(name: str, usage: Usage, context: dict[str, str]) -> float | None:
    import genai_prices

    provider, _, model = name.partition(":")
    counts = {key: count for key, count in usage.model_dump().items() if count}
    if provider == "openai" and (long_lived := counts.pop("cache_write_1h_tokens", 0)):
        # genai-prices has no price for OpenAI's 12-hour cache, so those writes count as more of the ordinary kind.
        for key in ("input_tokens", "cache_write_tokens"):
            counts[key] += round(long_lived * (_LONG_CACHE_WRITE / _CACHE_WRITE - 1))
    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(**counts),
            model,
            provider_id=_PRICED_AS.get(provider, provider),
            price_context=context,
        )
    except LookupError:
        return None
    return float(found.total_price)


def worst_usage(name: str, request: Json, stored_tokens: int = 0) -> Usage:
    """An upper bound for a request: a token for each byte, and a reply as long as it is allowed to be.

    `request` is `vars(Request)`. `stored_tokens` is the history that the provider keeps and bills again.
    """
    options, text = request["options"], str(request)
    # To compact a conversation, the provider reads it and writes a summary before it answers.
    passes = 2 if "compact" in str(options.get("context_management")) or options.get("compaction") else 1
    tokens = (_max_tokens_in(request) + _OVERHEAD_TOKENS + stored_tokens) * passes
    writes = (
        request["cache"] or "cache_control" in text or name.startswith("openai:")
    )  # OpenAI caches unasked
    return Usage(
        input_tokens=tokens,
        output_tokens=request["max_tokens"] * (options.get("n") or 1) * passes,
        cache_write_tokens=tokens if writes else 0,
        cache_write_1h_tokens=tokens if writes and ("'1h'" in text or "'12h'" in text) else 0,
    )


def _max_tokens_in(value: Any) -> int:
    if isinstance(value, dict):
        if value.get("type") == "image":
            return _IMAGE_TOKENS
        twice = NATIVE if value.get("type") in ("text", "tool_use") else ()
        return sum(len(str(key)) + _max_tokens_in(item) for key, item in value.items() if key not in twice)
    if isinstance(value, list | tuple):
        return sum(_max_tokens_in(item) for item in value)
    return len(str(value).encode(errors="replace"))
