"""Settings: their declarations, what a caller may send, and how defaults, a profile and a session's own are merged.

A setting is declared once, with its limits and default: in `ReadingOptions` if it decides how agents are read, or else
in `Settings`. Its type is wrapped in `Certified` if a certificate holds only for the value that it was tested with.
"""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Annotated, Any, Literal, TypedDict, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import asdict, fields, replace

from saucepan.core import limits
from saucepan.core.filter import PRESETS, Decay, Filter, Mean, Protocol, Variance
from saucepan.core.limits import Count, Entropy, Name, RoundNumber, Share, ShortText, TeamSize, TopK
from saucepan.errors import invalid

AnswerKind = Literal["auto", "choice", "number", "math", "text", "json", "meaning"]
MatcherName = Literal["words", "model"]
Uncalibrated = Literal["fail", "skip"]
Days = Annotated[float, Meta(gt=0, le=36_500)]
AgentName = Annotated[str, Meta(min_length=1, max_length=256)]
AgentNames = Annotated[tuple[AgentName, ...], Meta(min_length=1, max_length=limits.MAX_AGENTS)]

T = TypeVar("T")
Certified = Annotated[T, "certified"]

DEFAULT_PROFILE = "default"
DEFAULT_MIN_SUPPORT = 0.7


class Retention(Struct, frozen=True):
    """Days that a session is kept after it last changed: any; escalated or audited; labelled."""

    days: float = 7.0
    review_days: float = 30.0
    labelled_days: float = 365.0


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """A model's price, in US dollars a million tokens. With no `cached_input`, cached tokens cost as `input`."""

    input: limits.Dollars
    output: limits.Dollars
    cached_input: limits.Dollars | None = None


class ReadingOptions(Struct, frozen=True):
    """The settings that decide how agents are read and their answers matched."""

    answer_kind: Certified[AnswerKind] = "auto"
    top_k: Certified[TopK | None] = None
    answer_fields: Certified[limits.Phrases | None] = None
    answer_options: Certified[limits.AnswerOptions | None] = None
    answer_pattern: Certified[limits.Phrase | None] = None
    tolerance: Certified[limits.Tolerance | None] = None
    non_answers: Certified[Annotated[tuple[limits.Phrase, ...], Meta(max_length=256)] | None] = None
    question: limits.Question | None = None
    matcher: Certified[MatcherName] = "words"
    prices: Annotated[dict[ShortText, Price], Meta(max_length=limits.MAX_PRICES)] | None = None


class Settings(ReadingOptions, frozen=True, kw_only=True):
    """A session's effective settings. Only a profile can set `target_error`."""

    profile: str = DEFAULT_PROFILE
    profile_version: int = 0
    protocol: Certified[Protocol] = "debate"
    filter: Certified[Filter] = PRESETS["debate"]
    team_size: TeamSize | None = None
    agents: Certified[AgentNames | None] = None
    min_rounds: Certified[RoundNumber] = 1
    max_rounds: Certified[RoundNumber] = 3
    min_support: Share | None = DEFAULT_MIN_SUPPORT
    min_confidence: Share | None = None
    min_probability: Share | None = None
    uncalibrated: Uncalibrated = "fail"
    escalation_cost: limits.Dollars | None = None
    assumed_entropy: Certified[Entropy | None] = 0.3
    # Saucepan records here the model that matched the answers.
    matcher_model: Certified[ShortText | None] = None
    audit_rate: Share = 0.0
    # The session belongs to a fair sample, so it is audited whatever the rate is.
    always_audit: bool = False
    retention: Retention = Retention()
    group: ShortText | None = None
    segment: Annotated[str, Meta(min_length=1, max_length=limits.MAX_SEGMENT_CHARS)] | None = None
    metadata: dict[str, Any] | None = None
    round_seconds: Annotated[float, Meta(gt=0, le=limits.MAX_ROUND_SECONDS)] = 300.0
    target_error: limits.TargetError | None = None

    @property
    def is_panel(self) -> bool:
        return self.protocol == "panel"

    @property
    def reading(self) -> ReadingOptions:
        return ReadingOptions(*_reading_values(self))


