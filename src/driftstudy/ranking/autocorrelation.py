"""Consecutive parts of one stream are not independent, so a mean over them is less certain than it looks."""

import numpy as np

from driftstudy.base.arrays import Array

FEWEST_PERIODS = 5
# Over n periods a sample's correlation r falls short by about (1 + 4r)/n (Marriott and Pope 1954). That is made up as
# for r = 0.75, which keeps false findings under 10% up to a correlation of 0.5.
SHORTFALL = 4
LARGEST_BETWEEN_PERIODS = 0.8


def inflation(scatter: Array, steps: Array, largest: float, shortfall: float = 0.0) -> Array:
    """The factor (1 + r)/(1 - r) by which a lag-one autocorrelation r widens the variance of a mean.

    Args:
        scatter: The sum of squared residuals.
        steps: The sum of squared differences between consecutive residuals.
        largest: The cap on r.
        shortfall: What is added to r, as a short series understates it.
    """
    sampled = 1 - steps / np.maximum(2 * scatter, np.finfo(float).tiny ** 0.5)
    correlation = np.clip(sampled + shortfall, 0, largest)
    return (1 + correlation) / (1 - correlation)


def period_inflation(residuals: Array) -> float:
    """The same for a few periods, down the rows of `residuals`, which may have several columns and gaps."""
    known = np.nan_to_num(residuals)
    steps = np.diff(known, axis=0, prepend=0, append=0)  # With these ends, r is the usual lag-one autocorrelation.
    return float(inflation(np.sum(known**2), np.sum(steps**2), LARGEST_BETWEEN_PERIODS, SHORTFALL / len(known)))
