"""A session as its users see it: verdicts, the gate's answer and the session's view."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from saucepan.core.evidence import conviction
from saucepan.core.gate import minimums
from saucepan.core.labels import LabelReason
from saucepan.core.panels import NO_REPLY
from saucepan.core.policy import ACTIONS
from saucepan.core.promise.records import Promise
from saucepan.core.promise.sessions import label_reason
from saucepan.core.records import Agent, Outcome, OutcomeSource, Round, Session
from saucepan.core.session import scored_rounds
from saucepan.core.settings import Settings
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import AgentVerdict, Check, Decision, Gate, Reason, Verdict, VerdictWarning, Waiting

# Older Python clients require `rules`. With any higher value, they would send whole replies instead of reducing them.
_CLIENT_RULES = 2


class OutcomeView(Struct, frozen=True, kw_only=True):
    """An outcome: `gold`, or `answer` with `correct`. A list sent as `gold` continues in `also_right`.

    These are normalised as a verdict's `answer` is. Where that changed any, `as_given` has them all as they were sent.
    """

    gold: str | UnsetType = UNSET
    answer: str | UnsetType = UNSET
    correct: bool | UnsetType = UNSET
    at: datetime
    also_right: tuple[str, ...] | UnsetType = UNSET
    source: OutcomeSource = "person"
    by: str | None = None
    note: str | None = None
    withdrawn_at: datetime | UnsetType = UNSET
    as_given: tuple[str, ...] | UnsetType = UNSET


class SessionView(Verdict, frozen=True, kw_only=True):
    """The latest verdict, with the whole session.

    `outcomes` is the history of `outcome`, oldest first. `label_counts` tells whether a label on this session counts
    towards a certificate, and `label_reason` why not.
    """

    rounds: tuple[Verdict, ...]
    settings: Settings
    audited: bool
    outcome: OutcomeView | None
    created_at: datetime
    expires_at: datetime
    outcomes: tuple[OutcomeView, ...] = ()
    label_counts: bool = False
    label_reason: LabelReason | None = None
    open_round: Waiting | None = None
    rules: int = _CLIENT_RULES


class SessionSettings(Struct, frozen=True):
    """A session's effective settings."""

    settings: Settings
    rules: int = _CLIENT_RULES


class SessionPage(Struct, frozen=True):
    """Sessions, newest first. Pass `next` as `cursor` for the page after."""

    sessions: tuple[SessionView, ...]
    next: str | None


class Scored(Struct, frozen=True):
    """A whole debate's verdicts."""

    rounds: tuple[Verdict, ...]


class GateVerdict(Struct, frozen=True):
    """The gate, applied to the latest round."""

    session: str
    round: int
    passed: bool
    failed: tuple[Check, ...]
    answer: str | None
    confidence: float
    support: float
    probability: float | None
    warnings: tuple[VerdictWarning, ...] = ()
    answer_text: str | None = None


def warning_view(warning: RoundWarning) -> VerdictWarning:
    return VerdictWarning(warning.code, warning.agent, warning.message)


def verdict(session: Session, number: int | None = None) -> Verdict:
    """The verdict of round `number`, by default the latest."""
    number = number or len(session.rounds)
    round, first = session.rounds[number - 1], scored_rounds(session, number)[0]
    shown = session.spellings | round.shown if round.shown else session.spellings
    tally, state, action = round.tally, round.state, ACTIONS[round.reason]
    answer, decided, decision = shown.get(tally.leader or ""), session.decided_round, None
    if decided is not None and decided <= number:
        decided_answer = session.shown(session.rounds[decided - 1].tally.leader, decided)
        decision = Decision(decided, session.decided_action, decided_answer)
    return Verdict(
        session=session.id,
        round=number,
        at=round.at,
        answer=answer,
        action=action,
        done=action != "continue",
        reason=round.reason,
        message=_message(round, answer, session),
        confidence=state.confidence,
        support=round.support,
        probability=round.probability,
        gate=Gate(not round.failed, round.failed),
        decision=decision,
        votes={shown[key]: votes for key, votes in tally.votes.items()},
        agreement=tally.agreement,
        entropy=tally.entropy,
        mu=state.mu,
        v=state.v,
        gain=state.gain,
        agents=tuple(_agent_view(agent, shown) for agent in round.agents),
        warnings=tuple(map(warning_view, round.warnings)),
        final=round.final,
        answer_text=round.answer_text or answer,
        fields=None if round.fields is None else {name: n / tally.team_size for name, n in round.fields.items()},
        conviction=conviction(first.agents, tally.leader, first.tally.team_size),
        evidence=round.evidence,
        ask=round.ask,
        cost=total_cost(session.rounds[:number]),
    )


def total_cost(rounds: Sequence[Round]) -> float | None:
    """Return what the rounds' agents cost in US dollars, or None if the cost of any is unknown."""
    total, missing = 0.0, set[str]()
    for agent in (agent for round in rounds for agent in round.agents):
        if agent.error == NO_REPLY:
            missing.add(agent.name)
        elif agent.cost is None:
            return None
        else:
            total += agent.cost
            # A panel's member that was missing may answer in a later step.
            missing.discard(agent.name)
    return None if missing else total


