"""Tests on paired blocks: Wilcoxon for two methods, Friedman and Nemenyi for many."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from driftstudy.base.arrays import Array


@dataclass(frozen=True)
class Difference:
    """`direction` is the sign of the signed-rank sum, which need not be that of the mean."""

    mean: float
    wins: int
    losses: int
    pairs: int
    direction: int
    p: float


@dataclass(frozen=True)
class Friedman:
    average_ranks: pd.Series
    p: float
    pairwise_p: pd.DataFrame
    blocks: int


def wilcoxon(differences: Array) -> Difference:
    """The two-sided signed-rank test. Pairs with a missing side are left out."""
    differences = np.round(differences[~np.isnan(differences)], 9)  # Rounding must not break ties.
    nonzero = differences[differences != 0]
    return Difference(
        mean=float(differences.mean()) if len(differences) else np.nan,
        wins=int((nonzero > 0).sum()),
        losses=int((nonzero < 0).sum()),
        pairs=len(differences),
        direction=int(np.sign(np.sum(np.sign(nonzero) * stats.rankdata(np.abs(nonzero))))),
        p=float(stats.wilcoxon(nonzero).pvalue) if len(nonzero) else 1.0,
    )


def friedman_nemenyi(table: pd.DataFrame) -> Friedman | None:
    """`table` has a row per block, higher being better. None unless 3 methods differ over 2 full blocks."""
    import scikit_posthocs

    table = table.dropna(axis="columns", how="all").dropna().reset_index(drop=True)
    if table.shape[1] < 3 or len(table) < 2 or (table.nunique(axis=1) == 1).all():
        return None
    pairwise = scikit_posthocs.posthoc_nemenyi_friedman(table.to_numpy())
    pairwise.index = pairwise.columns = table.columns
    p = float(stats.friedmanchisquare(*table.to_numpy().T).pvalue)
    return Friedman(table.rank(axis=1, ascending=False).mean(), p, pairwise, len(table))
