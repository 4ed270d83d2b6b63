"""Reading anyone's table of scores, with the same tolerance for formats as a stream gets."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.ranking.score_tables import find_columns, tidy_scores, without_spread
from driftstudy.reporting.csv_files import unguard
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.formats import read_file
from driftstudy.streams.io.table import RawTable


def read_scores(
    path: Path,
    metric: str | None = None,
    stream_column: str | None = None,
    method_column: str | None = None,
    last: str | None = None,
) -> tuple[pd.DataFrame, str]:
    """The rows of `tidy_scores`, and the metric's name. An empty score is a missing run."""
    try:
        table = read_file(path, header=True)
        columns = find_columns(table.names, metric, stream_column, method_column, last)
        required = [name for key, name in columns.keys.items() if key in ("stream", "method")]
        cells = {
            name: _scores(table, index) if name in columns.scores else _names(table, index, name in required)
            for index, name in enumerate(table.names)
        }
        tidy = tidy_scores(pd.DataFrame(cells), metric, None, stream_column, method_column, last)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return tidy.rows, tidy.metric


def _names(table: RawTable, index: int, required: bool) -> pd.Series:
    cells = table.columns[index]
    names = cells.astype(str).mask(cells.isna(), "").str.strip().map(unguard)
    blank = names == ""
    if required and blank.any():
        raise UserError(f"There is no name on {table.place(index, int(blank.argmax()))}.")
    return names


def _scores(table: RawTable, index: int) -> pd.Series:
    """Text is left as it is, for `tidy_scores` to refuse."""
    cells = table.columns[index]
    if cells.dtype.kind not in "iufM":
        nan = cells.str.strip().str.lower() == "nan"
        if nan.any():
            raise UserError(
                f"The score on {table.place(index, int(nan.argmax()))} is NaN. "
                "Correct it, or leave it empty for a missing run."
            )
        table = replace(table, columns=[*table.columns[:index], without_spread(cells), *table.columns[index + 1 :]])
    values = ColumnReader(table, None, None).numbers(index)
    return cells if values is None else pd.Series(values, cells.index)
