"""Running an audit's record through the service's own steps again, so that it is fitted on as a logged debate is."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from saucepan.certify.debates import Debate
from saucepan.core.calibration import Calibration, comparable
from saucepan.core.digests import digest, option_ids
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import RECORDED_SETTINGS, Audit
from saucepan.core.records import Agent, Answer, Outcome, ParsedRound
from saucepan.core.settings import Settings, as_options, merge
from saucepan.inputs.debates import ParsedDebate
from saucepan.steps import run_debate


def recorded_settings(audit: Audit, profile: Settings) -> Settings:
    """Return the profile's settings, with those that the audit records as they were in its session."""
    recorded = msgspec.convert(audit.settings, Settings)
    return replace(profile, **{name: getattr(recorded, name) for name in RECORDED_SETTINGS})


def as_debate(audit: Audit, settings: Settings, calibration: Calibration | None = None) -> Debate:
    """Return the audited session as it would have run with these settings, under a certified gate if one is given."""
    gate = calibration.certificate.gate if calibration and calibration.certificate else {"min_probability": None}
    settings = replace(settings, **gate, group=audit.group, always_audit=True, target_error=None, uncalibrated="fail")
    finals = tuple(audit.finished and number == len(audit.rounds) for number, _ in enumerate(audit.rounds, 1))
    parsed = ParsedDebate(audit.key, tuple(map(_as_round, audit.rounds)), finals, None, matched=True)
    session = run_debate(parsed, settings, calibration, audit.created_at)
    if audit.label is not None:
        session = replace(session, outcome=Outcome("", True, True, audit.created_at, votes=audit.label))
    return Debate.of(session, f"audit {audit.id}", audited=True, cut_short=not audit.finished)


def without_sessions(audits: Sequence[Audit], stored: Sequence[Debate], overrides: Profile) -> list[Debate]:
    """Return the audits whose sessions are not among `stored`. Leaving them out would hide the unlabelled ones."""
    ids, newest, debates = {digest(debate.id) for debate in stored}, stored[0].settings, []
    for audit in audits:
        if audit.id not in ids:
            settings = recorded_settings(audit, newest)
            if comparable(settings.answer_options) == comparable(option_ids(newest.answer_options)):
                settings = replace(settings, answer_options=newest.answer_options)
            debates.append(as_debate(audit, merge(as_options(settings), overrides)))
    return debates


def _as_round(agents: tuple[Agent, ...]) -> ParsedRound:
    votes = dict.fromkeys(agent.answer for agent in agents if agent.answer)
    return ParsedRound(agents, tuple(Answer(vote, vote, vote) for vote in votes), entropy_waived=True)
