"""The verdict that a client computes when the service is unavailable."""

from datetime import UTC, datetime

from msgspec.structs import replace

from saucepan.client.outbox import Outbox
from saucepan.client.rounds import BufferedRound
from saucepan.client.settings import KnownSettings
from saucepan.core import panels
from saucepan.core.records import Session
from saucepan.core.session import new_session
from saucepan.core.settings import SessionOptions
from saucepan.core.views import verdict, warning_view
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Invalid
from saucepan.steps import apply_round, check_available
from saucepan.verdict import Check, Decision, Gate, Verdict


def local_verdict(outbox: Outbox, options: SessionOptions, number: int, new: BufferedRound) -> Verdict:
    """Return the verdict of round `number`, which is `new`. The outbox may hold that round already.

    The settings are guessed from `options` if the service never confirmed them.
    """
    known = outbox.known or outbox.profiles.guess(options)
    settings, rounds, from_service, now = known.settings, outbox.rounds, outbox.last_verdict, datetime.now(UTC)
    earlier = [rounds[each] for each in range(1, number) if each in rounds]
    if outbox.known is None:
        why_unchecked: str | None = "its profile could not be fetched"
    elif len(earlier) < number - 1:
        why_unchecked = "this process has not seen its earlier rounds"
    elif not all(round.exact for round in earlier):
        why_unchecked = "this process has only the beginnings of its earlier answers"
    else:
        why_unchecked = _why_settings_cannot_be_applied(known, from_service)

    # These replacements only let the numbers be computed. Wherever they change anything, the verdict is unchecked.
    if known.calibration is None and (why_unchecked or settings.target_error is None):
        settings = replace(settings, min_probability=None)
    session = new_session(outbox.id, replace(settings, matcher="words"), known.calibration, now)
    for position, round in enumerate([*earlier, rounds.get(number, new)], 1):
        session = apply_round(session, position, round.parse(known.reading), final=round.final, now=now).session
    if number in rounds:
        apply_round(session, len(session.rounds), new.parse(known.reading), final=new.final, now=now)
    if not why_unchecked and from_service and not _reproduces(session, from_service):
        why_unchecked = "this client does not get the service's result for an earlier round"

    local = verdict(session)
    if why_unchecked:
        last = new.final or number >= settings.max_rounds
        # Without a panel's earlier steps, it is not known who is left.
        ask = _rest_of_panel(session, ended=last or len(earlier) < number - 1)
        local = replace(_unchecked(local, number, last=last or ask == ()), ask=ask)
    detail = (
        f"the session's gate could not be checked, as {why_unchecked}"
        if why_unchecked
        else "it is what the service would say"
    )
    warning = warning_view(RoundWarning("degraded", None, detail))
    return replace(local, degraded=True, warnings=(*local.warnings, warning))


def _why_settings_cannot_be_applied(known: KnownSettings, from_service: Verdict | None) -> str | None:
    """Return why these settings cannot be applied here exactly as the service applies them, if they cannot."""
    settings = known.settings
    if known.unknown:
        return f"this client is too old to know its {' and '.join(sorted(known.unknown))}"
    if settings.answer_kind == "meaning" and settings.matcher == "model":
        return "only the service has the model that matches its answers"
    if settings.target_error is not None and (from_service is None or known.calibration):
        return "only the service knows whether its profile's promise holds"
    if settings.min_probability is not None and known.calibration is None and settings.target_error is None:
        return "its calibration is not known"
    try:
        check_available(settings)
    except Invalid:
        return "Math-Verify is not installed here"
    return None


def _reproduces(session: Session, from_service: Verdict) -> bool:
    """Return whether the service's verdict is ours too. It is not if the service knows something that we do not."""
    if from_service.round > len(session.rounds):
        return True
    return _compared_fields(verdict(session, from_service.round)) == _compared_fields(from_service)


def _compared_fields(verdict: Verdict) -> tuple[object, ...]:
    scores = (verdict.confidence, verdict.support, verdict.probability)
    broken = any(warning.code == "promise_broken" for warning in verdict.warnings)
    failed = [check.check for check in verdict.gate.failed]
    return verdict.action, verdict.ask, failed, broken, [None if score is None else round(score, 6) for score in scores]


def _rest_of_panel(session: Session, *, ended: bool) -> tuple[str, ...] | None:
    if session.settings.agents is None:
        return None
    answered = {agent.name for agent in panels.members(session, len(session.rounds))}
    return () if ended else tuple(name for name in session.settings.agents if name not in answered)


def _unchecked(local: Verdict, number: int, *, last: bool) -> Verdict:
    """Never `stop`: the debate runs to its end, which also gives the service time to come back."""
    return replace(
        local,
        round=number,
        action="escalate" if last else "continue",
        done=last,
        reason="out_of_rounds" if last else "undecided",
        message=f"The gate could not be checked without the service.{' No rounds are left.' * last}",
        probability=None,
        evidence=None,
        gate=Gate(False, (*local.gate.failed, Check("unchecked", None, None))),
        decision=Decision(number, "escalate", local.answer) if last else None,
    )
