"""A batch forest of randomised trees, which tries the features that have mattered before more often."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.methods.numerics.random_state import uniform

CANDIDATES = 16  # Splits tried at each node.
MOST_ATTEMPTS = 4 * CANDIDATES  # Where none of those divides the rows.
CHANCE_GAIN = 2.0  # About the most Gini gain, in rows, that the best candidate gets from noise.
RECENCY = 0.75  # Resampling draws the row at n u^RECENCY, for a uniform u.
LEAF = -1
NODE = np.dtype([("feature", np.int32), ("next", np.int32), ("threshold", np.float64)])


class Growth(NamedTuple):
    """What growing a tree needs."""

    columns: Array
    y: Array
    feature_odds: Array  # Cumulative.
    gains: Array
    random: Array
    rows: Array
    counts: Array  # (2, classes): in the node, and left of a candidate.


@kernel
def add_votes(forest: Array, x: Array, votes: Array) -> None:
    """`forest` is (trees, nodes). A split's `next` is its left child, before the right one; a leaf's is its class."""
    for tree in forest:
        index = 0
        while tree[index].feature != LEAF:
            node = tree[index]
            index = node.next + 1 if x[node.feature] > node.threshold else node.next
        votes[tree[index].next] += 1 / len(forest)


@compiled
def grow_forest(
    forest: Array, columns: Array, y: Array, n_classes: int, odds: Array, random: Array, resample: bool
) -> Array:
    """Grow each tree in full, on all rows or on a resample that favours recent ones.

    Returns each feature's gain beyond chance.
    """
    n = len(y)
    growth = Growth(columns, y, odds, np.zeros(len(columns)), random, np.empty(n, np.int64), np.empty((2, n_classes)))
    spans = np.empty((2 * n, 2), dtype=np.int64)
    for tree in forest:
        for i in range(n):
            growth.rows[i] = int(n * uniform(random) ** RECENCY) if resample else i
        spans[0, 0], spans[0, 1], index, used = 0, n, 0, 1
        while index < used:
            start, stop = spans[index, 0], spans[index, 1]
            left = _split(growth, growth.rows[start:stop], tree[index : index + 1])
            if left > 0:
                tree[index].next = used
                spans[used, 0], spans[used, 1] = start, start + left
                spans[used + 1, 0], spans[used + 1, 1] = start + left, stop
                used += 2
            index += 1
    return growth.gains


@kernel
def _split(growth: Growth, rows: Array, node: Array) -> int:
    """Make `node[0]` the best of some random splits and return how many rows go left, or make it a leaf."""
    totals, majority, best = growth.counts[0], 0, 0.0
    totals[:] = 0
    for row in rows:
        totals[growth.y[row]] += 1
    for label in range(len(totals)):
        majority = label if totals[label] > totals[majority] else majority
    node[0].feature, node[0].next = LEAF, majority
    if totals[majority] == len(rows):
        return 0
    for attempt in range(MOST_ATTEMPTS):
        if attempt >= min(CANDIDATES, 2 + len(rows)) and best > 0:
            break
        feature, threshold = _candidate(growth, rows)
        gain = _gini_gain(growth, rows, growth.columns[feature], threshold)
        if gain > best:
            best, node[0].feature, node[0].threshold = gain, feature, threshold
    if best == 0:
        return 0
    growth.gains[node[0].feature] += max(best - CHANCE_GAIN, 0.0)
    column, left = growth.columns[node[0].feature], 0
    for i in range(len(rows)):
        if column[rows[i]] <= node[0].threshold:
            rows[i], rows[left] = rows[left], rows[i]
            left += 1
    return left


@kernel
def _candidate(growth: Growth, rows: Array) -> tuple[int, float]:
    """A feature drawn by its odds, cut at a random point between two rows of different classes."""
    feature, draw = 0, uniform(growth.random) * growth.feature_odds[-1]
    while growth.feature_odds[feature] < draw:
        feature += 1
    first, other = rows[int(uniform(growth.random) * len(rows))], int(uniform(growth.random) * len(rows))
    while growth.y[rows[other]] == growth.y[first]:
        other = other + 1 if other + 1 < len(rows) else 0
    a, b = growth.columns[feature, first], growth.columns[feature, rows[other]]
    return feature, a + (b - a) * uniform(growth.random)


@kernel
def _gini_gain(growth: Growth, rows: Array, column: Array, threshold: float) -> float:
    totals, left, n_left = growth.counts[0], growth.counts[1], 0.0
    left[:] = 0
    for row in rows:
        goes_left = 1.0 if column[row] <= threshold else 0.0
        left[growth.y[row]] += goes_left
        n_left += goes_left
    n, gain = len(rows), 0.0
    if n_left == 0 or n_left == n:
        return 0.0
    for label in range(len(totals)):
        gain += (left[label] - totals[label] * n_left / n) ** 2
    return gain * n / (n_left * (n - n_left)) + 1e-9  # A split that gains nothing may still open the way to one.
