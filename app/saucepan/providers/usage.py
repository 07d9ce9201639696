"""The tokens that a response was billed for, however its provider reports them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from saucepan.core.limits import MAX_COUNT, MAX_DOLLARS


class Usage(Struct, frozen=True):
    """`input_tokens` include the cached ones, and `output_tokens` the reasoning. None means unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    web_searches: int = 0
    # What the provider says that it charged, in US dollars.
    cost: float | None = None
    # What else selects a price, such as ("service_tier", "flex").
    price_context: tuple[tuple[str, str], ...] = ()
    # More was billed than these counts show, so they cannot be priced.
    is_incomplete: bool = False


# Providers' names for each count, in snake case. The first that a response has is used.
_INPUT = (
    *("prompt_tokens", "input_tokens", "prompt_token_count", "total_input_tokens", "input_token_count"),
    "billed_units.input_tokens",
)
_OUTPUT = (
    *("completion_tokens", "output_tokens", "candidates_token_count", "total_output_tokens", "output_token_count"),
    "billed_units.output_tokens",
)
_TOTAL = ("total_tokens", "total_token_count")
# Gemini and Mistral count these beside the input and the output.
_TOOL_INPUT = ("tool_use_prompt_token_count", "total_tool_use_tokens", "connector_tokens")
_THINKING = ("thoughts_token_count", "total_thought_tokens")
# Anthropic and Bedrock count these beside the input. Other providers' cached tokens are a part of it.
_READ_BESIDE_INPUT = ("cache_read_input_tokens", "cache_read_input_token_count")
_WRITTEN_BESIDE_INPUT = ("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_input_token_count")
_CACHE_READ = (
    *("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens", "prompt_cache_hit_tokens"),
    *("cached_tokens", "num_cached_tokens", "cached_prompt_text_tokens", "cache_read_tokens"),
    *("cached_content_token_count", "total_cached_tokens"),
    *(f"input_token_details.{tier}cache_read" for tier in ("", "priority_", "flex_")),
    *_READ_BESIDE_INPUT,
)
_CACHE_WRITE = (
    *("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens", "cache_write_tokens"),
    *("input_token_details.cache_creation", "input_token_details.ephemeral_5m_input_tokens"),
    *_WRITTEN_BESIDE_INPUT,
)
_CACHE_WRITE_1H = (
    *("cache_creation.ephemeral_1h_input_tokens", "input_token_details.ephemeral_1h_input_tokens"),
    "cache_write_1h_tokens",
)
# Audio has prices of its own.
_AUDIO = ("prompt_tokens_details.audio_tokens", "completion_tokens_details.audio_tokens")
_PRICE_CONTEXT = ("service_tier", "speed")
_CAPITAL = re.compile("(?=[A-Z])")
_XAI_TICKS_A_DOLLAR = 1e10


class UsageReport(Struct):
    """The usage objects of one response, merged. A stream has running totals, so the last of each count holds."""

    _counts: dict[str, float] = {}
    _context: dict[str, str] = {}
    is_incomplete: bool = False

    def add(self, usage: object, *, is_increment: bool = False) -> None:
        """Merge a usage object. Values that are not counts are ignored, so that no vote is lost over them."""
        for name, value in _flatten(usage):
            if isinstance(value, str):
                if name in _PRICE_CONTEXT:
                    self._context[name] = value
            elif isinstance(value, int | float) and 0 <= value < 2**63:
                before = self._counts.get(name, 0)
                self._counts[name] = before + value if is_increment else value or before
        if isinstance(usage, dict) and isinstance(iterations := usage.get("iterations"), list):
            # Anthropic's totals leave out compaction, advisors, and attempts that another model declined.
            self.is_incomplete |= sum(map(_tokens_in, iterations)) > _tokens_in(usage) and len(iterations) > 1

    def usage(self) -> Usage:
        input, output = self._input_and_output()
        if not (input or output) or max(input or 0, output or 0) > MAX_COUNT:
            # Frameworks write zeros where the provider reported nothing.
            return Usage(cost=self._cost())
        return Usage(
            input,
            output,
            # Cohere's cached tokens are those of its own preamble, which it does not bill.
            cache_read_tokens=0 if "billed_units.input_tokens" in self._counts else self._first(_CACHE_READ),
            cache_write_tokens=max(self._first(_CACHE_WRITE), self._first(_CACHE_WRITE_1H)),
            cache_write_1h_tokens=self._first(_CACHE_WRITE_1H),
            web_searches=self._first(("server_tool_use.web_search_requests",)),
            cost=self._cost(),
            price_context=tuple(self._context.items()),
            is_incomplete=self.is_incomplete or bool(self._first(_AUDIO)),
        )

    def _input_and_output(self) -> tuple[int | None, int | None]:
        names = self._counts.keys()
        output = None if names.isdisjoint(_OUTPUT) else self._first(_OUTPUT) + self._first(_THINKING)
        if names.isdisjoint(_INPUT):
            return None, output
        input = self._first(_INPUT) + self._first(_TOOL_INPUT)
        # LiteLLM passes on Anthropic's fields, but has added them to `prompt_tokens` already.
        if "prompt_tokens" not in names:
            input += self._first(_READ_BESIDE_INPUT) + self._first(_WRITTEN_BESIDE_INPUT)
        if (total := self._first(_TOTAL)) >= input:
            # xAI, and Gemini behind OpenAI's format, count the reasoning only in the total.
            output = max(output or 0, total - input)
        return input, output

    def _first(self, names: tuple[str, ...]) -> int:
        return int(next(filter(None, map(self._counts.get, names)), 0))

    def _cost(self) -> float | None:
        """Return the charge that OpenRouter, Perplexity or xAI reports."""
        counts = self._counts
        cost = counts.get("cost", counts.get("cost.total_cost"))
        if cost is not None and counts.get("is_byok"):
            # With the caller's own key, OpenRouter's `cost` is only its fee.
            upstream = counts.get("cost_details.upstream_inference_cost")
            cost = None if upstream is None else cost + upstream
        if ticks := counts.get("cost_in_usd_ticks"):
            cost = ticks / _XAI_TICKS_A_DOLLAR
        return None if cost is None or cost > MAX_DOLLARS else float(cost)


def usage_object(input_tokens: object, output_tokens: object) -> dict[str, object]:
    """Return a usage object, for a provider that has none but reports these two."""
    return {"input_tokens": input_tokens, "output_tokens": output_tokens}


def _flatten(usage: object) -> Iterator[tuple[str, object]]:
    """Yield the fields of an object and of the objects in it, by their paths in snake case."""
    for name, value in usage.items() if isinstance(usage, dict) else ():
        if isinstance(value, dict):
            yield from ((_snake_case(f"{name}.{inner}"), each) for inner, each in value.items())
        else:
            yield _snake_case(name), value


def _snake_case(name: str) -> str:
    return name if name.islower() else _CAPITAL.sub("_", name).lower()


def _tokens_in(usage: object) -> int:
    counts = [usage.get("input_tokens"), usage.get("output_tokens")] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
