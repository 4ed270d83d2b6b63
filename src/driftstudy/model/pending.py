"""The rows that wait for their labels, in bounded memory."""

import math
import warnings
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.features import DataWarning


@dataclass(slots=True)
class Waiting:
    """A row as the learner saw it. A `label` that is known already is held until it has arrived and is mature.

    Attributes:
        arrival: On the model's clock: a time, or without a time column a row number.
        mature: Likewise if the maturity is a duration, and otherwise a row number.
    """

    key: Hashable
    row: int
    prepared: Array
    codes: Array
    label: int = UNLABELLED
    arrival: float = -math.inf
    mature: float = -math.inf


class Pending:
    """Keeps the latest `limit` rows that wait, and the keys of as many that have had their label."""

    def __init__(self, limit: int) -> None:
        self.limit, self.forgotten = limit, 0
        self._waiting: OrderedDict[int, Waiting] = OrderedDict()
        self._rows_of: dict[Hashable, set[int]] = {}
        self._held: set[int] = set()
        self._answered: OrderedDict[Hashable, int] = OrderedDict()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, waiting: Iterable[Waiting], answered: Iterable[tuple[Hashable, int]]) -> None:
        for key, label in answered:
            self._note_answer(key, label)
        lost = 0
        for entry in waiting:
            self._waiting[entry.row] = entry
            self._rows_of.setdefault(entry.key, set()).add(entry.row)
            self.hold(entry, entry.label, entry.arrival)
            if len(self._waiting) > self.limit:
                lost += self._remove(next(iter(self._waiting))).label != UNLABELLED
                self.forgotten += 1
        if lost:
            _warn(f"{lost:,} label(s) were forgotten before they were due. Raise `pending`, which is {self.limit:,}.")

    def match(self, labels: Iterable[tuple[Hashable, int]]) -> list[tuple[Waiting, int]]:
        """The waiting row of each label. It changes nothing, and passes over a label that was given before."""
        matched: dict[int, int] = {}
        unknown, corrected = [], []
        for key, label in labels:
            if len(rows := self._rows_of.get(key, set())) > 1:
                raise UserError(
                    f"{len(rows):,} rows that wait for a label have the index {key!r}. Give every row an index of its "
                    "own, or name a column of identifiers as `index` in `train`."
                )
            if rows and matched.setdefault(min(rows), label) != label:
                raise UserError(f"The row {key!r} is given two different labels. Keep one.")
            if not rows and key not in self._answered:
                unknown.append(key)
            elif not rows and self._answered[key] != label:
                corrected.append(key)
        if unknown and not self.forgotten:
            raise UserError(
                f"{len(unknown):,} label(s) are for rows that the model has not seen, such as {unknown[0]!r}. "
                "Give rows to `learn` before their labels to `reveal`, on the same index."
            )
        if unknown:
            _warn(
                f"Left out {len(unknown):,} label(s), such as that of {unknown[0]!r}, whose rows were never seen or "
                f"are forgotten. The model remembers {self.limit:,}; `pending` in `train` sets that."
            )
        if corrected:
            _warn(
                f"Left out {len(corrected):,} label(s), such as that of {corrected[0]!r}, that differ from one learnt."
            )
        return [(self._waiting[row], label) for row, label in matched.items()]

    def hold(self, entry: Waiting, label: int, arrival: float) -> None:
        entry.label, entry.arrival = label, arrival
        if label != UNLABELLED and arrival < math.inf:
            self._held.add(entry.row)

    def held(self) -> list[Waiting]:
        return [self._waiting[row] for row in self._held]

    def settle(self, entry: Waiting, label: int) -> None:
        self._remove(entry.row)
        self._note_answer(entry.key, label)

    def _remove(self, row: int) -> Waiting:
        entry = self._waiting.pop(row)
        self._held.discard(row)
        self._rows_of[entry.key].remove(row)
        if not self._rows_of[entry.key]:
            del self._rows_of[entry.key]
        return entry

    def _note_answer(self, key: Hashable, label: int) -> None:
        self._answered[key] = label
        self._answered.move_to_end(key)
        if len(self._answered) > self.limit:
            self._answered.popitem(last=False)
            self.forgotten += 1


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)
