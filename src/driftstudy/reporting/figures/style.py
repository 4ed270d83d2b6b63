"""Sizes, fonts and legends."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure

from driftstudy.reporting.figures.gif import Animation
from driftstudy.reporting.figures.styles import SLATE

COLUMN, PAGE = 3.5, 7.2  # Widths in inches.


class NothingToDrawError(Exception):
    """The message completes "Not drawn, as"."""

    def __init__(self, reason: str = "the scores hold nothing for it to show") -> None:
        super().__init__(reason)


@dataclass
class Drawing:
    figure: Figure
    caption: str
    category: str
    notes: list[str] = field(default_factory=list)
    animation: Animation | None = None


def rc_params() -> Any:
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
        "legend.fontsize": 7,
        "legend.columnspacing": 1.0,
        "legend.handletextpad": 0.5,
        "figure.constrained_layout.use": True,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # A dollar in a name is a dollar.
    }


def wrapped(text: str, inches: float, size: float = 8) -> str:
    """In lines that fit the width at that font size, so that none is clipped."""
    return textwrap.fill(text, max(int(inches * 72 / (0.58 * size)), 8))


def add_legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    """Below the axes, in as many columns as fit; the figure grows to make room."""
    labels = [wrapped(label, figure.get_figwidth() - 0.5, 7) for label in labels]
    lines = "\n".join(labels).split("\n")
    columns = max(int(figure.get_figwidth() / (0.42 + 0.058 * max(map(len, lines)))), 1)
    figure.legend(handles, labels, loc="outside lower center", ncols=min(columns, len(labels)))
    figure.set_figheight(figure.get_figheight() + 0.15 * -(-len(lines) // columns))


def add_caveats(figure: Figure, notes: list[str]) -> None:
    """In the picture itself, as it may travel without its caption."""
    if notes:
        text = textwrap.fill(" ".join(notes), int(21 * figure.get_figwidth()))
        figure.suptitle(text, fontsize=5.5, color=SLATE)
        figure.set_figheight(figure.get_figheight() + 0.1 * (text.count("\n") + 1))
