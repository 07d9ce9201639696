"""What a profile does with new sessions now."""

from dataclasses import dataclass
from typing import Literal

from saucepan.certify.promises import has_promise
from saucepan.core.profiles import Profile
from saucepan.core.promise.views import PromiseView
from saucepan.core.report.views import Report
from saucepan.core.settings import Settings, merge
from saucepan.service.sessions import Sessions
from saucepan.store import Query

OVERVIEW_PROFILES = 8


@dataclass(frozen=True)
class ProfileStatus:
    """A profile's latest version with its promise. `to_label` counts the waiting sessions whose labels count."""

    profile: Profile
    promise: PromiseView
    to_label: int = 0
    # The report for the last seven days.
    week: Report | None = None

    @property
    def settings(self) -> Settings:
        return merge(self.profile)

    @property
    def recent_sessions(self) -> int:
        return (self.week and self.week.sessions) or 0

    @property
    def misfit(self) -> str | None:
        """Why the profile's calibration does not fit its own settings, if it does not."""
        calibration = self.profile.calibration
        return calibration.fitted_on.changed_setting(self.settings) if calibration else None

    @property
    def accepts(self) -> Literal["certified", "uncertified", "nothing"]:
        """Which answers a new session can have accepted."""
        if self.promise.state in ("holding", "unwatched") and not self.misfit:
            return "certified"
        lacks_calibration = self.promise.state != "none" or (self.misfit and self.settings.min_probability is not None)
        return "nothing" if lacks_calibration and self.settings.uncalibrated != "skip" else "uncertified"


async def profile_status(sessions: Sessions, tenant: str, profile: Profile) -> ProfileStatus:
    name = profile.name or ""
    promise = await sessions.promises.view(tenant, name)
    waiting = Query(review=True, profile=name, label_counts=True, since=promise.since)
    week = await sessions.reports.report(tenant, name, since=None, until=None, segment=None)
    return ProfileStatus(profile, promise, await sessions.count(tenant, waiting), week)


async def overview(sessions: Sessions, tenant: str, profiles: list[Profile]) -> list[ProfileStatus]:
    """Return the status of a few profiles, the busiest first. Of many, those with a promise are chosen."""
    chosen = sorted(profiles, key=has_promise, reverse=True)[:OVERVIEW_PROFILES]
    statuses = [await profile_status(sessions, tenant, profile) for profile in chosen]
    # The built-in profile is left out while nobody uses it.
    in_use = [each for each in statuses if each.profile.version or each.recent_sessions]
    return sorted(in_use, key=lambda each: each.recent_sessions, reverse=True)
