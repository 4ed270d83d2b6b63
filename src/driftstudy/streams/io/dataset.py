"""What was understood of a user's data: typed columns, labels and row order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.categories import Categories
from driftstudy.streams.io.columns import Column, ColumnReader, Missing, MixedColumn, refuse_mixed
from driftstudy.streams.io.files import checksums, files_by_key
from driftstudy.streams.io.frames import from_frame
from driftstudy.streams.io.joining import read_files
from driftstudy.streams.io.label_files import add_labels
from driftstudy.streams.io.labels import read_labels
from driftstudy.streams.io.memory import is_files, to_frame
from driftstudy.streams.io.table import ONE_HOT_LIMIT, RawTable, about
from driftstudy.streams.io.timeline import arrival_hints, read_timeline

ColumnName = int | str
LAYOUT_KEYS = ("header", "delimiter", "encoding", "skip", "sheet")
_USED_UP = pd.Series(dtype=float)
_LEFT_OUT = {
    "time": "holds times, so it is no feature. Name it as `time` to order the rows by it",
    "identifier": "looks like an identifier or free text, so it is no feature. List it under `nominal` to keep it",
    "index": "is the table's index, so it is no feature. List it under `nominal`, or make it a column, to keep it",
    "empty": "is empty, so it is no feature",
}


@dataclass
class Dataset:
    """Arrays are in file order, and `order` puts them in time order.

    Attributes:
        target: The label column's name, which is empty for data read without labels.
        arrival: For each row, the last row, in time order, to come no later than its label.
        roles: The job of each column that is neither a feature nor left out by its looks.
        times: Seconds since 1970 if `dated`, else the time column's own numbers.
        arrival_times: In the unit of `times`, or without those in rows; infinite for never.
        decimal: The decimal mark, if it was given or the data show it.
        time_formats: The `strptime` format of the time and arrival columns, by name, where they were text.
        one_hot_limit: The most names that a category may have and still get a column for each.
    """

    columns: list[Column]
    target: str
    labels: Categories
    roles: dict[str, str]
    notes: list[str]
    order: Array
    arrival: Array | None = None
    times: Array | None = None
    arrival_times: Array | None = None
    dated: bool = False
    decimal: str | None = None
    time_formats: dict[str, str] = field(default_factory=dict)
    one_hot_limit: int = ONE_HOT_LIMIT
    checksums: dict[str, str] = field(default_factory=dict)

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.kind not in _LEFT_OUT]


def read_dataset(source: Any, y: Any = None, **keys: Any) -> Dataset:
    """`keys` are the study file's for a file, and `labelled`: False if there is no label column, None if unsure."""
    return interpret(read_table(source, y, **keys), **keys)


def read_table(source: Any, y: Any = None, **keys: Any) -> RawTable:
    """The cells of files, or of data in memory. Labels in `y` or `label_file` come last."""
    in_files, key = is_files(source), keys.get("label_key")
    if y is not None and (in_files or keys.get("label_file")):
        raise UserError("A file holds its own labels. Name their column with `target`, and leave y out.")
    if key is not None and not keys.get("label_file"):
        raise UserError("`label_key` matches rows to the labels of a second file. Name that as `label_file`.")
    paths = files_by_key({"file": source if in_files else None, "label_file": keys.get("label_file")})
    mentioned = [keys.get("target"), keys.get("time"), key, *keys.get("ignore", ()), *keys.get("nominal", ())]
    named = [name for name in mentioned if isinstance(name, str) and not name.lstrip("-").isdecimal()]
    if in_files:
        table = read_files(paths["file"], named, **{name: keys[name] for name in LAYOUT_KEYS if name in keys})
    else:
        frame, labelled = to_frame(source, y)
        table = from_frame(frame)
        table.label = frame.shape[1] - 1 if labelled else None
    if "label_file" in paths:
        add_labels(table, read_files(paths["label_file"], named, encoding=keys.get("encoding"), words=False), key)
    table.checksums = checksums([path for files in paths.values() for path in files])
    return table


