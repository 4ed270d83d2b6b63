"""The one rule for when a label is told and what is told, for a whole stream or for a live model as it goes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of

Span = int | str  # A number of rows, or a duration such as 7d.
NEVER = 2**62


@dataclass(frozen=True, eq=False)
class Clock:
    """Turns a moment into the last row by then, after which whatever is due at that moment is handed over.

    >>> Clock(rows=3, times=np.array([10.0, 20.0, 30.0])).row_by(np.array([25.0, 30.0])).tolist()
    [1, 2]

    Attributes:
        rows: How many rows there have been.
        times: Those of the latest of them, in order.
        next_time: That of the row to come, if it is known.
    """

    rows: int
    times: Array
    next_time: float | None = None

    def row_by(self, moments: Array) -> Array:
        """`NEVER` where that row may be still to come."""
        passed = moments <= self.times[-1] if self.next_time is None else moments < self.next_time
        rows = self.rows - len(self.times) + np.searchsorted(self.times, moments, side="right") - 1
        return np.where(passed, rows, NEVER)

    def later(self, rows: Array, times: Array, span: Span) -> Array:
        """The row that is `span` after each of these."""
        if isinstance(span, str):
            return self.row_by(times + seconds_of(span))
        return rows + span


@dataclass(frozen=True)
class Timing:
    """A label is told when it arrives, but not before its row is `mature` old.

    Attributes:
        otherwise: A class, and the age at which a row is told to have it if its own label has not come.
    """

    mature: Span = 0
    otherwise: tuple[int, Span] | None = None

    def plan(
        self, clock: Clock, bounds: Array, rows: Array, times: Array, y: Array, arrival: Array
    ) -> tuple[Array, Array | None, Array | None]:
        """For each of `rows`, the `reveal_at`, `told` and `corrected_at` of a `Schedule` with these `bounds`."""
        mature = clock.later(rows, times, self.mature)
        real = np.maximum(arrival, mature)
        real[y == UNLABELLED] = NEVER
        if self.otherwise is None:
            return real, None, None
        label, age = self.otherwise
        overdue = np.maximum(clock.later(rows, times, age), mature)
        assumed = np.searchsorted(bounds, overdue, side="right") < np.searchsorted(bounds, real, side="right")
        mistaken = assumed & (y != label)
        return np.where(assumed, overdue, real), np.where(assumed, label, y), np.where(mistaken, real, NEVER)


class Tellings(NamedTuple):
    """Labels in the order in which they are told. A row occurs again if its label is corrected.

    Attributes:
        at: Each is told after the step that holds this row.
        replaced: The label that each corrects, or `UNLABELLED`.
    """

    rows: Array
    labels: Array
    at: Array
    replaced: Array

    @classmethod
    def before(cls, end: int, y: Array, reveal_at: Array, told: Array | None, corrected_at: Array | None) -> "Tellings":
        """Those of a `Schedule` or a `Run` that come before the row `end`. `y` is the truth."""
        told, first = y if told is None else told, np.flatnonzero(reveal_at < end)
        found = cls(first, told[first], reveal_at[first], np.full(len(first), UNLABELLED))
        if corrected_at is not None:
            again = np.flatnonzero(corrected_at < end)
            corrections = again, y[again], corrected_at[again], told[again]
            found = cls(*map(np.concatenate, zip(found, corrections, strict=True)))
        return found.take(np.lexsort((found.rows, found.at)))

    def take(self, which: Array | slice) -> "Tellings":
        return Tellings(self.rows[which], self.labels[which], self.at[which], self.replaced[which])


NO_TELLINGS = Tellings(*np.empty((4, 0), dtype=np.int64))
