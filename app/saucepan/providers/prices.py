"""What a model's tokens cost: by the caller's own prices, or else by the list prices that genai-prices bundles."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from saucepan.core.settings import Price
from saucepan.providers.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_DATE_SUFFIX = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
_BEDROCK_ID = re.compile(r"(?:[a-z-]+\.){1,2}[a-z]")


def cost_of(usage: Usage, models: Sequence[str], prices: Mapping[str, Price] | None) -> float | None:
    """Return the cost in US dollars, or None if it is unknown. `models` are the model's names, the most exact first."""
    if usage.cost is not None:
        return usage.cost
    if usage.input_tokens is None or usage.output_tokens is None or usage.is_incomplete:
        return None
    read = min(usage.cache_read_tokens, usage.input_tokens)
    if prices and (price := next((prices[name] for name in _spellings(models) if name in prices), None)):
        cached_input = price.input if price.cached_input is None else price.cached_input
        input = (usage.input_tokens - read) * price.input + read * cached_input
        return (input + usage.output_tokens * price.output) / 1e6
    if (listed := next(filter(None, map(_listed, models)), None)) is None:
        return None
    written = min(usage.cache_write_tokens, usage.input_tokens - read)
    counts = {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": min(usage.cache_write_1h_tokens, written),
        "web_searches": usage.web_searches,
    }
    provider, model = listed
    try:
        total = model.calc_price(counts, provider, price_context=dict(usage.price_context)).total_price
    except ValueError:  # The model is priced by something that the usage does not count.
        return None
    # A model that is listed without prices comes to 0.
    return float(total) or None


def load_price_list() -> "list[Provider]":
    """Return the bundled prices. The first call imports them, which is slow, and no call uses the network."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot().providers


def _spellings(models: Sequence[str]) -> list[str]:
    """Return the names as they are, and also without a snapshot's date or a router's prefix."""
    bare = [name for model in models for name in (model, model.rpartition("/")[2])]
    return [spelling for name in bare for spelling in (name, _DATE_SUFFIX.sub("", name))]


# genai-prices' own look-up remembers every name that it is given, without a bound.
@functools.lru_cache(1024)
def _listed(name: str) -> "tuple[Provider, ModelInfo] | None":
    """Return the provider that a model's name points to, and its entry for the model."""
    providers, name = load_price_list(), name.lower().removeprefix("models/")
    prefix, _, rest = name.partition("/")
    if _BEDROCK_ID.match(name):
        candidates = [(each, name) for each in providers if each.id == "aws"]
    elif ":" in name:
        # A tag, as in deepseek-r1:8b, marks a local copy, a fine-tune or a router's variant.
        return None
    else:
        candidates = [(each, rest) for each in providers if each.id == prefix]
        candidates += [(each, name) for each in providers if each.model_match and each.model_match.is_match(name)]
    return next(((each, model) for each, key in candidates if (model := each.find_model(key))), None)
