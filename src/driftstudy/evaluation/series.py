"""A run reduced to the few hundred points that figures and archives need."""

import warnings

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.scoring import Scores, step_accuracies
from driftstudy.metrics.base import CURVE_PREFIX, Series
from driftstudy.metrics.registry import METRICS
from driftstudy.streams.stream import Stream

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
