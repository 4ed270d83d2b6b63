"""River and scikit-learn classifiers as learners. They see labelled rows only."""

import inspect
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError, unknown
from driftstudy.methods.learner import whole


class _Adapter:
    """Where the model has no answer, the commonest label so far is predicted, so that no row escapes the score."""

    own_parameters: tuple[str, ...] = ()
    seed_parameter = ""

    def __init__(self, cls: type, params: dict[str, Any], n_classes: int, seed: int) -> None:
        named = inspect.signature(cls).parameters
        if self.seed_parameter in named:
            params.setdefault(self.seed_parameter, seed)
        open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
        if not open_ended and (stray := [name for name in params if name not in named]):
            raise unknown(f"parameter of {cls.__name__}:", stray[0], [*named, *self.own_parameters])
        try:
            self.model = cls(**params)
        except (TypeError, ValueError) as error:
            raise UserError(f"Cannot construct {cls.__name__}: {error}. Correct its params.") from error
        self.counts = np.zeros(n_classes, dtype=np.int64)

    def learn(self, X: Array, y: Array) -> None:
        labelled = y != UNLABELLED
        if labelled.any():
            np.add.at(self.counts, y[labelled], 1)
            self._train(X[labelled], y[labelled])

    def predict(self, X: Array) -> Array:
        raise NotImplementedError

    def _train(self, X: Array, y: Array) -> None:
        raise NotImplementedError


class RiverAdapter(_Adapter):
    seed_parameter = "seed"

    def __init__(self, cls: type, params: dict[str, Any], n_classes: int, seed: int) -> None:
        super().__init__(cls, params, n_classes, seed)
        if n_classes > 2 and not self.model._multiclass:  # It would treat every class but the first as one.
            from river.multiclass import OneVsRestClassifier

            self.model = OneVsRestClassifier(self.model)

    def predict(self, X: Array) -> Array:
        answers = (self.model.predict_one(dict(enumerate(row))) for row in X.tolist())
        return np.array([self.counts.argmax() if answer is None else int(answer) for answer in answers], dtype=np.int64)

    def _train(self, X: Array, y: Array) -> None:
        for row, label in zip(X.tolist(), y.tolist(), strict=True):
            self.model.learn_one(dict(enumerate(row)), label)


class ScikitAdapter(_Adapter):
    """Uses `partial_fit`, or else refits on the last `window` labels after every `refit_every` new ones.

    While the window holds fewer than `refit_every` labels, it refits whenever they have doubled.
    """

    own_parameters = ("window", "refit_every")
    seed_parameter = "random_state"

    def __init__(self, cls: type, params: dict[str, Any], n_classes: int, seed: int) -> None:
        self.window = whole("window", params.pop("window", 500))
        self.refit_every = whole("refit_every", params.pop("refit_every", 50))
        super().__init__(cls, params, n_classes, seed)
        self.fitted, self.since_fit = False, 0
        self.recent_rows: list[Array] = []
        self.recent_labels: list[int] = []

    def predict(self, X: Array) -> Array:
        if not self.fitted:
            return np.full(len(X), self.recent_labels[-1] if self.recent_labels else self.counts.argmax())
        return np.asarray(self.model.predict(X))

    def _train(self, X: Array, y: Array) -> None:
        if hasattr(self.model, "partial_fit"):
            self.model.partial_fit(X, y, classes=np.arange(len(self.counts)))
            # A Gaussian model of a single row has no variance, and would divide by it.
            self.fitted = self.counts.sum() > 1
            return
        self.recent_rows = [*self.recent_rows, *X][-self.window :]
        self.recent_labels = [*self.recent_labels, *y.tolist()][-self.window :]
        self.since_fit += len(y)
        if self.since_fit >= min(self.refit_every, len(self.recent_labels) / 2):
            self._refit(np.array(self.recent_rows), np.array(self.recent_labels))

    def _refit(self, X: Array, y: Array) -> None:
        self.fitted, self.since_fit = False, 0
        if len(set(y.tolist())) < 2:
            return
        try:
            self.model.fit(X, y).predict(X[:1])
            self.fitted = True
        except ValueError as error:
            # Many estimators refuse very few rows. A wrong parameter, or a refusal of many rows, is a real fault.
            if type(error).__name__ == "InvalidParameterError" or len(y) >= min(self.window, 100):
                raise


def adapter_for(cls: Any) -> type[_Adapter] | None:
    if hasattr(cls, "learn"):
        return None
    if hasattr(cls, "learn_one") and hasattr(cls, "predict_one"):
        adapter, classifier = RiverAdapter, hasattr(cls, "_multiclass")
    elif hasattr(cls, "fit") and hasattr(cls, "predict"):
        from sklearn.base import ClusterMixin, RegressorMixin

        adapter, classifier = ScikitAdapter, not issubclass(cls, RegressorMixin | ClusterMixin)  # type: ignore[assignment]
    else:
        return None
    if not classifier:
        raise UserError(f"{cls.__name__} is not a classifier. Name one that predicts classes.")
    return adapter