READING_SETTINGS = ReadingOptions.__struct_fields__
_reading_values = attrgetter(*READING_SETTINGS)
CERTIFIED_SETTINGS = tuple(
    each.name for each in fields(Settings) if "certified" in getattr(each.type, "__metadata__", ())
)


class Minimums(TypedDict, total=False):
    """The gate's minimums as keyword arguments. None removes one."""

    min_support: float | None
    min_confidence: float | None
    min_probability: float | None


class SettingsArguments(Minimums, total=False):
    """The settings as keyword arguments, for users' type checkers only. A test checks that none is missing."""

    protocol: Protocol
    filter: Mapping[str, float] | None
    team_size: int | None
    agents: Sequence[str] | None
    min_rounds: int
    max_rounds: int
    answer_kind: AnswerKind
    uncalibrated: Uncalibrated
    escalation_cost: float | None
    top_k: int | None
    assumed_entropy: float | None
    matcher_model: str | None
    audit_rate: float
    always_audit: bool
    retention: Mapping[str, float]
    group: str | None
    segment: str | None
    metadata: Mapping[str, Any] | None
    answer_fields: Sequence[str] | None
    answer_options: Sequence[str] | Mapping[str, str] | None
    answer_pattern: str | None
    tolerance: float | None
    non_answers: Sequence[str] | None
    question: str | None
    matcher: MatcherName
    prices: Mapping[str, Mapping[str, float | None]] | None
    round_seconds: float


class FilterOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Any of the filter's parameters; the rest come from the protocol's preset."""

    lambda_: Decay | UnsetType = field(default=UNSET, name="lambda")
    q: Variance | UnsetType = UNSET
    mu0: Mean | UnsetType = UNSET
    v0: Variance | UnsetType = UNSET


class RetentionOptions(Struct, frozen=True, forbid_unknown_fields=True):
    days: Days | UnsetType = UNSET
    review_days: Days | UnsetType = UNSET
    labelled_days: Days | UnsetType = UNSET


# Every setting is optional, but for three that only a profile or only a session has. Those follow below.
_OptionalSettings: Any = msgspec.defstruct(
    "OptionalSettings",
    [
        (each.name, each.type | UnsetType, UNSET)
        for each in fields(Settings)
        if each.name not in ("profile", "profile_version", "target_error")
    ],
    frozen=True,
)


class Options(_OptionalSettings, Struct, frozen=True, forbid_unknown_fields=True):  # type: ignore[misc]
    """Settings as sent. A field that is left out is inherited; a null one is switched off."""

    filter: FilterOptions | UnsetType | None = UNSET
    retention: RetentionOptions | UnsetType = UNSET


class ProfileOptions(Options, frozen=True):
    """A profile's settings. With `target_error`, the gate accepts answers only under a certificate for that error."""

    target_error: limits.TargetError | UnsetType | None = UNSET


class SessionOptions(Options, frozen=True):
    """A session's own settings, which override its profile's. Round 1 fixes them."""

    profile: Name | UnsetType = UNSET
    profile_version: Count | UnsetType | None = UNSET
    # A session may repeat its profile's value, and no other.
    target_error: limits.TargetError | UnsetType | None = UNSET

    @property
    def wanted_profile(self) -> tuple[str, int | None]:
        """The profile's name and version, where None is the latest."""
        version = None if self.profile_version is UNSET else self.profile_version
        return DEFAULT_PROFILE if self.profile is UNSET else self.profile, version


def named(options: Struct, names: tuple[str, ...] = ()) -> dict[str, Any]:
    """The fields that were sent, of `names` or else of all."""
    return {
        name: value for name in names or options.__struct_fields__ if (value := getattr(options, name)) is not UNSET
    }


