"""A profile's report, and the limit on its segments."""

from datetime import UTC, date, datetime, timedelta

from msgspec import Struct

from saucepan.core.limits import MAX_REPORT_DAYS, MAX_SEGMENTS
from saucepan.core.records import Session
from saucepan.core.report.counters import NO_SEGMENT, OTHER_SEGMENTS, SEGMENT_PREFIX
from saucepan.core.report.views import Report, days_between, report_view
from saucepan.errors import invalid
from saucepan.service.profiles import Profiles
from saucepan.store import Store
from saucepan.store.updates import StateKey

DEFAULT_DAYS = 7


class _Segments(Struct, frozen=True):
    """The segments that have counters of their own in a month, which is written as 2026-12."""

    month: str = ""
    names: frozenset[str] = frozenset()

    def with_segment(self, month: str, name: str) -> "_Segments":
        """Return these with one more, if there is room. A later month starts again."""
        if month > self.month:
            return _Segments(month, frozenset({name}))
        if name in self.names or len(self.names) >= MAX_SEGMENTS:
            return self
        return _Segments(self.month, self.names | {name})


class Reports:
    def __init__(self, store: Store, profiles: Profiles) -> None:
        self._store = store
        self._profiles = profiles
        # Segments are only added during a month, so a copy is good for any that it has, and for all once it is full.
        self._segments: dict[tuple[str, str], _Segments] = {}

    async def counter_row(self, tenant: str, session: Session) -> str:
        """Return the row of its profile's counters that a new session adds to."""
        profile, segment = session.settings.profile, session.settings.segment
        if segment is None:
            return NO_SEGMENT
        month, known = f"{session.created_at:%Y-%m}", self._segments.get((tenant, profile), _Segments())
        if known.with_segment(month, segment) is not known:

            async def add(stored: _Segments) -> _Segments:
                return stored.with_segment(month, segment)

            key = StateKey(self._store, tenant, f"segments/{profile}", _Segments, _Segments())
            known = self._segments[tenant, profile] = await key.update(add)
        return SEGMENT_PREFIX + segment if segment in known.names else OTHER_SEGMENTS

    async def report(
        self, tenant: str, profile: str, since: date | None, until: date | None, segment: str | None
    ) -> Report:
        """Return the report from `since` to `until`, both included. Days that have not begun are left out."""
        await self._profiles.get(tenant, profile)
        now = datetime.now(UTC)
        until = min(until or now.date(), now.date())
        since = since or date.fromordinal(max(until.toordinal() - DEFAULT_DAYS + 1, 1))
        if since > until:
            raise invalid("since", f"is after the period's last day, {until}")
        counted_since = await self._store.counted_since() or now
        first = max(since, counted_since.date())
        if until - first >= timedelta(MAX_REPORT_DAYS):
            raise invalid("since", f"gives a period of over {MAX_REPORT_DAYS} days; ask for it in parts")
        rows = [row for day in days_between(first, until) for row in await self._store.counters(tenant, profile, day)]
        return report_view(profile, since, until, segment, rows, counted_since)
