"""Fitting the weights of a panel's votes: a conditional logit model, in which each distinct answer is a candidate."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata

from saucepan.certify.arrays import Counts, Flags, Floats
from saucepan.certify.debates import Debate
from saucepan.certify.rounds import DIGITS
from saucepan.core.digests import option_id
from saucepan.core.evidence import nines
from saucepan.core.limits import MAX_SIGNALS
from saucepan.core.plans import ANSWER_LOGPROB, MAX_PRIORS, OUTPUT_TOKENS, Scale, Step, sureness_of
from saucepan.core.records import Agent

# A sureness must come with this share of a member's votes, and an answer needs this many questions to get a prior.
LEAST_PRESENT = 0.8
FEWEST_FOR_PRIOR = 10
KNOTS = 9
# The length of a member's replies counts as a sureness if a tenth of them have this many tokens, and so hold reasoning.
SHORTEST_REASONING = 50

# The ridge penalties. Each member's weights are a value common to all, plus a deviation of its own.
LIGHT_PENALTY = 0.1
SPLIT_PENALTY = 0.3
COMMON_SLOPE_PENALTY = 1.0
OWN_WEIGHT_PENALTY = 1.5
OWN_SLOPE_PENALTY = 5.0
PRIOR_PENALTY = 5.0

MAX_ITERATIONS = 50
LONGEST_MOVE = 2.0
CONVERGED = 1e-3


def fit_scales(votes: Sequence[Agent]) -> tuple[Scale, ...]:
    """Return a scale for each sureness that varies among one member's votes."""
    signals = Counter(f"signal:{name}" for vote in votes for name in sorted(vote.signals or ()))
    sources = [ANSWER_LOGPROB, *(name for name, _ in signals.most_common(MAX_SIGNALS))]
    if sum((vote.output_tokens or 0) >= SHORTEST_REASONING for vote in votes) >= len(votes) / 10:
        sources.append(OUTPUT_TOKENS)
    scales = []
    for source in sources:
        values = np.array([value for vote in votes if (value := sureness_of(vote, source)) is not None])
        if len(values) < LEAST_PRESENT * len(votes) or len(set(values)) < 2:
            continue
        # Stated confidences have no common scale, so ranks are used. A log-probability's size also means something.
        scores = _standardised(rankdata(values))
        if source == ANSWER_LOGPROB:
            scores = _standardised(scores + _standardised(np.array([nines(value) for value in values])))
        knots = np.unique(np.quantile(values, np.linspace(0, 1, KNOTS), method="nearest"))
        at_knots = [round(float(scores[values == knot][0]), DIGITS) for knot in knots]
        scales.append(Scale(source, tuple(knots.tolist()), tuple(at_knots), optional=len(values) < len(votes)))
    return tuple(scales)


def _standardised(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1.0)


class Weighing(NamedTuple):
    """A fitted model of some members, and what it says of each question.

    `leader` is the column of the most probable answer in `chances`, and `probability` is 0 where nobody voted.
    """

    step: Step
    chances: Floats
    leader: Counts
    probability: Floats


