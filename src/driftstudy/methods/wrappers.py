"""Methods that stand around any other: one that adds the last label to its features, and one that restarts it."""

import inspect
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.base.seeds import derive_seed
from driftstudy.methods.adapters.base import build
from driftstudy.methods.learner import Categories, CheckedInput
from driftstudy.methods.loading import load_method, make_learner, method_name
from driftstudy.methods.registry import resolve_method

REMEMBERED = 1_000_000  # At least so many rows, or changes of the last label, are kept for labels that come late.
LONGEST_WARNING = 5000  # Labels.


def named_with_params(what: str, value: Any) -> tuple[Any, Mapping[str, Any]]:
    """A parameter that is a name, or a mapping of `method` and `params`, as those two."""
    named = value if isinstance(value, Mapping) else {"method": value}
    method, params = named.get("method"), named.get("params") or {}
    if method is None or set(named) - {"method", "params"} or not isinstance(params, Mapping):
        raise UserError(f"{what} must be a method's name, or a mapping of `method` and `params`, not {value!r}.")
    return method, params


def inner_method(model: Any) -> tuple[Any, Mapping[str, Any]]:
    method, params = named_with_params("model", model)
    return load_method(resolve_method(method) if isinstance(method, str) else method), params


class Wrapper(CheckedInput):
    """Passes rows on to `_model`, and has just those of the optional methods that the model has."""

    _model: Any

    @property
    def caveat(self) -> str:
        return getattr(self._model, "caveat", "")

    def tell_times(self, times: Array) -> None:
        if hasattr(self._model, "tell_times"):
            self._model.tell_times(times)

    def predict(self, X: Array) -> Array:
        return self._model.predict(self._inputs(X))

    @property
    def predict_proba(self) -> Callable[[Array], Array]:
        return self._passed_on("predict_proba")

    @property
    def ask(self) -> Callable[[Array], Array]:
        return self._passed_on("ask")

    def _passed_on(self, name: str) -> Callable[[Array], Array]:
        method = getattr(self._model, name)
        return lambda X: method(self._inputs(X))

    def _inputs(self, X: Array) -> Array:
        """The current step's rows as the model sees them."""
        return self._rows(X)

    def _reveal(self, X: Array, y: Array, rows: Array) -> None:
        if hasattr(self._model, "reveal"):
            self._model.reveal(X, y, rows)
        else:
            self._model.learn(X, y)


