"""Figures along a stream or a parameter: a metric's curves, accuracy per step, sweeps and traces."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftstudy.metrics.base import Metric
from driftstudy.reporting.caveats import metric_caveats, sweep_notes
from driftstudy.reporting.figures.style import (
    COLOURS,
    COLUMN,
    DASHES,
    MARKERS,
    PAGE,
    Drawing,
    NothingToDrawError,
    add_legend,
    mark_found,
    mark_timeline,
    method_styles,
    wrapped,
)
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import capitalised, directed, heading
from driftstudy.study.schema.outputs import FigureEntry

HEIGHT = 2.3
MARKS = 6  # On each line, so that lines differ by more than colour.
GAPPY = 0.1  # The share of missing points above which a curve marks all that it has.
BAND_OPACITY = 0.15
_BY_STEP = (None, "accuracy", "prequential_accuracy")  # Only accuracy is recorded for each step.


def curves(results: Results, entry: FigureEntry) -> Drawing:
    """Each method's score along one stream, under one labelling."""
    metric, stream = results.metric(entry.metric), results.streams[str(entry.stream)]
    lines = _curve_points(results, entry, metric)
    labels = lines["labels"].iloc[0]
    figure, axes = _method_lines(results, entry, lines.assign(x=stream.positions(lines["x"])), heading(metric))
    spread = series(results, entry.model_copy(update={"labels": labels}), f"sd:{metric.series}")
    bands = lines.merge(spread[["method", "x", "value"]], on=["method", "x"], suffixes=("", "_sd"))
    styles = method_styles(results)
    for method, band in bands.groupby("method", sort=False):
        low, high = band["value"] - band["value_sd"], band["value"] + band["value_sd"]
        colour = styles[method]["color"]
        axes.fill_between(stream.positions(band["x"]), low, high, color=colour, alpha=BAND_OPACITY, linewidth=0)
    points = f"fading factor {results.ran.fading:g}" if metric.faded else metric.curve_note
    shading = ", averaged over replicates, with one standard deviation either side shaded" if len(bands) else ""
    caption = f"{capitalised(directed(metric))} on {stream.title} ({results.labels_title(labels)}){shading}; {points}."
    notes = metric_caveats(results, results.select(entry.narrowed(labels=[labels])), metric)
    found = mark_found(results, str(entry.stream), axes)
    caption += mark_timeline(stream, axes) + found
    return Drawing(figure, caption, "curves", notes)


def steps(results: Results, entry: FigureEntry) -> Drawing:
    """Accuracy at each step, for each method or each setting of a sweep. Any other metric is drawn as its curve."""
    if entry.sweeps:
        return _settings_along(results, entry, entry.sweeps)
    if entry.metric not in _BY_STEP:
        return curves(results, entry)
    lines = series(results, entry, "step_accuracy")
    figure, axes = _method_lines(results, entry, lines, "Accuracy (%)")
    axes.set_xlabel("Step")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    subject = f"{results.stream_title(str(entry.stream))} ({results.labels_title(lines['labels'].iloc[0])})"
    return Drawing(figure, f"Accuracy per step on {subject}, averaged over replicates.", "curves")


def sweep(results: Results, entry: FigureEntry) -> Drawing:
    """The score against a parameter, with a panel for each sweep and a line for each labelling."""
    metric, title, sweeps = results.metric(entry.metric), results.stream_title(str(entry.stream)), entry.sweeps or []
    figure, panels = _panels(len(sweeps), width=COLUMN)
    handles: dict[str, Any] = {}
    notes, replicated = sweep_notes(results, sweeps), False
    for axes, name in zip(panels, sweeps, strict=True):
        runs, swept = results.select_sweep(name, entry), results.sweep(name)
        notes += metric_caveats(results, runs, metric)
        rows = runs.dropna(subset=metric.name)
        if rows.empty:
            raise NothingToDrawError(f"the sweep {name} has no {metric.title} on {title}")
        replicated = replicated or rows["replicate"].nunique() > 1
        for labels, block in rows.groupby("labels", sort=False):
            scores = block.groupby("setting", sort=False)[metric.name].agg(["mean", "min", "max"])
            label = f"{results.method_title(swept.method)}, {results.labels_title(labels)}"
            style = method_styles(results)[swept.method]
            if rows["labels"].nunique() > 1:  # One method has several lines, which its own colour cannot tell apart.
                style = _nth_style(list(dict.fromkeys([*handles, label])).index(label))
            handles[label] = _plot_settings(axes, scores, style)
        axes.set_xlabel(swept.parameter)
    panels[0].set_ylabel(wrapped(f"{heading(metric)} on {title}", HEIGHT - 0.4))
    add_legend(figure, list(handles.values()), list(handles))
    averaged = ": the mean of the replicates, with their range shaded" if replicated else ""
    caption = f"Sensitivity of {directed(metric)} on {title}{averaged}."
    return Drawing(figure, caption, "sensitivity", notes)


def _plot_settings(axes: Axes, scores: pd.DataFrame, style: dict[str, Any]) -> Any:
    """Only settings that are numbers have an order, and so a line."""
    numbers = pd.to_numeric(scores.index, errors="coerce")
    if numbers.isna().any():
        shade = {"color": style["color"], "alpha": 2 * BAND_OPACITY, "linewidth": 5}
        axes.vlines(list(scores.index), scores["min"], scores["max"], **shade)
        axes.set_xmargin(0.2)
        points: Any = style | {"linestyle": ""}
        return axes.plot(list(scores.index), scores["mean"], **points)[0]
    scores = scores.set_axis(numbers).sort_index()
    axes.fill_between(scores.index, scores["min"], scores["max"], color=style["color"], alpha=BAND_OPACITY, linewidth=0)
    return axes.plot(scores["mean"], **style)[0]


