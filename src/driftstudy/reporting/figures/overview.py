"""Figures across streams: differences from the leader, scores by labelling and by labels used, and average ranks."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.comparison import Comparison
from driftstudy.ranking.ranks import friedman_nemenyi
from driftstudy.reporting.agreement import CELL, chosen_cells, compared_cells, labelling_kinds, own_cells
from driftstudy.reporting.caveats import metric_caveats
from driftstudy.reporting.comparisons import compared, notes_on_tests, place, settings
from driftstudy.reporting.figures.style import (
    BLACK,
    BLUE,
    COLUMN,
    DASHES,
    PAGE,
    SILVER,
    SLATE,
    Drawing,
    NothingToDrawError,
    add_legend,
    method_styles,
    wrapped,
)
from driftstudy.reporting.group_ranks import UNITS, blocks_of
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import is_number
from driftstudy.reporting.wording import NOTHING, capitalised, directed, heading, listing, number, p_text, scope
from driftstudy.study.schema.outputs import FigureEntry

ROW_HEIGHT = 0.16  # Inches for each method.
MOST_ROWS = 18  # In each of the two columns of the opening figure, so that it fits a screen beside the findings.
MOST_IN_COLUMN = 8  # More methods than these need the page's width for their average ranks.
DODGE = 0.5  # The share of a labelling's width over which the methods' points are spread.
SHADE = "#dcebf8"
_AMOUNT = re.compile(r"(?<=:)([0-9.]+(?:e-?[0-9]+)?)")  # A number in a labelling, such as its share or its delay.


@dataclass(frozen=True)
class Row:
    """A method in a plot of differences. `standing` is leader, tied, behind or untested.

    `difference` is its score minus the leader's. An end of `interval` may be infinite.
    """

    title: str
    standing: str
    score: str
    difference: float | None
    interval: tuple[float, float] | None
    difference_text: str
    interval_text: str


def differences(results: Results, entry: FigureEntry) -> Drawing:
    """The figure that opens the report: a panel for each setting of the findings, as far as there is room."""
    metric = _metric(results, entry)
    found = [comparison for comparison in settings(results, metric) if len(comparison.means) > 1]
    if not found:
        raise NothingToDrawError(f"fewer than two methods have a {metric.title}")
    panels = [(place(results, comparison), _rows(results, comparison, metric)) for comparison in found]
    shown = min(len(panels), 2 * max(MOST_ROWS // max(len(rows) for _, rows in panels), 1))
    caption = _caption(metric, found)
    if shown < len(panels):
        caption += f" These are the first {shown} of {len(panels)} settings."
    plot = {"shown": _for_the_page(panels[:shown]), "others": _for_the_page(panels[shown:])}
    return Drawing(_draw_panels(panels[:shown], metric), caption, "summary", notes_on_tests(found), plot=plot)


def standings(results: Results, entry: FigureEntry) -> Drawing:
    """The same plot for the scores that the entry selects."""
    metric = _metric(results, entry)
    comparison = compared(results, entry, metric)
    if comparison is None or len(comparison.means) < 2:
        raise NothingToDrawError(f"fewer than two methods have a {metric.title}")
    rows = results.select(entry, ranked_only=True)
    labellings = listing(map(results.labels_title, in_order(rows, "labels")), most=2)
    where = results.stream_title(comparison.stream) if comparison.stream else count_of(comparison.streams, "stream")
    panel = f"{capitalised(labellings)}, on {where}", _rows(results, comparison, metric)
    caption = _caption(metric, [comparison], scope(results, entry))
    notes = [*notes_on_tests([comparison]), *metric_caveats(results, rows, metric)]
    return Drawing(_draw_panels([panel], metric), caption, "ranks", notes)


def _metric(results: Results, entry: FigureEntry) -> Metric:
    return results.metric(entry.metric) if entry.metric else results.leading_metric


def _rows(results: Results, comparison: Comparison, metric: Metric) -> list[Row]:
    def signed(value: float) -> str:
        if math.isinf(value):
            return "+∞" if value > 0 else "-∞"
        return number(value, metric, finer=True, signed=True)

    rows = []
    for method, mean in comparison.means.items():
        title, score = results.method_title(method), number(mean, metric)
        if method == comparison.leader:
            rows.append(Row(title, "leader", score, 0.0, None, "leader", ""))
            continue
        gap = comparison.between(method, comparison.leader)
        size = gap.mean if math.isfinite(gap.mean) else None
        if not gap.test or math.isnan(gap.low):
            rows.append(Row(title, "untested", score, size, None, signed(gap.mean), ""))
            continue
        standing = "tied" if method in comparison.tied else "behind"
        ends = f"({signed(gap.low)} to {signed(gap.high)})"
        rows.append(Row(title, standing, score, size, (gap.low, gap.high), signed(gap.mean), ends))
    return rows


def _caption(metric: Metric, found: list[Comparison], within: str = "") -> str:
    caption = f"Each method's {directed(metric)}{within}, and its difference from the leader's"
    if not any(comparison.tested for comparison in found):
        return f"{caption}. No difference could be tested."
    caption += (
        f", with a {100 * (1 - found[0].alpha):g}% interval. Blue marks the leader and the methods that are too close "
        "to it to call."
    )
    if not all(lead.test for comparison in found for lead in comparison.leads.values()):
        caption += " A hollow point could not be tested."
    return caption


def _extent(rows: list[Row]) -> tuple[float, float]:
    """The ends of an axis that holds every point and every finite end of an interval, with a margin."""
    values = [value for row in rows for value in (row.difference or 0, *(row.interval or ())) if math.isfinite(value)]
    margin = 0.04 * (max(values) - min(values)) or 1
    return min(values) - margin, max(values) + margin


def _for_the_page(panels: list[tuple[str, list[Row]]]) -> list[dict[str, Any]]:
    """The panels as report.html sets them, with every position as a percentage of the one axis that they share."""
    if not panels:
        return []
    ends = _extent([row for _, rows in panels for row in rows])

    def at(value: float) -> float:
        return round(float(np.interp(value, ends, (0, 100))), 2)

    return [
        {
            "title": title,
            "zero": at(0),
            "rows": [
                vars(row)
                | {
                    "difference": None if row.difference is None else at(row.difference),
                    "interval": [at(end) for end in row.interval or ()],
                }
                for row in rows
            ],
        }
        for title, rows in panels
    ]


def _draw_panels(panels: list[tuple[str, list[Row]]], metric: Metric) -> Figure:
    columns, tallest = min(len(panels), 2), max(len(rows) for _, rows in panels)
    lines = math.ceil(len(panels) / columns)
    width = PAGE if columns > 1 else 0.75 * PAGE
    figure = Figure(figsize=(width, 0.4 + lines * (0.4 + ROW_HEIGHT * tallest)))
    grid = figure.subplots(lines, columns, squeeze=False, gridspec_kw={"wspace": 0.1}).ravel()
    ends = _extent([row for _, rows in panels for row in rows])
    for axes, (title, rows) in zip(grid, panels, strict=False):
        _draw_rows(axes, rows, ends, with_intervals=columns == 1)
        axes.set(xlim=ends, ylim=(tallest - 0.5, -0.5))
        axes.set_title(wrapped(title, width / columns - 1))
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    figure.supxlabel(f"{heading(metric)}, and its difference from the leader's", fontsize=7.5)
    return figure


def _draw_rows(axes: Axes, rows: list[Row], ends: tuple[float, float], with_intervals: bool) -> None:
    axes.axvline(0, color=SLATE, linewidth=0.6)
    for index, row in enumerate(rows):
        colour = BLUE if row.standing in ("leader", "tied") else SILVER
        if row.interval:
            axes.plot(np.clip(row.interval, *ends), [index, index], color=colour, linewidth=1.4)
        if row.difference is not None:
            fill = "white" if row.standing == "untested" else colour
            axes.plot(row.difference, index, "o", color=colour, markerfacecolor=fill, markersize=4.5)
        text = f"{row.difference_text} {row.interval_text}" if with_intervals else row.difference_text
        axes.text(1.02, index, text, transform=axes.get_yaxis_transform(), va="center", fontsize=7)
    names = [f"{_shortened(row.title)}   {row.score}" for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.get_yticklabels()[0].set_fontweight("bold")
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.grid(axis="y", linewidth=0.3, color="#e8ebef")
    axes.spines["left"].set_visible(False)


def _shortened(title: str, most: int = 28) -> str:
    """The middle goes, as variants of a method tend to differ at the end."""
    return title if len(title) <= most else f"{title[: most // 2]}…{title[-(most // 2) :]}"


def availability(results: Results, entry: FigureEntry) -> Drawing:
    """Each method's score under each labelling: as points above, and as numbers below."""
    rows, metric = results.select(entry, ranked_only=True), _metric(results, entry)
    found = {
        labels: comparison
        for labels in in_order(rows, "labels")
        if (comparison := compared(results, entry.narrowed(labels=[labels]), metric))
    }
    if len(found) < 2:
        raise NothingToDrawError(f"fewer than two labellings have a {metric.title}")
    scales = ordered_labellings(list(found))
    means = pd.DataFrame({labels: found[labels].means for scale in scales for labels in scale})
    means = means.loc[means.rank(ascending=not metric.higher_is_better).mean(axis=1).sort_values(kind="stable").index]
    figure = Figure(figsize=(PAGE, 3.2 + ROW_HEIGHT * len(means)))
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.6, ROW_HEIGHT * len(means)])
    styles, handles = method_styles(results), []
    for index, (method, scores) in enumerate(means.iterrows()):
        offset = DODGE * ((index + 0.5) / len(means) - 0.5)
        style: Any = styles[str(method)] | {"markersize": 4, "linewidth": 0.8}
        for scale in scales:
            (line,) = above.plot(means.columns.get_indexer(scale) + offset, scores[scale], **style)
        handles.append(line)
    for edge in np.cumsum([len(scale) for scale in scales[:-1]]):
        above.axvline(edge - 0.5, color=SILVER, linewidth=0.4)
    above.set(ylabel=wrapped(heading(metric), 2.4), xlim=(-0.5, len(found) - 0.5))
    above.tick_params(axis="x", length=0)
    above.grid(axis="y", linewidth=0.3)
    _draw_scores(results, below, means, found, metric)
    add_legend(figure, handles, [results.method_title(method) for method in means.index])
    caption = f"Mean {directed(metric)} under each labelling{scope(results, entry)}."
    if len(scales) < len(found):
        caption += " Lines join labellings that differ only in amount."
    if any(comparison.tested for comparison in found.values()):
        caption += " Bold marks the best mean, and shading the methods that are not shown to be worse."
    else:
        caption += " Bold marks the best mean, which is no test."
    notes = notes_on_tests(list(found.values()))
    return Drawing(figure, caption, "scores", notes + metric_caveats(results, rows, metric))


