"""Finding the table among a sheet's or a text file's rows: its header, and none of the titles, units and margins."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import Block, NoRows, RawTable, Record, check_size, text_column
from driftstudy.streams.io.values import DATE, MISSING_NUMBER, is_number

SAMPLE_ROWS = 300
FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS = 40, 200_000  # A very wide table gets a sample of fewer rows.
_TITLE_REACH = 20  # A header is looked for this many rows below what may be a title.
_ROWS_TO_KNOW_CLASSES = 20  # With so many rows below it, a last cell that is none of theirs is a name.
_UNIT = re.compile(r"\(.*\)|\[.*\]|-?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
Cells = list[str]


@dataclass
class Layout:
    """`header` has a cell for each column. The data begin on line `start`, if there are any."""

    width: int
    header: Cells | None
    start: int | None
    unit: str
    row_names: bool
    notes: list[str]


def find_layout(records: Iterable[Record], header: bool | None, named: Sequence[str], unit: str = "line") -> Layout:
    """From the first of `records`. `named` holds known column names: a row that has one is the header."""
    lines, rows = _sample(records)
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    titles = _count_titles(rows, width)
    first, body = rows[titles], rows[titles + 1 :]
    row_names = header is not False and _has_row_names(first, body, width)
    if row_names:
        header, first = True, ["", *first]
    if header is None:
        has_name = bool({name.casefold() for name in named} & {cell.casefold() for cell in first})
        header = has_name or _is_header(first, body, f"{unit} {lines[titles]}")
    notes, start = [], titles
    if titles:
        notes.append(f"Skipped {titles} {unit}(s) above the table, from {unit} {lines[0]}.")
    if header:
        start += 1
        if len(body) > 2 and _is_units(body[0], body[1:]):
            notes.append(f"Skipped the units on {unit} {lines[start]}.")
            start += 1
    else:
        for line, title in zip(lines, rows[:titles], strict=False):
            if _used(title) > 1 or is_number(title[0]):
                raise UserError(
                    f"{unit.capitalize()} {line} has {_used(title)} cells where the rest have {width}. "
                    "Correct it, or set `skip`."
                )
    width = len(first) if header and _used(first) <= width else max(width, _used(first))
    return Layout(
        width, first if header else None, lines[start] if start < len(lines) else None, unit, row_names, notes
    )


def build_table(layout: Layout, blocks: list[Block]) -> RawTable:
    """The rows of data in `blocks`, which are used up, in the order of their lines."""
    damaged: dict[int, str] = {}
    skipped: dict[int, str] = {}
    blocks[:] = [_rows_of_data(block, layout, skipped, damaged) for block in blocks]
    lines = np.concatenate([np.empty(0, dtype=np.int64), *(own for own, _ in blocks)])
    order = np.argsort(lines) if len(blocks) > 1 else None
    columns = []
    for _ in range(layout.width):
        cells = pa.chunked_array([chunk for _, own in blocks for chunk in own.pop(0).chunks], pa.string())
        columns.append(text_column(cells if order is None else cells.take(order)))
    lines.sort()
    table = RawTable(
        _names(layout.header or [], layout.width),
        columns,
        lines,
        unit=layout.unit,
        headed=layout.header is not None,
        damaged={int(np.searchsorted(lines, line)): damaged[line] for line in sorted(damaged)},
        notes=[*layout.notes, *(skipped[line] for line in sorted(skipped))],
    )
    if layout.row_names:
        table.notes.append("Left out the first column, which the header does not name, as the names of the rows.")
        del table.names[0], table.columns[0]
    else:
        _drop_unnamed(table, layout.header)
    _refuse_totals(table)
    return table


def _sample(records: Iterable[Record]) -> tuple[list[int], list[Cells]]:
    lines, rows = [], []
    for line, cells in records:
        trimmed = [(cell or "").strip() for cell in cells]
        if any(trimmed):
            check_size(0, len(cells))
            lines.append(line)
            rows.append(trimmed)
            if len(rows) >= min(SAMPLE_ROWS, max(FEWEST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS // len(cells))):
                break
    if not rows:
        raise NoRows("It has no rows.")
    return lines, rows


def _rows_of_data(block: Block, layout: Layout, skipped: dict[int, str], damaged: dict[int, str]) -> Block:
    """Brought to the table's width, and without blank rows, comments and repeats of the header."""
    (lines, columns), unit = block, layout.unit
    count, needed = len(columns), _used(layout.header) if layout.header else layout.width
    kept = ~_rows_equal_to([""] * count, columns, len(lines))
    if count < needed:
        comments = np.asarray(pc.starts_with(pc.utf8_ltrim(columns[0], " "), "#")) if count else kept
        skipped |= {line: f"Skipped the comment on {unit} {line}." for line in lines[comments].tolist()}
        kept &= ~comments
        misfits = kept
    else:
        misfits = ~_rows_equal_to([""] * (count - layout.width), columns[layout.width :], len(lines))
    for line in lines[misfits].tolist():
        damaged[line] = f"{unit.capitalize()} {line} has {count} cells where the table has {needed} columns."
    del columns[layout.width :]
    columns += [pa.chunked_array([pa.repeat("", len(lines))]) for _ in range(layout.width - count)]
    if layout.header:
        repeats = _rows_equal_to(layout.header, columns, len(lines))
        skipped |= {line: f"Skipped a repeat of the header on {unit} {line}." for line in lines[repeats].tolist()}
        kept = kept & ~repeats
    if not kept.all():
        for index, cells in enumerate(columns):
            columns[index] = cells.filter(kept)
    return lines[kept], columns


