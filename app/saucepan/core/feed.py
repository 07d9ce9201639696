"""The event feed: what is stored of each event, and what its readers get.

A stored entry only refers to its session, and `data` is filled in from that session when the entry is read. So an
event costs few bytes, and the answers and metadata of a session that was deleted or has expired are gone from the feed.
"""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, to_builtins

from saucepan.core.events import Change, Decided, Deleted, Labelled
from saucepan.core.records import Session
from saucepan.core.views import outcome_view, verdict
from saucepan.verdict import Action

EventType = Literal["session.decided", "session.labelled", "session.deleted", "promise.changed"]


class FeedEntry(Struct, frozen=True, array_like=True, omit_defaults=True):
    """An event as it is stored, encoded by position. `at` of a `session.labelled` entry is that of its outcome."""

    type: EventType
    at: datetime
    session: str | None
    profile: str
    # Tells the session from a later one with the same id.
    created_at: datetime | None = None
    round: int | None = None
    # The session's decision, if it has one.
    action: Action | None = None
    withdrawn: bool = False
    # Only `promise.changed` has its data stored.
    data: dict[str, Any] | None = None


class FeedEvent(Struct, frozen=True):
    """An event. `data` has `redacted: true`, and no answers or metadata, once its session is no longer stored."""

    id: str
    type: str
    at: datetime
    session: str | None
    profile: str
    data: dict[str, Any] | None


class EventPage(Struct, frozen=True):
    """Events, oldest first. Pass `next` as `cursor` to resume with nothing missed or repeated."""

    events: tuple[FeedEvent, ...]
    next: str


def feed_entries(change: Change, now: datetime) -> list[FeedEntry]:
    """Return the entries to store in the same atomic step as `change`."""
    session, entries = change.session, []
    about = (session.id, session.settings.profile, session.created_at)
    action = session.decided_action if session.decided_round else None
    for event in change.events:
        match event:
            case Decided(round):
                entries.append(FeedEntry("session.decided", session.rounds[round - 1].at, *about, round, action))
            case Labelled(outcome):
                at = outcome.at if outcome else now
                entries.append(FeedEntry("session.labelled", at, *about, None, action, withdrawn=outcome is None))
            case Deleted():
                entries.append(FeedEntry("session.deleted", now, *about, None, action))
    return entries


def feed_event(id: str, entry: FeedEntry, session: Session | None) -> FeedEvent:
    """Return an entry as its readers get it. `session` is what is stored under the entry's session id now."""
    if session and session.created_at != entry.created_at:
        session = None
    return FeedEvent(id, entry.type, entry.at, entry.session, entry.profile, _data(entry, session))


def _data(entry: FeedEntry, session: Session | None) -> dict[str, Any] | None:
    data: dict[str, Any] | None = entry.data
    if entry.type == "session.decided":
        data = {"session": entry.session, "round": entry.round, "action": entry.action, "redacted": True}
        if session:
            data = to_builtins(verdict(session, entry.round)) | {"metadata": session.settings.metadata}
    elif entry.type == "session.labelled" and not entry.withdrawn:
        outcome = next((each for each in session.outcomes if each.at == entry.at), None) if session else None
        data = to_builtins(outcome_view(outcome)) if outcome else {"redacted": True}
    return data