def trace(results: Results, entry: FigureEntry) -> Drawing:
    """What the methods recorded of their own workings along a stream, with a panel for each quantity."""
    rows, stream = series(results, entry, "trace:"), results.streams[str(entry.stream)]
    if rows.empty:
        raise NothingToDrawError
    traces = list(rows.groupby("series", sort=False))
    figure = Figure(figsize=(COLUMN, 0.5 + 1.05 * len(traces)))
    panels = figure.subplots(len(traces), sharex=True, squeeze=False)[:, 0]
    handles: dict[str, Any] = {}
    for axes, (name, lines) in zip(panels, traces, strict=True):
        handles |= _plot_methods(results, axes, lines.assign(x=stream.positions(lines["x"])))
        axes.set_ylabel(wrapped(name.removeprefix("trace:").replace("_", " ").capitalize(), 1))
        if lines["value"].min() >= 0:
            axes.set_ylim(0, 1.1 * lines["value"].max() or 1)
        drifts = mark_timeline(stream, axes)
        axes.label_outer()
    panels[0].set_title(wrapped(f"{stream.title}: {results.labels_title(rows['labels'].iloc[0])}", COLUMN - 0.6))
    add_legend(figure, list(handles.values()), list(map(results.method_title, handles)))
    caption = f"Diagnostics on {stream.title}, averaged over replicates and over short runs of rows.{drifts}"
    return Drawing(figure, caption, "curves")


def series(results: Results, entry: FigureEntry, name: str, sweep: str = "") -> pd.DataFrame:
    """Its points under the entry's labelling, or else the first. A `name` that ends in a colon is a prefix."""
    rows = results.curves[results.curves["stream"] == entry.stream]
    named = rows["series"].str.startswith(name) if name.endswith(":") else rows["series"] == name
    rows = rows[named & (rows["sweep"] == sweep)]
    if entry.methods and not sweep:
        rows = rows[rows["method"].isin(entry.methods)]
    return rows[rows["labels"] == (entry.labels or next(iter(rows["labels"]), ""))]


def _curve_points(results: Results, entry: FigureEntry, metric: Metric, sweep: str = "") -> pd.DataFrame:
    if not metric.has_curve:
        raise NothingToDrawError(f"{metric.title} has no curve")
    points = series(results, entry, metric.series, sweep)
    if points["value"].isna().all():
        older = results.select(entry)[metric.name].notna().any() or metric.name not in results.recorded
        if older and not (results.curves["series"] == metric.series).any():
            raise NothingToDrawError(f"these results were recorded without curves of {metric.title}")
        raise NothingToDrawError(f"no method has a curve of {metric.title} here")
    return points


def _settings_along(results: Results, entry: FigureEntry, sweeps: list[str]) -> Drawing:
    stream, by_step = results.streams[str(entry.stream)], entry.metric in _BY_STEP
    metric = results.metric("accuracy" if by_step else entry.metric)
    figure, panels = _panels(len(sweeps))
    notes = sweep_notes(results, sweeps)
    for axes, name in zip(panels, sweeps, strict=True):
        swept = results.sweep(name)
        rows = series(results, entry, "step_accuracy", name) if by_step else _curve_points(results, entry, metric, name)
        if rows.empty:
            raise NothingToDrawError
        for index, (setting, line) in enumerate(rows.groupby("setting", sort=False)):
            style = _nth_style(index) | {"marker": ""}
            x = line["x"] if by_step else stream.positions(line["x"])
            axes.plot(x, line["value"], label=f"{swept.parameter} = {setting}", **style)
        title = wrapped(
            f"{results.method_title(swept.method)} on {stream.title}", figure.get_figwidth() / len(sweeps) - 0.6
        )
        axes.set(xlabel="Step", title=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
        if not by_step:
            mark_timeline(stream, axes)
            notes += metric_caveats(results, results.select_sweep(name, entry), metric)
    panels[0].set_ylabel(wrapped(heading(metric), HEIGHT - 0.6))
    subject = "Accuracy per step" if by_step else capitalised(directed(metric))
    return Drawing(
        figure, f"{subject} on {stream.title} for each setting, averaged over replicates.", "sensitivity", notes
    )


def _method_lines(results: Results, entry: FigureEntry, lines: pd.DataFrame, measure: str) -> tuple[Figure, Axes]:
    if lines.empty:
        raise NothingToDrawError
    figure, (axes,) = _panels(1)
    handles = _plot_methods(results, axes, lines)
    title = f"{results.stream_title(str(entry.stream))}: {results.labels_title(lines['labels'].iloc[0])}"
    axes.set(title=wrapped(title, COLUMN - 0.6), ylabel=wrapped(measure, HEIGHT - 0.5))
    add_legend(figure, list(handles.values()), list(map(results.method_title, handles)))
    return figure, axes


def _plot_methods(results: Results, axes: Axes, lines: pd.DataFrame) -> dict[str, Any]:
    """The methods' marks are staggered. A curve with gaps marks every point, as a lone one makes no line."""
    styles, by_method, handles = method_styles(results), lines.groupby("method", sort=False), {}
    for index, (method, line) in enumerate(by_method):
        gap = 1 if line["value"].isna().mean() > GAPPY else max(len(line) // MARKS, 1)
        every = (index * gap // len(by_method), gap)
        handles[method] = axes.plot(line["x"], line["value"], markevery=every, **styles[method])[0]
    return handles


def _nth_style(index: int) -> dict[str, Any]:
    """For lines that are not methods."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def _panels(count: int, width: float | None = None) -> tuple[Figure, Any]:
    if width is None:
        width = COLUMN if count == 1 else PAGE
    figure = Figure(figsize=(width, HEIGHT))
    return figure, figure.subplots(1, count, sharey=True, squeeze=False)[0]