def _rows_equal_to(wanted: Cells, columns: Sequence[pa.ChunkedArray], count: int) -> Array:
    """A mask. Each column is looked at only in the rows that have matched so far."""
    rows = np.arange(count)
    for text, cells in zip(wanted, columns, strict=True):
        if not len(rows):
            break
        candidates = cells if len(rows) == count else cells.take(rows)
        rows = rows[np.asarray(pc.equal(pc.utf8_trim_whitespace(candidates), text))]
    equal = np.zeros(count, dtype=bool)
    equal[rows] = True
    return equal


def _has_row_names(first: Cells, body: list[Cells], width: int) -> bool:
    """As R writes them: a header that is one cell short, over rows that each start with a name or a count."""
    if len(first) != width - 1 or any(map(_is_value, first)) or any(len(row) != width for row in body):
        return False
    names = {row[0] for row in body if row[0].isdecimal() or not _is_value(row[0])}
    return len(names) == len(body) > 1 and any(row[-1] for row in body)


def _used(cells: Sequence[str | None]) -> int:
    """The number of cells up to the last that has something in it."""
    return next((index + 1 for index in range(len(cells) - 1, -1, -1) if (cells[index] or "").strip()), 0)


def _count_titles(rows: list[Cells], width: int) -> int:
    """Leading rows of text that are too short for the table, or comments; a short row of numbers is damaged data."""
    if width == 1:
        return 0
    fullest = max(sum(map(bool, cells)) for cells in rows)
    for index, cells in enumerate(rows[:-1]):
        content = [cell for cell in cells if cell]
        above_text = not any(map(is_number, rows[index + 1]))
        header_below = any(
            sum(map(bool, row)) > max(fullest / 2, 1) and not any(map(is_number, row))
            for row in rows[index + 1 : index + _TITLE_REACH]
        )
        misfit = not _used(cells) <= width <= len(cells) + 1 or (len(cells) < width and above_text)
        sparse = len(content) <= max(fullest / 2, 1) and (header_below or len(cells) == 1)
        comment = content[0].startswith(("#", "%", "//")) and (
            len(cells) != width or rows[index + 1][0].startswith("#")
        )
        if not (comment or ((misfit or sparse) and not is_number(content[0]))):
            return index
    return 0


def _is_header(first: Cells, body: list[Cells], where: str) -> bool:
    """Each column votes: is its first cell like those below it?"""
    if len(first) > 2 and first[:-1] == [str(index) for index in range(len(first) - 1)]:
        return True  # What pandas writes for unnamed columns.
    if body and len(first) < len(body[-1]) and is_number(first[0]):
        return False  # A damaged row, which is reported as such.
    votes: Counter[str] = Counter()
    for index, cell in enumerate(first):
        below = [
            row[index].casefold() for row in body if index < len(row) and row[index].casefold() not in MISSING_NUMBER
        ]
        if not below or cell.casefold() in MISSING_NUMBER:
            continue
        if sum(map(_is_value, below)) > len(below) / 2:
            votes["value" if _is_value(cell) else "name"] += 1
        elif len(set(below)) <= len(below) / 2:
            if cell.casefold() in below:
                votes["seen"] += 1
            else:
                votes["new last" if index == len(first) - 1 else "new"] += 1
    if not votes["value"] and (votes["name"] or not votes["seen"]):
        return True
    if (
        not votes["name"]
        and not (votes["new last"] and len(body) >= _ROWS_TO_KNOW_CLASSES)
        and (votes["value"] or not votes["new"])
    ):
        return False
    if votes["name"] > votes["value"] and not votes["seen"]:
        return True
    raise UserError(
        f"Cannot tell whether {where} is a header or data: {', '.join(first[:6])}. Set `header` to true or false."
    )


def _is_units(row: Cells, below: list[Cells]) -> bool:
    """Nothing but bracketed text or a dash in every column, where some column otherwise holds numbers."""
    marks = all(_UNIT.fullmatch(cell) and not is_number(cell) for cell in row)
    return marks and any(map(is_number, below[0]))


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(DATE.match(cell))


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
        if counts:
            table.notes.append("Left out the nameless first column, which numbers the rows.")
        if counts or (cells == "").all():
            del table.names[index], table.columns[index]


def _refuse_totals(table: RawTable) -> None:
    for index, cells in enumerate(table.columns[:2] if len(table.lines) > 2 else []):
        if _TOTAL.fullmatch(last := cells.iloc[-1].strip()) and (cells == cells.iloc[-1]).sum() == 1:
            raise UserError(
                f"{last!r} on {table.place(index, -1)} looks like a summary of the rows above. Remove that row."
            )
