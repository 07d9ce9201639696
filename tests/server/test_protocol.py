import contextlib
import json
import socket
import subprocess

import pytest

from tests.harness.service import new_id, votes
from tests.harness.shared import program

ROUND = json.dumps({"round": 1, "agents": votes(*"AAA")}).encode()
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
HEAD = b"POST /v1/sessions/%b/rounds HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
LAST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


def exchange(service, *parts):
    """Send the parts, and return all that the service replies before it closes the connection."""
    received = b""
    with socket.create_connection(("127.0.0.1", service.port), timeout=30) as connection:
        with contextlib.suppress(ConnectionError):
            for part in parts:
                connection.sendall(part)
        with contextlib.suppress(ConnectionError):
            while chunk := connection.recv(65536):
                received += chunk
    return received


@pytest.mark.parametrize("padding", [0, 2**21], ids=["small", "large"])
@pytest.mark.parametrize("framing", [[], ["-H", "Transfer-Encoding: chunked"]], ids=["sized", "chunked"])
def test_curl_posts_rounds_while_it_offers_http2(plain, padding, framing):
    urls = [f"{plain.url}/v1/sessions/{new_id()}/rounds" for _ in range(2)]
    command = [program("curl"), "-sv", "--noproxy", "*", "--http2", "-H", "Content-Type: application/json", *framing]
    run = subprocess.run([*command, "--data-binary", "@-", *urls], input=ROUND + b" " * padding, capture_output=True)
    assert b"> Upgrade: h2c" in run.stderr
    assert run.stdout.count(b'"reason":"gate_passed"') == 2
    assert [line for line in plain.log_lines() if "upgrade" in line["message"].lower()] == []


def test_requests_that_follow_an_offer_in_one_packet_are_each_answered(plain):
    posts = [HEAD % new_id().encode() + OFFER + b"Content-Length: %d\r\n\r\n" % len(ROUND) + ROUND for _ in range(2)]
    assert exchange(plain, b"".join(posts) + LAST).count(b"HTTP/1.1 200") == 3


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/healthz", {"Cookie": "x" * 60_000}, 200),
        ("/healthz", {"Cookie": "x" * 66_000}, 431),
        ("/healthz", {f"x-{n}": "x" * 1000 for n in range(70)}, 431),
        ("/healthz?" + "x" * 40_000, {"Cookie": "x" * 30_000}, 431),
    ],
    ids=["within", "one", "many", "url"],
)
def test_the_url_and_headers_are_bounded(plain, path, headers, status):
    response = plain.http.get(path, headers=headers)
    assert response.status_code == status and "saucepan-request-id" in response.headers
    assert status == 200 or response.json()["code"] == "headers_too_large"


@pytest.mark.parametrize(
    "start", [b"X-Long: ", b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n0\r\nX-Long: "], ids=["header", "trailer"]
)
def test_a_header_is_refused_without_waiting_for_its_end(plain, start):
    assert exchange(plain, HEAD % b"q" + start, b"x" * 2**20).startswith(b"HTTP/1.1 400")


def test_what_is_not_http_is_refused(plain):
    assert exchange(plain, b"hello\r\n\r\n").startswith(b"HTTP/1.1 400")


def test_head_is_answered_as_get_is_without_the_body(plain):
    head, got = plain.http.head("/healthz"), plain.http.get("/healthz")
    assert (head.status_code, head.content, head.headers["content-length"]) == (200, b"", str(len(got.content)))
