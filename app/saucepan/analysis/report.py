"""An evaluation as one self-contained HTML page."""

import io
from collections.abc import Sequence

import jinja2
import matplotlib
from matplotlib.figure import Figure

from saucepan.analysis import tables
from saucepan.analysis.charts import TOO_FEW, Chart, charts
from saucepan.analysis.evaluating import FEWEST_TO_TELL, Evaluated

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
        charts=[(title, *_caption_and_svg(chart, evaluated)) for title, chart in charts(evaluated).items()],
    )


def _caption_and_svg(chart: Chart, evaluated: Evaluated) -> tuple[str, str | None]:
    if evaluated.summary.groups < FEWEST_TO_TELL:
        return TOO_FEW.format(FEWEST_TO_TELL, "labelled questions"), None
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5.4, 3.8), layout="constrained")
        caption = chart(evaluated, axes := figure.add_subplot())
        if not axes.has_data():
            return caption, None
        figure.legend(loc="outside lower center", ncols=4, fontsize=9, columnspacing=1.2, handletextpad=0.4)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return caption, text.getvalue()[text.getvalue().index("<svg") :]