class Votes:
    """The members' replies as arrays, with a row for each question and a column for each candidate.

    The candidates are the question's distinct answers, and last "none of these".
    """

    def __init__(self, debates: Sequence[Debate], scales: dict[str, tuple[Scale, ...]], *, priors: bool) -> None:
        self.scales = scales
        answers = [
            list(dict.fromkeys(agent.answer for agent in debate.replies.values() if agent.answer is not None))
            for debate in debates
        ]
        shape = (len(debates), max(map(len, answers)) + 1)
        seen = Counter(option_id(answer) for each in answers for answer in each if priors)
        self._with_prior = [answer for answer, count in seen.most_common(MAX_PRIORS) if count >= FEWEST_FOR_PRIOR]
        self._priors = np.zeros((*shape, len(self._with_prior)))
        self._inputs = {name: np.zeros((*shape, 1 + len(own))) for name, own in scales.items()}
        self.right, self.wrong = np.zeros(shape, bool), np.zeros(shape, bool)
        for row, (debate, candidates) in enumerate(zip(debates, answers, strict=True)):
            for column, answer in enumerate(candidates):
                right = debate.is_right(answer)
                self.right[row, column], self.wrong[row, column] = right is True, right is False
                if priors and option_id(answer) in self._with_prior:
                    self._priors[row, column, self._with_prior.index(option_id(answer))] = 1
            for name, agent in debate.replies.items():
                if agent.answer is not None and name in scales:
                    scores = (scale.score(agent) for scale in scales[name])
                    self._inputs[name][row, candidates.index(agent.answer)] = (1, *scores)

    def fit(self, names: Sequence[str]) -> Weighing:
        """Return the model of these members' votes that has the highest penalised likelihood."""
        inputs = np.concatenate([self._inputs[name] for name in names], axis=2)
        voted: Flags = np.any([self._inputs[name][:, :, 0] for name in names], axis=0)
        none = np.arange(voted.shape[1]) == voted.shape[1] - 1
        split = none & (voted.sum(axis=1, keepdims=True) > 1)
        features = np.concatenate([voted[..., None], split[..., None], self._priors, inputs], axis=2)
        # A label may say only that one answer is wrong, which leaves several candidates possible.
        right = self.right & voted
        possible = np.where(right.any(axis=1, keepdims=True), right, voted & ~self.wrong | none)
        informative = (possible != voted | none).any(axis=1)
        coefficients = _maximise_likelihood(
            features[informative], (voted | none)[informative], possible[informative], self._penalty(names)
        ).round(DIGITS)

        chances = _chances(features @ coefficients, voted | none)
        leader = (chances * voted).argmax(axis=1)
        return Weighing(self._step(names, coefficients), chances, leader, (chances * voted).max(axis=1))

    def _penalty(self, names: Sequence[str]) -> Floats:
        """Return the matrix of the ridge penalty: the inverse of the coefficients' prior covariance."""
        sources = np.array([each for name in names for each in ("vote", *(s.source for s in self.scales[name]))])
        common = np.where(sources == "vote", LIGHT_PENALTY, COMMON_SLOPE_PENALTY)
        own = np.where(sources == "vote", OWN_WEIGHT_PENALTY, OWN_SLOPE_PENALTY)
        covariance = np.diag(1 / np.r_[LIGHT_PENALTY, SPLIT_PENALTY, [PRIOR_PENALTY] * len(self._with_prior), own])
        covariance[-len(own) :, -len(own) :] += (sources[:, None] == sources) / common
        return np.asarray(np.linalg.inv(covariance), np.float64)

    def _step(self, names: Sequence[str], coefficients: Floats) -> Step:
        values = iter(coefficients.tolist())
        bias, split = next(values), next(values)
        priors = {answer: next(values) for answer in self._with_prior}
        weights = {name: tuple(next(values) for _ in range(1 + len(self.scales[name]))) for name in names}
        return Step(tuple(names), weights, bias, split, priors)


def _chances(scores: Floats, candidates: Flags) -> Floats:
    return np.asarray(softmax(np.where(candidates, scores, -np.inf), axis=1), np.float64)


def _maximise_likelihood(features: Floats, candidates: Flags, possible: Flags, penalty: Floats) -> Floats:
    """Return the coefficients, by Newton's method. A plan takes many fits, and this needs few passes for each."""
    coefficients, rows = np.zeros(len(penalty)), features[candidates]
    for _ in range(MAX_ITERATIONS):
        scores = features @ coefficients
        chances = _chances(scores, candidates)
        gradient = (_chances(scores, possible) - chances)[candidates] @ rows - penalty @ coefficients
        means = np.einsum("bc,bcf->bf", chances, features)
        curvature = (rows * chances[candidates][:, None]).T @ rows - means.T @ means + penalty
        move = np.linalg.solve(curvature, gradient)
        coefficients += move / max(1.0, abs(move).max() / LONGEST_MOVE)
        if abs(move).max() < CONVERGED:
            break
    return coefficients
