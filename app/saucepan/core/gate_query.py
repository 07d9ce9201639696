"""Putting the gate to a session's latest round, with the caller's own minimums or answer."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from saucepan.core.gate import failures
from saucepan.core.records import Answer, Session
from saucepan.core.session import scores_at
from saucepan.core.settings import check
from saucepan.core.views import GateVerdict, warning_view
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import Check


def query_gate(
    session: Session, minimums: Mapping[str, Any], answer: Answer | None, aliases: dict[str, str]
) -> GateVerdict:
    """`minimums` replace the session's, name by name; `answer` fails unless it is the leader."""
    settings = replace(session.settings, **minimums)
    check(settings, calibrated=session.calibration is not None, at="")
    number, latest = len(session.rounds), session.rounds[-1]
    leader = latest.tally.leader
    failed = failures(scores_at(session, number), latest.probability, settings)
    if answer is not None and aliases.get(answer.key, answer.key) != leader:
        failed += (Check("answer", answer.shown, None),)

    warnings = [warning for warning in latest.warnings if warning.code == "uncalibrated"]
    certificate = session.calibration.certificate if session.calibration else None
    if certificate and (name := certificate.first_override(settings)):
        warnings.append(RoundWarning("uncertified", None, name))
    return GateVerdict(
        session=session.id,
        round=number,
        passed=not failed,
        failed=failed,
        answer=session.shown(leader),
        confidence=latest.state.confidence,
        support=latest.support,
        probability=latest.probability,
        warnings=tuple(map(warning_view, warnings)),
    )
