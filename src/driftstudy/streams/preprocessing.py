"""From a stream's rows to what a learner sees: scaling and imputation, from earlier rows alone."""

import copy
import math
from itertools import pairwise
from typing import Any, Self

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.clock import Tellings
from driftstudy.streams.stream import Stream

FREEZE_AFTER = 200


def to_unit_range(X: Array, low: Array | None = None, high: Array | None = None) -> Array:
    """Map each column from [low, high], by default its own range, to [-1, 1]."""
    low = np.nanmin(X, axis=0) if low is None else low
    high = np.nanmax(X, axis=0) if high is None else high
    span = np.where(high > low, high - low, 1.0)
    return (2 * X - (high + low)) / span


class _Stateful:
    """Its attributes are numbers, arrays and others of its kind. Saved models hold them by name: rename none."""

    def state(self) -> dict[str, Any]:
        attributes = vars(self).items()
        return {name: value.state() if isinstance(value, _Stateful) else value for name, value in attributes}

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value.copy() if isinstance(value, (np.ndarray, _Stateful)) else value)
        return twin

    def restore(self, state: dict[str, Any]) -> None:
        for name, value in vars(self).items():
            if isinstance(value, _Stateful):
                value.restore(state[name])
            else:
                setattr(self, name, state[name])


class Imputation(_Stateful):
    """Fills each gap with the mean of its column's earlier values. Gaps before the first value stay."""

    def __init__(self, columns: int) -> None:
        self._sum, self._count = np.full(columns, -0.0), np.zeros(columns)

    def fill(self, rows: Array) -> Array:
        known = ~np.isnan(rows)
        if known.all():
            _continue_sums(self._sum, rows)
            self._count += len(rows)
            return rows
        sums, counts = _continue_sums(self._sum, np.where(known, rows, 0.0)), _continue_sums(self._count, known)
        with np.errstate(invalid="ignore"):
            return np.where(known, rows, sums / counts)


class NoScaling(Imputation):
    def scale(self, rows: Array, initial: bool) -> Array:
        return np.nan_to_num(self.fill(rows))


class StandardScaling(_Stateful):
    """Standardises each column by the rows seen so far, and fills its gaps.

    The mean and deviation freeze after the initial step, whose rows arrive together, or else after `FREEZE_AFTER`
    rows. A column that has not varied by then freezes `FREEZE_AFTER` rows after it first does, so that its unit
    never matters.
    """

    def __init__(self, columns: int) -> None:
        self._imputation, self._rows, self._usual_freeze = Imputation(columns), 0, FREEZE_AFTER
        self._origin = np.full(columns, np.nan)  # The first value. It keeps large offsets out of the sums of squares.
        self._freeze = np.full(columns, np.inf)
        self._moments = np.zeros((columns, 3))  # The count, the sum and the sum of squares.
        self._mean, self._deviation = np.zeros(columns), np.ones(columns)

    def scale(self, rows: Array, initial: bool) -> Array:
        known = ~np.isnan(rows)
        if initial:
            self._usual_freeze = len(rows)
        if len(unset := np.flatnonzero(np.isnan(self._origin))):
            self._origin[unset] = rows[known[:, unset].argmax(axis=0), unset]
        shifted = self._imputation.fill(rows - self._origin)
        with np.errstate(over="ignore"):
            scaled = (shifted - self._mean) / self._deviation
            if len(moving := np.flatnonzero(self._freeze > self._rows)):
                mean, deviation = self._follow(moving, shifted[:, moving], known[:, moving])
                source = -1 if initial else slice(None)
                scaled[:, moving] = (shifted[:, moving] - mean[source]) / deviation[source]
        self._rows += len(rows)
        return np.nan_to_num(scaled, copy=False)

    def _follow(self, columns: Array, shifted: Array, known: Array) -> tuple[Array, Array]:
        """The mean and deviation at each row, for columns that have not frozen."""
        varied, freeze = known & (shifted != 0), self._freeze[columns]
        first = self._rows + varied.argmax(axis=0)
        on_waking = np.where(first < self._usual_freeze, self._usual_freeze, first + FREEZE_AFTER)
        self._freeze[columns] = freeze = np.where(np.isinf(freeze) & varied.any(axis=0), on_waking, freeze)
        seen = known & (self._rows + np.arange(len(known))[:, None] < freeze)
        values, moments = np.where(seen, shifted, 0.0), self._moments[columns]
        sums = _continue_sums(moments, np.stack([seen, values, values**2], axis=-1))
        count = np.maximum(sums[..., 0], 1)
        mean = sums[..., 1] / count
        deviation = np.sqrt(np.maximum(sums[..., 2] / count - mean**2, 0.0))
        deviation[deviation == 0] = 1.0
        self._moments[columns], self._mean[columns], self._deviation[columns] = moments, mean[-1], deviation[-1]
        return mean, deviation


def _continue_sums(totals: Array, terms: Array) -> Array:
    """Running sums that start from `totals` and update it. Adding in row order makes them the same in any steps."""
    sums = terms.astype(np.float64)
    sums[0] += totals
    totals[:] = np.cumsum(sums, axis=0, out=sums)[-1]
    return sums


