"""The record of one audited session, for certifying and watching.

It is stored apart from its session and outlives it, so it holds no text of a question, an answer or a label.
"""

import itertools
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from saucepan.core import panels
from saucepan.core.advice import plan_progress
from saucepan.core.digests import digest, is_for_fitting, option_id, option_ids
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.promise.setups import Setup, setup_of
from saucepan.core.records import Agent, Comparison, Session
from saucepan.core.settings import CERTIFIED_SETTINGS, Settings

RECORDED_SETTINGS = (*CERTIFIED_SETTINGS, "team_size", "segment")

_DEFAULTS = Settings()


class Audit(Struct, frozen=True, array_like=True, gc=False):
    """An audited session. Its id, group and votes are opaque. It is stored by position: add a field only at the end."""

    id: str
    profile: str
    created_at: datetime
    # After this, the session can get no label.
    expires_at: datetime
    setup: Setup
    group: str
    finished: bool = False
    # The digest of the certified calibration that it began with.
    certificate: str | None = None
    # That calibration fitted the session.
    calibrated: bool = False
    # The vote that the certificate accepts, and the one that led at the end.
    accepted: str | None = None
    leader: str | None = None
    # The votes that a person or a rule found right (True), and those that their label leaves open (None).
    label: Comparison | None = None
    # Those of RECORDED_SETTINGS that are not at their defaults, as JSON values.
    settings: dict[str, Any] = {}
    rounds: tuple[tuple[Agent, ...], ...] = ()

    @property
    def key(self) -> str:
        """The key in a store. It sorts by age, and differs from that of a later session with the same id."""
        return f"{self.created_at:%Y%m%d%H%M%S%f}{self.id}"

    @property
    def counts(self) -> bool:
        """Whether it is one of the labels that a checkpoint waits for."""
        return self.finished and self.label is not None

    def is_right(self, vote: str | None) -> bool:
        """Return whether the vote is known to be right."""
        return bool(self.label and vote and self.label.get(vote))


class AuditPage(Struct, frozen=True):
    """Audits in the order in which they last changed. `next` resumes after them."""

    audits: list[Audit]
    next: str


class AuditExport(Struct, frozen=True):
    """Some of a profile's audits, as `saucepan calibrate` reads them. `next` is null after the last."""

    audits: list[Any]
    next: str | None


def audit_of(session: Session) -> Audit | None:
    """Return None unless the session is part of its profile's random sample, and has a round."""
    if not session.audited or session.own_audit_rate or not session.rounds:
        return None
    settings, calibration, ids = session.settings, session.calibration, _vote_ids(session)
    label: Comparison | None = None
    if session.outcome and has_trusted_outcome(session):
        label = {id: right for vote, id in ids.items() if (right := session.outcome.is_right(vote)) is not False}
    as_cast = session.as_voter if settings.is_panel else lambda agent: agent
    return Audit(
        digest(session.id),
        settings.profile,
        session.created_at,
        session.expires_at,
        setup_of(session),
        _opaque_group(session.id if settings.group is None else settings.group),
        finished=session.ran_in_full,
        certificate=digest(calibration) if calibration and calibration.certificate else None,
        calibrated=any(round.probability is not None for round in session.rounds),
        accepted=ids.get(_accepted(session) or ""),
        leader=ids.get(session.rounds[-1].tally.leader or ""),
        label=label,
        settings=_recorded_settings(settings),
        rounds=tuple(tuple(_without_text(as_cast(agent), ids) for agent in round.agents) for round in session.rounds),
    )


def audit_of_deleted(session: Session, now: datetime) -> Audit | None:
    """Return the audit of a session that is being deleted. It keeps any label, and can get no other."""
    return audit_of(replace(session, expires_at=now))


def _accepted(session: Session) -> str | None:
    """Return the vote that the certificate accepted, or would have accepted had the session not been audited."""
    decided = session.rounds[session.decided_round - 1] if session.decided_round else None
    if decided and decided.certified:
        return decided.tally.leader if session.decided_action == "stop" else None
    # An audit asks everyone, so a member with a new model can put it outside a plan that goes on accepting the
    # sessions which never ask that member. Those must still be watched.
    if plan := session.calibration and session.calibration.plan:
        members = panels.members(session, len(session.rounds))
        for asked in map(plan.asked_by, range(len(plan.steps))):
            progress = plan_progress(session, [agent for agent in members if agent.name in asked], [])
            if progress and progress.accepts:
                return progress.leader
    return None


def _vote_ids(session: Session) -> dict[str, str]:
    """Name each vote. An option has one name in all sessions, so that a calibration can learn how often it is right."""
    has_options = session.settings.answer_kind == "choice" or session.settings.answer_options
    return {vote: option_id(vote) if has_options else str(number) for number, vote in enumerate(session.votes)}


def _opaque_group(group: str) -> str:
    """Return a hash of the group that falls in the same part of a sample as the group itself."""
    hashes = (digest([attempt, group]) for attempt in itertools.count())
    return next(each for each in hashes if is_for_fitting(each) == is_for_fitting(group))


def _recorded_settings(settings: Settings) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in RECORDED_SETTINGS}
    values["answer_options"] = option_ids(settings.answer_options)
    return {name: msgspec.to_builtins(value) for name, value in values.items() if value != getattr(_DEFAULTS, name)}


def _without_text(agent: Agent, ids: dict[str, str]) -> Agent:
    return Agent(
        agent.name,
        ids.get(agent.answer or ""),
        agent.entropy,
        agent.entropy_source,
        model=agent.model,
        error=agent.error if agent.error in (None, panels.NO_REPLY) else "failed",
        found_by=agent.found_by,
        answer_logprob=agent.answer_logprob,
        signals=agent.signals,
        output_tokens=agent.output_tokens,
        cost=agent.cost,
    )
