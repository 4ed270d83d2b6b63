"""A stream's inputs as the columns that its owner knows, and how one differs between two stretches of rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.stream import GAP_LEVEL, Stream

UNKNOWN = "(not in the history)"
_BARS = 8
_MARKS = 256
# A change matters if this share of the rows moved, or if a smaller one grew or shrank by half.
_SMALLEST_SHIFT, _SMALLEST_SHARE, _SMALLEST_RATIO = 0.04, 0.003, 1.5
_TAILS = (0.01, 0.99)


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
            found.append(Column(column.name, _without_rounding(stream.X[:, column.start])))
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
    """Each value's place among them, from 0 to 1 in steps, which no unit or outlier affects. Gaps stay."""
    gaps = np.isnan(values)
    known = np.sort(values[~gaps])
    if not len(known):
        return np.full(len(values), np.nan, dtype=np.float32)
    marks, counts = np.unique(known[np.linspace(0, len(known) - 1, _MARKS).astype(int)], return_counts=True)
    places = ((np.cumsum(counts) - counts / 2) / _MARKS).astype(np.float32)
    return np.where(gaps, np.nan, places[np.searchsorted(marks, values).clip(max=len(marks) - 1)])


class Contrast(NamedTuple):
    """`size` is the share of rows that would have to move to make the two sides alike: at least, for a number."""

    words: str
    size: float
    matters: bool


def contrast(before: Column, after: Column, smallest_ratio: float = _SMALLEST_RATIO) -> Contrast:
    """How a column differs between two stretches of rows.

    >>> old, new = Column("load", np.arange(100.0)), Column("load", np.arange(100.0) + 50)
    >>> contrast(old, new)
    Contrast(words='the median of load went from 49.5 to 99.5', size=0.5, matters=True)
    """
    if before.levels is not None:
        return _category_contrast(before, after, smallest_ratio)
    both = np.concatenate([before.values, after.values])
    gaps = np.array([np.isnan(side.values).mean() for side in (before, after)])
    about_gaps = f"gaps in {before.name} went from {_from_to(100 * gaps[0], 100 * gaps[1], '%')} of rows"
    gaps_matter = _matters(gaps[:1], gaps[1:], smallest_ratio)
    if gaps.max() == 1:
        return Contrast(about_gaps, float(np.ptp(gaps)), gaps_matter)
    marks = np.nanquantile(both, [*_TAILS, *np.linspace(0, 1, _MARKS)], method="lower")
    old, new = (_share_below(side.values, marks) for side in (before, after))
    shift = float(np.abs(new - old).max())  # The Kolmogorov-Smirnov distance.
    old_tails, new_tails = (np.array([below[0], 1 - below[1]]) for below in (old, new))
    values_matter = shift >= _SMALLEST_SHIFT or _matters(old_tails, new_tails, smallest_ratio**2)
    if gaps_matter and (np.ptp(gaps) > shift / 2 or not values_matter):
        return Contrast(about_gaps, max(shift, float(np.ptp(gaps))), True)
    return Contrast(_number_in_words(before, after), shift, values_matter)


def histograms(before: Column, after: Column) -> dict[str, Any]:
    """The percentage of each side's rows in each of a few bars."""
    bars, places = _bars(before, after)
    shares = [np.bincount(own, minlength=len(bars) + 1)[:-1] / len(own) for own in places]
    return {"column": before.name, "bars": bars, "shares": [(100 * side).round(2).tolist() for side in shares]}


def class_rates(before: Column, after: Column, hits: tuple[Array, Array]) -> dict[str, Any]:
    """The percentage of the rows in each bar that are `hits`, on each side. `size` says how far those differ."""
    bars, places = _bars(before, after)
    rows = np.array([np.bincount(own, minlength=len(bars) + 1)[:-1] for own in places])
    found = [np.bincount(own, hit, len(bars) + 1)[:-1] for own, hit in zip(places, hits, strict=True)]
    rates, weights = found / np.maximum(rows, 1), rows.min(axis=0) / max(rows.min(axis=0).sum(), 1)
    moves = rates[1] - rates[0]
    size = float(weights @ np.abs(moves - weights @ moves))
    return {"column": before.name, "bars": bars, "shares": (100 * rates).round(2).tolist(), "size": size}


