"""Coding a category of many levels, such as the merchant, from earlier rows and the labels revealed so far."""

from typing import NamedTuple, Self

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, kernel

LEVEL_MEMORY, OVERALL_MEMORY = 50, 5000  # In labels: older ones fade, so that the coding follows drift.
PRIOR = 1.0  # Added to both counts of a ratio, which keeps a little-known level near 0.


class Counts(NamedTuple):
    rows: Array  # For each level.
    labels: Array  # For each level and class, faded.
    overall: Array  # For each class, faded.
    totals: Array  # The rows so far, and the levels among them.


class CategoryCoding:
    """A row gets a column for how common its level is, and one per class for how much the level favours that class.

    Each is the logarithm of a count over what an average level would have, so 0 means nothing special.
    """

    def __init__(self, n_classes: int) -> None:
        self._counts = Counts(np.zeros(0), np.zeros((0, n_classes)), np.zeros(n_classes), np.zeros(2))

    def state(self) -> dict[str, Array]:
        return self._counts._asdict()

    @classmethod
    def from_state(cls, state: dict[str, Array]) -> Self:
        coding = cls(len(state["overall"]))
        coding._counts = Counts(**state)
        return coding

    def advance(self, levels: Array, label_levels: Array, labels: Array, known_from: Array) -> Array:
        """Code the next rows. Label i counts from their row `known_from[i]` on, which must not fall as i rises."""
        counts = self._counts
        if (lacking := levels.max(initial=-1) + 1 - len(counts.rows)) > 0:
            self._counts = counts._replace(
                rows=np.pad(counts.rows, (0, lacking)), labels=np.pad(counts.labels, ((0, lacking), (0, 0)))
            )
        coded = np.empty((len(levels), 1 + len(counts.overall)))
        inputs = (np.array(values, dtype=np.int64) for values in (levels, label_levels, labels, known_from))
        _advance(self._counts, coded, *inputs)
        return coded


@compiled
def _advance(
    counts: Counts, coded: Array, levels: Array, label_levels: Array, labels: Array, known_from: Array
) -> None:
    taken = 0
    for row in range(len(levels) + 1):
        while taken < len(labels) and known_from[taken] <= row:
            _count_label(counts.labels[label_levels[taken]], labels[taken], LEVEL_MEMORY)
            _count_label(counts.overall, labels[taken], OVERALL_MEMORY)
            taken += 1
        if row < len(levels):
            _code_row(counts, levels[row], coded[row])


@kernel
def _count_label(tally: Array, label: int, memory: int) -> None:
    for other in range(len(tally)):
        tally[other] *= 1 - 1 / memory
    tally[label] += 1


@kernel
def _code_row(counts: Counts, level: int, coded: Array) -> None:
    own, overall = counts.labels[level], counts.overall
    coded[0] = _log_ratio(counts.rows[level], counts.totals[0] / max(counts.totals[1], 1.0))
    share = own.sum() / max(overall.sum(), 1.0)
    for label in range(len(own)):
        coded[1 + label] = _log_ratio(own[label], share * overall[label])
    counts.totals[0] += 1
    counts.totals[1] += counts.rows[level] == 0
    counts.rows[level] += 1


@kernel
def _log_ratio(observed: float, expected: float) -> float:
    return np.log((observed + PRIOR) / (expected + PRIOR))
