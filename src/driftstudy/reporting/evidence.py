"""Moved to group_ranks.py."""

from driftstudy.reporting.group_ranks import UNITS, blocks_of, independent, rank_rows

__all__ = ["UNITS", "blocks_of", "independent", "rank_rows"]
