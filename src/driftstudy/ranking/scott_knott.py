"""Scott-Knott: the classical test (Scott and Knott 1974), and the bootstrap variant after Menzies."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError

_SCALE = math.pi / (2 * (math.pi - 2))
# The fixed levels of the bootstrap variant.
SMALL_EFFECT = 0.56
SIGNIFICANCE = 0.01
RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """Per method, its mean and number of observations; and the error of the whole design."""

    means: Array
    observations: Array
    mean_squared_error: float
    degrees_of_freedom: int
    residuals: Array


def estimate(scores: Array, blocks: bool) -> Estimate:
    """`scores` has a row per block and a column per method, with NaN where a run is missing."""
    scores = scores[~np.isnan(scores).all(axis=1)]
    seen = ~np.isnan(scores)
    if not blocks:
        means = np.nanmean(scores, axis=0)
        residuals, freedom = scores - means, seen.sum() - len(means)
    else:
        # Least squares for score = method + block, with the block effects eliminated.
        per_block = seen.sum(axis=1, keepdims=True)
        information = np.diag(seen.sum(axis=0)) - seen.T @ (seen / per_block)
        totals = np.nansum(scores - np.nanmean(scores, axis=1, keepdims=True), axis=0)
        effects, _, rank, _ = np.linalg.lstsq(information, totals, rcond=1e-10)
        if rank < scores.shape[1] - 1:
            raise UserError("Some methods share no stream with the others, so blocks cannot compare them.")
        block_levels = np.nanmean(scores - effects, axis=1, keepdims=True)
        means = effects + block_levels.mean()
        residuals, freedom = scores - effects - block_levels, seen.sum() - len(means) - len(scores) + 1
    error = float(np.nansum(residuals**2) / freedom) if freedom > 0 else math.nan
    return Estimate(means, seen.sum(axis=0), error, int(freedom), residuals)


def scott_knott(fit: Estimate, alpha: float = 0.05) -> tuple[Array, list[float]]:
    """Each method's rank, 1 for the highest means, and the statistic of each test, depth first."""
    if fit.degrees_of_freedom <= 0:
        raise UserError("Scott-Knott cannot estimate the error from one score per method. Add streams.")
    ranks, statistics = np.zeros(len(fit.means), dtype=int), []

    def divide(members: Array) -> None:
        means, k = fit.means[members], len(members)
        if k > 1 and same(means[0], means[-1]):
            statistics.append(0.0)
        elif k > 1:
            cut, between = best_cut(means, np.ones(k))
            error_of_mean = np.mean(fit.mean_squared_error / fit.observations[members])
            variance = (k * means.var() + fit.degrees_of_freedom * error_of_mean) / (k + fit.degrees_of_freedom)
            statistics.append(_SCALE * between / float(variance))
            if statistics[-1] > _critical_value(k, alpha):
                divide(members[:cut])
                divide(members[cut:])
                return
        ranks[members] = ranks.max() + 1

    divide(np.argsort(-fit.means, kind="stable"))
    return ranks, statistics


def can_separate(fit: Estimate, alpha: float) -> bool:
    """The statistic is bounded, so very few scores are never split, however far apart they lie."""
    return _SCALE * (len(fit.means) + fit.degrees_of_freedom) > _critical_value(len(fit.means), alpha)


def _critical_value(methods: int, alpha: float) -> float:
    return float(chdtri(methods / (math.pi - 2), alpha))


def best_cut(means: Array, weights: Array) -> tuple[int, float]:
    """The cut with the largest sum of squares between its two sides, the earliest among equals, and that sum."""
    excess = np.cumsum(weights * (means - np.average(means, weights=weights)))[:-1]
    left = np.cumsum(weights)[:-1]
    between = excess**2 * (1 / left + 1 / (weights.sum() - left))
    cut = int(np.argmax(between >= between.max() * (1 - 1e-12)))
    return cut + 1, float(between[cut])


def same(a: float, b: float) -> bool:
    """Equal but for rounding, which must not separate methods when the error is zero."""
    return math.isclose(a, b, rel_tol=1e-11, abs_tol=1e-13)


def bootstrap_scott_knott(scores: Array) -> Array:
    """Methods are sorted by median. A cut stands if both sides pool over three scores that differ by both tests."""
    samples = [np.sort(column[~np.isnan(column)]) for column in scores.T]
    ranks = np.zeros(len(samples), dtype=int)

    def divide(members: list[int]) -> None:
        if len(members) > 1:
            ordered = [samples[member] for member in members]
            cut, _ = best_cut(np.array([s.mean() for s in ordered]), np.array([len(s) for s in ordered]))
            high, low = np.concatenate(ordered[:cut]), np.concatenate(ordered[cut:])
            if min(len(high), len(low)) > 3 and a12(high, low) >= SMALL_EFFECT and _p_value(high, low) < SIGNIFICANCE:
                divide(members[:cut])
                divide(members[cut:])
                return
        ranks[members] = ranks.max() + 1

    divide(sorted(range(len(samples)), key=lambda member: (-np.median(samples[member]), -samples[member].mean())))
    return ranks


def a12(x: Array, y: Array) -> float:
    """P(x > y) + P(x = y) / 2 (Vargha and Delaney 2000)."""
    ordered = np.sort(np.concatenate([x, y]))
    rank_sum = (np.searchsorted(ordered, x, "left") + np.searchsorted(ordered, x, "right") + 1).sum() / 2
    return float((rank_sum / len(x) - (len(x) + 1) / 2) / len(y))


def _p_value(x: Array, y: Array) -> float:
    """Efron and Tibshirani's test of equal means: resample both sides after moving them to a common mean."""

    def statistic(a: Array, b: Array) -> Array:
        spread = np.sqrt(a.var(axis=-1, ddof=1) / len(x) + b.var(axis=-1, ddof=1) / len(y))
        return np.abs(a.mean(axis=-1) - b.mean(axis=-1)) / np.maximum(spread, 1e-12)

    rng = np.random.default_rng(0)  # Fixed, so that ranks follow from the scores alone.
    resampled = (rng.choice(side - side.mean(), (RESAMPLES, len(side))) for side in (x, y))
    return float(np.mean(statistic(*resampled) >= statistic(x, y)))
