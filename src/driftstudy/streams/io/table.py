"""A file's cells before they have types, and the limits on their number."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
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
TEXT = pd.ArrowDtype(pa.string())

Record = tuple[int, Sequence[str | None]]  # A line number and its cells.
Block = tuple[Array, Sequence[pa.Array]]  # Line numbers, and those lines' cells by column.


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
        time_formats: The `strptime` format that each column of dates has been read with.
        unreadable: Why a column cannot be used, which is an error unless it is ignored.
        label: The column of labels that came separately, if any did.
        indexes: The columns that were a frame's index. They have a name but no position.
        starts: The first row of each file, if there are several.
        borrowed: For a column from a file of labels, what gives the place of a row's cell there.
        source: What messages call the data.
        notes: What was set aside on the way.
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
    time_formats: dict[int, str] = field(default_factory=dict)
    unreadable: dict[int, str] = field(default_factory=dict)
    label: int | None = None
    indexes: set[int] = field(default_factory=set)
    starts: dict[int, str] = field(default_factory=dict)
    borrowed: dict[int, Callable[[int], str]] = field(default_factory=dict)
    source: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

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

    def place(self, column: int, row: int) -> str:
        if column in self.borrowed:
            return self.borrowed[column](row)
        file = next((f" of {name}" for start, name in reversed(self.starts.items()) if start <= row), "")
        return f"{self.unit} {self.lines[row]}{file}, column {self.names[column]!r}"


@contextmanager
def about(source: object) -> Iterator[None]:
    """Starts the message of any error with the name of the data, if they have one."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}" if source else str(error)) from None


def text_column(cells: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(cells), copy=False)


def as_text(values: pd.Series) -> pd.Series:
    if values.dtype != TEXT and not isinstance(values.dtype, pd.StringDtype):
        values = values.astype(object).map(str, na_action="ignore")
    return values.astype(TEXT)


def gather(blocks: Iterable[Block], width: int) -> tuple[list[pd.Series], Array]:
    """Columns of text, and each row's line."""
    check_size(0, width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines, rows = [np.empty(0, dtype=np.int64)], 0
    for numbers, columns in blocks:
        lines.append(numbers)
        for parts, column in zip(chunks, columns, strict=True):
            parts.append(column)
        check_size(rows := rows + len(numbers), width)
    return [text_column(pa.chunked_array(parts, pa.string())) for parts in chunks], np.concatenate(lines)


def record_blocks(records: Iterator[Record], width: int) -> Iterator[Block]:
    """Rows move into Arrow in chunks, as Python strings are ten times larger. The copy drops the spare capacity."""
    while chunk := list(islice(records, max(100_000 // width, 100))):
        numbers, cells = zip(*chunk, strict=True)
        columns = zip(*cells, strict=True)
        yield np.array(numbers), [pa.concat_arrays([pa.array(column, pa.string())]) for column in columns]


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
