"""Paths as jobs and messages hold them."""

from pathlib import Path


def short_path(path: Path) -> str:
    """Relative to the working folder if it lies inside, so that moving that folder reruns nothing."""
    absolute = path.absolute()
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute)
