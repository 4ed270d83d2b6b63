"""The recent rows on which a batch model is fitted, and when to fit it again."""

import math
from collections import Counter, deque
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of
from driftstudy.base.errors import UserError
from driftstudy.methods.learner import one_of, whole

DOUBLED = 0.5
SHORTEST_STAY = 0.5  # Of the window's duration.
MOST_IN_RESERVE = 2000  # Labels of each class.


class Window:
    """Its size and its interval are each a number of labelled rows, or a duration.

    A duration goes by the rows' own dates. But the latest rows have only the quickest class's labels, so a label stays
    for at least half that duration after it came, however old its row is.

    Args:
        unlabelled: How many of the latest unlabelled rows to keep as well.
        allow_for_delay: If false, a label leaves with its row, and no `Reserve` is kept.
        new_share: A fit is also due once this share of all the labels so far is new, so that a long interval does not
            leave the first rows without a model.
    """

    def __init__(
        self,
        size: int | str,
        interval: int | str,
        unlabelled: int = 0,
        allow_for_delay: bool = True,
        new_share: float = DOUBLED,
    ) -> None:
        self.capacity, self._span = _labels_or_seconds("window", size)
        self._labels_between, self._seconds_between = _labels_or_seconds("refit_every", interval)
        self._new_share = new_share
        self._reserve = Reserve() if one_of("allow_for_delay", allow_for_delay, True, False) else None
        self._labelled: dict[int, tuple[float, Array, int]] = {}  # By row, in order of arrival: time, features, label.
        self._unlabelled: dict[int, Array] = {}
        self._most_unlabelled = unlabelled
        self._times: deque[float] = deque()  # Of the rows within the duration.
        self._timed = min(self._span, self._seconds_between) < math.inf
        self._now, self._fitted_at, self._in_batch = 0.0, math.inf, False
        self._rows = self._new_unlabelled = self.labels = self.new_labels = self.too_late = 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_reserve" not in state:  # Pickled by version 0.2, which did not note the rows.
            self._labelled = dict(enumerate(state["_labelled"], start=-len(state["_labelled"])))
            self._reserve, self._new_share = None, DOUBLED

    @property
    def last_label(self) -> int | None:
        if not self._labelled:
            return None
        _, _, label = next(reversed(self._labelled.values()))
        return label

    def add_step(self, X: Array, labels: list[int], times: list[float] | None) -> None:
        if self._timed and times is None:
            raise UserError(
                "A duration in `window` or `refit_every` needs the rows' dates. Name the stream's column of dates "
                "with `time`, or give a number of labelled rows instead."
            )
        step_began = times[0] if times else 0.0
        for index, label in enumerate(labels):
            self._now = times[index] if times else 0.0
            if label != UNLABELLED:
                self._add(self._rows + index, self._now, X[index], label)
            elif self._most_unlabelled:
                self._add_unlabelled(self._rows + index, X[index])
        self._rows, self._in_batch = self._rows + len(labels), bool(times) and self._now > step_began
        if times:
            self._fitted_at = min(self._fitted_at, step_began)
            if self._span < math.inf:
                self._times.extend(times)
                while self._times[0] <= self._now - self._span:
                    self._times.popleft()

    def add_late(self, X: Array, labels: list[int], rows: list[int]) -> None:
        """A row's label replaces any that it had before."""
        for features, label, row in zip(X, labels, rows, strict=True):
            if label == UNLABELLED:
                continue
            self._unlabelled.pop(row, None)
            self._labelled.pop(row, None)
            time = self._times[row - self._rows] if 0 < self._rows - row <= len(self._times) else -math.inf
            if self._span == math.inf:
                self._add(row, self._now, features, label)
            elif self._reserve is not None:
                self._add(row, max(time, self._now - (1 - SHORTEST_STAY) * self._span), features, label)
            elif time > -math.inf:
                self._add(row, time, features, label)
            else:
                self.too_late += 1

    def due(self) -> bool:
        if self.new_labels and self.new_labels >= min(self._labels_between, self._new_share * self.labels):
            return True
        if self._seconds_between < math.inf:
            waited = self._now - self._fitted_at
            # A batch's late labels follow its own rows at once, and should not miss the fit that those set off.
            on_time = waited >= self._seconds_between or (waited == 0 and self._in_batch)
            return on_time and self.new_labels + self._new_unlabelled > 0
        return self._new_unlabelled >= max(len(self._unlabelled) / 2, 1)

    def take(self) -> tuple[Array, Array]:
        """The rows to fit, labelled ones first in the order in which their labels came. It restarts the interval."""
        self._fitted_at, self.new_labels, self._new_unlabelled = self._now, 0, 0
        if self._span < math.inf:
            self._labelled = {row: held for row, held in self._labelled.items() if held[0] > self._now - self._span}
        examples = [(features, label) for _, features, label in self._labelled.values()]
        if self._reserve is not None:
            examples = self._reserve.lent_to([label for _, label in examples]) + examples
        examples += [(features, UNLABELLED) for features in self._unlabelled.values()]
        return np.array([features for features, _ in examples]), np.array([y for _, y in examples], dtype=np.int64)

    def _add(self, row: int, time: float, features: Array, label: int) -> None:
        features = features.copy()
        self._labelled[row] = time, features, label
        if len(self._labelled) > self.capacity:
            del self._labelled[next(iter(self._labelled))]
        if self._reserve is not None:
            self._reserve.add(row, features, label, late=row < self._rows)
        self.labels += 1
        self.new_labels += 1

    def _add_unlabelled(self, row: int, features: Array) -> None:
        self._unlabelled[row] = features.copy()
        self._new_unlabelled += 1
        if len(self._unlabelled) > self._most_unlabelled:
            del self._unlabelled[next(iter(self._unlabelled))]


class Reserve:
    """Each class's latest labels, for a window of one class, as when the others are confirmed once a month.

    It lends only where one class's labels have overtaken another's. Labels that come in the order of their rows show
    a true run of one class.
    """

    def __init__(self) -> None:
        self._latest: dict[int, deque[Array]] = {}
        self._counts: Counter[int] = Counter()
        self._newest_row, self._newest_label = -1, UNLABELLED
        self._overtaken = False

    def add(self, row: int, features: Array, label: int, late: bool) -> None:
        self._counts[label] += 1
        if row > self._newest_row:
            self._newest_row, self._newest_label = row, label
        elif label != self._newest_label:
            self._overtaken = True
        if late or self._overtaken:
            self._latest.setdefault(label, deque(maxlen=MOST_IN_RESERVE)).append(features)

    def lent_to(self, labels: list[int]) -> list[tuple[Array, int]]:
        """Rows of the other classes, in their usual proportion to this one."""
        if not self._overtaken or len(set(labels)) != 1:
            return []
        lent = []
        for label, rows in self._latest.items():
            if label != labels[0]:
                wanted = math.ceil(len(labels) * self._counts[label] / self._counts[labels[0]])
                lent += [(features, label) for features in list(rows)[-wanted:]]
        return lent


def _labels_or_seconds(name: str, value: Any) -> tuple[float, float]:
    """The one that is not given is infinite."""
    if not isinstance(value, str):
        return whole(name, value), math.inf
    try:
        seconds = seconds_of(value)
    except UserError as error:
        raise UserError(f"{name} is a number of labelled rows, or a duration. {error}") from None
    if not seconds:
        raise UserError(f"{name} must be longer than {value}.")
    return math.inf, seconds
