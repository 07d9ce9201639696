"""From labelled debates to a profile with a calibration, and perhaps a certified gate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import asdict, replace

from saucepan.certify import sampling
from saucepan.certify.certifying import Study, fewest_accepted, split
from saucepan.certify.debates import Debate, no_labels
from saucepan.certify.fitting import fit_curves, fitted_on, shared_settings
from saucepan.certify.rounds import Rounds
from saucepan.core.calibration import Calibration, comparable
from saucepan.core.profiles import Profile
from saucepan.core.settings import FilterOptions, Settings
from saucepan.core.wording import counted
from saucepan.errors import Invalid

# Release 0.1.0 refuses a profile that names one of these settings.
_OMITTED_WHEN_DEFAULT = ("answer_fields", "answer_options", "answer_pattern", "tolerance", "non_answers", "matcher")


class Calibrated(NamedTuple):
    """`profile` is None when no gate could be certified. `notes` say what was done, or what to do."""

    profile: Profile | None
    notes: list[str]


def calibrate(
    debates: Sequence[Debate], base: Profile, target_error: float | None = None, confidence: float = 0.9
) -> Calibrated:
    """Fit a calibration, and with `target_error` certify a gate on it.

    `debates` includes the unlabelled ones, which show whether the labels are a fair sample.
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
    for name in _OMITTED_WHEN_DEFAULT:
        if name in shared and shared[name] == getattr(Settings(), name):
            del shared[name]
    shared["filter"] = FilterOptions(**asdict(shared["filter"]))
    if len(sizes := {debate.settings.team_size for debate in labelled}) == 1 and sizes != {None}:
        shared["team_size"] = sizes.pop()
    profile = replace(base, **shared, name=UNSET, version=UNSET, created_at=UNSET)
    if target_error is not None:
        return _certify(debates, profile, target_error, confidence)

    curves = fit_curves(labelled, Rounds(labelled))
    notes = [selective[0]] if (selective := sampling.selectivity(debates)) else []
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
    sample = sampling.unbiased(debates)
    refusal = f"No gate can be certified at {_percent(target)} error with {_percent(confidence)} confidence"
    if sample.obstacle:
        return Calibrated(None, [*sample.notes, f"{refusal}: {sample.obstacle}"])
    fitting, testing = split(sample.debates)
    questions = len({debate.group for debate in sample.debates})
    try:
        study = Study.of(fitting, testing) if fitting and testing else None
    except Invalid:
        study = None
    if study is None or (chosen := study.certified(target, confidence)) is None:
        advice = _advice(study, questions, target, confidence)
        return Calibrated(None, [*sample.notes, f"{refusal}, from {counted(questions, 'labelled question')}.", *advice])

    trial, certificate = study.testing, study.certificate(chosen, target, confidence, testing[0].settings)
    minimum, accepted, wrong = certificate.min_probability, certificate.accepted, certificate.wrong
    calibration = Calibration(study.curves, fitted_on(sample.debates, len(study.curves)), certificate)
    notes = [
        *sample.notes,
        f"Certified min_probability {minimum:g}: with {_percent(confidence)} confidence, at most {_percent(target)} "
        "of accepted answers are wrong, on traffic like this.",
        f"On {trial.debates:,} held-out questions it accepts {accepted:,} ({accepted / trial.debates:.0%}), "
        f"{wrong:,} of them wrong ({wrong / accepted:.1%}), and saves {trial.rounds_saved[chosen]:.0%} of the rounds.",
        *_describe(calibration),
    ]
    return Calibrated(replace(profile, **certificate.gate, calibration=calibration), notes)


def _advice(study: Study | None, questions: int, target: float, confidence: float) -> list[str]:
    fewest = fewest_accepted(target, confidence)
    floor = f"Even with none wrong, this target takes {fewest:,} accepted answers among the 70% of questions held out"
    lowest = study.lowest_error() if study else None
    if study is None or lowest is None:
        more = max(math.ceil(fewest / 0.7 / 0.25) - questions, questions)
        return [f"{floor}. If a quarter are accepted, that is at least {more:,} more labelled questions."]
    advice = []
    if (reachable := study.lowest_target(target, confidence)) is not None:
        advice.append(f"These labels could certify about {_percent(reachable)}: try --target-error {reachable:g}.")
    error, accepted = lowest
    seen = f"The surest answers ({accepted:,} of them) were wrong {error:.0%} of the time"
    if needed := study.questions_needed(target, confidence):
        advice.append(f"{seen}; at that rate about {needed - questions:,} more labelled questions would be enough.")
    elif error < target:
        advice.append(f"{seen}, but they are too few to estimate from. {floor}.")
    else:
        advice.append(
            f"{seen}, so more labels alone are unlikely to reach {_percent(target)}: it needs better agents, or "
            f"logprobs if they are missing. {floor}."
        )
        halfway = (error + (reachable or 1)) / 2
        if (nearer := math.ceil(halfway * 100) / 100) < (reachable or 1) and (
            needed := study.questions_needed(nearer, confidence)
        ):
            advice.append(f"About {needed - questions:,} more labelled questions might certify {_percent(nearer)}.")
    return advice


def _describe(calibration: Calibration) -> list[str]:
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


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
