"""The rows that a model keeps for the sake of their labels: those that wait for one, and some that may be corrected."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.streams.clock import NO_TELLINGS, Clock, Tellings, Timing

USUAL_LIMIT = 100_000
SLACK = 1.25  # Old rows go once there are this many times too many, so that most steps move none.
_WIDEST_KEPT_IN_FULL = 50  # Of rows with more columns than this, fewer are kept for corrections.


class Records:
    """Arrays of one length, which grow at the end without being copied each time."""

    def __init__(self, **arrays: Array) -> None:
        self._arrays, self._size = arrays, len(next(iter(arrays.values())))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name][: self._size]

    def append(self, count: int, **values: Any) -> None:
        size = self._size + count
        for name, array in self._arrays.items():
            if size > len(array):
                self._arrays[name] = np.empty((int(size * SLACK), *array.shape[1:]), array.dtype)
                self._arrays[name][: self._size] = array[: self._size]
            self._arrays[name][self._size : size] = values[name]
        self._size = size

    def keep(self, mask: Array) -> None:
        self._arrays = {name: self[name][mask] for name in self._arrays}
        self._size = int(mask.sum())

    def state(self) -> dict[str, Array]:
        return {name: self[name] for name in self._arrays}


@dataclass
class Pending:
    """Rows as the learner saw them, in order. A *place* is a position in `kept`.

    Attributes:
        limit: The most rows that wait with no label in sight. One whose label is only held back is never forgotten.
        kept: For each row: its number, `X`, `codes` and `time`; the real `label` as far as it is known, and its
            `arrival`; the label that the learner was `told`; and whether it is `withheld` or `forgotten`.
    """

    limit: int
    timing: Timing
    kept: Records

    @classmethod
    def empty(cls, limit: int, timing: Timing, n_features: int, n_codes: int) -> Self:
        kept = Records(
            X=np.empty((0, n_features)),
            codes=np.empty((0, n_codes), dtype=np.int64),
            **{name: np.empty(0, dtype=np.int64) for name in ("row", "label", "told")},
            **{name: np.empty(0) for name in ("time", "arrival")},
            **{name: np.empty(0, dtype=bool) for name in ("withheld", "forgotten")},
        )
        return cls(limit, timing, kept)

    def state(self) -> dict[str, Any]:
        timing = {"mature": self.timing.mature, "otherwise": self.timing.otherwise}
        return {"limit": self.limit, **timing, "kept": self.kept.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        timing = Timing(mature=state["mature"], otherwise=state["otherwise"] and tuple(state["otherwise"]))
        return cls(state["limit"], timing, Records(**state["kept"]))

    def __len__(self) -> int:
        return int(self._waiting().sum())

    def add(
        self, rows: Array, X: Array, codes: Array, times: Array, y: Array, arrivals: Array, withheld: Array
    ) -> Array:
        """Takes in a step's rows, and returns their places. They stay in place until the next step."""
        self._drop_oldest()
        known = {"row": rows, "X": X, "codes": codes, "time": times, "label": y, "arrival": arrivals}
        self.kept.append(len(rows), **known, told=UNLABELLED, withheld=withheld, forgotten=False)
        return np.arange(len(self.kept) - len(rows), len(self.kept))

    def places(self, rows: Array) -> Array:
        """Where these rows are kept, or -1."""
        if not len(self.kept):
            return np.full(len(rows), -1)
        places = self.kept["row"][:-1].searchsorted(rows)  # Never beyond the last place.
        return np.where((self.kept["row"][places] == rows) & ~self.kept["forgotten"][places], places, -1)

    def weigh(self, places: Array, y: Array, arrivals: Array, timed: Array, had: Array) -> tuple[Array, Array, Array]:
        """Masks of the labels that are news, of those that were corrected since, and of those that contradict.

        A label that its row has `had` is an old one sent again, unless it is `timed` later than the present one.
        """
        news, outdated, conflicting = np.zeros((3, len(y)), dtype=bool)
        found = np.flatnonzero(places >= 0)
        present, came = self.kept["label"][places[found]], self.kept["arrival"][places[found]]
        same, later = y[found] == present, timed[found] & (arrivals[found] > came) & np.isfinite(came)
        news[found] = np.where(same, arrivals[found] < came, ~had[found] | later)
        outdated[found] = ~same & ~news[found] & ~timed[found] & ~np.isin(places[found], places[found][same])
        # Of several for one row, the last to arrive counts.
        order = np.flatnonzero(news)
        order = order[np.lexsort((arrivals[order], places[order]))]
        earlier, following = order[:-1], order[1:]
        one_row = places[earlier] == places[following]
        tied = one_row & (arrivals[earlier] == arrivals[following]) & (y[earlier] != y[following])
        conflicting[order] = np.isin(places[order], places[earlier[tied]])
        news[earlier[one_row]] = False
        return news & ~conflicting, outdated & ~np.isin(places, places[news]), conflicting

    def due(self, clock: Clock, among: Array | None = None) -> Tellings:
        """What the clock says to tell now, of the rows at the places `among` or of all. It changes nothing."""
        kept = self.kept
        places = self._expecting().nonzero()[0] if among is None else among[self._expecting(among)]
        if not len(places):
            return NO_TELLINGS
        rows, y, told, arrivals = (kept[name][places] for name in ("row", "label", "told", "arrival"))
        so_far = np.array([0, clock.rows])
        at, assumed, _ = self.timing.plan(clock, so_far, rows, kept["time"][places], y, clock.row_by(arrivals))
        labels = y if assumed is None else assumed
        found = Tellings(rows, labels, at, told).take((at < clock.rows) & ((told == UNLABELLED) | (labels == y)))
        return found.take(np.argsort(found.at, kind="stable")) if among is None else found

    def settle(self, told: Tellings) -> None:
        self.kept["told"][self.places(told.rows)] = told.labels

    def release(self) -> Array:
        """Lets the labels that were withheld be told, and returns their places."""
        places = np.flatnonzero(self.kept["withheld"])
        self.kept["withheld"][places] = False
        return places

    def forget_beyond_limit(self) -> None:
        if len(self.kept) <= self.limit:
            return
        unpromising = self._waiting() & ~self._expecting()
        if (excess := int(unpromising.sum()) - self.limit) > 0:
            self.kept["forgotten"][np.flatnonzero(unpromising)[:excess]] = True

    def _waiting(self) -> Array:
        waiting: Array = (self.kept["told"] == UNLABELLED) & ~self.kept["forgotten"]
        return waiting

    def _expecting(self, places: Array | slice = slice(None)) -> Array:
        """A mask of the rows that time alone will bring a label or a correction."""
        kept = self.kept
        label, told = kept["label"][places], kept["told"][places]
        coming = (label != UNLABELLED) & (label != told) & (kept["arrival"][places] < np.inf)
        if self.timing.otherwise:
            coming |= told == UNLABELLED
        expecting: Array = coming & ~(kept["withheld"][places] | kept["forgotten"][places])
        return expecting

    def _drop_oldest(self) -> None:
        most = int(max(self.limit, USUAL_LIMIT) * min(1, _WIDEST_KEPT_IN_FULL / max(self.kept["X"].shape[1], 1)))
        if len(self.kept) > SLACK * most:
            needed = self._waiting() | self._expecting()
            if len(self.kept) - needed.sum() > SLACK * most:
                needed[np.flatnonzero(~needed)[-most:]] = True
                self.kept.keep(needed)
