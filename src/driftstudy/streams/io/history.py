"""Fitting a schema: reading a history whole, to learn its columns, its order, its labels and when they came."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of
from driftstudy.base.errors import UserError
from driftstudy.metrics.balance import rare_class
from driftstudy.streams.clock import NEVER
from driftstudy.streams.io import timeline
from driftstudy.streams.io.columns import ColumnReader, Missing, OneClass, TypedColumn, read_labels
from driftstudy.streams.io.schema import Feature, FittedSchema, id_values, label_type, logged_kind
from driftstudy.streams.io.sources import LAYOUT_KEYS, drop_repeats, read_table
from driftstudy.streams.io.table import ONE_HOT_LIMIT, RawTable, about, as_text, some
from driftstudy.streams.io.timeline import Times
from driftstudy.streams.io.values import GAP, Levels, find_levels, is_number
from driftstudy.streams.stream import COSTS, Stream, class_code

# Which job each of a table's columns has: the label, the time, an identifier, a feature or none.

ColumnName = int | str
WITH_THE_LABEL = "came with the label"


@dataclass(frozen=True)
class Keys:
    """A study file's keys for the columns of a file. `labelled` is False if it has no labels, and None if unsure."""

    target: ColumnName | None = None
    time: ColumnName | Sequence[ColumnName] | None = None
    arrival: ColumnName | None = None
    index: ColumnName | None = None
    label_key: str | None = None
    ignore: Sequence[ColumnName] = ()
    nominal: Sequence[ColumnName] = ()
    logged: Sequence[str] = ()
    missing: Missing = None
    decimal: str | None = None
    time_format: str | None = None
    one_hot_limit: int = ONE_HOT_LIMIT
    classes: Sequence[str] = ()
    positive: str | None = None
    otherwise: Mapping[str, Any] | None = None
    costs: Mapping[str, float | str] | None = None
    labelled: bool | None = True


@dataclass
class Roles:
    """Columns by position. `jobs` has every column that is not left to be a feature, with the reason."""

    jobs: dict[int, str] = field(default_factory=dict)
    nominal: set[int] = field(default_factory=set)
    logged: dict[str, int] = field(default_factory=dict)
    costs: dict[str, int] = field(default_factory=dict)
    index: int | None = None

    def column(self, job: str) -> int | None:
        return next((index for index, own in self.jobs.items() if own == job), None)

    def free(self, table: RawTable) -> list[int]:
        return [index for index in range(len(table.names)) if index not in self.jobs]


def assign_roles(table: RawTable, keys: Keys) -> Roles:
    """Unless named, the label is the last column that has no other job. Nothing else that came with it is a feature."""
    roles = Roles({table.find(column, "ignored"): "ignored" for column in keys.ignore})
    roles.nominal = {table.find(column, "nominal") for column in keys.nominal}
    times = list(keys.time) if isinstance(keys.time, list | tuple) else [keys.time]
    named = dict(zip(("time", "time of day"), times, strict=False))
    named |= {"arrival": keys.arrival, "label": keys.target if table.label is None else table.label}
    for job, column in named.items():
        if column is not None:
            index = table.find(column, job)  # type: ignore[arg-type]
            if index in roles.jobs:
                raise UserError(f"The column {table.names[index]!r} is both {roles.jobs[index]} and {job}. Choose one.")
            roles.jobs[index] = job
    if keys.index is not None:
        roles.index = _known_beforehand(table, roles, keys.index, "index")
        roles.jobs.setdefault(roles.index, "index")
    if keys.label_key is not None and table.find(keys.label_key, "label_key") not in roles.nominal:
        roles.jobs.setdefault(table.find(keys.label_key, "label_key"), "label key")
    for name in keys.logged:
        roles.logged[name] = _known_beforehand(table, roles, name, "logged")
        roles.jobs[roles.logged[name]] = "logged"
    for cost, amount in (keys.costs or {}).items():
        if isinstance(amount, str):
            roles.costs[cost] = _known_beforehand(table, roles, amount, "costs")
    if keys.labelled is not False and named["label"] is None:
        _choose_label(table, roles, keys)
    for index in table.borrowed:
        roles.jobs.setdefault(index, WITH_THE_LABEL)
    if not roles.logged and not set(roles.free(table)) - table.indexes:
        wanted = "a column to learn from" if keys.labelled is False else "a label column and at least one more"
        advice = "If its columns ran together, set `delimiter` or `encoding`." if len(table.names) == 1 else ""
        raise UserError(f"It needs {wanted}. {advice or 'Each of its columns has another job.'}")
    return roles


