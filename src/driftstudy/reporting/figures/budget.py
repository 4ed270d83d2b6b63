"""Moved to overview.py."""

from driftstudy.reporting.figures.overview import budget

__all__ = ["budget"]
