"""Prequential metrics: each is the mean of a curve over the scored rows, in which a row of age k weighs fading^k."""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.metrics.base import Outcome, Series, once

CURVES = ("prequential_accuracy", "f_score", "precision", "recall", "kappa")
POINTS = 200
MOST_WEIGHT_OF_FIRST_TENTH = 0.25


def mean(name: str, outcome: Outcome) -> float:
    return float(_curves(outcome)[CURVES.index(name)].mean())


def deviation(outcome: Outcome) -> float:
    return float(_curves(outcome)[0].std())


def curve(name: str, outcome: Outcome) -> Series:
    points = _points(outcome)
    return outcome.rows[points], _curves(outcome)[CURVES.index(name), points]


def weight_of_start(rows: int, first: int, fading: float) -> float:
    """The share that the `first` rows have in the mean of a faded curve over `rows` rows."""
    by_age = fading ** np.arange(rows)
    totals = np.cumsum(by_age)
    return float(first + np.sum(by_age[1 : rows - first + 1] * totals[first - 1] / totals[first:])) / rows


def short_stream_warning(name: str, scored_rows: int, fading: float) -> str | None:
    weight = weight_of_start(scored_rows, max(scored_rows // 10, 1), fading)
    if weight <= MOST_WEIGHT_OF_FIRST_TENTH:
        return None
    return (
        f"The stream {name!r} has {scored_rows:,} scored rows, which is short for a fading factor of {fading:g}: the "
        f"first tenth of them makes up {weight:.0%} of a prequential score. `accuracy` weighs all rows alike."
    )


@once
def _points(outcome: Outcome) -> Array:
    return np.unique(np.linspace(0, len(outcome.truth) - 1, POINTS + 1)[1:].astype(int))


@once
def _curves(outcome: Outcome) -> Array:
    from driftstudy.metrics.kernels import prequential_curves

    n_classes = len(outcome.classes)
    return prequential_curves(outcome.truth, outcome.predictions, n_classes, outcome.positive, outcome.fading)
