"""When each row came and when its label did, and so which rows are old enough to be scored."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.table import some
from driftstudy.streams.io.values import CLOCK_DAY, DAY, MICROSECONDS, ZONE

MATURE_PERCENT = 95  # A class's labels count as come at the age by which this share of them have,
_SHORT_TAIL = 1.25  # or all of them, if that takes no more than so many times as long.
TIME_NAME = re.compile(r"(?i)((event|row|log|unix|epoch)[\W_]?)?(ts|time|time[\W_]?stamp|date|date[\W_]?time)|when")
ARRIVAL_NAME = re.compile(r"(?i)label|known|confirm|resol|closed|found|arriv|report|verif|outcome|chargeback")
_CLOCK_NAME = re.compile(r"(?i)(.*[\W_])?(time|clock|time of day|zeit|uhrzeit|heure|hora)")
_MOSTLY = 0.9
_MOST_DATE_COLUMNS, _SAMPLE = 10, 20_000
_HOUR = DAY / 24
_CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)  # Autumn, in either hemisphere.
_SATURDAY, _SUNDAY, _LAST_HOUR, _LATEST_CHANGE = 5, 6, 23, 3
_FEWEST_EXPECTED = 10  # A class is missing from the last rows only if they should have had so many of it.


@dataclass(frozen=True)
class Times:
    """In the order given: microseconds since 1970 if `dated`, and else a column's own numbers.

    `form` is the format of the dates, and `local` says that they name no zone, so that an hour may come twice.
    """

    values: Array
    dated: bool = False
    form: str | None = None
    local: bool = False

    @property
    def unit(self) -> float:
        """What to divide by for a stream's times."""
        return MICROSECONDS if self.dated else 1


def read_instants(reader: ColumnReader, index: int, form: str | None, dated: bool | None = None) -> Times:
    """A column of numbers or of dates, with NaN for gaps. `dated` says which, if that is known."""
    if not (form or dated or index in reader.table.date_patterns):
        values = reader.numbers(index)
        if values is not None:
            return Times(values)
    dates, cells = reader.dates(index, form), reader.table.columns[index]
    if cells.dtype.kind == "M":
        local = getattr(cells.dt, "tz", None) is None
    else:
        local = not len(cells) or not ZONE.search(str(cells.iloc[0]).strip())
    return Times(dates.values, True, dates.form, local)


def read_times(
    reader: ColumnReader, time: int, clock: int | None, form: str | None, dated: bool | None = None
) -> Times:
    """The rows' own times. `clock` is a column with the time of day, where `time` has only the date."""
    times = read_instants(reader, time, form, dated)
    reader.reject(time, np.isnan(times.values), "There is no time on {place}.", "Fill it in.")
    if clock is None:
        return times
    since_midnight = reader.dates(clock, None).values - CLOCK_DAY
    reader.reject(clock, ~((since_midnight >= 0) & (since_midnight < DAY)), "There is no time of day on {place}.")
    return replace(times, values=times.values // DAY * DAY + since_midnight)


def read_arrivals(reader: ColumnReader, index: int, times: Times, form: str | None, dated: bool | None = None) -> Times:
    """When each label came, in the unit of `times`, and NaN for never. `times` may be NaN where they are unknown."""
    arrivals = read_instants(reader, index, form, dated)
    values = arrivals.values
    if arrivals.dated != times.dated and not np.isnan(values).all():
        own, wanted = ("dates", "numbers") if arrivals.dated else ("numbers", "dates")
        raise UserError(
            f"The arrival column {reader.table.names[index]!r} holds {own}, but rows are ordered by {wanted}. "
            "Name a `time` column of the same kind; without one, arrivals are row numbers from 0."
        )
    early = values < times.values
    if early.any() and arrivals.dated and _is_days(values):  # A date alone says only that it came by that day's end.
        values = np.where(early, values + DAY - MICROSECONDS, values)
    remedy = "That column must hold the time or row number of arrival, not the delay."
    reader.reject(index, values < times.values, "The label on {place} arrives before its row.", remedy)
    return replace(arrivals, values=values)


def in_time_order(times: Times, files: Array | None = None) -> tuple[Array, Array]:
    """The rows, oldest first, and their times as given. Rows of one time stay in the order in which they happened.

    >>> in_time_order(Times(np.array([3, 2, 2, 1.0])))[0].tolist()
    [3, 2, 1, 0]
    """
    rows, steps = np.arange(len(times.values)), np.diff(times.values)
    if not (steps < 0).any():
        return rows, times.values
    if _backward_share(steps if files is None else steps[np.diff(files) == 0]) >= _MOSTLY:
        rows = rows[::-1]
    values = times.values.copy()
    if times.local:
        values[rows] = _without_repeated_hours(values[rows])
    return rows[np.argsort(values[rows], kind="stable")], values


def _backward_share(steps: Array) -> float:
    return int(np.sum(steps < 0)) / max(int(np.sum(np.abs(steps) > 0)), 1)


def _without_repeated_hours(values: Array) -> Array:
    """Where the clocks were put back, time stands still until it has caught up, so that the rows keep their order."""
    values, hours = values.copy(), values // _HOUR
    backward = np.flatnonzero((np.diff(values) < 0) & (np.diff(hours) == 0))
    for hour in np.unique(hours[backward]):
        start = pd.Timestamp(int(hour * _HOUR), unit="us")
        night = start.weekday() == _SUNDAY and start.hour <= _LATEST_CHANGE
        night = night or (start.weekday() == _SATURDAY and start.hour == _LAST_HOUR)
        if not night or start.month not in _CLOCK_CHANGE_MONTHS:
            continue
        rows = np.flatnonzero(hours == hour)
        if np.ptp(rows) == len(rows) - 1 and np.sum(np.diff(values[rows]) < 0) == 1:
            values[rows] = np.maximum.accumulate(values[rows])
    return values


def _is_days(values: Array) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and (known % DAY == 0).all() and not _is_clock(values))


