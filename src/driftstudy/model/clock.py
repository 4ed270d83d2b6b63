"""How far a model has come, and so which labels are due."""

from dataclasses import dataclass, field, replace

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.durations import seconds_of
from driftstudy.streams.labelling import Span


@dataclass(frozen=True)
class Clock:
    """`time` is the latest row's, or without a time column its number. No label is used before its row is `mature`."""

    mature: Span
    rows: int = 0
    time: float = -np.inf
    step: Array = field(default_factory=lambda: np.empty(0))  # The times of the latest step's rows.

    def times_of(self, times: Array | None, rows: int) -> Array:
        """The next rows' place on this clock, which never runs backwards."""
        return np.maximum(self.rows + np.arange(rows) if times is None else times, self.time)

    def after(self, times: Array) -> "Clock":
        return replace(self, rows=self.rows + len(times), time=float(times[-1]), step=times)

    def maturities(self, times: Array) -> Array:
        """For the next rows: a time if `mature` is a duration, and otherwise a row number."""
        if isinstance(self.mature, str):
            return times + seconds_of(self.mature)
        return self.rows + np.arange(len(times)) + self.mature

    def has_reached(self, arrivals: Array, maturities: Array) -> Array:
        return (arrivals <= self.time) & (maturities <= (self.time if isinstance(self.mature, str) else self.rows - 1))

    def handover_rows(self, arrivals: Array, maturities: Array, next_time: float) -> Array:
        """As in a study, the last row before each label is due; or infinity, if that row is still to come."""

        def row_by(times: Array) -> Array:
            rows = self.rows - len(self.step) + np.searchsorted(self.step, times, "right") - 1
            return np.where((times <= self.time) | (times < next_time), rows, np.inf)

        by_count = np.where(maturities < self.rows, maturities, np.inf)
        return np.maximum(row_by(arrivals), row_by(maturities) if isinstance(self.mature, str) else by_count)