class WithLastLabel(Wrapper):
    """Any `model`, with one more category among its features: the label of the newest row whose label has come.

    This is the temporally augmented classifier of Žliobaitė, Bifet, Read, Pfahringer and Holmes (2015). A row whose
    label comes late is learnt with the features that it had when it was predicted.

    >>> learner = WithLastLabel(n_classes=2, n_features=1, model="sklearn.tree:DecisionTreeClassifier")
    >>> for label in [0, 1] * 4:
    ...     learner.learn(np.zeros((1, 1)), np.array([label]))
    >>> learner.predict(np.zeros((1, 1))).tolist()
    [0]
    """

    def __init__(
        self, n_classes: int, n_features: int, seed: int = 0, categories: Categories = (), model: Any = "htnb"
    ) -> None:
        super().__init__(n_classes, n_features)
        width = n_features + n_classes
        self._model = make_learner(
            *inner_method(model),
            n_classes=n_classes,
            n_features=width,
            seed=seed,
            categories=(*categories, (n_features, width)),
        )
        self._seen, self._newest = 0, -1  # The rows so far, and the newest of them that has a label.
        self._since, self._last = [0], [UNLABELLED]  # From each of these rows on, this was the last label.

    def learn(self, X: Array, y: Array) -> None:
        y = self._labels(y, len(X))
        self._model.learn(self._inputs(X), y.copy())
        self._note_step(y)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        self._reveal(*self._note_late(X, y, rows))

    @property
    def run_steps(self) -> Callable[..., Array]:
        """Offered for our refitted models, which are slow to ask a row at a time."""
        is_ours = type(self._model).__module__.startswith("driftstudy.")
        if not is_ours or "late" not in inspect.signature(self._model.run_steps).parameters:
            raise AttributeError("run_steps")
        return self._run_steps

    def _run_steps(
        self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None, late: Any = None
    ) -> Array:
        y, last, widened = self._labels(y, len(X)), np.empty(len(X), dtype=np.int64), {}
        for step, (start, stop) in enumerate(pairwise(bounds.tolist())):
            last[start:stop] = self._last[-1]
            self._note_step(y[start:stop])
            if late and step in late:
                widened[step] = self._note_late(*late[step])
        return self._model.run_steps(self._widened(X, last), y, bounds, probabilities=probabilities, late=widened)

    def _inputs(self, X: Array) -> Array:
        return self._widened(X, np.full(len(X), self._last[-1]))

    def _widened(self, X: Array, last: Array) -> Array:
        return np.hstack([self._rows(X), last[:, None] == np.arange(self.n_classes)])

    def _note_step(self, y: Array) -> None:
        first, self._seen = self._seen, self._seen + len(y)
        for row, label in enumerate(y.tolist(), first):
            self._note(row, label)

    def _note_late(self, X: Array, y: Array, rows: Array) -> tuple[Array, Array, Array]:
        y = self._labels(y, len(X))
        last_then = np.array([self._last[bisect_right(self._since, row) - 1] for row in rows.tolist()])
        for row, label in zip(rows.tolist(), y.tolist(), strict=True):
            self._note(row, label)
        return self._widened(X, last_then), y, rows

    def _note(self, row: int, label: int) -> None:
        if label == UNLABELLED or row < self._newest:
            return
        self._newest = row
        if label != self._last[-1]:
            self._since.append(self._seen)
            self._last.append(label)
            if len(self._since) > 2 * REMEMBERED:  # The first entry stays, so that older rows have no last label.
                del self._since[1:REMEMBERED], self._last[1:REMEMBERED]


