"""Gradient boosting, refitted from time to time on recent labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.methods.adapters.base import Answer, normalised
from driftstudy.methods.adapters.scikit import LateLabels, ScikitAdapter
from driftstudy.methods.adapters.window import DOUBLED
from driftstudy.methods.learner import CheckedInput, number, one_of, positive, whole
from driftstudy.methods.maturity import SoleClass

LONGEST_INTERVAL, NEW_SHARE = 500, 1 / 8
LABELS_PER_LEAF_ROW, SMALLEST_LEAF, LARGEST_LEAF = 20, 1, 40


class Boosting(ScikitAdapter, CheckedInput):
    """scikit-learn's histogram gradient boosting, refitted on a window of recent labels.

    Args:
        window: How many of the latest labels to fit; or a duration such as 28d, by the rows' dates.
        refit_every: A number of labels, or a duration. It also refits whenever the labels so far have doubled. By
            default it refits once an eighth of them are new, and at least after every 500.
        min_samples_leaf: The fewest rows in a leaf. By default, a twentieth of the window's labels, up to 40.
        allow_for_delay: Whether a late label stays for at least half the window's duration, a window that slow labels
            have left with one class is given the latest rows of the others, and a class whose first labels are just
            the quickest is neither predicted for every row nor taken for commoner than it is.

    The other parameters are HistGradientBoostingClassifier's. Twenty labels are enough to start:

    >>> X = np.linspace(-1, 1, 20).reshape(20, 1)
    >>> boosting = Boosting(n_classes=2, n_features=1)
    >>> boosting.learn(X, (X[:, 0] > 0).astype(int))
    >>> boosting.predict(np.array([[-0.5], [0.5]])).tolist()
    [0, 1]
    """

    # For learners that were pickled without them.
    _sizes_leaves = False
    _sole: SoleClass | None = None

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        window: int | str = 10_000,
        refit_every: int | str | None = None,
        max_iter: int = 60,
        learning_rate: float = 0.08,
        max_leaf_nodes: int = 15,
        min_samples_leaf: int | None = None,
        l2_regularization: float = 5.0,
        class_weight: str | None = None,
        allow_for_delay: bool = True,
        positive_class: int = 1,
    ) -> None:
        CheckedInput.__init__(self, n_classes, n_features)
        self._sizes_leaves = min_samples_leaf is None
        model = HistGradientBoostingClassifier(
            max_iter=whole("max_iter", max_iter),
            learning_rate=positive("learning_rate", learning_rate),
            max_leaf_nodes=whole("max_leaf_nodes", max_leaf_nodes, 2),
            min_samples_leaf=LARGEST_LEAF if self._sizes_leaves else whole("min_samples_leaf", min_samples_leaf),
            l2_regularization=number("l2_regularization", l2_regularization),
            class_weight=one_of("class_weight", class_weight, None, "balanced"),
            early_stopping=False,  # It would otherwise begin, unasked, once the window passed 10,000 rows.
            random_state=seed,
        )
        new_share = DOUBLED
        if refit_every is None:
            refit_every, new_share = LONGEST_INTERVAL, NEW_SHARE
        ScikitAdapter.__init__(
            self, model, n_classes, new_share, window=window, refit_every=refit_every, allow_for_delay=allow_for_delay
        )
        self._sole = SoleClass(n_classes, positive_class) if allow_for_delay else None
        # For each class, the rows up to its latest labelled one: now, and at the last fit.
        self._rows_covered, self._rows_fitted = np.ones((2, n_classes))

    def _absorb(
        self, X: Array, labels: list[int], times: Any, late_rows: Array | None, before_change: Callable[[], None]
    ) -> None:
        if self._sole:
            y = np.array(labels, dtype=np.int64)
            rows = self._sole.seen + np.arange(len(X)) if late_rows is None else np.asarray(late_rows)
            rows, y = rows[y != UNLABELLED], y[y != UNLABELLED]
            if late_rows is None:
                self._sole.see(X)
            if len(y):
                if not self._sole.settled:
                    before_change()
                self._sole.hear(rows, y)
                np.maximum.at(self._rows_covered, y, rows + 1)
        super()._absorb(X, labels, times, late_rows, before_change)

    def _answer(self, X: Array) -> Answer:
        sole = self._sole
        if sole and sole.belief is not None and (sole.quicker or not self.counts.any()):
            return np.full(len(X), sole.belief.argmax()), np.tile(sole.belief, (len(X), 1))
        codes, probabilities = super()._answer(X)
        if sole and sole.outran is not None and probabilities is not None:
            # The quicker class's labels are drawn from more of the stream, so the model thinks it commoner than it is.
            probabilities[:, sole.outran] *= min(
                np.delete(self._rows_fitted, sole.outran).max() / self._rows_fitted[sole.outran], 1
            )
            return probabilities.argmax(axis=1), normalised(probabilities)
        return codes, probabilities

    def _fresh_model(self, y: Array) -> Any:
        model = super()._fresh_model(y)
        if self._sole:
            self._rows_fitted = self._rows_covered.copy()
        if self._sizes_leaves:
            model.min_samples_leaf = int(np.clip(len(y) // LABELS_PER_LEAF_ROW, SMALLEST_LEAF, LARGEST_LEAF))
        return model

    def predict(self, X: Array) -> Array:
        return super().predict(self._rows(X))

    def predict_proba(self, X: Array) -> Any:
        return self._beliefs(self._rows(X))

    def learn(self, X: Array, y: Array) -> None:
        super().learn(self._rows(X), self._labels(y, len(X)))

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        super().reveal(self._rows(X), self._labels(y, len(X)), rows)

    def run_steps(
        self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None, late: LateLabels | None = None
    ) -> Array:
        checked = {step: (self._rows(Z), labels, rows) for step, (Z, labels, rows) in (late or {}).items()}
        return super().run_steps(self._rows(X), self._labels(y, len(X)), bounds, probabilities, checked)
