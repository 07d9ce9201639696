"""What a released format stored must open whole. The files hold a store's content, and the replies that it gave."""

import contextlib
import json
import sqlite3

import pytest
from msgspec.structs import replace

from saucepan import Unavailable
from saucepan.core.views import verdict
from saucepan.store import codec
from tests.harness.service import Service, votes
from tests.harness.sessions import session
from tests.harness.shared import ROOT

FORMATS = {number: json.loads((ROOT / f"tests/data/format-{number}.json").read_text()) for number in (1, 2)}


def within(old, new):
    """A later release may add fields, reword messages, and widen a promise's interval."""
    if isinstance(old, dict) and "labels_needed" in old:
        (low, high), (new_low, new_high) = old["error"], new["error"]
        old = old | {"error": [min(low, new_low), max(high, new_high)]}
    if isinstance(old, dict):
        return all(name == "message" or within(value, new[name]) for name, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


def assert_opens_whole(service, replies):
    for path, reply in replies.items():
        assert within(reply, service.http.get(path).json()), path
    # Answers that are read today still have the keys of those that were stored.
    again = service.post("text", 1, votes("1250.5", "paris", "a long answer " * 5))
    assert again.headers["Idempotent-Replayed"] == "true"
    assert service.post("open", 2, votes(*"AAA")).json()["action"] == "stop"


def assert_carries_on(service, format):
    if format >= 2:
        again = service.post(
            "json",
            1,
            votes({"verdict": "refund", "amount": 20}, {"amount": 20, "verdict": "REFUND"}, {"verdict": "deny"}),
        )
        assert again.headers["Idempotent-Replayed"] == "true"
        assert service.post("meaning", 2, votes("Paris", "Paris")).json()["votes"] == {"It was signed in Paris.": 2}
        assert service.http.get("/v1/sessions/waiting/rounds/1", params={"wait": 40}).json()["votes"] == {"A": 1}


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_a_sqlite_file_opens_whole(tmp_path, format):
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript("\n".join(FORMATS[format]["sqlite"]["statements"]))
    with Service(tmp_path, f"sqlite:///{tmp_path}/old.db") as service:
        assert_opens_whole(service, FORMATS[format]["sqlite"]["replies"])
        assert_carries_on(service, format)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_a_redis_opens_whole(tmp_path, redis, format):
    redis.client.flushall()
    for name, *arguments in FORMATS[format]["redis"]["commands"]:
        redis.client.execute_command(name, *(each.encode("latin-1") for each in arguments))
    with Service(tmp_path, redis.url) as service:
        assert_opens_whole(service, FORMATS[format]["redis"]["replies"])
        assert_carries_on(service, format)


def test_a_newer_format_is_refused_and_never_misread():
    with pytest.raises(Unavailable, match="newer Saucepan"):
        codec.unpack_session(bytes([codec.FORMAT + 1]) + codec.pack_session(session("q"))[1:])


def test_records_are_compressed_with_the_dictionary_of_format_2():
    saved = session("q", metadata={"text": "long " * 400})
    record = codec.pack_session(saved)
    # A zlib stream names its dictionary by a checksum, after two bytes of header.
    assert (record[9:10], int.from_bytes(record[12:16])) == (b"z", 2056585542)
    assert codec.unpack_session(record).session == saved


def test_a_leader_that_is_not_the_most_common_answer_is_stored_and_shown():
    plain = session("s", "AAB")
    (round,) = plain.rounds
    weighted = replace(plain, rounds=(replace(round, tally=replace(round.tally, leader=round.agents[2].answer)),))
    shown = verdict(codec.unpack_session(codec.pack_session(weighted)).session)
    assert (shown.answer, shown.votes, shown.agreement) == ("B", {"A": 2, "B": 1}, 2 / 3)
    assert shown.message.startswith("1 of 3 agents answers B")


def test_errors_that_an_earlier_release_stored_are_read_without_their_credentials():
    """Release 0.2.0 wrote this record. It has a made-up credential in two agents of a round, and in an open round."""
    record = (ROOT / "tests/data/credentials-format-2.bin").read_bytes()
    stored = codec.unpack_session(record).session
    assert b"planted" in record and "planted" not in repr(stored)
    assert [agent.error for agent in verdict(stored).agents] == [
        None,
        "RuntimeError: Incorrect API key provided: [redacted]",
        "no route to https://[redacted]@proxy.test",
    ]
    assert stored.open_round.agents[0].agent.error == "refused Bearer [redacted]"
