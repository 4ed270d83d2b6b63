"""Forests of randomised trees, which try each feature by given odds: one grown in a batch, and one kept up to date."""

from typing import Any, NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled, hot_kernel, kernel, unsigned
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
    candidates: int
    gains: Array
    random: Array
    rows: Array
    counts: Array  # (2, classes): in the node, and left of a candidate.
    spans: Array  # For each node in the order of its growth, where its rows start and stop.


def new_growth(columns: Array, y: Array, n_classes: int, odds: Array, candidates: int, random: Array) -> Growth:
    scratch = np.zeros(len(y), np.int64), np.zeros((2, n_classes)), np.zeros((2 * len(y), 2), np.int64)
    return Growth(columns, y, odds, candidates, np.zeros(len(columns)), random, *scratch)


@kernel
def add_votes(forest: Array, x: Array, votes: Array) -> None:
    """`forest` is (trees, nodes). A split's `next` is its left child, before the right one; a leaf's is its class."""
    for tree in forest:
        votes[tree[_leaf(tree, x)].next] += 1 / len(forest)


@hot_kernel
def _leaf(tree: Array, x: Array) -> int:
    index = 0
    while tree[unsigned(index)].feature != LEAF:
        node = tree[unsigned(index)]
        index = node.next + 1 if x[unsigned(node.feature)] > node.threshold else node.next
    return index


def grow_forest(forest: Array, columns: Array, y: Array, n_classes: int, odds: Array, random: Array) -> Array:
    """Grow each tree in full, on a resample that favours recent rows. Returns each feature's gain beyond chance."""
    growth = new_growth(columns, y, n_classes, odds, CANDIDATES, random)
    _grow_resampled(forest, growth, np.empty(len(y), np.int32))
    return growth.gains


@compiled
def _grow_resampled(forest: Array, growth: Growth, leaves: Array) -> None:
    n = len(growth.y)
    for tree in forest:
        for i in range(n):
            growth.rows[i] = int(n * uniform(growth.random) ** RECENCY)
        _grow(growth, n, tree, np.int64(0), np.int64(1), leaves)


@kernel
def _grow(growth: Growth, n: int, tree: Array, root: Any, used: Any, leaves: Array) -> int:
    """Grows the first `n` of `growth.rows` from `root`, into the nodes after those `used`, and notes each row's leaf.

    Returns the nodes that are then used.
    """
    spans, shift, turn = growth.spans, used - 1, 0
    spans[0, 0], spans[0, 1] = 0, n
    while turn < used - shift:
        index, start, stop = turn + shift if turn else root, spans[turn, 0], spans[turn, 1]
        left = _split(growth, growth.rows[start:stop], tree[index : index + 1])
        if left > 0:
            tree[index].next, child = used, used - shift
            spans[child, 0], spans[child, 1] = start, start + left
            spans[child + 1, 0], spans[child + 1, 1] = start + left, stop
            used += 2
        else:
            for i in range(start, stop):
                leaves[growth.rows[i]] = index
        turn += 1
    return int(used)


@hot_kernel
def _split(growth: Growth, rows: Array, node: Array) -> int:
    """Make `node[0]` the best of some random splits and return how many rows go left, or make it a leaf."""
    totals, majority, best = growth.counts[0], 0, 0.0
    totals[:] = 0
    for row in rows:
        totals[unsigned(growth.y[unsigned(row)])] += 1
    for label in range(len(totals)):
        majority = label if totals[label] > totals[majority] else majority
    node[0].feature, node[0].next = LEAF, majority
    if totals[majority] == len(rows):
        return 0
    for attempt in range(MOST_ATTEMPTS):
        if attempt >= min(growth.candidates, 2 + len(rows)) and best > 0:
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
        row = rows[i]
        goes_left = 1 if column[unsigned(row)] <= node[0].threshold else 0
        place = unsigned(left if goes_left else i)  # A swap for every row is cheaper than a branch.
        rows[i], rows[place], left = rows[place], row, left + goes_left
    return left


@hot_kernel
def _candidate(growth: Growth, rows: Array) -> tuple[int, float]:
    """A feature drawn by its odds, cut at a random point between two rows of different classes."""
    feature, draw = 0, uniform(growth.random) * growth.feature_odds[-1]
    for odds in growth.feature_odds:
        feature += odds < draw
    first, other = rows[int(uniform(growth.random) * len(rows))], int(uniform(growth.random) * len(rows))
    while growth.y[rows[other]] == growth.y[first]:
        other = other + 1 if other + 1 < len(rows) else 0
    a, b = growth.columns[feature, first], growth.columns[feature, rows[other]]
    return feature, a + (b - a) * uniform(growth.random)


