"""Fitting a calibration's curves, and recording what they were fitted on."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from saucepan.analysis import platt
from saucepan.analysis.logs import Debate
from saucepan.analysis.metrics import Counts, Flags, Floats, folds
from saucepan.analysis.rounds import FEATURES, Rounds
from saucepan.core.calibration import MAX_TEAMS, Curve, FittedOn, Traffic
from saucepan.core.session import traffic
from saucepan.errors import Invalid

# A round has a curve of its own with this many groups, this many of them right and as many wrong.
ENOUGH_GROUPS = 40
ENOUGH_OF_EACH = 5
# With fewer labelled groups than this, no curve is worth having.
FEWEST_GROUPS = 10
# The first so many of FEATURES: confidence alone, with support, and all four.
MODELS = (1, 2, 4)

# A profile fixes these, so the debates that it is fitted on must share them.
SHARED_SETTINGS = (
    "protocol",
    "filter",
    "answer_kind",
    "top_k",
    "assumed_entropy",
    "min_rounds",
    "max_rounds",
)


def fit_curves(debates: Sequence[Debate], rounds: Rounds, chosen: Flags | None = None) -> tuple[Curve, ...]:
    """A curve for each round in `rounds`, fitted on the `chosen` debates."""
    groups = [debate.group for debate in debates]
    group = np.unique(np.array(groups), return_inverse=True)[1][rounds.debate]
    fold = folds(groups)[rounds.debate]
    usable = rounds.known & rounds.now.answered & (True if chosen is None else chosen[rounds.debate])
    if (count := len(set(group[usable]))) < FEWEST_GROUPS:
        raise Invalid(
            f"a calibration needs {FEWEST_GROUPS} labelled questions to fit on, and there are {count}; "
            "label more with `gold`",
            code="too_few_labels",
        )

    def curve(rows: Flags, pooled: bool) -> Curve:
        features, right = rounds.now.features[rows], rounds.right[rows]
        size = _best_model(features, right, group[rows], fold[rows])
        intercept, weights = platt.fit(features[:, :size], right)
        named = {name: float(weight) for name, weight in zip(FEATURES, weights, strict=False)}
        return Curve(intercept, named, len(set(rounds.debate[rows])), pooled)

    pooled = functools.cache(lambda: curve(usable, True))
    each_round = (usable & (rounds.now.round == number + 1) for number in range(rounds.now.round.max()))
    return tuple(curve(rows, False) if _enough(rounds.right[rows], group[rows]) else pooled() for rows in each_round)


def _enough(right: Flags, group: Counts) -> bool:
    return len(set(group)) >= ENOUGH_GROUPS and min(len(set(group[right])), len(set(group[~right]))) >= ENOUGH_OF_EACH


def _best_model(features: Floats, right: Flags, group: Counts, fold: Counts) -> int:
    """More features must beat fewer in held-out log loss, by two standard errors over groups."""
    if not _enough(right, group) or len(set(fold)) < 2:
        return MODELS[0]

    def losses(size: int) -> Floats:
        probability = platt.held_out(features[:, :size], right, fold)
        loss = -np.log(np.maximum(np.where(right, probability, 1 - probability), 1e-12))
        return np.bincount(group, loss)[np.unique(group)].astype(np.float64)

    best, least = MODELS[0], losses(MODELS[0])
    for size in MODELS[1:]:
        gain = least - (loss := losses(size))
        if gain.mean() > max(2 * gain.std(ddof=1) / np.sqrt(len(gain)), 1e-4):
            best, least = size, loss
    return best


def held_out_probability(debates: Sequence[Debate], rounds: Rounds) -> Floats:
    """Each round's probability, from a calibration that has not seen its debate's group."""
    fold, probability = folds([debate.group for debate in debates]), np.empty(len(rounds.debate))
    for each in np.unique(fold):
        rows = fold[rounds.debate] == each
        probability[rows] = rounds.now.probability(fit_curves(debates, rounds, fold != each))[rows]
    return probability


def shared_settings(debates: Sequence[Debate], names: Sequence[str] = SHARED_SETTINGS) -> dict[str, Any]:
    first = debates[0]
    for debate in debates:
        for name in names:
            if getattr(debate.settings, name) != getattr(first.settings, name):
                raise Invalid(
                    f"{debate.place}: its {name} differs from that of {first.place}, and one profile has one {name}; "
                    "split the log, or set it for all with --settings"
                )
    return {name: getattr(first.settings, name) for name in names}


def traffic_of(debate: Debate, rounds: int | None = None) -> Traffic:
    return traffic([(round.agents, round.tally) for round in debate.voted.rounds[:rounds]])


def fitted_on(debates: Sequence[Debate], rounds: int) -> FittedOn:
    settings = debates[0].settings
    seen = [(debate.group, traffic_of(debate, upto)) for debate in debates for upto in (1, None)]
    # A team that lost an agent is no evidence on what the others would do as a whole team.
    whole = [(group, each) for group, each in seen if not each.incomplete] or seen
    return FittedOn(
        protocol=settings.protocol,
        filter=settings.filter,
        answer_kind=settings.answer_kind,
        top_k=settings.top_k,
        assumed_entropy=settings.assumed_entropy,
        models=_well_seen((group, tuple(sorted(each.models))) for group, each in whole),
        team_sizes=_well_seen((group, size) for group, each in seen for size in each.team_sizes),
        entropy_sources=_well_seen((group, source) for group, each in seen for source in each.entropy_sources),
        rounds=rounds,
        debates=len(debates),
    )


def _well_seen(sightings: Iterable[tuple[str, Any]]) -> tuple[Any, ...]:
    """The values seen in enough groups. One debate by a new model must not bring it under the certificate."""
    groups = Counter(value for _, value in set(sightings))
    enough = min(FEWEST_GROUPS, max(groups.values(), default=0) / 2)
    commonest = sorted(groups, key=lambda value: (-groups[value], value))[:MAX_TEAMS]
    return tuple(sorted(value for value in commonest if groups[value] >= enough))
