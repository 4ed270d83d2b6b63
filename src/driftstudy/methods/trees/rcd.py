"""RCD: recurring concept drifts (Gonçalves and Barros 2013), as MOA has it."""

import copy
import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, inlined, kernel
from driftstudy.methods.detectors import CHANGE, STABLE, WARNING, Detector, new_detector, observe
from driftstudy.methods.learner import Categories, number, one_of, whole
from driftstudy.methods.numerics.vector_math import smaller
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import NONE, Grove, clear_tree
from driftstudy.methods.trees.tree import classify, classify_with_support, train

_COUNTS = np.dtype([(name, np.int64) for name in ("stored", "active", "current", "level", "predictions", "recalls")])


class Buffers(NamedTuple):
    rows: Array  # (buffers, features, size), each a ring.
    appended: Array
    nearest: Array  # (5, size): working space for the test.


class Library(NamedTuple):
    """Tree i goes with buffer i. They form a ring whose next entry is the spare. The last buffer is prediction's."""

    significance: float
    test_period: int
    counts: Array
    detector: Detector
    buffers: Buffers


@inlined
def _predict(library: Library, grove: Grove, x: Array, support: Array) -> int:
    counts, recent = library.counts[0], len(grove.roots)
    _append(library.buffers, recent, x)
    counts.predictions += 1
    if counts.predictions % (library.test_period + 1) == 0:
        match = _search(library, recent)
        if match != NONE:
            counts.active = match
    return classify_with_support(grove, counts.active, x, support)


@inlined
def _learn(library: Library, grove: Grove, x: Array, label: int) -> None:
    counts = library.counts[0]
    spare = counts.stored % len(grove.roots)
    level = observe(library.detector, classify(grove, counts.active, x) != label)
    if level == STABLE:
        _append(library.buffers, counts.current, x)
    elif level == WARNING:
        if counts.level != WARNING:
            clear_tree(grove, spare)
            library.buffers.appended[spare] = 0
        train(grove, spare, x, label, 1.0)
        _append(library.buffers, spare, x)
    elif level == CHANGE and counts.level == WARNING:
        match = _search(library, spare)
        if match == NONE:
            match = spare
            counts.stored += 1
        counts.active = counts.current = match
    counts.level = level
    train(grove, counts.active, x, label, 1.0)


@kernel
def _append(buffers: Buffers, buffer: int, x: Array) -> None:
    place = buffers.appended[buffer] % buffers.rows.shape[2]
    for k in range(len(x)):
        buffers.rows[buffer, k, place] = x[k]
    buffers.appended[buffer] += 1


@kernel
def _search(library: Library, sample: int) -> int:
    """The oldest stored tree, the active one aside, whose buffer *differs* from the sample: MOA inverts the test."""
    counts, buffers = library.counts[0], library.buffers
    ring, measured = len(buffers.appended) - 1, False
    for age in range(max(counts.stored - ring + 1, 0), counts.stored):
        stored = age % ring
        if stored != counts.active:
            if not measured:
                _nearest_between(buffers, sample, sample, buffers.nearest[0], buffers.nearest[0])
                measured = True
            if _p_value(buffers, sample, stored) < library.significance:
                counts.recalls += 1
                return int(stored)
    return NONE


@kernel
def _p_value(buffers: Buffers, sample: int, stored: int) -> float:
    """The nearest-neighbour two-sample test, given the sample's own nearest distances in `nearest[0]`."""
    size, nearest = buffers.rows.shape[2], buffers.nearest
    n1, n2 = min(buffers.appended[sample], size), min(buffers.appended[stored], size)
    n = n1 + n2
    if n1 == 0 or n2 == 0 or n < 3:
        return math.nan
    _nearest_between(buffers, stored, stored, nearest[1], nearest[1])
    _nearest_between(buffers, sample, stored, nearest[2], nearest[3])
    same_set = 0  # The sample is pooled first, so it wins ties.
    for i in range(n1):
        same_set += nearest[0, i] <= nearest[2, i]
    for i in range(n2):
        same_set += nearest[1, i] < nearest[3, i]
    A, B = (n1 - 1) * (n1 - 2) / ((n - 1) * (n - 2)), (n2 - 1) * (n2 - 2) / ((n - 1) * (n - 2))
    variance = (n1 - 1) * (n2 - 1) / (n - 1) ** 2 + 4 * A * B
    return 0.5 * math.erfc(math.sqrt(n) * (same_set / n - A - B) / math.sqrt(2 * variance))


