"""An evaluation as one self-contained HTML page."""

import io
from collections.abc import Sequence

import jinja2
import matplotlib
from matplotlib.figure import Figure

from saucepan.analysis import tables
from saucepan.analysis.charts import Chart, charts
from saucepan.analysis.evaluating import Evaluated

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "saucepan",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
}


def render(evaluated: Evaluated, sources: Sequence[str]) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("saucepan.analysis", "."), autoescape=True)
    summary = evaluated.summary
    return templates.get_template("report.html").render(
        sources=sources,
        gate=tables.gate_sentence(summary),
        findings=tables.findings(summary),
        headline=tables.headline(summary),
        remarks=tables.remarks(summary),
        tables=tables.tables(summary),
        charts=[(chart.title, chart.caption, _svg(chart)) for chart in charts(evaluated)],
    )


def _svg(chart: Chart) -> str | None:
    if chart.draw is None:
        return None
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5.4, 3.8), layout="constrained")
        chart.draw(figure.add_subplot())
        figure.legend(loc="outside lower center", ncols=4, fontsize=9, columnspacing=1.2, handletextpad=0.4)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
