"""The axis along a stream: its dates where it has them, and otherwise its rows."""

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from driftstudy.drift.findings import Diagnosis
from driftstudy.reporting.facts import StreamFacts
from driftstudy.reporting.figures.styles import SLATE


def mark_timeline(stream: StreamFacts, axes: Axes) -> str:
    """Labels the axis and marks the drifts. Returns the caption's sentence about the marks."""
    for drift in stream.positions(stream.drifts):
        axes.axvline(drift, color=SLATE, linewidth=0.6, linestyle=(0, (2, 2)), zorder=0)
    if stream.dated and stream.dates:
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator), label_text="Date")
    else:
        rows = MaxNLocator(5, steps=[1, 2, 4, 5, 10], integer=True)
        axes.xaxis.set(major_locator=rows, major_formatter=StrMethodFormatter("{x:,.0f}"), label_text="Row")
    return " Dashed vertical lines mark the known drifts." if stream.drifts else ""


def mark_found(stream: StreamFacts, diagnosis: Diagnosis | None, axes: Axes) -> str:
    """On the top edge, so that they cannot be taken for known drifts. Returns the caption's sentence."""
    rows = [change.row for change in diagnosis.changes if change.until is None] if diagnosis else []
    if rows:
        top = axes.get_xaxis_transform()
        axes.plot(stream.positions(rows), [1] * len(rows), "v", color=SLATE, transform=top, clip_on=False)
    return " Triangles mark the sudden changes that were found." * bool(rows)
