"""What a record says of its streams."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from driftstudy.base.arrays import Array
from driftstudy.metrics.balance import is_imbalanced


class OmittedStream(BaseModel):
    title: str
    family: str = ""
    drift: str = ""
    group: str = ""


class StreamFacts(OmittedStream):
    """A fact that an older record lacks has its default.

    Attributes:
        too_young: The last rows that are not scored, as the slowest class's labels could not yet have come.
        period_starts: The first row of each period in periods.csv.
        constant_scores: By labelling, class and metric, the score of always answering that class.
    """

    rows: int
    features: int
    classes: list[str]
    positive: str | None = None
    credit: str = ""
    note: str = ""
    concepts: list[Any] = Field(default=[])
    drifts: list[int] = Field(default=[])
    batch: int | str | None = None
    score_from: int = 0
    class_counts: dict[str, int] = Field(default={})
    generated: bool = False
    dated: bool = False
    dates: list[tuple[int, float]] | None = None
    too_young: int = 0
    period_starts: list[int] = Field(default=[])
    constant_scores: dict[str, dict[str, dict[str, float]]] = Field(default={})

    @property
    def imbalanced(self) -> bool:
        return is_imbalanced(self.class_counts.values())

    @property
    def shares(self) -> dict[str, float]:
        """Of the classes that occur, the commonest first."""
        counts = sorted(self.class_counts.items(), key=lambda item: -item[1])
        return {name: count / sum(self.class_counts.values()) for name, count in counts if count}

    def positions(self, rows: ArrayLike) -> Array:
        """Where rows lie on an axis. A record keeps the dates of a few hundred, and those between are interpolated."""
        if not (self.dated and self.dates):
            return np.asarray(rows)
        known, seconds = np.array(self.dates).T
        return (1000 * np.interp(np.asarray(rows, dtype=float), known, seconds)).astype("datetime64[ms]")
