"""Applying the gate to a session's latest round, with the caller's own minimums or answer."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from saucepan.core import panels
from saucepan.core.gate import certificate_failures, failures
from saucepan.core.records import Answer, Comparison, Session
from saucepan.core.session import scores_at
from saucepan.core.settings import check
from saucepan.core.views import GateVerdict, warning_view
from saucepan.core.warnings import RoundWarning
from saucepan.verdict import Check


def query_gate(session: Session, minimums: Mapping[str, Any], answer: Answer | None, same: Comparison) -> GateVerdict:
    """`minimums` replace the session's, name by name. `answer` fails unless `same` finds it equal to the leader."""
    settings = replace(session.settings, **minimums)
    check(settings, calibrated=session.calibration is not None, at="")
    number, latest = len(session.rounds), session.rounds[-1]
    leader = latest.tally.leader
    certificate = session.calibration.certificate if session.calibration else None
    override = certificate.first_override(settings) if certificate else None
    certified = latest.certified and not session.promise_broken and override is None
    failed = failures(scores_at(session, number), latest.probability, settings, certified=certified)
    if settings.is_panel and certified:
        # The minimums are the certificate's, and its plan has weighed the votes and applied the step's own bound.
        failed = latest.failed
    elif settings.is_panel and not failed:
        failed = panels.gate_failures(session, settings)
    if uncovered := certificate_failures(settings, latest.probability, certified=certified):
        failed += (*uncovered, Check("promise_withdrawn", None, None)) if session.promise_broken else uncovered
    failed += tuple(_failures_of_the_session(session, session.shown(leader)))
    if answer is not None and not same.get(leader or ""):
        failed += (Check("answer", answer.shown, None),)

    # This warning holds whichever minimums the caller asks for.
    warnings = [warning for warning in latest.warnings if warning.code == "uncalibrated"]
    if session.promise_broken:
        warnings.append(RoundWarning("promise_broken"))
    elif session.calibration is None and settings.target_error is not None:
        warnings.append(RoundWarning("uncertified"))
    if override:
        warnings.append(RoundWarning("uncertified", None, override))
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
        answer_text=latest.answer_text or session.shown(leader),
    )


def _failures_of_the_session(session: Session, answer: str | None) -> Iterator[Check]:
    """Yield the reasons not to accept the leading answer now, whatever its scores."""
    number = len(session.rounds)
    if session.rounds[-1].reason == "min_rounds":
        yield Check("min_rounds", number, session.settings.min_rounds)
    if session.open_round:
        yield Check("open_round", number + 1, None)
    if answer is not None and session.is_right(number) is False:
        yield Check("labelled_wrong", answer, None)
