"""A stream: rows in time order, with the facts that labelling, scoring and figures need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import unknown

SCALINGS = ("standard", "robust", "range", "none")
ROW_ARRAYS = ("X", "y", "segment", "regions", "arrival", "file_rows", "times", "arrival_times", "codes", "ids", "costs")
COSTS = ("miss", "false_alarm")
GAP_LEVEL = "(missing)"


@dataclass(frozen=True)
class Column:
    """An input as its owner knows it: a number in `X[:, start]`, or a category in the indicators `X[:, start:stop]`.

    Attributes:
        levels: A category's level names, by indicator. None for a number.
        large: Whether the category is held in `codes[:, start]` instead, as indexes of `levels`.
    """

    name: str
    start: int
    stop: int
    levels: tuple[str, ...] | None = None
    large: bool = False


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
        described: The columns, if whatever made the stream described them. Read `columns` instead.
        index: The name of the column that identifies rows, if one does.
        ids: For each row, its value of that column.
        score_until: The last row that is scored, or None for all.
        too_young: How many rows that leaves out by default, as the slowest class's labels could not yet have come.
        costs: For each row, the cost of a miss and of a false alarm.
        logged: By column name, a production model's probabilities: a row for each row, with NaN where it gave none.
        otherwise: The class that a row is assumed to have once it is this old with no label. `y` then has that class
            for such rows, while `arrival` and `arrival_times` stay those of real labels alone.
        seed_name: The name that its labellings are seeded by, if it is a built-in stream that was read on its own.
        drift_widths: The rows that each of `drifts` takes, around it; None if that is not stated. So an empty tuple
            says that the concept never changes.
        detect_within: How many rows after a drift an alarm still counts as detecting it, if not the default.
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
    described: tuple[Column, ...] = ()
    index: str = ""
    ids: Array | None = None
    score_until: int | None = None
    too_young: int = 0
    costs: Array | None = None
    logged: dict[str, Array] = field(default_factory=dict)
    otherwise: tuple[int, int | str] | None = None
    seed_name: str = ""
    drift_widths: tuple[int, ...] | None = None
    detect_within: int | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def columns(self) -> tuple[Column, ...]:
        """The inputs, each in one piece. A generator names its indicators `category=level`.

        >>> stream = Stream("s", np.eye(3), np.arange(3), tuple("abc"), ("age", "car=a", "car=b"), ((1, 3),))
        >>> [(column.name, column.levels) for column in stream.columns]
        [('age', None), ('car', ('a', 'b'))]
        """
        if self.described:
            return self.described
        names = self.features or tuple(f"column {index}" for index in range(self.X.shape[1]))
        columns = [Column(names[index], index, index + 1) for index in np.flatnonzero(self.numeric_columns()).tolist()]
        for start, stop in self.categories:
            name = names[start].partition("=")[0]
            levels = tuple(level.removeprefix(f"{name}=") for level in names[start:stop])
            columns.append(Column(name, start, stop, levels))
        columns.sort(key=lambda column: column.start)
        if self.codes is not None:
            for index, name in enumerate(self.large_categories):
                levels = tuple(f"level {code}" for code in range(self.codes[:, index].max(initial=0) + 1))
                columns.append(Column(name, index, index + 1, levels, large=True))
        return tuple(columns)

    def head(self, rows: int) -> "Stream":
        """The first rows as a stream of their own, with nothing derived from the later ones."""
        cut = {name: values[:rows] for name in ROW_ARRAYS if (values := getattr(self, name)) is not None}
        drifts = tuple(drift for drift in self.drifts if drift < rows)
        logged = {name: probabilities[:rows] for name, probabilities in self.logged.items()}
        head = replace(replace(self, **cut), score_from=0, drifts=drifts, regions=None, logged=logged)
        head = replace(head, drift_widths=self.drift_widths and self.drift_widths[: len(drifts)])
        if self.score_until is None or self.score_until >= len(head) - 1:
            return replace(head, score_until=None, too_young=0)
        return replace(head, too_young=min(self.too_young, len(head) - 1 - self.score_until))

    def numeric_columns(self) -> Array:
        """A mask of the columns that are not indicators of a category."""
        numeric = np.ones(self.X.shape[1], dtype=bool)
        for start, stop in self.categories:
            numeric[start:stop] = False
        return numeric


def class_code(classes: Sequence[str], name: object, what: str) -> int:
    """Of the class with that name, in any letter case."""
    folded = [own.casefold() for own in classes]
    if str(name).casefold() not in folded:
        raise unknown(what, name, classes)
    return folded.index(str(name).casefold())


UNKNOWN = "unknown"


def selected_values(column: str, wanted: Sequence[Any]) -> list[Any]:
    """The values that a `where` on this column matches. `drift: real` also takes in the user's own data."""
    return [*wanted, UNKNOWN] if column == "drift" and "real" in wanted else list(wanted)
