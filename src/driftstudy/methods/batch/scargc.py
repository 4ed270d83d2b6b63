"""SCARGC (Souza, Silva, Gama and Batista 2015), following its authors' program."""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.methods.batch.base import BatchLearner, votes_by_cluster
from driftstudy.methods.learner import whole
from driftstudy.methods.numerics.distances import kmeans, kmeans_from, nearest, nearest_label
from driftstudy.methods.numerics.probabilities import Answer
from driftstudy.methods.numerics.random_state import new_random_state


class Scargc(BatchLearner):
    """Predicts by the nearest labelled row, and renews those rows by clustering each full pool.

    Args:
        k: The number of clusters; by default, of classes.
        pool: The rows gathered between clusterings. A longer step is cut into equal pools of at least this size.
        standardise: Measure each feature in standard deviations of the labelled rows that it starts from.
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        k: int | None = None,
        pool: int = 300,
        standardise: bool = False,
    ) -> None:
        super().__init__(n_classes, n_features, whole("pool", pool), standardise)
        self._k, self._random = n_classes if k is None else whole("k", k), new_random_state(seed)

    def _start(self, X: Array, y: Array) -> None:
        self._X, self._y = X, y
        classes = np.unique(y)
        if self._k == len(classes):
            self._centroids, self._centroid_labels = np.array([np.median(X[y == c], axis=0) for c in classes]), classes
        else:
            self._centroids = kmeans(X, self._k, 1, self._random)[0]
            self._centroid_labels = y[nearest(self._centroids, X)]
        self._clusters = len(self._centroids)

    def _classify(self, X: Array) -> Answer:
        return nearest_label(X, self._X, self._y, self.n_classes)

    def _label_batch(self, X: Array) -> Answer:
        *earlier, last = np.array_split(X, max(len(X) // self._batch, 1))
        answers = []
        for pool in earlier:
            answers.append(self._classify(pool))
            self._renew(pool, answers[-1].labels, np.zeros(len(pool), dtype=bool))
        self._last_pool = slice(len(X) - len(last), len(X))
        return Answer(*map(np.concatenate, zip(*answers, self._classify(last), strict=True)))

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        pooled = known.copy()
        pooled[self._last_pool] = True
        self._renew(X[pooled], labels[pooled], known[pooled])

    def _renew(self, pool: Array, predicted: Array, known: Array) -> None:
        starts = self._centroids[-self._clusters :]
        if len(starts) < self._k:  # It began with fewer labelled rows than clusters.
            starts = kmeans(pool, self._k, 1, self._random)[0]
        centroids, clusters = kmeans_from(pool, starts)
        previous = nearest(centroids, self._centroids)
        votes = votes_by_cluster(clusters[known], predicted[known], len(centroids), self.n_classes)
        labels = np.where(votes.any(axis=1), votes.argmax(axis=1), self._centroid_labels[previous])
        midpoints = (centroids + self._centroids[previous]) / 2
        points, point_labels = np.concatenate([centroids, midpoints]), np.tile(labels, 2)
        relabelled = np.where(known, predicted, point_labels[nearest(pool, points)])
        self._clusters = len(centroids)
        if known.any() or (relabelled != predicted).any() or len(self._y) < len(pool):
            self._X, self._y, self._centroids, self._centroid_labels = pool, relabelled, points, point_labels
        else:
            self._centroids, self._centroid_labels = midpoints, labels
