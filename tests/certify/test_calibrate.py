import json
import random
from dataclasses import replace

import numpy as np
import pytest

from saucepan import Client, Invalid, Tracker
from saucepan.analysis import tuning
from saucepan.analysis.logs import read_debates
from saucepan.certify import certifying, sampling
from saucepan.certify.calibrating import calibrate
from saucepan.certify.candidates import Candidates
from saucepan.certify.fitting import fit_curves
from saucepan.certify.rounds import Rounds, at_thresholds
from saucepan.core.digests import is_for_fitting
from saucepan.core.filter import PRESETS
from saucepan.core.profiles import Profile
from saucepan.formats.json_lines import numbered_lines
from tests.harness.processes import saucepan
from tests.harness.service import Service, votes
from tests.harness.shared import data


def public(name, profile=None):
    return read_debates(numbered_lines(data(f"debates/{name}.jsonl.gz")), profile)


def written(lines):
    return read_debates([(f"line {n}", json.dumps({"id": n} | line).encode()) for n, line in enumerate(lines)])


def line(answers, model=None, **fields):
    return {"rounds": [{"agents": [agent | {"model": model} for agent in votes(*answers)]}], **fields}


def test_one_trial_counts_each_held_out_group_once_and_the_other_counts_every_repeat():
    debates = written(line("AAA", gold="A", group=n % 200) for n in range(1000))
    held_out = sum(not is_for_fitting(str(group)) for group in range(200))
    groups, sessions = certifying.Study.of(debates, 0.1, 0.9).testing
    assert 125 < groups.debates == held_out < 155 and sessions.debates == 1000 - (200 - held_out)
    assert list(certifying.one_of_each_group(debates[::-1])[::-1]) == list(certifying.one_of_each_group(debates))


@pytest.mark.parametrize("in_fitting_part", [False, True])
def test_a_popular_question_that_is_always_wrong_prevents_a_certificate(in_fitting_part):
    group = next(name for name in map(str, range(99)) if is_for_fitting(name) == in_fitting_part)
    right = [line("AAA", gold="A")] * 300
    assert calibrate(written([*right, line("AAA", gold="B", group=group)]), Profile(), 0.1).profile
    assert calibrate(written(right + [line("AAA", gold="B", group=group)] * 100), Profile(), 0.1).profile is None


@pytest.mark.parametrize("audited", [False, True])
def test_debates_without_a_label_count_as_wrong(audited):
    lines = [line("AAA", audited=audited, **({"gold": "A"} if n % 4 else {})) for n in range(400)]
    refused = calibrate(written(lines), Profile(), 0.1)
    assert refused.profile is None and "Without a label: 100 of 400" in refused.notes[0]


def test_testing_goes_in_the_fitting_parts_order_and_stops_at_the_first_failure():
    def trials(wrong):
        return certifying.Trials(*[certifying.Trial(500, np.array([100, 200, 300, 400]), np.array(wrong))] * 2)

    def certified(fitting, testing):
        candidates = Candidates((), None, at_thresholds([0.9, 0.8, 0.7, 0.6]))
        return certifying.Study([], candidates, [], trials(fitting), trials(testing), None, []).certified(0.1, 0.9)

    # These errors on the fitting part give the order 1, 2, 0, 3.
    fitting = [7, 0, 12, 60]
    assert certified(fitting, [0, 0, 0, 0]) == 3
    assert certified(fitting, [50, 0, 0, 0]) == 2
    assert certified(fitting, [0, 50, 0, 0]) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "min_rounds"), [("smollm2-arithmetic", 1), ("smollm2-mawps", 2), ("dylan-math-gpt-3.5", 1)]
)
def test_the_array_replay_decides_as_the_core_does(name, min_rounds):
    lines = list(numbered_lines(data(f"debates/{name}.jsonl.gz")))[:400]
    debates = read_debates(lines, Profile(min_rounds=min_rounds))
    calibration, rounds = calibrate(debates, Profile()).profile.calibration, Rounds(debates)
    scores = [each.probability(calibration.curves) for each in (rounds.now, rounds.later)]
    for threshold in (0.1, 0.3, 0.5, 0.7):
        gate = Profile(min_rounds=min_rounds, min_support=None, min_probability=threshold, calibration=calibration)
        live = [(d.session.decided_round, d.session.decided_action == "stop") for d in read_debates(lines, gate)]
        (replayed,) = rounds.replay(*scores, at_thresholds([threshold]))
        assert list(zip(replayed.round, replayed.accepted, strict=True)) == live


