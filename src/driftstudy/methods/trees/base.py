"""What the tree learners share: the test-then-train loop, and the coding of nominal features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import inlined
from driftstudy.methods.learner import Categories, RowLoop, level_codes, one_of
from driftstudy.methods.numerics.probabilities import to_probabilities
from driftstudy.methods.trees.grove import NONE, Grove, enlarged, has_room, new_grove
from driftstudy.methods.trees.tree import try_split

Rows = tuple[Array, Array, Array, Array, Array]  # X, y, step ends, predictions and probabilities.


class TreeLearner(RowLoop):
    """A subclass sets `_model`, its own state, and `_run`, a compiled call of `run_rows` with its two kernels."""

    _model: Any
    _run: Callable[..., int]

    def __init__(self, n_classes: int, n_features: int, trees: int, categories: Categories, nominal: bool) -> None:
        super().__init__(n_classes, n_features)
        self._nominal = [slice(*columns) for columns in categories] if one_of("nominal", nominal, False, True) else []
        self._numeric = np.ones(n_features, dtype=bool)
        for columns in self._nominal:
            self._numeric[columns] = False
        sizes = [len(self._numeric[columns]) for columns in self._nominal]
        self._width = int(self._numeric.sum()) + len(sizes)
        self._grove = new_grove(trees, n_classes, self._width - len(sizes), sizes)

    def _advance(self, X: Array, y: Array, step_ends: Array, probabilities: Array) -> Array:
        X = self._rows(X)
        if self._nominal:
            codes = level_codes(X, [(columns.start, columns.stop) for columns in self._nominal])
            X = np.ascontiguousarray(np.column_stack([X[:, self._numeric], codes]))
        predictions, row = np.empty(len(X), dtype=np.int64), 0
        rows = X, y, step_ends, predictions, probabilities
        while (row := type(self)._run(self._model, self._grove, rows, row)) < len(X):
            self._grove = enlarged(self._grove)
        return predictions


@inlined
def run_rows(
    predict: Callable[..., int], learn: Callable[..., None], model: Any, grove: Grove, rows: Rows, start: int
) -> int:
    """Returns the row reached, which is short of the end if the pool of nodes must grow first.

    `predict` returns a class, and adds each class's support to its last argument, which is empty if none is wanted.
    """
    X, y, step_ends, predictions, probabilities = rows
    for row in range(start, len(X)):
        if y[row] != UNLABELLED and not has_room(grove):
            return row
        for ahead in range(row, step_ends[row]):
            support = probabilities[ahead]
            support[:] = 0
            predictions[ahead] = predict(model, grove, X[ahead], support)
            if len(support):
                to_probabilities(support, predictions[ahead])
        if y[row] != UNLABELLED:
            learn(model, grove, X[row], y[row])
            # Splitting here, not inside `train`, compiles its code once instead of at every level of calls.
            for tree in range(len(grove.due)):
                if grove.due[tree] != NONE:
                    try_split(grove, grove.due[tree])
                    grove.due[tree] = NONE
    return len(X)