def _known_beforehand(table: RawTable, roles: Roles, column: ColumnName, key: str) -> int:
    index = table.find(column, key)
    if index in table.borrowed or roles.jobs.get(index) in ("label", "arrival"):
        raise UserError(
            f"The column {table.names[index]!r} is known only with the label, so it cannot be in `{key}`. "
            "Name one that a row has from the start."
        )
    return index


def _choose_label(table: RawTable, roles: Roles, keys: Keys) -> None:
    free = [index for index in table.positions() if index not in roles.jobs and index not in roles.costs.values()]
    if table.mentioned is not None and keys.otherwise and not set(free) & set(table.borrowed):
        # A list of positives needs no column that says so.
        others = [name for name in (keys.positive, *keys.classes) if name not in (None, keys.otherwise["label"])]
        table.columns.append(
            as_text(pd.Series(others[0] if others else "positive", range(len(table)))).where(table.mentioned)
        )
        table.names.append("label")
        free.append(len(table.names) - 1)
    # Where it is unsure whether there are labels, the only column to learn from is none.
    if free and (keys.labelled or roles.logged or len(set(roles.free(table)) - table.indexes) > 1):
        roles.jobs[free[-1]] = "label"


_LEFT_OUT = {
    "time": "holds times, so it is no feature",
    "identifier": "looks like an identifier or free text, so it is no feature. List it under `nominal` to keep it",
    "index": "is the table's index, so it is no feature. List it under `nominal`, or make it a column, to keep it",
    "empty": "is empty, so it is no feature",
}


@dataclass
class History:
    """What was understood of a user's data.

    Attributes:
        outline: The stream, as yet without its inputs, which may take much memory.
        columns: Those that have no job, whether features or left out by their looks. Their values are in file order.
        order: What puts those values in time order.
        roles: By name, the job of each other column.
        likely_time: The column that says when rows happened, even if no key names it.
        likely_arrivals: Columns that no key names, and that may say when labels came.
    """

    schema: FittedSchema
    outline: Stream
    columns: list[TypedColumn]
    order: Array
    roles: dict[str, str]
    notes: list[str]
    likely_time: str | None = None
    likely_arrivals: list[str] = field(default_factory=list)

    @property
    def features(self) -> list[tuple[TypedColumn, Array]]:
        """Each with its values."""
        return [(column, column.values) for column in self.columns if column.values is not None]

    def stream(self, name: str) -> Stream:
        """Gaps in numbers are filled, and large categories coded, only as the rows are run."""
        with about(name):
            X, codes = self.schema.encode((values[self.order] for _, values in self.features), len(self.order))
        columns, names = self.schema.columns, []
        small = [column for column in columns if not column.large]
        for column in small:
            names += [column.name] if column.levels is None else [f"{column.name}={own}" for own in column.levels]
        return replace(
            self.outline,
            name=name,
            X=X,
            features=tuple(names),
            categories=tuple((column.start, column.stop) for column in small if column.levels is not None),
            large_categories=tuple(column.name for column in columns if column.large),
            codes=codes if codes.shape[1] else None,
            described=columns,
        )


def read_history(source: Any, y: Any = None, **keys: Any) -> History:
    """`keys` are those of `Keys`, of a file's layout, and `label_file`."""
    layout = {key: keys[key] for key in LAYOUT_KEYS if key in keys}
    try:
        table = read_table(source, y, **keys)
        with about(table.source):
            history = _understand(table, Keys(**{k: v for k, v in keys.items() if k not in (*layout, "label_file")}))
    except MemoryError:
        raise UserError("The data need more memory than is free. Keep fewer rows or columns.") from None
    history.schema.layout = layout
    return history


