"""The commands that read or move a service's sessions never give a certificate that its labels do not support."""

import json

import pytest

from tests.harness.profiles import calibrated
from tests.harness.promises import Traffic
from tests.harness.service import Service, votes

pytestmark = pytest.mark.slow


def calibrate(cli, traffic):
    return cli("calibrate", "--url", traffic.service.url, "--profile", traffic.profile, "--target-error", 0.1)


@pytest.mark.parametrize("options", [None, ["A", "B", "neither"]])
def test_audits_without_a_label_count_as_wrong_also_once_their_sessions_are_gone(cli, service, options):
    traffic = Traffic(service, target_error=None, answer_options=options)
    for _ in range(60):
        traffic.label(traffic.post(group=f"question {traffic.sent}"))
    assert json.loads(calibrate(cli, traffic).out)["answer_options"] == options

    unlabelled = [traffic.post(group=f"question {traffic.sent}") for _ in range(20)]
    assert calibrate(cli, traffic).status == 3
    for verdict in unlabelled:
        service.http.delete(f"/v1/sessions/{verdict['session']}").raise_for_status()
    run = calibrate(cli, traffic)
    assert run.status == 3 and "Without a label: 20 of 80" in run.err and "--target-error" not in run.err


@pytest.fixture(scope="module")
def broken(service):
    traffic = Traffic(service, max_rounds=3, **calibrated(models=[["m"]]))
    for gold in "A" * 5 + "B" * 9:
        traffic.label(traffic.post(final=True), gold)
    traffic.wait(state="broken")
    return traffic


def test_sessions_from_before_a_break_are_not_calibrated_on(cli, broken):
    run = calibrate(cli, broken)
    assert run.status == 2 and "since its promise broke" in run.err


def test_moving_to_another_store_revives_neither_a_broken_certificate_nor_its_labels(cli, broken, tmp_path):
    (export := tmp_path / "export.jsonl").write_text(broken.http.get(f"/v1/export?profile={broken.profile}").text)
    with Service(tmp_path) as other:
        first, second = (broken.stored(version=version) for version in (1, 2))
        moved = Traffic(other, broken.profile, **first)
        moved.put(**second)
        assert cli("replay", export, "--url", other.url, "--prefix", "moved-").status == 0
        assert [moved.post(profile_version=version)["gate"]["passed"] for version in (1, 2)] == [False, False]
        moved.label(moved.post(final=True))
        assert moved.wait(state="collecting", labels=1)["wrong"] == 0


def test_a_certificate_records_the_model_that_matched_the_answers(cli, tmp_path, models):
    settings = {"answer_kind": "meaning", "matcher": "model", "max_rounds": 1}
    line = {"gold": "Mumbai", "settings": settings, "rounds": [{"agents": votes("Mumbai", "Mumbai")}]}
    (log := tmp_path / "log.jsonl").write_text("\n".join([json.dumps(line)] * 60))
    run = cli("calibrate", log, "--target-error", 0.1, "--matcher-url", models.url, "--matcher-model", "judge")
    assert json.loads(run.out)["calibration"]["fitted_on"]["matcher_model"] == "judge"
