"""A user's own metric: a function of the true and the predicted class codes that returns one number."""

import inspect
import numbers
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.base.user_code import load_object
from driftstudy.metrics.base import Metric, Outcome, Periods, Undefined
from driftstudy.metrics.registry import KEY_COLUMNS, REPLACEABLE, score_columns

Function = Callable[..., Any]
OFFERED = ("probabilities", "classes", "positive", "rows")


def own_metric(
    function: str | Function, higher_is_better: bool, name: str | None = None, title: str | None = None
) -> Metric:
    """Runs none of the user's code, so that a report can be rebuilt where that code is absent."""
    if isinstance(function, str) and not re.fullmatch(r".+:\w+", function):
        raise UserError(f"Cannot read the metric {function!r}. Write file.py:function or module:function.")
    name = name or (function.rpartition(":")[2] if isinstance(function, str) else getattr(function, "__name__", ""))
    if not re.fullmatch(r"\w+", name):
        raise UserError(f"A metric's name becomes a column, so use letters, digits and _ in it, not {name!r}.")
    if name in (*score_columns(), *KEY_COLUMNS) and name not in REPLACEABLE:
        raise UserError(f"The scores already have a column {name!r}. Give your metric another name.")
    return Metric(
        name,
        title or name.replace("_", " "),
        partial(_per_period, name, function),
        higher_is_better=higher_is_better,
        unit="",
        undefined="its function returned no finite number",
    )


def check_own(function: str | Function) -> tuple[Function, list[str]]:
    """The function, and which of `OFFERED` it names."""
    loaded = load_object(function) if isinstance(function, str) else function
    try:
        signature = inspect.signature(loaded)
        wanted = [name for name in OFFERED if name in signature.parameters]
        signature.bind("truth", "predictions", **dict.fromkeys(wanted))
    except (TypeError, ValueError) as error:
        raise UserError(
            f"Cannot use {function} as a metric: {error}. It must be a function of (truth, predictions), which may "
            f"also name any of {', '.join(OFFERED)}."
        ) from None
    return loaded, wanted


def _per_period(name: str, function: str | Function, outcome: Outcome, periods: Periods) -> Array:
    loaded, wanted = check_own(function)
    if "probabilities" in wanted and outcome.probabilities is None:
        raise Undefined(outcome.no_probabilities)
    call = partial(_call, name, loaded, wanted, outcome)
    if periods is outcome.whole:
        return np.array([call(periods.rows(0))])
    return np.array([_or_gap(partial(call, periods.rows(period))) for period in range(len(periods))])


def _or_gap(call: Callable[[], float]) -> float:
    """A function that suits a whole stream may well fail on a period that lacks a class."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return call()
    except UserError:
        return np.nan


def _call(name: str, function: Function, wanted: list[str], outcome: Outcome, part: slice | Array) -> float:
    """The function gets copies, so it cannot change what the other metrics see."""
    offered = {
        "probabilities": None if outcome.probabilities is None else outcome.probabilities[part].astype(np.float64),
        "classes": outcome.classes,
        "positive": outcome.positive,
        "rows": outcome.file_rows[part].copy(),
    }
    truth, predictions = outcome.truth[part].astype(np.int64), outcome.predictions[part].astype(np.int64)
    try:
        value = function(truth, predictions, **{key: offered[key] for key in wanted})
    except (Exception, SystemExit) as error:
        raise UserError(
            f"The metric {name!r} failed: {type(error).__name__}: {error}. Correct its function."
        ) from error
    if value is not None and not isinstance(value, numbers.Real | np.bool_):
        raise UserError(
            f"The metric {name!r} returned {value!r:.60}. Return one number, or None where it has no value."
        )
    return float(value) if value is not None and np.isfinite(float(value)) else np.nan
