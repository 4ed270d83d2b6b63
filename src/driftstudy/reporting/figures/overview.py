"""Figures across streams: the critical-difference diagram, scores against label availability, and standings."""

from contextlib import suppress
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from driftstudy.base.errors import UserError
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.friedman import friedman_nemenyi
from driftstudy.ranking.ranks import NOT_TESTED
from driftstudy.reporting.caveats import metric_caveats
from driftstudy.reporting.evidence import UNITS, blocks_of, independent, rank_rows
from driftstudy.reporting.figures.style import (
    BLACK,
    BLUE,
    COLUMN,
    DASHES,
    PAGE,
    SILVER,
    Drawing,
    NothingToDrawError,
    add_legend,
    method_styles,
    wrapped,
)
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.wording import NOTHING, capitalised, directed, heading, listing, number, p_text, scope
from driftstudy.study.schema.outputs import FigureEntry


def critical_difference(results: Results, entry: FigureEntry) -> Drawing:
    import scikit_posthocs

    metric, design = results.metric(entry.metric), results.study.ranking
    rows = results.select(entry, ranked_only=True)
    blocks = blocks_of(results, rows, metric, design.unit)
    # Friedman's test cannot allow for the autocorrelation of periods.
    test = None if blocks.unit == "period" else friedman_nemenyi(blocks, design.alpha, not metric.higher_is_better)
    if test is None:
        raise NothingToDrawError(f"it needs three methods whose {metric.title} differs over two independent blocks")
    methods, looks = test.average_ranks.index, method_styles(results)
    figure = Figure(figsize=(COLUMN if len(methods) < 9 else PAGE, 1.1 + 0.16 * len(methods)))
    ruler, axes = figure.subplots(2, sharex=True, height_ratios=[0.2, 0.4 + 0.16 * len(methods)])
    parts = scikit_posthocs.critical_difference_diagram(
        test.average_ranks,
        test.joined(design.alpha).astype(float),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={method: looks[method]["color"] for method in methods},
        crossbar_props={"color": BLACK, "linewidth": 1.6},
        text_h_margin=0.05,
    )
    for label in parts["labels"]:
        name = f"{results.method_title(label.get_text())} ({test.average_ranks[label.get_text()]:.1f})"
        label.set(text=wrapped(name, 0.36 * figure.get_figwidth(), 7), color=BLACK, fontsize=7)
    start = test.average_ranks.min()
    ruler.plot([start, start + test.critical_difference], [0, 0], color=BLACK, marker="|", markersize=5)
    ruler.set_title(f"Critical difference: {test.critical_difference:.2f}", fontsize=7, loc="left", pad=0)
    ruler.set_axis_off()
    axes.spines["top"].set_visible(True)
    axes.set_xlabel("Average rank")
    caption = (
        f"Average ranks by {directed(metric)}{scope(results, entry)} over the {count_of(test.blocks, blocks.unit)} "
        f"that all methods ran (Friedman, {p_text(test.p)}). A bar joins methods that Nemenyi's test does not "
        f"separate at alpha {design.alpha:g}. {UNITS[blocks.unit]}"
    )
    return Drawing(figure, caption, "ranks", metric_caveats(results, rows, metric))


