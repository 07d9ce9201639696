"""A calibration as plain data: applying it, and telling whether it fits a session."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from saucepan.core.filter import Filter, Protocol
from saucepan.core.limits import MAX_ROUNDS, Count, Entropy, RoundNumber, Share, ShortText, TeamSize, TopK
from saucepan.core.scores import LeaderScores
from saucepan.core.settings import AnswerKind, Settings

# Each is the attribute of `LeaderScores` with that name.
Feature = Literal["confidence", "support", "switches", "entropy"]
Coefficient = Annotated[float, Meta(ge=-1e12, le=1e12)]
Source = Literal["given", "top_k", "surprisal", "assumed"]

MAX_TEAMS = 256


class Curve(Struct, frozen=True, forbid_unknown_fields=True):
    """One round's Platt scaling: probability = σ(intercept + Σ weight × feature)."""

    intercept: Coefficient
    weights: dict[Feature, Coefficient]
    debates: Count = 0
    pooled: bool = False

    def __call__(self, scores: LeaderScores) -> float:
        z = self.intercept + sum(weight * getattr(scores, name) for name, weight in self.weights.items())
        return 0.5 + 0.5 * math.tanh(z / 2)  # the logistic function, in a form that cannot overflow


class Traffic(Struct, frozen=True):
    """Who has taken part in a session so far."""

    models: frozenset[str]
    team_sizes: frozenset[int]
    entropy_sources: frozenset[Source]
    # An agent failed without naming its model, so `models` may lack one of the team's.
    incomplete: bool


class FittedOn(Struct, frozen=True, forbid_unknown_fields=True):
    """The debates that a calibration has seen. It says nothing of others."""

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


class Certificate(Struct, frozen=True, forbid_unknown_fields=True):
    """With probability `confidence`, this gate and budget accept answers wrong at most `target_error`."""

    target_error: Share
    confidence: Share
    min_probability: Share
    min_rounds: RoundNumber
    max_rounds: RoundNumber
    debates: Count
    accepted: Count
    wrong: Count

    def first_override(self, settings: Settings) -> str | None:
        """The name of a setting that departs from what was certified, if any."""
        certified = {
            "min_probability": self.min_probability,
            "min_support": None,
            "min_confidence": None,
            "min_rounds": self.min_rounds,
            "max_rounds": self.max_rounds,
        }
        return next((name for name, value in certified.items() if getattr(settings, name) != value), None)


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """Turns a scores into the chance that the leader is right. `curves[0]` is round 1's."""

    curves: Annotated[tuple[Curve, ...], Meta(min_length=1, max_length=MAX_ROUNDS)]
    fitted_on: FittedOn
    certificate: Certificate | None = None
    format: Literal[1] = 1

    def probability(self, scores: LeaderScores) -> float | None:
        """None past the rounds that were fitted, and 0 where there is no answer to be right."""
        if scores.round > len(self.curves):
            return None
        return self.curves[scores.round - 1](scores) if scores.votes else 0.0

    def mismatch(self, settings: Settings, traffic: Traffic, round: int) -> str | None:
        """How a session is unlike the debates that were fitted on, if it is."""
        seen = self.fitted_on
        names = ["protocol", "filter", "answer_kind", "top_k"]
        if "assumed" in traffic.entropy_sources and "assumed" in seen.entropy_sources:
            names.append("assumed_entropy")
        for name in names:
            if getattr(settings, name) != getattr(seen, name):
                return f"it was fitted with another {name}"
        matches = traffic.models.issubset if traffic.incomplete else traffic.models.__eq__
        if not any(matches(frozenset(models)) for models in seen.models):
            return f"it has not seen a team of these models ({_listing(traffic.models) or 'none named'})"
        if sizes := traffic.team_sizes.difference(seen.team_sizes):
            return f"it has not seen a team of {_listing(sizes)}"
        if sources := traffic.entropy_sources.difference(seen.entropy_sources):
            return f"it has not seen the entropy source {_listing(sources)}"
        if round > len(self.curves):
            return f"it has not seen round {round}"
        return None


def _listing(values: Iterable[object]) -> str:
    return ", ".join(sorted(map(str, values)))[:200]
