"""Scores of a finished debate. Higher always means surer, and None means that an input is absent."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from statistics import fmean, linear_regression

from saucepan.certify.debates import Debate
from saucepan.core.limits import MAX_SIGNALS
from saucepan.core.records import Round, Session

Estimator = Callable[[Debate], float | None]

EWMA_MEMORY = 0.7
LEAST_ENTROPY = 1e-8


def _on_votes(score: Callable[[Session], float | None]) -> Estimator:
    return lambda debate: score(debate.session) if debate.session else None


def _input(debate: Debate, name: str) -> float | None:
    """Return one of the calibration's inputs after the last round."""
    if debate.session is None:
        return None
    value = debate.leader_scores[-1][0].input(name)
    return None if math.isnan(value) else value


def _static_joint(debate: Debate) -> float:
    return fmean(debate.agreement, [1 / max(entropy, LEAST_ENTROPY) for entropy in debate.entropy])


def _ewma(debate: Debate) -> float:
    smoothed = list(accumulate(debate.agreement, lambda h, m: EWMA_MEMORY * h + (1 - EWMA_MEMORY) * m))
    return fmean(smoothed)


def _slope(debate: Debate) -> float:
    rounds = range(len(debate.agreement))
    return linear_regression(rounds, debate.agreement).slope if len(rounds) > 1 else 0.0


def _agent_switches(session: Session) -> float:
    answers: dict[str, list[str]] = {}
    for round in session.rounds:
        for agent in round.agents:
            if agent.answer is not None:
                answers.setdefault(agent.name, []).append(agent.answer)
    return -sum(before != after for own in answers.values() for before, after in pairwise(own))


def first_unanimous(session: Session) -> int | None:
    rounds = enumerate(session.rounds, 1)
    return next((number for number, round in rounds if round.tally.unanimous(session.settings.protocol)), None)


def _answer_entropy(session: Session) -> float:
    def entropy(round: Round) -> float:
        # An agent with no answer agrees with nobody, so it counts as an answer of its own.
        tally = round.tally
        counts = [*tally.votes.values(), *[1] * (tally.listed - sum(tally.votes.values()))]
        return -sum(count / tally.listed * math.log(count / tally.listed) for count in counts)

    return -fmean(map(entropy, session.rounds))


def _measured_entropy(debate: Debate, rounds: slice) -> float | None:
    entropies: Iterable[float | None] = debate.entropy[rounds]
    if debate.session:
        entropies = (_mean(agent.entropy for agent in round.agents) for round in debate.session.rounds[rounds])
    mean = _mean(entropies)
    return None if mean is None else -mean


def _log_likelihood(rounds: Sequence[Round]) -> float | None:
    return _mean(_mean(agent.mean_logprob for agent in round.agents) for round in rounds)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


ESTIMATORS: dict[str, Estimator] = {
    "sauce": lambda debate: debate.states[-1].confidence,
    "support": _on_votes(lambda session: session.rounds[-1].support),
    "conviction": lambda debate: _input(debate, "conviction"),
    "probability": _on_votes(lambda session: session.rounds[-1].probability),
    "last_agreement": lambda debate: debate.agreement[-1],
    "mean_agreement": lambda debate: fmean(debate.agreement),
    "static_joint": _static_joint,
    "ewma": _ewma,
    "slope": _slope,
    "switches": lambda debate: -debate.leader_scores[-1][0].switches if debate.session else None,
    "agent_switches": _on_votes(_agent_switches),
    "time_to_consensus": _on_votes(lambda session: -(first_unanimous(session) or len(session.rounds) + 1)),
    "answer_entropy": _on_votes(_answer_entropy),
    "predictive_entropy": lambda debate: _measured_entropy(debate, slice(-1, None)),
    "mean_entropy": lambda debate: _measured_entropy(debate, slice(None)),
    "log_likelihood": _on_votes(lambda session: _log_likelihood(session.rounds[-1:])),
    "mean_log_likelihood": _on_votes(lambda session: _log_likelihood(session.rounds)),
}


def signal_estimators(debates: Sequence[Debate]) -> dict[str, Estimator]:
    """Return an estimator for each of the commonest signals: its mean over the last leader's voters."""
    last_scores = (debate.leader_scores[-1][0] for debate in debates if debate.session)
    names = Counter(name for scores in last_scores for name in scores.evidence if name.startswith("signal:"))
    return {name: partial(_input, name=name) for name, _ in sorted(names.most_common(MAX_SIGNALS))}
