"""What the stages after scoring share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from driftstudy.base.files import write_text


@contextmanager
def stage(stamp: Path) -> Iterator[Path]:
    """Yields the results folder. Older stamps go first, so none can vouch for files that other settings wrote."""
    for old in stamp.parent.glob("*.done"):
        old.unlink()
    yield stamp.parents[2]
    write_text(stamp, "")
