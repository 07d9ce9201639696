"""`saucepan tune`."""

from saucepan.cli.files import check_target, read_profile
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.offline import Logs, OutFile, SettingsFile, emit, load, require_extra
from saucepan.cli.terminal import progress, say
from saucepan.core.filter import PRESETS, Filter


def tune(
    logs: Logs,
    out: OutFile = None,
    settings: SettingsFile = None,
    matcher_url: MatcherUrl = None,
    matcher_model: MatcherModel = None,
    matcher_seconds: MatcherSeconds = DEFAULT_SECONDS,
) -> None:
    """Search the filter's four parameters, and keep the preset unless the gain on held-out groups is clear."""
    require_extra()
    check_target(out, *logs)
    from saucepan.analysis import tuning

    base = read_profile(settings)
    judge = model_judge(matcher_url, matcher_model, matcher_seconds)
    tuned = tuning.tune(load(logs, base, judge, {}), base, progress)
    present = "the preset" if tuned.present in PRESETS.values() else "the present filter"
    low, high = tuned.gain_interval
    say(
        f"On held-out groups of {tuned.debates:,} debates, AUROC is {tuned.present_auroc:.3f} with {present} and "
        f"{tuned.searched_auroc:.3f} with the search: a gain of {tuned.searched_auroc - tuned.present_auroc:+.3f} "
        f"(95% interval {low:+.3f} to {high:+.3f})."
    )
    if tuned.adopted:
        dropped = " The calibration was for the old filter, and is left out." * bool(base.calibration)
        say(f"The gain is clear: using {_describe(tuned.best)}.{dropped} Pass this to calibrate with --settings.")
    else:
        say(f"The gain is not clear: keeping {present} ({_describe(tuned.present)}).")
    emit(tuned.profile, out)


def _describe(params: Filter) -> str:
    return f"lambda {params.lambda_:g}, q {params.q:g}, mu0 {params.mu0:g}, v0 {params.v0:g}"
