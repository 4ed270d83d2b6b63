"""Scott-Knott with a bootstrap test and the A12 effect size, after Menzies. It ignores blocks."""

import numpy as np
from scipy.stats import rankdata

from driftstudy.base.arrays import Array
from driftstudy.ranking.scott_knott import best_cut

SMALL_EFFECT = 0.56
SIGNIFICANCE = 0.01
RESAMPLES = 1000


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
    rank_sum = rankdata(np.concatenate([x, y]))[: len(x)].sum()
    return float((rank_sum / len(x) - (len(x) + 1) / 2) / len(y))


def _p_value(x: Array, y: Array) -> float:
    """Efron and Tibshirani's test of equal means: resample both sides after moving them to a common mean."""

    def statistic(a: Array, b: Array) -> Array:
        spread = np.sqrt(a.var(axis=-1, ddof=1) / len(x) + b.var(axis=-1, ddof=1) / len(y))
        return np.abs(a.mean(axis=-1) - b.mean(axis=-1)) / np.maximum(spread, 1e-12)

    rng = np.random.default_rng(0)  # Fixed, so that ranks follow from the scores alone.
    resampled = (rng.choice(side - side.mean(), (RESAMPLES, len(side))) for side in (x, y))
    return float(np.mean(statistic(*resampled) >= statistic(x, y)))
