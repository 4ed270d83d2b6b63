"""What a metric is, and what it is computed from: a run's scored rows, and the periods that they form."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from driftstudy.base.arrays import Array

Series = tuple[Array, Array]  # Rows of the stream, and a value at each.
Function = TypeVar("Function", bound=Callable[..., Any])

FADING = 0.999  # The OSNN paper's.
CURVE_PREFIX = "curve:"
CURVE_PERIODS = 50  # At most.
FEWEST_ROWS_IN_PERIOD = 20


class Periods:
    """Consecutive stretches of `rows` scored rows, which begin at the offsets `starts`."""

    def __init__(self, starts: Array, rows: int) -> None:
        self.starts = np.asarray(starts, dtype=np.int64)
        self.stops = np.append(self.starts[1:], rows)
        self.sizes = self.stops - self.starts

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def of_row(self) -> Array:
        return np.repeat(np.arange(len(self)), self.stops - self.starts)

    def rows(self, period: int) -> slice | Array:
        return slice(self.starts[period], self.stops[period])

    def totals(self, of_stretches: Array) -> Array:
        """Each period's totals, from those that were counted by `of_row`."""
        return of_stretches

    def sum(self, values: Array) -> Array:
        return self.totals(np.add.reduceat(values, self.starts, dtype=np.float64))

    def mean(self, values: Array) -> Array:
        means: Array = self.sum(values) / self.sizes
        return means


class AllButOne(Periods):
    """For the jackknife: each period is all the rows but those of one stretch. `of_row` gives a row's stretch."""

    def __init__(self, starts: Array, rows: int) -> None:
        super().__init__(starts, rows)
        self.sizes = rows - self.sizes

    def rows(self, period: int) -> Array:
        return np.flatnonzero(self.of_row != period)

    def totals(self, of_stretches: Array) -> Array:
        totals: Array = of_stretches.sum(axis=0) - of_stretches
        return totals


@dataclass(frozen=True, eq=False)
class Outcome:
    """`truth`, `predictions` and `probabilities` hold the scored rows only, in order.

    Attributes:
        rows: Where in the stream each scored row is.
        file_rows: The same rows' numbers in the user's data.
        drifts: The rows of the stream at which its concept is known to change.
        no_probabilities: Why `probabilities` is None.
        labelled_rows: The rows of the stream, scored or not, whose labels reached the learner.
        revealed_at: The row at which each of those labels did.
        batch_accuracies: The accuracy of each full batch, the first included, if the learner labelled the first.
        costs: What a miss and what a false alarm would cost on each scored row, if the stream says so.
        alarms: The rows of the stream at which the learner signalled a drift, if it tells.
        drift_widths, detect_within: As in the `Stream`.
    """

    truth: Array
    predictions: Array
    probabilities: Array | None
    classes: tuple[str, ...]
    positive: int
    fading: float
    rows: Array
    file_rows: Array
    drifts: tuple[int, ...]
    no_probabilities: str
    labelled_rows: Array
    revealed_at: Array
    seconds: float
    model_bytes: int | None
    batch_accuracies: Array | None
    costs: Array | None = None
    alarms: Array | None = None
    drift_widths: tuple[int, ...] | None = None
    detect_within: int | None = None
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def hits(self) -> Array:
        hits: Array = self.truth == self.predictions
        return hits

    @cached_property
    def whole(self) -> Periods:
        return Periods(np.zeros(1), len(self.truth))

    @cached_property
    def curve_periods(self) -> Periods:
        rows = len(self.truth)
        count = min(CURVE_PERIODS, max(rows // FEWEST_ROWS_IN_PERIOD, 1))
        return Periods(np.arange(count) * rows // count, rows)


def once(function: Function) -> Function:
    """For work that several metrics share: it is done once for an outcome and the further arguments."""

    @wraps(function)
    def remembered(outcome: Outcome, *arguments: Any) -> Any:
        key = (function, *arguments)
        if key not in outcome.memo:
            outcome.memo[key] = function(outcome, *arguments)
        return outcome.memo[key]

    return cast(Function, remembered)


def ratio(above: Array, below: Array, otherwise: float = np.nan) -> Array:
    quotient: Array = np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below > 0)
    return quotient


class Undefined(Exception):
    """A metric has no value for this run. The message says why."""


@dataclass(frozen=True)
class Metric:
    """Most metrics need only `per_period`: the score takes all scored rows as one period, and the curve cuts them up.

    Attributes:
        name: Its column in scores.csv, and its name in a study file.
        per_period: Its value in each period, NaN where it has none.
        overall: Its score, if that is not its value over one period.
        over_time: Its curve, if that is not its value in each period.
        curve_note: What a point of the curve is, for a caption.
        of_positive: Whether, with two classes, it speaks of the positive one.
        of_decisions: Whether it judges the predicted classes, and so depends on the decision rule.
        faded: Whether it is a summary of a faded curve.
        undefined: Why it has no value, when it comes out as NaN.
    """

    name: str
    title: str
    per_period: Callable[[Outcome, Periods], Array] | None = None
    _: KW_ONLY
    overall: Callable[[Outcome], float] | None = None
    over_time: Callable[[Outcome], Series] | None = None
    curve_note: str = f"each point is one of up to {CURVE_PERIODS} consecutive periods"
    higher_is_better: bool = True
    unit: str = "%"
    needs_probabilities: bool = False
    of_positive: bool = False
    of_decisions: bool = True
    faded: bool = False
    undefined: str = "it is not defined on these rows"

    @property
    def has_curve(self) -> bool:
        return bool(self.over_time or self.per_period)

    @property
    def series(self) -> str:
        """The name of its curve in curves.parquet, where the first format called the only curve `accuracy`."""
        return "accuracy" if self.name == "prequential_accuracy" else CURVE_PREFIX + self.name

    @property
    def modules(self) -> tuple[str, ...]:
        """The modules that compute it."""
        functions = (getattr(function, "func", function) for function in (self.overall, self.per_period) if function)
        return tuple(sorted({function.__module__ for function in functions}))

    def value(self, outcome: Outcome) -> float:
        """Raises `Undefined` if there is none."""
        value = self.overall(outcome) if self.overall else self.by_period(outcome, outcome.whole)[0]
        if not math.isfinite(value):
            raise Undefined(self.undefined)
        return float(value)

    def by_period(self, outcome: Outcome, periods: Periods) -> Array:
        if not self.per_period:
            raise Undefined("it has no value for a period")
        if self.needs_probabilities and outcome.probabilities is None:
            raise Undefined(outcome.no_probabilities)
        return self.per_period(outcome, periods)

    def curve(self, outcome: Outcome) -> Series:
        if self.over_time:
            return self.over_time(outcome)
        periods = outcome.curve_periods
        return outcome.rows[periods.stops - 1], self.by_period(outcome, periods)