def merge(*layers: Options, profile: str = DEFAULT_PROFILE, version: int = 0) -> Settings:
    """Lay each of `layers` over the defaults in turn, name by name. `check` says whether the result holds."""
    values: dict[str, Any] = {}
    params: dict[str, float] = {}
    retention: dict[str, float] = {}
    for layer in layers:
        values |= named(layer, (ProfileOptions if isinstance(layer, ProfileOptions) else Options).__struct_fields__)
        if isinstance(layer, SessionOptions) and layer.target_error not in (UNSET, values.get("target_error")):
            raise invalid("settings.target_error", "can be set only in a profile, whose sessions it certifies together")
        if layer.filter is not UNSET:
            params = params | named(layer.filter) if layer.filter else {}
        if layer.retention is not UNSET:
            retention |= named(layer.retention)
    values["filter"] = replace(PRESETS[values.get("protocol", "debate")], **params)
    values["retention"] = Retention(**retention)
    return Settings(profile=profile, profile_version=version, **values)


def without_stale_settings(options: SessionOptions, above: Options) -> SessionOptions:
    """Return a log's settings without those that must not outlive its protocol, where `above` names another."""
    if above.protocol == "panel" and options.protocol != "panel":
        # A jury's one round is no limit on the steps in which its members may be asked.
        options = replace(options, min_rounds=UNSET, max_rounds=UNSET)
    # An export spells out its protocol's filter.
    changed = UNSET not in (above.protocol, options.protocol) and above.protocol != options.protocol
    return replace(options, filter=UNSET) if changed else options


def check(settings: Settings, *, calibrated: bool, at: str = "settings.") -> None:
    """Refuse settings that are each valid but do not hold together."""
    if settings.min_rounds > settings.max_rounds:
        raise invalid(f"{at}min_rounds", f"is {settings.min_rounds}, above max_rounds ({settings.max_rounds})")
    if settings.min_probability is not None and not calibrated and settings.target_error is None:
        raise invalid(
            f"{at}min_probability",
            "needs a calibration: fit one with `saucepan calibrate`, and name the profile that holds it",
            code="no_calibration",
        )
    _check_panel(settings, at)
    check_metadata_limits(settings.metadata, at)


def _check_panel(settings: Settings, at: str) -> None:
    if (names := settings.agents) is None:
        if settings.is_panel:
            raise invalid(f"{at}agents", "is required under protocol panel: list the members' names, cheapest first")
    elif not settings.is_panel:
        raise invalid(f"{at}agents", f"needs protocol panel, not {settings.protocol}; set that too, or make it null")
    elif len(set(names)) < len(names):
        raise invalid(f"{at}agents", f"lists {max(names, key=names.count)!r} twice; a panel's member answers once")
    elif settings.team_size not in (None, len(names)):
        raise invalid(f"{at}team_size", f"is {settings.team_size}, but the panel has {len(names)} agents; leave it out")


def check_metadata_limits(metadata: dict[str, Any] | None, at: str) -> None:
    if is_deeper_than(metadata, limits.MAX_METADATA_DEPTH):
        raise invalid(f"{at}metadata", f"is nested more than {limits.MAX_METADATA_DEPTH} deep")
    if metadata and (size := len(msgspec.json.encode(metadata))) > limits.MAX_METADATA_BYTES:
        raise invalid(f"{at}metadata", f"takes {size:,} bytes as JSON; the limit is 4 KiB")


def is_deeper_than(value: object, depth: int) -> bool:
    """Return whether objects and lists are nested more than `depth` levels."""
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(is_deeper_than(member, depth - 1) for member in members)


def first_difference(settings: Settings, options: SessionOptions) -> str | None:
    """The name of a setting that `options` would change, if any."""
    # A session may send these, but Saucepan decides their values.
    decided = ("matcher_model", "uncalibrated", "audit_rate") if settings.target_error else ("matcher_model",)
    for name, value in named(options).items():
        held = getattr(settings, name)
        if isinstance(value, Struct):
            value = replace(held, **named(value))
        elif name == "filter":
            value = PRESETS[settings.protocol]
        if value != held and name not in decided and (name, value) != ("profile_version", None):
            return name
    return None


def as_options(settings: Settings) -> SessionOptions:
    """The options that give exactly `settings`, whatever a profile says."""
    values = asdict(settings)
    del values["target_error"]
    values["filter"] = FilterOptions(**asdict(settings.filter))
    values["retention"] = RetentionOptions(**asdict(settings.retention))
    return SessionOptions(**values)
