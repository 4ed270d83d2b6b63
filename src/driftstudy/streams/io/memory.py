"""For the callers that have yet to move."""

from driftstudy.streams.io.sources import is_files, listed_streams

__all__ = ["is_files", "listed_streams"]
