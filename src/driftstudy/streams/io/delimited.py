"""CSV and its kin."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from driftstudy.base.arrays import Array
from driftstudy.streams.io.delimiters import WHITESPACE, split_lines
from driftstudy.streams.io.layout import Layout, find_layout
from driftstudy.streams.io.rows import build_table, even_rows
from driftstudy.streams.io.table import Block, RawTable, record_blocks
from driftstudy.streams.io.text import lines_of


def read_delimited(
    blocks: Iterator[str], delimiter: str, header: bool | None, named: Sequence[str], skip: int
) -> RawTable:
    """`blocks` hold whole lines. The first lines settle the layout."""
    text = _Text(blocks)
    layout = find_layout(split_lines(islice(text, skip, None), delimiter, skip + 1), header, named)
    table = build_table(layout, _body(text, delimiter, layout))
    table.delimiter = delimiter
    return table


class _Text:
    """Gives lines one by one, or what is left of them in blocks."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._block, self.lines_given = blocks, io.StringIO(), 0

    def __iter__(self) -> Iterator[str]:
        while True:
            for line in iter(self._block.readline, ""):
                self.lines_given += 1
                yield line
            if (block := next(self._blocks, None)) is None:
                return
            self._block = io.StringIO(block)

    def rest(self, together: int) -> Iterator[str]:
        blocks = filter(None, chain([self._block.read()], self._blocks))
        return iter(lambda: "".join(islice(blocks, together)), "")


def _body(text: _Text, delimiter: str, layout: Layout) -> Iterator[Block]:
    """Arrow splits the text for as long as it is regular. From then on, it goes row by row, which can name a fault."""
    yield from record_blocks(even_rows(iter(layout.rows), layout), layout.width)
    # A block has a cost for each column, so a wide table takes larger ones.
    line, blocks = text.lines_given + 1, text.rest(together=min(layout.width // 100 + 1, 100))
    for block in blocks:
        if (columns := _regular_columns(block, delimiter, layout)) is None:
            records = split_lines(lines_of(chain([block], blocks)), delimiter, line)
            yield from record_blocks(even_rows(records, layout), layout.width)
            return
        kept = _rows_of_data(columns, layout, line)
        yield line + kept, columns if len(kept) == len(columns[0]) else [column.take(kept) for column in columns]
        line += len(columns[0])


def _regular_columns(block: str, delimiter: str, layout: Layout) -> list[pa.Array] | None:
    """None unless each line is one full row or empty, and no quotation follows a space, which Arrow would not skip."""
    if delimiter == WHITESPACE or not delimiter.isascii() or ('"' in block and ' "' in block):
        return None
    content, names = block.encode(), [str(index) for index in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except ValueError:
        return None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    if '"' not in block:
        return columns
    left_open = columns[-1][-1].as_py().endswith("\n")
    lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")) + (not block.endswith("\n"))
    return None if left_open or len(table) != lines else columns


def _rows_of_data(columns: list[pa.Array], layout: Layout, line: int) -> Array:
    """Only a row that is blank throughout, or like the header throughout, can be something else."""
    rows = doubtful = np.arange(len(columns[0]))
    for column, name in zip(columns, layout.header or [""] * layout.width, strict=True):
        cells = pc.utf8_trim_whitespace(column if doubtful is rows else column.take(doubtful))
        if not len(doubtful := doubtful[np.asarray(pc.is_in(cells, pa.array(["", name])))]):
            return rows
    records = ((line + row, [column[row].as_py() for column in columns]) for row in doubtful.tolist())
    data = [number - line for number, _ in even_rows(records, layout)]
    return np.delete(rows, np.setdiff1d(doubtful, np.array(data, dtype=int)))
