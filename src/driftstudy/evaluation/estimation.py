"""How often something is true of a period's rows, when few of them have a label.

Each row gets a chance, from a mixture of three opinions: the model's own, a judge's, and the nearest labels in time.
What the labelled rows show of the mixture's error is followed from period to period by a local-level Kalman filter,
and added for the rows that have no label.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from driftstudy.base.arrays import Array

# The filter is run with each pair of these deviations, and the results are averaged by likelihood. They are for an
# even chance, and shrink with the deviation of a rarer outcome.
_STEPS = (0.002, 0.01, 0.04, 0.16)  # Of the mixture's error, from one period to the next.
_JITTERS = (0.01, 0.02, 0.04, 0.08)  # Of the part of it that one period has alone.
_FIRST_ERROR, _UNCHECKED_ERROR = 0.05, 0.1  # In the first period, if it has labels and if it has none.
_UNCHECKED_STEP = 0.02  # The least step after a period without labels, in which a changed rule cannot show.
_UNSEEN = 0.5  # Added to an estimate's variance, as a share of that of its own labels' mean error.
_LIKELIHOOD_KEPT = 0.95  # From one period to the next.
_LABELS_IN_PRIOR = 20  # The weight of all earlier periods in a period's variance.
_CALIBRATING_LABELS = 1000
_WEIGHING_LABELS = 100
_JUDGES_SHARE = 0.8  # Until labels say otherwise. The model has the rest.
_JUDGES_LABELS = 20  # A judge that has learnt so many starts with half of that share.
_SUM_TO_ONE = 1e3  # The weight of that condition in the least squares.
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
        judged: The same by an independent judge, if there is one.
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
    opinions = [calibrated, _nearest_labels(rows, calibrated), calibrated if judged is None else judged]
    mean, variance = _unlabelled_total(rows, _mixture(rows, np.column_stack(opinions)))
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
    """Its mean and variance. The variance is that of the mixture's error, and of the rows' own outcomes."""
    errors = np.where(rows.labelled, rows.outcomes - chances, 0)
    # With few labels of a rare outcome, the errors seen understate a row's variance, and the chances know better.
    expected = np.cumsum(rows.sum(chances * (1 - chances))) / np.maximum(np.cumsum(rows.sum(rows.period >= 0)), 1)
    squares = rows.sum(errors**2)
    usual = (np.cumsum(squares) + _LABELS_IN_PRIOR * expected + 1) / (rows.labels_by + _LABELS_IN_PRIOR + 4)
    noise = (squares + _LABELS_IN_PRIOR * usual) / (rows.labels + _LABELS_IN_PRIOR)
    error, uncertainty = _follow(rows.sum(errors), rows.labels, noise, 2 * np.sqrt(usual))
    weights = rows.weights * ~rows.labelled
    mean = rows.sum(weights * chances) + rows.sum(weights) * error
    # The filter takes errors for independent, but those of neighbouring rows are alike, and share a nearest label.
    unseen = _UNSEEN * noise / (rows.labels + _LABELS_IN_PRIOR / 4) * (rows.labels > 0)
    return mean, rows.sum(weights) ** 2 * (uncertainty + unseen) + rows.sum(weights**2) * noise


def _follow(error_sums: Array, labels: Array, noise: Array, scales: Array) -> tuple[Array, Array]:
    """The mixture's mean error in each period, and the variance of that estimate."""
    steps, jitters = (grid.ravel() for grid in np.meshgrid(_STEPS, _JITTERS))
    level, spread, support = np.zeros((3, len(steps)))
    means, variances = np.empty(len(labels)), np.empty(len(labels))
    for period, (count, scale) in enumerate(zip(labels, scales, strict=True)):
        if period == 0:
            spread += (scale * (_FIRST_ERROR if count else _UNCHECKED_ERROR)) ** 2
        else:
            spread += (scale * (steps if count else np.maximum(steps, _UNCHECKED_STEP))) ** 2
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
    """Platt scaling, fitted for each period to the latest labels before it."""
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


def _nearest_labels(rows: _Rows, otherwise: Array) -> Array:
    """The label before each row, and the next one in its period, weighted by nearness. A row's own is left out."""
    places, everywhere = np.flatnonzero(rows.labelled), np.arange(len(otherwise))
    if not len(places):
        return otherwise
    before = places[np.maximum(places.searchsorted(everywhere) - 1, 0)]
    after = places[np.minimum(places.searchsorted(everywhere, "right"), len(places) - 1)]
    back = (before < everywhere) / np.maximum(everywhere - before, 1)
    ahead = ((after > everywhere) & (rows.period[after] == rows.period)) / np.maximum(after - everywhere, 1)
    weighted = back * rows.outcomes[before] + ahead * rows.outcomes[after]
    chances: Array = np.divide(weighted, back + ahead, out=otherwise.copy(), where=back + ahead > 0)
    return chances


def _mixture(rows: _Rows, opinions: Array) -> Array:
    """For each period, the shares that best fit the latest labels, by least squares.

    The model's own opinion is the first. The others need labels, and count half after each period that has none.
    """
    known, outcomes = opinions[rows.labelled], rows.outcomes[rows.labelled]
    count = opinions.shape[1]
    shares, latest_shares = np.empty((rows.periods, count)), np.zeros(count)
    for period, (labels, end) in enumerate(zip(rows.labels.astype(int), rows.labels_by, strict=True)):
        if labels:
            latest = slice(max(end - max(labels, _WEIGHING_LABELS), 0), end)
            design = np.vstack([known[latest], np.eye(count), np.full(count, _SUM_TO_ONE)])
            judges = _JUDGES_SHARE * (end - labels / 2) / (end - labels / 2 + _JUDGES_LABELS)
            latest_shares = optimize.nnls(design, np.r_[outcomes[latest], 1 - judges, 0, judges, _SUM_TO_ONE])[0]
        else:
            latest_shares = latest_shares / 2
        shares[period] = latest_shares
    shares[:, 0] = 1 - shares[:, 1:].sum(axis=1)
    chances: Array = np.sum(shares[rows.period] * opinions, axis=1).clip(0, 1)
    return chances
