"""Writing .npz files one array at a time, so that a job never holds all its results in memory."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.files import atomic

# What reading a zip file raises when that was cut short or written over.
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError)


@contextmanager
def array_writer(path: Path) -> Iterator[Callable[[str, Array], None]]:
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def write(name: str, values: Array) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)

        yield write


def as_array(facts: Any) -> Array:
    """Plain data as JSON text, which an .npz file holds without pickling."""
    return np.array(json.dumps(facts))


def stored_facts(path: Path) -> Any:
    with np.load(path) as stored:
        return json.loads(stored["facts"].item())


def save_facts(path: Path, facts: Any) -> None:
    with array_writer(path) as write:
        write("facts", as_array(facts))