def _without_rounding(values: Array) -> Array:
    """0.1 in single precision is still 0.1, unless the column varies too little for that precision."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    known = ~np.isnan(values)
    if known.any() and np.abs(single - values)[known].max() < values[known].std() / 1000:
        return single
    return values


def _share_below(values: Array, marks: Array) -> Array:
    known = np.sort(values[~np.isnan(values)])
    shares: Array = np.searchsorted(known, marks, side="right") / len(known)
    return shares


def _matters(old: Array, new: Array, smallest_ratio: float) -> bool:
    """Whether any of these shares of the rows moved by enough."""
    shifts, grew = np.abs(new - old), np.maximum(old, new) >= smallest_ratio * np.minimum(old, new)
    return bool(np.any((shifts >= _SMALLEST_SHIFT) | (grew & (shifts >= _SMALLEST_SHARE))))


def _from_to(old: float, new: float, unit: str = "") -> str:
    """With as many digits as it takes to show the difference."""
    digits = 3
    if old != new:
        digits = max(digits, int(np.log10(max(abs(old), abs(new)) / abs(new - old))) + 2)
    return " to ".join(f"{float(f'{value:.{digits}g}'):.12g}{unit}" for value in (old, new))


def _number_in_words(before: Column, after: Column) -> str:
    old, new = (np.nanquantile(side.values.astype(float), [0.1, 0.5, 0.9]) for side in (before, after))
    if abs(new[1] - old[1]) > abs(np.ptp(new) - np.ptp(old)) / 8:
        return f"the median of {before.name} went from {_from_to(old[1], new[1])}"
    if np.ptp(new) == np.ptp(old):
        means = float(np.nanmean(before.values)), float(np.nanmean(after.values))
        return f"the mean of {before.name} went from {_from_to(*means)}"
    return f"the width of the middle 80% of {before.name} went from {_from_to(np.ptp(old), np.ptp(new))}"


def _category_contrast(before: Column, after: Column, smallest_ratio: float) -> Contrast:
    counts = _level_counts(before, after)
    old, new = counts / counts.sum(axis=1, keepdims=True)
    # A change may be placed a few rows late, and a long tail always brings new levels: by Good (1953), in as many rows
    # as have a level that occurs once.
    early = np.bincount(before.values[: len(before.values) * 9 // 10], minlength=len(old))
    unseen = np.where((early == 0) & (old < new / 50), new, 0)
    expected = np.sum(counts[0] == 1) / counts[0].sum()
    novel = max(float(unseen.sum() - expected), 0.0)
    noise = np.sqrt((old + new) / counts.sum(axis=1).min())
    clear = np.abs(new - old) > 3 * noise
    if before.level(len(old) - 1) == UNKNOWN:  # It stands for many levels, and `novel` speaks for them.
        clear[-1] = False
    moves = np.where(clear, new - old, 0)
    size = max(novel, moves.clip(min=0).sum(), -moves.clip(max=0).sum())
    matters = _matters(old[clear], new[clear], smallest_ratio)
    matters |= _matters(np.array([expected]), np.array([expected + novel]), smallest_ratio)
    first = before.level(int(unseen.argmax()))
    if novel > np.abs(moves).max() / 2 and unseen.max() > unseen.sum() / 2 and first != UNKNOWN:
        words = f"{before.name} has the new category {first!r}, in {unseen.max():.1%} of rows"
    elif novel > np.abs(moves).max() / 2:
        example = "" if first == UNKNOWN else f", such as {first!r}"
        words = f"{unseen.sum():.1%} of rows have a {before.name} that is new{example}"
    else:
        code = int(np.abs(moves if moves.any() else new - old).argmax())
        size = max(size, abs(new[code] - old[code]))
        matters |= size >= _SMALLEST_SHIFT
        words = f"{before.level(code)!r} went from {old[code]:.1%} to {new[code]:.1%} of {before.name}"
    return Contrast(words, float(size), matters)


def _level_counts(before: Column, after: Column) -> Array:
    levels = 1 + max(before.values.max(), after.values.max())
    return np.array([np.bincount(side.values, minlength=levels) for side in (before, after)])


def _bars(before: Column, after: Column) -> tuple[list[str], list[Array]]:
    """The names of a few bars, and the bar of each side's rows. A row that is in none has the number after the last."""
    if before.levels is not None:
        counts = _level_counts(before, after)
        shares = (counts / counts.sum(axis=1, keepdims=True)).max(axis=0)
        shown = np.argsort(-shares, kind="stable")[: min(_BARS, np.count_nonzero(shares))]
        bar_of = np.full(len(shares), len(shown))
        bar_of[shown] = np.arange(len(shown))
        return [before.level(code) for code in shown], [bar_of[side.values] for side in (before, after)]
    both = np.concatenate([before.values, after.values])
    known = both[~np.isnan(both)]
    edges = np.unique(np.quantile(known, np.linspace(0, 1, _BARS)[:-1], method="lower")) if len(known) else known
    bars = [f"from {edge:.3g}" for edge in edges]
    if len(known) < len(both):
        bars.append(GAP_LEVEL)
    sides = (before.values, after.values)
    return bars, [np.where(np.isnan(own), len(edges), edges.searchsorted(own, "right") - 1) for own in sides]