def test_a_better_input_replaces_confidence_and_useless_ones_are_left_out():
    chance = random.Random(0)

    def sample(tells):
        for _ in range(600):
            turned = chance.random() < 0.5
            right = chance.random() < (0.9 - 0.6 * turned if tells else 0.6)
            rounds = [{"agents": votes(*each)} for each in ("BBB" if turned else "AAA", "AAA")]
            yield {"gold": "A" if right else "C", "rounds": rounds}

    told, untold = written(sample(True)), written(sample(False))
    assert list(fit_curves(told, Rounds(told))[1].weights) == ["support"]
    assert list(fit_curves(untold, Rounds(untold))[1].weights) == ["confidence"]


def test_a_small_flawless_sample_promises_no_certainty():
    debates = written(line("AAA", gold="A") for _ in range(18))
    result = calibrate(debates, Profile(min_support=0.8))
    assert result.profile.min_support == 0.8
    assert result.profile.calibration.probability(debates[0].leader_scores[0][0]) == pytest.approx(19 / 20, abs=1e-3)
    assert calibrate(debates, Profile(), 0.1).profile is None


def test_an_accepted_answer_of_unknown_correctness_counts_as_wrong():
    known = [line("AAA", gold="A")] * 200
    assert calibrate(written(known), Profile(), 0.1).profile.calibration.certificate.wrong == 0
    assert calibrate(written(known + [line("AAA", answer="C", correct=False)] * 100), Profile(), 0.1).profile is None


def test_with_debates_cut_short_only_the_audited_are_certified_on():
    full, cut = [line("AAA", gold="A")] * 200, [line("AAB", gold="A", cut_short=True)] * 40
    refused = calibrate(written(full + cut), Profile(), 0.1)
    assert refused.profile is None and "audit_rate" in refused.notes[1]
    audited = [line("AAA", gold="A", audited=True)] * 100
    assert calibrate(written(full + cut + audited), Profile(), 0.1).profile.calibration.fitted_on.debates == 100


def test_labels_given_only_to_escalations_are_warned_of():
    debates = written([line("AAB", gold="A")] * 200 + [line("AAA")] * 200)
    assert "selectively" in calibrate(debates, Profile()).notes[0]
    assert calibrate(debates, Profile(), 0.1).profile is None


def test_only_sessions_of_the_present_models_are_used():
    debates = written([line("AAA", "new")] * 2 + [line("AAA", "old")] * 3)
    assert sampling.like_the_newest(debates).debates == debates[:2]


def test_a_calibration_covers_only_teams_that_it_has_seen_often():
    result = calibrate(written([line("AAA", "old", gold="A")] * 200 + [line("AAA", "new", gold="A")]), Profile(), 0.1)
    assert "these models: old; team size: 3; entropy source: given" in "".join(result.notes)

    def probability(*models):
        agents = [{"answer": "A", "entropy": 0.3, "model": model} for model in models]
        return Tracker(profile=result.profile).add_round(agents).probability

    assert probability("old", "old", "old") > 0.9
    assert probability("new", "new", "new") is probability("old", "old", None) is None


def test_calibrating_on_older_sessions_does_not_undo_a_change_to_the_profile():
    with pytest.raises(Invalid, match="max_rounds is 5, but line 0 ran with 3"):
        calibrate(written([line("AAA", gold="A")] * 20), Profile(max_rounds=5))


@pytest.mark.slow
def test_an_impossible_target_exits_3_with_advice_and_writes_nothing(tmp_path):
    log = data("debates/debate-medmcqa-qwen1.5-14b.jsonl.gz")
    run = saucepan("calibrate", log, "--target-error", 0.05, "--out", tmp_path / "profile.json")
    assert (run.returncode, run.stdout, list(tmp_path.iterdir())) == (3, "", [])
    assert "--target-error" not in run.stderr and "out of reach" in run.stderr and "could reach" in run.stderr


