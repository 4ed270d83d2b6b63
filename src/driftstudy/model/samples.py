"""The rows that a model keeps so that it can be watched: some of its history, its latest inputs, and its answers."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.streams.stream import Column, Stream

if TYPE_CHECKING:
    from driftstudy.drift.findings import Diagnosis
    from driftstudy.evaluation.performance import Performance

_MOST_SAMPLED, _FEWEST_SAMPLED, _MOST_CELLS = 5000, 500, 1_000_000


class Latest:
    """Named arrays that hold the last `size` rows that were added. `rows`, which is one of them, numbers those."""

    def __init__(self, size: int, arrays: dict[str, Array]) -> None:
        self.size = size
        self._arrays = {name: np.array(values) for name, values in arrays.items()}
        self._end = len(arrays.get("rows", ()))

    def arrays(self) -> dict[str, Array]:
        held = slice(max(self._end - self.size, 0), self._end)
        return {name: values[held] for name, values in self._arrays.items()}

    def add(self, **given: Array | None) -> None:
        """An array that is once absent is dropped. Room is made for many rows at a time, so one row is cheap."""
        new = {name: values[-self.size :] for name, values in given.items() if values is not None}
        if not self._end:
            self._arrays = {name: values[:0] for name, values in new.items()}
        self._arrays = {name: values for name, values in self._arrays.items() if name in new}
        count = len(new["rows"])
        if self._end + count > len(self._arrays["rows"]):
            kept = self.arrays()
            self._end = len(kept["rows"])
            room = count + self._end // 2
            self._arrays = {
                name: np.concatenate([values, np.empty((room, *values.shape[1:]), values.dtype)])
                for name, values in kept.items()
            }
        for name, values in self._arrays.items():
            values[self._end : self._end + count] = new[name]
        self._end += count

    def update(self, rows: Array, **given: Array) -> None:
        """Rows that it does not hold are passed over. Of a row that is named twice, the later value counts."""
        held = self.arrays()
        if not len(held.get("rows", ())):
            return
        places = held["rows"][:-1].searchsorted(rows)  # Never beyond the last place.
        found = held["rows"][places] == rows
        for name, values in given.items():
            held[name][places[found]] = values[found]


class Samples:
    """Unscaled rows, with the labels that the learner has been told.

    Attributes:
        training: A row from each of many equal stretches of the history.
        latest: The last rows since then.
    """

    def __init__(self, training: dict[str, Array], latest: dict[str, Array]) -> None:
        self.training = Latest(len(training["rows"]), training)
        self.latest = Latest(_sample_size(training["X"]), latest)

    @classmethod
    def of(cls, history: Stream) -> Self:
        edges = np.linspace(0, len(history), min(_sample_size(history.X), len(history)) + 1).astype(int)
        rows = np.random.default_rng(0).integers(edges[:-1], edges[1:])  # Even intervals could lock on to a cycle.
        whole = _named(np.arange(len(history)), history.X, history.y, history.times, history.codes)
        return cls({name: values[rows] for name, values in whole.items()}, {})

    @classmethod
    def from_released(cls, training: Any, latest: Any) -> Self:
        """Format 1 kept each as a stream."""
        return cls(*(_named(old.file_rows, old.X, old.y, old.times, old.codes) for old in (training, latest)))

    @classmethod
    def from_state(cls, arrays: dict[str, Array]) -> Self:
        parts: dict[str, dict[str, Array]] = {"training": {}, "latest": {}}
        for key, values in arrays.items():
            part, _, name = key.partition("_")
            parts[part][name] = values
        return cls(**parts)

    def state(self) -> dict[str, Array]:
        parts = {"training": self.training, "latest": self.latest}
        return {f"{part}_{name}": values for part, held in parts.items() for name, values in held.arrays().items()}

    def add(self, rows: Array, X: Array, y: Array, times: Array | None, codes: Array | None) -> None:
        self.latest.add(rows=rows, X=X, y=y, times=times, codes=codes)

    def reveal(self, rows: Array, y: Array) -> None:
        self.training.update(rows, y=y)
        self.latest.update(rows, y=y)

    def drift(
        self, columns: tuple[Column, ...], classes: tuple[str, ...], dated: bool, later: tuple[Any, ...] | None
    ) -> "Diagnosis":
        """Compares the history with `later`, which holds what `add` takes, or else with the latest rows."""
        from driftstudy.drift.two_samples import compare

        def stream(held: dict[str, Array]) -> Stream:
            facts: dict[str, Any] = {"times": held.get("times"), "codes": held.get("codes"), "file_rows": held["rows"]}
            return Stream("rows", held["X"], held["y"], classes, dated=dated, described=columns, **facts)

        training = self.training.arrays()
        latest = _named(*later) if later else self.latest.arrays()
        return compare(stream(training), stream(latest or {name: values[:0] for name, values in training.items()}))


class Journal:
    """A model's latest answers, each from before its row's label, and how many rows later that label came."""

    SIZE = 100_000

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._latest = Latest(self.SIZE, arrays)

    @classmethod
    def empty(cls) -> Self:
        return cls({})

    @classmethod
    def from_state(cls, arrays: dict[str, Array]) -> Self:
        return cls(arrays)

    def state(self) -> dict[str, Array]:
        return self._latest.arrays()

    def add(
        self, rows: Array, predicted: Array, probabilities: Array | None, times: Array | None, costs: Array | None
    ) -> None:
        self._latest.add(
            rows=rows,
            predicted=predicted.astype(np.int16),
            probabilities=None if probabilities is None else probabilities.astype(np.float32),
            times=times,
            costs=costs,
            y=np.full(len(rows), UNLABELLED, dtype=np.int16),
            waits=np.zeros(len(rows), dtype=np.int64),
        )

    def reveal(self, rows: Array, y: Array, at: Array | int) -> None:
        """`at` is how many rows the model had had when each label was told."""
        self._latest.update(rows, y=y, waits=at - rows)

    def performance(
        self,
        classes: tuple[str, ...],
        positive: int,
        dated: bool,
        period: int | str | None,
        metric: str | None,
        limit: float | None,
    ) -> "Performance":
        from driftstudy.evaluation.performance import journal_performance

        return journal_performance(self.state(), classes, positive, dated, period, metric, limit)


def _sample_size(X: Array) -> int:
    return int(np.clip(_MOST_CELLS // max(X.shape[1], 1), _FEWEST_SAMPLED, _MOST_SAMPLED))


def _named(rows: Array, X: Array, y: Array, times: Array | None, codes: Array | None) -> dict[str, Array]:
    arrays = {"rows": rows, "X": X, "y": y, "times": times, "codes": codes}
    return {name: values for name, values in arrays.items() if values is not None}
