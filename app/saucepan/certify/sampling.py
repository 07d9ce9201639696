"""Choosing the debates that a calibration may rest on."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import fisher_exact

from saucepan.certify.debates import Debate
from saucepan.certify.fitting import SHARED_SETTINGS, traffic_of
from saucepan.core.labels import has_trusted_outcome
from saucepan.core.wording import counted

SIGNIFICANCE = 0.01


class Sample(NamedTuple):
    """Debates, with notes on how they were chosen."""

    debates: list[Debate]
    notes: list[str]


def labelled(debates: Sequence[Debate]) -> list[Debate]:
    return [debate for debate in debates if debate.voted.outcome]


def like_the_newest(debates: Sequence[Debate]) -> Sample:
    """Return those of a service's sessions, given newest first, that have the present models and settings."""
    newest = next((debate for debate in debates if not traffic_of(debate).incomplete), debates[0])
    models = traffic_of(newest).models

    def alike(debate: Debate) -> bool:
        seen = traffic_of(debate)
        same = all(getattr(debate.settings, name) == getattr(newest.settings, name) for name in SHARED_SETTINGS)
        return same and (seen.models <= models if seen.incomplete else seen.models == models)

    kept = list(filter(alike, debates))
    if len(kept) == len(debates):
        return Sample(kept, [])
    team = ", ".join(sorted(models)) or "no model named"
    left_out = counted(len(debates) - len(kept), "session")
    return Sample(kept, [f"Left out {left_out} whose models or settings differ from the newest ({team})."])


def selectivity_warning(debates: Sequence[Debate]) -> str | None:
    """Return a warning if the labels depend on the verdict."""
    kinds = [[d for d in debates if d.voted.decided_action == action] for action in ("stop", "escalate")]
    (stops, stopped), (escalations, escalated) = ((len(labelled(kind)), len(kind)) for kind in kinds)
    if fisher_exact([[stops, stopped - stops], [escalations, escalated - escalations]]).pvalue >= SIGNIFICANCE:
        return None
    return (
        f"Warning: labels were given selectively, to {stops:,} of {stopped:,} accepted answers and "
        f"{escalations:,} of {escalated:,} escalations, so they do not show the traffic as it is."
    )


def fair_sample(debates: Sequence[Debate]) -> Sample:
    """Return the debates to certify on: all of them, or the audited ones if others lack a label or were cut short.

    None is ever left out for lacking a label, since the unlabelled ones may be the wrong ones.
    """
    sample, notes = list(debates), []
    audited = [debate for debate in debates if debate.audited]
    if audited and any(not debate.audited and _is_incomplete(debate) for debate in debates):
        sample = audited
        notes.append(f"Certifying on the {len(audited):,} audited debates alone, since others are not fully labelled.")
    if by_model := sum(not has_trusted_outcome(debate.voted) for debate in labelled(sample)):
        notes.append(f"Ignored {counted(by_model, 'label')} from a model, which cannot certify a gate.")
    if unlabelled := sum(not has_trusted_outcome(debate.voted) and not debate.cut_short for debate in sample):
        notes.append(
            f"Without a label: {unlabelled:,} of {len(sample):,} debates. Where accepted, they count as wrong."
        )
    if cut := [debate.id for debate in sample if debate.cut_short]:
        named = ", ".join(cut[:3]) + ", …" * (len(cut) > 3)
        notes.append(f"Ended before max_rounds: {counted(len(cut), 'debate')} ({named}). They count as wrong.")
    if unlabelled or cut:
        notes.append("To avoid that, set audit_rate, run audited sessions to their end, and label every one.")
    return Sample(sample, notes)


def _is_incomplete(debate: Debate) -> bool:
    return debate.cut_short or not has_trusted_outcome(debate.voted)
