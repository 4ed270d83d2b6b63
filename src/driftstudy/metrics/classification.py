"""Metrics of the predicted classes, in which every row of a period counts alike."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.metrics.base import Outcome, Periods, Undefined, once, ratio


class Counts(NamedTuple):
    """Each is (periods, classes)."""

    hits: Array
    actual: Array
    predicted: Array


def accuracy(outcome: Outcome, periods: Periods) -> Array:
    return 100 * periods.mean(outcome.hits)


def accuracy_with_first_batch(outcome: Outcome) -> float:
    """The LEVEL_IW paper's convention: the mean over full batches, with the first scored on the labels it was given."""
    return np.nan if outcome.batch_accuracies is None else float(np.nanmean(outcome.batch_accuracies))


def balanced_accuracy(outcome: Outcome, periods: Periods) -> Array:
    return 100 * _mean_over_classes_present(outcome, periods, _recalls(outcome, periods))


def g_mean(outcome: Outcome, periods: Periods) -> Array:
    with np.errstate(divide="ignore"):  # A recall of 0 makes the mean 0, by way of minus infinity.
        logs = np.log(_recalls(outcome, periods))
    return 100 * np.exp(_mean_over_classes_present(outcome, periods, logs))


def f_score(outcome: Outcome, periods: Periods) -> Array:
    counts = _counts(outcome, periods)
    return _hit_rate(outcome, counts, (counts.actual + counts.predicted) / 2)


def precision(outcome: Outcome, periods: Periods) -> Array:
    counts = _counts(outcome, periods)
    return _hit_rate(outcome, counts, counts.predicted)


def plain_precision(outcome: Outcome, periods: Periods) -> Array:
    """With two classes it has no value where nothing is flagged, which the faded precision counts as 0."""
    counts = _counts(outcome, periods)
    if len(outcome.classes) != 2:
        return precision(outcome, periods)
    return 100 * ratio(counts.hits[:, outcome.positive], counts.predicted[:, outcome.positive])


def recall(outcome: Outcome, periods: Periods) -> Array:
    counts = _counts(outcome, periods)
    return _hit_rate(outcome, counts, counts.actual)


def cost(outcome: Outcome, periods: Periods) -> Array:
    if outcome.costs is None:
        raise Undefined("the stream has no `costs`")
    miss, false_alarm = outcome.costs.T
    if_wrong = np.where(outcome.truth == outcome.positive, miss, false_alarm)
    return periods.mean(np.where(outcome.hits, 0.0, if_wrong))


def kappa(outcome: Outcome, periods: Periods) -> Array:
    counts = _counts(outcome, periods)
    return _gain(outcome, periods, (counts.actual * counts.predicted).sum(axis=1) / periods.sizes**2)


def kappa_temporal(outcome: Outcome, periods: Periods) -> Array:
    return _gain(outcome, periods, periods.mean(outcome.truth == np.append(0, outcome.truth[:-1])))


def kappa_m(outcome: Outcome, periods: Periods) -> Array:
    return _gain(outcome, periods, periods.mean(_majority_hits(outcome)))


def _gain(outcome: Outcome, periods: Periods, baseline: Array) -> Array:
    """The share of a baseline's errors that the learner avoids."""
    return 100 * ratio(periods.mean(outcome.hits) - baseline, 1 - baseline)


@once
def _majority_hits(outcome: Outcome) -> Array:
    """Whether each row's class is the commonest so far. As in MOA, the row itself counts, and the lowest wins a tie."""
    truth, totals = outcome.truth, np.bincount(outcome.truth)
    so_far = np.empty(len(truth), dtype=np.int64)
    by_class = np.argsort(truth.astype(np.int16), kind="stable")
    so_far[by_class] = np.arange(len(truth)) - np.repeat(np.cumsum(totals) - totals, totals)
    standing = so_far * len(totals) - truth
    hits: Array = standing == np.maximum.accumulate(standing)
    return hits


@once
def _counts(outcome: Outcome, periods: Periods) -> Counts:
    shape = len(periods), len(outcome.classes)
    offset = periods.of_row * shape[1]
    actual = offset + outcome.truth
    counted = ((actual, outcome.hits), (actual, None), (offset + outcome.predictions, None))
    tables = (np.bincount(keys, weights, shape[0] * shape[1]).reshape(shape) for keys, weights in counted)
    return Counts(*map(periods.totals, tables))


def _recalls(outcome: Outcome, periods: Periods) -> Array:
    counts = _counts(outcome, periods)
    return ratio(counts.hits, counts.actual)


def _mean_over_classes_present(outcome: Outcome, periods: Periods, values: Array) -> Array:
    """A period with only one of the stream's classes gets none: always naming that class would score 100 there."""
    present = _counts(outcome, periods).actual > 0
    means = np.mean(values, axis=1, where=present)
    return np.where(present.sum(axis=1) >= min(2, present.any(axis=0).sum()), means, np.nan)


def _hit_rate(outcome: Outcome, counts: Counts, totals: Array) -> Array:
    """The positive class's, or a mean over the classes met. As in the faded curves, a rate out of nothing is 0."""
    rates = 100 * ratio(counts.hits, totals, otherwise=0.0)
    if len(outcome.classes) == 2:
        return np.where(counts.actual[:, outcome.positive] > 0, rates[:, outcome.positive], np.nan)
    means: Array = np.mean(rates, axis=1, where=counts.actual + counts.predicted > 0)
    return means
