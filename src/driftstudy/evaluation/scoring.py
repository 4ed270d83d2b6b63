"""From a run to its scores. Which rows count depends on the stream and labelling, never on the method."""

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of
from driftstudy.base.errors import Declined, UserError
from driftstudy.evaluation.decisions import Rule, decided
from driftstudy.evaluation.run import Run
from driftstudy.metrics.balance import common_positive_warning
from driftstudy.metrics.base import (
    CURVE_PREFIX,
    FADING,
    FEWEST_ROWS_IN_PERIOD,
    AllButOne,
    Metric,
    Outcome,
    Periods,
    Series,
    Undefined,
)
from driftstudy.metrics.prequential import short_stream_warning
from driftstudy.metrics.probabilistic import operating_points
from driftstudy.metrics.registry import METRICS, write_reasons
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS
from driftstudy.streams.stream import Stream

NO_LABEL = "no label reached the method before its last prediction"


@dataclass(frozen=True, eq=False)
class Scores:
    """The mappings are by metric name. A run that was declined has no values, and `declined` is the reason for all.

    Attributes:
        predictions: The class of every row of the stream, by the decision rule.
        reasons: Why each value that is None is so.
        operating_points: For a rare class, what flagging each share of the rows would give.
        positive: The name of the positive class, if the stream has two classes.
        outcome: What the metrics were computed from, with the work that they share.
    """

    metrics: tuple[Metric, ...]
    rows: int
    predictions: Array
    values: dict[str, float | None]
    reasons: dict[str, str] = field(default_factory=dict)
    curves: dict[str, Series] = field(default_factory=dict)
    operating_points: dict[str, Series] = field(default_factory=dict)
    positive: str = ""
    declined: str = ""
    caveat: str = ""
    outcome: Outcome | None = None

    def columns(self) -> dict[str, Any]:
        """The cells of `score_columns`, with None for an empty one."""
        undefined = "" if self.declined else write_reasons(self.reasons)
        texts = {"declined": self.declined, "caveat": self.caveat, "positive": self.positive, "undefined": undefined}
        return {"rows": self.rows, **self.values, **{column: text or None for column, text in texts.items()}}


def score(
    run: Run,
    stream: Stream,
    metrics: Iterable[Metric] = METRICS.values(),
    fading: float = FADING,
    decide: Rule = "own",
    curves: bool = True,
) -> Scores:
    """Scoring is faster without `curves`."""
    metrics = tuple(metrics)
    values: dict[str, float | None] = dict.fromkeys(metric.name for metric in metrics)
    try:
        predictions = decided(run, stream, decide)
    except Declined as reason:
        return Scores(metrics, 0, run.predictions[:0], values, dict.fromkeys(values, str(reason)), declined=str(reason))
    outcome = _outcome(run, stream, predictions, scored_rows(stream, run.initial_rows), fading)
    positive = stream.classes[stream.positive] if len(stream.classes) == 2 else ""
    scores = Scores(
        metrics, len(outcome.rows), predictions, values, positive=positive, caveat=_caveat(run), outcome=outcome
    )
    for metric in metrics:
        try:
            scores.values[metric.name] = metric.value(outcome)
        except Undefined as reason:
            scores.reasons[metric.name] = str(reason)
            continue
        if curves and metric.has_curve:
            scores.curves[metric.name] = metric.curve(outcome)
    if curves:
        scores.operating_points.update(operating_points(outcome, _scored_days(stream, outcome.rows)))
    return scores


def score_rows(
    run: Run, stream: Stream, rows: Array, metric: Metric, fading: float = FADING, decide: Rule = "own"
) -> float | None:
    """One metric on the given rows alone, as tuning needs it. None if the run was declined, or it has no value."""
    try:
        return metric.value(_outcome(run, stream, decided(run, stream, decide), rows, fading))
    except (Declined, Undefined):
        return None


