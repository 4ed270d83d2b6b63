"""The score against the labels used, from which a reader can tell how many to pay for."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from driftstudy.ranking.blocks import count_of
from driftstudy.reporting.caveats import metric_caveats
from driftstudy.reporting.figures.style import COLUMN, Drawing, NothingToDrawError, add_legend, wrapped
from driftstudy.reporting.figures.styles import DASHES, method_looks
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import directed, heading, scope
from driftstudy.study.schema.outputs import FigureEntry


def budget(results: Results, entry: FigureEntry) -> Drawing:
    """A line for each method and way of choosing labels. Every point is a mean over the same streams."""
    metric, chosen = results.metric(entry.metric), results.select(entry, ranked_only=True)
    rows = chosen.dropna(subset=["label_share", "labels_used", metric.name])
    rows = rows[(rows["delay"] == 0) & (rows["mature"] == "")]
    rows = rows[rows.groupby(["method", "labelling"])["labels"].transform("nunique") > 1]
    points = rows.drop_duplicates(["stream", "method", "labels"]).groupby("stream").size()
    rows = rows[rows["stream"].isin(points.index[points == rows.groupby(["method", "labels"]).ngroups])]
    if rows.empty:
        raise NothingToDrawError("no way of choosing labels was run at two shares")
    figure, looks, kinds = Figure(figsize=(COLUMN, 2.4)), method_looks(results), list(rows["labelling"].unique())
    axes, handles = figure.subplots(), {}
    for (method, kind), runs in rows.groupby(["method", "labelling"], sort=False):
        by_stream = runs.groupby(["label_share", "stream"])[["labels_used", metric.name]].mean()
        means = by_stream.groupby(level=0).mean()
        look: Any = looks[method] | {"linestyle": DASHES[kinds.index(kind) % len(DASHES)]}
        name = results.method_title(method) + f", {kind}" * (len(kinds) > 1)
        handles[name] = axes.plot(means["labels_used"], means[metric.name], **look)[0]
    axes.set(xscale="log", xlabel="Labels used", ylabel=wrapped(heading(metric), 2))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.set_xticks(rows.groupby("label_share")["labels_used"].mean().round())
    axes.grid(linewidth=0.3)
    add_legend(figure, list(handles.values()), list(handles))
    streams = count_of(rows["stream"].nunique(), "stream")
    caption = f"Mean {directed(metric)} against the labels used per stream{scope(results, entry)}, over {streams}."
    return Drawing(figure, caption, "cost", metric_caveats(results, rows, metric))
