import re

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from saucepan.api.routers import ROUTERS
from saucepan.server.app import create_app
from saucepan.server.config import Config
from tests.harness.processes import free_port, saucepan
from tests.harness.service import Service, votes

KEYS = "acme:admin:k-admin,acme:write:k-write,acme:read:k:read,beta:admin:k-beta"
PUBLIC = {"/healthz", "/readyz", "/openapi.json", "/static", "/signout"}
PUBLIC |= {"/docs", "/docs/oauth2-redirect", "/docs/static"}
NEEDS = dict.fromkeys(["DELETE /v1/sessions/{id}", "PUT /v1/profiles/{name}", "PATCH /v1/profiles/{name}"], "admin")
NEEDS |= {f"{verb} {path}": "admin" for verb in ("GET", "POST") for path in ("/new-profile", "/profiles/{name}/edit")}
NEEDS |= dict.fromkeys(
    [
        "PUT /v1/sessions/{id}/rounds/{n}/agents/{name:path}",
        "DELETE /v1/sessions/{id}/outcome",
        "POST /v1/sessions/{id}/rounds",
        "PUT /v1/sessions/{id}/outcome",
        "POST /sessions/{id}/outcome",
        "POST /sessions/{id}/outcome/undo",
    ],
    "write",
)
BODIES = {
    "rounds": {"round": 2, "agents": votes("A")},
    "outcome": {"gold": "A"},
    "score": {"rounds": [{"agents": [{}]}]},
}


@pytest.fixture(scope="module")
def keyed(folder, store_url):
    with Service(folder, store_url, SAUCEPAN_API_KEYS=KEYS, SAUCEPAN_METRICS_KEY="k-metrics") as service:
        admin = {"Authorization": "Bearer k-admin"}
        service.http.put("/v1/profiles/secret", json={}, headers=admin).raise_for_status()
        service.post("secret", 1, votes(*"ABC"), admin, final=True, settings={"profile": "secret"}).raise_for_status()
        yield service


def routes():
    every = iter_route_contexts(create_app(Config.model_construct()).routes)
    found = [(m, r.path) for r in every if r.path not in PUBLIC for m in r.methods if m != "HEAD"]
    assert len(found) > sum(len(router.routes) for router in ROUTERS)
    return [route for route in found if route != ("GET", "/signin")]


def call(service, key, method, path, name="secret"):
    """With the key as a bearer token, and signed in to the console with it."""
    headers = {"Origin": service.url} | ({"Authorization": f"Bearer {key}"} if key else {})
    with httpx.Client(base_url=service.url, headers=headers) as http:
        http.post("/signin", data={"key": key or ""})
        body = {"json": BODIES.get(path.rpartition("/")[2], {})} if path.startswith("/v1") else {"data": {"gold": "A"}}
        return http.request(
            method, re.sub(r"{.+?}", name, path.replace("{n}", "1")), **body if method in ("POST", "PUT") else {}
        )


@pytest.mark.slow
def test_every_route_refuses_no_key_and_a_wrong_key(keyed):
    for route in routes():
        assert [call(keyed, key, *route).status_code for key in (None, "k-admi")] == [401, 401], route


@pytest.mark.slow
def test_every_route_refuses_a_role_too_low(keyed):
    for method, path in routes():
        if path not in ("/metrics", "/signin"):
            needs = NEEDS.get(f"{method} {path}", "read")
            refused = [call(keyed, key, method, path, "other").status_code == 403 for key in ("k:read", "k-write")]
            assert refused == [needs != "read", needs == "admin"], path


@pytest.mark.slow
def test_to_another_tenant_a_session_or_profile_is_as_if_it_never_was(keyed):
    for method, path in routes():
        if f"{method} {path}" != "PUT /v1/profiles/{name}":
            theirs, nothing = (call(keyed, "k-beta", method, path, name) for name in ("secret", "absent"))
            assert theirs.status_code == nothing.status_code, path
            assert theirs.text.replace("secret", "absent") == nothing.text or path == "/v1/score", path
            assert "secret" not in nothing.text, path
    assert call(keyed, "k-beta", "PUT", "/v1/profiles/{name}").json()["version"] == 1
    assert call(keyed, "k:read", "GET", "/v1/sessions/{id}").json()["outcome"] is None


