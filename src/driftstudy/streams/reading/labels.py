"""The label column, and the columns that order the rows and say when labels arrived."""

import re

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.labelling import NEVER
from driftstudy.streams.reading.categories import Categories, categorise
from driftstudy.streams.reading.columns import ColumnReader
from driftstudy.streams.reading.missing import MISSING_NUMBER
from driftstudy.streams.reading.numbers import is_number
from driftstudy.streams.reading.table import MOST_CLASSES


def read_labels(reader: ColumnReader, index: int, nominal: bool) -> Categories:
    """`nominal` is the user's word that the column holds classes, whatever it looks like."""
    table, cells = reader.table, reader.cells(index)
    name, known, declared = table.names[index], cells.dropna(), table.declared.get(index) == "category"
    remedy = "Name the label column with --target, or `target` in a study file."
    if len(known) and not nominal and reader.is_time(index, known):
        raise UserError(f"The label column {name!r} holds dates, not classes. {remedy}")
    distinct, sample = known.nunique(), [str(value) for value in known.unique()[:MOST_CLASSES]]
    numeric = sum(map(is_number, sample)) > len(sample) / 2
    fractional = sum(is_number(value) and bool(set(value.rstrip("0").rstrip(".,")) & set(".,")) for value in sample)
    many = distinct > max(20, len(known) / (5 if numeric else 2)) or fractional > min(10, len(known) / 2)
    if (many or (numeric and _bell_shaped(known))) and not (nominal or declared):
        looks = "continuous. Bin it into classes" if numeric else "like an identifier or free text. Use another"
        raise UserError(
            f"The label column {name!r} has {distinct:,} different values in {len(known):,} rows and looks {looks}, "
            f"or list it under `nominal` if these are classes. {remedy}"
        )
    if distinct > MOST_CLASSES:
        raise UserError(
            f"The label column {name!r} has {distinct:,} classes; the limit is {MOST_CLASSES:,}. Merge some."
        )
    labels = categorise(reader.cells(index, among_numbers=True), exact=declared)
    if not labels.numeric or len(labels.names) < 2:
        labels = categorise(cells, exact=declared)
        doubtful = [label for label in labels.names if label.lower() in MISSING_NUMBER] * (not declared)
        table.notes += [
            f"{label!r} is read as a class. If it means no label, list it under `missing`." for label in doubtful
        ]
    if len(labels.names) < 2:
        raise UserError(f"The label column {name!r} has {len(labels.names)} class(es), and two are needed. {remedy}")
    table.notes += [f"The labels {', '.join(map(repr, group))} are read as one class." for group in labels.merged]
    bare = [re.sub(r"\W+$", "", label.casefold()) for label in labels.names]
    if alike := [label for label, key in zip(labels.names, bare, strict=True) if key and bare.count(key) > 1]:
        table.notes.append(
            f"The labels {', '.join(map(repr, alike))} are different classes. Correct any that is a slip."
        )
    return labels


def _bell_shaped(cells: pd.Series) -> bool:
    """Whether numbers are spread like a rounded measurement: many values, rare at both ends, neighbours alike."""
    counts = cells.value_counts()
    counts = counts.groupby(pd.to_numeric(counts.index.astype(str), errors="coerce")).sum().to_numpy(dtype=float)
    if len(counts) <= 20 or max(counts[0], counts[-1]) > counts.max() / 10:
        return False
    return bool(np.corrcoef(counts[:-1], counts[1:])[0, 1] > 0.8 and np.median(counts) < counts.max() / 2)


def read_times(reader: ColumnReader, index: int, time_format: str | None) -> tuple[Array, str]:
    times, kind = reader.instants(index, time_format)
    if np.isnan(times).any():
        raise UserError(f"There is no time on {reader.table.place(index, int(np.isnan(times).argmax()))}. Fill it in.")
    return times, kind


def read_arrivals(reader: ColumnReader, index: int, times: Array, kind: str, time_format: str | None) -> Array:
    """For each row, the last row, in time order, to come no later than its label. An empty cell is never."""
    arrivals, own_kind = reader.instants(index, time_format)
    if own_kind != kind and not np.isnan(arrivals).all():
        raise UserError(
            f"The arrival column {reader.table.names[index]!r} holds {own_kind}, but rows are ordered by {kind}. "
            "Name a `time` column of the same kind; without one, arrivals are row numbers from 0."
        )
    if (early := arrivals < times).any():
        raise UserError(
            f"The label on {reader.table.place(index, int(early.argmax()))} arrives before its row. That column must "
            "hold the time or row number of arrival, not the delay."
        )
    return np.where(np.isnan(arrivals), NEVER, np.searchsorted(np.sort(times), arrivals, side="right") - 1)