@hot_kernel
def _gini_gain(growth: Growth, rows: Array, column: Array, threshold: float) -> float:
    totals, left, n_left = growth.counts[0], growth.counts[1], 0.0
    left[:] = 0
    if len(totals) == 2:  # The counts then stay in registers.
        both = second = 0
        for row in rows:
            below = 1 if column[unsigned(row)] <= threshold else 0
            both, second = both + below, second + below * growth.y[unsigned(row)]
        n_left, left[0], left[1] = both, both - second, second
    else:
        for row in rows:
            goes_left = 1.0 if column[unsigned(row)] <= threshold else 0.0
            left[unsigned(growth.y[unsigned(row)])] += goes_left
            n_left += goes_left
    n, gain = len(rows), 0.0
    if n_left == 0 or n_left == n:
        return 0.0
    for label in range(len(totals)):
        gain += (left[label] - totals[label] * n_left / n) ** 2
    return gain * n / (n_left * (n - n_left)) + 1e-9  # A split that gains nothing may still open the way to one.


# A forest that takes each label at once: the leaf that gets it wrong is split, and the trees are regrown in turn.

RENEWED_EVERY = 3  # All the trees are regrown by the time that one label in this many is new.
TALLIES = np.dtype([("labels", np.int64), ("turn", np.int64), ("owed", np.float64)])


class OnlineForest(NamedTuple):
    """When the store is full, the commonest class loses its oldest row, so that a rare one keeps all of its own."""

    growth: Growth  # Its `columns` and `y` are the store.
    trees: Array
    used: Array  # Each tree's nodes.
    leaves: Array  # (trees, stored rows)
    arrivals: Array  # Each stored row's place among all labels.
    stored: Array  # By class.
    tallies: Array  # All labels so far, the next tree to regrow, and how many trees are due.


def new_online_forest(
    trees: int, room: int, n_classes: int, odds: Array, candidates: int, random: Array
) -> OnlineForest:
    growth = new_growth(
        np.zeros((len(odds), room)), np.zeros(room, np.int64), n_classes, np.cumsum(odds), candidates, random
    )
    nodes = np.zeros((trees, 2 * room), NODE)
    nodes["feature"][:, 0] = LEAF
    by_row = np.zeros((trees, room), np.int32), np.zeros(room, np.int64)
    tallies = np.zeros(n_classes, np.int64), np.zeros(1, TALLIES)
    return OnlineForest(growth, nodes, np.ones(trees, np.int64), *by_row, *tallies)


@compiled
def run_online(forest: OnlineForest, X: Array, y: Array, bounds: Array, votes: Array) -> None:
    """Each step's rows are voted on, if `votes` has rows, and then its labels are taken."""
    tallies, room = forest.tallies[0], len(forest.arrivals)
    for step in range(len(bounds) - 1):
        before = tallies.labels
        for row in range(bounds[step], min(bounds[step + 1], len(votes))):
            if before:
                add_votes(forest.trees, X[row], votes[row])
        for row in range(bounds[step], bounds[step + 1]):
            if y[row] != UNLABELLED:
                slot = _store(forest, X[row], y[row])
                tallies.owed += RENEWED_EVERY * len(forest.trees) / min(tallies.labels, room)
                if tallies.owed < len(forest.trees):  # Or else every tree is about to be regrown.
                    _insert(forest, X[row], slot)
        tallies.owed = min(tallies.owed, len(forest.trees))
        while tallies.owed >= 1:
            _regrow(forest, tallies.turn)
            tallies.turn, tallies.owed = (tallies.turn + 1) % len(forest.trees), tallies.owed - 1


@kernel
def _store(forest: OnlineForest, x: Array, label: int) -> int:
    """Returns its place. Any columns beyond the forest's own are left out."""
    slot, y, arrivals = forest.tallies[0].labels, forest.growth.y, forest.arrivals
    if slot >= len(y):
        commonest, oldest = label, slot
        for other in range(len(forest.stored)):
            commonest = other if forest.stored[other] > forest.stored[commonest] else commonest
        for row in range(len(y)):
            if y[row] == commonest and arrivals[row] < oldest:
                slot, oldest = row, arrivals[row]
        forest.stored[commonest] -= 1
    for feature in range(len(forest.growth.columns)):
        forest.growth.columns[feature, slot] = x[feature]
    y[slot], arrivals[slot] = label, forest.tallies[0].labels
    forest.stored[label] += 1
    forest.tallies[0].labels += 1
    return int(slot)


@kernel
def _insert(forest: OnlineForest, x: Array, slot: int) -> None:
    growth = forest.growth
    for index in range(len(forest.trees)):
        tree, leaves = forest.trees[index], forest.leaves[index]
        leaves[slot] = leaf = _leaf(tree, x)
        if tree[leaf].next == growth.y[slot]:
            continue
        n = 0
        for row in range(min(forest.tallies[0].labels, len(leaves))):
            if leaves[row] == leaf:
                growth.rows[n], n = row, n + 1
        if forest.used[index] + 2 * n <= len(tree):
            forest.used[index] = _grow(growth, n, tree, leaf, forest.used[index], leaves)
        else:
            _regrow(forest, index)


@kernel
def _regrow(forest: OnlineForest, index: int) -> None:
    n = min(forest.tallies[0].labels, len(forest.arrivals))
    for row in range(n):
        forest.growth.rows[row] = row
    forest.used[index] = _grow(forest.growth, n, forest.trees[index], np.int64(0), np.int64(1), forest.leaves[index])
