"""Gradient boosting of shallow trees for two classes (Friedman 2001), by Newton steps on binned features.

scikit-learn's takes a millisecond to answer one row, which is too slow for an opinion on every row of a stream."""

import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, hot_kernel, kernel

ROUNDS, DEPTH, BINS = 50, 4, 32
RATE, RIDGE, LIGHTEST_LEAF = 0.12, 5.0, 0.5  # The last two are in sums of p (1 - p).
# A tree is complete: node i has the children 2 i and 2 i + 1, from the root at 1. An infinite cut splits nothing.
NODE = np.dtype([("feature", np.int64), ("bin", np.int64), ("cut", np.float64), ("value", np.float64)])


class _Fit(NamedTuple):
    bins: Array  # (rows, features): how many of the feature's cuts lie below the value.
    cuts: Array
    y: Array
    log_odds: Array
    nodes: Array  # Where each row is in the tree being grown.
    slopes: Array  # (rows, 2): y - p, and p (1 - p).
    sums: Array  # Of the slopes, by node of one level, feature and bin.


def fit_boosted(X: Array, y: Array) -> Array:
    """The trees, as (rounds, nodes). Their leaves add up to the log odds of class 1."""
    n, d = X.shape
    cuts = np.ascontiguousarray(np.sort(X.T)[:, np.arange(1, BINS) * n // BINS])
    bins = np.array([own.searchsorted(column) for own, column in zip(cuts, X.T, strict=True)], dtype=np.uint8)
    trees, start = np.zeros((ROUNDS, 2 ** (DEPTH + 1)), NODE), math.log((y.sum() + 1) / (n - y.sum() + 1))
    scratch = np.empty(n, np.int64), np.empty((n, 2)), np.empty((2 ** (DEPTH - 1), d, BINS, 2))
    _boost(trees, _Fit(np.ascontiguousarray(bins.T), cuts, y, np.full(n, start), *scratch))
    trees["value"][0] += start
    return trees


@compiled
def boosted_probabilities(trees: Array, X: Array, probabilities: Array) -> None:
    for row in range(len(X)):
        log_odds = 0.0
        for tree in trees:
            node = 1
            for _ in range(DEPTH):
                node = _child(node, X[row, tree[node].feature] > tree[node].cut)
            log_odds += tree[node].value
        probabilities[row, 0], probabilities[row, 1] = _logistic(-log_odds), _logistic(log_odds)


@compiled
def _boost(trees: Array, fit: _Fit) -> None:
    for tree in trees:
        for row in range(len(fit.y)):
            p = _logistic(fit.log_odds[row])
            fit.slopes[row, 0], fit.slopes[row, 1], fit.nodes[row] = fit.y[row] - p, p * (1 - p), 1
        for level in range(DEPTH):
            _grow_level(tree, 2**level, fit)
        for row in range(len(fit.y)):
            fit.log_odds[row] += tree[fit.nodes[row]].value


@kernel
def _grow_level(tree: Array, first: int, fit: _Fit) -> None:
    fit.sums[:first] = 0
    for row in range(len(fit.y)):
        sums, g, h = fit.sums[fit.nodes[row] - first], fit.slopes[row, 0], fit.slopes[row, 1]
        for feature in range(fit.bins.shape[1]):
            sums[feature, fit.bins[row, feature], 0] += g
            sums[feature, fit.bins[row, feature], 1] += h
    for node in range(first, 2 * first):
        _split(tree, node, fit.sums[node - first], fit.cuts)
    for row in range(len(fit.y)):
        split = tree[fit.nodes[row]]
        fit.nodes[row] = _child(fit.nodes[row], fit.bins[row, split.feature] > split.bin)


@kernel
def _split(tree: Array, node: int, sums: Array, cuts: Array) -> None:
    """Maximises the sum over both sides of g² / (h + RIDGE)."""
    g = h = 0.0
    for b in range(BINS):
        g, h = g + sums[0, b, 0], h + sums[0, b, 1]
    best, left, right = g * g / (h + RIDGE), 2 * node, 2 * node + 1
    tree[node].bin, tree[node].cut, tree[left].value = BINS, np.inf, RATE * g / (h + RIDGE)
    if h < 2 * LIGHTEST_LEAF:
        return
    for feature in range(len(sums)):
        g_left = h_left = 0.0
        for b in range(BINS - 1):
            if sums[feature, b, 1] == 0:
                continue
            g_left, h_left = g_left + sums[feature, b, 0], h_left + sums[feature, b, 1]
            step_left, step_right = g_left / (h_left + RIDGE), (g - g_left) / (h - h_left + RIDGE)
            gain = g_left * step_left + (g - g_left) * step_right
            if gain > best and min(h_left, h - h_left) >= LIGHTEST_LEAF:
                best, tree[node].feature, tree[node].bin, tree[node].cut = gain, feature, b, cuts[feature, b]
                tree[left].value, tree[right].value = RATE * step_left, RATE * step_right


@hot_kernel
def _child(node: int, right: bool) -> int:
    return 2 * node + 1 if right else 2 * node


@kernel
def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
