"""DP: the diversity pool (Chiu and Minku 2018), following its authors' implementation."""

import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, inlined, kernel
from driftstudy.methods.detectors import CHANGE, STABLE, WARNING, Detector, new_detector, observe
from driftstudy.methods.learner import Categories, one_of, whole
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import Grove, clear_tree
from driftstudy.methods.trees.tree import add_scaled, add_vote, classify, classify_with_support, train, winner

_COUNTS = np.dtype([(name, np.int64) for name in ("size", "active", "appended", "level", "voting")])
_Z_95 = 1.96  # Standard errors in a 95% interval.


class Pool(NamedTuple):
    """Places 0..size-1 are the pool, oldest first, and place `size` is the spare."""

    by_entropy: bool
    counts: Array
    trees: Array  # Per place.
    scores: Array  # Per place, but the spare's is always last.
    X: Array  # The buffer, a ring.
    y: Array
    right: Array  # (places, buffer): working space.
    ballot: Array
    detector: Detector


@inlined
def _predict(pool: Pool, grove: Grove, x: Array, support: Array) -> int:
    if not pool.counts[0].voting:
        return classify_with_support(grove, pool.trees[pool.counts[0].active], x, support)
    pool.ballot[:] = 0
    for place in range(len(pool.trees)):
        add_vote(grove, pool.trees[place], x, pool.scores[place], pool.ballot)
    add_scaled(support, 1.0, pool.ballot)
    return winner(pool.ballot)


@inlined
def _learn(pool: Pool, grove: Grove, x: Array, label: int) -> None:
    counts = pool.counts[0]
    if counts.voting:
        _voting_step(pool, grove, x, label)
        return
    level = observe(pool.detector, classify(grove, pool.trees[counts.active], x) != label)
    if level == WARNING:
        if counts.level == STABLE:
            clear_tree(grove, pool.trees[counts.size])
            counts.appended = 0
            pool.scores[:-1] = 0
        _train_spare(pool, grove, x, label)
    elif level == CHANGE and counts.size < len(pool.trees) - 1:
        counts.active = counts.size
        counts.size += 1
    elif level == CHANGE:
        pool.scores[:-1] = 0
        for place in range(len(pool.trees)):
            pool.scores[place] += _test_on_buffer(pool, grove, place)
        _voting_step(pool, grove, x, label)
        clear_tree(grove, pool.trees[counts.size])
    counts.level = level
    train(grove, pool.trees[counts.active], x, label, 1.0)


@kernel
def _train_spare(pool: Pool, grove: Grove, x: Array, label: int) -> None:
    counts = pool.counts[0]
    place = counts.appended % len(pool.y)
    for k in range(len(x)):
        pool.X[place, k] = x[k]
    pool.y[place] = label
    counts.appended += 1
    train(grove, pool.trees[counts.size], x, label, 1.0)


@kernel
def _voting_step(pool: Pool, grove: Grove, x: Array, label: int) -> None:
    counts = pool.counts[0]
    counts.voting = counts.appended < len(pool.y)
    if counts.voting:
        for place in range(len(pool.trees)):
            pool.scores[place] += classify(grove, pool.trees[place], x) == label
        _train_spare(pool, grove, x, label)
    else:
        _recall_or_admit(pool, grove)
        clear_tree(grove, pool.trees[counts.size])


@kernel
def _recall_or_admit(pool: Pool, grove: Grove) -> None:
    counts, rows = pool.counts[0], len(pool.y)
    best, accuracy = 0, 0.0
    for place in range(counts.size):
        own = _test_on_buffer(pool, grove, place) / rows
        if place != counts.active and own > accuracy:
            best, accuracy = place, own
    margin = _Z_95 * math.sqrt(accuracy * (1 - accuracy) / rows)
    if abs(_test_on_buffer(pool, grove, counts.size) / rows - accuracy) <= margin:
        counts.active = best
        return
    evicted, most = 0, math.nan
    for place in range(counts.size):
        diversity = _entropy(pool, place) if pool.by_entropy else -_q_statistic(pool, place)
        if place == 0 or diversity > most:  # NaN neither displaces nor is displaced.
            evicted, most = place, diversity
    for place in range(evicted, counts.size):
        pool.trees[place], pool.trees[place + 1] = pool.trees[place + 1], pool.trees[place]
    counts.active = counts.size - 1


@kernel
def _test_on_buffer(pool: Pool, grove: Grove, place: int) -> int:
    hits = 0
    for row in range(min(pool.counts[0].appended, len(pool.y))):
        pool.right[place, row] = classify(grove, pool.trees[place], pool.X[row]) == pool.y[row]
        hits += pool.right[place, row]
    return hits


@kernel
def _entropy(pool: Pool, without: int) -> float:
    size, total = pool.counts[0].size, 0
    for row in range(len(pool.y)):
        right = 0
        for place in range(size):
            right += place != without and pool.right[place, row]
        total += min(right, size - 1 - right)
    return total / len(pool.y)


@kernel
def _q_statistic(pool: Pool, without: int) -> float:
    """Yule's Q, summed over adjacent pairs only, as its authors' program does."""
    total = 0.0
    for pair in range(pool.counts[0].size - 2):
        first = pair if pair < without else pair + 1
        second = pair + 1 if pair + 1 < without else pair + 2
        a, b = pool.right[first], pool.right[second]
        both = only_a = only_b = 0.0
        for row in range(len(a)):
            both += a[row] and b[row]
            only_a += a[row] and not b[row]
            only_b += b[row] and not a[row]
        agree, differ = both * (len(a) - both - only_a - only_b), only_a * only_b
        total += (agree - differ) / (agree + differ)
    return total


@compiled_kernel
def _run(pool: Pool, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, pool, grove, rows, start)


class DP(TreeLearner):
    """Starts a new tree at each drift and keeps a diverse pool of old ones, which it recalls once the pool is full.

    Args:
        trees: The size of the pool.
        buffer: b, the labelled rows on which trees are compared.
        diversity: "q" or "entropy", the measure that decides which tree to evict.
        detector: "ddm", "eddm" or "adwin".
        nominal: Treat each one-hot coded category as one nominal feature.
    """

    _run = _run

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        categories: Categories = (),
        trees: int = 10,
        buffer: int = 400,
        diversity: str = "q",
        detector: str = "ddm",
        nominal: bool = True,
    ) -> None:
        places, buffer = whole("trees", trees, most=1000) + 1, whole("buffer", buffer, most=100_000)
        super().__init__(n_classes, n_features, places, categories, nominal)
        counts = np.zeros(1, _COUNTS)
        counts["size"] = 1
        self._model = Pool(
            by_entropy=one_of("diversity", diversity, "q", "entropy") == "entropy",
            counts=counts,
            trees=np.arange(places),
            scores=np.zeros(places),
            X=np.zeros((buffer, self._width)),
            y=np.zeros(buffer, dtype=np.int64),
            right=np.zeros((places, buffer), dtype=bool),
            ballot=np.zeros(n_classes),
            detector=new_detector(detector),
        )
