"""Writing .npz files one array at a time, so that a job never holds all its results in memory."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.files import atomic


@contextmanager
def array_writer(path: Path) -> Iterator[Callable[[str, Array], None]]:
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def write(name: str, values: Array) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)

        yield write
