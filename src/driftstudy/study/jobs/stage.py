"""What the stages after scoring share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from driftstudy.base.files import write_text


@contextmanager
def stage(stamp: Path, contents: list[Any] | None = None) -> Iterator[Path]:
    """Yields the results folder, and then stores `contents` in the stamp for later stages.

    Older stamps go first, so that none can vouch for files that other settings wrote.
    """
    for old in stamp.parent.glob("*.done"):
        old.unlink()
    yield stamp.parents[2]
    write_text(stamp, json.dumps(contents))


def stamp_contents(stamp: Path) -> Any:
    return json.loads(stamp.read_text(encoding="utf-8"))
