"""How the answers that one version of a profile accepted have turned out."""

from dataclasses import dataclass

from saucepan.console.candidates import shown_round
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.profiles import Profile
from saucepan.service.sessions import Sessions
from saucepan.store import Query

MOST_COUNTED = 2000


@dataclass
class TrackRecord:
    """Counts of accepted answers that have an outcome."""

    labelled: int = 0
    # Those not known to be right, which includes `unknown`.
    wrong: int = 0
    unknown: int = 0
    # These two are left out of `labelled`: the certificate does not cover the session, or only a model has judged it.
    uncovered: int = 0
    by_models: int = 0
    # There are more than the newest MOST_COUNTED.
    partial: bool = False


async def track_record(sessions: Sessions, tenant: str, profile: Profile) -> TrackRecord:
    query = Query(action="stop", profile=profile.name or None, profile_version=profile.version or 0, labelled=True)
    certified = profile.calibration and profile.calibration.certificate
    record, seen = TrackRecord(), 0
    async for page in sessions.scan(tenant, query):
        if seen >= MOST_COUNTED:
            record.partial = True
            break
        seen += len(page)
        for session in page:
            decided = shown_round(session)
            if not has_trusted_outcome(session):
                record.by_models += 1
            elif certified and not session.certificate(decided):
                record.uncovered += 1
            else:
                right = session.is_right(decided)
                record.labelled += 1
                record.wrong += not right
                record.unknown += right is None
    return record