def _understand(table: RawTable, keys: Keys) -> History:
    if not len(table):
        raise UserError("It has no rows of data.")
    missing: Any = keys.missing
    if isinstance(missing, dict):  # Later rows have their columns in any order.
        missing = {table.names[table.find(column, "`missing`")]: own for column, own in missing.items()}
    roles = assign_roles(table, keys)
    reader = ColumnReader(table, keys.decimal, missing)
    _drop_repeats(reader, roles)
    table = reader.table
    times = _row_times(reader, roles, keys)
    labels, y = _labels(reader, roles, keys)
    outline, order, formats = _outline(reader, roles, keys, times, labels, y)

    def named(job: str) -> str | None:
        index = roles.column(job)
        return None if index is None else table.names[index]

    label = roles.column("label")
    schema = FittedSchema(
        [],
        labels,
        named("label") or "",
        label_type(labels, None if label is None else table.held.get(label)),
        outline.positive,
        named("time"),
        named("time of day"),
        named("arrival"),
        outline.index or None,
        outline.dated,
        formats,
        missing=missing,
        otherwise=outline.otherwise,
        costs=[keys.costs[cost] for cost in COSTS] if keys.costs else None,
        logged={name: logged_kind(reader, index, labels) for name, index in roles.logged.items()},
        beside_labels=[table.names[index] for index in table.borrowed if index != label],
    )
    at = roles.logged | {str((keys.costs or {})[cost]): index for cost, index in roles.costs.items()}
    costs, logged = schema.read_costs(reader, at), schema.read_logged(reader, at)
    if costs is not None and len(labels.names) != 2 and keys.labelled:
        raise UserError(
            f"`costs` are those of a miss and a false alarm, so they need two classes, not {len(labels.names)}."
        )
    outline = replace(
        outline,
        costs=None if costs is None else costs[order],
        logged={name: probabilities[order] for name, probabilities in logged.items()},
    )
    guess = None if times is not None else timeline.likely_time(reader, roles.free(table), keys.time_format)
    columns = reader.features(roles.free(table), roles.nominal)
    schema.features = [
        _feature(c, c.values[order], keys.one_hot_limit) for c in columns.values() if c.values is not None
    ]
    schema.dialect = reader.dialect
    jobs = {table.names[index]: job for index, job in roles.jobs.items()}
    history = History(schema, outline, list(columns.values()), order, jobs, table.notes, schema.time)
    if guess is not None:
        history.likely_time, times = table.names[guess[0]], Times(guess[1], dated=columns[guess[0]].values is None)
    if times is not None and label is not None and schema.arrival is None:
        history.likely_arrivals = _likely_arrivals(reader, roles, columns, times, keys.time_format)
    history.notes += _notes(history)
    if not schema.features and not schema.logged:
        raise UserError(" ".join(["It has no column to learn from beside the label.", *history.notes]))
    return history


def _drop_repeats(reader: ColumnReader, roles: Roles) -> None:
    """Times come first among the columns compared, as they tell most rows apart at once."""
    table = reader.table
    fixed = [index for index in range(len(table.names)) if index not in table.borrowed]
    fixed = [index for index in fixed if roles.jobs.get(index) not in ("label", "arrival")]
    ignored = [index for index, job in roles.jobs.items() if job == "ignored"]
    compared = sorted(fixed, key=lambda index: roles.jobs.get(index) != "time")
    drop_repeats(reader, roles.index, compared, ignored, roles.column("label"))


def _row_times(reader: ColumnReader, roles: Roles, keys: Keys) -> Times | None:
    """Gives `roles` any column that the order of the rows needs, and that no key named."""
    table, time, clock = reader.table, roles.column("time"), roles.column("time of day")
    free = [index for index in roles.free(table) if index not in roles.nominal]
    if time is None:
        time = timeline.unnamed_time(reader, free, keys.time_format)
        if time is None:
            return None
        table.notes.append(
            f"The rows are not oldest first, so they were ordered by {table.names[time]!r}. "
            "If that is not when they happened, name another `time`, or list it under `ignore`."
        )
    if clock is None:
        ignored = [index for index, job in roles.jobs.items() if job == "ignored"]
        time, clock = timeline.with_clock(reader, time, [*free, *ignored], keys.time_format)
    roles.jobs[time] = "time"
    if clock is not None:
        roles.jobs[clock] = "time of day"
    return timeline.read_times(reader, time, clock, keys.time_format)


