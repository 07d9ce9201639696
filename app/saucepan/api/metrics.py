"""Prometheus metrics. Every label's values come from a fixed set or from stored profiles, so are bounded."""

import functools
import os
from collections.abc import Sequence
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from saucepan.core.events import Change, Decided, Labelled, RoundAdded
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.open_rounds import MISSING
from saucepan.core.panels import NO_REPLY
from saucepan.core.policy import ACTIONS
from saucepan.core.promise.views import PromiseView
from saucepan.core.records import Agent, Outcome, Session

MULTIPROCESS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_SHARES = [tenth / 10 for tenth in range(1, 11)]
_NATS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2, 3)
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_CORRECT = {True: "true", False: "false", None: "unknown"}


@functools.lru_cache(4096)
def _series(metric: Counter | Histogram, *labels: object) -> Any:
    """Return `metric.labels(…)`, which is slow for the metrics that every round changes."""
    return metric.labels(*labels)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(f"saucepan_{name}", help, labels, registry=registry)

        def histogram(name: str, help: str, buckets: Sequence[float], *labels: str) -> Histogram:
            return Histogram(f"saucepan_{name}", help, labels, registry=registry, buckets=buckets)

        def gauge(name: str, help: str, *labels: str) -> Gauge:
            return Gauge(f"saucepan_{name}", help, labels, registry=registry, multiprocess_mode="mostrecent")

        self._rounds = counter("rounds", "Rounds applied.", "profile", "action", "reason")
        self._confidence = histogram("confidence", "Confidence after each round.", _SHARES, "profile")
        self._support = histogram("support", "Support after each round.", _SHARES, "profile")
        self._entropy = histogram("entropy", "Each round's measured entropy, in nats.", _NATS, "profile")
        self._unmeasured = counter("rounds_without_logprobs", "Rounds that used assumed_entropy.", "profile")
        self._calls = counter("calls", "Agents' replies, by whether their cost is known.", "profile", "priced")
        self._tokens = counter("tokens", "Tokens that agents were billed for.", "profile", "direction")
        self._cost = counter("cost_dollars", "The known cost of agents' replies, in US dollars.", "profile")
        self._warnings = counter("warnings", "Warnings in verdicts.", "code")
        self._decisions = counter("decisions", "Sessions decided.", "profile", "action")
        self._saved = counter("rounds_saved", "Rounds of the budget left at each decision.", "profile", "action")
        by = ("tenant", "profile")
        self._outcomes = counter(
            "outcomes", "Outcomes, by decision and whether its answer was right.", *by, "decision", "correct"
        )
        self._certified = counter(
            "certified_outcomes", "Outcomes of answers that a certified gate accepted.", *by, "correct"
        )
        self._allowance = counter(
            "certified_allowance", "The sum of target_error over those outcomes: the errors allowed.", *by
        )
        self._requests = counter("requests", "HTTP requests.", "route", "status")
        self._seconds = histogram("request_duration_seconds", "Time to answer a request.", _SECONDS, "route")
        self._pairs = counter("matcher_pairs", "Pairs of answers put to the matcher's model.", "result")
        self._matching = histogram("matcher_duration_seconds", "Time that the model took for a round.", _SECONDS)
        to = ("tenant", "receiver")
        self._attempts = counter("webhook_attempts", "Attempts to deliver an event.", *to, "result")
        self._backlog = gauge("webhook_backlog_events", "Events that a receiver has yet to get.", *to)
        self._backlog_age = gauge("webhook_backlog_age_seconds", "The age of the oldest of them.", *to)
        self._promise_state = gauge("promise_state", "1 for the state that a promise is in.", *by, "state")
        self._promise_figures = {
            "target_error": gauge("promise_target_error", "The error that is promised.", *by),
            "labels": gauge("promise_labels", "Labels collected since the collecting last began.", *by),
            "unlabelled": gauge("promise_unlabelled", "Audited sessions whose missing labels could hide errors.", *by),
            "checked": gauge("promise_checked", "Labelled answers that the promise's error is measured on.", *by),
            "wrong": gauge("promise_wrong", "How many of those answers were wrong.", *by),
        }
        self.store_errors = counter("store_errors", "Requests that failed because the store did.")

    def exposition(self) -> bytes:
        """With several workers, each keeps its values in files and any one of them adds them up."""
        if MULTIPROCESS_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def request(self, route: str, status: int, seconds: float) -> None:
        _series(self._requests, route, status).inc()
        _series(self._seconds, route).observe(seconds)

    def matcher_round(self, results: Sequence[str], seconds: float) -> None:
        self._matching.observe(seconds)
        for result in results:
            self._pairs.labels(result).inc()

    def webhook_attempt(self, tenant: str, receiver: str, result: str, count: int = 1) -> None:
        self._attempts.labels(tenant, receiver, result).inc(count)

    def webhook_backlog(self, tenant: str, receiver: str, events: int, oldest_seconds: float) -> None:
        self._backlog.labels(tenant, receiver).set(events)
        self._backlog_age.labels(tenant, receiver).set(oldest_seconds)

    def promise(self, tenant: str, profile: str, promise: PromiseView) -> None:
        for state in ("collecting", "holding", "unwatched", "broken"):
            self._promise_state.labels(tenant, profile, state).set(promise.state == state)
        for name, gauge in self._promise_figures.items():
            gauge.labels(tenant, profile).set(getattr(promise, name) or 0)

    def record(self, tenant: str, change: Change) -> None:
        """Count a change's events.

        A session's first outcome from a person or a rule counts once, when the session has both it and a decision.
        """
        session = change.session
        for event in change.events:
            match event:
                case RoundAdded():
                    self._round(session)
                case Decided(round):
                    self._decision(session, round)
                    if has_trusted_outcome(session):
                        self._outcome(tenant, session, round)
                case Labelled(outcome) if session.decided_round and outcome and outcome == _first_trusted(session):
                    self._outcome(tenant, session, session.decided_round)

    def _round(self, session: Session) -> None:
        profile, round = session.settings.profile, session.rounds[-1]
        _series(self._rounds, profile, ACTIONS[round.reason], round.reason).inc()
        _series(self._confidence, profile).observe(round.state.confidence)
        _series(self._support, profile).observe(round.support)
        if any(agent.entropy is not None for agent in round.agents):
            _series(self._entropy, profile).observe(round.tally.entropy)
        else:
            self._unmeasured.labels(profile).inc()
        for warning in round.warnings:
            self._warnings.labels(warning.code).inc()
        self._spending(profile, [agent for agent in round.agents if agent.error not in (MISSING, NO_REPLY)])

    def _spending(self, profile: str, agents: Sequence[Agent]) -> None:
        costs = [agent.cost for agent in agents if agent.cost is not None]
        for amount, metric, *labels in (
            (len(costs), self._calls, "true"),
            (len(agents) - len(costs), self._calls, "false"),
            (sum(costs), self._cost),
            (sum([agent.input_tokens or 0 for agent in agents]), self._tokens, "input"),
            (sum([agent.output_tokens or 0 for agent in agents]), self._tokens, "output"),
        ):
            if amount:
                _series(metric, profile, *labels).inc(amount)

    def _decision(self, session: Session, number: int) -> None:
        profile = session.settings.profile
        left = 0 if session.rounds[number - 1].final or session.audited else session.settings.max_rounds - number
        _series(self._decisions, profile, session.decided_action).inc()
        _series(self._saved, profile, session.decided_action).inc(left)

    def _outcome(self, tenant: str, session: Session, decided: int) -> None:
        profile, correct = session.settings.profile, _CORRECT[session.is_right(decided)]
        self._outcomes.labels(tenant, profile, session.decided_action, correct).inc()
        if session.decided_action == "stop" and (certificate := session.certificate(decided)):
            self._certified.labels(tenant, profile, correct).inc()
            self._allowance.labels(tenant, profile).inc(certificate.target_error)


def _first_trusted(session: Session) -> Outcome | None:
    return next((outcome for outcome in session.outcomes if outcome.source != "model"), None)
