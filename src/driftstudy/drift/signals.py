"""Signals: bounded numbers for each row, whose means stay the same for as long as the stream does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from driftstudy.base.arrays import Array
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