def _is_clock(values: Array) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and ((known >= CLOCK_DAY) & (known < CLOCK_DAY + DAY)).all())


# Finding the columns.


def date_columns(reader: ColumnReader, among: Sequence[int], form: str | None) -> dict[int, Array]:
    """Those that hold dates or times of day, as far as they can be read."""
    found = {}
    for index in [index for index in among if reader.holds_dates(index)][:_MOST_DATE_COLUMNS]:
        with suppress(UserError):  # A column that was not asked for need not be readable.
            found[index] = reader.possible_dates(index, form).values
    return {index: values for index, values in found.items() if not np.isnan(values).all()}


def with_clock(reader: ColumnReader, time: int, among: Sequence[int], form: str | None) -> tuple[int, int | None]:
    """The columns of the date and of the time of day, if `time` is one of two that belong together."""
    values = date_columns(reader, [time], form).get(time)
    if values is None or not (_is_clock(values) or _is_days(values)):
        return time, None
    names, others = reader.table.names, date_columns(reader, [index for index in among if index != time], form)
    if _is_days(values):
        clocks = [index for index, own in others.items() if _is_clock(own) and _CLOCK_NAME.fullmatch(names[index])]
        if len(clocks) != 1:
            return time, None
        by_date = (values + others[clocks[0]])[np.argsort(values, kind="stable")]
        return time, clocks[0] if (np.diff(by_date) < 0).any() else None
    days = [index for index, own in others.items() if _is_days(own)]
    if len(days) == 1:
        return days[0], time
    if days:
        raise UserError(
            f"The time column {names[time]!r} holds only the time of day, and its date may be in any of "
            f"{some([repr(names[index]) for index in days])}. "
            f"Name both, as in `time: [{names[days[0]]}, {names[time]}]`."
        )
    steps = np.diff(values, prepend=values[0])
    if (steps > 0).any():
        problem = "{cell} on {place} is earlier than the row before, and a time of day does not say which day."
        reader.reject(time, steps < 0, problem, "Add the date, or leave `time` out if the rows are in order.")
    return time, None


def likely_time(reader: ColumnReader, among: Sequence[int], form: str | None) -> tuple[int, Array] | None:
    """The column that says when rows happened, and its values: one that the file is sorted by, or is so named."""
    names, dates = reader.table.names, date_columns(reader, among, form)
    candidates = {index: values for index, values in dates.items() if not _is_clock(values)}
    for index in among:
        if index not in dates and TIME_NAME.fullmatch(names[index]):
            with suppress(UserError):
                values = reader.numbers(index)
                if values is not None and _is_sorted(values):
                    candidates[index] = values
    ranks = {}
    for index, values in candidates.items():
        is_sorted, known = _is_sorted(values), values[~np.isnan(values)]
        if len(known) >= _MOSTLY * len(values) and np.ptp(known) and (is_sorted or TIME_NAME.fullmatch(names[index])):
            ranks[index] = (bool(ARRIVAL_NAME.search(names[index])), not is_sorted, index not in dates, known.mean())
    if not ranks:
        return None
    best = min(ranks, key=ranks.__getitem__)
    return best, candidates[best]


