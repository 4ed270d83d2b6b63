"""When each row came and when its label did, and which other column might say the latter."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.columns import Column, ColumnReader
from driftstudy.streams.io.table import RawTable
from driftstudy.streams.labelling import NEVER

_SAMPLE = 2000
_MOST_DATE_COLUMNS = 10


@dataclass
class Timeline:
    """The fields of that name in `Dataset`."""

    order: Array
    times: Array | None
    dated: bool
    arrival: Array | None = None
    arrival_times: Array | None = None


def read_timeline(reader: ColumnReader, time: int | None, arrival: int | None, time_format: str | None) -> Timeline:
    times, kind = np.arange(len(reader.table.lines), dtype=float), "numbers"
    if time is not None:
        times, kind = read_times(reader, time, time_format)
    unit = 1e6 if kind == "dates" else 1
    timeline = Timeline(np.argsort(times, kind="stable"), None if time is None else times / unit, kind == "dates")
    if arrival is not None:
        arrivals = read_arrivals(reader, arrival, times, kind, time_format)
        last_rows = np.searchsorted(times[timeline.order], arrivals, side="right") - 1
        timeline.arrival = np.where(np.isnan(arrivals), NEVER, last_rows)
        timeline.arrival_times = np.where(np.isnan(arrivals), np.inf, arrivals / unit)
    return timeline


def read_times(reader: ColumnReader, index: int, time_format: str | None) -> tuple[Array, str]:
    times, kind = reader.instants(index, time_format)
    if (gaps := np.isnan(times)).any():
        raise UserError(f"There is no time on {reader.table.place(index, int(gaps.argmax()))}. Fill it in.")
    return times, kind


def read_arrivals(reader: ColumnReader, index: int, times: Array, kind: str, time_format: str | None) -> Array:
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
    return arrivals


def arrival_hints(
    table: RawTable, columns: dict[int, Column], timeline: Timeline, time_format: str | None
) -> Iterator[str]:
    """Names each column that follows the rows' times, or the earliest column of dates, and never precedes them."""
    rows = slice(None, None, len(table.lines) // _SAMPLE + 1)
    if timeline.times is None or timeline.dated:
        candidates = _sampled_dates(table, columns, rows, time_format)
    else:
        candidates = {c.name: c.values[rows] for c in columns.values() if c.values is not None}
    if timeline.times is not None:
        times, earlier, keys = timeline.times[rows], "the rows' own", "name it as `arrival`"
    elif complete := [name for name, values in candidates.items() if not np.isnan(values).any()]:
        # The rows' own time is the one that the file is most nearly sorted by, and of those the earliest.
        time = min(complete, key=lambda name: ((np.diff(candidates[name]) < 0).sum(), candidates[name].mean()))
        times, earlier, keys = candidates[time], f"those in {time!r}", f"name {time!r} as `time` and it as `arrival`"
    else:
        return
    for name, values in candidates.items():
        if _follows(values, times):
            yield (
                f"The column {name!r} holds times that follow {earlier}. If it says when each label became known, "
                f"{keys}. Until then, every label counts as known at once."
            )


def _sampled_dates(
    table: RawTable, columns: dict[int, Column], rows: slice, time_format: str | None
) -> dict[str, Array]:
    dates = {}
    for index in [index for index, column in columns.items() if column.kind == "time"][:_MOST_DATE_COLUMNS]:
        sample = RawTable([table.names[index]], [table.columns[index].iloc[rows]], table.lines[rows])
        sample.date_patterns = {0: table.date_patterns[index]} if index in table.date_patterns else {}
        with suppress(UserError):  # A column that was not asked for need not be readable.
            dates[table.names[index]] = ColumnReader(sample, None, None).instants(0, time_format)[0] / 1e6
    return dates


def _follows(values: Array, times: Array) -> bool:
    """Never earlier, mostly later, and near enough to be a time at all."""
    delays = (values - times)[~np.isnan(values)]
    if len(delays) < 10 or delays.min() < 0 or not 0 < np.median(delays) < np.ptp(times):
        return False
    return bool(np.ptp(values[~np.isnan(values)]) > np.ptp(times[~np.isnan(values)]) / 2)
