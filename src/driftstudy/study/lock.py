"""One run of a study at a time. The operating system holds the lock, so it dies with its process."""

import fcntl
import os
from pathlib import Path
from typing import IO

from driftstudy.base.errors import UserError

_held: dict[Path, IO[str]] = {}


def lock_study(folder: Path) -> None:
    folder = folder.resolve()
    if folder in _held:
        return
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / ".lock").open("a+", encoding="utf-8")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.seek(0)
        with file:
            holder = file.read().strip()
        raise UserError(
            f"Another run of this study ({holder or 'just started'}) is already writing to {folder}. "
            "Wait for it to finish, or stop it."
        ) from None
    _held[folder] = file
    file.truncate(0)
    file.write(f"process {os.getpid()} on {os.uname().nodename}")
    file.flush()
