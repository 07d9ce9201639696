"""A calibration as plain data: applying it, and telling whether it fits a session."""

import math
from collections.abc import Iterable, Set
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct
from msgspec.structs import fields

from saucepan.core.digests import option_ids
from saucepan.core.filter import Filter, Protocol
from saucepan.core.limits import MAX_ROUNDS, Coefficient, Count, Entropy, RoundNumber, Share, ShortText, TeamSize, TopK
from saucepan.core.plans import Bounds, Plan
from saucepan.core.scores import SCORE_INPUTS, LeaderScores
from saucepan.core.settings import CERTIFIED_SETTINGS, AnswerKind, Settings

MAX_TEAMS = 256
MAX_INPUTS = 512

# The inputs that each model has. An input's name is one of these, a colon and the model's name.
MODEL_INPUTS = ("with", "against", "with_nines", "against_nines")

_INPUT_PATTERN = rf"^({'|'.join(SCORE_INPUTS)}|conviction|(signal|{'|'.join(MODEL_INPUTS)}):[\s\S]+)$"
Input = Annotated[str, Meta(pattern=_INPUT_PATTERN, max_length=300)]
Coefficients = Annotated[dict[Input, Coefficient], Meta(max_length=MAX_INPUTS)]
Source = Literal["given", "top_k", "surprisal", "assumed"]


class Curve(Struct, frozen=True, forbid_unknown_fields=True):
    """One round's logistic model: probability = σ(intercept + Σ weight × input).

    `means` has each input's mean in the debates that were fitted on. It serves only to explain a probability.
    """

    intercept: Coefficient
    weights: Coefficients
    debates: Count = 0
    pooled: bool = False
    means: Coefficients | UnsetType = UNSET

    def __call__(self, scores: LeaderScores) -> float:
        z = self.intercept + sum(weight * scores.input(name) for name, weight in self.weights.items())
        return 0.5 + 0.5 * math.tanh(z / 2)  # the logistic function, in a form that cannot overflow

    def effects(self, scores: LeaderScores) -> dict[str, float]:
        """Return what each input adds to the log-odds, the largest effect first. A model's inputs count as one."""
        means, effects = self.means or {}, dict[str, float]()
        for name, weight in self.weights.items():
            kind, _, model = name.partition(":")
            shown = f"model:{model}" if kind in MODEL_INPUTS else name
            effects[shown] = effects.get(shown, 0.0) + weight * (scores.input(name) - means.get(name, 0.0))
        return dict(sorted(effects.items(), key=lambda effect: -abs(effect[1])))


class Traffic(Struct, frozen=True):
    """Who has taken part in a session so far."""

    models: frozenset[str]
    team_sizes: frozenset[int]
    entropy_sources: frozenset[Source]
    # An agent failed without naming its model, so `models` may lack one of the team's.
    incomplete: bool


