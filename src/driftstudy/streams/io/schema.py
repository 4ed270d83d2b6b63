"""The fitted schema: what a history's columns are, so that it and every later row become the same numbers.

Column types, lists of levels and class names are read from the whole history. Nothing else is.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import DataWarning, UserError
from driftstudy.streams.io.columns import ColumnReader, Dialect, LenientReader
from driftstudy.streams.io.files import find_files
from driftstudy.streams.io.formats import from_frame
from driftstudy.streams.io.sources import is_files, read_files, to_frame
from driftstudy.streams.io.table import LARGEST_EXACT, RawTable, about, check_size, some
from driftstudy.streams.io.timeline import Times, in_time_order, read_arrivals, read_times
from driftstudy.streams.io.values import (
    FLAGS,
    GAP,
    Levels,
    NotPlain,
    identities,
    is_number,
    plain_identifier,
    plain_number,
    plain_seconds,
)
from driftstudy.streams.stream import GAP_LEVEL, Column, Stream

SCORE, CLASS = "score", "class"
_FEWEST_TO_JUDGE = 10  # In fewer rows, a column with no value or no known level may be chance.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FEWER_COLUMNS = "Lower `one_hot_limit`, or keep fewer rows or columns."


@dataclass(frozen=True)
class Feature:
    """A number has one column of `X`. A category has one for each level and perhaps one for gaps, or none if large.

    `longest_gap` is the most rows on end for which the history had no value, if that is known.
    """

    name: str
    width: int = 1
    levels: Levels | None = None
    longest_gap: int | None = None

    @property
    def is_large(self) -> bool:
        return self.levels is not None and not self.width


@dataclass(frozen=True)
class Rows:
    """Later rows as numbers. The arrays follow `order`.

    Attributes:
        index: What identifies each row, as they were given, including those that were set aside.
        order: The positions, as given, of the rows that are kept, in time order.
        arrivals: When each label came, in the unit of `times` or else as a row number; infinite for never.
        new_levels: For each large category, the names of the levels that it had not met, in the order of their codes.
        set_aside: By position, what is wrong with each row that is not kept.
        notes: Sentences for the user on those rows, and on anything else that was passed over.
    """

    index: pd.Index
    order: Array
    X: Array
    codes: Array
    y: Array
    times: Array | None = None
    arrivals: Array | None = None
    costs: Array | None = None
    logged: dict[str, Array] = field(default_factory=dict)
    new_levels: dict[str, list[str]] = field(default_factory=dict)
    set_aside: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Labels:
    """Late labels, without those that were empty or bad. `notes` names the bad ones, `set_aside` counts them."""

    index: pd.Index
    y: Array
    arrivals: Array | None = None
    notes: list[str] = field(default_factory=list)
    set_aside: int = 0


@dataclass
class FittedSchema:
    """Finds columns by name, in any order and letter case, and passes over those that it has no use for.

    Attributes:
        target, time, clock, arrival, index: The names of the columns with those jobs. `clock` has the time of day.
        label_type: "bool", "int", "float" or "str": how the history held its labels.
        time_formats: The `strptime` format of each column of dates that was text.
        missing, layout: The keys that the history was read with.
        costs: The cost of a miss and of a false alarm, each a number or a column.
        logged: For each logged column, whether it holds a `SCORE` or a `CLASS`.
        beside_labels: The other columns that a file of labels had.

    >>> history = pd.DataFrame({"load": [0.5, 2.5, 1.5], "night": [True, False, True], "fault": [0, 1, 0]})
    >>> schema, stream = FittedSchema.fit(history)
    >>> schema.transform({"night": 1, "load": "3.5"}).X.tolist(), schema.decode(stream.y).tolist()
    ([[3.5, 0.0, 1.0]], [0, 1, 0])
    """

    features: list[Feature]
    labels: Levels
    target: str
    label_type: str = "str"
    positive: int = 1
    time: str | None = None
    clock: str | None = None
    arrival: str | None = None
    index: str | None = None
    dated: bool = False
    time_formats: dict[str, str] = field(default_factory=dict)
    dialect: Dialect = field(default_factory=Dialect)
    missing: list[str] | dict[str, list[str]] | None = None
    layout: dict[str, Any] = field(default_factory=dict)
    otherwise: tuple[int, int | str] | None = None
    costs: list[float | str] | None = None
    logged: dict[str, str] = field(default_factory=dict)
    beside_labels: list[str] = field(default_factory=list)

    @staticmethod
    def fit(source: Any, y: Any = None, *, name: str = "data", **keys: Any) -> tuple["FittedSchema", Stream]:
        """The schema of a history, and its rows. What was set aside or looks suspicious comes as a `DataWarning`.

        `keys` are a study file's for a file, and `labelled`: False if there is no label column, None if unsure.
        """
        from driftstudy.streams.io.history import read_history
        from driftstudy.streams.io.inspection import suspicions

        history = read_history(source, y, **keys)
        for note in [*history.notes, *suspicions(history)]:
            warnings.warn(f"{name}: {note}", DataWarning, stacklevel=2)
        return history.schema, history.stream(name)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.labels.names

    @property
    def columns(self) -> tuple[Column, ...]:
        columns, start, large = [], 0, 0
        for feature in self.features:
            if feature.levels is None:
                columns.append(Column(feature.name, start, start + 1))
            elif feature.is_large:
                columns.append(Column(feature.name, large, large + 1, (GAP_LEVEL, *feature.levels.names), large=True))
                large += 1
            else:
                levels = (*feature.levels.names, GAP_LEVEL)[: feature.width]
                columns.append(Column(feature.name, start, start + feature.width, levels))
            start += feature.width
        return tuple(columns)

    def transform(self, source: Any, *, to_learn: bool = False) -> Rows:
        """Rows of a frame, a dict or files. A few bad ones are set aside; data that are wrong as a whole are refused.

        It changes nothing. Unless they are `to_learn`, rows need no time or identifier, and labels are not read.
        """
        with suppress(NotPlain):
            return self._plain_row(source, to_learn)
        return self._any_rows(source, to_learn)

    def _plain_row(self, source: Any, to_learn: bool) -> Rows:
        """The fast path of `_any_rows`, for one row whose cells need no judgement. Raises `NotPlain`."""
        cells, index = _cells_of_one_row(source)
        unusual = [self.clock, self.arrival if to_learn else None, *self.logged]
        if self.missing is not None or any(_folded(name) in cells for name in unusual if name):
            raise NotPlain

        def given(name: str | None, needed: bool) -> bool:
            if needed and name and _folded(name) not in cells:
                raise NotPlain
            return bool(name and _folded(name) in cells)

        def cell(name: str | None) -> Any:
            given(name, needed=True)
            return cells[_folded(str(name))]

        values = [
            plain_number(cell(feature.name)) if feature.levels is None else feature.levels.plain(cell(feature.name))
            for feature in self.features
        ]
        y = self.labels.plain(cell(self.target)) if to_learn and given(self.target, needed=False) else UNLABELLED
        times = costs = None
        if given(self.time, needed=to_learn):
            form = self.time_formats.get(str(self.time))
            if self.clock or (form and not self.dated):
                raise NotPlain
            times = np.array([plain_seconds(cell(self.time), form) if self.dated else plain_number(cell(self.time))])
        if self.costs and all(given(cost, needed=False) for cost in self.costs if isinstance(cost, str)):
            costs = np.array([[plain_number(cell(c)) if isinstance(c, str) else c for c in self.costs]], dtype=float)
        if (times is not None and np.isnan(times[0])) or (costs is not None and not (costs >= 0).all()):
            raise NotPlain
        if given(self.index, needed=to_learn):
            index = pd.Index(plain_identifier(cell(self.index)), name=self.index)
        X, codes = self.encode(map(np.array, zip(values)), 1)
        return Rows(index, np.zeros(1, dtype=np.int64), X, codes, np.array([y]), times, costs=costs)

    def _any_rows(self, source: Any, to_learn: bool) -> Rows:
        needed = [feature.name for feature in self.features]
        if to_learn:
            needed += filter(None, [self.time, self.clock, self.index])
        table, own_index = self._table(source, needed)
        with about(table.source):
            at = _positions(table, [*needed, *self._optional_columns()])
            numeric = [at[feature.name] for feature in self.features if feature.levels is None]
            reader = LenientReader(table, self.dialect, self.missing, numeric)
            values = [_values(reader, at[feature.name], feature) for feature in self.features]
            times, arrivals = self._timeline(reader, at, to_learn)
            costs, logged = self.read_costs(reader, at), self.read_logged(reader, at)
            index = self._identify(reader, at, required=to_learn) if self.index in at else own_index
            notes = _set_aside("row", reader.faults, len(table))
            self._refuse_empty_columns(values)
            y = np.full(len(table), UNLABELLED)
            if to_learn and self.target in at:
                y, unknown = self._labels(reader, at[self.target])
                notes += _set_aside("label", unknown, len(table))
            order = np.delete(np.arange(len(table)), list(reader.faults))
            instants = None
            if times is not None:
                ranks, instants = in_time_order(replace(times, values=times.values[order]), table.files()[order])
                order, instants = order[ranks], instants[ranks] / times.unit
            coded, new_levels = self._coded(values, order, notes)
            return Rows(
                index,
                order,
                *self.encode(coded, len(order)),
                y[order],
                instants,
                None if arrivals is None else arrivals[order],
                None if costs is None else costs[order],
                {name: probabilities[order] for name, probabilities in logged.items()},
                new_levels,
                dict(sorted(reader.faults.items())),
                notes,
            )

    def transform_labels(self, source: Any) -> Labels:
        """From a Series, a mapping of identifiers to labels, or a table. Under `otherwise`, one may list positives."""
        if isinstance(source, Mapping) and _is_one_row(source):
            source = pd.Series(source, dtype=object)
        if isinstance(source, pd.Series):
            table, index = from_frame(source.reset_index(drop=True).to_frame(self.target)), source.index
            at = {self.target: 0}
        else:
            table, index = self._table(source, [self.index] if self.index else [], words=False)
            with about(table.source):
                at = _positions(table, filter(None, [self.target, self.index, self.arrival]))
        with about(table.source):
            reader = LenientReader(table, self.dialect, self.missing, [])
            if self.target in at:
                y, unknown = self._labels(reader, at[self.target])
                reader.faults |= unknown
            else:
                y = np.full(len(table), self._listed_class(table))
            if self.index in at:
                index = self._identify(reader, at, required=True)
            arrivals = self._arrivals(reader, at, Times(np.full(len(table), np.nan), self.dated))
            notes = _set_aside("label", reader.faults, len(table))
        kept = y != UNLABELLED
        kept[list(reader.faults)] = False
        return Labels(index[kept], y[kept], None if arrivals is None else arrivals[kept], notes, len(reader.faults))

    def keep_levels(self, rows: Rows) -> None:
        """Gives the new levels of rows that were learnt their codes for good."""
        for position, feature in enumerate(self.features):
            if feature.levels is not None and feature.name in rows.new_levels:
                levels = replace(feature.levels, names=(*feature.levels.names, *rows.new_levels[feature.name]))
                self.features[position] = replace(feature, levels=levels)

    def decode(self, codes: Array) -> Array:
        """Class codes as labels of the history's own type, and `UNLABELLED` as None."""
        convert = _LABEL_TYPES[self.label_type]
        labels, codes = [convert(name) for name in self.classes], np.asarray(codes, dtype=np.int64)
        if self.label_type == "str" or (codes == UNLABELLED).any():
            return np.array([*labels, None], dtype=object)[codes]
        return np.asarray(np.array(labels)[codes])

    def encode(self, values: Iterable[Array], rows: int) -> tuple[Array, Array]:
        """`Stream.X` and `Stream.codes`, from each feature's numbers or codes. A new level sets no indicator."""
        width = self.check_size(rows)
        try:
            X = np.zeros((rows, width))
        except MemoryError:
            raise UserError(
                f"Its {rows:,} rows of {width:,} columns, with categories one-hot coded, need "
                f"{8 * rows * width / 2**30:.1f} GiB, which is more memory than is free. {_FEWER_COLUMNS}"
            ) from None
        codes, start = [np.empty((rows, 0), dtype=np.int64)], 0
        for feature, own in zip(self.features, values, strict=True):
            if feature.levels is None:
                X[:, start] = own
            elif feature.is_large:
                codes.append(own[:, None] - GAP)
            else:
                known = len(feature.levels.names)
                offsets = np.where(own == GAP, known, own)
                shown = np.flatnonzero((own < known) & (offsets < feature.width))
                X[shown, start + offsets[shown]] = 1.0
            start += feature.width
        return X, np.hstack(codes)

    def check_size(self, rows: int) -> int:
        """The columns of `X`, if so many rows of them are within the limits."""
        width = sum(feature.width for feature in self.features)
        check_size(rows, width, _FEWER_COLUMNS)
        return width

    def read_costs(self, reader: ColumnReader, at: Mapping[str, int]) -> Array | None:
        """None if there are none, or if their columns are not `at` hand."""
        if self.costs is None or any(isinstance(cost, str) and cost not in at for cost in self.costs):
            return None
        costs = np.empty((len(reader.table), len(self.costs)))
        for position, cost in enumerate(self.costs):
            costs[:, position] = _numbers(reader, at[cost]) if isinstance(cost, str) else cost
            if isinstance(cost, str):
                problem = "The cost {cell} on {place} is missing or negative."
                reader.reject(at[cost], ~(costs[:, position] >= 0), problem)
        return costs

    def read_logged(self, reader: ColumnReader, at: Mapping[str, int]) -> dict[str, Array]:
        """Each logged column that is `at` hand, as a probability for each class."""
        logged = {}
        for name, kind in self.logged.items():
            if name not in at:
                continue
            if kind == CLASS:
                codes, _ = self.labels.codes(self._label_cells(reader, at[name]))
                problem = "The logged {cell} on {place} is neither a score nor a class."
                reader.reject(at[name], codes >= len(self.classes), problem, "Correct it, or list it in `classes`.")
                logged[name] = np.where(codes[:, None] == GAP, np.nan, codes[:, None] == np.arange(len(self.classes)))
            else:
                scores = _scores(reader, at[name])
                problem = "The logged score {cell} on {place} is not between 0 and 1."
                reader.reject(at[name], (scores < 0) | (scores > 1), problem, "Scale the column to that range.")
                logged[name] = np.column_stack([1 - scores, scores] if self.positive else [scores, 1 - scores])
        return logged

    def require_distinct_names(self) -> None:
        """A history can be read by position, but later rows cannot."""
        names = [*(feature.name for feature in self.features), *filter(None, [self.target, self.time, self.arrival])]
        counts = Counter(map(_folded, names))
        for name in names:
            if counts[_folded(name)] > 1:
                raise UserError(f"A model finds columns by name, but several are called {name!r}. Rename them.")

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "FittedSchema":
        def levels(own: Mapping[str, Any]) -> Levels:
            return Levels(tuple(own["names"]), own["numeric"], own["exact"])

        features = [Feature(**own | {"levels": own["levels"] and levels(own["levels"])}) for own in stored["features"]]
        parts = {"features": features, "labels": levels(stored["labels"]), "dialect": Dialect(**stored["dialect"])}
        return cls(**{**stored, **parts, "otherwise": stored["otherwise"] and tuple(stored["otherwise"])})

    def _optional_columns(self) -> list[str]:
        jobs = [self.target, self.time, self.clock, self.arrival, self.index, *(self.costs or ()), *self.logged]
        return [name for name in jobs if isinstance(name, str) and name]

    def _table(self, source: Any, needed: Sequence[str], words: bool = True) -> tuple[RawTable, pd.Index]:
        """Also the rows' own index."""
        if not is_files(source):
            if isinstance(source, pd.Series):  # One row.
                source = source.to_frame().T.infer_objects()
            frame, _ = to_frame([dict(source)] if isinstance(source, Mapping) and _is_one_row(source) else source)
            return _with_columns(from_frame(frame), needed), frame.index
        paths = find_files(source)
        names = [name for name in (*needed, *self._optional_columns()) if not name.isdecimal()]
        try:
            table = _with_columns(read_files(paths, names, words=words, lenient=True, **self.layout), needed)
        except UserError:
            if not self.layout:
                raise
            # What the history needed saying, such as its delimiter, may not hold for these files.
            table = _with_columns(read_files(paths, names, words=words, lenient=True), needed)
        return table, pd.RangeIndex(len(table))

    def _refuse_empty_columns(self, values: Sequence[Array | pd.Series]) -> None:
        """Gaps are filled, so a column that has gone would otherwise pass unseen."""
        empty = [
            repr(feature.name)
            for feature, own in zip(self.features, values, strict=True)
            if feature.longest_gap is not None
            and len(own) >= max(_FEWEST_TO_JUDGE, 2 * feature.longest_gap)
            and pd.isna(own).all()
        ]
        if empty:
            raise UserError(
                f"The column(s) {some(empty, 10)} are empty in all {len(values[0]):,} rows, as they never were in the "
                "history. Fill them in; or, if they have gone for good, train a model that has them under `ignore`."
            )

    def _coded(self, values: Sequence[Any], order: Array, notes: list[str]) -> tuple[list[Array], dict[str, list[str]]]:
        """Each feature's numbers or codes in that order, and the new levels of the large categories."""
        coded, new_levels = [], {}
        for feature, own in zip(self.features, values, strict=True):
            if feature.levels is None:
                coded.append(own[order])
                continue
            codes, new = feature.levels.codes(own.iloc[order])
            coded.append(codes)
            if new and feature.is_large:
                new_levels[feature.name] = new
            elif len(order) >= _FEWEST_TO_JUDGE and np.mean(codes >= len(feature.levels.names)) > 1 / 2:
                notes.append(
                    f"Most rows have a {feature.name!r} that the history had not: {some(list(map(repr, new)))}."
                )
        return coded, new_levels

    def _timeline(
        self, reader: LenientReader, at: Mapping[str, int], to_learn: bool
    ) -> tuple[Times | None, Array | None]:
        times = None
        if len(reader.table) and self.time in at and (self.clock is None or self.clock in at):
            time, clock = at[str(self.time)], at[self.clock] if self.clock else None
            if self.dated and reader.table.columns[time].dtype.kind in "iuf" and self.time not in self.time_formats:
                raise UserError(f"The time column {self.time!r} holds numbers, where the model has learnt dates.")
            times = read_times(reader, time, clock, self.time_formats.get(str(self.time)), self.dated)
            if times.dated != self.dated:
                raise UserError(f"The time column {self.time!r} holds dates, where the model has learnt numbers.")
        if not to_learn:
            return times, None
        return times, self._arrivals(reader, at, times or Times(np.zeros(len(reader.table))))

    def _arrivals(self, reader: LenientReader, at: Mapping[str, int], times: Times) -> Array | None:
        if self.arrival is None or self.arrival not in at or not len(reader.table):
            return None
        form = self.time_formats.get(self.arrival) or self.time_formats.get(str(self.time))
        values = read_arrivals(reader, at[self.arrival], times, form, self.dated).values
        return np.where(np.isnan(values), np.inf, values / times.unit)

    def _identify(self, reader: LenientReader, at: Mapping[str, int], required: bool) -> pd.Index:
        column = at[str(self.index)]
        cells = reader.table.columns[column]
        if required:
            reader.reject(column, np.array(identities(cells), dtype=object) == "", "There is no identifier on {place}.")
        typed = cells.dtype.kind in "iufM" or reader.table.held.get(column) == "string"
        return pd.Index(cells.tolist() if typed else id_values(reader.table, column).tolist(), name=self.index)

    def _label_cells(self, reader: ColumnReader, index: int) -> pd.Series:
        reader.table.declared[index] = "category" if self.labels.exact else "text"
        return reader.cells(index, among_numbers=self.labels.numeric)

    def _labels(self, reader: LenientReader, index: int) -> tuple[Array, dict[int, str]]:
        """Also what is wrong with each that is no class, and so counts as none."""
        y, _ = self.labels.codes(self._label_cells(reader, index))
        unknown = np.flatnonzero(y >= len(self.classes))
        y[unknown] = UNLABELLED
        remedy = f"({some(self.classes, 20)}). Correct it, or train with it under `classes`."
        problem = "The label {cell} on {place} is none of the model's classes"
        return y, {row: f"{reader.fault(index, row, problem)} {remedy}" for row in unknown.tolist()}

    def _listed_class(self, table: RawTable) -> int:
        """The class of rows that a table only lists. With any other column, it may be rows or mislabelled labels."""
        expected = {_folded(name) for name in (self.index, self.arrival, *self.beside_labels) if name}
        if not self.otherwise or len(self.classes) != 2 or not self.index or set(map(_folded, table.names)) - expected:
            raise UserError(f"The rows lack the column(s) {self.target!r}, which the model needs. Add them.")
        return 1 - self.otherwise[0]