def _labels(reader: ColumnReader, roles: Roles, keys: Keys) -> tuple[Levels, Array]:
    """Where it is unsure whether there are labels, a last column that holds no classes loses that job."""
    label, table = roles.column("label"), reader.table
    guessed = keys.labelled is None and keys.target is None and table.label is None
    if label is not None and guessed and not roles.logged and all(map(reader.holds_dates, roles.free(table))):
        del roles.jobs[label]  # It is the only input.
        label = None
    if label is not None:
        try:
            assumed = keys.otherwise["label"] if keys.otherwise else None
            return read_labels(reader, label, label in roles.nominal, keys.classes, assumed)
        except UserError as error:
            values = reader.cells(label).nunique()
            chosen = keys.target is not None or bool(keys.classes or keys.otherwise)
            if keys.labelled or (chosen and values > 1) or (roles.logged and values and isinstance(error, OneClass)):
                raise
            if values > 1:
                del roles.jobs[label]
    return _classes_without_labels(reader, roles, keys), np.full(len(table), UNLABELLED)


def _classes_without_labels(reader: ColumnReader, roles: Roles, keys: Keys) -> Levels:
    if keys.classes:
        return find_levels(reader.table.columns[0].iloc[:0], unseen=keys.classes)[0]
    for index in roles.logged.values():
        levels = find_levels(reader.cells(index, among_numbers=True))[0]
        if len(levels.names) > 1 and not any(is_number(name) and not name.isdecimal() for name in levels.names):
            return levels
    return Levels(("negative", "positive") if roles.logged else ())


def _outline(
    reader: ColumnReader, roles: Roles, keys: Keys, given: Times | None, labels: Levels, y: Array
) -> tuple[Stream, Array, dict[str, str]]:
    """The stream without its inputs; the order of its rows; and the formats of the dates."""
    table, time, arrival = reader.table, roles.column("time"), roles.column("arrival")
    times = given or Times(np.arange(len(table), dtype=float))
    order, instants = timeline.in_time_order(times, table.files())
    formats = {table.names[time]: times.form} if time is not None and times.form else {}
    stream = Stream(
        "",
        np.empty((len(order), 0)),
        y[order],
        labels.names,
        file_rows=table.given_rows()[order],
        scaling="robust",
        checksums=table.checksums,
        times=None if given is None else instants[order] / times.unit,
        dated=times.dated,
    )
    if arrival is not None:
        arrivals = timeline.read_arrivals(reader, arrival, times, _arrival_format(reader, arrival, times, keys))
        if arrivals.form:
            formats[table.names[arrival]] = arrivals.form
        came = np.maximum(arrivals.values, instants)[order]
        last_rows = np.searchsorted(instants[order], came, side="right") - 1
        stream = replace(
            stream,
            arrival=np.where(np.isnan(came), NEVER, last_rows),
            arrival_times=np.where(np.isnan(came), np.inf, came / times.unit),
        )
    index = roles.index
    if index is None and keys.label_key is not None:
        index = table.find(keys.label_key, "label_key")
    if index is not None:
        stream = replace(stream, index=table.names[index], ids=id_values(table, index)[order])
    return _with_positive(_with_maturity(stream, labels, keys), keys.positive), order, formats


def _arrival_format(reader: ColumnReader, arrival: int, times: Times, keys: Keys) -> str | None:
    """Dates that could be read either way round are written as the rows' own are."""
    if keys.time_format or not times.dated or not reader.possible_dates(arrival).doubtful.any():
        return keys.time_format
    return times.form


