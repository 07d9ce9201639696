"""Fitting a calibration's curves, and recording what they were fitted on."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from saucepan.certify import platt
from saucepan.certify.arrays import Flags, Floats, folds
from saucepan.certify.debates import Debate
from saucepan.certify.inputs import choose_inputs, enough
from saucepan.certify.rounds import Rounds
from saucepan.core.advice import traffic
from saucepan.core.calibration import FITTED_SETTINGS, MAX_TEAMS, Curve, FittedOn, Traffic, comparable
from saucepan.core.session import scored_rounds
from saucepan.core.settings import CERTIFIED_SETTINGS
from saucepan.errors import Invalid

# With fewer labelled groups than this, no curve is worth having.
FEWEST_GROUPS = 10

# A profile fixes these, so the debates that it is fitted on must share them. Options may vary by question.
SHARED_SETTINGS = tuple(name for name in CERTIFIED_SETTINGS if name != "answer_options")


def require_labels(questions: int) -> None:
    if questions < FEWEST_GROUPS:
        raise Invalid(
            f"a calibration needs {FEWEST_GROUPS} labelled questions to fit on, and there are {questions}; "
            "label more with `gold`",
            code="too_few_labels",
        )


def fit_curves(debates: Sequence[Debate], rounds: Rounds, chosen: Flags | None = None) -> tuple[Curve, ...]:
    """Return a curve for each round in `rounds`, fitted on the `chosen` debates."""
    groups = [debate.group for debate in debates]
    group = np.unique(np.array(groups), return_inverse=True)[1][rounds.debate]
    fold = folds(groups)[rounds.debate]
    usable = rounds.known & rounds.now.answered & (True if chosen is None else chosen[rounds.debate])
    require_labels(len(set(group[usable])))

    def curve(rows: Flags, pooled: bool) -> Curve:
        names, _, penalty = choose_inputs(rounds.now, rows, rounds.right, group, fold)
        rows = rows & ~np.isnan(rounds.now.inputs(names)).any(axis=1)
        inputs = rounds.now.inputs(names)[rows]
        intercept, weights = platt.fit(inputs, rounds.right[rows], penalty)
        return Curve(
            intercept,
            dict(zip(names, weights.tolist(), strict=True)),
            debates=len(set(rounds.debate[rows])),
            pooled=pooled,
            means=dict(zip(names, inputs.mean(axis=0).tolist(), strict=True)),
        )

    pooled = functools.cache(lambda: curve(usable, True))
    each_round = (usable & (rounds.now.round == number + 1) for number in range(rounds.now.round.max()))
    return tuple(curve(rows, False) if enough(rounds.right[rows], group[rows]) else pooled() for rows in each_round)


def held_out_probability(debates: Sequence[Debate]) -> tuple[Floats, Floats]:
    """Return each debate's last probability from curves that have not seen its fold, and a score to rank it by.

    A fold with many right answers leaves fewer to fit on, and so gets lower probabilities. Ranking those across folds
    would therefore understate the calibration. The score is a debate's place among all debates, by its fold's curves.
    """
    rounds, fold = Rounds(debates), folds([debate.group for debate in debates])
    held_out, ranks = np.empty((2, len(debates)))
    for each in np.unique(fold):
        own = fold == each
        probability = rounds.now.probability(fit_curves(debates, rounds, ~own))[rounds.last]
        rank = rankdata(np.round(probability, 12), nan_policy="omit") / np.isfinite(probability).sum()
        held_out[own], ranks[own] = probability[own], rank[own]
    return held_out, ranks


def shared_settings(debates: Sequence[Debate], names: Sequence[str] = SHARED_SETTINGS) -> dict[str, Any]:
    first = debates[0]
    for debate in debates:
        for name in names:
            if comparable(getattr(debate.settings, name)) != comparable(getattr(first.settings, name)):
                raise Invalid(
                    f"{debate.place}: its {name} differs from that of {first.place}, and one profile has one {name}; "
                    "split the log, or set it for all with --settings"
                )
    return {name: getattr(first.settings, name) for name in names}


def traffic_of(debate: Debate, rounds: int | None = None) -> Traffic:
    return traffic(scored_rounds(debate.voted, len(debate.voted.rounds))[:rounds])


def fitted_on(debates: Sequence[Debate], rounds: int) -> FittedOn:
    settings = {name: getattr(debates[0].settings, name) for name in FITTED_SETTINGS}
    seen = [(debate.group, traffic_of(debate, upto)) for debate in debates for upto in (1, None)]
    # A team that lost an agent is no evidence on what the others would do as a whole team.
    whole = [(group, each) for group, each in seen if not each.incomplete] or seen
    options_vary = len({comparable(debate.settings.answer_options) for debate in debates}) > 1
    if options_vary:
        settings["answer_options"] = None
    return FittedOn(
        **settings,
        models=well_seen((group, tuple(sorted(each.models))) for group, each in whole),
        team_sizes=well_seen((group, size) for group, each in seen for size in each.team_sizes),
        entropy_sources=well_seen((group, source) for group, each in seen for source in each.entropy_sources),
        rounds=rounds,
        debates=len(debates),
        options_vary=options_vary,
    )


def well_seen(sightings: Iterable[tuple[str, Any]]) -> tuple[Any, ...]:
    """Return the values seen in enough groups. One debate by a new model must not bring it under the certificate."""
    groups = Counter(value for _, value in set(sightings))
    enough = min(FEWEST_GROUPS, max(groups.values(), default=0) / 2)
    commonest = sorted(groups, key=lambda value: (-groups[value], value))[:MAX_TEAMS]
    return tuple(sorted(value for value in commonest if groups[value] >= enough))
