"""An evaluation as one self-contained HTML page."""

import io
from collections.abc import Callable, Sequence

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from saucepan.analysis import metrics, tables
from saucepan.analysis.evaluating import Evaluated
from saucepan.analysis.rounds import Rounds

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#767676"
_LINES = {"sauce": BLUE, "support": GREEN, "probability": ORANGE, "mean_agreement": PINK}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "saucepan",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
}


def render(evaluated: Evaluated, sources: Sequence[str]) -> str:
    charts = [(title, caption, _svg(draw, evaluated)) for title, caption, draw in _CHARTS]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("saucepan.analysis", "."), autoescape=True)
    summary = evaluated.summary
    return templates.get_template("report.html").render(
        sources=sources,
        headline=tables.headline(summary),
        remarks=tables.remarks(summary),
        tables=tables.tables(summary),
        charts=charts,
    )


def _svg(draw: Callable[[Axes, Evaluated], None], evaluated: Evaluated) -> str | None:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5.4, 3.8), layout="constrained")
        draw(axes := figure.add_subplot(), evaluated)
        if not axes.has_data():
            return None
        figure.legend(loc="outside lower center", ncols=4, fontsize=9, columnspacing=1.2, handletextpad=0.4)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _percentages(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _coverage(axes: Axes, evaluated: Evaluated) -> None:
    count = len(evaluated.right)
    for name in filter(evaluated.scores.__contains__, _LINES):
        ranking = metrics.Ranking(evaluated.scores[name], evaluated.right)
        # Only where a threshold could fall, and not on so few debates that the line is noise.
        ends = ranking.tie_ends[ranking.tie_ends + 1 >= min(max(count // 50, 10), count)]
        ends = ends[np.unique(np.linspace(0, len(ends) - 1, 300).astype(int))]
        error = np.cumsum(~evaluated.right[ranking.order])[ends] / (ends + 1)
        axes.plot(
            (ends + 1) / count,
            error,
            color=_LINES[name],
            label=name,
            marker="o" if len(ends) < 30 else "",
            ms=3,
        )
    _percentages(axes, "Debates accepted, surest first", "Error among those accepted")
    axes.set(xlim=(0, 1.01), ylim=(0, None))


def _reliability(axes: Axes, evaluated: Evaluated) -> None:
    if (probability := evaluated.scores.get("probability")) is None:
        return
    said, seen, counts = np.array(metrics.reliability(probability, evaluated.right)).T
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="perfect")
    axes.plot(said, seen, color=ORANGE, linewidth=1, label="probability")
    axes.scatter(said, seen, 12 + 180 * counts / counts.max(), ORANGE, zorder=3)
    _percentages(axes, "Probability given", "Share that was right")


def _trajectories(axes: Axes, evaluated: Evaluated) -> None:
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


def _savings(axes: Axes, evaluated: Evaluated) -> None:
    if (policy := evaluated.summary.policy) is None:
        return
    rounds = Rounds(evaluated.debates)
    thresholds = [twentieths / 20 for twentieths in range(6, 21)]
    replays = rounds.replay(rounds.now.feature("support"), rounds.later.feature("support"), thresholds)
    saved = [1 - each.round.sum() / len(rounds.debate) for each in replays]
    axes.plot(saved, [each.right.mean() for each in replays], ".", color=GREY, label="other min_support")
    marks = {
        "policy": (BLUE, "o", "policy"),
        "every_round": (ORANGE, "s", "every round"),
        "unanimity": (GREEN, "^", "unanimity"),
    }
    for name, replayed in {"policy": policy, **evaluated.summary.rules}.items():
        colour, marker, label = marks[name]
        axes.plot(replayed.rounds_saved, replayed.accuracy, marker, color=colour, ms=9, alpha=0.85, label=label)
    low, high = axes.get_ylim()
    axes.set_ylim(max(low - 0.03, 0), min(high + 0.03, 1.01))
    _percentages(axes, "Rounds saved", "Accuracy at the decision")


_CHARTS = (
    ("Error against coverage", "Accept the surest debates first. Lower is better.", _coverage),
    (
        "Reliability",
        "On the dotted line, probabilities mean what they say. Larger dots hold more debates.",
        _reliability,
    ),
    ("μ by round", "The mean and the middle half, among the debates that reached each round.", _trajectories),
    (
        "Rounds saved against accuracy",
        "Up and to the right is better. Grey dots are gates from 0.3 to 1.",
        _savings,
    ),
)