def availability(results: Results, entry: FigureEntry) -> Drawing:
    """Means above, and below them the rank of each method under each labelling."""
    rows, metric, rankings = results.select(entry, ranked_only=True), results.metric(entry.metric), {}
    for labels in in_order(rows, "labels"):
        with suppress(UserError):  # The summary says why a labelling cannot be ranked.
            if ranking := rank_rows(results, rows[rows["labels"] == labels], metric, results.study.ranking):
                rankings[labels] = ranking
    if len(rankings) < 2:
        raise NothingToDrawError(f"fewer than two labellings can be ranked by {metric.title}")
    methods = sorted(
        {method for ranking in rankings.values() for method in ranking.ranks},
        key=lambda method: (
            sum(r.ranks.get(method, len(r.ranks)) for r in rankings.values()),
            sum(list(r.means).index(method) for r in rankings.values() if method in r.means),
            method,
        ),
    )
    figure = Figure(figsize=(PAGE, 3.4 + 0.15 * len(methods)))
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.8, 0.15 * len(methods)])
    looks, handles = method_styles(results), []
    for row, method in enumerate(methods):
        means = [ranking.means.get(method, float("nan")) for ranking in rankings.values()]
        handles += above.plot(means, zorder=len(methods) + 2 - row, **looks[method])
        for column, (ranking, mean) in enumerate(zip(rankings.values(), means, strict=True)):
            first = ranking.ranks.get(method) == 1 and ranking.test != NOT_TESTED
            text = f"{ranking.ranks[method]}  ({number(mean, metric)})" if method in ranking.ranks else NOTHING
            below.text(column, row, text, ha="center", va="center", fontsize=6.5, weight="bold" if first else "normal")
            if first:
                below.add_patch(Rectangle((column - 0.48, row - 0.48), 0.96, 0.96, color="#dcebf8", linewidth=0))
    above.set(ylabel=wrapped(heading(metric), 2.6), xlim=(-0.5, len(rankings) - 0.5))
    above.grid(axis="y", linewidth=0.3)
    titles = [wrapped(results.labels_title(labels), (PAGE - 1.2) / len(rankings), 7) for labels in rankings]
    below.set_xticks(range(len(rankings)), titles)
    below.set_yticks(range(len(methods)), [results.method_title(method) for method in methods])
    below.set_ylim(len(methods) - 0.5, -0.5)
    below.tick_params(length=0, labelsize=7)
    below.spines[:].set_visible(False)
    add_legend(figure, handles, [results.method_title(method) for method in methods])
    tests = "; ".join(dict.fromkeys(ranking.test for ranking in rankings.values()))
    caption = (
        f"Mean {directed(metric)} against label availability{scope(results, entry)}. "
        f"Below: rank, and mean in brackets ({tests})."
    )
    notes = [remark for ranking in rankings.values() for remark in ranking.remarks]
    notes += [UNITS[ranking.unit] for ranking in rankings.values() if ranking.unit in ("replicate", "period")]
    return Drawing(figure, caption, "summary", notes + metric_caveats(results, rows, metric))


def standings(results: Results, entry: FigureEntry) -> Drawing:
    """A bar for each method's mean, best first. Those of rank 1 are coloured."""
    rows, metric = results.select(entry, ranked_only=True), results.metric(entry.metric)
    try:
        ranking = rank_rows(results, rows, metric, independent(results))
    except UserError:
        ranking = None
    if ranking is None:
        raise NothingToDrawError(f"the methods cannot be ranked by {metric.title}")
    figure = Figure(figsize=(0.7 * PAGE, 0.8 + 0.19 * len(ranking.ranks)))
    axes, tested = figure.subplots(), ranking.test != NOT_TESTED
    colours = [BLUE if tested and rank == 1 else SILVER for rank in ranking.ranks.values()]
    bars = axes.barh(range(len(colours)), list(ranking.means.values()), color=colours)
    labels = [number(ranking.means[m], metric) + f"  (rank {rank})" * tested for m, rank in ranking.ranks.items()]
    axes.bar_label(bars, labels, padding=3)
    axes.set_yticks(range(len(colours)), [results.method_title(method) for method in ranking.ranks])
    titles = listing(map(results.labels_title, in_order(rows, "labels")), most=2)
    title = wrapped(f"{capitalised(titles)}, over {count_of(ranking.blocks, ranking.unit)}", 0.5 * PAGE)
    axes.set(xlabel=heading(metric), title=title, xmargin=0.25, ymargin=0.02)
    axes.invert_yaxis()
    caption = f"Mean {directed(metric)}{scope(results, entry)} ({ranking.test})."
    return Drawing(figure, caption, "summary", [*ranking.remarks, *metric_caveats(results, rows, metric)])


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
    figure, looks, kinds = Figure(figsize=(COLUMN, 2.4)), method_styles(results), list(rows["labelling"].unique())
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