TAIL = 0.16  # The share of a normal sample that lies over one deviation above its mean.
LINEAR_UP_TO, LARGEST = 3.0, 10.0
WINDOW = 200
REFIT_AT = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, WINDOW)
ENOUGH_TO_SETTLE = 30
WAKING = 10  # How many times wider than its scale a column must spread to be fitted again.

Fit = tuple[int, float, float]  # From which row on, and the values that map to -1 and 1.


class RobustScaling:
    """Maps each column's 16th and 84th percentile to -1 and 1, damps values beyond 3, and fills gaps with 0."""

    def __init__(self, columns: int) -> None:
        self._columns = [_Column() for _ in range(columns)]

    def state(self) -> dict[str, Any]:
        return {str(index): column.state() for index, column in enumerate(self._columns)}

    def copy(self) -> "RobustScaling":
        twin = RobustScaling(0)
        twin._columns = [column.copy() for column in self._columns]
        return twin

    def restore(self, state: dict[str, Any]) -> None:
        for index, column in enumerate(self._columns):
            column.restore(state[str(index)])

    def scale(self, rows: Array, initial: bool) -> Array:
        scaled = np.empty(rows.shape, order="F")
        with np.errstate(all="ignore"):
            for index, (column, values) in enumerate(zip(self._columns, np.ascontiguousarray(rows.T), strict=True)):
                scaled[:, index] = column.scale(values, initial)
        scaled[np.isnan(scaled)] = 0.0  # A gap, or a column that has yet to vary.
        far = np.abs(scaled) > LINEAR_UP_TO
        damped = LINEAR_UP_TO + np.log1p(np.abs(scaled[far]) - LINEAR_UP_TO)
        scaled[far] = np.copysign(np.minimum(damped, LARGEST), scaled[far])
        return scaled


