"""Choosing the debates that a calibration may rest on."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import fisher_exact

from saucepan.certify.debates import Debate
from saucepan.certify.fitting import SHARED_SETTINGS, traffic_of
from saucepan.core.wording import counted

SIGNIFICANCE = 0.01
# One kind of verdict labelled at less than this share of the other's rate makes a sample unfit to certify on.
FAIR_RATIO = 0.8

_AUDIT_ADVICE = "Set audit_rate in the profile, run audited sessions to their end, and label every one."


class Sample(NamedTuple):
    """Labelled debates, with notes on how they were chosen. If there are none, `obstacle` says why."""

    debates: list[Debate]
    notes: list[str]
    obstacle: str | None = None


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


def selectivity(debates: Sequence[Debate]) -> tuple[str, bool] | None:
    """Return a warning if labels depend on the verdict, and whether that is too strong to certify on."""
    kinds = [[d for d in debates if d.voted.decided_action == action] for action in ("stop", "escalate")]
    (stops, stopped), (escalations, escalated) = ((len(labelled(kind)), len(kind)) for kind in kinds)
    if not stopped or not escalated:
        return None
    if fisher_exact([[stops, stopped - stops], [escalations, escalated - escalations]]).pvalue >= SIGNIFICANCE:
        return None
    low, high = sorted((stops / stopped, escalations / escalated))
    warning = (
        f"Warning: labels were given selectively, to {stops:,} of {stopped:,} accepted answers and "
        f"{escalations:,} of {escalated:,} escalations, so they do not show the traffic as it is."
    )
    return warning, low < FAIR_RATIO * high


def unbiased(debates: Sequence[Debate]) -> Sample:
    """Return the debates that ran their full course, and that a person or a rule labelled whatever their verdict."""
    trusted = [debate.without_model_outcome() for debate in debates]
    sample = _unbiased(trusted)
    if by_model := len(labelled(debates)) - len(labelled(trusted)):
        sample.notes.insert(0, f"Left out {counted(by_model, 'label')} from a model, which cannot certify a gate.")
    return sample


def _unbiased(debates: Sequence[Debate]) -> Sample:
    # One with no decision and no label is still running, and says nothing of how the others were ended.
    ended = [d for d in debates if not d.cut_short or d.voted.decided_round or d.voted.outcome]
    cut = [debate.id for debate in ended if debate.cut_short]
    warning, strong = selectivity(ended) or ("", False)
    notes = [warning] if warning else []
    if not cut and not strong:
        return Sample(labelled(ended), notes)

    why = "the labels are selective"
    if cut:
        named = ", ".join(cut[:3]) + ", …" * (len(cut) > 3)
        why = f"{counted(len(cut), 'debate')} ended before max_rounds ({named}), so those that ran on are the hard ones"
    audited = [debate for debate in ended if debate.audited and not debate.cut_short]
    if not labelled(audited):
        return Sample([], notes, f"{why}, and no audited debate is labelled. {_AUDIT_ADVICE}")
    notes.append(f"Certifying on the {len(labelled(audited)):,} labelled audited debates alone: {why}.")
    warning, strong = selectivity(audited) or ("", False)
    if strong:
        return Sample([], [*notes, warning], f"even the audited debates were labelled selectively. {_AUDIT_ADVICE}")
    return Sample(labelled(audited), [*notes, *filter(None, [warning])])
