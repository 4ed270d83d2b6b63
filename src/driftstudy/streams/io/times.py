"""Dates and times, for ordering rows and for saying when a label arrived."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.date_patterns import strptime_format
from driftstudy.streams.io.table import RawTable

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})(?:$|[ T,])|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?$"
)


def to_instants(table: RawTable, column: int, cells: pd.Series, time_format: str | None) -> Array:
    """Microseconds since 1970, with NaN for gaps. Times without a zone count as UTC."""
    if cells.dtype.kind == "M":
        return _microseconds(pd.to_datetime(cells, utc=True))
    cells, known = cells.astype(object), cells.notna().to_numpy()
    if not known.any():
        return np.full(len(cells), np.nan)
    formats = [time_format] if time_format else _declared_format(table, column) or _formats(cells.iloc[known.argmax()])
    try:
        readings = [_microseconds(pd.to_datetime(cells, format=form, utc=True, errors="coerce")) for form in formats]
    except (ValueError, re.error) as error:
        raise UserError(f"time_format is not valid: {error}.") from None
    failures = [np.flatnonzero(np.isnan(reading) & known) for reading in readings]
    complete = [reading for reading, failed in zip(readings, failures, strict=True) if not len(failed)]
    if not complete:
        row = int(min(failures, key=len)[0])
        raise UserError(
            f"Cannot read the time {cells.iloc[row]!r} on {table.place(column, row)}. Correct it, or set `time_format`."
        )
    if len(differing := np.flatnonzero((complete[0] != complete[-1]) & known)):
        row = int(differing[0])
        raise UserError(
            f"The date {cells.iloc[row]!r} on {table.place(column, row)} may have its day or its month first. "
            "Set `time_format`, such as %d/%m/%Y or %m/%d/%Y."
        )
    table.time_formats[column] = formats[[len(failed) for failed in failures].index(0)]
    return complete[0]


def _declared_format(table: RawTable, column: int) -> list[str]:
    if (pattern := table.date_patterns.get(column)) is None:
        return []
    if (form := strptime_format(pattern)) is None:
        raise UserError(f"Cannot use the date format {pattern!r} of {table.names[column]!r}. Set `time_format`.")
    return [form]


def _formats(example: str) -> list[str]:
    if re.match(r"\d{4}-\d\d", example):
        return ["ISO8601"]
    orders = (False,) if re.match(r"\d{4}", example) else (False, True)
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(example, dayfirst=day_first) for day_first in orders]
    return list(dict.fromkeys(filter(None, guesses))) or ["%H:%M:%S", "%H:%M"]


def _microseconds(times: pd.Series) -> Array:
    return np.asarray((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(microseconds=1), dtype=float)
