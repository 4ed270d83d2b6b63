"""Many methods over paired blocks: Friedman's test, and Nemenyi's for each pair (Demšar 2006)."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftstudy.ranking.blocks import Blocks


@dataclass(frozen=True)
class Friedman:
    """Nemenyi's test separates two methods whose average ranks differ by more than `critical_difference`."""

    average_ranks: pd.Series
    p: float
    critical_difference: float
    blocks: int

    def joined(self, alpha: float) -> pd.DataFrame:
        """Which pairs are not separated. Nemenyi's test follows only a significant Friedman test."""
        ranks, methods = self.average_ranks.to_numpy(), self.average_ranks.index
        close = np.abs(ranks[:, None] - ranks) <= self.critical_difference
        return pd.DataFrame(close | (self.p >= alpha), methods, methods)


def friedman_nemenyi(blocks: Blocks, alpha: float = 0.05, lower_is_better: bool = False) -> Friedman | None:
    """Over the scores that every method has. None unless three methods differ over two blocks."""
    table = replace(blocks, cells=blocks.cells.dropna(axis="columns", how="all").dropna()).table()
    n, k = table.shape
    if k < 3 or n < 2 or (table.nunique(axis=1) == 1).all():
        return None
    from scipy import stats  # It takes a second to import.

    p = float(stats.friedmanchisquare(*table.to_numpy().T).pvalue)
    distance = float(stats.studentized_range.isf(alpha, k, np.inf)) * math.sqrt(k * (k + 1) / (12 * n))
    return Friedman(table.rank(axis=1, ascending=lower_is_better).mean(), p, distance, n)
