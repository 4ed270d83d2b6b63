"""APT (Krempl 2011). It follows only the summary in the LEVEL_IW paper, not Krempl's own text or program."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from driftstudy.base.arrays import Array
from driftstudy.base.errors import Declined
from driftstudy.methods.batch.base import BatchLearner
from driftstudy.methods.learner import whole
from driftstudy.methods.numerics.distances import nearest_label
from driftstudy.methods.numerics.probabilities import Answer


class APT(BatchLearner):
    """Matches each batch one-to-one with the last, shifted by each class's drift; rows inherit their partner's label.

    This follows only a summary of the method. In a batch larger than the last, rows without a partner take the label
    of the nearest shifted row.

    Args:
        rounds: How often matching and drift estimation alternate.
        largest_batch: Larger batches are declined, as matching takes cubic time.
        batch: Smaller steps are buffered to this many rows.
    """

    def __init__(
        self, n_classes: int, n_features: int, rounds: int = 3, largest_batch: int = 1000, batch: int = 100
    ) -> None:
        super().__init__(n_classes, n_features, batch)
        self._rounds, self._largest = whole("rounds", rounds), whole("largest_batch", largest_batch)

    def _start(self, X: Array, y: Array) -> None:
        self._X, self._y, self._drift = X, y, np.zeros((self.n_classes, self.n_features))

    def _classify(self, X: Array) -> Answer:
        return nearest_label(X, self._X, self._y, self.n_classes)

    def _label_batch(self, X: Array) -> Answer:
        if len(X) > self._largest:
            raise Declined(f"matching takes cubic time, so batches above {self._largest:,} rows are not attempted")
        for _ in range(self._rounds):
            shifted = self._X + self._drift[self._y]
            costs = cdist(shifted, X, "sqeuclidean")
            old, new = linear_sum_assignment(costs)
            for label in np.unique(self._y[old]):
                pairs = self._y[old] == label
                self._drift[label] = (X[new[pairs]] - self._X[old[pairs]]).mean(axis=0)
        labels = self._y[costs.argmin(axis=0)]
        labels[new] = self._y[old]
        return Answer(labels, nearest_label(X, shifted, self._y, self.n_classes).support)

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        self._X, self._y = X, labels
