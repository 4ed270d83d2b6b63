"""How often something is true of a period's rows, when few of them have a label.

A judge gives each row a chance. What the labelled rows show of the judge's error is followed from period to period by a
local-level Kalman filter (Durbin and Koopman 2012, chapter 2), and added for the rows that have no label.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from driftstudy.base.arrays import Array

# The filter is run with each pair of these deviations, and the results are averaged by likelihood. They are for an
# even chance, and shrink with the deviation of a rarer outcome.
_STEPS = (0.002, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16)  # Of the judge's error, from one period to the next.
_JITTERS = (0.01, 0.02, 0.04, 0.08)  # Of the part of it that one period has alone.
_FIRST_ERROR = 0.1  # Before any label.
_UNCHECKED_STEP = 0.02  # The least step after a period without labels, in which a changed rule cannot show.
_LIKELIHOOD_KEPT = 0.95  # From one period to the next.
_LABELS_IN_PRIOR = 20  # The weight of all earlier periods in a period's variance.
_CALIBRATING_LABELS = 1000
_WEIGHING_LABELS = 200
_NEWTON_STEPS = 12
_LEAST_CHANCE = 1e-4


class Total(NamedTuple):
    """For each period, the expected sum over its rows, its variance, and the limits that the known labels set."""

    mean: Array
    variance: Array
    least: Array
    most: Array

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        drawn = self.mean + np.sqrt(self.variance) * rng.standard_normal((count, len(self.mean)))
        return np.clip(drawn, self.least, self.most)

    def plus(self, other: "Total") -> "Total":
        return Total(*map(np.add, self, other))


def estimate_total(
    outcomes: Array, confidence: Array, judged: Array | None, period: Array, periods: int, weights: Array | None = None
) -> Total:
    """Each period's estimate uses its own labels and earlier ones, and no later ones.

    Args:
        outcomes: For each row 1 or 0, or NaN if it has no label.
        confidence: The chance of a 1 by the model that is being watched. It is calibrated here.
        judged: The same by an independent judge, if there is one. It counts for as much as it has been the better of
            late, and for half as much after each period that has no label.
        period: Each row's period, in rising order.
        weights: What each row's 1 is worth.

    >>> outcomes, period = np.array([1.0, 0.0, 1.0, 1.0]), np.array([0, 0, 1, 1])
    >>> estimate_total(outcomes, np.full(4, 0.5), None, period, 2).mean.tolist()
    [1.0, 2.0]
    """
    rows = _Rows(outcomes, period, periods, np.ones(len(outcomes)) if weights is None else weights)
    known = rows.sum(np.nan_to_num(outcomes) * rows.weights)
    most = known + rows.sum(rows.weights * ~rows.labelled)
    if rows.labelled.all():
        return Total(known, np.zeros(periods), known, most)
    calibrated = _calibrated(rows, confidence)
    mean, variance = _unlabelled_total(rows, calibrated)
    if judged is not None:
        by_judge, its_variance = _unlabelled_total(rows, judged)
        trust = _trust(rows, calibrated, judged)
        variance = (1 - trust) * variance + trust * its_variance + trust * (1 - trust) * (by_judge - mean) ** 2
        mean = (1 - trust) * mean + trust * by_judge
    return Total(np.clip(known + mean, known, most), variance, known, most)


class _Rows:
    def __init__(self, outcomes: Array, period: Array, periods: int, weights: Array) -> None:
        self.outcomes, self.period, self.periods, self.weights = outcomes, period, periods, weights
        self.labelled = ~np.isnan(outcomes)
        self.labels = self.sum(self.labelled)
        self.labels_by = np.cumsum(self.labels).astype(int)  # By each period's end.

    def sum(self, values: Array) -> Array:
        return np.bincount(self.period, values, self.periods)


def _unlabelled_total(rows: _Rows, chances: Array) -> tuple[Array, Array]:
    """Its mean and variance. The variance is that of the judge's error, and of the rows' own outcomes."""
    errors = np.where(rows.labelled, rows.outcomes - chances, 0)
    # With few labels of a rare outcome, the errors seen understate a row's variance, and the judge knows better.
    expected = np.cumsum(rows.sum(chances * (1 - chances))) / np.maximum(np.cumsum(rows.sum(rows.period >= 0)), 1)
    squares = rows.sum(errors**2)
    usual = (np.cumsum(squares) + _LABELS_IN_PRIOR * expected + 1) / (rows.labels_by + _LABELS_IN_PRIOR + 4)
    noise = (squares + _LABELS_IN_PRIOR * usual) / (rows.labels + _LABELS_IN_PRIOR)
    error, uncertainty = _follow(rows.sum(errors), rows.labels, noise, 2 * np.sqrt(usual))
    weights = rows.weights * ~rows.labelled
    mean = rows.sum(weights * chances) + rows.sum(weights) * error
    return mean, rows.sum(weights) ** 2 * uncertainty + rows.sum(weights**2) * noise


def _follow(error_sums: Array, labels: Array, noise: Array, scales: Array) -> tuple[Array, Array]:
    """The judge's mean error in each period, and the variance of that estimate."""
    steps, jitters = (grid.ravel() for grid in np.meshgrid(_STEPS, _JITTERS))
    level, spread, support = np.zeros(len(steps)), np.full(len(steps), np.nan), np.zeros(len(steps))
    means, variances = np.empty(len(labels)), np.empty(len(labels))
    for period, (count, scale) in enumerate(zip(labels, scales, strict=True)):
        step = steps if count else np.maximum(steps, _UNCHECKED_STEP)
        spread = np.nan_to_num(spread + (scale * step) ** 2, nan=(scale * _FIRST_ERROR) ** 2)
        own, own_spread = level, spread + (scale * jitters) ** 2
        if count:
            surprise, its_variance = error_sums[period] / count - level, own_spread + noise[period] / count
            support = _LIKELIHOOD_KEPT * support - (surprise**2 / its_variance + np.log(its_variance)) / 2
            own, level = level + own_spread / its_variance * surprise, level + spread / its_variance * surprise
            own_spread, spread = own_spread * (1 - own_spread / its_variance), spread * (1 - spread / its_variance)
        shares = special.softmax(support)
        means[period] = shares @ own
        variances[period] = shares @ (own_spread + (own - means[period]) ** 2)
    return means, variances


