"""For the callers that have yet to move to `FittedSchema`."""

from typing import Any

import pandas as pd

from driftstudy.streams.io.schema import Rows

__all__ = ["FurtherReader", "Rows", "row_index"]


class FurtherReader:
    def __init__(self, history: Any, keys: Any, index: str | None) -> None:
        self.schema = history.schema
        self.schema.index = index

    def rows(self, source: Any, to_learn: bool) -> Any:
        return self.schema.transform(source, to_learn=to_learn)

    def labels(self, source: Any) -> Any:
        labels = self.schema.transform_labels(source)
        return labels.index, labels.y

    def keep_levels(self, rows: Rows) -> None:
        self.schema.keep_levels(rows)


def row_index(table: Any, column: int) -> pd.Index:
    return pd.Index(table.columns[column].tolist(), name=table.names[column])
