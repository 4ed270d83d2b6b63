"""One stream's drift: a timeline of its changes, the severities between its periods, and the columns responsible."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftstudy.drift.findings import INPUTS, RULE, SHARES, Diagnosis
from driftstudy.reporting.facts import StreamFacts
from driftstudy.reporting.figures.style import (
    BLUE,
    PAGE,
    RED,
    SILVER,
    Drawing,
    NothingToDrawError,
    mark_timeline,
    wrapped,
)
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import FigureEntry

_KINDS = (RULE, SHARES, INPUTS)


def drift(results: Results, entry: FigureEntry) -> Drawing:
    name = str(entry.stream)
    if name not in results.diagnoses or not (diagnosis := results.diagnoses[name]).judged:
        raise NothingToDrawError("its stream has no diagnosis")
    stream, stored = results.streams[name], results.drift[name]
    below = bool(stored["map"]) + len(stored["columns"])
    figure = Figure(figsize=(PAGE, 3.6 if below else 1.4))
    top, *bottom = figure.subfigures(1 + bool(below), height_ratios=[1.3, 2.3][: 1 + bool(below)], squeeze=False)[:, 0]
    caption = f"Drift in {stream.title}. " + _timeline(top.subplots(), stream, diagnosis)
    panels = list(bottom[0].subplots(1, max(below, 3))) if bottom else []
    if stored["map"]:
        _severity_map(panels.pop(0), **stored["map"])
        caption += (
            " The map gives the percentage of inputs whose class differs between two periods, each named by its first "
            "row. A pale cell far from the diagonal is a concept that returned. A dash means too little to compare."
        )
    for contrast in stored["columns"]:
        _histograms(panels.pop(0), **contrast)
    for unused in panels:
        unused.set_visible(False)
    caption += " The bars show responsible columns before and after a change." * bool(stored["columns"])
    return Drawing(figure, caption, "drift")


def _timeline(axes: Axes, stream: StreamFacts, diagnosis: Diagnosis) -> str:
    for change in diagnosis.changes:
        at, level = stream.positions([change.row, change.until or change.row]), _KINDS.index(change.kind)
        look: Any = {"marker": "D"} if change.until is None else {"linewidth": 5, "alpha": 0.45}
        axes.plot(at, [level, level], color=RED if change.kind == RULE else BLUE, **look)
        if change.severity is not None:
            axes.annotate(
                f"{_percent(change.severity)}%", (at[0], level), (3, 4), textcoords="offset points", fontsize=6
            )
    axes.set(title=wrapped(stream.title, PAGE - 1), xlim=stream.positions([0, stream.rows - 1]), ylim=(-0.6, 2.6))
    axes.set_yticks(range(len(_KINDS)), [kind.capitalize() for kind in _KINDS])
    axes.grid(axis="y", linewidth=0.3)
    found = "Diamonds are sudden changes, and bars steady drift." if diagnosis.changes else "No change was found."
    return found + mark_timeline(stream, axes)


def _percent(severity: float) -> str:
    """The rule of a rare class changes few inputs, and must not read as 0."""
    return f"{severity:.{int(severity < 10)}f}"


def _severity_map(axes: Axes, starts: list[int], percents: list[list[float | None]]) -> None:
    values = np.array(percents, dtype=float)[1:, :-1]
    axes.imshow(values, cmap="Oranges", vmin=0, vmax=1.5 * np.nanmax(values, initial=20), aspect="auto")
    for later, earlier in np.argwhere(np.tri(len(values))).tolist():
        value = values[later, earlier]
        axes.text(earlier, later, "–" if np.isnan(value) else _percent(value), ha="center", va="center", fontsize=6.5)
    names = [f"{start:,}" for start in starts]
    axes.set_xticks(range(len(values)), names[:-1], rotation=45, ha="right", fontsize=6)
    axes.set_yticks(range(len(values)), names[1:], fontsize=6)
    axes.set_title("Severity (%)")


def _histograms(axes: Axes, column: str, row: int, bars: list[str], shares: list[list[float]]) -> None:
    for offset, side, label, colour in zip((-0.2, 0.2), shares, ("before", "after"), (SILVER, BLUE), strict=True):
        axes.bar(np.arange(len(bars)) + offset, side, 0.4, label=label, color=colour)
    names = [name if len(name) <= 14 else f"{name[:13]}…" for name in bars]
    axes.set_xticks(range(len(bars)), names, rotation=45, ha="right", fontsize=6)
    axes.set(title=wrapped(f"{column}, at row {row:,}", 1.4), ylabel="Rows (%)", ymargin=0.3)
    axes.legend(ncols=2, fontsize=6, handlelength=1, loc="upper center", borderaxespad=0)
