"""One stream's drift: a timeline of its changes, the columns responsible, and what they did to a logged model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftstudy.drift.findings import INPUTS, PERFORMANCE, RULE, SHARES, Diagnosis, costs_of_changes
from driftstudy.reporting.figures.style import (
    BLUE,
    PAGE,
    RED,
    SILVER,
    SLATE,
    Drawing,
    NothingToDrawError,
    mark_timeline,
    wrapped,
)
from driftstudy.reporting.record import StreamFacts
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import capitalised
from driftstudy.study.schema.outputs import FigureEntry

_KINDS = (RULE, SHARES, INPUTS)
_LABEL_WIDTH = 0.04  # Of the axis.


def drift(results: Results, entry: FigureEntry) -> Drawing:
    name = str(entry.stream)
    diagnosis = results.diagnoses.get(name)
    if diagnosis is None or not diagnosis.judged:
        raise NothingToDrawError("its stream has no diagnosis")
    stream, stored = results.streams[name], results.drift[name]
    below = len(stored["columns"]) + (1 if stored["map"] else 0)
    figure = Figure(figsize=(PAGE, 3.6 if below else 1.4))
    if not below:
        return Drawing(figure, f"Drift in {stream.title}. {_timeline(figure.subplots(), stream, diagnosis)}", "drift")
    top, bottom = figure.subfigures(2, height_ratios=[1.3, 2.3], squeeze=False).flat
    caption = f"Drift in {stream.title}. {_timeline(top.subplots(), stream, diagnosis)}"
    panels = list(bottom.subplots(1, max(below, 3)))
    if stored["map"]:
        _severity_map(panels.pop(0), stream, stored["map"])
        caption += (
            " The map gives the percentage of inputs whose class differs between two periods, each named by its start. "
            "A pale cell far from the diagonal is a concept that returned. A dash means too little to compare."
        )
    for picture in stored["columns"]:
        _bars(panels.pop(0), stream, picture)
    for unused in panels:
        unused.set_visible(False)
    if stored["columns"]:
        caption += " The bars show responsible columns before and after a change."
    return Drawing(figure, caption, "drift")


def performance(results: Results, entry: FigureEntry) -> Drawing:
    """A panel for each logged column of the stream."""
    name = str(entry.stream)
    models = results.drift.get(name, {}).get("logged")
    if not models:
        raise NothingToDrawError("its stream has no logged model")
    stream, figure = results.streams[name], Figure(figsize=(PAGE, 2.0 * len(models)))
    for axes, model in zip(figure.subplots(len(models), squeeze=False)[:, 0], models, strict=True):
        periods = pd.DataFrame(model["periods"])
        edges = stream.positions([*periods["first_row"], stream.rows - 1])
        estimate, low, high = (
            np.append(own, own[-1]) for own in periods[["estimate", "low", "high"]].to_numpy(float).T
        )
        axes.fill_between(edges, low, high, step="post", color=BLUE, alpha=0.2, linewidth=0)
        axes.step(edges, estimate, where="post", color=BLUE)
        for change in results.diagnoses[name].changes:
            colour = RED if change.kind == RULE else SLATE
            axes.axvline(stream.positions([change.row])[0], color=colour, linewidth=0.8, zorder=0)
        unit = "" if model["metric"] == "cost" else " (%)"
        axes.set(title=wrapped(model["column"], PAGE - 1), ylabel=capitalised(PERFORMANCE[model["metric"]]) + unit)
        known = mark_timeline(stream, axes)
    caption = (
        f"The logged model in each period of {stream.title}, at a threshold of 0.5. Where labels are lacking it is "
        "estimated, with a 95% band. Red lines are found changes of the rule, and grey ones other changes."
    )
    sentences = [sentence for model in models for sentence in costs_of_changes(model, results.diagnoses[name])]
    return Drawing(figure, " ".join([caption + known, *sentences]), "drift", models[0]["notes"])


def _timeline(axes: Axes, stream: StreamFacts, diagnosis: Diagnosis) -> str:
    labelled: dict[int, float] = {}  # Where each kind's last label stands, so that none overlap.
    for change in diagnosis.changes:
        at, level = stream.positions([change.row, change.until or change.row]), _KINDS.index(change.kind)
        look: Any = {"marker": "D"} if change.until is None else {"linewidth": 5, "alpha": 0.45}
        axes.plot(at, [level, level], color=RED if change.kind == RULE else BLUE, **look)
        size = change.severity if change.size is None else change.size
        share, last = change.row / stream.rows, labelled.get(level, -1.0)
        if size is not None and share - last > _LABEL_WIDTH:
            labelled[level] = share
            axes.annotate(f"{_percent(size)}%", (at[0], level), (3, 4), textcoords="offset points", fontsize=6)
    axes.set(title=wrapped(stream.title, PAGE - 1), xlim=stream.positions([0, stream.rows - 1]), ylim=(-0.6, 2.6))
    axes.set_yticks(range(len(_KINDS)), [kind.capitalize() for kind in _KINDS])
    axes.grid(axis="y", linewidth=0.3)
    found = (
        "Diamonds are sudden changes, and bars steady drift, with their sizes."
        if diagnosis.changes
        else "No change was found."
    )
    return found + mark_timeline(stream, axes)


def _percent(severity: float) -> str:
    """The rule of a rare class changes few inputs, and must not read as 0."""
    return f"{severity:.{int(severity < 10)}f}"


def _when(stream: StreamFacts, row: int) -> str:
    """A row's day or, in a short stream, its minute; without dates, its number."""
    first, moment, last = stream.positions([0, row, stream.rows - 1])
    if not isinstance(moment, np.datetime64):
        return f"row {row:,}"
    return str(np.datetime_as_string(moment, "D" if last - first > np.timedelta64(14, "D") else "m")).replace("T", " ")


def _severity_map(axes: Axes, stream: StreamFacts, stored: dict[str, Any]) -> None:
    values = np.array(stored["percents"], dtype=float)[1:, :-1]
    axes.imshow(values, cmap="Oranges", vmin=0, vmax=1.5 * np.nanmax(values, initial=20), aspect="auto")
    for later, earlier in np.argwhere(np.tri(len(values))).tolist():
        value = values[later, earlier]
        axes.text(earlier, later, "–" if np.isnan(value) else _percent(value), ha="center", va="center", fontsize=6.5)
    names = [_when(stream, start) for start in stored["starts"]]
    axes.set_xticks(range(len(values)), names[:-1], rotation=45, ha="right", fontsize=6)
    axes.set_yticks(range(len(values)), names[1:], fontsize=6)
    axes.set_title("Severity (%)")


def _bars(axes: Axes, stream: StreamFacts, picture: dict[str, Any]) -> None:
    """The rows in each bar or, for a change of the rule, one class's share of them."""
    bars, shares = picture["bars"], picture["shares"]
    for offset, side, label, colour in zip((-0.2, 0.2), shares, ("before", "after"), (SILVER, BLUE), strict=True):
        axes.bar(np.arange(len(bars)) + offset, side, 0.4, label=label, color=colour)
    names = [name if len(name) <= 14 else f"{name[:13]}…" for name in bars]
    axes.set_xticks(range(len(bars)), names, rotation=45, ha="right", fontsize=6)
    title = f"{wrapped(picture['column'], 1.4)}\n{_when(stream, picture['row'])}"
    axes.set(title=title, ylabel=wrapped(f"{picture.get('class', 'Rows')} (%)", 1.4), ymargin=0.3)
    axes.legend(ncols=2, fontsize=6, handlelength=1, loc="upper center", borderaxespad=0)