def scored_rows(stream: Stream, initial_rows: int) -> Array:
    """A row that a production model did not answer is scored for no method, so that all meet the same rows."""
    scored = stream.y != UNLABELLED
    scored[: max(stream.score_from, initial_rows)] = False
    if stream.score_until is not None:
        scored[stream.score_until + 1 :] = False
    for answers in stream.logged.values():
        scored &= ~np.isnan(answers[:, 0])
    if not scored.any() and stream.logged:
        raise UserError(f"No row to score in {stream.name!r} has a value in {' and '.join(map(repr, stream.logged))}.")
    return np.flatnonzero(scored)


def class_counts(stream: Stream, initial_rows: int = 0) -> list[int]:
    """Of the scored rows."""
    counts: list[int] = np.bincount(stream.y[scored_rows(stream, initial_rows)], minlength=len(stream.classes)).tolist()
    return counts


def scoring_warnings(stream: Stream, initial_rows: int, metrics: Iterable[Metric], fading: float = FADING) -> list[str]:
    """What would make these metrics misleading on this stream. They are those that the user chose."""
    metrics, counts = tuple(metrics), class_counts(stream, initial_rows)
    found = []
    if any(metric.faded for metric in metrics):
        found.append(short_stream_warning(stream.name, sum(counts), fading))
    if any(metric.of_positive for metric in metrics):
        found.append(common_positive_warning(stream.name, stream.classes, counts, stream.positive))
    return [warning for warning in found if warning]


def step_accuracies(run: Run, stream: Stream, predictions: Array) -> Array:
    bounds, hits = run.bounds, predictions == stream.y
    if run.first_batch is not None:
        hits[: bounds[1]] = run.first_batch == stream.y[: bounds[1]]
    with np.errstate(invalid="ignore"):
        known = np.add.reduceat(stream.y != UNLABELLED, bounds[:-1], dtype=float)
        return 100 * np.add.reduceat(hits, bounds[:-1], dtype=float) / known


def _outcome(run: Run, stream: Stream, predictions: Array, rows: Array, fading: float) -> Outcome:
    labelled = _labelled_rows(run, stream)
    return Outcome(
        truth=stream.y[rows].astype(np.int64),
        predictions=predictions[rows].astype(np.int64),
        probabilities=None if run.probabilities is None else run.probabilities.take(rows, axis=0),
        classes=stream.classes,
        positive=stream.positive,
        fading=fading,
        rows=rows,
        file_rows=rows if stream.file_rows is None else stream.file_rows[rows],
        drifts=stream.drifts,
        no_probabilities=run.no_probabilities or "the method gives no probabilities",
        labelled_rows=labelled,
        revealed_at=run.reveal_at[labelled],
        seconds=run.seconds,
        model_bytes=run.model_bytes,
        costs=None if stream.costs is None else stream.costs[rows],
        alarms=run.alarms,
        drift_widths=stream.drift_widths,
        detect_within=stream.detect_within,
        batch_accuracies=None if run.first_batch is None else _full_batches(run, stream, predictions),
    )


def _scored_days(stream: Stream, rows: Array) -> float | None:
    """The time that the scored rows stand for: their span, less the share of it that rows without a score take."""
    if not stream.dated or stream.times is None or not len(rows):
        return None
    span = float(stream.times[rows[-1]] - stream.times[rows[0]])
    return span / seconds_of("1d") * len(rows) / int(rows[-1] - rows[0] + 1) or None


def _labelled_rows(run: Run, stream: Stream) -> Array:
    arrived = run.reveal_at < len(stream)
    if stream.times is not None and stream.arrival_times is not None:
        came = stream.arrival_times <= stream.times[-1]  # `arrival` puts any later label at the last row.
        assumed = run.told is not None and run.reveal_at < stream.arrival
        arrived &= came | assumed
    return np.flatnonzero(arrived)