def unnamed_time(reader: ColumnReader, among: Sequence[int], form: str | None) -> int | None:
    """The column to order rows by where none is named, if it shows that they are not oldest first."""
    likely = likely_time(reader, among, form)
    if likely is None:
        return None
    index, values = likely
    backward = _backward_share(np.diff(values))
    if backward >= _MOSTLY:
        return index
    if not reader.holds_dates(index) or np.isnan(values).any() or reader.possible_dates(index, form).doubtful.any():
        return None
    return index if backward or with_clock(reader, index, among, form)[1] is not None else None


def likely_arrivals(
    reader: ColumnReader, among: Sequence[int], numbers: Mapping[int, Array], times: Times, form: str | None
) -> list[int]:
    """The columns that follow `times` and never precede them, from the likeliest to say when labels came."""
    rows = np.arange(0, len(times.values), len(times.values) // _SAMPLE + 1)
    candidates = {} if times.dated else {index: values[rows] for index, values in numbers.items()}
    for index in [index for index in among if times.dated and reader.holds_dates(index)][:_MOST_DATE_COLUMNS]:
        candidates |= date_columns(reader.part(index, rows), [index], form)
    ranks = {}
    for index, values in candidates.items():
        known = ~np.isnan(values)
        own, delays = times.values[rows][known], (values - times.values[rows])[known]
        slack = DAY if times.dated and _is_days(values) else 0
        if len(delays) < _FEWEST_EXPECTED or delays.min() < -slack or np.median(delays) <= 0:
            continue
        # Near enough, and spread widely enough, to be a time at all.
        if (times.dated or np.median(delays) < np.ptp(own)) and np.ptp(values[known]) > np.ptp(own) / 2:
            ranks[index] = (bool(ARRIVAL_NAME.search(reader.table.names[index])), np.median(delays))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _is_sorted(values: Array) -> bool:
    """Nearly, and either way round."""
    steps = np.diff(values[~np.isnan(values)])
    return bool(steps.any()) and not 1 - _MOSTLY < _backward_share(steps) < _MOSTLY


# Label maturity.


def export_time(times: Array, arrivals: Array) -> float:
    """The last moment that the data know of. An arrival that lies further beyond the rest than they span is a slip."""
    moments = np.concatenate([times[-1:], np.sort(arrivals[np.isfinite(arrivals) & (arrivals > times[-1])])])
    span = max(times[-1] - times[0], np.median((arrivals - times)[np.isfinite(arrivals)]) if len(moments) > 1 else 0)
    leaps = np.flatnonzero(np.diff(moments) > span)
    return float(moments[leaps[0] if len(leaps) else -1])


def maturity_age(y: Array, waits: Array) -> tuple[int, float] | None:
    """The slowest class, and the age by which its labels have come, stragglers aside. None if no label has.

    >>> maturity_age(np.array([0, 0, 1, 1]), np.array([7, 7, 2, np.inf]))
    (0, 7.0)
    """
    came = (y != UNLABELLED) & np.isfinite(waits)
    ages = {}
    for code in np.unique(y[came]).tolist():
        usual, longest = np.percentile(waits[came & (y == code)], [MATURE_PERCENT, 100]).tolist()
        ages[code] = longest if longest <= _SHORT_TAIL * usual else usual
    return max(ages.items(), key=lambda item: item[1], default=None)


def mature_rows(y: Array, times: Array, arrivals: Array | None) -> int:
    """How many rows, from the oldest, are old enough for any class's label to have come.

    The labels of the younger ones are those that come fast, and so are no fair sample. Rows whose labels all seem to
    have come, as in a log that was exported long after, all count.
    """
    if arrivals is None:
        return _rows_before_a_class_stops(y)
    slowest = maturity_age(y, arrivals - times)
    if slowest is None:
        return len(y)
    code, age = slowest
    mature = int(np.searchsorted(times, export_time(times, arrivals) - age, side="right"))
    old, young = y[:mature], y[mature:]
    if (young == UNLABELLED).any():
        return mature
    # An export may also leave out the rows that have no label yet.
    expected = np.sum(old == code) / max(len(old), 1) * len(young)
    return mature if expected >= _FEWEST_EXPECTED and np.sum(young == code) < expected / 2 else len(y)


def _rows_before_a_class_stops(y: Array) -> int:
    """Without arrivals, slow labels show as an end that has lost most labels, and all those of the commonest class."""
    labelled = y != UNLABELLED
    if labelled.all() or not labelled.any():
        return len(y)
    commonest = np.bincount(y[labelled]).argmax()
    end = int(np.flatnonzero(y == commonest)[-1]) + 1
    expected = np.mean(y[:end][labelled[:end]] == commonest) * labelled[end:].sum()
    return end if expected >= _FEWEST_EXPECTED and labelled[end:].mean() < labelled[:end].mean() / 2 else len(y)
