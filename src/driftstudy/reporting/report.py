"""Write report.html: one file that holds its pictures, its downloads and its plotting library."""

import base64
import io
from collections.abc import Iterator
from math import ceil, isfinite
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from PIL import Image
from plotly.offline import get_plotlyjs

from driftstudy.base.files import write_text
from driftstudy.metrics.base import Metric
from driftstudy.metrics.registry import METRICS
from driftstudy.reporting.document import document
from driftstudy.reporting.figures.style import found_changes, method_styles
from driftstudy.reporting.layout import TEMPLATES
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import directed, heading

Item = dict[str, Any]

MOST_VALUES = 500_000  # In all the explorer's curves, which keeps them to about 3 MB.
FEWEST_POINTS = 50  # Of a curve. Rather than thin curves further, the explorer offers fewer metrics.
ROUNDING_ERROR = 1e-9  # A value below this share of its metric's range is a zero.
_DASHES = {"-": "solid", "--": "dash", "-.": "dashdot", ":": "dot"}
_MEDIA_TYPES = {".csv": "text/csv", ".tex": "application/x-tex", ".pdf": "application/pdf", ".gif": "image/gif"}


def write_report(results: Results, tables: list[Item], figures: list[Item]) -> None:
    """Renders the study's document, whose tables and figures must already be in the results folder."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "embedded": lambda name: _embedded(results.folder / name),
        "row_groups": _row_groups,
        "explorer": explorer_data(results),
        "plotly": get_plotlyjs,
    }
    page = environment.get_template("report.html").render(document(results, tables, figures))
    write_text(results.folder / "report.html", page)


def _embedded(path: Path) -> str:
    """A file as a data address. Lossless WebP takes a picture to about a third of its size."""
    if path.suffix == ".png":
        smaller = io.BytesIO()
        with Image.open(path) as picture:
            picture.save(smaller, "webp", lossless=True, method=1, quality=20)  # Both are the effort to spend.
        media_type, content = "image/webp", smaller.getvalue()
    else:
        media_type, content = _MEDIA_TYPES[path.suffix], path.read_bytes()
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _row_groups(table: Item) -> list[list[Item]]:
    """The rows that sort among themselves: each group that ends in totals such as "Mean", or else the whole table.

    Totals are what follows a line within a group, and are marked `total`.
    """
    groups: list[list[Item]] = []
    total = False
    for row in table["rows"]:
        if not groups or (table["grouped"] and row["first"] != groups[-1][0]["first"]):
            groups.append([])
            total = False
        elif row["opens"]:
            total = True
        groups[-1].append(row | {"total": total})
    if any(group[-1]["total"] for group in groups):
        return groups
    return [[row for group in groups for row in group]]


def explorer_data(results: Results) -> Item | None:
    """The curves that a reader can choose among, for the page's script, or None if there are none.

    `curves` is by "stream/labelling/metric", each a position in its list. A large study's curves are thinned.
    """
    curves = results.curves[results.curves["sweep"] == ""]
    metrics, points = _explored_metrics(results, curves)
    if not metrics:
        return None
    curves = curves[curves["series"].isin([metric.series for metric in metrics])]
    streams, labellings = list(curves["stream"].unique()), list(curves["labels"].unique())
    present = set(curves["method"].unique())
    styles = {method: style for method, style in method_styles(results).items() if method in present}
    methods, lines = list(styles), {}
    for index, metric in enumerate(metrics):
        for stream, labels, table in _tables_of_curves(curves[curves["series"] == metric.series], metric, points):
            lines[f"{streams.index(stream)}/{labellings.index(labels)}/{index}"] = {
                "x": _positions(results, stream, table.index),
                "y": {methods.index(method): [_short(value) for value in table[method].tolist()] for method in table},
            }
    return {
        "streams": [_explored_stream(results, name) for name in streams],
        "labellings": [{"title": results.labels_title(spec)} for spec in labellings],
        "metrics": [{"title": directed(metric), "axis": heading(metric)} for metric in metrics],
        "methods": [
            {"title": results.method_title(name), "colour": style["color"], "dash": _DASHES[style["linestyle"]]}
            for name, style in styles.items()
        ],
        "curves": lines,
    }


def _explored_metrics(results: Results, curves: pd.DataFrame) -> tuple[list[Metric], int]:
    """The metrics that there is room for, the leading ones first, and the points that each curve may keep."""
    counts = curves.drop_duplicates(["stream", "labels", "method", "series"])["series"].value_counts()
    metrics: list[Metric] = []
    total = 0
    for metric in dict.fromkeys([*results.ranked_metrics, *METRICS.values(), *results.own_metrics]):
        if metric.series not in counts:
            continue
        if metrics and (total + counts[metric.series]) * FEWEST_POINTS > MOST_VALUES:
            break
        metrics.append(metric)
        total += int(counts[metric.series])
    return metrics, max(MOST_VALUES // max(total, 1), FEWEST_POINTS)


def _tables_of_curves(curves: pd.DataFrame, metric: Metric, points: int) -> Iterator[tuple[Any, Any, pd.DataFrame]]:
    """For each stream and labelling, a column per method. Thinning counts from the end, to keep the last point."""
    sizes = curves["value"].abs()
    extent = 100 if metric.unit == "%" else sizes[np.isfinite(sizes)].max()
    curves = curves.assign(value=curves["value"].mask(sizes < ROUNDING_ERROR * extent, 0))
    for (stream, labels), rows in curves.groupby(["stream", "labels"]):
        table = rows.pivot(index="x", columns="method", values="value").dropna(axis="columns", how="all")
        yield stream, labels, table.iloc[:: -ceil(len(table) / points)].iloc[::-1]


def _explored_stream(results: Results, name: str) -> Item:
    stream = results.streams[name]
    return {
        "title": stream.title,
        "dated": bool(stream.dated and stream.dates),
        "known": _positions(results, name, stream.drifts),
        "found": _positions(results, name, found_changes(results, name)),
    }


def _positions(results: Results, stream: str, rows: Any) -> list[Any]:
    """Dates go as text, which Plotly shows as it is, whatever the reader's time zone."""
    positions = results.streams[stream].positions(rows)
    if positions.dtype.kind == "M":
        return [f"{date:%Y-%m-%d %H:%M:%S}" for date in positions.tolist()]
    return list(positions.tolist())


def _short(value: float) -> float | None:
    return float(f"{value:.3g}") if isfinite(value) else None