def test_tuning_keeps_the_preset_and_is_blind_to_what_is_certified_on():
    debates = public("smollm2-arithmetic")
    flipped = [d if is_for_fitting(d.group) else replace(d, right=not d.right) for d in debates]
    tuned = tuning.tune(debates, Profile())
    assert tuned == tuning.tune(flipped, Profile())
    assert not tuned.adopted and tuned.profile.filter.q == PRESETS["debate"].q


def test_tuning_adopts_a_clear_gain():
    chance = random.Random(0)

    def sample():
        for _ in range(900):
            last, entropy = chance.choice(["AAA", "AAB"]), chance.uniform(0.05, 3)
            yield {"gold": "A" if last == "AAA" else "C", "rounds": [{"agents": votes(*last, entropy=entropy)}]}

    tuned = tuning.tune(written(sample()), Profile())
    assert tuned.adopted and tuned.searched_auroc > tuned.present_auroc + 0.1


@pytest.mark.slow
def test_from_replay_to_a_session_gated_on_probability(tmp_path, redis):
    settings = {"protocol": "dylan", "answer_kind": "text"}
    with Service(tmp_path, redis.url, "--log-level", "error") as service, Client(service.url, timeout=30) as client:
        lines = list(numbered_lines(data("debates/dylan-math-gpt-3.5.jsonl.gz")))[:1500]
        (log := tmp_path / "log.jsonl").write_bytes(b"\n".join(content for _, content in lines))
        assert saucepan("replay", log, "--url", service.url).returncode == 0
        earlier = client.session(**settings)
        earlier.add_round(votes(*"ABCD", entropy=None))

        run = saucepan("calibrate", "--url", service.url, "--profile", "default", "--target-error", 0.2, "--apply")
        assert run.returncode == 0, run.stderr
        later = client.session()
        verdict = later.add_round(votes(*"AAAA", entropy=None))
        gate = later.get().settings
        assert (verdict.action, verdict.warnings, gate.min_support, gate.profile_version) == ("stop", (), None, 1)
        assert verdict.probability >= gate.min_probability
        assert earlier.add_round(votes(*"AAAA", entropy=None)).probability is None
        assert earlier.get().settings.profile_version == 0


def test_labels_from_a_model_fit_a_probability_but_certify_nothing():
    by_model = written([line("AAA", gold="A", source="model")] * 200)
    assert calibrate(by_model, Profile()).profile.calibration.fitted_on.debates == 200
    refused = calibrate(by_model, Profile(), 0.1)
    assert refused.profile is None and "200 labels from a model" in refused.notes[0]
    assert calibrate(written([line("AAA", gold="A", source="rule")] * 200), Profile(), 0.1).profile


def test_a_calibration_records_the_answer_settings_and_the_profile_keeps_them():
    settings = {"answer_options": ["A", "B"], "non_answers": ["pass"]}
    lines = [line("AAA", gold="A", settings=settings, question=f"Question {n}?") for n in range(20)]
    profile = calibrate(written(lines), Profile()).profile
    assert Tracker(profile=profile, question="Another?").add_round(votes(*"AAA")).probability > 0.9
    for change in ({"answer_options": ["A", "C"]}, {"non_answers": None}):
        assert Tracker(profile=profile, **change).add_round(votes(*"AAA")).probability is None
    with pytest.raises(Invalid, match="its non_answers differs"):
        calibrate(written([*lines, line("AAA", gold="A")]), Profile())


def test_questions_may_each_have_their_own_options():
    lines = [line("AAA", gold="A", settings={"answer_options": {"A": f"x{n}", "B": "y"}}) for n in range(20)]
    profile = calibrate(written(lines), Profile()).profile
    assert Tracker(profile=profile, answer_options={"A": "new", "B": "y"}).add_round(votes(*"AAA")).probability > 0.9


def test_a_lines_target_error_accepts_nothing_without_a_certificate():
    plain, promised = written([line("AAA"), line("AAA", target_error=0.1)])
    assert (plain.session.decided_action, promised.session.decided_action) == ("stop", "escalate")


def test_certifying_applies_the_gate_with_each_debates_own_settings(monkeypatch):
    monkeypatch.setattr("saucepan.certify.rounds.failures", lambda _, __, gate, **___: gate.segment == "held back")
    debates = written(line("AAA", gold="A", settings={"segment": name}) for name in ("held back", "other"))
    assert list(Rounds(debates).now.eligible) == [False, True]
