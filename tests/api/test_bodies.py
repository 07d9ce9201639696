import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from saucepan import Tracker
from tests.harness import bodies
from tests.harness.service import Service, new_id, votes
from tests.harness.uploads import begin_upload, status

MIB = 2**20
SMALL = json.dumps({"round": 1, "agents": votes(*"AAA")}).encode()


@pytest.mark.slow
def test_a_large_round_reads_as_in_process_with_its_profiles_settings(plain):
    plain.http.put("/v1/profiles/five", json={"top_k": 5})
    responses = bodies.responses(200)
    body = json.dumps({"round": 1, "settings": {"profile": "five"}, "agents": [{"response": r} for r in responses]})
    expected, id = Tracker(top_k=5).add_round(responses).entropy, new_id()
    assert len(body) > MIB / 2
    assert plain.post_bytes(id, body).json()["entropy"] == expected
    assert plain.post_bytes(id, gzip.compress(body.encode()), Content_Encoding="gzip").json()["entropy"] == expected
    assert plain.post_bytes(id, body.replace('"round": 1', '"round": 3')).json()["code"] == "round_gap"
    assert plain.post_bytes(id, body.replace('"agents"', '"agnets"')).json()["pointer"] == "/agnets"
    with ThreadPoolExecutor(6) as pool:
        assert {r.json()["entropy"] for r in pool.map(lambda _: plain.post_bytes(new_id(), body), range(12))} == {
            expected
        }


def test_a_body_saved_on_windows_is_read(plain):
    assert plain.post_bytes(new_id(), b"\xef\xbb\xbf" + SMALL.replace(b", ", b",\r\n")).status_code == 200


@pytest.mark.parametrize(
    ("body", "encoding", "code"),
    [
        (b"", "identity", "malformed_json"),
        (SMALL[:-1], "identity", "malformed_json"),
        (SMALL.replace(b'"A"', b'"\xff"'), "identity", "invalid"),
        (
            b'{"round":1,"agents":[{"response":{"x":' + b"[" * 200_000 + b"]" * 200_000 + b"}}]}",
            "identity",
            "malformed_json",
        ),
        (b'{"round":' + b"1" * MIB + b',"agents":[{}]}', "identity", "invalid"),
        (SMALL, "gzip", "malformed_gzip"),
        (gzip.compress(SMALL)[:-4], "gzip", "malformed_gzip"),
        (SMALL, "br", "unsupported_media_type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_body_is_refused(plain, body, encoding, code):
    assert plain.post_bytes(new_id(), body, Content_Encoding=encoding).json()["code"] == code


def test_the_size_limit_holds_before_and_while_the_body_comes(plain):
    assert status(begin_upload(plain, 128 * MIB + 1)) == 413
    bomb = plain.post_bytes(new_id(), gzip.compress(b" " * (200 * MIB), 1), Content_Encoding="gzip")
    assert bomb.status_code == 413 and "128 MiB" in bomb.json()["detail"]
    assert plain.post_bytes(new_id(), (b" " * MIB for _ in range(129))).status_code == 413


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agents", "millions"),
    [(b"[%b]", 20), (b'[{"response":{"choices":[%b]}}]', 1), (b'[{"response":[%b]}]', 3)],
    ids=["agents", "choices", "chunks"],
)
def test_a_body_of_millions_of_empty_values_is_refused_and_the_next_is_read(plain, agents, millions):
    body = b'{"round":1,"agents":%b}' % (agents % (b"{}," * (millions * MIB) + b"{}"))
    assert plain.post_bytes(new_id(), body).status_code in (413, 422)
    assert plain.post_bytes(new_id(), SMALL + b" " * MIB).status_code == 200


@pytest.mark.parametrize("padding", [0, MIB])
def test_deep_metadata_is_named_in_a_body_of_any_size(plain, padding):
    body = b'{"round":1,"agents":[{}],"settings":{"metadata":{"a":%b}}}' % (b"[" * 600 + b"]" * 600)
    assert plain.post_bytes(new_id(), body + b" " * padding).json()["pointer"] == "/settings/metadata"


@pytest.mark.slow
def test_large_bodies_queue_then_get_a_503_and_a_slow_one_gives_way(tmp_path):
    with Service(tmp_path, None, "--body-budget-mib", 128, "--queue-seconds", 0.2, "--body-seconds", 3) as service:
        slow, large = begin_upload(service, 128 * MIB), SMALL + b" " * MIB
        service.http.get("/healthz")
        busy = service.post_bytes(new_id(), large)
        assert (busy.status_code, busy.headers["retry-after"], busy.json()["code"]) == (503, "1", "busy")
        assert service.post_bytes(new_id(), SMALL).status_code == 200
        assert status(slow) == 408
        assert service.post_bytes(new_id(), large).status_code == 200


def test_a_key_is_checked_before_any_of_the_body(tmp_path):
    with Service(tmp_path, SAUCEPAN_API_KEYS="a:write:k") as service:
        assert status(begin_upload(service, 200 * MIB)) == 401


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_requests_in_flight(tmp_path, workers):
    with Service(tmp_path, None, "--workers", workers) as service:
        body = SMALL + b" " * MIB
        connection = begin_upload(service, len(body), body[:-1])
        service.http.get("/readyz")
        service.popen.terminate()
        time.sleep(1.5)  # Long enough for every worker to have begun its shutdown.
        connection.sendall(body[-1:])
        assert status(connection) == 200
        service.popen.wait(30)
        assert not list(tmp_path.glob("*-saucepan"))