class ResetOnDrift(Wrapper):
    """Any `model`, replaced by a new one whenever a `detector` of its errors signals a drift (Gama et al. 2004).

    The new model starts from the labels since the detector began to warn, and gets a new detector. A detector hears
    only of the answers that its own model gave, as their labels come.

    Args:
        detector: `ddm`, `eddm` or `adwin`; one of River's or CapyMOA's; or any class with `update(error)` and the
            attribute `drift_detected`, and perhaps `warning_detected`. Give its parameters as those of `model`.

    >>> learner = ResetOnDrift(n_classes=2, n_features=1, model="majority", detector="ddm")
    >>> for label in [0] * 100 + [1] * 5:
    ...     answer = learner.predict(np.zeros((1, 1)))
    ...     learner.learn(np.zeros((1, 1)), np.array([label]))
    >>> learner.alarms(), answer.tolist()
    ([100], [1])
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        model: Any = "htnb",
        detector: Any = "ddm",
    ) -> None:
        super().__init__(n_classes, n_features)
        self._seed, self._categories = seed, categories
        self._method, self._detection = inner_method(model), _detection(detector)
        self._alarms: list[int] = []
        self._seen = 0
        self._now: float | None = None
        self._step_answers: list[int] = []
        self._restart()

    def alarms(self) -> list[int]:
        return list(self._alarms)

    def tell_times(self, times: Array) -> None:
        self._now = float(times[-1])
        super().tell_times(times)

    def predict(self, X: Array) -> Array:
        answers = super().predict(X)
        # A model that has had no label only guesses, and a run of bad guesses is no drift.
        self._step_answers = np.asarray(answers).tolist() if self._is_taught else []
        return answers

    def learn(self, X: Array, y: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        answers = self._step_answers if len(self._step_answers) == len(X) else [UNLABELLED] * len(X)
        self._answered += enumerate(answers, self._model_rows)
        self._seen, self._step_answers = self._seen + len(X), []
        if not self._restarts_on(X, y, answers):
            self._model.learn(X, y)
            self._model_rows += len(X)
        if len(self._answered) > 2 * REMEMBERED:
            del self._answered[:REMEMBERED]

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        places = rows - (self._seen - len(self._answered))
        is_own = places >= 0
        own = np.full((len(X), 2), UNLABELLED)
        for index in np.flatnonzero(is_own):
            own[index] = self._answered[places[index]]
        model_rows, answers = own.T
        if self._restarts_on(X, y, answers.tolist()):
            return
        if not is_own.all():
            self._replay(X[~is_own], y[~is_own])
        if is_own.any():
            self._reveal(X[is_own], y[is_own], model_rows[is_own])

    def _restarts_on(self, X: Array, y: Array, answers: list[int]) -> bool:
        """Tells the detector of these labels. On a drift, the new model learns them from that one on."""
        for index in np.flatnonzero(y != UNLABELLED).tolist():
            self._is_taught = True
            if answers[index] == UNLABELLED:
                continue
            warns, drifts = _verdict(self._detector, int(answers[index] != y[index]))
            if drifts:
                rows, labels = [row for row, _ in self._warned], [label for _, label in self._warned]
                self._alarms.append(self._seen - 1)
                self._restart()
                self._replay(np.vstack([*rows, X[index:]]), np.array([*labels, *y[index:]]))
                return True
            if warns:
                self._warned.append((X[index].copy(), int(y[index])))
            else:
                self._warned.clear()
        return False

    def _restart(self) -> None:
        seed = derive_seed(self._seed, len(self._alarms)) if self._alarms else self._seed
        self._model = make_learner(
            *self._method, n_classes=self.n_classes, n_features=self.n_features, seed=seed, categories=self._categories
        )
        self._detector = _new_detector(*self._detection, seed)
        self._warned: deque[tuple[Array, int]] = deque(maxlen=LONGEST_WARNING)
        # For each of the latest rows that this model met: its number as the model counts, and the model's answer.
        self._answered: list[tuple[int, int]] = []
        self._model_rows, self._is_taught = 0, False

    def _replay(self, X: Array, y: Array) -> None:
        """Rows from before the model's time are a step of their own to it."""
        if self._now is not None:
            super().tell_times(np.full(len(X), self._now))
        self._model.predict(X.copy())
        self._model.learn(X, y)
        self._model_rows, self._is_taught = self._model_rows + len(X), True


def _detection(detector: Any) -> tuple[Any, Mapping[str, Any]]:
    """What makes the detector, and its parameters."""
    from driftstudy.methods.detectors import ErrorDetector

    maker, params = named_with_params("detector", detector)
    if isinstance(maker, str) and ":" not in maker:
        if params:
            raise UserError(f"The detector {maker} has no parameters. River's and CapyMOA's detectors do.")
        return ErrorDetector, {"kind": maker}
    return load_method(maker), params


def _new_detector(maker: Any, params: Mapping[str, Any], seed: int) -> Any:
    if not callable(maker) and params:
        raise UserError("Cannot set params on a detector that is already built. Set them where the object is made.")
    detector = build(maker, params, seed % 2**31) if callable(maker) else deepcopy(maker)
    if not hasattr(detector, "add_element") and not (
        hasattr(detector, "update") and hasattr(detector, "drift_detected")
    ):
        raise UserError(
            f"{method_name(maker)} is not a detector. Give it update(error), and from the start the attribute "
            "drift_detected, which says whether the last update found a drift."
        )
    if inspect.isroutine(getattr(detector, "drift_detected", None)):
        raise UserError(f"In {method_name(maker)}, drift_detected must be an attribute or a property, not a method.")
    return detector


def _verdict(detector: Any, error: int) -> tuple[bool, bool]:
    """Whether the detector warns, and whether it signals a drift, once it has heard of one more answer."""
    if hasattr(detector, "add_element"):  # CapyMOA's.
        detector.add_element(float(error))
        return bool(detector.detected_warning()), bool(detector.detected_change())
    detector.update(error)
    return bool(getattr(detector, "warning_detected", False)), bool(detector.drift_detected)
