"""The charts of the report."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Bbox

from saucepan.analysis import metrics
from saucepan.analysis.evaluating import FEWEST_TO_TELL, Evaluated
from saucepan.analysis.tables import NAMES
from saucepan.certify.debates import Debate
from saucepan.certify.results import Result
from saucepan.certify.rounds import Rounds, at_thresholds
from saucepan.core.wording import percent

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#767676"
_LINES = {"sauce": BLUE, "support": GREEN, "probability": ORANGE, "conviction": SKY, "mean_agreement": PINK}
_POLICY_MARKS: dict[str, dict[str, Any]] = {
    "saucepan": {"marker": "o", "mfc": "none", "mec": BLUE, "mew": 2.5, "ms": 13},
    "best_member": {"marker": "D", "color": PINK},
    "plain_vote": {"marker": "s", "color": ORANGE},
    "first_round_unanimity": {"marker": "^", "color": GREEN},
}
_THRESHOLDS = [twentieths / 20 for twentieths in range(1, 21)]
# Where a threshold's label may stand, in points from its dot.
_LABEL_OFFSETS = ((42, 0), (-42, 0), (0, 20), (0, -20), (36, -16), (-36, 16))
TOO_FEW = "There are too few to tell: this needs {} {}."

# A chart draws on the axes and returns its caption. If it draws nothing, the caption says why.
Chart = Callable[[Evaluated, Axes], str]


def charts(evaluated: Evaluated) -> dict[str, Chart]:
    """Return the charts by their titles."""
    one_round = all(len(debate.agreement) == 1 for debate in evaluated.debates)
    gates_title = f"Error of accepted answers against {'the share accepted' if one_round else 'rounds saved'}"
    return {
        "Accepted against cost": _comparison,
        gates_title: partial(_gates, one_round=one_round),
        "Error against coverage": _coverage,
        "Reliability": _reliability,
        **({"Confidence of right and wrong answers": _histogram} if one_round else {"μ by round": _trajectories}),
    }


def _comparison(evaluated: Evaluated, axes: Axes) -> str:
    if (comparison := evaluated.summary.comparison) is None:
        return "This needs each agent's answer, in debates that share their settings."
    target, certified = percent(comparison.target_error), {n: each for n, each in comparison.policies.items() if each}
    if not certified:
        return f"No policy can be certified at {target} error. Try a higher --target-error."
    for name, each in certified.items():
        axes.plot(each.spent, each.accepted, linestyle="", label=NAMES[name], gid=name, **_POLICY_MARKS[name])
    unit = "Calls" if any(each.cost_saved is None for each in certified.values()) else "Cost"
    _percentages(axes, f"{unit}, as a share of the full run", "Answers accepted")
    axes.set(xlim=(0, 1.05), ylim=(0, 1.05))
    caption = f"Each policy is certified at {target} error on the same labels. Up and to the left is better."
    if missing := [NAMES[name] for name in comparison.policies if name not in certified]:
        caption += f" Not certified: {', '.join(missing)}."
    return caption


def _gates(evaluated: Evaluated, axes: Axes, *, one_round: bool) -> str:
    def point(result: Result) -> tuple[float, float]:
        return result.accepted if one_round else result.rounds_saved, result.accepted_error or 0.0

    summary = evaluated.summary
    if summary.policy is None:
        return "This needs each agent's answer, which the log lacks."
    setting, gates = _other_gates(evaluated.debates)
    if not gates:
        return TOO_FEW.format(FEWEST_TO_TELL, "accepted answers")
    points = list(map(point, gates.values()))
    axes.plot(*zip(*points, strict=True), ".", color=GREY, markersize=8, label=setting)
    marks = (
        (summary.rules["every_round"], "accept all", _POLICY_MARKS["plain_vote"]),
        (summary.rules["unanimity"], "unanimity", _POLICY_MARKS["first_round_unanimity"]),
        (summary.policy, "gate in use", _POLICY_MARKS["saucepan"]),
    )
    for rule, label, style in marks:
        if rule.accepted_count >= FEWEST_TO_TELL:
            axes.plot(*point(rule), linestyle="", label=label, gid=label.replace(" ", "-"), **style)
            points.append(point(rule))
    _percentages(axes, "Answers accepted" if one_round else "Rounds saved", "Error of accepted answers")
    right, top = (max(max(values), 0.05) for values in zip(*points, strict=True))
    axes.set(xlim=(-0.06 * right, 1.12 * right), ylim=(-0.04 * top, 1.15 * top))
    labels = [thresholds + ("" if one_round else f" ({gate.accepted:.0%})") for thresholds, gate in gates.items()]
    _label_points(axes, labels, points)
    caption = f"Down and to the right is better. Each grey dot is a {setting}"
    caption += "." if one_round else ", with the share that it accepts in brackets."
    if summary.policy.accepted_count < FEWEST_TO_TELL:
        caption += " The gate in use accepts too few to tell its error."
    return caption


def _other_gates(debates: list[Debate]) -> tuple[str, dict[str, Result]]:
    """Return the setting that the gate in use depends on, and the result of each range of its thresholds."""
    certified = any(debate.voted.rounds[0].certified for debate in debates)
    rounds, candidates = Rounds(debates, certified=certified), at_thresholds(_THRESHOLDS)
    common = Counter(debate.settings.min_probability for debate in debates).most_common(1)[0][0]
    example = next(debate for debate in debates if debate.settings.min_probability == common)
    if common is not None and (calibration := example.voted.calibration) and calibration.curves:
        name, replays = "probability", rounds.replay_calibrated(calibration.curves, candidates)
    else:
        name = "support" if example.settings.min_confidence is None else "confidence"
        replays = rounds.replay(rounds.now.input(name), rounds.later.input(name), candidates)
    alike = defaultdict(list)
    for threshold, replay in zip(_THRESHOLDS, replays, strict=True):
        if replay.accepted.sum() >= FEWEST_TO_TELL:
            alike[replay.result(debates)].append(threshold)
    ranges = {"–".join(f"{end:g}" for end in sorted({each[0], each[-1]})): result for result, each in alike.items()}
    return f"min_{name}", ranges


def _label_points(axes: Axes, labels: list[str], points: list[tuple[float, float]]) -> None:
    """Put a label beside each of the first points, last first, and leave out any that would cover something."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    taken = [Bbox.from_bounds(x - 8, y - 8, 16, 16) for x, y in axes.transData.transform(points)]
    for label, point in reversed(list(zip(labels, points, strict=False))):
        for offset in _LABEL_OFFSETS:
            place = partial(axes.annotate, label, point, offset, textcoords="offset points", ha="center", va="center")
            trial = place(size=8)
            box = trial.get_window_extent().padded(2)
            trial.remove()
            if not box.count_overlaps(taken) and axes.bbox.count_contains(box.corners()) == 4:
                taken.append(box)
                line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
                place(size=8, arrowprops=line, gid=f"threshold-{len(taken)}")
                break