_LABEL_TYPES: dict[str, Any] = {
    "str": str,
    "int": int,
    "float": lambda name: float(name.replace(",", ".")),
    "bool": lambda name: name.casefold() == "true",
}


def label_type(classes: Levels, held: str | None) -> str:
    """`held` is what a frame's column held. In a text file, the labels' looks decide."""
    if held == "string":
        return "str"
    if {name.casefold() for name in classes.names} == {"true", "false"}:
        return "bool"
    if held in ("floating", "mixed-integer-float") and classes.numeric:
        return "float"
    return "int" if all(map(_WHOLE_NUMBER.fullmatch, classes.names)) else "str"


def id_values(table: RawTable, column: int) -> Array:
    """Integers if the identifiers are, and else text."""
    texts = identities(table.columns[column])
    if table.held.get(column) != "string" and all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return np.array(list(map(int, texts)), dtype=np.int64)
    return np.array(texts, dtype=str)


def _folded(name: str) -> str:
    return name.strip().casefold()


def _is_one_row(source: Mapping[Any, Any]) -> bool:
    return not any(map(pd.api.types.is_list_like, source.values()))


def _cells_of_one_row(source: Any) -> tuple[dict[str, Any], pd.Index]:
    """By folded name, and the row's own index. As in `from_frame`, that is a column too unless it only numbers rows."""
    if isinstance(source, dict) and _is_one_row(source):
        names, cells, index = list(source), list(source.values()), pd.RangeIndex(1)
    elif isinstance(source, pd.DataFrame) and len(source) == 1 and source.index.nlevels == 1:
        names, cells, index = source.columns.tolist(), source.to_numpy(dtype=object)[0].tolist(), source.index
        if index.name is not None or index.dtype.kind not in "iu":
            names, cells = [*names, "index" if index.name is None else index.name], [*cells, index[0]]
    else:
        raise NotPlain
    by_name = {_folded(str(name)): cell for name, cell in zip(names, cells, strict=True)}
    if len(by_name) < len(names):
        raise NotPlain
    return by_name, index


