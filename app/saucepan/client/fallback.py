"""The verdict that a client works out when the service does not answer."""

from collections.abc import Mapping
from datetime import UTC, datetime

from msgspec.structs import replace

from saucepan.client.held import HeldRound
from saucepan.core.calibration import Calibration
from saucepan.core.session import new_session
from saucepan.core.settings import Settings
from saucepan.core.views import verdict, warning_view
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Invalid
from saucepan.steps import apply_round, check_available
from saucepan.verdict import Check, Decision, Gate, Verdict


def local_verdict(
    id: str,
    settings: Settings,
    calibration: Calibration | None,
    rounds: Mapping[int, HeldRound],
    number: int,
    new: HeldRound,
    *,
    settings_known: bool,
) -> Verdict:
    """The verdict of round `number`, which is `new`. `rounds` may hold that round already."""
    earlier = [rounds[each] for each in range(1, number) if each in rounds]
    doubt = None
    if not settings_known:
        doubt = "its profile could not be fetched"
    elif len(earlier) < number - 1:
        doubt = "this process has not seen its earlier rounds"
    elif not all(held.exact for held in earlier):
        doubt = "this process has only the beginnings of its earlier answers"
    elif not _can_match(settings):
        doubt = "Math-Verify is not installed here"
    elif settings.min_probability is not None and calibration is None:
        doubt = "its calibration is not known"
    if calibration is None:
        settings = replace(settings, min_probability=None)

    now = datetime.now(UTC)
    session = new_session(id, settings, calibration, now)
    for position, held in enumerate([*earlier, rounds.get(number, new)], 1):
        session = apply_round(session, position, held.read(settings), final=held.final, now=now).session
    if number in rounds:
        apply_round(session, len(session.rounds), new.read(settings), final=new.final, now=now)

    local = verdict(session)
    if doubt:
        local = _unchecked(local, number, last=new.final or number >= settings.max_rounds)
    detail = f"the session's gate could not be checked, as {doubt}" if doubt else "it is what the service would say"
    return replace(
        local, degraded=True, warnings=(*local.warnings, warning_view(RoundWarning("degraded", None, detail)))
    )


def _can_match(settings: Settings) -> bool:
    try:
        check_available(settings)
    except Invalid:
        return False
    return True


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
        gate=Gate(False, (*local.gate.failed, Check("unchecked", None, None))),
        decision=Decision(number, "escalate", local.answer) if last else None,
    )
