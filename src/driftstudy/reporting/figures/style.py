"""What all figures share: sizes and fonts, each method's style, legends, and the axis along a stream."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from driftstudy.reporting.record import StreamFacts
from driftstudy.reporting.results import Results

if TYPE_CHECKING:  # The report takes its colours from here, and does without Matplotlib.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN, PAGE = 3.5, 7.2  # Widths in inches.
POINTS_PER_INCH = 72
LETTER_WIDTH = 0.58  # Of the font's size, on average.
LEGEND_SIZE = 7
LEGEND_KEY_WIDTH, LEGEND_LINE_HEIGHT = 0.42, 0.15  # In inches.

BLUE, YELLOW, RED, PURPLE, GREEN, SILVER = "#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#1b9e5a", "#94a4a2"
SLATE, BLACK = "#717581", "#000000"  # For marks and text, and never a method's.
# It begins with some of Petroff's colours for colour-blind readers (arXiv:2107.02270). From the eleventh on, each is
# the colour of middling lightness that is farthest from all before it, so that it shows on white and on dark grey.
COLOURS = (
    *(BLUE, YELLOW, RED, PURPLE, GREEN, SILVER, "#f078b8", "#8a5a44", "#3fd0dd", "#b9ac70", "#3c5a5a", "#5a6900"),
    *("#c30069", "#ff7869", "#c3b4e1", "#69d24b", "#a578ff", "#005a96", "#876987", "#b47800", "#3cd2a5", "#008796"),
)
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>pP*X"
METHODS_PER_DASH = 10


class NothingToDrawError(Exception):
    """The message completes "Not drawn, as"."""

    def __init__(self, reason: str = "the scores hold nothing for it to show") -> None:
        super().__init__(reason)


@dataclass
class Drawing:
    """`category` names a section of the documents. `notes` stand beside the figure there, and never on it.

    With a `plot`, report.html sets the figure from those data, in place of its picture.
    """

    figure: "Figure"
    caption: str
    category: str
    notes: list[str] = field(default_factory=list)
    save_animation: Callable[[Path], None] | None = None
    plot: dict[str, Any] | None = None


def rc_params() -> Any:
    """Matplotlib's settings, under which every figure is made and saved."""
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fallbacks = [name for name in ("Noto Sans CJK JP", "Arial Unicode MS", "Droid Sans Fallback") if name in installed]
    return {
        "font.family": ["DejaVu Sans", *fallbacks],
        "font.size": 7.5,
        "axes.titlesize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.1,
        "lines.markersize": 3,
        "legend.frameon": False,
        "legend.fontsize": LEGEND_SIZE,
        "legend.columnspacing": 1.0,
        "legend.handletextpad": 0.5,
        "figure.constrained_layout.use": True,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # A dollar in a name is a dollar.
    }


def method_styles(results: Results) -> dict[str, dict[str, Any]]:
    """Each method's colour, dash and marker, as keywords of `plot`. They are the same throughout a study.

    The ranked methods come first, and so get the colours that are easiest to tell apart. Floors are dotted.
    """
    methods = sorted(results.study.methods, key=lambda method: (not method.ranked, method.name in results.floors))
    unbroken_and_dashed = DASHES[:-1]
    styles = {}
    for index, method in enumerate(methods):
        dash = unbroken_and_dashed[index // METHODS_PER_DASH % len(unbroken_and_dashed)]
        styles[method.name] = {
            "color": COLOURS[index % len(COLOURS)],
            "linestyle": ":" if method.name in results.floors else dash,
            "marker": MARKERS[index % len(MARKERS)],
        }
    return styles


def wrapped(text: str, inches: float, size: float = 8) -> str:
    """The text in lines that fit the width at that font size, so that none is clipped.

    >>> wrapped("Prequential accuracy (%)", 1.0).splitlines()
    ['Prequential', 'accuracy (%)']
    """
    return textwrap.fill(text, max(int(inches * POINTS_PER_INCH / (LETTER_WIDTH * size)), 8))


def add_legend(figure: "Figure", handles: list[Any], labels: list[str]) -> None:
    """Below the axes, in as many columns as fit. The figure grows to make room."""
    labels = [wrapped(label, figure.get_figwidth() - 0.5, LEGEND_SIZE) for label in labels]
    lines = "\n".join(labels).split("\n")
    widest = LEGEND_KEY_WIDTH + max(map(len, lines)) * LETTER_WIDTH * LEGEND_SIZE / POINTS_PER_INCH
    columns = max(int(figure.get_figwidth() / widest), 1)
    figure.legend(handles, labels, loc="outside lower center", ncols=min(columns, len(labels)))
    figure.set_figheight(figure.get_figheight() + LEGEND_LINE_HEIGHT * ceil(len(lines) / columns))


def date_axis(axes: "Axes", first: Any) -> None:
    """Makes x an axis of dates that begin at `first`. Its label names that day, as the ticks may begin later."""
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    formatter = dates.ConciseDateFormatter(
        locator,
        formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
        zero_formats=["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
        show_offset=False,
    )
    day = pd.Timestamp(first)
    axes.xaxis.set(major_locator=locator, major_formatter=formatter, label_text=f"Date, from {day.day} {day:%B %Y}")


def mark_timeline(stream: StreamFacts, axes: "Axes") -> str:
    """Makes x the stream's dates or else its rows, and marks the known drifts. Returns the caption's sentence.

    Call it once the data are plotted.
    """
    from matplotlib import dates
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    for drift in stream.positions(stream.drifts):
        axes.axvline(drift, color=SLATE, linewidth=0.6, linestyle=(0, (2, 2)), zorder=0)
    if stream.dated and stream.dates:
        left_edge = dates.num2date(axes.get_xlim()[0]).replace(tzinfo=None)  # Curves begin where scoring does.
        date_axis(axes, max(pd.Timestamp(stream.positions([0])[0]), pd.Timestamp(left_edge)))
    else:
        rows = MaxNLocator(5, steps=[1, 2, 4, 5, 10], integer=True)
        axes.xaxis.set(major_locator=rows, major_formatter=StrMethodFormatter("{x:,.0f}"), label_text="Row")
    return " Dashed vertical lines mark the known drifts." if stream.drifts else ""


def found_changes(results: Results, stream: str) -> list[int]:
    """The rows of the sudden changes in a stream's diagnosis."""
    if stream not in results.diagnoses:
        return []
    return [change.row for change in results.diagnoses[stream].changes if change.until is None]


def mark_found(results: Results, stream: str, axes: "Axes") -> str:
    """On the top edge, so that they cannot be taken for known drifts. Returns the caption's sentence."""
    rows = found_changes(results, stream)
    if not rows:
        return ""
    top = axes.get_xaxis_transform()
    axes.plot(results.streams[stream].positions(rows), [1] * len(rows), "v", color=SLATE, transform=top, clip_on=False)
    return " Triangles mark the sudden changes that were found."
