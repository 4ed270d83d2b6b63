"""A run's scores in consecutive periods of its stream, which are the blocks of a test on that one stream."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.scoring import period_values, scored_rows
from driftstudy.metrics.base import Metric
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS
from driftstudy.streams.stream import Stream

MOST_PERIODS = 10
FEWEST_ROWS = 20
FEWEST_RARE_ROWS = 5  # Outside the stream's commonest class.


def period_starts(stream: Stream) -> Array:
    """The first row of each of as many equal periods as have enough rows. They depend on no method or labelling."""
    rows = scored_rows(stream, 0)
    rare = stream.y[rows] != np.bincount(stream.y[rows], minlength=1).argmax()
    for count in range(min(MOST_PERIODS, len(rows) // FEWEST_ROWS), FEWEST_PERIODS - 1, -1):
        starts = np.arange(count) * len(rows) // count
        if np.add.reduceat(rare, starts, dtype=int).min() >= FEWEST_RARE_ROWS:
            return np.asarray(rows[starts])
    return rows[:0]


def period_scores(run: Run, stream: Stream, metrics: Iterable[Metric], decide: Any = "own") -> list[dict[str, Any]]:
    """Per period, its number from 1, its `rows`, and each metric over those rows alone.

    A period that begins within the run's initial batch, which is not scored, is left out.
    """
    first_rows = period_starts(stream)
    numbers = np.flatnonzero(first_rows >= run.initial_rows)
    if run.declined or not len(numbers):
        return []
    rows = scored_rows(stream, run.initial_rows)
    starts = np.searchsorted(rows, first_rows[numbers])
    cuts = np.union1d([0], starts)
    values = period_values(run, stream, list(metrics), cuts, decide)
    sizes, skipped = np.diff(starts, append=len(rows)), len(cuts) - len(starts)
    return [
        {"period": int(number) + 1, "rows": int(sizes[i])}
        | {name: float(own[skipped + i]) for name, own in values.items() if math.isfinite(own[skipped + i])}
        for i, number in enumerate(numbers)
    ]
