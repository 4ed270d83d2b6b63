"""Where one class's labels come sooner than another's, the newest labels are a biased sample."""

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array

MOST_HELD = 5000
BIASING_GAP = 200  # Rows by which one class's labels outrun another's.


class LabelMaturity:
    """A class's lag is the age of the latest row that is known to be of it, taken whenever one of its labels comes.

    A label is mature once its row is as old as the longest lag. So if all classes are equally late, none waits.
    While labels of only one class have come, the others' lags are unknown, and all wait.
    """

    def __init__(self, n_classes: int, width: int) -> None:
        self._latest, self._lags = np.full(n_classes, -np.inf), np.zeros(n_classes)
        self._Z, self._y = np.empty((0, width)), np.empty(0, dtype=np.int64)
        self.biased = False  # Whether the lags have ever been further apart than BIASING_GAP.

    @property
    def holds_prompt_labels(self) -> bool:
        """A label that comes within its own batch is then just the quickest of a biased sample."""
        return self.biased or (len(self._y) > 0 and len(self.classes_heard) == 1)

    @property
    def classes_heard(self) -> Array:
        return np.flatnonzero(self._latest >= 0)

    @property
    def slowest_class(self) -> int:
        return int(self._lags.argmax())

    @property
    def waiting(self) -> tuple[Array, Array]:
        return self._Z, self._y

    def note_prompt(self, rows: Array, y: Array) -> None:
        """Labels that came with their rows."""
        self._latest[y], self._lags[y] = rows, 0

    def note_late(self, rows: Array, y: Array, now: int) -> None:
        np.maximum.at(self._latest, y, rows)
        self._lags[y] = now - self._latest[y]
        lags = self._lags[self._latest >= 0]
        self.biased |= bool(len(lags) and lags.max() - lags.min() > BIASING_GAP)

    def mature(self, Z: Array, y: Array, now: int) -> tuple[Array, Array]:
        """Of these labels and the waiting ones, in the order of their rows. `Z` ends with the row number."""
        Z, y = np.concatenate([self._Z, Z]), np.concatenate([self._y, y])
        order = np.argsort(Z[:, -1], kind="stable")
        lag = self._lags.max() if len(self.classes_heard) > 1 else np.inf
        count = max(np.count_nonzero(Z[:, -1] <= now - lag), len(y) - MOST_HELD)
        self._Z, self._y = Z[order[count:]], y[order[count:]]
        return Z[order[:count]], y[order[:count]]


FIRST_ROWS, FIRST_CELLS = 5000, 500_000  # What is kept of a stream's start.
FEWEST_TESTED, MOST_TESTED = 10, 50  # Labels.
DRAWS, SIGNIFICANCE = 200, 0.1


class SoleClass:
    """What to believe while every label so far is of one class. Before any, the positive class is the least likely.

    The labels may be a fair sample, of rows that are nearly all of that class. Or that class is just confirmed sooner,
    as fraud is, and the rows without a label are of the others. They count as a fair sample if most rows have one, or
    if their rows look like a random draw from the rest. Too few for that test count as fair if all took equally long.

    Here the three labels are of the rows that stand out:

    >>> X, sole = np.zeros((100, 1)), SoleClass(n_classes=2)
    >>> X[[10, 40, 70]] = 5
    >>> sole.see(X)
    >>> sole.hear(np.array([10, 40, 70]), np.array([1, 1, 1]))
    >>> sole.quicker, sole.belief.round(2).tolist()
    (True, [0.96, 0.04])

    Attributes:
        seen: The rows so far.
        settled: Whether other classes have been heard of, and have caught up if they are slower.
        quicker: Whether the one class is taken to be just the quicker.
        outran: That class, once it is settled, if it was.
        belief: The probabilities for any row, or None once it is settled.
    """

    def __init__(self, n_classes: int, positive_class: int = 1, settled: bool = False) -> None:
        self.settled, self.quicker = settled, False
        self.outran: int | None = None
        self.belief = None if settled else _belief(n_classes, positive_class, 1 / (n_classes + 1))
        self._n_classes, self._label = n_classes, UNLABELLED
        self.seen = self._labels = self._others = self._latest = 0
        self._first: list[Array] = []
        self._tested: list[int] = []
        self._lag, self._evenly_late, self._stand_out = 0, True, False

    def see(self, X: Array) -> None:
        """The next rows, before any of their labels is heard."""
        room = min(FIRST_ROWS, FIRST_CELLS // X.shape[1]) - self.seen
        if room > 0 and not self.settled:
            self._first.append(X[:room].copy())
        self.seen += len(X)

    def hear(self, rows: Array, y: Array) -> None:
        if self.settled or not len(y):
            return
        lags = self.seen - 1 - rows
        if not self._labels:
            self._label, self._lag = int(y[0]), int(lags[0])
        self._evenly_late &= bool((lags == self._lag).all())
        self._others += int(np.sum(y != self._label))
        if self._others:
            # A slower class's first few labels are still far outnumbered, so a model would make too much of the other.
            if self._evenly_late or not self.quicker or self._others >= self._labels:
                self.outran = self._label if self.quicker and not self._evenly_late else None
                self.settled, self.quicker, self.belief, self._first = True, False, None, []
            return
        self._labels, self._latest = self._labels + len(y), max(self._latest, int(rows.max()))
        self.quicker = 2 * self._labels <= self._latest and self._lag_or_rows_differ(rows)
        share = (self._labels + 1) / ((self.seen if self.quicker else self._labels) + self._n_classes)
        if self.quicker:
            share = min(share, 1 / (self._n_classes + 1))
        self.belief = _belief(self._n_classes, self._label, share)

    def _lag_or_rows_differ(self, new_rows: Array) -> bool:
        if self._evenly_late and self._lag == 0:  # No class can be quicker than at once.
            return False
        if self._first and len(self._tested) < MOST_TESTED:
            self._first = [np.concatenate(self._first)]
            self._tested += new_rows[new_rows < len(self._first[0])][:MOST_TESTED].tolist()
            self._stand_out = _stand_out(self._first[0][: self._latest + 1], self._tested)
        return self._stand_out or self._labels < (2 if self._evenly_late else FEWEST_TESTED)


def _belief(n_classes: int, label: int, share: float) -> Array:
    """The other classes share the rest evenly."""
    return np.where(np.arange(n_classes) == label, share, (1 - share) / (n_classes - 1))


def _stand_out(X: Array, rows: list[int]) -> bool:
    """A permutation test: whether these rows' mean lies further from that of all than a random draw's does."""
    if not rows:
        return False
    spread = X.std(axis=0)
    Z = (X - X.mean(axis=0)) / np.where(spread > 0, spread, np.inf)
    draws = np.random.default_rng(0).integers(len(X), size=(len(rows), DRAWS))
    distances = np.square(sum(Z[drawn] for drawn in draws)).sum(axis=1)
    return bool(np.mean(distances >= np.square(Z[rows].sum(axis=0)).sum()) < SIGNIFICANCE)
