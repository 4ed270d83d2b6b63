"""The curves that a reader of report.html can choose among, as plain data for the page's script."""

from typing import Any

import numpy as np

from driftstudy.metrics.registry import METRICS
from driftstudy.reporting.figures.style import method_styles
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import directed, heading

MOST_VALUES, FEWEST_POINTS = 500_000, 50  # Which keeps the data to about 3 MB.
_DASHES = {"-": "solid", "--": "dash", "-.": "dashdot", ":": "dot"}


def explorer_data(results: Results) -> dict[str, Any] | None:
    """`curves` is by "stream/labelling/metric", each a position in its list. A large study's curves are thinned."""
    curves = results.curves[results.curves["sweep"] == ""]
    every = dict.fromkeys([*results.ranked_metrics, *METRICS.values(), *results.own_metrics])
    counts = curves.drop_duplicates(["stream", "labels", "method", "series"])["series"].value_counts()
    metrics = [metric for metric in every if metric.series in counts]
    totals = np.cumsum([counts[metric.series] for metric in metrics])
    metrics = metrics[: max(int(np.sum(totals * FEWEST_POINTS <= MOST_VALUES)), 1)]
    if not metrics:
        return None
    points = max(MOST_VALUES // int(totals[len(metrics) - 1]), FEWEST_POINTS)
    streams, labellings, methods = (list(curves[column].unique()) for column in ("stream", "labels", "method"))
    series, looks = [metric.series for metric in metrics], method_styles(results)
    lines: dict[str, dict[str, Any]] = {}
    for (stream, labels, name), rows in curves[curves["series"].isin(series)].groupby(["stream", "labels", "series"]):
        table = rows.pivot(index="x", columns="method", values="value").dropna(axis="columns", how="all")
        table = table.iloc[::-1].iloc[:: -(-len(table) // points)].iloc[::-1]
        lines[f"{streams.index(stream)}/{labellings.index(labels)}/{series.index(name)}"] = {
            "x": results.streams[stream].positions(table.index).astype(str).tolist(),
            "y": {methods.index(method): list(map(_short, table[method].tolist())) for method in table},
        }
    return {
        "streams": [results.stream_title(name) for name in streams],
        "labellings": [results.labels_title(spec) for spec in labellings],
        "metrics": [directed(metric) for metric in metrics],
        "axes": [heading(metric) for metric in metrics],
        "dated": [bool(results.streams[name].dated and results.streams[name].dates) for name in streams],
        "methods": [
            {"title": results.method_title(m), "colour": looks[m]["color"], "dash": _DASHES[looks[m]["linestyle"]]}
            for m in methods
        ],
        "curves": lines,
    }


def _short(value: float) -> float | None:
    return float(f"{value:.3g}") if np.isfinite(value) else None