def _with_columns(table: RawTable, needed: Sequence[str]) -> RawTable:
    present = set(map(_folded, table.names))
    absent = [repr(name) for name in needed if _folded(name) not in present]
    if absent:
        with about(table.source):
            raise UserError(f"The rows lack the column(s) {some(absent, 10)}, which the model needs. Add them.")
    return table


def _positions(table: RawTable, wanted: Iterable[str]) -> dict[str, int]:
    """Of those that the table has."""
    names = [_folded(name) for name in table.names]
    counts, positions = Counter(names), {name: position for position, name in enumerate(names)}
    found = {}
    for name in wanted:
        if counts[_folded(name)] > 1:
            raise UserError(f"Several columns are called {name!r}. Keep one.")
        if _folded(name) in positions:
            found[name] = positions[_folded(name)]
    return found


def _values(reader: LenientReader, index: int, feature: Feature) -> Array | pd.Series:
    """Numbers, or a category's cells."""
    if feature.levels is None:
        return _numbers(reader, index)
    reader.table.declared[index] = "category" if feature.levels.exact else "text"
    cells = reader.cells(index)
    if cells.dtype.kind == "f":
        rounded = np.abs(cells.to_numpy(dtype=float, na_value=np.nan)) >= LARGEST_EXACT
        if rounded.any():
            rounded &= feature.levels.codes(cells)[0] >= len(feature.levels.names)
            reader.reject(index, rounded, "{cell} on {place} is held as a float, which has lost its last digits.")
    return cells


