"""Fits a method that works in batches to steps of any size, and to labels that arrive at any time."""

from collections.abc import Mapping

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.methods.learner import CheckedInput, one_of, whole
from driftstudy.methods.numerics.distances import deviations
from driftstudy.methods.numerics.probabilities import Answer

MOST_KEPT = 5000  # Labelled rows held while waiting to start, or for the next batch.
RESTART_EVERY = 5  # While it waits, it starts afresh whenever one in so many of its labels is new.


class BatchLearner(CheckedInput):
    """A step of at least `batch` rows is a batch. Smaller steps are buffered, and predicted from the last fit.

    The method starts from labelled rows alone, and is restarted as they come until `batch` rows and two classes have
    been seen. From then on true labels override its own. A subclass supplies the four methods that raise here.
    """

    _remembers_first_labels = True  # Whether its own labels for the rows that it started from are the true ones.
    _answered: tuple[Array, Answer] | None = None  # The rows just predicted. Labelling a batch cannot be repeated.
    _standardise = False
    _units: Array | float = 1.0  # The subclass sees each feature divided by this.

    def __init__(self, n_classes: int, n_features: int, batch: int, standardise: bool = False) -> None:
        super().__init__(n_classes, n_features)
        self._standardise = one_of("standardise", standardise, False, True)
        self._batch, self._seen, self._tracking = whole("batch", batch), 0, False
        self._buffer_X, self._buffer_y = self._loose_X, self._loose_y = np.empty((0, n_features)), np.empty(0, np.int64)
        self._last_step = self._buffer_X, self._buffer_y
        self._unfitted_labels = 0
        self._proposal: tuple[Array, Array] | None = None

    def _start(self, X: Array, y: Array) -> None:
        """Fit afresh to labelled rows."""
        raise NotImplementedError

    def _label_batch(self, X: Array) -> Answer:
        """Label a new batch, using all of it."""
        raise NotImplementedError

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        """Move on from the batch just labelled, which late rows may follow. `known` marks the true labels."""
        raise NotImplementedError

    def _classify(self, X: Array) -> Answer:
        """Label rows by the last fit, and change nothing."""
        raise NotImplementedError

    def predict(self, X: Array) -> Array:
        X = self._rows(X)
        self._answered = X.copy(), self._answer(X)
        return self._answered[1].labels.copy()

    def predict_proba(self, X: Array) -> Array:
        """For the rows just predicted, what `predict` found; for any others, what the last fit says."""
        X = self._rows(X)
        if self._answered and np.array_equal(self._answered[0], X):
            return self._answered[1].probabilities()
        return self._answer_from_last_fit(X).probabilities()

    def learn(self, X: Array, y: Array) -> None:
        X, y, self._answered = self._rows(X), self._labels(y, len(X)), None
        self._begin_tracking_if_ready(len(X))
        self._seen, self._last_step = self._seen + len(X), (X.copy(), y.copy())
        if not self._tracking:
            self._keep_loose(X[y != UNLABELLED], y[y != UNLABELLED])
            return
        self._buffer_X, self._buffer_y = np.concatenate([self._buffer_X, X]), np.concatenate([self._buffer_y, y])
        if len(self._buffer_y) >= self._batch:
            self._close_batch()

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        """A row still in the buffer is labelled there; an older one joins the next batch."""
        X, y, self._answered = self._rows(X), self._labels(y, len(X)), None
        places = np.asarray(rows, dtype=np.int64) - (self._seen - len(self._buffer_y))
        buffered = (places >= 0) & (places < len(self._buffer_y))
        self._buffer_y[places[buffered]] = y[buffered]
        loose = ~buffered & (y != UNLABELLED)
        self._keep_loose(X[loose], y[loose])

    def run_steps(
        self,
        X: Array,
        y: Array,
        bounds: Array,
        probabilities: Array | None = None,
        late: Mapping[int, tuple[Array, Array, Array]] | None = None,
    ) -> Array:
        """Steps that only add to the buffer are all answered by the last fit, so they are taken as one."""
        X, y, bounds = self._rows(X), self._labels(y, len(X)), np.asarray(bounds)
        self._step_ends(bounds, len(X))
        predictions, beliefs = np.empty(len(X), dtype=np.int64), self._probabilities(probabilities, len(X))
        first = 0
        while first < len(bounds) - 1:
            last = first + 1
            if self._tracking:
                full_at = bounds[first] + self._batch - len(self._buffer_y)
                last = max(last, int(bounds.searchsorted(full_at)) - 1)
            rows = slice(bounds[first], bounds[last])
            predictions[rows] = self.predict(X[rows])
            if probabilities is not None:
                beliefs[rows] = self.predict_proba(X[rows])
            self.learn(X[rows], y[rows])
            for step in range(first, last):
                if late and step in late:
                    self.reveal(*late[step])
            first = last
        return predictions

    def fitted_labels(self) -> Array:
        X, y = self._last_step
        return np.where((y != UNLABELLED) & self._remembers_first_labels, y, self._answer_from_last_fit(X).labels)

    def _answer(self, X: Array) -> Answer:
        if len(X):
            self._begin_tracking_if_ready(len(X))
        if not (len(X) and self._tracking) or len(self._buffer_y) + len(X) < self._batch:
            return self._answer_from_last_fit(X)
        rows = np.concatenate([self._buffer_X, X])
        labels, support = self._label_batch(rows / self._units)
        self._proposal = rows, labels
        return Answer(labels[-len(X) :], support[-len(X) :])

    def _answer_from_last_fit(self, X: Array) -> Answer:
        if len(X) and (self._tracking or len(self._loose_y)):
            return self._classify(X / self._units)
        return Answer(np.zeros(len(X), dtype=np.int64), np.zeros((len(X), self.n_classes)))

    def _begin_tracking_if_ready(self, arriving: int) -> None:
        if not self._tracking and self._seen + arriving >= self._batch and len(set(self._loose_y.tolist())) > 1:
            if self._unfitted_labels:
                self._restart()
            self._tracking, self._loose_X, self._loose_y = True, self._loose_X[:0], self._loose_y[:0]

    def _keep_loose(self, X: Array, y: Array) -> None:
        kept = max(MOST_KEPT, len(y))
        self._loose_X = np.concatenate([self._loose_X, X])[-kept:]
        self._loose_y = np.concatenate([self._loose_y, y])[-kept:]
        self._unfitted_labels += len(y)
        if not self._tracking and self._unfitted_labels > len(self._loose_y) / RESTART_EVERY:
            self._restart()

    def _restart(self) -> None:
        if self._standardise:
            self._units = deviations(self._loose_X, flat=1.0, axis=0)
        self._start(self._loose_X / self._units, self._loose_y)
        self._unfitted_labels = 0

    def _close_batch(self) -> None:
        X, y = self._buffer_X, self._buffer_y
        if self._proposal and np.array_equal(self._proposal[0], X):
            own = self._proposal[1]
        else:
            own = self._label_batch(X / self._units).labels
        labels = np.concatenate([np.where(y == UNLABELLED, own, y), self._loose_y])
        known = np.concatenate([y, self._loose_y]) != UNLABELLED
        self._advance(np.concatenate([X, self._loose_X]) / self._units, labels, known)
        self._buffer_X, self._buffer_y = self._loose_X, self._loose_y = X[:0], y[:0]
        self._proposal = None


def votes_by_cluster(clusters: Array, labels: Array, n_clusters: int, n_classes: int) -> Array:
    """For each cluster, how many of its rows have each label."""
    return np.bincount(clusters * n_classes + labels, minlength=n_clusters * n_classes).reshape(n_clusters, n_classes)
