"""The model that is already in production, replayed from its column in the log."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import Declined, UserError

_TARGET = f"{__name__}:Logged"


class Logged:
    """Answers what the log says that a production model answered. It learns nothing.

    Args:
        column: The column that holds that model's score for the positive class, from 0 to 1, or its class. The column
            is then no feature for any method, and rows in which it is empty are scored for none.

    >>> incumbent = Logged("score")
    >>> incumbent.tell_logged({"score": np.array([[0.9, 0.1], [0.3, 0.7]])})
    >>> incumbent.predict(np.zeros((2, 1))).tolist()
    [0, 1]
    """

    def __init__(self, column: str) -> None:
        if not isinstance(column, str) or not column:
            raise UserError(f"column must be the name of a column, not {column!r}.")
        self.column = column
        self._answers: Array | None = None

    def tell_logged(self, logged: Mapping[str, Array]) -> None:
        self._answers = logged.get(self.column)

    def predict(self, X: Array) -> Array:
        classes: Array = self.predict_proba(X).argmax(axis=1)
        return classes

    def predict_proba(self, X: Array) -> Array:
        if self._answers is None:
            raise Declined(f"the stream has no logged column {self.column!r}")
        return np.nan_to_num(self._answers, nan=1 / self._answers.shape[1])

    def learn(self, X: Array, y: Array) -> None:
        self._answers = None

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        classes = self.predict(X)
        if probabilities is not None:
            probabilities[:] = self.predict_proba(X)
        self.learn(X, y)
        return classes


def logged_columns(methods: Iterable[tuple[Any, Mapping[str, Any]]]) -> list[str]:
    """The columns that these methods replay, given each one's target and params. They are read apart from features."""
    columns = (params.get("column") for target, params in methods if target is Logged or target == _TARGET)
    return sorted({column for column in columns if isinstance(column, str)})
