"""Metrics of the class probabilities, defined as scikit-learn defines them."""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.metrics.base import Outcome, Periods, once, ratio

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def roc_auc(outcome: Outcome, periods: Periods) -> Array:
    areas: Array = 100 * _areas(outcome, periods)[0]
    return areas


def average_precision(outcome: Outcome, periods: Periods) -> Array:
    areas: Array = 100 * _areas(outcome, periods)[1]
    return areas


def log_loss(outcome: Outcome, periods: Periods) -> Array:
    return periods.mean(-np.log(np.clip(_of_true_class(outcome), LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))


def brier(outcome: Outcome, periods: Periods) -> Array:
    return periods.mean(_squared_errors(outcome))


def _probabilities(outcome: Outcome) -> Array:
    assert outcome.probabilities is not None
    return outcome.probabilities


@once
def _of_true_class(outcome: Outcome) -> Array:
    chosen: Array = _probabilities(outcome)[np.arange(len(outcome.truth)), outcome.truth].astype(np.float64)
    return chosen


@once
def _squared_errors(outcome: Outcome) -> Array:
    """Of the positive class, or summed over more than two classes."""
    errors = np.zeros(len(outcome.truth))
    for label in _judged_classes(outcome):
        errors += (_probabilities(outcome)[:, label].astype(np.float64) - (outcome.truth == label)) ** 2
    return errors


def _judged_classes(outcome: Outcome) -> list[int]:
    return [outcome.positive] if len(outcome.classes) == 2 else list(range(len(outcome.classes)))


@once
def _areas(outcome: Outcome, periods: Periods) -> Array:
    """ROC AUC and average precision in each period, averaged over the classes for which they are defined."""
    areas = np.array([_one_against_rest(outcome, label, periods) for label in _judged_classes(outcome)])
    return ratio(np.nansum(areas, axis=0), np.isfinite(areas).sum(axis=0))


def _one_against_rest(outcome: Outcome, label: int, periods: Periods) -> tuple[Array, Array]:
    from driftstudy.metrics.kernels import area_sums

    scores, wanted = np.ascontiguousarray(_probabilities(outcome)[:, label], dtype=np.float64), outcome.truth == label
    outranked, precisions = area_sums(scores, wanted, _likeliest_first(outcome, label), periods.of_row, len(periods))
    positives = periods.sum(wanted)
    negatives = periods.sizes - positives
    return ratio(outranked, positives * negatives), ratio(precisions, positives * (negatives > 0))


@once
def _likeliest_first(outcome: Outcome, label: int) -> Array:
    return np.argsort(-_probabilities(outcome)[:, label]).astype(np.int32)
