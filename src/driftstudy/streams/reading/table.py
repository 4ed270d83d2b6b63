"""A file's cells before they have types, and the limits on their number."""

from collections.abc import Iterable, Sequence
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
MOST_CATEGORIES = 1000

Record = tuple[int, Sequence[str | None]]  # A line number and its cells.


@dataclass
class RawTable:
    """`declared` holds the kinds that the format states, by position; `notes`, what was set aside on the way."""

    names: list[str]
    columns: list[pd.Series]
    lines: Array
    unit: str = "line"
    delimiter: str = ""
    declared: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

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
        if not -len(self.names) <= int(column) < len(self.names):
            raise UserError(f"There is no {role} column {column}: positions run from 0 to {len(self.names) - 1}.")
        return int(column) % len(self.names)

    def place(self, column: int, row: int) -> str:
        return f"{self.unit} {self.lines[row]}, column {self.names[column]!r}"


def gather(records: Iterable[Record], width: int) -> tuple[list[pd.Series], Array]:
    """Columns of text, and each row's line. Rows move into Arrow in chunks, as Python strings are ten times larger."""
    check_size(0, width)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines, remaining, rows = [np.empty(0, dtype=np.int64)], iter(records), 0
    while chunk := list(islice(remaining, max(100_000 // width, 100))):
        numbers, cells = zip(*chunk, strict=True)
        lines.append(np.array(numbers))
        for parts, column in zip(chunks, zip(*cells, strict=True), strict=True):
            parts.append(pa.concat_arrays([pa.array(column, pa.string())]))  # The copy drops the spare capacity.
        check_size(rows := rows + len(chunk), width)
    columns = [pd.Series(pd.arrays.ArrowExtensionArray(pa.chunked_array(parts, pa.string()))) for parts in chunks]
    return columns, np.concatenate(lines)


def check_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UserError(
            f"There are {columns:,} columns; the limit is {MOST_COLUMNS:,}. Keep fewer, with a row per example."
        )
    if rows * columns > MOST_CELLS:
        raise UserError(f"There are over {MOST_CELLS:,} cells, which is the limit. Keep fewer rows or columns.")


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(f"It holds over {MOST_BYTES // 2**30} GiB, unpacked, which is the limit. Use a part of it.")