def ordered_labellings(labellings: list[str]) -> list[list[str]]:
    """Groups those that lie on one scale, as they differ in one and the same number, and sorts each group by it.

    >>> ordered_labellings(["uniform:0.05", "initial:400", "uniform:0.01", "uniform:0.05+delay:9"])
    [['uniform:0.01', 'uniform:0.05'], ['initial:400'], ['uniform:0.05+delay:9']]
    """

    def one_scale(specs: list[str]) -> bool:
        parts = [_AMOUNT.split(spec) for spec in specs]  # Words and numbers by turns.
        if len({tuple(part[::2]) for part in parts}) > 1:
            return False
        return sum(len(set(numbers)) > 1 for numbers in zip(*parts, strict=True)) == 1

    scales: list[list[str]] = []
    for spec in labellings:
        scale = next((scale for scale in scales if one_scale([*scale, spec])), None)
        if scale is None:
            scales.append([spec])
        else:
            scale.append(spec)
    return [sorted(scale, key=lambda spec: [float(n) for n in _AMOUNT.findall(spec)]) for scale in scales]


def _draw_scores(
    results: Results, axes: Axes, means: pd.DataFrame, found: dict[str, Comparison], metric: Metric
) -> None:
    for column, labels in enumerate(means.columns):
        comparison = found[labels]
        for row, (method, mean) in enumerate(means[labels].items()):
            leads = method == comparison.leader
            text = number(mean, metric) if method in comparison.means else NOTHING
            axes.text(column, row, text, ha="center", va="center", fontsize=6.5, weight="bold" if leads else "normal")
            if comparison.tested and (leads or method in comparison.tied):
                axes.add_patch(Rectangle((column - 0.48, row - 0.48), 0.96, 0.96, color=SHADE, linewidth=0))
    titles = [wrapped(results.labels_title(labels), (PAGE - 1.2) / len(found), 7) for labels in means.columns]
    axes.set_xticks(range(len(found)), titles)
    axes.set_yticks(range(len(means)), [_shortened(results.method_title(method)) for method in means.index])
    axes.set_ylim(len(means) - 0.5, -0.5)
    axes.tick_params(length=0, labelsize=7)
    axes.spines[:].set_visible(False)


