"""Reading further rows of data that were understood earlier. Nothing about a column is guessed again."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.categories import Categories, Meaning
from driftstudy.streams.io.coding import GAP, Coding
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.dataset import LAYOUT_KEYS, Dataset
from driftstudy.streams.io.files import find_files
from driftstudy.streams.io.frames import from_frame
from driftstudy.streams.io.joining import read_files
from driftstudy.streams.io.memory import is_files, to_frame
from driftstudy.streams.io.table import RawTable, about
from driftstudy.streams.io.timeline import read_arrivals, read_times

Numbering = dict[tuple[Meaning, str], int]


@dataclass(frozen=True)
class Rows:
    """In time order. `order` has the position of each as it was given, and `index` is as it was given.

    Attributes:
        arrivals: When each label came, if the rows say so: in the unit of `times`, or else as a row number.
        new_levels: For each large category, the numbers given to the levels that it had not met.
    """

    index: pd.Index
    order: Array
    X: Array
    codes: Array
    y: Array
    times: Array | None
    arrivals: Array | None
    new_levels: dict[str, Numbering]


class _Levels:
    def __init__(self, categories: Categories) -> None:
        self.categories = replace(categories, codes=categories.codes[:0].copy(), names=[], merged=[])
        self.numbering = {categories.key(name): code for code, name in enumerate(categories.names)}

    def codes(self, cells: pd.Series) -> tuple[Array, Numbering]:
        """Also the new levels, which are numbered on from the known ones."""
        positions, spellings = pd.factorize(cells)
        new: Numbering = {}
        keys = (self.categories.key(str(spelling)) for spelling in spellings)
        known = self.numbering
        codes = [known[key] if key in known else new.setdefault(key, len(known) + len(new)) for key in keys]
        return np.array([*codes, GAP])[positions], new


class FurtherReader:
    """Finds columns by name, in any order, and passes over those that it has no use for.

    Args:
        keys: Those that `dataset` was read with, where `missing` names columns and does not number them.
        index: The column that identifies rows, if their own index or row number does not.
    """

    def __init__(self, dataset: Dataset, keys: Mapping[str, Any], index: str | None) -> None:
        roles = {role: name for name, role in dataset.roles.items()}
        self._target, self._time, self._arrival = dataset.target, roles.get("time"), roles.get("arrival")
        self._index, self._dated, self._time_formats = index, dataset.dated, dataset.time_formats
        self._layout = {key: keys[key] for key in LAYOUT_KEYS if key in keys}
        self._missing, self._decimal = keys.get("missing"), dataset.decimal
        self._coding, self._classes, self._class_names = Coding(dataset), _Levels(dataset.labels), dataset.labels.names
        self._features = {c.name: _Levels(c.categories) if c.categories else None for c in dataset.features}
        counts = Counter(_folded(name) for name in [*(c.name for c in dataset.features), *dataset.roles])
        if repeated := [name for name in self._features if counts[_folded(name)] > 1]:
            raise UserError(f"A model finds columns by name, but several are called {repeated[0]!r}. Rename them.")

    def rows(self, source: Any, to_learn: bool) -> Rows:
        """Changes nothing. Unless they are `to_learn`, rows need no time or identifier, and labels are not read."""
        table, own_index = self._table(source)
        with about(table.source):
            needed = [*self._features, *filter(None, [self._time, self._index] * to_learn)]
            at, reader = _Positions(table, needed), ColumnReader(table, self._decimal, self._missing)
            features, new_levels = [], {}
            for name, levels in self._features.items():
                if levels is None:
                    features.append(_numbers(reader, at[name]))
                else:
                    codes, new_levels[name] = levels.codes(_cells(reader, at[name], levels))
                    features.append(codes)
            times, arrivals = self._timeline(reader, at, to_learn)
            labelled = to_learn and self._target in at
            y = self._labels(reader, at[self._target]) if labelled else np.full(len(table.lines), UNLABELLED)
            order = np.arange(len(y)) if times is None else np.argsort(times, kind="stable")
            return Rows(
                row_index(table, at[self._index]) if self._index and self._index in at else own_index,
                order,
                *self._coding.apply(features, order),
                y[order],
                None if times is None else times[order],
                None if arrivals is None else arrivals[order],
                {name: new_levels[name] for name in self._coding.large},
            )

    def labels(self, source: Any) -> tuple[pd.Index, Array]:
        """From a Series or a mapping, or from a table with the label column."""
        if isinstance(source, pd.Series | Mapping):
            labels = pd.Series(source)
            table = from_frame(labels.reset_index(drop=True).to_frame(self._target))
            return labels.index, self._labels(ColumnReader(table, self._decimal, self._missing), 0)
        table, own_index = self._table(source)
        with about(table.source):
            at = _Positions(table, [self._target, *filter(None, [self._index])])
            y = self._labels(ColumnReader(table, self._decimal, self._missing), at[self._target])
            return row_index(table, at[self._index]) if self._index else own_index, y

    def keep_levels(self, rows: Rows) -> None:
        for name, levels in self._features.items():
            if levels and name in rows.new_levels:
                levels.numbering.update(rows.new_levels[name])

    def _table(self, source: Any) -> tuple[RawTable, pd.Index]:
        if is_files(source):
            names = [name for name in [*self._features, self._target] if not name.isdecimal()]
            table = read_files(find_files(source), names, **self._layout)
            return table, pd.RangeIndex(len(table.lines))
        if isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values())):
            source = pd.Series(source, dtype=object)
        if isinstance(source, pd.Series):  # One row.
            source = source.to_frame().T.infer_objects()
        frame, _ = to_frame(source)
        return from_frame(frame), frame.index

    def _labels(self, reader: ColumnReader, index: int) -> Array:
        cells = _cells(reader, index, self._classes, among_numbers=self._classes.categories.numeric)
        y, new = self._classes.codes(cells)
        if new:
            row = int((y >= len(self._class_names)).argmax())
            raise UserError(
                f"The label {str(cells.iloc[row])!r} on {reader.table.place(index, row)} is none of the model's "
                f"classes ({', '.join(self._class_names[:20])}). Correct it, or train on a history that has that class."
            )
        return y

    def _timeline(self, reader: ColumnReader, at: "_Positions", to_learn: bool) -> tuple[Array | None, Array | None]:
        kind, unit = ("dates", 1e6) if self._dated else ("numbers", 1)
        if not len(reader.table.lines):
            return None, None
        times = arrivals = None
        if self._time and self._time in at:
            times, found = read_times(reader, at[self._time], self._time_formats.get(self._time))
            if found != kind:
                raise UserError(f"The time column {self._time!r} holds {found}, where the model has learnt {kind}.")
        if to_learn and self._arrival and self._arrival in at:
            earliest = np.zeros(len(reader.table.lines)) if times is None else times
            arrivals = read_arrivals(reader, at[self._arrival], earliest, kind, self._time_formats.get(self._arrival))
            arrivals = np.where(np.isnan(arrivals), np.inf, arrivals / unit)
        return None if times is None else times / unit, arrivals


def row_index(table: RawTable, column: int) -> pd.Index:
    return pd.Index(table.columns[column].tolist(), name=table.names[column])


class _Positions:
    """Columns by name, in any letter case."""

    def __init__(self, table: RawTable, needed: list[str]) -> None:
        self._found: dict[str, list[int]] = {}
        for position, name in enumerate(table.names):
            self._found.setdefault(_folded(name), []).append(position)
        if absent := [repr(name) for name in needed if name not in self]:
            listed = ", ".join(absent[:10]) + f" and {len(absent) - 10:,} more" * (len(absent) > 10)
            raise UserError(f"The rows lack the column(s) {listed}, which the model needs. Add them.")

    def __contains__(self, name: str) -> bool:
        return _folded(name) in self._found

    def __getitem__(self, name: str) -> int:
        first, *others = self._found[_folded(name)]
        if others:
            raise UserError(f"Several columns are called {name!r}. Keep one.")
        return first


def _folded(name: str) -> str:
    return name.strip().casefold()


def _cells(reader: ColumnReader, index: int, levels: _Levels, among_numbers: bool = False) -> pd.Series:
    reader.table.declared[index] = "category" if levels.categories.exact else "text"
    return reader.cells(index, among_numbers)


def _numbers(reader: ColumnReader, index: int) -> Array:
    reader.table.declared[index] = "number"
    if (values := reader.numbers(index)) is None:
        raise UserError(f"The column {reader.table.names[index]!r} holds dates, where the model has learnt numbers.")
    return values