def _full_batches(run: Run, stream: Stream, predictions: Array) -> Array:
    accuracies, sizes = step_accuracies(run, stream, predictions), np.diff(run.bounds)
    return accuracies[:-1] if len(sizes) > 2 and sizes[-1] < sizes[-2] else accuracies


def _caveat(run: Run) -> str:
    if run.reveal_at.min() < run.bounds[-2]:
        return run.caveat
    return "; ".join(part.rstrip(".") for part in (run.caveat, NO_LABEL) if part)


# A run's scores on parts of its stream, which the tests on that one stream need: periods, and the jackknife.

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
    counts = np.bincount(outcome.truth, minlength=len(outcome.classes))
    found: dict[str, dict[str, float]] = {}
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


# A run reduced to the few hundred points that figures and archives need.

POINTS = 200
CURVE_BITS = 12  # A percentage is then within 0.02.
BAND_BITS = 4
MOST_STEPS = 1000
FRAMES, ROWS_PER_FRAME = 31, 150


def run_series(run: Run, stream: Stream, scores: Scores, sampled: Array) -> dict[str, Series]:
    """Positions and values by name: each metric's curve, `step_accuracy`, `prediction`, and so on."""
    if scores.declined:
        return {}
    bounds = run.bounds
    series = {metric.series: scores.curves[metric.name] for metric in scores.metrics if metric.name in scores.curves}
    series |= scores.operating_points
    if bounds[1] > 1 and len(bounds) <= MOST_STEPS:
        first = int(run.initial_rows > 0 and run.first_batch is None)
        accuracies = step_accuracies(run, stream, scores.predictions)
        series["step_accuracy"] = np.arange(1, len(bounds))[first:], accuracies[first:]
    if len(sampled):
        series["prediction"] = sampled, scores.predictions[sampled]
    for name, values in run.trace.items():
        if values.ndim == 1 and len(values):
            starts = np.unique(np.linspace(0, len(values), POINTS, endpoint=False).astype(int))
            with np.errstate(invalid="ignore"):
                known = np.add.reduceat(~np.isnan(values), starts, dtype=float)
                series[f"trace:{name}"] = starts, np.add.reduceat(np.nan_to_num(values), starts, dtype=float) / known
    return series


def over_replicates(name: str, replicates: list[Series]) -> dict[str, Series]:
    """The mean of a series and, as `sd:NAME`, the standard deviation of a metric's curve."""
    positions = replicates[0][0]
    alike = [values for at, values in replicates if np.array_equal(at, positions)]
    is_curve = name in (metric.series for metric in METRICS.values()) or name.startswith(CURVE_PREFIX)
    with warnings.catch_warnings(action="ignore"):  # A point that no replicate has stays NaN.
        means, deviations = np.nanmean(alike, axis=0), np.nanstd(alike, axis=0, ddof=1)
    series = {name: (positions, _rounded(means, CURVE_BITS) if name.startswith(CURVE_PREFIX) else means)}
    if is_curve and len(alike) > 1:
        series[f"sd:{name}"] = positions, _rounded(deviations, BAND_BITS)
    return series


def _rounded(values: Array, bits: int) -> Array:
    """The metrics' many curves are only ever drawn, and rounding halves the file that holds them."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**bits), exponents - bits)


def sample_rows(stream: Stream, named_steps: list[int] | None) -> Array:
    """The first rows of evenly spaced batches and of those named (from 1), to draw a stream that has batches."""
    if named_steps is None or not isinstance(stream.batch, int) or stream.batch == 1 or stream.X.shape[1] < 2:
        return np.empty(0, dtype=int)
    n_steps = max(len(stream) // stream.batch, 1)
    steps = np.union1d(np.linspace(0, n_steps - 1, FRAMES).round(), np.array(named_steps) - 1).astype(int)
    rows = (steps[:, None] * stream.batch + np.arange(min(ROWS_PER_FRAME, stream.batch))).ravel()
    return rows[rows < len(stream)]
