"""A stream's inputs as the columns that its owner knows, and how one differs between two stretches of rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.stream import Stream

GAP, UNKNOWN = "(missing)", "(not in the history)"


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers with NaN for a gap, or a category's codes, whose names, where known, are `levels`."""

    name: str
    values: Array
    levels: tuple[str, ...] | None = None

    def at(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def commonest(self, most: int, fewest_rows: int = 1) -> Array:
        """A category's codes, from the commonest down."""
        counts = np.bincount(self.values)
        return np.argsort(-counts, kind="stable")[: min(most, np.sum(counts >= fewest_rows))]

    def level(self, code: int) -> str:
        return self.levels[code] if self.levels and code < len(self.levels) else UNKNOWN


def columns_of(stream: Stream) -> list[Column]:
    found = []
    for column in stream.columns:
        if column.levels is None:
            found.append(Column(column.name, stream.X[:, column.start]))
        elif column.large and stream.codes is not None:
            found.append(Column(column.name, stream.codes[:, column.start], column.levels))
        else:
            indicators = stream.X[:, column.start : column.stop]  # None is set for a level that the history lacked.
            codes = np.where(indicators.max(axis=1) > 0, indicators.argmax(axis=1), len(column.levels))
            found.append(Column(column.name, codes, column.levels))
    return found


def model_inputs(columns: list[Column]) -> Array:
    """A matrix for trees. A category's levels are numbered from the commonest, which a few splits can then isolate."""
    X = np.empty((len(columns[0].values), len(columns)), dtype=np.float32, order="F")
    for index, column in enumerate(columns):
        if column.levels is None:
            X[:, index] = percentiles(column.values)
        else:
            X[:, index] = np.argsort(np.argsort(-np.bincount(column.values), kind="stable"))[column.values]
    return np.nan_to_num(X, copy=False, nan=-1)


def percentiles(values: Array) -> Array:
    """Each value's place among them, from 0 to 1 in 256 steps, which no unit or outlier affects. Gaps stay."""
    gaps = np.isnan(values)
    known = np.sort(values[~gaps])
    if not len(known):
        return np.full(len(values), np.nan, dtype=np.float32)
    marks, counts = np.unique(known[np.linspace(0, len(known) - 1, 256).astype(int)], return_counts=True)
    places = ((np.cumsum(counts) - counts / 2) / 256).astype(np.float32)
    return np.where(gaps, np.nan, places[np.searchsorted(marks, values).clip(max=len(marks) - 1)])


_BARS, _GAP_CHANGE = 8, 0.02


def in_words(before: Column, after: Column) -> str:
    if before.levels is not None:
        return _category_in_words(before, after)
    gaps = [np.isnan(side.values).mean() for side in (before, after)]
    if abs(gaps[1] - gaps[0]) > max(_GAP_CHANGE, min(gaps) / 2) or max(gaps) == 1:
        return f"gaps in {before.name} went from {gaps[0]:.0%} to {gaps[1]:.0%} of rows"
    old, new = (np.nanquantile(side.values, [0.1, 0.5, 0.9]) for side in (before, after))
    if abs(new[1] - old[1]) > abs(np.ptp(new) - np.ptp(old)) / 8:
        return f"the median of {before.name} went from {old[1]:.3g} to {new[1]:.3g}"
    means = [np.nanmean(side.values) for side in (before, after)]
    if np.array_equal(old, new):
        return f"the mean of {before.name} went from {means[0]:.3g} to {means[1]:.3g}"
    return f"the middle 80% of {before.name} went from {old[0]:.3g}–{old[2]:.3g} to {new[0]:.3g}–{new[2]:.3g}"


def histograms(before: Column, after: Column) -> dict[str, Any]:
    """The percentage of each side's rows in each of a few bars."""
    if before.levels is not None:
        old, new = _shares(before, after)
        shown = np.argsort(-np.maximum(old, new), kind="stable")[:_BARS]
        bars, sides = [before.level(code) for code in shown], [old[shown], new[shown]]
    else:
        both = np.concatenate([before.values, after.values])
        edges = np.unique(np.nanquantile(both, np.linspace(0, 1, _BARS)[:-1], method="lower"))
        bars = [f"from {edge:.3g}" for edge in edges] + [GAP] * bool(np.isnan(both).any())
        places = (
            np.where(np.isnan(s.values), len(edges), edges.searchsorted(s.values, "right") - 1) for s in (before, after)
        )
        sides = [np.bincount(own, minlength=len(bars)) / len(own) for own in places]
    return {"column": before.name, "bars": bars, "shares": [(100 * side).round(2).tolist() for side in sides]}


def _category_in_words(before: Column, after: Column) -> str:
    old, new = _shares(before, after)
    unseen = np.where(old < new / 50, new, 0)  # A change may be placed a few rows late.
    if unseen.max() > np.abs(new - old).max() / 2:
        return (
            f"{before.name} has the new category {before.level(int(unseen.argmax()))!r}, in {unseen.max():.1%} of rows"
        )
    code = int(np.abs(new - old).argmax())
    return f"{before.level(code)!r} went from {old[code]:.1%} to {new[code]:.1%} of {before.name}"


def _shares(before: Column, after: Column) -> tuple[Array, Array]:
    levels = 1 + max(before.values.max(), after.values.max())
    old, new = (np.bincount(side.values, minlength=levels) / len(side.values) for side in (before, after))
    return old, new