def budget(results: Results, entry: FigureEntry) -> Drawing:
    """The score against the labels used, with a line for each method and way of choosing labels."""
    metric = _metric(results, entry)
    rows = _runs_at_several_shares(results.select(entry, ranked_only=True), metric)
    if rows.empty:
        raise NothingToDrawError("no way of choosing labels was run at two shares")
    figure, styles, kinds = Figure(figsize=(COLUMN, 2.4)), method_styles(results), list(rows["labelling"].unique())
    axes, handles = figure.subplots(), {}
    for (method, kind), runs in rows.groupby(["method", "labelling"], sort=False):
        by_stream = runs.groupby(["label_share", "stream"])[["labels_used", metric.name]].mean()
        means = by_stream.groupby(level=0).mean()
        style: Any = styles[method] | {"linestyle": DASHES[kinds.index(kind) % len(DASHES)]}
        name = f"{results.method_title(method)}, {kind}" if len(kinds) > 1 else results.method_title(method)
        handles[name] = axes.plot(means["labels_used"], means[metric.name], **style)[0]
    axes.set(xscale="log", xlabel="Labels used", ylabel=wrapped(heading(metric), 2))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.set_xticks(rows.groupby("label_share")["labels_used"].mean().round())
    axes.grid(linewidth=0.3)
    add_legend(figure, list(handles.values()), list(handles))
    streams = count_of(rows["stream"].nunique(), "stream")
    caption = f"Mean {directed(metric)} against the labels used per stream{scope(results, entry)}, over {streams}."
    return Drawing(figure, caption, "cost", metric_caveats(results, rows, metric))


