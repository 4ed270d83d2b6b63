"""The units that a test counts as evidence. One stream under several labellings is one block, not several."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.metrics.base import ratio
from driftstudy.ranking.scott_knott import estimate

Unit = Literal["stream", "stream_and_labelling", "replicate", "period", "stretch"]
_NOUNS = {"stream_and_labelling": "stream-labelling pair"}
ROUNDING = 1e-11  # Scores that differ by less than this share of their size are equal.


@dataclass(frozen=True)
class Blocks:
    """`cells` has a row per block and labelling, in order, and a column per method."""

    cells: pd.DataFrame
    unit: Unit

    @classmethod
    def of(cls, scores: pd.DataFrame, metric: str, unit: Unit = "stream") -> "Blocks":
        """`scores` has the columns `method`, `metric` and the unit's, and may have `labels`. The rest is averaged."""
        labels = scores["labels"] if "labels" in scores else pd.Series("", scores.index)
        if unit == "stream_and_labelling":
            block = scores.groupby([scores["stream"], labels], dropna=False).ngroup()
        else:
            block = scores[unit]
        if np.isinf(scores[metric].to_numpy(dtype=float)).any():
            raise UserError("A score is infinite. Correct it, or leave its cell empty.")
        keys = [block.rename("block"), labels.rename("labels"), scores["method"]]
        cells = scores[metric].astype(float).groupby(keys, dropna=False).mean().unstack("method")
        return cls(cells.reindex(columns=scores["method"].unique()).dropna(how="all"), unit)

    def __len__(self) -> int:
        return len(self.names)

    def table(self) -> pd.DataFrame:
        """A row per block and a column per method, with the labellings averaged."""
        by_block = self.cells.groupby(level="block", dropna=False)
        table, counts = by_block.mean(), by_block.count()
        for position in np.flatnonzero((counts.gt(0) & counts.lt(by_block.size(), axis=0)).any(axis=1)):
            table.iloc[position] = _adjusted_means(self.cells[by_block.ngroup() == position])
        lost = table.isna().all() & self.cells.notna().any()
        if lost.any():
            raise UserError(f"{lost.idxmax()} shares no labelling with the other methods, so they cannot be compared.")
        return table

    def scores(self, method: str) -> Array:
        """Per block, with its labellings averaged. A block without a score has NaN."""
        return self._by_block(self._columns[method])

    def differences(self, method: str, other: str) -> Array:
        """Per block, over the labellings under which both have a score. A block without any has NaN."""
        own = self._columns[method]
        differences = self._by_block(own - self._columns[other])
        return np.where(np.abs(differences) <= ROUNDING * np.abs(self._by_block(own)), 0.0, differences)

    @cached_property
    def names(self) -> pd.Index:
        """The blocks, in the order of `scores` and `differences`."""
        return self.cells.index.get_level_values("block").unique()

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return dict(zip(self.cells.columns, self.cells.to_numpy(dtype=float).T, strict=True))

    @cached_property
    def _block_of_cell(self) -> Array:
        return np.asarray(self.names.get_indexer(self.cells.index.get_level_values("block")))

    def _by_block(self, values: Array) -> Array:
        known = ~np.isnan(values)
        blocks = self._block_of_cell[known]
        return ratio(np.bincount(blocks, values[known], len(self)), np.bincount(blocks, minlength=len(self)))


def count_of(number: int, unit: str) -> str:
    """A number with its noun.

    >>> count_of(1, "stream"), count_of(1200, "row")
    ('1 stream', '1,200 rows')
    """
    noun = _NOUNS.get(unit, unit)
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}es" if noun.endswith("ch") else f"{number:,} {noun}s"


def _adjusted_means(cells: pd.DataFrame) -> Array:
    """Least-squares means over one block's labellings, so that a method gains nothing by missing a hard labelling."""
    from scipy.sparse.csgraph import connected_components  # Slow to import, and seldom needed.

    values = cells.to_numpy(dtype=float)
    seen = ~np.isnan(values)
    present = seen.any(axis=0)
    _, component = connected_components(seen.T @ seen)
    comparable = component == np.bincount(component[present]).argmax()
    means = np.full(values.shape[1], np.nan)
    means[comparable] = estimate(values[:, comparable], blocks=True).means
    return means
