"""The learner interface, and the argument checks that the built-in learners share."""

import math
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError


class Learner(Protocol):
    """Any class with these two methods. A stream is cut into steps, and each step calls both, in this order.

    The constructor receives the study's `params`, and `n_classes`, `n_features`, `seed` and `categories` (the start
    and stop column of each one-hot coded category) if it names them. Optional methods:

    - `reveal(X, y, rows)` takes labels that arrive late; without it they go to a further `learn`.
    - `run_steps(X, y, bounds)` predicts and learns the steps bounds[s]:bounds[s + 1] in one call.
    - `trace()` returns diagnostics to store: a name to an array with a value per row.
    - `fitted_labels()` returns the model's own labels for the step that it has just learnt.

    An attribute `caveat`, if it holds text after a run, is printed with that run's scores.
    Raise `Declined` with the reason from any method to decline a setting.
    """

    def predict(self, X: Array) -> Array:
        """A class code, 0 to n_classes - 1, for each row."""

    def learn(self, X: Array, y: Array) -> None:
        """The rows just predicted, with `UNLABELLED` where the label is hidden."""


class CheckedInput:
    """Compiled code does not check bounds, so every array passes through here on its way in."""

    def __init__(self, n_classes: int, n_features: int) -> None:
        self.n_classes, self.n_features = whole("n_classes", n_classes, 2), whole("n_features", n_features)

    def _rows(self, X: Any) -> Array:
        rows = np.require(X, np.float64, ("C", "W"))
        if rows.ndim != 2 or rows.shape[1] != self.n_features:
            raise UserError(f"X must have the shape (rows, {self.n_features}), not {rows.shape}.")
        if not np.isfinite(rows).all():
            raise UserError("X holds NaN or infinity. Fill the gaps first; the model has not been changed.")
        return rows

    def _labels(self, y: Any, rows: int) -> Array:
        given = np.asarray(y)
        if given.shape != (rows,):
            raise UserError(f"y must have one label for each of the {rows} rows, not the shape {given.shape}.")
        codes = given.dtype.kind in "iub" or (given.dtype.kind == "f" and bool((given == np.round(given)).all()))
        if not codes or (rows and (given.min() < UNLABELLED or given.max() >= self.n_classes)):
            raise UserError(f"y must hold class codes from 0 to {self.n_classes - 1}, or {UNLABELLED} for no label.")
        return np.require(given, np.int64, ("C", "W"))

    @staticmethod
    def _step_ends(bounds: Any, rows: int) -> Array:
        """For each row that begins a step, where that step ends; 0 for the other rows."""
        bounds = np.asarray(bounds)
        if bounds[0] != 0 or bounds[-1] != rows or (bounds[1:] <= bounds[:-1]).any():
            raise UserError(f"Step bounds must rise from 0 to {rows}.")
        ends = np.zeros(rows, dtype=np.int64)
        ends[bounds[:-1]] = bounds[1:]
        return ends


class RowLoop(CheckedInput):
    """A learner that reads only labelled rows, and whose one compiled loop both predicts and learns."""

    def predict(self, X: Array) -> Array:
        step_ends = np.zeros(len(X), dtype=np.int64)
        step_ends[:1] = len(X)
        return self._advance(X, np.full(len(X), UNLABELLED), step_ends)

    def learn(self, X: Array, y: Array) -> None:
        self._advance(X, self._labels(y, len(X)), np.zeros(len(X), dtype=np.int64))

    def run_steps(self, X: Array, y: Array, bounds: Array) -> Array:
        return self._advance(X, self._labels(y, len(X)), self._step_ends(bounds, len(X)))

    def _advance(self, X: Array, y: Array, step_ends: Array) -> Array:
        """At each row, predict up to its `step_ends` entry, then learn the row if it has a label."""
        raise NotImplementedError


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
