"""Signals: bounded numbers for each row, whose means stay the same for as long as the stream does."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, special
from sklearn.tree import DecisionTreeClassifier

from driftstudy.base.arrays import Array
from driftstudy.drift.changepoints import MEDIAN_SQUARE
from driftstudy.drift.columns import UNKNOWN, Column, percentiles

BATCHES = 24  # Into which a stretch of rows is cut, to see how much its mean varies.
MOST_LEVELS, FEWEST_ROWS_OF_LEVEL = 100, 15
_TAIL = 0.05
_RULE_LEVELS, _RULE_CLASSES, _LEAVES, _TREE_ROWS = 10, 8, 24, 20_000


@dataclass(frozen=True)
class Source:
    """`read` gives (rows, signals) for a slice of rows. `name` is the column that they tell of, if there is one.

    The signals in `follow_level` move whenever the first, a number's level, does. `numbers` are that number's values.
    """

    name: str | None
    read: Callable[[slice], Array]
    follow_level: tuple[int, ...] = ()
    numbers: Array | None = None


def when_met(codes: Array, rare: Array) -> Array:
    """For a row of a rare level: how much later in the stream than usual its level's rows in other batches lie.

    It is zero on average while the levels stay the same, and rises with time where new ones replace the old.
    """
    batch = np.arange(len(codes)) * BATCHES // len(codes)
    cell = np.unique(codes.astype(np.int64) * BATCHES + batch, return_inverse=True)[1]
    elsewhere = np.bincount(codes)[codes] - np.bincount(cell)[cell]
    batch_sums = np.bincount(codes, batch)[codes] - np.bincount(cell, batch)[cell]
    usual = (np.arange(BATCHES).sum() - batch) / (BATCHES - 1)
    return np.where(rare & (elsewhere > 0), (batch_sums / np.maximum(elsewhere, 1) - usual) / BATCHES, 0)


def distribution(column: Column, turnover: Callable[[Array, Array], Array] = when_met) -> Source:
    """A number's level, spread, tails and gaps; or whether a row is of each common level, or of a rare one.

    `turnover` gives a further signal from a category's codes and which rows are rare, as no rare level has its own.
    """
    if column.levels is not None:
        levels = column.commonest(MOST_LEVELS, FEWEST_ROWS_OF_LEVEL)
        levels = levels[[column.level(code) != UNKNOWN for code in levels]]
        rare = ~np.isin(column.values, levels)
        further = np.column_stack([rare, turnover(column.values, rare)]).astype(np.float32)
        return Source(column.name, lambda rows: np.hstack([column.values[rows, None] == levels, further[rows]]))
    places = percentiles(column.values) - 0.5

    def shape(rows: slice) -> Array:
        place = np.nan_to_num(places[rows])
        return np.array([place, abs(place), place < _TAIL - 0.5, place > 0.5 - _TAIL, np.isnan(places[rows])]).T

    return Source(column.name, shape, follow_level=(0, 1, 2, 3), numbers=column.values)


def rule_errors(columns: list[Column], X: Array, y: Array) -> list[Source]:
    """The errors of one tree, fitted without regard to time, in each of its leaves and along each column.

    Under one rule these average zero at all times, as far as the tree is right. So they only suggest changes.
    """
    sample = np.random.default_rng(0).permutation(len(y))[:_TREE_ROWS]
    tree = DecisionTreeClassifier(max_leaf_nodes=_LEAVES, min_samples_leaf=max(20, len(sample) // 100), random_state=0)
    leaf = np.unique(tree.fit(X[sample], y[sample]).apply(X), return_inverse=True)[1]
    present = Column("", y, ()).commonest(len(y))
    truth = y[:, None] == present[: 1 if len(present) == 2 else _RULE_CLASSES]
    expected = np.column_stack([np.bincount(leaf, own) / np.bincount(leaf) for own in truth.T])
    errors = (truth - expected[leaf]).astype(np.float32)

    def times_errors(name: str | None, read: Callable[[slice], Array]) -> Source:
        def products(rows: slice) -> Array:
            return (errors[rows, :, None] * read(rows)[:, None, :]).reshape(len(errors[rows]), -1)

        return Source(name, products)

    leaves = np.arange(len(expected))
    by_leaf = times_errors(None, lambda rows: np.column_stack([leaf[rows, None] == leaves, leaf[rows] >= 0]))
    return [by_leaf, *(times_errors(column.name, _contrasts(column)) for column in columns)]


def _contrasts(column: Column) -> Callable[[slice], Array]:
    """They are centred, so that a column is not blamed for errors that have nothing to do with it."""
    if column.levels is not None:
        levels = column.commonest(_RULE_LEVELS)
        shares = (np.bincount(column.values)[levels] / len(column.values)).astype(np.float32)
        return lambda rows: (column.values[rows, None] == levels) - shares
    place = np.nan_to_num(percentiles(column.values) - 0.5)
    middle = abs(place).mean()
    return lambda rows: np.array([place[rows], abs(place[rows]) - middle]).T


# Daily and weekly cycles: finding them, and taking them out of the signals that are searched for changes.

_HOUR, _DAY = 3600, 86_400
CYCLES = {"daily": _DAY, "weekly": 7 * _DAY}
_PHASES = {"daily": 8, "weekly": 7}  # A weekly phase is a whole day, in which any daily cycle cancels.
_FEWEST_CYCLES = 3.8  # Four, whose first and last rows lie a little within their ends.
_FALSE_CYCLES = 1e-3
_SMALLEST_SWING = 0.1  # In the signal's own deviations.
_MOST_SIGNALS = 12  # Of a category, whose commonest levels come first.


def cycles_of(source: Source, times: Array) -> list[str]:
    """The names of the cycles that the source's signals follow."""
    values, found = _signals(source, len(times)), []
    for name, length in CYCLES.items():
        cycles = (times[-1] - times[0]) / length
        if _FEWEST_CYCLES <= cycles <= len(times) / 2 and _repeats(values, times, length, _PHASES[name]):
            found.append(name)
    return found


