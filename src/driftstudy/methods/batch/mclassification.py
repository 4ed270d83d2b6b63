"""MClassification (Souza, Silva, Batista and Gama 2015), following its authors' program."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.methods.batch.base import BatchLearner
from driftstudy.methods.learner import positive
from driftstudy.methods.numerics.distances import closeness, nearest_label
from driftstudy.methods.numerics.probabilities import Answer

CROWDED = 20  # A class with more micro-clusters than this merges two before it gains one.


class MicroClusters(NamedTuple):
    """The first `size[0]` entries are in use. Means and squared deviations stand for the paper's LS and SS."""

    size: Array
    counts: Array
    centroids: Array
    squares: Array
    labels: Array


class MClassification(BatchLearner):
    """Predicts by the nearest micro-cluster, which then absorbs the row if it stays small enough.

    A true label relabels the micro-cluster nearest to its row.

    Args:
        radius: r, the largest standard deviation of any feature within a micro-cluster.
    """

    def __init__(self, n_classes: int, n_features: int, radius: float = 0.1) -> None:
        super().__init__(n_classes, n_features, batch=1)
        self._radius = positive("radius", radius)

    def _start(self, X: Array, y: Array) -> None:
        spare = (CROWDED + 1) * self.n_classes  # No class grows beyond its start, or beyond CROWDED + 1.
        centroids = np.pad(X, ((0, spare), (0, 0)))
        counts, squares = np.ones(len(centroids)), np.zeros_like(centroids)
        self._clusters = MicroClusters(np.array([len(X)]), counts, centroids, squares, np.pad(y, (0, spare)))

    def _classify(self, X: Array) -> Answer:
        clusters = self._clusters
        return nearest_label(X, clusters.centroids[: clusters.size[0]], clusters.labels, self.n_classes)

    def _label_batch(self, X: Array) -> Answer:
        return Answer(*_follow(self._clusters, X, self._radius, self.n_classes))

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        if known.any():
            _correct(self._clusters, X[known], labels[known], np.empty(self.n_classes))


@compiled
def _follow(clusters: MicroClusters, X: Array, radius: float, n_classes: int) -> tuple[Array, Array]:
    predictions, support = np.empty(len(X), dtype=np.int64), np.empty((len(X), n_classes))
    for row, x in enumerate(X):
        index = _nearest_cluster(clusters, x, support[row])
        label = predictions[row] = clusters.labels[index]
        if not _absorb(clusters, index, x, radius):
            _make_room(clusters, label, x, CROWDED)
            index = clusters.size[0]
            clusters.size[0] += 1
            clusters.counts[index], clusters.labels[index] = 1.0, label
            for k in range(len(x)):
                clusters.centroids[index, k], clusters.squares[index, k] = x[k], 0.0
    return predictions, support


@compiled
def _correct(clusters: MicroClusters, X: Array, y: Array, scratch: Array) -> None:
    for row, x in enumerate(X):
        index = _nearest_cluster(clusters, x, scratch)
        if clusters.labels[index] != y[row]:
            clusters.labels[index] = y[row]
            _make_room(clusters, y[row], x, CROWDED + 1)


@kernel
def _absorb(clusters: MicroClusters, index: int, x: Array, radius: float) -> bool:
    n, centroid, squares = clusters.counts[index], clusters.centroids[index], clusters.squares[index]
    for k in range(len(x)):
        if squares[k] + n / (n + 1) * (x[k] - centroid[k]) ** 2 > (n + 1) * radius**2:
            return False
    for k in range(len(x)):
        squares[k] += n / (n + 1) * (x[k] - centroid[k]) ** 2
        centroid[k] += (x[k] - centroid[k]) / (n + 1)
    clusters.counts[index] += 1
    return True


@kernel
def _make_room(clusters: MicroClusters, label: int, x: Array, most: int) -> None:
    """If the class has more than `most` micro-clusters, merge the two that lie farthest from x."""
    members, first, second, farthest, next_farthest = 0, 0, 0, -1.0, -1.0
    for index in range(clusters.size[0]):
        if clusters.labels[index] == label:
            members += 1
            distance = _distance(clusters.centroids[index], x)
            if distance > farthest:
                first, second, farthest, next_farthest = index, first, distance, farthest
            elif distance > next_farthest:
                second, next_farthest = index, distance
    if members <= most:
        return
    a, b, last = clusters.counts[first], clusters.counts[second], clusters.size[0] - 1
    for k in range(len(x)):
        gap = clusters.centroids[second, k] - clusters.centroids[first, k]
        clusters.squares[first, k] += clusters.squares[second, k] + a * b / (a + b) * gap**2
        clusters.centroids[first, k] += b / (a + b) * gap
        clusters.centroids[second, k] = clusters.centroids[last, k]
        clusters.squares[second, k] = clusters.squares[last, k]
    clusters.counts[first] = a + b
    clusters.counts[second], clusters.labels[second] = clusters.counts[last], clusters.labels[last]
    clusters.size[0] = last


@kernel
def _nearest_cluster(clusters: MicroClusters, x: Array, support: Array) -> int:
    """Also sets each class's `support`, by its own nearest micro-cluster."""
    best, least = 0, np.inf
    support[:] = np.inf
    for index in range(clusters.size[0]):
        distance = _distance(clusters.centroids[index], x)
        if distance < support[clusters.labels[index]]:
            support[clusters.labels[index]] = distance
            if distance < least:
                best, least = index, distance
    for label in range(len(support)):
        support[label] = closeness(support[label])
    return best


@kernel
def _distance(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += (a[k] - b[k]) ** 2
    return total
