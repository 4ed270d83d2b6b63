"""Three searches of a whole stream: of its inputs, of its class shares, and of its rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.drift.changepoints import FEWEST_ROWS, SHORTEST, Movement, search
from driftstudy.drift.columns import Column, Contrast, class_rates, columns_of, contrast, model_inputs
from driftstudy.drift.cycles import CYCLES, cycles_of, without_cycle
from driftstudy.drift.findings import INPUTS, RULE, SHARES, Change, Diagnosis, first_names, time_of
from driftstudy.drift.severity import FEWEST_LABELS, Periods, Severity
from driftstudy.drift.signals import distribution, rule_errors
from driftstudy.streams.stream import Stream

NO_LABELS = "There are no labels, and without them no change of the rule or of the class shares can be seen."
THE_LABELS = "the labels"
SMALLEST_CLASS_RATIO = 1.25  # A quarter more fraud matters, however rare it is.
_SMALLEST_RULE_CHANGE = 1  # In percent.
_DESCRIBED_COLUMNS, _NAMED_COLUMNS = 2, 3
_CLEAR_SHIFT = 2  # A Kolmogorov-Smirnov distance of this many standard errors has p < 0.001.
Span = tuple[int, int]


def diagnose_stream(stream: Stream) -> Diagnosis:
    if len(stream) < FEWEST_ROWS:
        note = f"The stream is too short to judge: it has {len(stream):,} rows, and needs {FEWEST_ROWS}."
        return Diagnosis([], [note], judged=False)
    columns, labelled = columns_of(stream), fair_labels(stream)
    with threadpool_limits(1):
        changes, notes = _column_changes(stream, INPUTS, columns, np.arange(len(stream)))
        if not len(labelled):
            notes.append(NO_LABELS)
        elif len(labelled) < FEWEST_ROWS:
            too_few = f"{len(labelled):,} labels are too few to see a change of the rule or of the class shares."
            notes.append(f"{too_few} That takes {FEWEST_ROWS}.")
        else:
            classes = Column(THE_LABELS, stream.y[labelled], stream.classes)
            of_shares, their_notes = _column_changes(stream, SHARES, [classes], labelled)
            changes += [replace(change, columns=()) for change in of_shares]
            changes += _rule_changes(stream, [column.at(labelled) for column in columns], labelled)
            notes += [*their_notes, *_blind_spots(stream, labelled)]
    return Diagnosis(sorted(changes, key=lambda change: change.row), notes)


def fair_labels(stream: Stream) -> Array:
    """The labelled rows, but for those so young that only the quicker class's labels have come."""
    return np.flatnonzero(stream.y[: len(stream) - stream.too_young] != UNLABELLED)