def _coverage(evaluated: Evaluated, axes: Axes) -> str:
    count = len(evaluated.right)
    for name in [name for name in _LINES if name in evaluated.scores][:4]:
        ranking = metrics.Ranking(evaluated.scores[name], evaluated.right)
        # Only where a threshold could fall, and not on so few debates that the line is noise.
        ends = ranking.tie_ends[ranking.tie_ends + 1 >= max(count // 50, 10)]
        ends = ends[np.unique(np.linspace(0, len(ends) - 1, 300).astype(int))]
        error = np.cumsum(~evaluated.right[ranking.order])[ends] / (ends + 1)
        axes.plot((ends + 1) / count, error, color=_LINES[name], label=name, marker="o" * (len(ends) < 30), ms=3)
    _percentages(axes, "Debates accepted, highest score first", "Error of accepted answers")
    top = max(axes.get_ylim()[1], 0.05)
    axes.set(xlim=(0, 1.02), ylim=(-0.02 * top, top))
    return "The error if only the debates with the highest scores were accepted. Lower is better."


def _reliability(evaluated: Evaluated, axes: Axes) -> str:
    if (probability := evaluated.probability) is None:
        return f"This needs a probability, but {evaluated.summary.unavailable['probability']}."
    said, seen, counts = np.array(metrics.reliability(probability, evaluated.right)).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="perfect")
    axes.plot(said, seen, color=ORANGE, linewidth=1, label="probability")
    axes.scatter(said, seen, 12 + 180 * counts / counts.max(), ORANGE, zorder=3)
    _percentages(axes, "Probability given", "Share that was right")
    return "On the dotted line, probabilities mean what they say. Larger dots hold more debates."


def _histogram(evaluated: Evaluated, axes: Axes) -> str:
    confidence, right = evaluated.scores["sauce"], evaluated.right
    axes.hist([confidence[right], confidence[~right]], 20, range=(0, 1), color=[BLUE, ORANGE], label=["right", "wrong"])
    axes.set(xlabel="Confidence", ylabel="Debates")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return "How many debates had each confidence. The less the colours overlap, the better."


def _trajectories(evaluated: Evaluated, axes: Axes) -> str:
    for right, colour, label in ((True, BLUE, "ended right"), (False, ORANGE, "ended wrong")):
        runs = [debate.states for debate in evaluated.debates if debate.right is right]
        rounds = np.arange(max(map(len, runs), default=0))
        mus = [[run[index].mu for run in runs if index < len(run)] for index in rounds]
        if mus:
            low, high = np.array([np.percentile(each, [25, 75]) for each in mus]).T
            axes.fill_between(rounds + 1, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(rounds + 1, [np.mean(each) for each in mus], color=colour, marker="o", label=label)
    axes.set(xlabel="Round", ylabel="μ", ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return "The mean and the middle half, among the debates that reached each round."


def _percentages(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