def _with_maturity(stream: Stream, labels: Levels, keys: Keys) -> Stream:
    """Leaves the youngest rows unscored, and gives the older ones that have no label the one that is assumed."""
    rows = np.arange(len(stream))
    times = rows.astype(float) if stream.times is None else stream.times
    if not keys.otherwise or not labels.names:
        mature = timeline.mature_rows(stream.y, times, stream.arrival_times)
    else:
        assumed, span, real = labels.code(keys.otherwise["label"]), keys.otherwise["after"], stream.y != UNLABELLED
        if assumed is None:
            raise UserError(f"The label {keys.otherwise['label']!r} of `otherwise` is not among `classes`.")
        arrival = np.where(real, rows if stream.arrival is None else stream.arrival, NEVER)
        arrival_times = np.where(real, times if stream.arrival_times is None else stream.arrival_times, np.inf)
        if not isinstance(span, str):
            mature = max(len(stream) - span, 0)
        elif stream.dated:
            oldest = timeline.export_time(times, arrival_times) - seconds_of(span)
            mature = int(np.searchsorted(times, oldest, side="right"))
        else:
            raise UserError(
                f"`otherwise` waits {span}, which needs a `time` column of dates. Name one, or give a number of rows."
            )
        y = np.where(~real & (rows < mature), assumed, stream.y)
        stream = replace(stream, y=y, arrival=arrival, arrival_times=arrival_times, otherwise=(assumed, span))
    if mature == len(stream):
        return stream
    return replace(stream, score_until=mature - 1, too_young=len(stream) - mature)


def _with_positive(stream: Stream, positive: str | None) -> Stream:
    """By default the rare class, among the rows whose labels are a fair sample."""
    if len(stream.classes) < 2:
        return stream
    if positive is not None:
        return replace(stream, positive=class_code(stream.classes, positive, "positive class"))
    if stream.otherwise:
        y = np.where(stream.y == UNLABELLED, stream.otherwise[0], stream.y)
    else:
        y = stream.y[: len(stream) - stream.too_young or len(stream)]
    rare = rare_class(np.bincount(y[y != UNLABELLED], minlength=len(stream.classes)).tolist())
    return stream if rare is None else replace(stream, positive=rare)


def _feature(column: TypedColumn, values: Array, one_hot_limit: int) -> Feature:
    longest_gap = 0
    if column.missing:
        filled = np.flatnonzero(values != GAP if column.levels else ~np.isnan(values))
        longest_gap = int(np.diff(filled, prepend=-1, append=len(values)).max()) - 1
    if column.levels is None:
        return Feature(column.name, 1, None, longest_gap)
    width = len(column.levels.names)
    if width > one_hot_limit:
        width = 0
    elif column.missing:
        width += 1
    return Feature(column.name, width, column.levels, longest_gap)


def _likely_arrivals(
    reader: ColumnReader, roles: Roles, columns: dict[int, TypedColumn], times: Times, form: str | None
) -> list[str]:
    beside = [
        index for index, job in roles.jobs.items() if job == WITH_THE_LABEL and index not in reader.table.unreadable
    ]
    dates = [index for index, column in columns.items() if column.kind == "time"]
    numbers = {index: c.values for index, c in columns.items() if c.kind == "number" and c.values is not None}
    for index in [] if times.dated else beside:
        values = reader.possible_numbers(index)
        if values is not None:
            numbers[index] = values
    found = timeline.likely_arrivals(reader, [*beside, *dates], numbers, times, form)
    return [reader.table.names[index] for index in found]


def _notes(history: History) -> Iterator[str]:
    for column in history.columns:
        if column.name == history.likely_time and column.kind == "time":
            yield f"The column {column.name!r} holds times, so it is no feature. Name it as `time` to use them."
        elif column.kind in _LEFT_OUT and column.name not in history.likely_arrivals:
            yield f"The column {column.name!r} {_LEFT_OUT[column.kind]}."
    beside = [repr(name) for name, job in history.roles.items() if job == WITH_THE_LABEL]
    if beside:
        yield f"What comes with a label is known no sooner, so it is no feature: {some(beside)}."
    keys = (
        "name it as `arrival`" if history.schema.time else f"name {history.likely_time!r} as `time` and it as `arrival`"
    )
    for name in history.likely_arrivals:
        yield (
            f"The column {name!r} holds times that follow those in {history.likely_time!r}. If it says when each label "
            f"became known, {keys}. Until then, every label counts as known at once."
        )
