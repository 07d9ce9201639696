"""Sessions and feed entries built without a service, to put straight into a store."""

from datetime import UTC, datetime

from saucepan import Profile, steps
from saucepan.core.feed import FeedEntry
from saucepan.core.open_rounds import pending_agent
from saucepan.core.session import new_session
from saucepan.core.settings import ReadingOptions, Retention, Settings
from saucepan.inputs.python_objects import agent_inputs
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import UnparsedOutcome
from saucepan.store.base import NewProfile, Query, StateWrite
from tests.harness.service import new_id, votes


def now():
    return datetime.now(UTC)


def kept_for(seconds):
    return Retention(days=seconds / 86400)


def _parsed(answers):
    return read_round(agent_inputs(votes(*answers)), ReadingOptions("auto"))


def with_round(session, answers):
    """Return the session after one more round, such as "AAB"."""
    return steps.apply_round(session, len(session.rounds) + 1, _parsed(answers), final=False, now=now()).session


def with_open_round(session):
    """Return the session after the first of three agents has posted its next round."""
    pending = pending_agent(_parsed("A"), final=False)
    return steps.apply_agent(session, len(session.rounds) + 1, pending, 3, now=now()).session


def with_outcome(session, source="person"):
    return steps.apply_outcome(session, UnparsedOutcome("A", True, True, source=source), now=now()).session


def empty_session(id, **settings):
    return new_session(id, Settings(**settings), None, now())


def session(id, answers="AAB", **settings):
    return with_round(empty_session(id, **settings), answers)


def event(id, round=1):
    return FeedEntry("session.decided", now(), id, "default", now(), round, "stop")


async def listed_ids(store, tenant, limit=500, **query):
    """Return the ids on all of a query's pages."""
    ids, cursor = [], None
    while True:
        page = await store.page(tenant, Query(**query), cursor, limit)
        assert len(page.sessions) <= limit
        ids += [each.id for each in page.sessions]
        if (cursor := page.next) is None:
            return ids


async def feed(store, tenant, cursor=None, limit=500):
    """Return all of the events past a cursor, and the cursor that follows them."""
    events = []
    while True:
        page = await store.events(tenant, cursor, limit)
        events, cursor = events + page.events, page.next
        if len(page.events) < limit:
            return events, cursor


async def put_profile(store, tenant, name, version=1, **settings):
    new = NewProfile(name, version, Profile(**settings))
    return await store.put_state(tenant, new_id(), StateWrite(b"1", profile=new), None)
