"""Finding the table among a sheet's or a text file's rows: titles above it, its header, and a row of units."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from driftstudy.base.errors import UserError
from driftstudy.streams.io.missing import MISSING_NUMBER
from driftstudy.streams.io.numbers import is_number
from driftstudy.streams.io.table import NoRows, Record, check_size
from driftstudy.streams.io.times import DATE

SAMPLE = 300
_FEWEST_ROWS, _MOST_CELLS = 40, 200_000  # A very wide table gets a sample of fewer rows.
Cells = list[str]
_UNIT = re.compile(r"\(.*\)|\[.*\]|-?")


@dataclass
class Layout:
    """`header` has a cell for each column, and `rows` are those of the sample that hold data."""

    width: int
    header: Cells | None
    rows: list[Record]
    unit: str
    row_names: bool
    notes: list[str]


def find_layout(records: Iterator[Record], header: bool | None, named: Sequence[str], unit: str = "line") -> Layout:
    """Takes the first rows of `records`. `named` holds known column names: a row that has one is the header."""
    sample: list[tuple[int, Cells]] = []
    for line, cells in filled(records):
        check_size(0, len(cells))
        sample.append((line, [(cell or "").strip() for cell in cells]))
        if len(sample) >= min(SAMPLE, max(_FEWEST_ROWS, _MOST_CELLS // len(cells))):
            break
    if not sample:
        raise NoRows("It has no rows.")
    width = Counter(len(cells) for _, cells in sample[len(sample) // 2 :]).most_common(1)[0][0]
    titles = _count_titles([cells for _, cells in sample], width)
    (line, first), body = sample[titles], [cells for _, cells in sample[titles + 1 :]]
    row_names = header is not False and _has_row_names(first, body, width)
    if row_names:
        header, first = True, ["", *first]
    if header is None:
        header = bool({name.casefold() for name in named} & {cell.casefold() for cell in first}) or _is_header(
            first, body, f"{unit} {line}"
        )
    for title_line, title in sample[: 0 if header else titles]:
        if used(title) > 1 or is_number(title[0]):
            raise UserError(
                f"{unit.capitalize()} {title_line} has {used(title)} cells where the rest have {width}. "
                "Correct it, or set `skip`."
            )
    notes = [f"Skipped {titles} {unit}(s) above the table, from {unit} {sample[0][0]}."] * bool(titles)
    width = len(first) if header and used(first) <= width else max(width, used(first))
    units = header and len(body) > 2 and _is_units(body[0], body[1:])
    notes += [f"Skipped the units on {unit} {sample[titles + 1][0]}."] if units else []
    return Layout(width, first if header else None, [*sample[titles + header + units :]], unit, row_names, notes)


def filled(records: Iterator[Record]) -> Iterator[Record]:
    return ((line, cells) for line, cells in records if "".join(cells).strip())  # type: ignore[arg-type]


def _has_row_names(first: Cells, body: list[Cells], width: int) -> bool:
    """As R writes them: a header that is one cell short, over rows that each start with a name or a count."""
    if len(first) != width - 1 or any(map(_is_value, first)) or any(len(row) != width for row in body):
        return False
    names = {row[0] for row in body if row[0].isdecimal() or not _is_value(row[0])}
    return len(names) == len(body) > 1 and any(row[-1] for row in body)


def used(cells: Sequence[str | None]) -> int:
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
            for row in rows[index + 1 : index + 20]
        )
        misfit = not used(cells) <= width <= len(cells) + 1 or (len(cells) < width and above_text)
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
            votes["seen" if cell.casefold() in below else "new last" if index == len(first) - 1 else "new"] += 1
    if not votes["value"] and (votes["name"] or not votes["seen"]):
        return True
    if not votes["name"] and not (votes["new last"] and len(body) >= 20) and (votes["value"] or not votes["new"]):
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
