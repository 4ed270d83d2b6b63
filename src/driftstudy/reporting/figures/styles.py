"""Moved to style.py."""

from driftstudy.reporting.figures.style import BLACK, BLUE, COLOURS, DASHES, MARKERS, RED, SILVER, SLATE
from driftstudy.reporting.figures.style import method_styles as method_looks

__all__ = ["BLACK", "BLUE", "COLOURS", "DASHES", "MARKERS", "RED", "SILVER", "SLATE", "method_looks"]