def without_cycle(source: Source, times: Array, length: int) -> Source:
    """Each signal less its usual departure at that hour of the cycle."""
    values, phases = _signals(source, len(times)), length // _HOUR
    profile, phase = _median(_departures(values, times, length, phases)[0]), (times // _HOUR % phases).astype(int)

    def read(rows: slice) -> Array:
        signals = source.read(rows).astype(np.float32)
        signals[:, : profile.shape[1]] -= profile[phase[rows]]
        return signals

    return replace(source, read=read, numbers=None)


def _signals(source: Source, rows: int) -> Array:
    parts = (source.read(slice(start, start + 2**15))[:, :_MOST_SIGNALS] for start in range(0, rows, 2**15))
    return np.vstack([part.astype(np.float32) for part in parts])


def _repeats(values: Array, times: Array, length: int, phases: int) -> bool:
    """Whether the phases differ by far more than one phase does from cycle to cycle. Medians overlook a step."""
    departures, rows = _departures(values, times, length, phases)
    occupied = np.sum(rows > 0, axis=0) >= 3
    if occupied.sum() < 2:
        return False
    departures, cycles = departures[:, occupied], np.median(np.sum(rows[:, occupied] > 0, axis=0))
    swing = _median(departures).var(axis=0, ddof=1)
    steps = np.diff(departures, axis=0).reshape(-1, values.shape[1])
    noise = np.maximum(_median(steps**2) / (2 * MEDIAN_SQUARE), values.var(axis=0) / np.median(rows[rows > 0]))
    freedom = occupied.sum() / 2  # Neighbouring phases are not independent.
    limit = special.fdtri(freedom, freedom * (cycles - 1), 1 - _FALSE_CYCLES / values.shape[1])
    efficiency = 2 / np.pi  # Of a median, against a mean.
    return bool(
        np.any((efficiency * cycles * swing > limit * noise) & (swing > _SMALLEST_SWING**2 * values.var(axis=0)))
    )


def _departures(values: Array, times: Array, length: int, phases: int) -> tuple[Array, Array]:
    """For each cycle and phase, each signal's mean less its level over the cycle around it, and the rows."""
    cell = (times // (length / phases)).astype(int) - int(times[0] // length) * phases
    cells = (cell[-1] // phases + 1) * phases
    rows = np.bincount(cell, minlength=cells)
    means = np.column_stack([np.bincount(cell, signal, cells) for signal in values.T]) / np.maximum(rows, 1)[:, None]
    sums, counts = (ndimage.uniform_filter1d(part, phases, axis=0) for part in (means, (rows > 0) * 1.0))
    # At either end, the level is that of the nearest whole cycle.
    centre = np.arange(cells).clip(cell[0] + phases // 2, max(cell[-1] - (phases - 1) // 2, cell[0] + phases // 2))
    level = (sums / np.maximum(counts, 1 / phases)[:, None])[centre]
    departures = np.where(rows[:, None] > 0, means - level, np.nan)
    return departures.reshape(-1, phases, values.shape[1]), rows.reshape(-1, phases)


def _median(values: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # A phase may have no row in any cycle.
        return np.nan_to_num(np.nanmedian(values, axis=0))
