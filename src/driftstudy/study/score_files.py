"""Reading anyone's table of scores, with the same tolerance for formats as a stream gets."""

from pathlib import Path

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.base.spreadsheets import unguard
from driftstudy.streams.reading.columns import ColumnReader
from driftstudy.streams.reading.formats import read_file


def read_scores(path: Path, metric: str) -> pd.DataFrame:
    """The columns `stream`, `method` and `metric`, and `labels` if there is one. An empty score is a missing run."""
    try:
        table = read_file(path, header=True)
        keys = ["stream", "method", *["labels"] * any(name.casefold() == "labels" for name in table.names)]
        scores = {key: table.columns[table.find(key, "scores")].astype(str).str.strip().map(unguard) for key in keys}
        for key in keys[:2]:
            if (blank := scores[key] == "").any():
                raise UserError(f"There is no name on {table.place(table.find(key, 'scores'), int(blank.argmax()))}.")
        index = table.find(metric, "metric")
        if (cells := table.columns[index]).dtype.kind not in "iuf" and (
            nan := cells.str.strip().str.lower() == "nan"
        ).any():
            raise UserError(
                f"The score on {table.place(index, int(nan.argmax()))} is NaN. "
                "Correct it, or leave it empty for a missing run."
            )
        table.declared[index] = "number"
        return pd.DataFrame(scores | {metric: ColumnReader(table, None, None).numbers(index)})
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
