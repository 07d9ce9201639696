"""A session as its users see it: verdicts, the gate's answer and the session's view."""

from datetime import datetime
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from saucepan.core.gate import minimums
from saucepan.core.policy import ACTIONS
from saucepan.core.records import Round, Session
from saucepan.core.settings import Settings
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import AgentVerdict, Check, Decision, Gate, Reason, Verdict, VerdictWarning


class OutcomeView(Struct, frozen=True, kw_only=True):
    """The outcome as it was put: `gold`, or `answer` with `correct`."""

    gold: str | UnsetType = UNSET
    answer: str | UnsetType = UNSET
    correct: bool | UnsetType = UNSET
    at: datetime


class SessionView(Verdict, frozen=True, kw_only=True):
    """The latest verdict, with the whole of the session."""

    rounds: tuple[Verdict, ...]
    settings: Settings
    audited: bool
    outcome: OutcomeView | None
    created_at: datetime
    expires_at: datetime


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


def warning_view(warning: RoundWarning) -> VerdictWarning:
    return VerdictWarning(warning.code, warning.agent, warning.message)


def verdict(session: Session, number: int | None = None) -> Verdict:
    """The verdict of round `number`, by default the latest."""
    number = number or len(session.rounds)
    round, shown = session.rounds[number - 1], session.shown
    tally, state, action = round.tally, round.state, ACTIONS[round.reason]
    answer, decided, decision = shown(tally.leader), session.decided_round, None
    if decided is not None and decided <= number:
        decision = Decision(decided, session.decided_action, shown(session.rounds[decided - 1].tally.leader))
    agents = [
        AgentVerdict(a.name, shown(a.answer), a.entropy, a.entropy_source, a.tokens, a.mean_logprob, a.model, a.error)
        for a in round.agents
    ]
    return Verdict(
        session=session.id,
        round=number,
        at=round.at,
        answer=answer,
        action=action,
        done=action != "continue",
        reason=round.reason,
        message=_message(round, answer, session.settings),
        confidence=state.confidence,
        support=round.support,
        probability=round.probability,
        gate=Gate(not round.failed, round.failed),
        decision=decision,
        votes={session.spellings[key]: votes for key, votes in tally.votes.items()},
        agreement=tally.agreement,
        entropy=tally.entropy,
        mu=state.mu,
        v=state.v,
        gain=state.gain,
        agents=tuple(agents),
        warnings=tuple(map(warning_view, round.warnings)),
        final=round.final,
    )


def view(session: Session) -> SessionView:
    rounds = tuple(verdict(session, number + 1) for number in range(len(session.rounds)))
    latest: dict[str, Any] = {name: getattr(rounds[-1], name) for name in Verdict.__struct_fields__}
    return SessionView(
        **latest,
        rounds=rounds,
        settings=session.settings,
        audited=session.audited,
        outcome=outcome_view(session),
        created_at=session.created_at,
        expires_at=session.expires_at,
    )


def outcome_view(session: Session) -> OutcomeView | None:
    if (outcome := session.outcome) is None:
        return None
    shown = session.spellings[outcome.answer]
    if outcome.is_gold:
        return OutcomeView(gold=shown, at=outcome.at)
    return OutcomeView(answer=shown, correct=outcome.correct, at=outcome.at)


_ENDINGS: dict[Reason, str] = {
    "min_rounds": " The round is below min_rounds.",
    "audit": " The session is audited, so it runs every round.",
    "out_of_rounds": " No rounds are left.",
    "gate_unreachable": " The debate has settled, and no remaining round could pass the gate.",
}


def _message(round: Round, answer: str | None, settings: Settings) -> str:
    ending = _ENDINGS.get(round.reason, "")
    if answer is None:
        return "No agent gave an answer." + ending
    votes, brief = round.tally.leading_votes, answer if len(answer) <= 60 else answer[:59] + "…"
    clauses = [f"{votes} of {round.tally.team_size} agents answer{'s' * (votes == 1)} {brief}"]
    if round.failed:
        clauses += map(_shortfall, round.failed)
    else:
        values = {"support": round.support, "confidence": round.state.confidence}
        for name, minimum in minimums(settings, round.probability).items():
            clauses.append(f"{name[4:]} {values.get(name[4:], round.probability):.2f} meets {minimum:g}")
    return "; ".join(clauses) + "." + ending


def _shortfall(check: Check) -> str:
    if check.check == "min_votes":
        return "the gate needs two votes"
    if check.check == "tie":
        return f"{check.value} answers are tied"
    if not isinstance(check.value, float) or check.minimum is None:
        return "there is no probability to check"
    digits = 2 if round(check.value, 2) < check.minimum else 6
    return f"{check.check[4:]} {check.value:.{digits}f} is below {check.minimum:g}"
