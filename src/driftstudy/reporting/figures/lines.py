"""Figures along a stream or a parameter: accuracy curves, accuracy per step, sweeps and traces."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from driftstudy.reporting.figures.style import COLOURS, COLUMN, DASHES, PAGE, SLATE, Drawing, add_legend, method_looks
from driftstudy.reporting.results import DEFAULT_METRIC, METRIC_TITLES, Results, Spec
from driftstudy.reporting.tables.scores import sweep_notes


def curves(results: Results, spec: Spec) -> Drawing | None:
    drawn = _method_lines(results, spec, "accuracy")
    if not drawn:
        return None
    figure, axes, labels = drawn
    axes.set(xlabel="Row", ylabel="Prequential accuracy (%)")
    caption = (
        f"Prequential accuracy on {results.stream_title(spec['stream'])} under {labels}, averaged over replicates "
        f"(fading factor {results.provenance['study']['fading']:g}).{_mark_drifts(results, spec, axes)}"
    )
    return Drawing(figure, caption, "curves")


def steps(results: Results, spec: Spec) -> Drawing | None:
    title = results.stream_title(spec["stream"])
    if not spec.get("sweeps"):
        if not (drawn := _method_lines(results, spec, "step_accuracy")):
            return None
        drawn[1].set(xlabel="Step", ylabel="Accuracy (%)")
        return Drawing(drawn[0], f"Accuracy per step on {title} under {drawn[2]}, averaged over replicates.", "curves")
    figure, panels = _panels(len(spec["sweeps"]))
    for axes, name in zip(panels, spec["sweeps"], strict=True):
        sweep = results.sweep(name)
        rows = series(results, spec, "step_accuracy", sweep=name)
        for index, (setting, line) in enumerate(rows.groupby("setting", sort=False)):
            look = {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}
            axes.plot(line["x"], line["value"], label=f"{sweep['parameter']} = {setting}", **look)
        if rows.empty:
            return None
        axes.set(xlabel="Step", title=f"{results.method_title(sweep['method'])} on {title}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    panels[0].set_ylabel("Accuracy (%)")
    caption = f"Accuracy per step on {title} for each setting, averaged over replicates."
    return Drawing(figure, caption, "sensitivity", sweep_notes(results, spec["sweeps"]))


def sweep(results: Results, spec: Spec) -> Drawing | None:
    metric, title = spec.get("metric") or DEFAULT_METRIC, results.stream_title(spec["stream"])
    figure, panels = _panels(len(spec["sweeps"]), width=COLUMN)
    handles = {}
    for axes, name in zip(panels, spec["sweeps"], strict=True):
        rows, entry = results.select_sweep(name, spec).dropna(subset=metric), results.sweep(name)
        if rows.empty:
            return None
        for index, (labels, block) in enumerate(rows.groupby("labels", sort=False)):
            scores = block.groupby("setting", sort=False)[metric].agg(["mean", "min", "max"])
            numbers = pd.to_numeric(scores.index, errors="coerce")
            scores = scores if numbers.isna().any() else scores.set_axis(numbers).sort_index()
            look = method_looks(results)[entry["method"]] | {"linestyle": DASHES[index % len(DASHES)], "marker": "o"}
            handles[f"{results.method_title(entry['method'])}, {labels}"] = axes.plot(scores["mean"], **look)[0]
            axes.fill_between(scores.index, scores["min"], scores["max"], color=look["color"], alpha=0.15, linewidth=0)
        axes.set_xlabel(entry["parameter"])
    panels[0].set_ylabel(f"{METRIC_TITLES[metric].split(' over')[0].capitalize()} on {title}")
    add_legend(figure, list(handles.values()), list(handles))
    caption = f"Sensitivity of {METRIC_TITLES[metric]} on {title}: the mean of the replicates, with their range shaded."
    return Drawing(figure, caption, "sensitivity", sweep_notes(results, spec["sweeps"]))


def trace(results: Results, spec: Spec) -> Drawing | None:
    rows = series(results, spec, "trace:")
    if rows.empty:
        return None
    traces, title = list(rows.groupby("series", sort=False)), results.stream_title(spec["stream"])
    figure = Figure(figsize=(COLUMN, 0.5 + 1.05 * len(traces)))
    panels, handles = figure.subplots(len(traces), sharex=True, squeeze=False)[:, 0], {}
    for axes, (name, lines) in zip(panels, traces, strict=True):
        for method, line in lines.groupby("method", sort=False):
            handles[results.method_title(method)] = axes.plot(
                line["x"], line["value"], **method_looks(results)[method]
            )[0]
        axes.set_ylabel(name.removeprefix("trace:").replace("_", " ").capitalize())
        if lines["value"].min() >= 0:
            axes.set_ylim(0, 1.1 * lines["value"].max() or 1)
        drifts = _mark_drifts(results, spec, axes)
    panels[0].set_title(f"{title}, {rows['labels'].iloc[0]}")
    panels[-1].set_xlabel("Row")
    add_legend(figure, list(handles.values()), list(handles))
    return Drawing(
        figure, f"Diagnostics on {title}, averaged over replicates and over short runs of rows.{drifts}", "curves"
    )


def series(results: Results, spec: Spec, name: str, sweep: str = "") -> pd.DataFrame:
    """The points of the series whose names begin with `name`, under the spec's labelling or else the first."""
    rows = results.curves[results.curves["stream"] == spec["stream"]]
    rows = rows[rows["series"].str.startswith(name) & (rows["sweep"] == sweep)]
    if spec.get("methods") and not sweep:
        rows = rows[rows["method"].isin(spec["methods"])]
    return rows[rows["labels"] == (spec.get("labels") or next(iter(rows["labels"]), ""))]


def _method_lines(results: Results, spec: Spec, name: str) -> tuple[Figure, Axes, str] | None:
    rows = series(results, spec, name)
    if rows.empty:
        return None
    figure, (axes,) = _panels(1)
    looks, lines, labels = method_looks(results), dict(list(rows.groupby("method", sort=False))), rows["labels"].iloc[0]
    handles = [axes.plot(line["x"], line["value"], **looks[method])[0] for method, line in lines.items()]
    axes.set_title(f"{results.stream_title(spec['stream'])}, {labels}")
    add_legend(figure, handles, [results.method_title(method) for method in lines])
    return figure, axes, labels


def _panels(count: int, width: float | None = None) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width or (COLUMN if count == 1 else PAGE), 2.3))
    return figure, figure.subplots(1, count, sharey=True, squeeze=False)[0]


def _mark_drifts(results: Results, spec: Spec, axes: Axes) -> str:
    """Returns the caption's sentence about the marks."""
    drifts = results.streams[spec["stream"]]["drifts"]
    for drift in drifts:
        axes.axvline(drift, color=SLATE, linewidth=0.6, linestyle=(0, (2, 2)), zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 4, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return " Dashed vertical lines mark the drifts." if drifts else ""
