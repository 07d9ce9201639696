import pytest

from saucepan import Client, Invalid, PreconditionFailed
from tests.harness.profiles import calibrated
from tests.harness.service import new_id


def new_profile(service, **fields):
    path = f"/v1/profiles/{new_id()}"
    service.http.put(path, json=fields).raise_for_status()
    return path


def test_a_patch_keeps_what_it_does_not_name(service):
    path = new_profile(service, **calibrated(), top_k=5, retention={"days": 2, "review_days": 3})
    patch = '{"audit_rate": 0.5, "top_k": null, "retention": {"days": 1}}'
    reply = service.http.patch(path, content=patch, headers={"Content-Type": "application/merge-patch+json"})
    stored = reply.raise_for_status().json()
    assert stored == service.http.get(path).json() and "top_k" not in stored
    assert (stored["version"], stored["audit_rate"], stored["min_support"]) == (2, 0.5, None)
    assert stored["retention"] == {"days": 1, "review_days": 3}
    assert stored["calibration"] == service.http.get(path, params={"version": 1}).json()["calibration"]


def test_a_patch_with_an_outdated_tag_is_refused(service):
    path = new_profile(service)
    headers = {"If-Match": service.http.get(path).headers["ETag"]}
    statuses = [service.http.patch(path, json={"top_k": k}, headers=headers).status_code for k in (2, 3)]
    assert (statuses, service.http.get(path).json()["top_k"]) == ([200, 412], 2)


@pytest.mark.parametrize("patch", [{"audit_rat": None}, {"audit_rate": 2}, {"min_rounds": 9}, [], None])
def test_a_bad_patch_changes_nothing(plain, patch):
    path = new_profile(plain)
    assert plain.http.patch(path, json=patch, headers={"Content-Type": "application/json"}).is_client_error
    assert plain.http.get(path).json()["version"] == 1
    assert plain.http.patch("/v1/profiles/unknown", json={}).status_code == 404


def test_the_client_updates_a_profile(plain):
    with Client(plain.url) as client:
        client.put_profile(name := new_id(), {"answer_kind": "choice"})
        updated = client.update_profile(name, max_rounds=2, if_version=1)
        assert (updated.version, updated.answer_kind, updated.max_rounds) == (2, "choice", 2)
        assert client.update_profile(name, max_rounds=2) == updated
        with pytest.raises(PreconditionFailed):
            client.update_profile(name, max_rounds=1, if_version=1)
        with pytest.raises(Invalid):
            client.update_profile(name, min_support=float("nan"))
