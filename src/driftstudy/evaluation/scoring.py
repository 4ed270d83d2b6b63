"""From a run to its scores. Which rows count depends on the stream and labelling, never on the method."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of
from driftstudy.base.errors import Declined, UserError
from driftstudy.evaluation.decisions import Rule, decided
from driftstudy.evaluation.run import Run
from driftstudy.metrics.balance import common_positive_warning
from driftstudy.metrics.base import FADING, Metric, Outcome, Series, Undefined
from driftstudy.metrics.prequential import short_stream_warning
from driftstudy.metrics.probabilistic import operating_points
from driftstudy.metrics.registry import METRICS, write_reasons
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