def _numbers(reader: ColumnReader, index: int) -> Array:
    values = reader.numbers(index)
    if values is None:
        raise UserError(f"The column {reader.table.names[index]!r} must hold numbers, but holds dates or text.")
    return values


def _scores(reader: ColumnReader, index: int) -> Array:
    """A flag, such as True or no, is a score of 1 or 0."""
    positions, spellings = pd.factorize(reader.cells(index))
    if len(spellings) and all(str(spelling).casefold() in FLAGS for spelling in spellings):
        return np.array([*(float(FLAGS[spelling.casefold()]) for spelling in spellings), np.nan])[positions]
    return _numbers(reader, index)


def logged_kind(reader: ColumnReader, index: int, classes: Levels) -> str:
    """Whether a logged column holds the score of the positive class, or a class."""
    spellings = [str(spelling) for spelling in reader.cells(index, among_numbers=True).dropna().unique()[:1000]]
    if spellings and all(classes.code(spelling) is not None for spelling in spellings):
        return CLASS
    if not all(is_number(spelling) or spelling.casefold() in FLAGS for spelling in spellings):
        return SCORE if sum(map(is_number, spellings)) > len(spellings) / 2 else CLASS
    if len(classes.names) != 2:
        raise UserError(
            f"The logged column {reader.table.names[index]!r} holds scores, which say nothing of "
            f"{len(classes.names)} classes. Log the predicted class."
        )
    return SCORE


def _set_aside(what: str, faults: Mapping[int, str], among: int) -> list[str]:
    """A note that names them, if there are any. If they are most, the data are refused."""
    if not faults:
        return []
    reasons = [faults[row] for row in sorted(faults)]
    listed = " ".join(reasons[:5])
    if len(reasons) > 5:
        listed += f" There are {len(reasons) - 5:,} more."
    if len(faults) > among / 2:
        raise UserError(listed if among == 1 else f"{len(faults):,} of {among:,} {what}s cannot be used. {listed}")
    return [f"Set aside {len(faults):,} of {among:,} {what}s. {listed}"]
