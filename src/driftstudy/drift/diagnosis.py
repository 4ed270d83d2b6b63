"""Three searches of a whole stream: of its inputs, of its class shares, and of its rule."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.drift.changepoints import FEWEST_ROWS, Movement, search
from driftstudy.drift.columns import Column, columns_of, in_words, model_inputs
from driftstudy.drift.findings import INPUTS, RULE, SHARES, Change, Diagnosis, time_of
from driftstudy.drift.severity import FEWEST_LABELS, Periods
from driftstudy.drift.signals import distribution, rule_errors
from driftstudy.streams.stream import Stream

NO_LABELS = "There are no labels, and without them no change of the rule or of the class shares can be seen."
_DESCRIBED_COLUMNS = 2
Span = tuple[int, int]


def diagnose_stream(stream: Stream) -> Diagnosis:
    if len(stream) < FEWEST_ROWS:
        note = f"The stream is too short to judge: it has {len(stream):,} rows, and needs {FEWEST_ROWS}."
        return Diagnosis([], [note], judged=False)
    columns, labelled = columns_of(stream), np.flatnonzero(stream.y != UNLABELLED)
    with threadpool_limits(1):
        found = search([distribution(column) for column in columns], len(stream))
        changes, notes = list(_moved(stream, INPUTS, found.movements, columns, np.arange(len(stream)))), []
        if restless := [name for name in found.restless if name]:
            names = ", ".join(restless[:3]) + f" and {len(restless) - 3} more" * (len(restless) > 3)
            notes.append(f"Some columns keep moving to and fro ({names}). Only changes beyond that were counted.")
        if len(labelled) < FEWEST_ROWS:
            too_few = f"{len(labelled):,} labels are too few to see a change of the rule or of the class shares."
            notes.append(f"{too_few} That takes {FEWEST_ROWS}." if len(labelled) else NO_LABELS)
        else:
            classes = Column("the labels", stream.y[labelled], stream.classes)
            movements = search([distribution(classes)], len(labelled)).movements
            changes += [replace(c, columns=()) for c in _moved(stream, SHARES, movements, [classes], labelled)]
            changes += _rule_changes(stream, [column.at(labelled) for column in columns], labelled)
            notes += _blind_spots(stream, labelled)
    return Diagnosis(sorted(changes, key=lambda change: change.row), notes)


def sides(movements: list[tuple[int, int | None]], index: int, rows: int) -> tuple[Span, Span]:
    """The rows before and after a (row, until), as far as its neighbours. A steady drift lends each side a quarter."""
    row, until = movements[index]
    start = max((end or at for at, end in movements[:index] if (end or at) <= row), default=0)
    stop = min((at for at, _ in movements[index + 1 :] if at >= (until or row + 1)), default=rows)
    lent = max((until - row) // 4, 1) if until else 0
    return (min(start, max(row + lent - FEWEST_ROWS, 0)), max(row + lent, 1)), ((until or row) - lent, stop)


def _moved(
    stream: Stream, kind: str, movements: list[Movement], columns: list[Column], rows: Array
) -> Iterator[Change]:
    """`rows` are the stream's numbers for the rows that were searched."""
    by_name, places = {column.name: column for column in columns}, [(m.row, m.until) for m in movements]
    for index, movement in enumerate(movements):
        before, after = (slice(*span) for span in sides(places, index, len(rows)))
        moved = (by_name[name] for name in movement.columns[:_DESCRIBED_COLUMNS])
        detail = "; ".join(in_words(column.at(before), column.at(after)) for column in moved)
        yield _change(stream, kind, movement, rows, detail)


def _rule_changes(stream: Stream, columns: list[Column], rows: Array) -> Iterator[Change]:
    """One tree's errors suggest changes. Models of the rows on either side then confirm each, and measure it."""
    X, y = model_inputs(columns), stream.y[rows]
    if y.min() == y.max():
        return
    movements, index = search(rule_errors(columns, X, y), len(y), may_cycle=False).movements, 0
    while index < len(movements):
        spans = sides([(m.row, m.until) for m in movements], index, len(y))
        if min(stop - start for start, stop in spans) < FEWEST_LABELS // 5 or not (
            periods := Periods(X, y, spans)
        ).differ(0, 1):
            del movements[index]
            continue
        found = periods.severity(0, 1)
        change = _change(stream, RULE, movements[index], rows, found.detail)
        yield replace(change, severity=found.percent, interval=found.interval)
        index += 1


def _change(stream: Stream, kind: str, movement: Movement, rows: Array, detail: str) -> Change:
    row, until = int(rows[movement.row]), None if movement.until is None else int(rows[movement.until - 1])
    return Change(row, time_of(stream, row), kind, movement.columns, until=until, detail=detail)


def _blind_spots(stream: Stream, labelled: Array) -> list[str]:
    """The longest stretch without labels, if it is a tenth of the stream."""
    edges = np.concatenate([[-1], labelled, [len(stream)]])
    start, stop = edges[(widest := int(np.diff(edges).argmax())) : widest + 2]
    note = f"Rows {start + 1:,} to {stop - 1:,} have no labels, so no change of the rule can be seen there."
    return [note] * bool(stop - start > len(stream) / 10)
