"""The compiled passes of the metrics: the areas under the ROC and precision-recall curves, and the faded curves."""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, inlined


@compiled
def area_sums(scores: Array, wanted: Array, order: Array, period_of_row: Array, n_periods: int) -> Array:
    """For each period, the wanted rows' sums of: the other rows that they outrank, and the precision at their score.

    `order` holds the rows from the highest score to the lowest. Rows with one score are flagged together, and outrank
    each other by half.
    """
    sums = np.zeros((2, n_periods))
    true, false = np.zeros(n_periods), np.zeros(n_periods)  # Flagged so far.
    tied_true, tied_false = np.zeros(n_periods), np.zeros(n_periods)
    first = 0
    for position, row in enumerate(order):
        tied_true[period_of_row[row]] += wanted[row]
        tied_false[period_of_row[row]] += not wanted[row]
        if position + 1 < len(order) and scores[order[position + 1]] == scores[row]:
            continue
        for tied in range(first, position + 1):  # The first row of each period clears its tie, so the rest add 0.
            period = period_of_row[order[tied]]
            sums[0, period] += tied_false[period] * (true[period] + tied_true[period] / 2)
            true[period] += tied_true[period]
            false[period] += tied_false[period]
            sums[1, period] += tied_true[period] * true[period] / (true[period] + false[period])
            tied_true[period] = tied_false[period] = 0
        first = position + 1
    return sums


_HITS, _PREDICTED, _ACTUAL = range(3)


def prequential_curves(truth: Array, predictions: Array, n_classes: int, positive: int, fading: float) -> Array:
    """A row of percentages each for accuracy, F-score, precision, recall and kappa.

    With two classes, F-score, precision and recall are those of `positive`. With more, they are unweighted means over
    the classes that have occurred or been predicted so far. An undefined rate counts as 0.
    """
    pairs = np.ascontiguousarray(truth, dtype=np.int64), np.ascontiguousarray(predictions, dtype=np.int64)
    if len(truth) != len(predictions) or any(len(c) and not 0 <= c.min() <= c.max() < n_classes for c in pairs):
        raise ValueError(f"Truth and predictions must be equally many class codes from 0 to {n_classes - 1}.")
    return _curves(*pairs, n_classes, positive if n_classes == 2 else -1, float(fading))


@compiled
def _curves(truth: Array, predictions: Array, n_classes: int, positive: int, fading: float) -> Array:
    # Fading changes none of a class's rates, so a class is brought up to date only when a row involves it.
    counts, rates, updated = np.zeros((n_classes, 3)), np.zeros((n_classes, 3)), np.full(n_classes, -1)
    curves, rate_sums = np.empty((5, len(truth))), np.zeros(3)
    weight = hits = chance = 0.0
    present = 0
    for row in range(len(truth)):
        actual, predicted = truth[row], predictions[row]
        for label in (actual, predicted):
            present += updated[label] < 0
            _fade(counts, label, fading, row - updated[label])
            updated[label] = row
        hit = actual == predicted
        # The sum over classes of actual times predicted weight, for kappa.
        chance = fading**2 * chance + counts[actual, _PREDICTED] + counts[predicted, _ACTUAL] + hit
        weight, hits = fading * weight + 1, fading * hits + hit
        counts[actual, _HITS] += hit
        counts[actual, _ACTUAL] += 1
        counts[predicted, _PREDICTED] += 1
        for label in (actual, predicted):
            if positive in (-1, label):
                _update_rates(counts, label, rates, rate_sums)
        expected = chance / weight**2
        curves[0, row] = 100 * hits / weight
        for rate in range(3):
            curves[1 + rate, row] = 100 * max(rate_sums[rate], 0.0) / (present if positive < 0 else 1)
        curves[4, row] = 100 * (hits / weight - expected) / (1 - expected) if expected < 1 - 1e-9 else 0.0
    return curves


@inlined
def _fade(counts: Array, label: int, fading: float, rows: int) -> None:
    factor = fading**rows
    for count in range(3):
        counts[label, count] *= factor


@inlined
def _update_rates(counts: Array, label: int, rates: Array, rate_sums: Array) -> None:
    hits, predicted, actual = counts[label, _HITS], counts[label, _PREDICTED], counts[label, _ACTUAL]
    for rate, denominator in enumerate(((predicted + actual) / 2, predicted, actual)):
        value = hits / denominator if denominator > 0 else 0.0
        rate_sums[rate] += value - rates[label, rate]
        rates[label, rate] = value
