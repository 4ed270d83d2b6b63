"""scikit-learn's classifiers and pipelines, and those of libraries that follow its interface."""

import copy
import math
import warnings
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
from driftstudy.methods.adapters.boosters import fit_to_two_classes, needs_consecutive_classes, prepare_boosters
from driftstudy.methods.adapters.window import DOUBLED, Window
from driftstudy.methods.learner import positive, whole

LateLabels = Mapping[int, tuple[Array, Array, Array]]
WINDOW, REFIT_EVERY, UNLABELLED_ROWS = 500, 50, 500
_ENOUGH_LABELS = 100  # For any estimator to fit.
_NOTABLE_SHARE = 0.1  # Of the rows. A few go without a proper answer in any run, while a class has a single label.
_TIE = 1e-9


class ScikitAdapter(Adapter):
    """Uses `partial_fit` if the model has it, and otherwise fits a fresh copy to a `Window` whenever that is due."""

    options = ("window", "refit_every", "refit_share", "allow_for_delay", "unlabelled")
    _times: list[float] | None = None
    _fitted_classes: Array | None = None  # What the model's classes 0, 1, ... stand for, where they were renumbered.
    _refused, _last_refusal = False, ""  # Whether the last fit had too few labels, and the library's words for that.
    _answers = _undefined_answers = _refused_answers = 0

    def __init__(self, model: Any, n_classes: int, new_share: float = DOUBLED, **options: Any) -> None:
        check_estimator(model)
        require_classes(model, n_classes)
        self.model, self.counts, self.fitted = model, np.zeros(n_classes, dtype=np.int64), False
        self.window, self._unfitted = _window_for(model, options, new_share), model
        self._inspect_model()

    @classmethod
    def of_class(cls, model_class: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        if not predicts_classes(model_class):
            raise not_a_classifier(model_class)
        options = {name: params.pop(name) for name in cls.options if name in params}
        model = build(model_class, params, supplied["seed"], cls.options)
        prepare_boosters(model, supplied["seed"], cls.options)
        return cls(model, supplied["n_classes"], **options)

    @classmethod
    def of_object(cls, model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Self:
        fresh = clone(model, safe=False)
        prepare_boosters(fresh, supplied["seed"], cls.options)
        for index, part in enumerate(parts(fresh)):
            if getattr(part, "random_state", 0) is None:
                part.random_state = derive_seed(supplied["seed"], index) if index else supplied["seed"]
        return cls(fresh, supplied["n_classes"], **options)

    @classmethod
    def options_for(cls, model: Any) -> tuple[str, ...]:
        if hasattr(model, "partial_fit"):
            return ()
        return tuple(option for option in cls.options if option != "unlabelled" or is_semi_supervised(model))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "recent_rows" in state:  # Pickled by version 0.1, which kept the window's contents itself.
            size, interval, rows, labels, new = map(vars(self).pop, _OLD_WINDOW)
            self.window, self._unfitted = None, clone(self.model, safe=False)
            if not hasattr(self.model, "partial_fit"):
                self.window = Window(size, min(interval, math.ceil(size / 2)), allow_for_delay=False)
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
        if self._refused_answers > _NOTABLE_SHARE * (self._answers + self._refused_answers):
            notes.append(
                f"it had too few labels to fit for {self._refused_answers:,} rows, "
                f"where the last label was predicted ({self._last_refusal})"
            )
        if self._undefined_answers > _NOTABLE_SHARE * self._answers:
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
            self._refit(*self.window.take(), patience=min(self.window.capacity, _ENOUGH_LABELS))

    def _refit(self, X: Array, y: Array, patience: float) -> None:
        labels = y[y != UNLABELLED]
        if not len(labels):  # Every label has aged out, so the last model is all that there is.
            return
        self.fitted, self._refused, classes = False, False, np.unique(labels)
        if len(classes) == 1:
            return
        renumbered = len(classes) < len(self.counts) and needs_consecutive_classes(self._unfitted)
        if renumbered:
            y = np.where(y == UNLABELLED, y, np.searchsorted(classes, y))
        try:
            self.model = self._fit(X, y)
        except Exception as error:
            if len(labels) >= patience or not self._fits_more_rows(X, y):
                raise
            self._refused, self._last_refusal = True, " ".join(str(error).split()).rstrip(".")
        else:
            self.fitted, self._fitted_classes = True, classes if renumbered else None

    def _fit(self, X: Array, y: Array) -> Any:
        model = self._fresh_model(y)
        model.fit(X, y)
        model.predict(X[:1])  # Nearest neighbours find only now that they are too few.
        return model

    def _fresh_model(self, y: Array) -> Any:
        model = copy.deepcopy(self._unfitted)
        if len(self.counts) > 2 and len(np.unique(y)) == 2:
            fit_to_two_classes(model)
        return model

    def _fits_more_rows(self, X: Array, y: Array) -> bool:
        """Many estimators refuse very few rows. One that also fails on plenty of made-up rows has another fault."""
        y = np.tile(np.unique(y), _ENOUGH_LABELS)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._fit(np.random.default_rng(0).random((len(y), X.shape[1])), y)
        except Exception:
            return False
        return True

    def _answer(self, X: Array) -> Answer:
        refuse_negative(X, self._counting)
        if not self.fitted:
            if self._refused:
                self._refused_answers += len(X)
            return self._guess(len(X))
        self._answers += len(X)
        classes = np.arange(len(self.counts)) if self._fitted_classes is None else self._fitted_classes
        if not self.gives_probabilities:
            codes = predict(self.model, X)
            return codes if self._fitted_classes is None else classes[codes], None
        codes, own_weights = predict_with_probabilities(self.model, X, len(classes), self._takes_likeliest)
        self._undefined_answers += int(np.isnan(own_weights).any(axis=1).sum())
        weights = np.zeros((len(X), len(self.counts)))
        weights[:, classes] = own_weights
        return codes if self._fitted_classes is None else classes[codes], normalised(weights)

    def _guess(self, rows: int) -> Answer:
        """The window's last label, or else the commonest, held to be twice as likely as each other class."""
        last = None if self.window is None else self.window.last_label
        code = int(self.counts.argmax()) if last is None else last
        weights = np.ones((rows, len(self.counts)))
        if self.counts.any():
            weights[:, code] = 2
        return np.full(rows, code), normalised(weights)


_OLD_WINDOW = ("window", "refit_every", "recent_rows", "recent_labels", "since_fit")


def _window_for(model: Any, options: Mapping[str, Any], new_share: float) -> Window | None:
    name, incremental = type(final_step(model)).__name__, hasattr(model, "partial_fit")
    if ignored := [option for option in options if option not in ScikitAdapter.options_for(model)]:
        why = "learns by partial_fit and is never refitted" if incremental else "learns from labelled rows only"
        raise UserError(f"{name} {why}, so it would ignore `{ignored[0]}`. Remove that option.")
    if incremental:
        return None
    size = options.get("window", WINDOW)
    usual_interval = REFIT_EVERY if isinstance(size, str) else min(REFIT_EVERY, math.ceil(whole("window", size) / 2))
    unlabelled = whole("unlabelled", options.get("unlabelled", UNLABELLED_ROWS), 0) if is_semi_supervised(model) else 0
    interval, allow_for_delay = options.get("refit_every", usual_interval), options.get("allow_for_delay", True)
    share = positive("refit_share", options.get("refit_share", new_share), most=1)
    return Window(size, interval, unlabelled, allow_for_delay, share)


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
    if issubclass(cls, RegressorMixin | ClusterMixin | OutlierMixin) or cls.__module__ == "sklearn.multioutput":
        return False
    # CatBoost's classes have none of scikit-learn's among their ancestors.
    return hasattr(cls, "predict") and getattr(cls, "_estimator_type", None) not in ("regressor", "ranker")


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
        codes = np.asarray(model.predict(X))
    except (ValueError, IndexError) as error:
        if remedy := _UNFAMILIAR_ROWS.get(name := type(final_step(model)).__name__):
            raise Declined(f"{name} cannot predict this stream. {remedy}") from error
        raise
    return codes[:, 0] if codes.shape == (len(X), 1) else codes  # CatBoost gives a column.


def predict_with_probabilities(model: Any, X: Array, n_classes: int, likeliest: bool) -> tuple[Array, Array]:
    """With `likeliest`, only ties are put to `predict`. Probabilities that the model cannot give are NaN."""
    weights = np.zeros((len(X), n_classes))
    with np.errstate(divide="ignore", invalid="ignore"):
        try:
            weights[:, getattr(model, "classes_", slice(None))] = model.predict_proba(X)
        except Exception:  # The classes may still be had; if not, `predict` says why.
            weights[:] = np.nan
        codes, ordered = weights.argmax(axis=1), np.sort(weights, axis=1)
        clear = ordered[:, -1] - ordered[:, -2] > _TIE
        unclear = ~clear if likeliest else np.ones(len(X), dtype=bool)
        if unclear.any():
            codes[unclear] = predict(model, X[unclear])
    return codes, weights