class _Column(_Stateful):
    """Percentiles are of the column's changes: a value that repeats the one before it says nothing of the spread.

    They are refitted as the first `WINDOW` changes come, or once on an initial step that has enough. From then on
    they are settled, unless a later window of changes spreads far wider.
    """

    def __init__(self) -> None:
        self._last, self._low, self._high = np.nan, np.nan, np.nan
        self._window, self._settled = np.empty(0), False

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # The window is replaced, and never changed.
        return twin

    def scale(self, values: Array, initial: bool) -> Array | float:
        if len(values) == 1 and self._settled and len(self._window) + 1 < WINDOW:  # The fast path: no refit is due.
            value = values[0]
            if value != self._last and not math.isnan(value):
                self._last, self._window = value, np.concatenate([self._window, values])
            return float(2 * (value - self._low) / (self._high - self._low) - 1)
        known = np.flatnonzero(~np.isnan(values))
        sequence = np.concatenate([[self._last], values[known]])
        changed, self._last = known[sequence[1:] != sequence[:-1]], sequence[-1]
        fits = [(0, self._low, self._high)]
        if initial and len(changed) >= ENOUGH_TO_SETTLE:
            fits.append(self._fit(0, values[changed]))
            self._settled = True
        else:
            fits += self._follow(values[changed], changed)
        scaled = np.empty(len(values))
        for (start, low, high), (stop, *_) in zip(fits, [*fits[1:], (len(values),)], strict=True):
            scaled[start:stop] = 2 * (values[start:stop] - low) / (high - low) - 1
        return scaled

    def _follow(self, changes: Array, rows: Array) -> list[Fit]:
        earlier, sample, fits = len(self._window), np.concatenate([self._window, changes]), []
        if not self._settled:
            counts = [count for count in REFIT_AT if earlier < count <= len(sample)]
            fits = [self._fit(rows[count - 1 - earlier], sample[:count]) for count in counts]
            self._settled = len(sample) >= WINDOW
        whole = len(sample) - len(sample) % WINDOW
        if whole:
            windows = np.sort(sample[:whole].reshape(-1, WINDOW))
            spreads = windows[:, 2 * WINDOW // 3] - windows[:, WINDOW // 3]  # A burst of outliers must not count.
            for index in np.flatnonzero(2 * spreads > WAKING * (self._high - self._low)):
                if 2 * spreads[index] > WAKING * (self._high - self._low):
                    fits.append(self._fit(rows[(index + 1) * WINDOW - 1 - earlier], windows[index]))
        self._window = sample[whole:].copy()
        return fits

    def _fit(self, row: int, sample: Array) -> Fit:
        ordered, beyond = np.sort(sample), int(TAIL * len(sample))
        self._low, self._high = ordered[beyond], ordered[-1 - beyond]
        return row, self._low, self._high


EXTREME = 100  # In standard deviations.
_SCALERS: dict[str, type[StandardScaling | RobustScaling | NoScaling]] = {
    "standard": StandardScaling,
    "robust": RobustScaling,
    "none": NoScaling,
}
_CELLS_PER_BLOCK, _FEWEST_ROWS_PER_BLOCK = 2**18, 1024  # Blocks bound the temporary arrays.


class Preparation:
    """Fills gaps, scales numbers and codes large categories. It is fitted as it goes, on earlier rows alone.

    The prepared columns are those of `Stream.X`, then 1 + n_classes for each large category.

    >>> stream = Stream("s", np.array([[1.0], [3.0], [np.nan]]), np.array([0, 1, 0]), ("a", "b"))
    >>> Preparation(stream).scale(stream.X).ravel().tolist()
    [1.0, 3.0, 2.0]
    """

    def __init__(self, stream: Stream) -> None:
        """Only the stream's columns, classes and choice of scaling are read."""
        self._numeric, self._scaling = np.flatnonzero(stream.numeric_columns()), stream.scaling
        self._names = [stream.features[i] if stream.features else f"column {i}" for i in self._numeric]
        self._scaler = _SCALERS[stream.scaling](len(self._numeric))
        self._largest = np.zeros(len(self._numeric))
        self._codings = []
        if stream.large_categories:
            from driftstudy.streams.target_encoding import CategoryCoding  # Numba is slow to import.

            self._codings = [CategoryCoding(len(stream.classes)) for _ in stream.large_categories]

    def state(self) -> dict[str, Any]:
        """All that it has fitted, as JSON's types and arrays."""
        return {
            "numeric": self._numeric,
            "names": self._names,
            "scaling": self._scaling,
            "scaler": self._scaler.state(),
            "largest": self._largest,
            "codings": {str(index): coding.state() for index, coding in enumerate(self._codings)},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        self = cls.__new__(cls)
        self._numeric, self._names, self._largest = state["numeric"], state["names"], state["largest"]
        self._scaling, self._scaler = state["scaling"], _SCALERS[state["scaling"]](len(self._numeric))
        self._scaler.restore(state["scaler"])
        self._codings = []
        if state["codings"]:
            from driftstudy.streams.target_encoding import CategoryCoding

            self._codings = [CategoryCoding.from_state(counts) for counts in state["codings"].values()]
        return self

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._scaler, twin._codings = self._scaler.copy(), copy.deepcopy(self._codings)
        return twin

    def replay(self, stream: Stream, bounds: Array, told: Tellings, initial_rows: int = 0) -> Array:
        """A whole stream at once, as `step` and `learn` would prepare it with these steps and labels."""
        X = self.scale(stream.X, initial_rows)
        if stream.codes is None:
            return X
        own_step_end, known_from = (bounds[np.searchsorted(bounds, at, "right")] for at in (told.rows, told.at))
        # A step's own labels come first, and then late ones in order of arrival, as they do for the learner.
        late = known_from > own_step_end
        order = np.lexsort((np.where(late, np.arange(len(late)), told.rows), late, known_from))
        told = told.take(order)
        return np.hstack([X, *self._advance(stream.codes, stream.codes[told.rows], told.labels, known_from[order])])

    def step(self, X: Array, codes: Array) -> Array:
        """The next rows. `codes` has a column for each large category."""
        no_labels = np.empty(0, dtype=np.int64)
        return np.hstack([self.scale(X), *self._advance(codes, codes[:0], no_labels, no_labels)])

    def learn(self, codes: Array, y: Array) -> None:
        """Labels that have just been revealed, with their rows' codes."""
        self._advance(codes[:0], codes, y, np.zeros(len(y), dtype=np.int64))

    def scale(self, X: Array, initial_rows: int = 0) -> Array:
        """The next rows of `Stream.X`, finite and scaled. The first `initial_rows` arrive together."""
        untouched = self._scaling == "none" and not np.isnan(X).any()
        prepared = X if untouched else X.copy()
        size = max(_CELLS_PER_BLOCK // max(len(self._numeric), 1), _FEWEST_ROWS_PER_BLOCK)
        for start, stop in pairwise(sorted({0, *range(initial_rows, len(X), size), len(X)})):
            block = self._scaler.scale(X[start:stop, self._numeric], initial=stop == initial_rows)
            if not untouched:
                prepared[start:stop, self._numeric] = block
            if self._scaling == "standard":
                self._largest = np.maximum(self._largest, np.abs(block).max(axis=0))
        return prepared

    @property
    def caveat(self) -> str:
        """Empty unless standard scaling has made a column extreme."""
        extreme = [repr(self._names[column]) for column in np.flatnonzero(self._largest > EXTREME)]
        if not extreme:
            return ""
        columns = ", ".join(extreme[:3]) + (f" and {len(extreme) - 3} more" if len(extreme) > 3 else "")
        return (
            f"standard scaling left values of {columns} over {EXTREME} deviations from the mean, "
            "which can derail a method; set `scaling: robust`"
        )

    def _advance(self, codes: Array, label_codes: Array, y: Array, known_from: Array) -> list[Array]:
        return [
            coding.advance(codes[:, column], label_codes[:, column], y, known_from)
            for column, coding in enumerate(self._codings)
        ]