def interpret(table: RawTable, **keys: Any) -> Dataset:
    """Gives the columns their jobs and kinds. The table's cells are used up."""
    with about(table.source):
        return _interpret(table, **{key: keys[key] for key in keys if key not in (*LAYOUT_KEYS, "label_file")})


def _interpret(
    table: RawTable,
    target: ColumnName | None = None,
    time: ColumnName | None = None,
    arrival: ColumnName | None = None,
    label_key: str | None = None,
    ignore: Sequence[ColumnName] = (),
    nominal: Sequence[ColumnName] = (),
    missing: Missing = None,
    decimal: str | None = None,
    time_format: str | None = None,
    one_hot_limit: int = ONE_HOT_LIMIT,
    labelled: bool | None = True,
) -> Dataset:
    if not len(table.lines):
        raise UserError("It has no rows of data.")
    for column in missing if isinstance(missing, Mapping) else ():
        table.find(column, "`missing`")
    forced = {table.find(column, "nominal") for column in nominal}
    target = target if table.label is None else table.label
    roles = _assign_roles(table, {"time": time, "arrival": arrival, "label": target}, ignore, labelled is not False)
    if label_key is not None and (key := table.find(label_key, "label_key")) not in forced:
        roles.setdefault(key, "label key")
    index_of, reader = {role: index for index, role in roles.items()}, ColumnReader(table, decimal, missing)
    name, labels = "", Categories(np.full(len(table.lines), UNLABELLED), [], [], numeric=False)
    if (label := index_of.get("label")) is not None:
        try:
            name, labels = table.names[label], read_labels(reader, label, label in forced)
        except UserError:
            varied = reader.cells(label).nunique() > 1
            if labelled or (varied and target is not None):
                raise
            if varied:  # The last column is an input like the others.
                del roles[label]
    timeline = read_timeline(reader, index_of.get("time"), index_of.get("arrival"), time_format)
    columns = _read_columns(reader, [index for index in range(len(table.names)) if index not in roles], forced)
    notes = [f"The column {c.name!r} {_LEFT_OUT[c.kind]}." for c in columns.values() if c.kind in _LEFT_OUT]
    if label is not None and arrival is None:
        notes += arrival_hints(table, columns, timeline, time_format)
    dataset = Dataset(
        list(columns.values()),
        name,
        labels,
        {table.names[index]: role for index, role in roles.items()},
        table.notes + notes,
        **vars(timeline),
        decimal=reader.decimal,
        time_formats={table.names[index]: form for index, form in table.time_formats.items()},
        one_hot_limit=one_hot_limit,
        checksums=table.checksums,
    )
    if not dataset.features:
        raise UserError(" ".join(["It has no column to learn from beside the label.", *dataset.notes]))
    return dataset


def _read_columns(reader: ColumnReader, indexes: list[int], forced: set[int]) -> dict[int, Column]:
    columns, mixed = {}, []
    for index in indexes:
        try:
            columns[index] = reader.feature(index, index in forced)
        except MixedColumn as error:
            mixed.append(error)
            continue
        if columns[index].kind != "time":  # Frees the text, which is larger than its numbers.
            reader.table.columns[index] = _USED_UP
    refuse_mixed(mixed)
    pa.default_memory_pool().release_unused()  # Arrow would keep that memory for itself.
    return columns


def _assign_roles(
    table: RawTable, chosen: dict[str, ColumnName | None], ignore: Sequence[ColumnName], labelled: bool
) -> dict[int, str]:
    """Unless named, the label is the last column that has no other job."""
    roles = {table.find(column, "ignored"): "ignored" for column in ignore}
    for role, column in chosen.items():
        if column is not None:
            if (index := table.find(column, role)) in roles:
                raise UserError(f"The column {table.names[index]!r} is both {roles[index]} and {role}. Choose one.")
            roles[index] = role
    by_default = labelled and chosen["label"] is None
    if len(free := [index for index in table.positions() if index not in roles]) < 1 + by_default:
        raise UserError(
            f"It needs {'a label column and at least one more' if labelled else 'a column to learn from'}. "
            "If its columns ran together, set `delimiter` or `encoding`."
        )
    return roles | {free[-1]: "label"} if by_default else roles
