"""The tokens that a response was billed for, however its provider reports them."""

from collections.abc import Iterator
from typing import NamedTuple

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


class _Layout(NamedTuple):
    """Where a family of providers puts each count. Names are in lower case, with no underscores.

    The input and the output are the sum of their fields, of which the first must be there. For each other count, the
    first field that is there is used.
    """

    input: tuple[str, ...]
    output: tuple[str, ...]
    cache_read: tuple[str, ...] = ()
    cache_write: tuple[str, ...] = ()
    # False where the input's fields leave out the tokens that were read from the cache or written to it.
    input_has_cached: bool = True


# The first layout whose first input or output field is there is used.
_LAYOUTS = (
    # OpenAI chat and the servers that follow it, Mistral, xAI, SGLang and AutoGen.
    _Layout(
        ("prompttokens", "connectortokens"),
        ("completiontokens",),
        (
            "prompttokensdetails.cachedtokens",
            "promptcachehittokens",
            "cachedtokens",
            "numcachedtokens",
            "cachedprompttexttokens",
            "cachereadinputtokens",
        ),
        ("prompttokensdetails.cachewritetokens", "cachecreationinputtokens"),
    ),
    # Gemini, and its Interactions API.
    _Layout(
        ("prompttokencount", "tooluseprompttokencount"),
        ("candidatestokencount", "thoughtstokencount"),
        ("cachedcontenttokencount",),
    ),
    _Layout(
        ("totalinputtokens", "totaltoolusetokens"), ("totaloutputtokens", "totalthoughttokens"), ("totalcachedtokens",)
    ),
    # Cohere does not bill the tokens of its own preamble.
    _Layout(("billedunits.inputtokens",), ("billedunits.outputtokens",)),
    # Bedrock's InvokeModel.
    _Layout(
        ("inputtokencount",),
        ("outputtokencount",),
        ("cachereadinputtokencount",),
        ("cachewriteinputtokencount",),
        False,
    ),
)
# Anthropic and Bedrock call the uncached input `input_tokens`. OpenAI Responses and the frameworks mean all of it.
_UNCACHED_INPUT = _Layout(
    ("inputtokens",),
    ("outputtokens",),
    ("cachereadinputtokens", "cachereadinputtokencount"),
    ("cachecreationinputtokens", "cachewriteinputtokens", "cachewriteinputtokencount"),
    input_has_cached=False,
)
_WHOLE_INPUT = _Layout(
    ("inputtokens",),
    ("outputtokens",),
    (
        "inputtokensdetails.cachedtokens",
        "cachereadtokens",
        "inputtokendetails.cacheread",
        "inputtokendetails.prioritycacheread",
        "inputtokendetails.flexcacheread",
    ),
    (
        "inputtokensdetails.cachewritetokens",
        "cachewritetokens",
        "inputtokendetails.cachecreation",
        "inputtokendetails.ephemeral5minputtokens",
    ),
)
_TOTALS = ("totaltokens", "totaltokencount")
_WRITTEN_FOR_AN_HOUR = (
    "cachecreation.ephemeral1hinputtokens",
    "inputtokendetails.ephemeral1hinputtokens",
    "cachewrite1htokens",
)
# Audio has prices of its own.
_AUDIO = ("prompttokensdetails.audiotokens", "completiontokensdetails.audiotokens")
_PRICE_CONTEXT = {"servicetier": "service_tier", "speed": "speed"}
_XAI_TICKS_A_DOLLAR = 1e10


class UsageReport:
    """The usage objects of one response, merged. A stream has running totals, so the last of each count holds."""

    __slots__ = ("_context", "_counts", "is_incomplete")

    def __init__(self) -> None:
        self._counts: dict[str, float] = {}
        self._context: dict[str, str] = {}
        self.is_incomplete = False

    def add(self, usage: object, *, is_increment: bool = False) -> None:
        """Merge a usage object. Values that are not counts are ignored, so that no vote is lost over them."""
        for name, value in _flatten(usage):
            if isinstance(value, str):
                if name in _PRICE_CONTEXT:
                    self._context[_PRICE_CONTEXT[name]] = value
            elif isinstance(value, int | float) and 0 <= value < 2**63:
                before = self._counts.get(name, 0)
                self._counts[name] = before + value if is_increment else value or before
        if isinstance(usage, dict) and isinstance(iterations := usage.get("iterations"), list):
            # Anthropic's totals leave out compaction, advisors, and attempts that another model declined.
            self.is_incomplete |= sum(map(_tokens_in, iterations)) > _tokens_in(usage) and len(iterations) > 1

    def usage(self) -> Usage:
        layout = _layout_of(self._counts)
        input, output = self._sum(layout.input), self._sum(layout.output)
        read, written = self._first(layout.cache_read), self._first(layout.cache_write)
        if input is not None and not layout.input_has_cached:
            input += read + written
        if input is not None and (total := self._first(_TOTALS)) >= input:
            # xAI, and Gemini behind OpenAI's format, count the reasoning only in the total.
            output = max(output or 0, total - input)
        if not (input or output) or max(input or 0, output or 0) > MAX_COUNT:
            # Frameworks write zeros where the provider reported nothing.
            return Usage(cost=self._cost())
        for_an_hour = self._first(_WRITTEN_FOR_AN_HOUR)
        is_incomplete = self.is_incomplete or bool(self._first(_AUDIO))
        searches = self._first(("servertooluse.websearchrequests",))
        context = tuple(self._context.items())
        return Usage(
            input, output, read, max(written, for_an_hour), for_an_hour, searches, self._cost(), context, is_incomplete
        )

    def _sum(self, names: tuple[str, ...]) -> int | None:
        return int(sum(self._counts.get(name, 0) for name in names)) if names[0] in self._counts else None

    def _first(self, names: tuple[str, ...]) -> int:
        return int(next(filter(None, map(self._counts.get, names)), 0))

    def _cost(self) -> float | None:
        """Return the charge that OpenRouter, Perplexity or xAI reports."""
        counts = self._counts
        cost = counts.get("cost", counts.get("cost.totalcost"))
        if cost is not None and counts.get("isbyok"):
            # With the caller's own key, OpenRouter's `cost` is only its fee.
            upstream = counts.get("costdetails.upstreaminferencecost")
            cost = None if upstream is None else cost + upstream
        if ticks := counts.get("costinusdticks"):
            cost = ticks / _XAI_TICKS_A_DOLLAR
        return None if cost is None or cost > MAX_DOLLARS else float(cost)


def _layout_of(counts: dict[str, float]) -> _Layout:
    for layout in _LAYOUTS:
        if layout.input[0] in counts or layout.output[0] in counts:
            return layout
    has_cache_apart = not counts.keys().isdisjoint(_UNCACHED_INPUT.cache_read + _UNCACHED_INPUT.cache_write)
    return _UNCACHED_INPUT if has_cache_apart else _WHOLE_INPUT


def usage_object(input_tokens: object, output_tokens: object) -> dict[str, object]:
    """Return a usage object, for a provider that has none but reports these two."""
    return {"input_tokens": input_tokens, "output_tokens": output_tokens}


def _flatten(usage: object) -> Iterator[tuple[str, object]]:
    """Yield the fields of an object and of the objects in it, named alike in snake case and in camel case."""
    for name, value in usage.items() if isinstance(usage, dict) else ():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}".replace("_", "").lower(), each) for inner, each in value.items())
        else:
            yield name.replace("_", "").lower(), value


def _tokens_in(usage: object) -> int:
    counts = [usage.get("input_tokens"), usage.get("output_tokens")] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