class Certificate(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """With probability `confidence`, at most `target_error` of the answers that this gate accepts are wrong.

    `bounds` says when the rounds before the last end the session. A debate accepts at `min_probability` in each.
    """

    target_error: Share
    confidence: Share
    min_probability: Share
    min_rounds: RoundNumber
    max_rounds: RoundNumber
    debates: Count
    accepted: Count
    wrong: Count
    bounds: Annotated[tuple[Bounds, ...], Meta(max_length=MAX_ROUNDS)] = ()

    @property
    def all_bounds(self) -> tuple[Bounds, ...]:
        """`bounds`, and then those of every later round."""
        return (*self.bounds, Bounds(self.min_probability, 0.0))

    def bounds_in(self, round: int) -> Bounds:
        return self.all_bounds[min(round - 1, len(self.bounds))]

    @property
    def gate(self) -> dict[str, float | None]:
        """The settings of the certified gate."""
        return {"min_probability": self.min_probability, "min_support": None, "min_confidence": None}

    def first_override(self, settings: Settings) -> str | None:
        """Return the name of a setting that departs from what was certified, if any."""
        certified = self.gate | {"min_rounds": self.min_rounds, "max_rounds": self.max_rounds}
        return next((name for name, value in certified.items() if getattr(settings, name) != value), None)


# A calibration records the certified settings, but for those that its certificate records.
FITTED_SETTINGS = tuple(name for name in CERTIFIED_SETTINGS if name not in Certificate.__struct_fields__)
_FittedSettings: Any = defstruct(
    "FittedSettings",
    [(each.name, each.type, each.default) for each in fields(Settings) if each.name in FITTED_SETTINGS],
    frozen=True,
    kw_only=True,
)


class FittedOn(_FittedSettings, Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):  # type: ignore[misc]
    """The debates that a calibration has seen, and their settings. It says nothing of others.

    `options_vary` means that each question had its own `answer_options`, so any options fit.
    """

    # A profile must state these five settings. It states the others only where they differ from their defaults.
    protocol: Protocol
    filter: Filter
    answer_kind: AnswerKind
    top_k: TopK | None
    assumed_entropy: Entropy | None
    models: Annotated[tuple[tuple[ShortText, ...], ...], Meta(max_length=MAX_TEAMS)]
    team_sizes: tuple[TeamSize, ...]
    entropy_sources: tuple[Source, ...]
    rounds: RoundNumber
    debates: Count
    options_vary: bool = False

    def changed_setting(self, settings: Settings, entropy_sources: Set[Source] = frozenset()) -> str | None:
        """Return a message if a setting that matters to this session was different when fitting."""
        ignored = {
            "answer_options": self.options_vary,
            "matcher_model": self.matcher_model is None,
            "assumed_entropy": "assumed" not in entropy_sources or "assumed" not in self.entropy_sources,
        }
        # A calibration that the service fitted knows its options only by their ids.
        if comparable(option_ids(settings.answer_options)) == comparable(self.answer_options):
            ignored["answer_options"] = True
        for name in FITTED_SETTINGS:
            used, fitted = getattr(settings, name), getattr(self, name)
            if used != fitted and not ignored.get(name) and comparable(used) != comparable(fitted):
                return f"it was fitted with another {name}"
        return None


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """Turns the leader's scores into the chance that it is right. `curves[0]` is round 1's.

    A panel has a `plan` in place of curves, and the plan's weights also choose the leader.
    """

    curves: Annotated[tuple[Curve, ...], Meta(max_length=MAX_ROUNDS)]
    fitted_on: FittedOn
    certificate: Certificate | None = None
    format: Literal[1] = 1
    plan: Plan | UnsetType = UNSET

    def __post_init__(self) -> None:
        if bool(self.curves) == bool(self.plan):
            raise ValueError("a calibration needs either curves or a plan")
        if self.plan and set(self.plan.members) != set(self.fitted_on.agents or ()):
            raise ValueError("a plan's members must be the agents in fitted_on")

    def probability(self, scores: LeaderScores) -> float | None:
        """Return None past the rounds that were fitted or without an input, and 0 where there is no answer."""
        if scores.round > len(self.curves):
            return None
        probability = self.curves[scores.round - 1](scores) if scores.votes else 0.0
        return None if math.isnan(probability) else probability

    def effects(self, scores: LeaderScores) -> dict[str, float] | None:
        """Return what each input adds to the log-odds of `probability`, in a session that the calibration fits."""
        return self.curves[scores.round - 1].effects(scores) if scores.votes else None

    def mismatch(self, settings: Settings, traffic: Traffic, scores: LeaderScores) -> str | None:
        """Return how a session is unlike the debates that were fitted on, if it is."""
        seen = self.fitted_on
        if changed := seen.changed_setting(settings, traffic.entropy_sources):
            return changed
        matches = traffic.models.issubset if traffic.incomplete else traffic.models.__eq__
        if not any(matches(frozenset(models)) for models in seen.models):
            return f"it has not seen a team of these models ({_listing(traffic.models) or 'none named'})"
        if sizes := traffic.team_sizes.difference(seen.team_sizes):
            return f"it has not seen a team of {_listing(sizes)}"
        if sources := traffic.entropy_sources.difference(seen.entropy_sources):
            return f"it has not seen the entropy source {_listing(sources)}"
        if scores.round > len(self.curves):
            return f"it has not seen round {scores.round}"
        missing = [name for name in self.curves[scores.round - 1].weights if math.isnan(scores.input(name))]
        return f"it needs {_source_of(missing[0])}" if missing and scores.votes else None


def comparable(setting: object) -> object:
    """Return a setting's value in a form where the order of its members does not count, and empty equals null."""
    if isinstance(setting, tuple | dict):
        return tuple(sorted(setting.items() if isinstance(setting, dict) else set(setting))) or None
    return setting


def _source_of(input: str) -> str:
    """Return what a caller must send to provide an input."""
    kind, _, name = input.partition(":")
    if kind == "signal":
        return f"the signal {name} from the leading answer's voters"
    return f"an answer_logprob in round 1 from {name}" if name else "an answer_logprob in round 1"


def _listing(values: Iterable[object]) -> str:
    return ", ".join(sorted(map(str, values)))[:200]