def _runs_at_several_shares(rows: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Those whose labels are prompt and true, on the streams that have every point, so that the means are alike."""
    rows = rows.dropna(subset=["label_share", "labels_used", metric.name])
    rows = rows[~rows["labels"].str.contains("+", regex=False)]
    rows = rows[rows.groupby(["method", "labelling"])["labels"].transform("nunique") > 1]
    points = rows.drop_duplicates(["stream", "method", "labels"]).groupby("stream").size()
    return rows[rows["stream"].isin(points.index[points == rows.groupby(["method", "labels"]).ngroups])]


def critical_difference(results: Results, entry: FigureEntry) -> Drawing:
    """Demšar's diagram of average ranks."""
    metric, design = _metric(results, entry), results.study.ranking
    rows = results.select(entry, ranked_only=True)
    blocks = blocks_of(results, rows, metric, design.unit)
    # Friedman's test cannot allow for the autocorrelation of periods.
    test = None if blocks.unit == "period" else friedman_nemenyi(blocks, design.alpha, not metric.higher_is_better)
    if test is None:
        raise NothingToDrawError(f"it needs three methods whose {metric.title} differs over two independent blocks")
    import scikit_posthocs  # It takes seconds to import.

    methods, styles = test.average_ranks.index, method_styles(results)
    figure = Figure(figsize=(COLUMN if len(methods) <= MOST_IN_COLUMN else PAGE, 1.1 + ROW_HEIGHT * len(methods)))
    ruler, axes = figure.subplots(2, sharex=True, height_ratios=[0.2, 0.4 + ROW_HEIGHT * len(methods)])
    parts = scikit_posthocs.critical_difference_diagram(
        test.average_ranks,
        test.joined(design.alpha).astype(float),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={method: styles[method]["color"] for method in methods},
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
        f"separate at alpha {design.alpha:g}. That test sees only ranks, and so can join methods that a test of their "
        f"scores tells apart. {UNITS[blocks.unit]}"
    )
    return Drawing(figure, caption, "ranks", metric_caveats(results, rows, metric))


# Our scores against the published ones.

MOST_PANELS = 4
LEGEND_WIDTH = 1.3  # Inches.
TALLEST_PANEL = 2.3
MANY_CELLS = 200  # More get smaller marks.


def agreement(results: Results, entry: FigureEntry) -> Drawing:
    """A point for each cell of the entry's metric, or else of the unit that most published figures have."""
    cells = chosen_cells(results, compared_cells(results), entry, None).drop_duplicates(CELL)
    cells = cells if entry.methods else own_cells(results, cells)
    if cells.empty:
        raise NothingToDrawError("no score has a published figure")
    metric = results.metric(entry.metric or cells["metric"].mode()[0])
    alike = [name for name in cells["metric"].unique() if results.metric(name).unit == metric.unit == "%"]
    cells = cells[cells["metric"].isin([metric.name] if entry.metric or not alike else alike)]
    panels = dict(list(cells.groupby(_panel_titles(cells), sort=False)))
    side = min((PAGE - LEGEND_WIDTH) / len(panels), TALLEST_PANEL)
    figure, styles, handles = Figure(figsize=(PAGE, side + 0.3)), method_styles(results), {}
    panes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    low, high = cells[["published", "ours"]].min().min(), cells[["published", "ours"]].max().max()
    margin = 0.05 * (high - low) or 1
    for axes, (title, shown) in zip(panes, panels.items(), strict=True):
        axes.plot([low - margin, high + margin], [low - margin, high + margin], color=SLATE, linewidth=0.6)
        for method, own in shown.groupby("method", sort=False):
            style = styles[method] | {"linestyle": "", "markeredgewidth": 0, "alpha": 0.75}
            size = 2.6 if len(cells) > MANY_CELLS else 4
            handles[method] = axes.plot(own["published"], own["ours"], markersize=size, **style)[0]
        axes.set(title=title, xlabel="Published", aspect="equal", xmargin=0, ymargin=0)
    panes[0].set_ylabel("Ours")
    titles = [wrapped(results.method_title(method), LEGEND_WIDTH, 7) for method in handles]
    figure.legend(list(handles.values()), titles, loc="outside right center", markerscale=1.5)
    subject = heading(metric) if cells["metric"].nunique() == 1 else "Scores (%)"
    return Drawing(figure, f"{subject}: each published cell against ours. On the line, they are equal.", "comparison")


def _panel_titles(cells: pd.DataFrame) -> pd.Series:
    """By the kind of labelling, or else by published table."""
    kinds = labelling_kinds(cells)
    if 1 < kinds.nunique() <= MOST_PANELS:
        return kinds.map(lambda kind: f"{capitalised(kind)} labels")
    if cells["table"].nunique() <= MOST_PANELS:
        return cells["table"].map(lambda table: f"Table {table}" if is_number(table) else table)
    return pd.Series("", index=cells.index)
