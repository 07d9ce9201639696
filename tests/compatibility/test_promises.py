"""The promises that a release stored keep their states and their labels."""

import pytest

from tests.compatibility.release import LATEST, body
from tests.harness.promises import Traffic, codes

KEPT = ("target_error", "labels", "wrong", "checked", "certified_version")


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def upgraded(request, tmp_path_factory):
    """The service on the release's store, and the promises as the release showed them."""
    with LATEST.upgraded_service(tmp_path_factory.mktemp("promises"), request.param) as service:
        yield service, LATEST.record[request.param]["promises"]


@pytest.mark.slow
def test_each_promise_has_its_state_and_figures_and_new_labels_add_to_them(upgraded):
    service, promises = upgraded
    for name in ("collecting", "holding", "broken"):
        traffic, before = Traffic.of_stored(service, name), promises[name]
        traffic.wait(state=name, **{field: before[field] for field in KEPT})
        verdict = traffic.post()
        assert verdict["action"] == ("stop" if name == "holding" else "escalate"), codes(verdict)
        traffic.label(verdict)
        traffic.wait(state=name, labels=before["labels"] + 1)
    assert Traffic.of_stored(service, "holding").promise()["checked"] == promises["holding"]["checked"] + 1


def test_a_broken_certificate_stays_withdrawn(upgraded):
    traffic = Traffic.of_stored(upgraded[0], "broken")
    assert traffic.post(profile_version=2)["action"] == "escalate"
    traffic.put(**traffic.stored(version=2))
    assert (traffic.promise()["state"], traffic.post()["action"]) == ("broken", "escalate")


def test_a_certificate_made_by_hand_is_still_in_force(upgraded):
    service, promises = upgraded
    promise = body(service.http.get("/v1/profiles/certified/promise"))
    assert (promise["state"], promise["target_error"]) == ("unwatched", promises["certified"]["target_error"])