def sides(movements: Sequence[tuple[int, int | None]], index: int, rows: int) -> tuple[Span, Span]:
    """The rows before and after a (row, until), as far as its neighbours. A steady drift lends each side a quarter."""
    row, until = movements[index]
    start = max((end or at for at, end in movements[:index] if (end or at) <= row), default=0)
    stop = min((at for at, _ in movements[index + 1 :] if at >= (until or row + 1)), default=rows)
    lent = max((until - row) // 4, 1) if until else 0
    return (min(start, max(row + lent - FEWEST_ROWS, 0)), max(row + lent, 1)), ((until or row) - lent, stop)


def rule_change(
    change: Change, found: Severity, columns: list[Column], classes: Column, spans: Sequence[Span]
) -> Change:
    """`change` with its severity, and with the columns along which the classes moved, if it names none."""
    rarest = classes.level(int(classes.commonest(len(classes.values))[-1]))
    names = change.columns
    if not names:
        ranked = sorted((rule_picture(column, classes, spans) for column in columns), key=lambda own: -own["size"])
        names = tuple(own["column"] for own in ranked[:_NAMED_COLUMNS] if own["size"] > ranked[0]["size"] / 2)
    figures: dict[str, Any] = {"severity": found.percent, "interval": found.interval, "size": found.size}
    return replace(change, kind=RULE, columns=names, detail=found.detail(rarest), **figures)


def rule_picture(column: Column, classes: Column, spans: Sequence[Span]) -> dict[str, Any]:
    """One class's share along the column, on either side of a change: the rarer of two, or the one that moves most."""
    before, after = (slice(*span) for span in spans)
    codes = classes.commonest(len(classes.values))
    pictures = []
    for code in codes[1:] if len(codes) == 2 else codes:
        hits = classes.values[before] == code, classes.values[after] == code
        pictures.append(class_rates(column.at(before), column.at(after), hits) | {"class": classes.level(code)})
    return max(pictures, key=lambda picture: picture["size"])


def _column_changes(stream: Stream, kind: str, columns: list[Column], rows: Array) -> tuple[list[Change], list[str]]:
    """`rows` are the stream's numbers for the rows of the columns."""
    sources, cycles, notes = [distribution(column) for column in columns], {}, []
    times = stream.times[rows] if stream.dated and stream.times is not None else None
    if times is not None:
        cycles = {column.name: cycles_of(source, times) for column, source in zip(columns, sources, strict=True)}
        for index, column in enumerate(columns):
            if cycles[column.name]:
                sources[index] = without_cycle(sources[index], times, CYCLES[cycles[column.name][-1]])
    for cycle in CYCLES:
        names = [name for name, own in cycles.items() if cycle in own]
        if names:
            notes.append(
                f"There is a {cycle} cycle in {first_names(names, _NAMED_COLUMNS)}. It is not counted as a change."
            )
    found = search(sources, len(rows))
    restless = [name for name in found.restless if name and not cycles.get(name)]
    if restless and kind == INPUTS:
        names_told = first_names(restless, _NAMED_COLUMNS)
        notes.append(f"Some columns keep moving to and fro ({names_told}). Only changes beyond that were counted.")
    lengths = {name: CYCLES[own[-1]] for name, own in cycles.items() if own}
    compared = _Compared(columns, times, lengths, kind)
    changes = []
    for movement, contrasts in compared.that_matter(found.movements):
        detail = "; ".join(own.words for own in contrasts[:_DESCRIBED_COLUMNS])
        size = round(100 * max(own.size for own in contrasts[:_DESCRIBED_COLUMNS]), 2)
        changes.append(replace(_change(stream, kind, movement, rows), detail=detail, size=size))
    return changes, notes


class _Compared:
    """Columns on either side of a movement. `lengths` holds the seconds in the cycle of each one that has a cycle."""

    def __init__(self, columns: list[Column], times: Array | None, lengths: dict[str, int], kind: str) -> None:
        self._columns, self._rows = {column.name: column for column in columns}, len(columns[0].values)
        self._times, self._lengths = np.zeros(self._rows) if times is None else times, lengths
        self._options = {"smallest_ratio": SMALLEST_CLASS_RATIO} if kind == SHARES else {}

    def that_matter(self, movements: list[Movement]) -> Iterator[tuple[Movement, list[Contrast]]]:
        """Each with only the columns in which it matters."""
        movements = self._without_echoes(movements)
        places = [(movement.row, movement.until) for movement in movements]
        for index, movement in enumerate(movements):
            spans = sides(places, index, self._rows)
            if movement.sharp:
                reach = max(FEWEST_ROWS, self._rows // 50)
                spans = (
                    (max(movement.row - reach, 0), movement.row),
                    (movement.row, min(movement.row + reach, self._rows)),
                )
            contrasts = {name: self._contrast(name, *spans) for name in movement.columns}
            kept = {name: own for name, own in contrasts.items() if own.matters}
            if kept:
                yield replace(movement, columns=tuple(kept)), list(kept.values())

    def _without_echoes(self, movements: list[Movement]) -> list[Movement]:
        """A step changes a cycle's shape too, which then seems to jump at each turn. Over whole cycles it does not."""
        strengths = {}
        for movement in movements:
            if movement.until is None and movement.columns[0] in self._lengths:
                spans = self._around(movement.row, self._lengths[movement.columns[0]])
                strengths[movement] = self._contrast(movement.columns[0], *spans).size
        echoes = {
            movement
            for movement in strengths
            for other in strengths
            if other.columns[0] == movement.columns[0]
            and strengths[other] > strengths[movement]
            and abs(self._times[other.row] - self._times[movement.row]) < self._lengths[movement.columns[0]]
        }
        return [movement for movement in movements if movement not in echoes]

    def _around(self, row: int, seconds: float) -> tuple[Span, Span]:
        start, stop = np.searchsorted(self._times, self._times[row] + np.array([-seconds, seconds])).tolist()
        return (min(start, row - 1), row), (row, max(stop, row + 1))

    def _contrast(self, name: str, before: Span, after: Span) -> Contrast:
        column = self._columns[name]
        if name not in self._lengths:
            return contrast(column.at(slice(*before)), column.at(slice(*after)), **self._options)
        old, new = self._same_phases(before, after, self._lengths[name])
        if min(len(old), len(new)) < SHORTEST // 3:
            return Contrast("", 0, matters=False)
        found = contrast(column.at(old), column.at(new), **self._options)
        noise = np.sqrt(1 / len(old) + 1 / len(new)) if column.levels is None else 0
        return found._replace(matters=found.matters and found.size > _CLEAR_SHIFT * noise)

    def _same_phases(self, before: Span, after: Span, length: int) -> tuple[Array, Array]:
        """Whole cycles on either side, or at the stream's ends the part of one that both sides have."""
        times = self._times
        edge, start = times[min(before[1], self._rows - 1)], times[after[0]]
        old_span = max((edge - times[before[0]]) // length, 1) * length
        new_span = max((times[after[1] - 1] - start) // length, 1) * length
        old = np.arange(np.searchsorted(times, edge - old_span), before[1])
        new = np.arange(after[0], np.searchsorted(times, start + new_span))
        old_phases, new_phases = (times[rows] % length // 3600 for rows in (old, new))
        return old[np.isin(old_phases, new_phases)], new[np.isin(new_phases, old_phases)]


def _rule_changes(stream: Stream, columns: list[Column], rows: Array) -> Iterator[Change]:
    """One tree's errors suggest changes. Models of the rows on either side then confirm each, and measure it."""
    X, y = model_inputs(columns), stream.y[rows]
    if y.min() == y.max():
        return
    movements, index = search(rule_errors(columns, X, y), len(y), may_cycle=False).movements, 0
    while index < len(movements):
        spans = sides([(m.row, m.until) for m in movements], index, len(y))
        periods = Periods(X, y, spans) if min(stop - start for start, stop in spans) >= FEWEST_LABELS // 5 else None
        if periods is None or not periods.differ(0, 1):
            del movements[index]
            continue
        found = periods.severity(0, 1)
        if found.percent is None or max(found.size, (found.interval or (0, 0))[1]) >= _SMALLEST_RULE_CHANGE:
            change = _change(stream, RULE, movements[index], rows)
            yield rule_change(change, found, columns, Column(THE_LABELS, y, stream.classes), spans)
        index += 1


def _change(stream: Stream, kind: str, movement: Movement, rows: Array) -> Change:
    row, until = int(rows[movement.row]), None if movement.until is None else int(rows[movement.until - 1])
    return Change(row, time_of(stream, row), kind, movement.columns, until=until)


def _blind_spots(stream: Stream, labelled: Array) -> list[str]:
    """The longest stretch without labels, if it is a tenth of the stream."""
    edges = np.concatenate([[-1], labelled, [len(stream)]])
    widest = int(np.diff(edges).argmax())
    start, stop = edges[widest : widest + 2]
    if stop - start <= len(stream) / 10:
        return []
    lack = "are too young for all their labels" if stop == len(stream) and stream.too_young else "have no labels"
    return [f"Rows {start + 1:,} to {stop - 1:,} {lack}, so no change of the rule can be seen there."]
