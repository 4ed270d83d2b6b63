"""A file's cells before they have types, and the limits on their number."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError, unknown

MOST_BYTES = 4 * 2**30  # After decompression.
MOST_COLUMNS = 20_000  # Also after one-hot coding.
MOST_CELLS = 500_000_000  # Likewise.
MOST_CLASSES = 1000
ONE_HOT_LIMIT = 1000
LARGEST_EXACT = 2**53  # From here on, a float cannot hold every whole number.
_CELLS_AT_ONCE, _FEWEST_AT_ONCE = 100_000, 100
TEXT = pd.ArrowDtype(pa.string())

Record = tuple[int, Sequence[str | None]]  # A line number and its cells.
Block = tuple[Array, list[pa.ChunkedArray]]  # Lines that have equally many cells, and those cells by column.


class NoRows(UserError):
    """An empty file, which is no error when it is one of several."""


@dataclass
class RawTable:
    """Columns of text, or of numbers and times where the format has types. Facts on columns go by position.

    Attributes:
        lines: For each row, the number of its line, or of whatever `unit` names, in its file.
        headed: Whether the names are the data's own, and not positions.
        sparse: Whether a column that the file does not mention is all zeros.
        declared: The kinds that the format states.
        date_patterns: The patterns of dates that the format states, as Java writes them.
        held: What each column of a frame held, as `infer_dtype` names it.
        unreadable: Why a column cannot be used, which is an error unless it is ignored.
        damaged: What is wrong with each row that has too few cells or too many.
        label: The column of labels that came separately, if any did.
        indexes: The columns that were a frame's index. They have a name but no position.
        starts: The first row of each file, if there are several.
        borrowed: For a column from a file of labels, what gives the place of a row's cell there.
        mentioned: Which rows a file of labels has a line for.
        source: What messages call the data.
        notes: What was set aside on the way.
        kept: Which rows the columns hold, if not all. The other facts on rows still count every one.
    """

    names: list[str]
    columns: list[pd.Series]
    lines: Array
    unit: str = "line"
    delimiter: str = ""
    headed: bool = True
    sparse: bool = False
    declared: dict[int, str] = field(default_factory=dict)
    date_patterns: dict[int, str] = field(default_factory=dict)
    held: dict[int, str] = field(default_factory=dict)
    unreadable: dict[int, str] = field(default_factory=dict)
    damaged: dict[int, str] = field(default_factory=dict)
    label: int | None = None
    indexes: set[int] = field(default_factory=set)
    starts: dict[int, str] = field(default_factory=dict)
    borrowed: dict[int, Callable[[int], str]] = field(default_factory=dict)
    mentioned: Array | None = None
    source: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    kept: Array | None = None

    def __len__(self) -> int:
        return len(self.lines if self.kept is None else self.kept)

    def take(self, rows: Array) -> "RawTable":
        """Those rows alone, which messages still name by their own lines."""
        columns = [cells.iloc[rows].reset_index(drop=True) for cells in self.columns]
        return replace(self, columns=columns, kept=self.given_rows()[rows])

    def given_rows(self) -> Array:
        """Each row's number in the data as they were given."""
        return np.arange(len(self.lines)) if self.kept is None else self.kept

    def files(self) -> Array:
        """For each row, the number of its file."""
        return np.searchsorted(list(self.starts), self.given_rows(), side="right")

    def positions(self) -> list[int]:
        return [index for index in range(len(self.names)) if index not in self.indexes]

    def find(self, column: int | str, role: str) -> int:
        """A column by name, in any letter case, or by position from 0; negative positions count from the end."""
        if isinstance(column, str):
            for same in (str.strip, lambda name: name.strip().casefold()):
                matches = [index for index, name in enumerate(self.names) if same(name) == same(column)]
                if len(matches) > 1:
                    raise UserError(f"Columns {matches} are all called {column!r}. Give the {role} by position.")
                if matches:
                    return matches[0]
            if not column.removeprefix("-").isdecimal():
                raise unknown(f"{role} column", column, self.names)
        positions = self.positions()
        if not -len(positions) <= int(column) < len(positions):
            raise UserError(f"There is no {role} column {column}: positions run from 0 to {len(positions) - 1}.")
        return positions[int(column)]

    def line(self, row: int) -> str:
        row = row if self.kept is None else int(self.kept[row])
        file = next((f" of {name}" for start, name in reversed(self.starts.items()) if start <= row), "")
        return f"{self.unit} {self.lines[row]}{file}"

    def place(self, column: int, row: int) -> str:
        if column in self.borrowed:
            return self.borrowed[column](row if self.kept is None else int(self.kept[row]))
        return f"{self.line(row)}, column {self.names[column]!r}"


@contextmanager
def about(source: object) -> Iterator[None]:
    """Starts the message of any error with the name of the data, if they have one."""
    try:
        yield
    except UserError as error:
        if source:
            error.args = (f"{source}: {error}",)
        raise error from None


def text_column(cells: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(cells), copy=False)


def as_text(values: pd.Series) -> pd.Series:
    if values.dtype.kind in "iu":  # Exactly, where going through floats would round long integers.
        return text_column(pa.array(values).cast(pa.string())).set_axis(values.index)
    if values.dtype != TEXT and not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(str, na_action="ignore")
    return values.astype(TEXT)


def blocks_of(records: Iterable[Record]) -> list[Block]:
    """A block for each number of cells. Rows move into Arrow in chunks, as Python strings are ten times larger."""
    blocks, records, cells_read = [], iter(records), 0
    for first in records:
        by_width = defaultdict(list)
        for record in (first, *islice(records, max(_CELLS_AT_ONCE // max(len(first[1]), 1), _FEWEST_AT_ONCE))):
            by_width[len(record[1])].append(record)
        for width, alike in by_width.items():
            lines, rows = zip(*alike, strict=True)
            cells_read += width * len(rows)
            check_size(0, width)
            check_size(cells_read, 1)
            # The copy drops the spare capacity.
            columns = [pa.concat_arrays([pa.array(cells, pa.string())]) for cells in zip(*rows, strict=True)]
            blocks.append((np.array(lines), [pa.chunked_array([cells]) for cells in columns]))
    return joined(blocks)


def joined(blocks: Iterable[Block]) -> list[Block]:
    """One block for each number of cells, in the order in which they first come."""
    by_width = defaultdict(list)
    for block in blocks:
        by_width[len(block[1])].append(block)
    whole = []
    for alike in by_width.values():
        lines, parts = zip(*alike, strict=True)
        chunks = ([chunk for cells in column for chunk in cells.chunks] for column in zip(*parts, strict=True))
        whole.append((np.concatenate(lines), [pa.chunked_array(own, pa.string()) for own in chunks]))
    return whole


def some(items: Sequence[str], most: int = 5) -> str:
    """The first few, for a message.

    >>> some(list("abcd"), most=2)
    'a, b and 2 more'
    """
    listed = ", ".join(items[:most])
    return listed if len(items) <= most else f"{listed} and {len(items) - most:,} more"


def check_size(rows: int, columns: int, remedy: str = "") -> None:
    if columns > MOST_COLUMNS:
        raise UserError(
            f"There are {columns:,} columns; the limit is {MOST_COLUMNS:,}. "
            + (remedy or "Keep fewer, with a row per example.")
        )
    if rows * columns > MOST_CELLS:
        raise UserError(
            f"There are over {MOST_CELLS:,} cells, which is the limit. {remedy or 'Keep fewer rows or columns.'}"
        )


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(f"It holds over {MOST_BYTES // 2**30} GiB, unpacked, which is the limit. Use a part of it.")
