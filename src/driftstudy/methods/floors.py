"""Floors: scores that a method must beat before its own means anything."""

from itertools import pairwise

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled
from driftstudy.methods.learner import Categories, CheckedInput, whole
from driftstudy.methods.numerics.probabilities import to_probabilities
from driftstudy.methods.trees.htnb import HTNB

_CLOCK_MEMORY = 0.98  # So a cycle is judged by the last fifty labels or so.


class _Constant(CheckedInput):
    """Predicts the class with the highest tally, where a label first multiplies all tallies by `memory`."""

    memory: float
    predicts_without_change = True

    def __init__(self, n_classes: int, n_features: int) -> None:
        super().__init__(n_classes, n_features)
        self._tally = np.zeros(n_classes)

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self._tally.argmax())

    def learn(self, X: Array, y: Array) -> None:
        self._advance(y, np.zeros(len(X), np.int64))

    def _advance(self, y: Array, step_ends: Array, probabilities: Array | None = None) -> Array:
        rows = len(step_ends)
        y, predictions = self._labels(y, rows), np.empty(rows, dtype=np.int64)
        _run(self._tally, self.memory, y, step_ends, predictions, self._probabilities(probabilities, rows))
        return predictions


class Majority(_Constant):
    """Predicts the commonest label revealed so far.

    Its probabilities are the shares of each class's count plus one.

    >>> floor = Majority(n_classes=2, n_features=1)
    >>> floor.learn(np.zeros((4, 1)), np.array([1, 1, UNLABELLED, 0]))
    >>> floor.predict_proba(np.zeros((1, 1))).tolist()
    [[0.4, 0.6]]
    """

    memory = 1.0

    def predict_proba(self, X: Array) -> Array:
        return np.tile((self._tally + 1) / (self._tally + 1).sum(), (len(X), 1))

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        return self._advance(y, self._step_ends(bounds, len(X)), probabilities)


class NoChange(_Constant):
    """Predicts the label revealed most recently. One label is no basis for probabilities, so it gives none."""

    memory = 0.0

    def run_steps(self, X: Array, y: Array, bounds: Array) -> Array:
        return self._advance(y, self._step_ends(bounds, len(X)))


class Clock(CheckedInput):
    """Reads no feature, and repeats the last label that came at the same place in a cycle of rows.

    It tries each length of cycle up to `longest`, and follows the one that has foretold the latest labels best. Where
    it does well, a stream's label follows the row number, and a score there says little about learning from features.

    >>> floor = Clock(n_classes=3, n_features=1)
    >>> floor.learn(np.zeros((9, 1)), np.array([0, 1, 2] * 3))
    >>> floor.predict(np.zeros((4, 1))).tolist()
    [0, 1, 2, 0]
    """

    def __init__(self, n_classes: int, n_features: int, longest: int = 30) -> None:
        super().__init__(n_classes, n_features)
        longest = whole("longest", longest, most=1000)
        self._last = np.full((longest, longest), UNLABELLED)  # By length of cycle, less one, and by place in it.
        self._hits = np.zeros(longest)
        self._seen = 0

    def predict(self, X: Array) -> Array:
        best = int(self._hits.argmax())
        return self._last[best, (self._seen + np.arange(len(X))) % (best + 1)].clip(0)

    def learn(self, X: Array, y: Array) -> None:
        self.reveal(X, y, self._seen + np.arange(len(X)))
        self._seen += len(X)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        y, cycles = self._labels(y, len(X)), np.arange(len(self._hits))
        for index in np.flatnonzero(y != UNLABELLED):
            places = cycles, rows[index] % (cycles + 1)
            self._hits = _CLOCK_MEMORY * self._hits + (self._last[places] == y[index])
            self._last[places] = y[index]

    def run_steps(self, X: Array, y: Array, bounds: Array) -> Array:
        """The steps up to each one that has a label are predicted together."""
        y, predictions = self._labels(y, len(X)), np.empty(len(X), dtype=np.int64)
        cuts = bounds[np.searchsorted(bounds, np.flatnonzero(y != UNLABELLED), side="right")]
        for start, stop in pairwise(sorted({0, *cuts.tolist(), len(X)})):
            predictions[start:stop] = self.predict(X[start:stop])
            self.learn(X[start:stop], y[start:stop])
        return predictions


class Frozen(CheckedInput):
    """A Hoeffding tree that stops learning after the step that brings its `labels`-th label.

    Under `initial` labelling it therefore learns the whole first batch and nothing else.

    Args:
        labels: How many labels it learns.
        nominal: Treat each one-hot coded category as one nominal feature.
    """

    def __init__(
        self, n_classes: int, n_features: int, labels: int = 200, categories: Categories = (), nominal: bool = True
    ) -> None:
        super().__init__(n_classes, n_features)
        self._wanted = whole("labels", labels)
        self._tree = HTNB(n_classes, n_features, categories, nominal)

    def predict(self, X: Array) -> Array:
        return self._tree.predict(X)

    def predict_proba(self, X: Array) -> Array:
        return self._tree.predict_proba(X)

    def learn(self, X: Array, y: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        if self._wanted > 0:
            self._tree.learn(X, y)
            self._wanted -= int(np.sum(y != UNLABELLED))

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        labelled = self._labels(y, len(X)) != UNLABELLED
        before_step = (np.cumsum(labelled) - labelled)[bounds[:-1]]
        used = labelled & np.repeat(before_step < self._wanted, np.diff(bounds))
        predictions = self._tree.run_steps(X, np.where(used, y, UNLABELLED), bounds, probabilities)
        self._wanted -= int(used.sum())
        return predictions


@compiled
def _run(tally: Array, memory: float, y: Array, step_ends: Array, predictions: Array, probabilities: Array) -> None:
    for row in range(len(y)):
        for ahead in range(row, step_ends[row]):
            predictions[ahead] = tally.argmax()
            if probabilities.shape[1]:
                for label in range(len(tally)):
                    probabilities[ahead, label] = tally[label] + 1
                to_probabilities(probabilities[ahead], predictions[ahead])
        if y[row] != UNLABELLED:
            for label in range(len(tally)):
                tally[label] = memory * tally[label] + (label == y[row])