def _calibrated(rows: _Rows, confidence: Array) -> Array:
    """Platt's (1999) scaling, fitted for each period to the latest labels before it."""
    logits = special.logit(np.clip(confidence, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
    known_logits, known_outcomes = logits[rows.labelled], rows.outcomes[rows.labelled]
    fits, fitted_to = np.tile([0.0, 1.0], (rows.periods, 1)), 0
    for period, before in enumerate(rows.labels_by[:-1], start=1):
        fits[period] = fits[period - 1]
        if before > fitted_to:
            latest, fitted_to = slice(max(before - _CALIBRATING_LABELS, 0), before), before
            fits[period] = _platt(known_logits[latest], known_outcomes[latest])
    chances: Array = special.expit(fits[rows.period, 0] + fits[rows.period, 1] * logits)
    return chances


def _platt(logits: Array, outcomes: Array) -> Array:
    """The intercept and slope, by Newton's method, with a weak prior that the model was calibrated already."""
    design, prior, fit = np.column_stack([np.ones(len(logits)), logits]), np.array([0.0, 1.0]), np.zeros(2)
    firmness = np.diag([1, np.clip(np.mean(logits**2) / 4, 0.01, 1)])  # Timid scores may need a steep slope.
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(design @ fit)
        curvature = (design.T * (chances * (1 - chances))) @ design + firmness
        fit += np.linalg.solve(curvature, design.T @ (outcomes - chances) - firmness @ (fit - prior))
    return fit


def _trust(rows: _Rows, calibrated: Array, judged: Array) -> Array:
    """The judge's share in the mixture of the two that best fits the latest labels, from 0 to 1."""
    gap, missed = ((values - calibrated)[rows.labelled] for values in (judged, rows.outcomes))
    products, squares = (np.append(0, np.cumsum(values)) for values in (gap * missed, gap**2))
    first = np.minimum(np.maximum(rows.labels_by - _WEIGHING_LABELS, 0), rows.labels_by - rows.labels.astype(int))
    products, squares = (sums[rows.labels_by] - sums[first] for sums in (products, squares))
    best = np.clip((products + 0.5) / (squares + 1), 0, 1)  # A half, until labels say otherwise.
    periods = np.arange(rows.periods)
    unchecked = periods - np.maximum.accumulate(np.where(rows.labels > 0, periods, -rows.periods))
    trust: Array = np.where(rows.labels_by > 0, best * 0.5**unchecked, 0)
    return trust
