import json
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from saucepan import Client
from saucepan.client import backlog, spool
from tests.harness.clients import ROUNDS, Watched, numbers, unbroken
from tests.harness.processes import environment
from tests.harness.service import new_id, votes

KILLED = """
import json, os, signal, sys
from saucepan import Client

client = Client(sys.argv[1], timeout=0.1)
for id in sys.argv[3:]:
    session = client.session(id, max_rounds=4)
    assert all(session.add_round(agents).degraded for agents in json.loads(sys.argv[2]))
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def offline(plain):
    """Opens a client that cannot reach the service."""

    def offline(url=plain.url, **options):
        (link := Watched()).down = True
        return Client(url, transport=link, timeout=0.02, **options)

    return offline


def stored(service, id):
    with Client(service.url, spool=None) as client:
        return [*map(numbers, client.session(id).get().rounds)]


def is_stored(service, id):
    return service.http.get(f"/v1/sessions/{id}").is_success


def test_a_killed_process_loses_no_round_and_later_clients_together_store_each_once(plain, nginx, default_spool):
    ids, before = [new_id() for _ in range(6)], plain.metric("saucepan_rounds_total")
    with nginx.answering(502):
        killed = subprocess.run([sys.executable, "-c", KILLED, nginx.url, json.dumps(ROUNDS), *ids], env=environment())
    assert killed.returncode == -signal.SIGKILL
    assert stat.S_IMODE(default_spool.stat().st_mode) == 0o700
    assert [stat.S_IMODE(file.stat().st_mode) for file in default_spool.iterdir()] == [0o600] * len(ids)
    with ThreadPoolExecutor() as pool:
        list(pool.map(Client.close, [Client(nginx.url, timeout=30) for _ in range(3)]))
    assert [stored(plain, id) for id in ids] == [unbroken(max_rounds=4)] * len(ids)
    assert plain.metric("saucepan_rounds_total") - before == len(ids) * len(ROUNDS)
    assert not any(default_spool.iterdir())


def test_a_later_clients_rounds_send_the_spool_a_few_sessions_at_a_time(plain, offline, connect):
    with offline() as earlier:
        ids = [earlier.session().add_round(ROUNDS[0]).session for _ in range(7)]
    later = connect(plain.url)
    for sent in (5, 7):
        later.session().add_round(ROUNDS[0])
        assert [id for id in ids if is_stored(plain, id)] == ids[:sent]


def test_only_a_client_with_the_same_url_and_key_sends_a_session(plain, offline, default_spool):
    id = offline(api_key="planted-key").session().add_round(ROUNDS[0]).session
    for url, key in (
        (plain.url, None),
        (plain.url, "other"),
        (plain.url.replace("127.0.0.1", "localhost"), "planted-key"),
    ):
        with Client(url, api_key=key) as other:
            assert other.undelivered() == []
    assert all("planted" not in file.name + file.read_text() for file in default_spool.iterdir())
    with Client(f"{plain.url}/", api_key="planted-key", timeout=30) as later:
        assert [line["id"] for line in later.undelivered()] == [id] and not is_stored(plain, id)
        assert later.flush() == 0 and is_stored(plain, id)


def test_rounds_that_several_processes_judged_are_one_session(plain, offline):
    id = new_id()
    offline().session(id, max_rounds=4).add_round(ROUNDS[0])
    offline().session(id).add_round(ROUNDS[1], round=2)
    with Client(plain.url, timeout=30) as later:
        assert not later.session(id, max_rounds=4).add_round(ROUNDS[2], round=3).degraded
        assert later.undelivered() == []
    assert stored(plain, id) == unbroken(max_rounds=4)


def test_two_debates_under_one_id_are_never_mixed(plain, offline):
    first, refused = offline().session(id := new_id()), []
    first.add_round(ROUNDS[0])
    second = offline().session(id)
    second.add_round(votes(*"CCD"))
    second.add_round(votes(*"CCC"))
    Client(plain.url, timeout=30, on_undelivered=refused.append).close()
    assert stored(plain, id) == unbroken()[:1] and [len(line["rounds"]) for line in refused] == [2]


def test_a_later_client_reads_a_spooled_session_only_after_sending_it(plain, offline, client):
    client.session(id := new_id()).add_round(votes(*"AAA"))
    offline().session(id).add_round(votes(*"ABC"), round=2)
    gate = client.session(id).gate()
    assert (gate.round, gate.passed) == (2, False)


def test_a_deleted_session_does_not_come_back_from_the_spool(plain, offline, client):
    client.session(id := new_id()).add_round(ROUNDS[0])
    offline().session(id).add_round(ROUNDS[0], round=1)
    with Client(plain.url) as other:
        assert len(other.undelivered()) == 1
        client.session(id).delete()
    assert not is_stored(plain, id)


def test_text_that_was_to_stay_on_the_machine_does_so_whoever_sends_it(plain, offline):
    id = offline().session().add_round(["Ada owes us money. The answer is B."]).session
    Client(plain.url, reduce=False, timeout=30, transport=(link := Watched())).close()
    assert is_stored(plain, id) and all(b"Ada" not in request.content for request in link.requests)


def test_the_spool_can_be_named_or_turned_off(plain, offline, tmp_path, default_spool):
    offline(spool=None).session().add_round(ROUNDS[0])
    id = offline(spool=str(tmp_path / "new/folder")).session().add_round(ROUNDS[0]).session
    assert not default_spool.exists()
    Client(plain.url, spool=tmp_path / "new/folder", timeout=30).close()
    assert is_stored(plain, id)


def test_a_spool_that_cannot_be_written_fails_no_round_and_warns_once(plain, tmp_path, caplog):
    (tmp_path / "file").touch()
    with Client(plain.url, transport=(link := Watched()), timeout=0.02, spool=tmp_path / "file/spool") as client:
        link.down = True
        ids = [client.session().add_round(ROUNDS[0]).session for _ in range(2)]
        link.down, client._state.endpoint.timeout = False, 30
    assert all(is_stored(plain, id) for id in ids) and caplog.text.count("spool cannot be written") == 1


@pytest.mark.parametrize("bound", ["MAX_FILES", "MAX_BYTES"])
def test_a_full_spool_drops_its_oldest_sessions_and_nothing_else(offline, tmp_path, monkeypatch, caplog, bound):
    client = offline(spool=tmp_path)
    client.session("a").add_round(ROUNDS[0])
    (file,) = tmp_path.iterdir()
    monkeypatch.setattr(spool, bound, 2 if bound == "MAX_FILES" else 2 * file.stat().st_size)
    (tmp_path / "0-mine.json").touch()
    for id in "bc":
        client.session(id).add_round(ROUNDS[0])
    assert [line["id"] for line in offline(spool=tmp_path).undelivered()] == ["b", "c"]
    assert (tmp_path / "0-mine.json").exists() and "is full" in caplog.text


def test_what_memory_cannot_hold_is_sent_from_the_spool(plain, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_SESSIONS", 1)
    monkeypatch.setattr(backlog, "SESSIONS_PER_LOAD", 1)
    with Client(plain.url, transport=(link := Watched()), timeout=0.02) as client:
        link.down = True
        ids = [client.session().add_round(ROUNDS[0]).session for _ in range(4)]
        assert client.flush() == 4
        link.down, client._state.endpoint.timeout = False, 30
        assert client.flush() == 0 and all(is_stored(plain, id) for id in ids)


def test_a_damaged_file_is_left_alone_and_holds_up_no_other(plain, offline, default_spool):
    ids = [offline().session().add_round(ROUNDS[0]).session for _ in range(2)]
    (damaged := min(default_spool.iterdir())).write_bytes(b'{"id": "\xff')
    Client(plain.url, timeout=30).close()
    assert [is_stored(plain, id) for id in ids] == [False, True] and damaged.exists()


@pytest.mark.parametrize("gap_seconds", [3600, 0])
def test_a_round_waits_a_while_for_earlier_ones_in_another_machines_spool(
    plain, offline, tmp_path, monkeypatch, gap_seconds
):
    monkeypatch.setattr(backlog, "GAP_SECONDS", gap_seconds)
    first, second, id = tmp_path / "first", tmp_path / "second", new_id()
    offline(spool=first).session(id).add_round(ROUNDS[0])
    offline(spool=second).session(id).add_round(ROUNDS[1], round=2)
    for folder in (second, first, second):
        Client(plain.url, spool=folder, timeout=30).close()
    assert stored(plain, id) == unbroken()[: 2 if gap_seconds else 1]
    assert not any(second.iterdir())


def test_what_a_killed_writer_left_half_written_is_removed(plain, offline, default_spool, monkeypatch):
    offline().session().add_round(ROUNDS[0])
    (file,) = default_spool.iterdir()
    partial = file.rename(file.with_suffix(".part"))
    Client(plain.url).close()
    assert partial.exists()
    monkeypatch.setattr(spool, "WRITE_SECONDS", 0)
    Client(plain.url).close()
    assert not partial.exists()
