"""A run's scores on parts of its stream, which the tests on that one stream need: periods, and the jackknife."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.evaluation.scoring import Scores, scored_rows
from driftstudy.metrics.base import FEWEST_ROWS_IN_PERIOD, AllButOne, Metric, Outcome, Periods, Undefined
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS
from driftstudy.streams.stream import Stream

MOST_PERIODS = 10
FEWEST_RARE_ROWS = 5  # In a period, outside the stream's commonest class.
# A stretch must outlast a method's runs of errors. Where those last 100 rows, stretches of 200 give 16% false findings.
FEWEST_STRETCHES, MOST_STRETCHES, ROWS_IN_STRETCH = 10, 20, 500


def period_starts(stream: Stream) -> Array:
    """The first row of each of as many equal periods as have enough rows. They depend on no method or labelling."""
    rows = scored_rows(stream, 0)
    rare = _is_rare(stream.y[rows])
    for count in range(min(MOST_PERIODS, len(rows) // FEWEST_ROWS_IN_PERIOD), FEWEST_PERIODS - 1, -1):
        starts = np.arange(count) * len(rows) // count
        if np.add.reduceat(rare, starts, dtype=int).min() >= FEWEST_RARE_ROWS:
            return np.asarray(rows[starts])
    return rows[:0]


def stretch_count(stream: Stream) -> int:
    """How many stretches the jackknife leaves out in turn. It too depends on no method or labelling."""
    return min(max(len(scored_rows(stream, 0)) // ROWS_IN_STRETCH, FEWEST_STRETCHES), MOST_STRETCHES)


def period_scores(scores: Scores, first_rows: Array) -> list[dict[str, Any]]:
    """Per period, its number from 1, its `rows`, and each metric over those rows alone.

    `first_rows` is from `period_starts`. A period that begins within the run's unscored initial batch is left out.
    """
    outcome = scores.outcome
    if outcome is None:
        return []
    numbers = np.flatnonzero(first_rows >= outcome.rows[0])
    if not len(numbers):
        return []
    starts = np.searchsorted(outcome.rows, first_rows[numbers])
    periods = Periods(np.union1d([0], starts), len(outcome.rows))
    values, skipped = dict(_values(outcome, scores.metrics, periods)), len(periods) - len(starts)
    return [
        {"period": int(number) + 1, "rows": int(periods.sizes[i])}
        | {name: float(own[i]) for name, own in values.items() if math.isfinite(own[i])}
        for i, number in enumerate(numbers, start=skipped)
    ]


def pseudo_values(scores: Scores, count: int) -> list[dict[str, Any]]:
    """Per stretch, its number from 1 and each metric's jackknife pseudo-value (Tukey 1958).

    That is `count` times the whole score, less `count` - 1 times the score without the stretch. For accuracy it is the
    stretch's own score. For a metric that is no mean over rows, such as average precision, it is the stretch's part in
    the whole. A faded metric weighs rows by their place, and so has none.
    """
    outcome = scores.outcome
    if outcome is None or len(outcome.rows) < FEWEST_PERIODS * FEWEST_ROWS_IN_PERIOD:
        return []
    if _is_rare(outcome.truth).sum() < FEWEST_PERIODS * FEWEST_RARE_ROWS:
        return []
    rows = len(outcome.rows)
    wholes = {name: value for name, value in scores.values.items() if value is not None}
    plain = tuple(metric for metric in scores.metrics if metric.name in wholes and not metric.faded)
    values = {
        name: count * wholes[name] - (count - 1) * without
        for name, without in _values(outcome, plain, AllButOne(np.arange(count) * rows // count, rows))
        if np.isfinite(without).all()
    }
    return [{"stretch": i + 1} | {name: float(own[i]) for name, own in values.items()} for i in range(count)]


def constant_scores(scores: Scores) -> dict[str, dict[str, float]]:
    """By class and metric, the score of always answering that class, with the class shares as its probabilities.

    Of more than two classes, only the commonest is tried.
    """
    outcome = scores.outcome
    if outcome is None:
        return {}
    counts, found = np.bincount(outcome.truth, minlength=len(outcome.classes)), {}
    shares = np.broadcast_to(counts / counts.sum(), (len(outcome.truth), len(counts)))
    for label in np.argsort(-counts, kind="stable")[: 2 if len(counts) == 2 else 1]:
        constant = replace(outcome, predictions=np.full_like(outcome.truth, label), probabilities=shares)
        values = found[outcome.classes[label]] = {}
        for metric in scores.metrics:
            if metric.per_period:
                with suppress(Undefined, UserError):  # A user's function need not expect such predictions.
                    values[metric.name] = metric.value(constant)
    return found


def _values(outcome: Outcome, metrics: tuple[Metric, ...], periods: Periods) -> Iterator[tuple[str, Array]]:
    """A period without a value has NaN, and a metric that can have none is left out."""
    for metric in metrics:
        with suppress(Undefined):
            yield metric.name, metric.by_period(outcome, periods)


def _is_rare(truth: Array) -> Array:
    rare: Array = truth != np.bincount(truth, minlength=1).argmax()
    return rare