def view(session: Session, promise: Promise | None = None) -> SessionView:
    """Return the whole of a session that has at least one round. `promise` is that of its profile."""
    reason = label_reason(session, promise)
    rounds = tuple(verdict(session, number + 1) for number in range(len(session.rounds)))
    return SessionView(
        **asdict(rounds[-1]),
        rounds=rounds,
        settings=session.settings,
        audited=session.audited,
        outcome=outcome_view(session.outcome) if session.outcome else None,
        created_at=session.created_at,
        expires_at=session.expires_at,
        outcomes=tuple(map(outcome_view, session.outcomes)),
        label_counts=reason is None,
        label_reason=reason,
        open_round=waiting_view(session),
    )


def waiting_view(session: Session) -> Waiting | None:
    """Return the session's open round, if it has one."""
    if (open_round := session.open_round) is None:
        return None
    posted = tuple(pending.agent.name for pending in open_round.agents)
    expected = open_round.expected
    return Waiting(session.id, len(session.rounds) + 1, expected - len(posted), expected, posted, open_round.closes_at)


def outcome_view(outcome: Outcome) -> OutcomeView:
    first, *others = outcome.named.values()
    return OutcomeView(
        gold=first if outcome.is_gold else UNSET,
        answer=UNSET if outcome.is_gold else first,
        correct=UNSET if outcome.is_gold else outcome.correct,
        at=outcome.at,
        also_right=tuple(others) or UNSET,
        source=outcome.source,
        by=outcome.by,
        note=outcome.note,
        withdrawn_at=outcome.withdrawn_at or UNSET,
        as_given=outcome.as_given or UNSET,
    )


def _agent_view(agent: Agent, shown: dict[str, str]) -> AgentVerdict:
    return AgentVerdict(
        agent.name,
        shown.get(agent.answer or ""),
        agent.entropy,
        agent.entropy_source,
        agent.tokens,
        agent.mean_logprob,
        agent.model,
        agent.error,
        agent.found_by,
        agent.answer_logprob,
        agent.signals,
        agent.input_tokens,
        agent.output_tokens,
        agent.cost,
    )


_ENDINGS: dict[Reason, str] = {
    "min_rounds": "The round is below min_rounds.",
    "audit": "The session is audited, so it runs every round.",
    "out_of_rounds": "No rounds are left.",
    "gate_unreachable": "The debate has settled, and no remaining round could pass the gate.",
    "gate_unlikely": "More rounds are unlikely to pass the gate.",
}


_PANEL_ENDINGS: dict[Reason, str] = _ENDINGS | {
    "audit": "The session is audited, so it asks everyone.",
    "out_of_rounds": "No steps are left.",
    "gate_unreachable": "The other members could neither pass the gate nor change the answer.",
    "gate_unlikely": "Asking the other members is unlikely to pass the gate.",
}


def ending(reason: Reason, session: Session) -> str:
    """Return the sentence that says why the session goes on or ends, if the gate's checks do not say it."""
    return (_PANEL_ENDINGS if session.settings.is_panel else _ENDINGS).get(reason, "")


def _message(round: Round, answer: str | None, session: Session) -> str:
    why = ending(round.reason, session)
    if answer is None:
        return f"No agent gave an answer. {why}".rstrip()
    votes, brief = round.tally.leading_votes, answer if len(answer) <= 60 else answer[:59] + "…"
    team = f"{round.tally.team_size} agents"
    if session.settings.is_panel and round.tally.listed < round.tally.team_size:
        team = f"{round.tally.listed} asked"
    clauses = [f"{votes} of {team} answer{'s' * (votes == 1)} {brief}"]
    if round.failed:
        clauses += dict.fromkeys(shortfall(check, session) for check in round.failed)
    else:
        values = {"support": round.support, "confidence": round.state.confidence}
        for name, minimum in minimums(session.settings, round.probability).items():
            clauses.append(f"{name[4:]} {values.get(name[4:], round.probability):.2f} meets {minimum:g}")
    return f"{'; '.join(clauses)}. {why}".rstrip()


def shortfall(check: Check, session: Session) -> str:
    """Return the clause that explains a failed check."""
    if check.check == "min_votes":
        return "the gate needs two votes"
    if check.check == "unasked":
        return "the members that have not answered could change that"
    if check.check == "guessed":
        return (
            "each of those votes is a guess, read from longer text or from a reply that was cut off (ask for "
            '"The answer is …" as a last line, or set `answer_options`, `answer_pattern` or `answer_kind: json`)'
        )
    if check.check == "uncertified" and session.calibration:
        return "the certificate does not cover this session"
    if check.check == "tie":
        return f"{check.value} answers are tied"
    if not isinstance(check.value, float) or check.minimum is None:
        lacks_certificate = session.settings.target_error is not None and session.calibration is None
        return "no certificate is in force" if lacks_certificate else "there is no probability to check"
    digits = 2 if round(check.value, 2) < check.minimum else 6
    return f"{check.check[4:]} {check.value:.{digits}f} is below {check.minimum:g}"
