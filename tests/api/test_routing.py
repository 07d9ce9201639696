"""What every route does with a query or a method that it does not take."""

import re

import pytest


def test_every_route_refuses_an_unknown_query_parameter(plain):
    id = plain.debate("AAB")
    for path, operations in plain.http.get("/openapi.json").json()["paths"].items():
        for method in operations:
            url = re.sub(r"{.+?}", id, path.replace("{n}", "1"))
            reply = plain.http.request(method, url, params={"dry_run": 1}, json={})
            assert (reply.status_code, reply.json().get("pointer")) == (422, "/dry_run"), (method, path)
    assert plain.http.get(f"/v1/sessions/{id}").is_success


@pytest.mark.parametrize("query", ["id=other", "if-none-match=1", "min_support=1&min_support=0"])
def test_a_path_parameter_a_header_or_a_repeat_is_no_query_parameter(plain, query):
    for route in ("", "/gate"):
        assert plain.http.get(f"/v1/sessions/{plain.debate('AAB')}{route}?{query}").status_code == 422


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/sessions/q", "DELETE, GET, HEAD"),
        ("/v1/sessions/q/outcome", "DELETE, PUT"),
        ("/static/console.css", "GET, HEAD"),
    ],
)
def test_a_wrong_method_is_told_every_right_one(plain, path, allowed):
    reply = plain.http.post(path)
    assert (reply.status_code, reply.headers["allow"]) == (405, allowed)
