"""The learner interface, and how the built-in learners take their arguments and rows."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError

Categories = Sequence[tuple[int, int]]  # The start and stop column of each one-hot coded category.
NO_LEVEL = -1


class Learner(Protocol):
    """Any class with these two methods. A stream is cut into steps, and each step calls both, in this order.

    The constructor receives the study's `params`, and `n_classes`, `n_features`, `seed`, `categories` (the start and
    stop column of each one-hot coded category) and `positive_class` if it names them. Optional methods:

    - `predict_proba(X)` follows `predict` on the same rows, returns (rows, classes) and changes no state.
    - `ask(X)` follows `predict` under an active labelling, and says how much it wants each row's label.
    - `tell_times(times)` precedes `predict` and `run_steps`, with those rows' times in seconds, if there are dates.
    - `tell_logged(logged)` precedes them likewise, with those rows of each column that a production model logged.
    - `reveal(X, y, rows)` takes labels that arrive late; without it they go to a further `learn`.
    - `run_steps(X, y, bounds)` predicts and learns the steps bounds[s]:bounds[s + 1] in one call. With
      `predict_proba`, it also takes `probabilities=None`, an array of (rows, classes) to fill.
    - `trace()` returns diagnostics to store: a name to an array with a value per row.
    - `fitted_labels()` returns the model's own labels for the step that it has just learnt.

    An attribute `caveat`, if it holds text after a run, is printed with that run's scores.
    Raise `Declined` with the reason from any method to decline a setting.

    >>> class LastLabel:
    ...     label = 0
    ...     def predict(self, X):
    ...         return np.full(len(X), self.label)
    ...     def learn(self, X, y):
    ...         for label in y[y != UNLABELLED]:
    ...             self.label = label
    >>> import driftstudy
    >>> all(outcome.passed for outcome in driftstudy.check(LastLabel))
    True
    """

    def predict(self, X: Array) -> Array:
        """A class code, 0 to n_classes - 1, for each row."""

    def learn(self, X: Array, y: Array) -> None:
        """The rows just predicted, with `UNLABELLED` where the label is hidden."""


class CheckedInput:
    """Compiled code does not check bounds, so every array passes through here on its way in."""

    _largest = 1e100  # Values are clipped to this size, so that sums of their squares stay finite.

    def __init__(self, n_classes: int, n_features: int) -> None:
        self.n_classes, self.n_features = whole("n_classes", n_classes, 2), whole("n_features", n_features)

    def _rows(self, X: Any) -> Array:
        rows = _for_kernels(X, np.float64)
        if rows.ndim != 2 or rows.shape[1] != self.n_features:
            raise UserError(f"X must have the shape (rows, {self.n_features}), not {rows.shape}.")
        largest = np.abs(rows).max(initial=0.0)
        if not math.isfinite(largest):
            raise UserError("X holds NaN or infinity. Fill the gaps first; the model has not been changed.")
        return rows if largest <= self._largest else rows.clip(-self._largest, self._largest)

    def _labels(self, y: Any, rows: int) -> Array:
        given = np.asarray(y)
        if given.shape != (rows,):
            raise UserError(f"y must have one label for each of the {rows} rows, not the shape {given.shape}.")
        codes = given.dtype.kind in "iub" or (given.dtype.kind == "f" and bool((given == np.round(given)).all()))
        if not codes or (rows and (given.min() < UNLABELLED or given.max() >= self.n_classes)):
            raise UserError(f"y must hold class codes from 0 to {self.n_classes - 1}, or {UNLABELLED} for no label.")
        return _for_kernels(given, np.int64)

    def _probabilities(self, given: Array | None, rows: int) -> Array:
        """The array for compiled code to fill. It has no columns if no probabilities are wanted."""
        if given is None:
            return np.empty((rows, 0))
        shape = (rows, self.n_classes)
        if not (isinstance(given, np.ndarray) and (given.shape, given.dtype) == (shape, float) and given.flags.carray):
            raise UserError(f"probabilities must be a writable, contiguous float64 array of the shape {shape}.")
        return given

    @staticmethod
    def _step_ends(bounds: Any, rows: int) -> Array:
        """For each row that begins a step, where that step ends; 0 for the other rows."""
        bounds = np.asarray(bounds)
        if bounds[0] != 0 or bounds[-1] != rows or (bounds[1:] <= bounds[:-1]).any():
            raise UserError(f"Step bounds must rise from 0 to {rows}.")
        ends = np.zeros(rows, dtype=np.int64)
        ends[bounds[:-1]] = bounds[1:]
        return ends


def _for_kernels(values: Any, dtype: type) -> Array:
    """Contiguous and writable. On one row, `np.require` takes ten times as long."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.writeable else array.copy()


class RowLoop(CheckedInput):
    """A learner that reads only labelled rows, and whose one compiled loop both predicts and learns."""

    predicts_without_change = True  # So a live model need not copy its arrays to predict.

    def predict(self, X: Array) -> Array:
        return self._predict_step(X, self._probabilities(None, len(X)))

    def predict_proba(self, X: Array) -> Array:
        probabilities = np.empty((len(X), self.n_classes))
        self._predict_step(X, probabilities)
        return probabilities

    def learn(self, X: Array, y: Array) -> None:
        rows = len(X)
        self._advance(X, self._labels(y, rows), np.zeros(rows, dtype=np.int64), self._probabilities(None, rows))

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        rows = len(X)
        return self._advance(
            X, self._labels(y, rows), self._step_ends(bounds, rows), self._probabilities(probabilities, rows)
        )

    def _predict_step(self, X: Array, probabilities: Array) -> Array:
        step_ends = np.zeros(len(X), dtype=np.int64)
        step_ends[:1] = len(X)
        return self._advance(X, np.full(len(X), UNLABELLED), step_ends, probabilities)

    def _advance(self, X: Array, y: Array, step_ends: Array, probabilities: Array) -> Array:
        """At each row, predict up to its `step_ends` entry, then learn the row if it has a label."""
        raise NotImplementedError


def level_codes(X: Array, categories: Categories) -> Array:
    """A column for each category, with the place of each row's level; `NO_LEVEL` for one that was never seen.

    >>> level_codes(np.array([[7.5, 0, 1], [2.5, 1, 0], [4.0, 0, 0]]), [(1, 3)]).tolist()
    [[1], [0], [-1]]
    """
    codes = np.empty((len(X), len(categories)), dtype=np.int64)
    for index, (start, stop) in enumerate(categories):
        indicators = X[:, start:stop]
        codes[:, index] = np.where(indicators.any(axis=1), indicators.argmax(axis=1), NO_LEVEL)
    return codes


def whole(name: str, value: Any, least: int = 1, most: int = 1_000_000) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UserError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, least: float = 0.0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise UserError(f"{name} must be a number, not {value!r}.")
    if not least <= float(value) <= most:
        limits = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise UserError(f"{name} must be {limits}, not {value!r}.")
    return float(value)


def positive(name: str, value: Any, most: float = math.inf) -> float:
    if number(name, value, most=most) == 0:
        raise UserError(f"{name} must be above 0.")
    return float(value)


def one_of(name: str, value: Any, *choices: Any) -> Any:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise UserError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
    return value
