"""scikit-learn's classifiers and pipelines."""

import copy
import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, OutlierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, UserError
from driftstudy.base.seeds import derive_seed
from driftstudy.methods.adapters.base import (
    Adapter,
    Answer,
    build,
    counting_model,
    normalised,
    not_a_classifier,
    parts,
    refuse_negative,
)
from driftstudy.methods.adapters.window import Window
from driftstudy.methods.learner import whole

LateLabels = Mapping[int, tuple[Array, Array, Array]]


class ScikitAdapter(Adapter):
    """Uses `partial_fit` if the model has it, and otherwise fits a fresh copy to a `Window` whenever that is due."""

    options = ("window", "refit_every", "unlabelled")
    _times: list[float] | None = None
    _answers = _undefined_answers = 0

    def __init__(self, model: Any, n_classes: int, **options: Any) -> None:
        check_estimator(model)
        require_classes(model, n_classes)
        self.model, self.counts, self.fitted = model, np.zeros(n_classes, dtype=np.int64), False
        self.window, self._unfitted = _window_for(model, options), model
        self._inspect_model()

    @classmethod
    def of_class(cls, model_class: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        if not predicts_classes(model_class):
            raise not_a_classifier(model_class)
        options = {name: params.pop(name) for name in cls.options if name in params}
        return cls(build(model_class, params, supplied["seed"], cls.options), supplied["n_classes"], **options)

    @classmethod
    def of_object(cls, model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        fresh = clone(model, safe=False)
        for index, part in enumerate(parts(fresh)):
            if getattr(part, "random_state", 0) is None:
                part.random_state = derive_seed(supplied["seed"], index) if index else supplied["seed"]
        return cls(fresh, supplied["n_classes"], **options)

    @classmethod
    def options_for(cls, model: Any) -> tuple[str, ...]:
        return () if hasattr(model, "partial_fit") else cls.options[: 2 + is_semi_supervised(model)]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "recent_rows" in state:  # Pickled by version 0.1, which kept the window's contents itself.
            size, interval, rows, labels, new = map(vars(self).pop, _OLD_WINDOW)
            self.window = None if hasattr(self.model, "partial_fit") else Window(size, min(interval, -(-size // 2)))
            self._unfitted = clone(self.model, safe=False)
            if self.window is not None:
                self.window.add_step(np.array(rows), labels, None)
                self.window.labels, self.window.new_labels = int(self.counts.sum()), new
            self._inspect_model()

    def _inspect_model(self) -> None:
        self.gives_probabilities = hasattr(self.model, "predict_proba")
        self._takes_likeliest = self.gives_probabilities and takes_likeliest(self.model)
        self._counting = counting_model(self.model)

    @property
    def caveat(self) -> str:
        notes = []
        if self.window is not None and self.window.too_late:
            notes.append(
                f"{self.window.too_late:,} label(s) came after their rows had left the window, and went unused"
            )
        if self.window is not None and getattr(final_step(self.model), "warm_start", False):
            notes.append("warm_start has no effect, as every fit starts afresh")
        if self._undefined_answers > 0.1 * self._answers:  # A few are usual, while a class has a single row.
            notes.append(
                f"it had no valid probabilities for {self._undefined_answers:,} rows, "
                "where its predictions may be arbitrary"
            )
        return "; ".join(notes)

    def tell_times(self, times: Array) -> None:
        self._times = times.tolist()

    def learn(self, X: Array, y: Array) -> None:
        self._absorb(X, y.tolist(), self._take_times(len(X)), None, _nothing)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        self._absorb(X, y.tolist(), None, rows, _nothing)

    def run_steps(
        self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None, late: LateLabels | None = None
    ) -> Array:
        """Rows wait, and are predicted together just before the model next changes."""
        codes, labels, times = np.empty(len(X), dtype=np.int64), y.tolist(), self._take_times(len(X))
        answered = stop = 0

        def answer_waiting_rows() -> None:
            nonlocal answered
            if answered < stop:
                codes[answered:stop], beliefs = self._answer(X[answered:stop])
                if probabilities is not None:
                    probabilities[answered:stop] = beliefs
                answered = stop

        for step, (start, stop) in enumerate(pairwise(bounds.tolist())):
            self._absorb(X[start:stop], labels[start:stop], times and times[start:stop], None, answer_waiting_rows)
            if late and step in late:
                late_X, late_y, rows = late[step]
                self._absorb(late_X, late_y.tolist(), None, rows, answer_waiting_rows)
        answer_waiting_rows()
        return codes

    def _take_times(self, rows: int) -> list[float] | None:
        times, self._times = self._times, None
        return times if times is not None and len(times) == rows else None

    def _absorb(
        self, X: Array, labels: list[int], times: Any, late_rows: Array | None, before_change: Callable[[], None]
    ) -> None:
        self._latest, known = None, [label for label in labels if label != UNLABELLED]
        if known:
            refuse_negative(X, self._counting)
            if self.window is None or not self.fitted:
                before_change()
            for label in known:
                self.counts[label] += 1
        if self.window is None:
            if known:
                self.model.partial_fit(X[np.not_equal(labels, UNLABELLED)], known, classes=np.arange(len(self.counts)))
                self.fitted = self.counts.sum() > 1  # A Gaussian model of one row has no variance to divide by.
            return
        if late_rows is None:
            self.window.add_step(X, labels, times)
        else:
            self.window.add_late(X, labels, late_rows.tolist())
        if self.window.due():
            before_change()
            self._refit(*self.window.take(), patience=min(self.window.capacity, 100))

    def _refit(self, X: Array, y: Array, patience: float) -> None:
        labels = y[y != UNLABELLED]
        if not len(labels):  # Every label has aged out, so the last model is all that there is.
            return
        self.fitted = False
        if labels.min() == labels.max():
            return
        model = copy.deepcopy(self._unfitted)
        try:
            model.fit(X, y)
            model.predict(X[:1])
        except ValueError as error:
            # Many estimators refuse very few rows. A wrong parameter, or a refusal of many rows, is a real fault.
            if type(error).__name__ == "InvalidParameterError" or len(labels) >= patience:
                raise
        else:
            self.model, self.fitted = model, True

    def _answer(self, X: Array) -> Answer:
        refuse_negative(X, self._counting)
        if not self.fitted:
            return self._guess(len(X))
        if not self.gives_probabilities:
            return predict(self.model, X), None
        codes, weights = predict_with_probabilities(self.model, X, len(self.counts), self._takes_likeliest)
        self._answers += len(X)
        self._undefined_answers += int(np.isnan(weights).any(axis=1).sum())
        return codes, normalised(weights)

    def _guess(self, rows: int) -> Answer:
        """The window's last label, or else the commonest, held to be twice as likely as each other class."""
        last = None if self.window is None else self.window.last_label
        code = int(self.counts.argmax()) if last is None else last
        weights = np.ones((rows, len(self.counts)))
        weights[:, code] += self.counts.any()
        return np.full(rows, code), normalised(weights)


_OLD_WINDOW = ("window", "refit_every", "recent_rows", "recent_labels", "since_fit")


def _window_for(model: Any, options: Mapping[str, Any]) -> Window | None:
    name, incremental = type(final_step(model)).__name__, hasattr(model, "partial_fit")
    if ignored := [option for option in options if option not in ScikitAdapter.options_for(model)]:
        why = "learns by partial_fit and is never refitted" if incremental else "learns from labelled rows only"
        raise UserError(f"{name} {why}, so it would ignore `{ignored[0]}`. Remove that option.")
    if incremental:
        return None
    size = options.get("window", 500)
    usual_interval = 50 if isinstance(size, str) else min(50, math.ceil(whole("window", size) / 2))
    unlabelled = whole("unlabelled", options.get("unlabelled", 500), 0) if is_semi_supervised(model) else 0
    return Window(size, options.get("refit_every", usual_interval), unlabelled)


def _nothing() -> None:
    pass


# What kind of estimator a scikit-learn object is, and how to ask it.

# These packages' classifiers predict their likeliest class, but for the two named. SVC, for one, need not.
_LIKELIEST = ("ensemble", "tree", "neighbors", "naive_bayes", "linear_model", "neural_network", "discriminant_analysis")
_NOT_LIKELIEST = ("StackingClassifier", "NearestCentroid")
_TWO_CLASSES_ONLY = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")
# At their defaults, these fail on a row unlike any that they have learnt.
_UNFAMILIAR_ROWS = {
    "CategoricalNB": "It reads each value as a category's code, and met a new one. Set min_categories.",
    "RadiusNeighborsClassifier": "A row had no neighbour within the radius. Set outlier_label: most_frequent.",
}


def final_step(model: Any) -> Any:
    return final_step(model.steps[-1][1]) if isinstance(model, Pipeline) and model.steps else model


def predicts_classes(cls: type) -> bool:
    other_task = (
        issubclass(cls, RegressorMixin | ClusterMixin | OutlierMixin) or cls.__module__ == "sklearn.multioutput"
    )
    return hasattr(cls, "predict") and not other_task


def is_semi_supervised(model: Any) -> bool:
    """Whether a class or an object reads the label -1 as no label."""
    last = final_step(model)
    ancestors = (last if isinstance(last, type) else type(last)).__mro__
    return any(cls.__module__.startswith("sklearn.semi_supervised") for cls in ancestors)


def takes_likeliest(model: Any) -> bool:
    """Whether `predict` is known to follow from `predict_proba`, so that one call serves for both."""
    cls = type(final_step(model))
    library, package, *_ = [*cls.__module__.split("."), ""]
    return library == "sklearn" and package in _LIKELIEST and cls.__name__ not in _NOT_LIKELIEST


def check_estimator(model: Any) -> None:
    """scikit-learn's constructors check nothing, so a wrong value would otherwise show only at the first fit."""
    last = final_step(model)
    if not predicts_classes(type(last)) or isinstance(last, Pipeline):
        raise not_a_classifier(last)
    for part in parts(model):
        if type(part).__module__.startswith("sklearn.") and hasattr(part, "_parameter_constraints"):
            try:
                part._validate_params()
            except ValueError as error:
                raise UserError(f"Cannot construct {type(part).__name__}: {error} Correct its params.") from error
    if not hasattr(model, "predict") and getattr(last, "estimator", True) is None:
        raise UserError(f"{type(last).__name__} cannot predict as it is. Give it an `estimator` in its params.")


def require_classes(model: Any, n_classes: int) -> None:
    name = type(final_step(model)).__name__
    if n_classes > 2 and name in _TWO_CLASSES_ONLY:
        raise Declined(f"{name} moves a threshold between two classes, and the stream has {n_classes}")


def predict(model: Any, X: Array) -> Array:
    try:
        return np.asarray(model.predict(X))
    except (ValueError, IndexError) as error:
        if remedy := _UNFAMILIAR_ROWS.get(name := type(final_step(model)).__name__):
            raise Declined(f"{name} cannot predict this stream. {remedy}") from error
        raise


def predict_with_probabilities(model: Any, X: Array, n_classes: int, likeliest: bool) -> tuple[Array, Array]:
    """With `likeliest`, only ties are put to `predict`. Probabilities that the model cannot give are NaN."""
    weights = np.zeros((len(X), n_classes))
    with np.errstate(divide="ignore", invalid="ignore"):
        try:
            weights[:, getattr(model, "classes_", slice(None))] = model.predict_proba(X)
        except Exception:  # The classes may still be had; if not, `predict` says why.
            weights[:] = np.nan
        codes, ordered = weights.argmax(axis=1), np.sort(weights, axis=1)
        unclear = ~(ordered[:, -1] - ordered[:, -2] > 1e-9) | (not likeliest)
        if unclear.any():
            codes[unclear] = predict(model, X[unclear])
    return codes, weights
