"""Tables whose columns have types: DataFrames, and Parquet files."""

from typing import IO

import numpy as np
import pandas as pd

from driftstudy.streams.io.table import RawTable, as_text, check_bytes, check_size

_NESTED = (list, dict, set, np.ndarray)


def from_frame(frame: pd.DataFrame) -> RawTable:
    """An index is kept for `time` and the other keys to name, unless it is nameless and only numbers the rows."""
    check_size(*frame.shape)
    table = RawTable([], [], np.arange(len(frame)), unit="row")
    for name, values in frame.reset_index(drop=True).items():
        _append(table, str(name).strip(), values)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is not None or values.dtype.kind not in "iu":
            table.indexes.add(len(table.names))
            name = "index" if name is None else str(name).strip()
            while name in table.names:
                name += " (index)"
            _append(table, name, pd.Series(values))
    return table


def read_parquet(file: IO[bytes]) -> RawTable:
    """A stored index that has a name is a column like any other, and comes first."""
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    metadata = parquet.metadata
    check_size(metadata.num_rows, metadata.num_columns)
    check_bytes(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    frame = parquet.read().to_pandas()
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    elif not isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis(["index" if name is None else name for name in frame.index.names])
    return from_frame(frame)


def _append(table: RawTable, name: str, values: pd.Series) -> None:
    """Numbers and times keep their type, durations become seconds, categoricals categories, and the rest text."""
    index = len(table.names)
    held = pd.api.types.infer_dtype(values) if values.dtype.kind in "OV" else ""
    if isinstance(values.dtype, pd.CategoricalDtype):
        table.declared[index] = "category"
    elif isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    elif values.dtype.kind == "m" or held == "timedelta":
        values = pd.to_timedelta(values).dt.total_seconds()
    elif held.startswith(("mixed", "unknown")) and any(isinstance(value, _NESTED) for value in values):
        table.unreadable[index] = "holds lists or records. Give each of their parts a column of its own"
        values = pd.Series(np.nan, values.index)
    table.names.append(name)
    table.columns.append(values if values.dtype.kind in "iufM" else as_text(values))