@kernel
def _nearest_between(buffers: Buffers, a: int, b: int, from_a: Array, from_b: Array) -> None:
    """Each row's squared distance to the nearest other row of the opposite buffer, which may be the same buffer."""
    size, distances = buffers.rows.shape[2], buffers.nearest[4]
    from_a[:] = from_b[:] = math.inf
    for i in range(min(buffers.appended[a], size)):
        others = i if a == b else min(buffers.appended[b], size)
        distances[:others] = 0
        for k in range(buffers.rows.shape[1]):
            own, column = buffers.rows[a, k, i], buffers.rows[b, k]
            for j in range(others):
                difference = column[j] - own
                distances[j] += difference * difference
        least = from_a[i]
        for j in range(others):
            least, from_b[j] = smaller(distances[j], least), smaller(distances[j], from_b[j])
        from_a[i] = least


@compiled_kernel
def _run(library: Library, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, library, grove, rows, start)


class RCD(TreeLearner):
    """Stores a tree and a sample of rows for each concept, and recalls one by a test on the rows.

    Args:
        trees: The most stored trees.
        significance: s, the test's level.
        test_period: t; stored trees are also tested after every t + 1 predictions.
        neighbours: k, which the OSNN paper fixes at 1, the only value supported.
        buffer: b, the rows kept with each tree.
        detector: "ddm", "eddm" or "adwin". ADWIN never warns, which reduces RCD to HTNB.
        nominal: Treat each one-hot coded category as one nominal feature.
    """

    _run = _run
    _answered: tuple[Array, Array] | None = None  # The rows just predicted, and their probabilities.

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        categories: Categories = (),
        trees: int = 15,
        significance: float = 0.01,
        test_period: int = 800,
        neighbours: int = 1,
        buffer: int = 800,
        detector: str = "ddm",
        nominal: bool = True,
    ) -> None:
        trees, buffer = whole("trees", trees, most=1000), whole("buffer", buffer, most=100_000)
        one_of("neighbours", neighbours, 1)
        super().__init__(n_classes, n_features, trees + 1, categories, nominal)
        counts = np.zeros(1, _COUNTS)
        counts["stored"] = 1
        buffers = Buffers(
            rows=np.zeros((trees + 2, self._width, buffer), dtype=np.float32),
            appended=np.zeros(trees + 2, dtype=np.int64),
            nearest=np.zeros((5, buffer), dtype=np.float32),
        )
        level, period = number("significance", significance, most=1), whole("test_period", test_period)
        self._model = Library(level, period, counts, new_detector(detector), buffers)

    def predict(self, X: Array) -> Array:
        """Predicting may recall another tree midway, so the probabilities are kept: they could not be had again."""
        probabilities = np.empty((len(X), self.n_classes))
        predictions = self._predict_step(X, probabilities)
        self._answered = np.array(X), probabilities
        return predictions

    def predict_proba(self, X: Array) -> Array:
        if self._answered and np.array_equal(self._answered[0], X):
            return self._answered[1].copy()
        twin = copy.copy(self)
        twin._model = copy.deepcopy(self._model)
        return TreeLearner.predict_proba(twin, X)

    def learn(self, X: Array, y: Array) -> None:
        self._answered = None
        super().learn(X, y)

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        self._answered = None
        return super().run_steps(X, y, bounds, probabilities)
