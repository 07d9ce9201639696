import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from saucepan import (
    Client,
    Invalid,
    Unavailable,
)
from saucepan.client import events
from tests.harness.processes import wait_for
from tests.harness.service import votes


def at_the_end(client):
    """Return the feed, read to its end."""
    feed = client.events()
    list(feed)
    return feed


def test_a_reader_resumes_after_any_event_with_none_missed_or_repeated(plain, connect, monkeypatch):
    client = connect(plain.url)
    cursor = at_the_end(client).cursor
    monkeypatch.setattr(events, "PAGE_SIZE", 3)
    ids = [plain.debate("AAA") for _ in range(7)]
    for stop in range(8):
        first = client.events(cursor)
        seen = [event.session for event in itertools.islice(first, stop)]
        second = client.events(first.cursor)
        assert seen + [event.session for event in second] == ids
        assert "~" not in second.cursor and list(client.events(second.cursor)) == []


def test_a_feed_that_has_ended_goes_on_with_new_events(plain, client):
    feed = at_the_end(client)
    (session := client.session(metadata={"ticket": 7})).add_round(votes(*"AB"), final=True)
    (decided,) = feed
    assert (decided.type, decided.data["action"], decided.data["metadata"]) == (
        "session.decided",
        "escalate",
        {"ticket": 7},
    )
    session.set_outcome("A")
    session.delete()
    assert [event.type for event in feed] == ["session.labelled", "session.deleted"]


def test_following_waits_for_events_and_outlasts_an_outage(plain, client, nginx, caplog):
    with Client(nginx.url, timeout=1) as following, ThreadPoolExecutor() as pool:
        feed = following.events(at_the_end(client).cursor, follow=True)
        with nginx.answering(502):
            event = pool.submit(next, feed)
            try:
                wait_for(lambda: "will be read again" in caplog.text, "the reader to meet the outage")
            finally:
                id = plain.debate("AAA")
        assert event.result(60).session == id


def test_without_following_an_outage_and_a_bad_cursor_raise(client, silent):
    with pytest.raises(Invalid, match="cursor"):
        next(client.events("nonsense"))
    with pytest.raises(Unavailable):
        next(Client(silent, timeout=0.1).events())
