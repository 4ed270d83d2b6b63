"""A stream: rows in time order, with the facts that labelling, scoring and figures need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array

SCALINGS = ("standard", "robust", "range", "none")
ROW_ARRAYS = ("X", "y", "segment", "regions", "arrival", "file_rows", "times", "arrival_times", "codes")


@dataclass(frozen=True, eq=False)
class Stream:
    """Numeric rows `X` and class codes `y` (`UNLABELLED` where the truth is unknown).

    Attributes:
        classes: The name of each class code.
        categories: The (start, stop) columns of each one-hot coded category.
        positive: The class whose precision, recall and F-score are reported when there are two.
        batch: The rows in one time step, or its duration, where the stream has a natural one.
        score_from: Earlier rows are never scored, and are the only ones that tuning may read.
        drifts: The rows at which the concept is known to change.
        segment: For each row, which of the stream's concepts produced it.
        regions: For each row, its cluster for nonuniform labelling; found on demand if absent.
        arrival: For each row, the row at which its own label arrived, if the data say so.
        times: For each row, its time: seconds since 1970 if `dated`, else the time column's own number.
        arrival_times: For each row, the time at which its label arrived, or infinity, if the data say so.
        file_rows: For each row, its number in the user's data, from 0, before any ordering by time.
        note: A caveat that every output repeats, such as being a stand-in.
        checksums: SHA-256 of each file read.
        large_categories: The names of the categories that have too many levels to be one-hot coded in `X`.
        codes: For each row, its level of each of those, numbered from 0.
    """

    name: str
    X: Array
    y: Array
    classes: tuple[str, ...]
    features: tuple[str, ...] = ()
    categories: tuple[tuple[int, int], ...] = ()
    positive: int = 1
    batch: int | str | None = None
    score_from: int = 0
    drifts: tuple[int, ...] = ()
    segment: Array | None = None
    regions: Array | None = None
    arrival: Array | None = None
    file_rows: Array | None = None
    scaling: str = "none"
    note: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    times: Array | None = None
    arrival_times: Array | None = None
    dated: bool = False
    large_categories: tuple[str, ...] = ()
    codes: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def head(self, rows: int) -> "Stream":
        """The first rows as a stream of their own, with nothing derived from the later ones."""
        cut = {name: values[:rows] for name in ROW_ARRAYS if (values := getattr(self, name)) is not None}
        drifts = tuple(drift for drift in self.drifts if drift < rows)
        return replace(replace(self, **cut), score_from=0, drifts=drifts, regions=None)

    def numeric_columns(self) -> Array:
        """A mask of the columns that are not indicators of a category."""
        numeric = np.ones(self.X.shape[1], dtype=bool)
        for start, stop in self.categories:
            numeric[start:stop] = False
        return numeric


UNKNOWN = "unknown"


def selected_values(column: str, wanted: Sequence[Any]) -> list[Any]:
    """The values that a `where` on this column matches. `drift: real` also takes in the user's own data."""
    return [*wanted, UNKNOWN] if column == "drift" and "real" in wanted else list(wanted)
