"""From labelled debates to a profile with a calibration, and perhaps a certified gate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import asdict, replace

from saucepan.certify import sampling
from saucepan.certify.certifying import Study
from saucepan.certify.debates import Debate, no_labels
from saucepan.certify.fitting import fit_curves, fitted_on, shared_settings
from saucepan.certify.forecasting import FORECAST_GROWTH, expected_share, reachable_error
from saucepan.certify.plans import weigh_everyone
from saucepan.certify.rounds import Rounds
from saucepan.core.calibration import Calibration, comparable
from saucepan.core.digests import FITTING_SHARE
from saucepan.core.plans import Plan
from saucepan.core.profiles import Profile
from saucepan.core.promise.records import USEFUL_SHARE
from saucepan.core.settings import FilterOptions
from saucepan.core.wording import counted, dollars, percent
from saucepan.errors import Invalid


class Calibrated(NamedTuple):
    """`profile` is None when no gate could be certified. `notes` say what was done, or what to do."""

    profile: Profile | None
    notes: list[str]


def calibrate(
    debates: Sequence[Debate], base: Profile, target_error: float | None = None, confidence: float = 0.9
) -> Calibrated:
    """Fit a calibration, and with `target_error` certify a gate on it.

    `debates` includes the unlabelled ones, which count against a certificate.
    """
    if not (labelled := sampling.labelled(debates)):
        raise no_labels(debates)
    shared = shared_settings(labelled)
    for name, value in shared.items():
        if name != "filter" and (own := getattr(base, name)) is not UNSET and comparable(own) != comparable(value):
            raise Invalid(
                f"the profile's {name} is {own}, but {labelled[0].place} ran with {value}, and calibrating would undo "
                f"that; label sessions that run under the profile as it is, or set {name} with --settings"
            )
    if len({comparable(debate.settings.answer_options) for debate in labelled}) == 1:
        shared["answer_options"] = labelled[0].settings.answer_options
    del shared["matcher_model"]
    shared["filter"] = FilterOptions(**asdict(shared["filter"]))
    if len(sizes := {debate.settings.team_size for debate in labelled}) == 1 and sizes != {None}:
        shared["team_size"] = sizes.pop()
    profile = replace(base, **shared, name=UNSET, version=UNSET, created_at=UNSET)
    if target_error is not None:
        return _certify(debates, profile, target_error, confidence)

    notes = [warning] if (warning := sampling.selectivity_warning(debates)) else []
    if labelled[0].settings.is_panel:
        calibration = weigh_everyone([debate for debate in labelled if debate.voted.ran_in_full])
        notes.append("Every session will ask the whole panel. Pass --target-error for a plan that ends early.")
    else:
        curves = fit_curves(labelled, Rounds(labelled))
        calibration = Calibration(curves, fitted_on(labelled, len(curves)))
    notes += [
        f"Fitted probability on {len(labelled):,} labelled debates; the gate is left as it was.",
        *_describe(calibration),
    ]
    if base.calibration and base.calibration.certificate:
        notes.append(
            "Warning: the earlier certificate is gone with its calibration; pass --target-error for a new one."
        )
    return Calibrated(replace(profile, calibration=calibration), notes)


def _certify(debates: Sequence[Debate], profile: Profile, target: float, confidence: float) -> Calibrated:
    sample, notes = sampling.fair_sample(debates)
    study = Study.of(sample, target, confidence)
    if study is None or (chosen := study.certified(target, confidence)) is None:
        questions = counted(len({debate.group for debate in sample}), "question")
        refusal = f"No gate can be certified at {percent(target)} error with {percent(confidence)} confidence"
        return Calibrated(None, [*notes, f"{refusal}, from {questions}.", _advice(study, target, confidence)])

    calibration, trial = study.calibration(chosen, target, confidence), study.testing.groups
    assert calibration.certificate
    gate, accepted, wrong = calibration.certificate.gate, trial.accepted[chosen], trial.wrong[chosen]
    notes += [
        f"Certified min_probability {gate['min_probability']:g}: with {percent(confidence)} confidence, at most "
        f"{percent(target)} of accepted answers are wrong, on traffic like this.",
        f"On {trial.debates:,} held-out questions it accepts {accepted:,} ({accepted / trial.debates:.0%}), "
        f"{wrong:,} of them wrong ({wrong / accepted:.1%}), and saves {_savings(study, chosen)}.",
        *_describe(calibration),
    ]
    if not profile.target_error and not profile.audit_rate:
        notes.append(
            "Nothing will watch this certificate for drift until the profile has a target_error or audit_rate."
        )
    return Calibrated(replace(profile, **gate, calibration=calibration), notes)


def _savings(study: Study, candidate: int) -> str:
    result = study.decisions[candidate].result(study.finished)
    cost = "" if result.cost_saved is None else f" and {result.cost_saved:.0%} of the cost"
    return f"{result.calls_saved:.0%} of the calls{cost}"


def _advice(study: Study | None, target: float, confidence: float) -> str:
    """Say what more labels would give. It never suggests another test on these, which would weaken the promise."""
    fewest = math.ceil(math.log(1 - confidence) / math.log(1 - target))
    if study is None or study.testing.groups.debates < fewest:
        return (
            f"Even with none wrong, this target takes {fewest:,} accepted answers among the questions held out. If a "
            f"quarter are accepted, that is {math.ceil(4 * fewest / (1 - FITTING_SHARE)):,} labelled questions."
        )
    questions = study.whole.groups.debates
    shares = {growth: expected_share(study.whole, growth, target, confidence) for growth in FORECAST_GROWTH}
    if max(shares.values()) >= USEFUL_SHARE:
        forecast = ", ".join(f"{share:.0%} with {growth * questions:,}" for growth, share in shares.items())
        return f"With more labelled questions like these, a gate is expected to accept {forecast}."
    advice = f"{percent(target)} is probably out of reach: it needs better agents, or logprobs if they are missing."
    if reachable := reachable_error(study.whole, max(FORECAST_GROWTH), target, confidence):
        advice += f" With more labelled questions, these agents could reach about {percent(reachable)}."
    return advice


def _describe(calibration: Calibration) -> list[str]:
    if calibration.plan:
        return _describe_plan(calibration.plan)
    seen = calibration.fitted_on
    lines = [
        f"  round {number}: {', '.join(curve.weights)}; {curve.debates:,} debates{', all rounds pooled' * curve.pooled}"
        for number, curve in enumerate(calibration.curves, 1)
    ]
    teams = " or ".join(" + ".join(team) or "none named" for team in seen.models)
    lines.append(
        f"It fits only sessions with these models: {teams}; team size: {' or '.join(map(str, seen.team_sizes))}; "
        f"entropy source: {' or '.join(seen.entropy_sources)}."
    )
    if seen.models == ((),) or seen.entropy_sources == ("given",):
        lines.append(
            "A provider's response names its model, and its logprobs have the source top_k. If your sessions will "
            "send those, give the log's agents `model` and `entropy_source` to match."
        )
    return lines


def _describe_plan(plan: Plan) -> list[str]:
    lines = []
    for number, step in enumerate(plan.steps, 1):
        cost = "" if step.cost is None else f", at {dollars(step.cost)} each"
        lines.append(f"  step {number}: {', '.join(step.agents)}; {step.share:.0%} of sessions{cost}")
    asked = plan.asked_by(len(plan.steps))
    if unused := ", ".join(name for name in plan.members if name not in asked):
        enough = f"One model is enough: {asked[0]}. " if len(asked) == 1 else ""
        lines.append(f"{enough}The plan never asks {unused}, except in audits.")
    lines.append("It fits only sessions whose members answer with the same models as in these debates.")
    needs = (f"{s.needed} from {name}" for name in asked for s in plan.members[name].scales if not s.optional)
    if needed := ", ".join(needs):
        lines.append(f"Sessions must also send {needed}.")
    if any(member.models == (None,) for member in plan.members.values()):
        lines.append(
            "A provider's response names its model. If your sessions will send those, give the log `model` too, "
            "or for a history, write --agents NAME=MODEL."
        )
    return lines
