"""What was understood of a user's data: typed columns, labels and row order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.reading.categories import Categories
from driftstudy.streams.reading.columns import Column, ColumnReader
from driftstudy.streams.reading.formats import from_frame, read_file
from driftstudy.streams.reading.labels import read_arrivals, read_labels, read_times
from driftstudy.streams.reading.table import RawTable

ColumnName = int | str
_LEFT_OUT = {
    "time": "holds times, so it is no feature. Name it as `time` to order the rows by it",
    "identifier": "looks like an identifier or free text, so it is no feature. List it under `nominal` to keep it",
    "empty": "is empty, so it is no feature",
}


@dataclass
class Dataset:
    """Arrays are in file order, and `order` puts them in time order. `roles` names the columns with other jobs."""

    columns: list[Column]
    target: str
    labels: Categories
    order: Array
    arrival: Array | None
    roles: dict[str, str]
    notes: list[str]

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.kind not in _LEFT_OUT]


def read_dataset(source: str | Path | pd.DataFrame, **options: Any) -> Dataset:
    """`options` are the study file's keys for a file. An error names the file."""
    layout = {key: options.pop(key) for key in ("header", "delimiter", "encoding", "skip", "sheet") if key in options}
    if isinstance(source, pd.DataFrame):
        return _interpret(from_frame(source), **options)
    mentioned = [options.get("target"), options.get("time"), *options.get("ignore", ()), *options.get("nominal", ())]
    named = [name for name in mentioned if isinstance(name, str) and not name.lstrip("-").isdecimal()]
    try:
        return _interpret(read_file(Path(source), named, **layout), **options)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None


def _interpret(
    table: RawTable,
    target: ColumnName | None = None,
    time: ColumnName | None = None,
    arrival: ColumnName | None = None,
    ignore: Sequence[ColumnName] = (),
    nominal: Sequence[ColumnName] = (),
    missing: Sequence[str] | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
) -> Dataset:
    if not len(table.lines):
        raise UserError("It has no rows of data.")
    reader, forced = ColumnReader(table, decimal, missing), {table.find(column, "nominal") for column in nominal}
    roles = _assign_roles(table, target, time, arrival, ignore)
    index_of = {role: index for index, role in roles.items()}
    labels = read_labels(reader, index_of["label"], index_of["label"] in forced)
    times, kind = np.arange(len(table.lines), dtype=float), "numbers"
    if "time" in index_of:
        times, kind = read_times(reader, index_of["time"], time_format)
    arrivals = read_arrivals(reader, index_of["arrival"], times, kind, time_format) if "arrival" in index_of else None
    columns = []
    for index in range(len(table.names)):
        if index not in roles:
            columns.append(reader.feature(index, index in forced))
            table.columns[index] = pd.Series(dtype=float)  # Frees the text, which is larger than its numbers.
    pa.default_memory_pool().release_unused()  # Arrow would keep that memory for itself.
    notes = table.notes + [f"The column {c.name!r} {_LEFT_OUT[c.kind]}." for c in columns if c.kind in _LEFT_OUT]
    named_roles = {table.names[index]: role for index, role in roles.items()}
    dataset = Dataset(
        columns, table.names[index_of["label"]], labels, np.argsort(times, kind="stable"), arrivals, named_roles, notes
    )
    if not dataset.features:
        raise UserError(" ".join(["It has no column to learn from beside the label.", *notes]))
    return dataset


def _assign_roles(
    table: RawTable,
    target: ColumnName | None,
    time: ColumnName | None,
    arrival: ColumnName | None,
    ignore: Sequence[ColumnName],
) -> dict[int, str]:
    """Unless named, the label is the last column that has no other job."""
    roles = {table.find(column, "ignored"): "ignored" for column in ignore}
    for role, column in (("time", time), ("arrival", arrival), ("label", target)):
        if column is not None:
            if (index := table.find(column, role)) in roles:
                raise UserError(f"The column {table.names[index]!r} is both {roles[index]} and {role}. Choose one.")
            roles[index] = role
    if len(free := [index for index in range(len(table.names)) if index not in roles]) < 1 + (target is None):
        raise UserError("It needs a label column and at least one more. If they ran together, set `delimiter`.")
    return roles if target is not None else roles | {free[-1]: "label"}
