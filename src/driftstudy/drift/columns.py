"""A stream's inputs as the columns that its owner knows, with each category in one piece."""

from dataclasses import dataclass, replace

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.stream import Stream

GAP, UNKNOWN = "(missing)", "(not in the history)"


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers with NaN for a gap, or a category's codes, whose names, where known, are `levels`."""

    name: str
    values: Array
    levels: tuple[str, ...] | None = None

    def at(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def commonest(self, most: int, fewest_rows: int = 1) -> Array:
        """A category's codes, from the commonest down."""
        counts = np.bincount(self.values)
        return np.argsort(-counts, kind="stable")[: min(most, np.sum(counts >= fewest_rows))]

    def level(self, code: int) -> str:
        return self.levels[code] if self.levels and code < len(self.levels) else UNKNOWN


def columns_of(stream: Stream) -> list[Column]:
    found = []
    for column in stream.columns:
        if column.levels is None:
            found.append(Column(column.name, stream.X[:, column.start]))
        elif column.large and stream.codes is not None:
            found.append(Column(column.name, stream.codes[:, column.start], column.levels))
        else:
            indicators = stream.X[:, column.start : column.stop]  # None is set for a level that the history lacked.
            codes = np.where(indicators.max(axis=1) > 0, indicators.argmax(axis=1), len(column.levels))
            found.append(Column(column.name, codes, column.levels))
    return found


def model_inputs(columns: list[Column]) -> Array:
    """A matrix for trees. A category's levels are numbered from the commonest, which a few splits can then isolate."""
    X = np.empty((len(columns[0].values), len(columns)), dtype=np.float32, order="F")
    for index, column in enumerate(columns):
        if column.levels is None:
            X[:, index] = percentiles(column.values)
        else:
            X[:, index] = np.argsort(np.argsort(-np.bincount(column.values), kind="stable"))[column.values]
    return np.nan_to_num(X, copy=False, nan=-1)


def percentiles(values: Array) -> Array:
    """Each value's place among them, from 0 to 1 in 256 steps, which no unit or outlier affects. Gaps stay."""
    gaps = np.isnan(values)
    known = np.sort(values[~gaps])
    if not len(known):
        return np.full(len(values), np.nan, dtype=np.float32)
    marks, counts = np.unique(known[np.linspace(0, len(known) - 1, 256).astype(int)], return_counts=True)
    places = ((np.cumsum(counts) - counts / 2) / 256).astype(np.float32)
    return np.where(gaps, np.nan, places[np.searchsorted(marks, values).clip(max=len(marks) - 1)])
