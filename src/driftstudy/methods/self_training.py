"""Self-training (Scudder 1965; Yarowsky 1995), for a stream."""

from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.methods.learner import Categories, number, whole
from driftstudy.methods.loading import make_learner, method_name
from driftstudy.methods.wrappers import Wrapper, inner_method


class SelfTraining(Wrapper):
    """Any method that gives probabilities, which also learns its own confident predictions of unlabelled rows.

    `model` is a method's name, or a mapping with `method` and `params`. A prediction serves as the row's label if its
    probability is at least `threshold`, once `warm_up` true labels of more than one class have come. If the true label
    comes later, the model learns that too.

    >>> X, y = np.array([[-2.0], [2.0], [-1.5], [1.5]]), np.array([0, 1, UNLABELLED, UNLABELLED])
    >>> model = {"method": "sklearn.neighbors:KNeighborsClassifier", "params": {"n_neighbors": 1}}
    >>> learner = SelfTraining(n_classes=2, n_features=1, model=model, warm_up=2)
    >>> for rows in ([0, 1], [2, 3]):
    ...     learner.learn(X[rows], y[rows])
    >>> learner.predict(np.array([[-1.0], [1.0]])).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        model: Any = "htnb",
        threshold: float = 0.9,
        warm_up: int = 50,
    ) -> None:
        super().__init__(n_classes, n_features)
        self._threshold, self._warm_up = number("threshold", threshold, most=1), whole("warm_up", warm_up, 0)
        method, params = inner_method(model)
        self._model = make_learner(
            method, params, n_classes=n_classes, n_features=n_features, seed=seed, categories=categories
        )
        if not hasattr(self._model, "predict_proba"):
            raise UserError(f"{method_name(method)} gives no probabilities. Choose a model that does.")
        self._true_labels = np.zeros(n_classes, dtype=np.int64)

    def learn(self, X: Array, y: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        hidden, labels = y == UNLABELLED, y
        if hidden.any() and self._true_labels.sum() >= self._warm_up and np.count_nonzero(self._true_labels) > 1:
            beliefs = np.asarray(self._model.predict_proba(X))
            labels = np.where(hidden & (beliefs.max(axis=1) >= self._threshold), beliefs.argmax(axis=1), y)
        self._true_labels += np.bincount(y[~hidden], minlength=self.n_classes)
        self._model.learn(X, labels)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        self._true_labels += np.bincount(y[y != UNLABELLED], minlength=self.n_classes)
        self._reveal(X, y, rows)
