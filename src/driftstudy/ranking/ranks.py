"""From a table of scores to Scott-Knott ranks."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import unknown
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS, period_inflation
from driftstudy.ranking.blocks import Blocks, Unit
from driftstudy.ranking.score_tables import ONLY_SEEDS, check_alpha, tidy_scores, varied_replicates
from driftstudy.ranking.scott_knott import bootstrap_scott_knott, can_separate, estimate, same, scott_knott

NOT_TESTED = "not tested"
DEPENDENT_BLOCKS = (
    "Each labelling of a stream counts as a block of its own. Such blocks are not independent, so the test overstates "
    "the evidence."
)


@dataclass(frozen=True)
class Ranking:
    """`ranks` and `means` run from best to worst.

    Attributes:
        blocks, unit: How many pieces of evidence there are, and what each is.
        missing: The number of blocks that a method has no score for.
        remarks: What limits the conclusion, in sentences.
    """

    ranks: dict[str, int]
    means: dict[str, float]
    blocks: int
    test: str
    missing: dict[str, int]
    unit: Unit = "stream"
    lower_is_better: bool = False
    remarks: tuple[str, ...] = ()


def rank(
    scores: pd.DataFrame,
    metric: str | None = None,
    alpha: float = 0.05,
    blocks: bool = True,
    test: str = "classical",
    *,
    lower_is_better: bool | None = None,
    stream_column: str | None = None,
    method_column: str | None = None,
    unit: str = "stream",
    last: str | None = None,
) -> Ranking:
    """Scott-Knott ranks, 1 being best. With too few scores to test, methods are ordered by mean, and `test` says so.

    A block is a stream, with its labellings and replicates averaged. With one stream, its replicates are the blocks.

    Args:
        scores: A row per score, with columns for the stream, the method and the metric, and optionally `labels` and
            `replicate`. Or a row per stream and a column per method.
        metric: The column to rank by. The default is prequential_accuracy, accuracy, or the table's only score.
        blocks: Remove each block's own level before comparing, as all methods met the same blocks.
        test: "classical", or "bootstrap" for the bootstrap and A12 form, which has its own fixed levels.
        lower_is_better: By default this follows from the metric's name; if that does not tell, higher is better.
        stream_column, method_column: Needed unless they have usual names, such as dataset and model.
        unit: "stream_and_labelling" makes each labelling of a stream a block, to regenerate a paper that did so.
        last: For running scores, the column that counts a run's steps. Only the last step of each run is taken.

    >>> scores = pd.DataFrame({"stream": list("wxyz"), "tree": [70, 81, 64, 90], "forest": [78, 88, 73, 97]})
    >>> rank(scores, "accuracy").ranks
    {'forest': 1, 'tree': 2}
    """
    check_alpha(alpha)
    if test not in ("classical", "bootstrap"):
        raise unknown("test", test, ("classical", "bootstrap"))
    if unit not in ("stream", "stream_and_labelling"):
        raise unknown("unit", unit, ("stream", "stream_and_labelling"))
    tidy = tidy_scores(scores, metric, lower_is_better, stream_column, method_column, last)
    evidence = Blocks.of(tidy.rows, "score", "stream" if unit == "stream" else "stream_and_labelling")
    remarks = tidy.remarks
    replicates = varied_replicates(tidy.rows) if len(evidence) == 1 else None
    if replicates:
        evidence, remarks = replicates, (*remarks, ONLY_SEEDS)
    ranking = rank_blocks(evidence, alpha, blocks, test, tidy.lower_is_better)
    return replace(ranking, remarks=(*remarks, *ranking.remarks))


def rank_blocks(
    evidence: Blocks, alpha: float = 0.05, blocks: bool = True, test: str = "classical", lower_is_better: bool = False
) -> Ranking:
    """Periods always get the classical test with blocks, as only it can allow for their autocorrelation."""
    periods, table = evidence.unit == "period", evidence.table()
    missing = {method: int(count) for method, count in table.isna().sum().items() if count}
    table, sign = table.dropna(axis="columns", how="all"), -1 if lower_is_better else 1
    values, classical = sign * table.to_numpy(dtype=float), periods or test == "classical"
    blocked = periods or (blocks and classical)
    fit, remarks = estimate(values, blocked), []
    if fit.degrees_of_freedom <= 0 or (periods and len(table) < FEWEST_PERIODS):
        ranks, design = _by_mean(fit.means), NOT_TESTED
    elif classical:
        inflation = period_inflation(fit.residuals) if periods else 1
        ranks = scott_knott(replace(fit, mean_squared_error=inflation * fit.mean_squared_error), alpha)[0]
        design = f"Scott-Knott {'with' if blocked else 'without'} blocks, alpha {alpha:g}"
        if not can_separate(fit, alpha):
            remarks.append("So few blocks cannot separate the methods, whatever they score.")
    else:
        ranks, design = bootstrap_scott_knott(values), "Scott-Knott by bootstrap (0.01) and A12 (0.56)"
    if evidence.cells[table.columns].isna().any(axis=None):
        unequal = not blocked and table.isna().any(axis=None)
        means = "are over unequal sets of streams, and not comparable" if unequal else "are adjusted by least squares"
        remarks.append(f"Some methods lack some scores, so means {means}.")
    if evidence.unit == "stream_and_labelling":
        remarks.append(DEPENDENT_BLOCKS)
    order = np.lexsort((-fit.means, ranks))
    return Ranking(
        ranks={table.columns[i]: int(ranks[i]) for i in order},
        means={table.columns[i]: float(sign * fit.means[i]) for i in order},
        blocks=len(table),
        test=design,
        missing=missing,
        unit=evidence.unit,
        lower_is_better=lower_is_better,
        remarks=tuple(remarks),
    )


def _by_mean(means: Array) -> Array:
    descending = np.sort(means)[::-1]
    levels = [mean for i, mean in enumerate(descending) if i == 0 or not same(mean, descending[i - 1])]
    return np.array([1 + sum(level > mean and not same(level, mean) for level in levels) for mean in means])


# Many methods over paired blocks: Friedman's test, and Nemenyi's for each pair (Demšar 2006).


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
