"""Scaling and imputation. Only `to_unit_range`, the OSNN paper's choice for public data, looks ahead."""

import numpy as np

from driftstudy.base.arrays import Array

FREEZE_AFTER = 200


def to_unit_range(X: Array, low: Array | None = None, high: Array | None = None) -> Array:
    """Map each column from [low, high], by default its own range, to [-1, 1]."""
    low = np.nanmin(X, axis=0) if low is None else low
    high = np.nanmax(X, axis=0) if high is None else high
    span = np.where(high > low, high - low, 1.0)
    return (2 * X - (high + low)) / span


def impute(values: Array) -> Array:
    """Fill each gap in a column with the mean of the values before it; gaps before the first value stay."""
    known = ~np.isnan(values)
    if known.all():
        return values
    with np.errstate(invalid="ignore"):
        mean_so_far = np.cumsum(np.where(known, values, 0.0)) / np.cumsum(known)
    return np.where(known, values, mean_so_far)


def standardise(values: Array, first_step: int | None) -> Array:
    """Standardise a column by the rows seen so far, and fill its gaps.

    The mean and deviation freeze after the initial step, whose rows arrive together, or else after `FREEZE_AFTER`
    rows. A column that has not varied by then freezes `FREEZE_AFTER` rows after it first does, so that its unit
    never matters.
    """
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return np.zeros(len(values))
    shifted = impute(values - values[known[0]])  # The shift keeps large offsets out of the sums of squares.
    varied = known[shifted[known] != 0]
    freeze = first_step or FREEZE_AFTER
    if len(varied) and varied[0] >= freeze:
        freeze = int(varied[0]) + FREEZE_AFTER
    seen = ~np.isnan(values[:freeze])
    head = np.where(seen, shifted[:freeze], 0.0)
    count = np.maximum(np.cumsum(seen), 1)
    mean = np.cumsum(head) / count
    deviation = np.sqrt(np.maximum(np.cumsum(head**2) / count - mean**2, 0.0))
    deviation[deviation == 0] = 1.0
    source = np.clip(np.arange(len(values)), min(first_step or 1, len(head)) - 1, len(head) - 1)
    return np.nan_to_num((shifted - mean[source]) / deviation[source])


def prepare_features(X: Array, numeric: Array, scaling: str, first_step: int | None) -> Array:
    """The rows as learners see them: finite, and scaled as the stream asks."""
    if scaling == "none" and not np.isnan(X).any():
        return X
    prepared = X.copy()
    for column in np.flatnonzero(numeric):
        values = np.ascontiguousarray(X[:, column])
        prepared[:, column] = (
            standardise(values, first_step) if scaling == "standard" else np.nan_to_num(impute(values))
        )
    return prepared
