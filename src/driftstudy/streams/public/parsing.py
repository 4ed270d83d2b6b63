"""The plain formats of public files. Their bytes are pinned, so nothing needs to be detected."""

import io
import zipfile
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.arff import read_arff
from driftstudy.streams.io.values import plain_numbers
from driftstudy.streams.stream import Stream


def unzipped(archive: bytes, member: str | None = None) -> bytes:
    """By default the largest member."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return files.read(member or max(files.infolist(), key=lambda info: info.file_size))


def numbers(content: bytes, delimiter: str | None = None) -> Array:
    return np.loadtxt(io.BytesIO(content), delimiter=delimiter, ndmin=2)


def arff_frame(content: bytes) -> pd.DataFrame:
    """Columns of numbers wherever every value is one, and else of text, whatever the header declares."""
    table, columns = read_arff(content.replace(b"\r\n", b"\n"), strict=False), []
    for cells in table.columns:
        values = plain_numbers(pa.array(cells.array))
        columns.append(cells if values is None else pd.Series(values))
    return pd.concat(columns, axis="columns", keys=table.names)


def arff_numbers(content: bytes) -> Array:
    return np.ascontiguousarray(arff_frame(content), dtype=float)


def labelled(X: Array, labels: Array, keep: Sequence[int] | None = None) -> Stream:
    """A stream whose labels are whole numbers; with `keep`, only the rows of those classes."""
    if len(X) != len(labels):
        raise UserError(f"The data have {len(X):,} rows but {len(labels):,} labels. Download both files again.")
    rows = slice(None) if keep is None else np.isin(labels, keep)
    classes, y = np.unique(labels[rows].astype(int), return_inverse=True)
    return Stream("", X[rows], y, tuple(str(name) for name in classes))
