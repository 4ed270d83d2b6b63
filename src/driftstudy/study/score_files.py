"""Reading anyone's table of scores, with the same tolerance for formats as a stream gets."""

from pathlib import Path

import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.ranking.columns import ScoreColumns, find_columns
from driftstudy.reporting.csv_files import unguard
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.formats import read_file
from driftstudy.streams.io.table import RawTable


def read_scores(
    path: Path, metric: str | None = None, stream_column: str | None = None, method_column: str | None = None
) -> tuple[pd.DataFrame, str]:
    """The table as `ScoreColumns.tidy` gives it, and the metric's name. An empty score is a missing run."""
    try:
        table = read_file(path, header=True)
        columns, reader = (
            find_columns(table.names, metric, stream_column, method_column),
            ColumnReader(table, None, None),
        )
        keys = {name: _names(table, name, key in ("stream", "method")) for key, name in columns.keys.items()}
        scores = {name: _scores(reader, name, columns) for name in columns.scores}
        return columns.tidy(pd.DataFrame(keys | scores)), columns.metric
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _names(table: RawTable, column: str, required: bool) -> pd.Series:
    index = table.find(column, "scores")
    cells = table.columns[index]
    names = cells.astype(str).mask(cells.isna(), "").str.strip().map(unguard)
    if required and (blank := names == "").any():
        raise UserError(f"There is no name on {table.place(index, int(blank.argmax()))}.")
    return names


def _scores(reader: ColumnReader, column: str, columns: ScoreColumns) -> Array:
    table = reader.table
    index = table.find(column, "metric")
    cells = table.columns[index]
    if cells.dtype.kind not in "iufM" and (nan := cells.str.strip().str.lower() == "nan").any():
        raise UserError(
            f"The score on {table.place(index, int(nan.argmax()))} is NaN. "
            "Correct it, or leave it empty for a missing run."
        )
    if (values := reader.numbers(index)) is None:
        raise UserError(columns.not_numbers(column))
    return values
