"""From rows of cells to a table, without the blank rows, comments and margins that people leave in one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from driftstudy.base.errors import UserError
from driftstudy.streams.io.layout import Cells, Layout, filled, find_layout, used
from driftstudy.streams.io.table import Block, RawTable, Record, gather, record_blocks

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def read_rows(records: Iterator[Record], header: bool | None, named: Sequence[str], unit: str = "line") -> RawTable:
    layout = find_layout(records, header, named, unit)
    return build_table(layout, record_blocks(even_rows(chain(layout.rows, records), layout), layout.width))


def even_rows(records: Iterator[Record], layout: Layout) -> Iterator[Record]:
    """The rows of data, each of the table's width. Only empty cells at the end may be added or removed."""
    width, header, notes, unit = layout.width, layout.header, layout.notes, layout.unit
    needed, opening = used(header) if header else width, header[0] if header else None
    for line, cells in filled(records):
        if len(cells) != width:
            if (cells[0] or "").startswith("#") and len(cells) < needed:
                notes.append(f"Skipped the comment on {unit} {line}.")
                continue
            if len(cells) < needed or used(cells) > width:
                raise UserError(
                    f"{unit.capitalize()} {line} has {len(cells)} cells where the table has {needed} columns. "
                    "Complete or remove it; quote any cell that holds the delimiter."
                )
            cells = [*cells[:width], *[""] * (width - len(cells))]
        if (cells[0] or "").strip() == opening and [(cell or "").strip() for cell in cells] == header:
            notes.append(f"Skipped a repeat of the header on {unit} {line}.")
        else:
            yield line, cells


def build_table(layout: Layout, blocks: Iterable[Block]) -> RawTable:
    names, columns = _names(layout.header or [], layout.width), gather(blocks, layout.width)
    table = RawTable(names, *columns, unit=layout.unit, headed=layout.header is not None, notes=layout.notes)
    if layout.row_names:
        table.notes.append("Left out the first column, which the header does not name, as the names of the rows.")
        del table.names[0], table.columns[0]
    else:
        _drop_unnamed(table, layout.header)
    _refuse_totals(table)
    return table


def _names(header: Cells, width: int) -> list[str]:
    cells = [header[0].removeprefix("# "), *header[1:]] if header else []
    return [cells[index] if index < len(cells) and cells[index] else str(index) for index in range(width)]


def _drop_unnamed(table: RawTable, header: Cells | None) -> None:
    """Nameless empty columns are a spreadsheet's margins. A nameless first column that counts is a saved index."""
    for index in reversed(range(len(table.names))):
        if header and index < len(header) and header[index] not in ("", "Unnamed: 0"):
            continue
        if not header and index not in (0, len(table.names) - 1):
            continue
        cells = table.columns[index].str.strip()
        counts = header and index == 0 and cells.str.isdecimal().all() and cells.is_unique
        if counts or (cells == "").all():
            table.notes += ["Left out the nameless first column, which numbers the rows."] * bool(counts)
            del table.names[index], table.columns[index]


def _refuse_totals(table: RawTable) -> None:
    for index, cells in enumerate(table.columns[:2] if len(table.lines) > 2 else []):
        if _TOTAL.fullmatch(last := cells.iloc[-1].strip()) and (cells == cells.iloc[-1]).sum() == 1:
            raise UserError(
                f"{last!r} on {table.place(index, -1)} looks like a summary of the rows above. Remove that row."
            )
