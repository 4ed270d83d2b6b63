"""From a table of scores to ranks. A block is a stream under one labelling, with its replicates averaged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError, unknown
from driftstudy.ranking.scott_knott import estimate, same, scott_knott

LOWER_IS_BETTER = ("seconds", "prequential_std")
NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Ranking:
    """`ranks` and `means` run from best to worst. `missing` counts the blocks that a method has no score for."""

    ranks: dict[str, int]
    means: dict[str, float]
    blocks: int
    test: str
    missing: dict[str, int]


def block_scores(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per block and a column per method, in order of appearance."""
    for column in ("stream", "method", metric):
        if column not in scores:
            raise unknown("column", column, scores.columns)
    keys = ["stream", "labels"] if "labels" in scores else ["stream"]
    table = scores.groupby([*keys, "method"], dropna=False)[metric].mean().unstack("method")
    return table.reindex(columns=scores["method"].unique()).dropna(how="all")


def rank(
    scores: pd.DataFrame,
    metric: str = "prequential_accuracy",
    alpha: float = 0.05,
    blocks: bool = True,
    test: str = "classical",
) -> Ranking:
    """Scott-Knott ranks, 1 being best. With too few scores to test, methods are ordered by mean, and `test` says so.

    Args:
        scores: Has the columns `stream`, `method` and `metric`, and may have `labels`.
        blocks: Remove each block's own level before comparing, as all methods met the same blocks.
        test: "classical", or "bootstrap" for the bootstrap and A12 form, which has its own fixed levels.
    """
    if not 0 < alpha < 1:
        raise UserError(f"alpha must lie between 0 and 1, such as 0.05, not {alpha}.")
    if test not in ("classical", "bootstrap"):
        raise unknown("test", test, ("classical", "bootstrap"))
    table = block_scores(scores, metric)
    missing = {method: int(count) for method, count in table.isna().sum().items() if count}
    table = table.dropna(axis="columns", how="all")
    if table.empty:
        raise UserError(f"There is no {metric} score to rank.")
    sign = -1 if metric in LOWER_IS_BETTER else 1
    values = sign * table.to_numpy(dtype=float)
    fit = estimate(values, blocks and test == "classical")
    if fit.degrees_of_freedom <= 0:
        descending = np.sort(fit.means)[::-1]
        levels = [mean for i, mean in enumerate(descending) if i == 0 or not same(mean, descending[i - 1])]
        ranks = np.array([1 + sum(level > mean and not same(level, mean) for level in levels) for mean in fit.means])
        design = NOT_TESTED
    elif test == "bootstrap":
        from driftstudy.ranking.bootstrap import bootstrap_scott_knott

        ranks, design = bootstrap_scott_knott(values), "Scott-Knott by bootstrap (0.01) and A12 (0.56)"
    else:
        ranks, design = (
            scott_knott(fit, alpha)[0],
            f"Scott-Knott {'with' if blocks else 'without'} blocks, alpha {alpha:g}",
        )
    order = np.lexsort((-fit.means, ranks))
    return Ranking(
        ranks={table.columns[i]: int(ranks[i]) for i in order},
        means={table.columns[i]: float(sign * fit.means[i]) for i in order},
        blocks=len(table),
        test=design,
        missing=missing,
    )
