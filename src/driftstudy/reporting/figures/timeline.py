"""Moved to style.py."""

from driftstudy.reporting.figures.style import mark_timeline

__all__ = ["mark_timeline"]
