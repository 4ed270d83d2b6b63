"""Metrics of the class probabilities, defined as scikit-learn defines them."""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.metrics.balance import is_imbalanced
from driftstudy.metrics.base import AllButOne, Outcome, Periods, Series, once, ratio

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)

OPERATING_PREFIX = "operating:"
PER_MILLION = 1_000_000
# Shares of the rows to flag, per million, as a series has whole positions. A table shows the round ones.
ROUND_SHARES = (1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000)
_SHARES = np.union1d(ROUND_SHARES, np.geomspace(100, PER_MILLION, 81).round().astype(int))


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


def operating_points(outcome: Outcome, days: float | None = None) -> dict[str, Series]:
    """What flagging the likeliest rows would have given, by their share. Only for a rare class, or where errors cost.

    Rows that tie at a threshold are all flagged, so `alerts`, the percentage flagged, may exceed the share.
    """
    if outcome.probabilities is None or len(outcome.classes) != 2:
        return {}
    order = _likeliest_first(outcome, outcome.positive)
    scores, wanted = outcome.probabilities[order, outcome.positive], outcome.truth[order] == outcome.positive
    if not wanted.any() or not (outcome.costs is not None or is_imbalanced(np.bincount(wanted))):
        return {}
    shares = _SHARES[_SHARES * len(scores) >= PER_MILLION]
    thresholds = scores[shares * len(scores) // PER_MILLION - 1]
    flagged = np.searchsorted(-scores, -thresholds, side="right")
    found = np.cumsum(wanted)[flagged - 1]
    points = {
        "threshold": thresholds,
        "alerts": 100 * flagged / len(scores),
        "precision": 100 * found / flagged,
        "recall": 100 * found / wanted.sum(),
    }
    if days:
        points["alerts_per_day"] = flagged / days
    if outcome.costs is not None:
        miss, false_alarm = outcome.costs[order].T
        saved = np.cumsum(np.where(wanted, miss, -false_alarm))[flagged - 1]
        points["cost"] = (miss[wanted].sum() - saved) / len(scores)
    return {OPERATING_PREFIX + name: (shares, values) for name, values in points.items()}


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
    order = _likeliest_first(outcome, label)
    if isinstance(periods, AllButOne):  # These overlap, so each takes a pass of its own over the sorted rows.
        stretch, by_score = periods.of_row[order], (scores[order], wanted[order])
        kept = (np.flatnonzero(stretch != left_out).astype(np.int32) for left_out in range(len(periods)))
        outranked, precisions = np.hstack([area_sums(*by_score, rows, outcome.whole.of_row, 1) for rows in kept])
    else:
        outranked, precisions = area_sums(scores, wanted, order, periods.of_row, len(periods))
    positives = periods.sum(wanted)
    negatives = periods.sizes - positives
    return ratio(outranked, positives * negatives), ratio(precisions, positives * (negatives > 0))


@once
def _likeliest_first(outcome: Outcome, label: int) -> Array:
    return np.argsort(-_probabilities(outcome)[:, label]).astype(np.int32)