def test_metrics_take_their_own_key_and_the_probes_none(keyed):
    assert [call(keyed, key, "GET", "/metrics").status_code for key in ("k-admin", "k-metrics")] == [401, 200]
    assert call(keyed, "k-metrics", "GET", "/v1/sessions").status_code == 401
    assert all(keyed.http.get(path).is_success for path in ("/healthz", "/readyz", "/docs", "/openapi.json"))


def test_the_consoles_cookie_is_no_key(keyed):
    signed = httpx.post(
        f"{keyed.url}/signin", data={"key": "k-admin", "back": "//elsewhere"}, headers={"Origin": keyed.url}
    )
    assert signed.headers["location"] == "/" and "k-admin" not in signed.headers["set-cookie"]
    cookie = signed.cookies["saucepan"]
    statuses = [
        httpx.get(keyed.url + path, headers={"Cookie": f"saucepan={value}"}).status_code
        for path, value in (("/", cookie), ("/", "9" + cookie), ("/v1/sessions", cookie))
    ]
    assert statuses == [200, 401, 401]


def test_logs_are_json_with_ids_and_hold_no_key_or_completion(keyed):
    headers = {"Authorization": "Bearer k-write", "X-Request-ID": "trace-1"}
    assert (
        keyed.post("logged", 1, [{"text": "Private. The answer is 4."}], headers).headers["x-request-id"] == "trace-1"
    )
    keyed.http.get("/healthz")
    (line,) = [each for each in keyed.log_lines() if each.get("request_id") == "trace-1"]
    assert (line["session"], line["tenant"], line["status"]) == ("logged", "acme", 200)
    assert not re.search("Private|k-write|k-admin", keyed.log.read_text())


def test_without_keys_a_web_page_can_neither_read_nor_post(plain):
    assert plain.http.get("/v1/sessions", headers={"Host": "rebound.example"}).status_code == 403
    assert plain.http.get("/", headers={"Host": "127.0.0.1.rebound.example:80"}).status_code == 403
    assert all(plain.http.get("/", headers={"Host": host}).is_success for host in ("localhost:1", "[::1]:1"))
    for headers in ({"Content-Type": "text/plain"}, {}):
        assert plain.http.post("/v1/sessions/q/rounds", content="{}", headers=headers).status_code == 415
    preflight = plain.http.options("/v1/sessions/q/rounds", headers={"Origin": "https://page.example"})
    assert "access-control-allow-origin" not in preflight.headers
    for headers in ({}, {"Origin": "https://page.example"}, {"Origin": plain.url, "Sec-Fetch-Site": "same-site"}):
        assert plain.http.post("/sessions/q/outcome", data={"gold": "A"}, headers=headers).status_code == 403


def test_no_auth_opens_other_addresses_to_named_hosts():
    access = Config.model_construct(host="0.0.0.0", no_auth=True, allowed_hosts="saucepan.internal").access()
    for host in ("saucepan:8000", "saucepan.internal"):
        access.check_host(host)
    with pytest.raises(Exception, match="--allowed-hosts"):
        access.check_host("rebound.example")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "variables", "message"),
    [
        (["--host", "0.0.0.0"], {}, "--no-auth"),
        ([], {"SAUCEPAN_API_KEYS": "acme:owner:hunter2"}, "entry 1 of SAUCEPAN_API_KEYS"),
        ([], {"SAUCEPAN_WORKERS": "many"}, "SAUCEPAN_WORKERS"),
        (["--store", "sqlite:///no/such/folder.db"], {}, "unable to open"),
    ],
)
def test_a_bad_configuration_stops_the_start(tmp_path, flags, variables, message):
    refused = saucepan("serve", "--port", free_port(), *flags, cwd=tmp_path, **variables)
    assert refused.returncode == 2 and message in refused.stderr and "hunter2" not in refused.stderr
