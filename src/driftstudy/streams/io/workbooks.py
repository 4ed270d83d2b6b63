"""Excel's xlsx workbooks."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from driftstudy.base.errors import UserError, unknown
from driftstudy.streams.io.rows import read_rows
from driftstudy.streams.io.table import RawTable, Record, check_bytes

_NO_VALUE = "\0formula"  # No cell of a workbook can hold this text.
_RECALCULATE = "Open the workbook in a spreadsheet program and save it"


def read_workbook(file: IO[bytes], sheet: str | None, header: bool | None, named: Sequence[str], skip: int) -> RawTable:
    import openpyxl

    with zipfile.ZipFile(file) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise UserError("It is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    try:
        values, formulas = (openpyxl.load_workbook(file, read_only=True, data_only=only) for only in (True, False))
        if sheet is not None and sheet not in values.sheetnames:
            raise unknown("sheet", sheet, values.sheetnames)
        titles = [page.title for page in values.worksheets]
        tabular = [
            title
            for title in titles
            if title == sheet or (sheet is None and _holds_table(_sheet_rows(values[title], formulas[title], 0)))
        ]
        if len(tabular) > 1:
            raise UserError(f"The sheets {tabular} all hold tables. Choose one with `sheet`.")
        title = (tabular or titles)[0]
        table = read_rows(_sheet_rows(values[title], formulas[title], skip), header, named, unit="row")
    except (SyntaxError, KeyError) as error:  # What the XML parser and a missing part raise.
        raise UserError(f"The workbook is damaged ({error}). Save it again.") from error
    if _NO_VALUE in table.names:
        raise UserError(f"Its first row has a formula whose value was never stored. {_RECALCULATE}.")
    for index, cells in enumerate(table.columns):
        if (unknowns := cells == _NO_VALUE).any():
            row = table.lines[unknowns.argmax()]
            table.unreadable[index] = f"has formulas whose values were never stored, from row {row}. {_RECALCULATE}"
    return table


def _holds_table(rows: Iterator[Record]) -> bool:
    return sum(sum(map(bool, cells)) > 1 for _, cells in islice(rows, 50)) > 2


def _sheet_rows(page: Any, formulas: Any, skip: int) -> Iterator[Record]:
    """Rows are padded to the widest of the first ones, as a sheet's stated size cannot be trusted."""
    page.reset_dimensions()
    width = max(map(len, islice(page.iter_rows(values_only=True), 300)), default=0)
    is_formula = _formula_finder(formulas)
    for number, row in enumerate(page.iter_rows(min_row=skip + 1), start=skip + 1):
        cells = ["" if cell.value is None else str(cell.value) for cell in row]
        for index, cell in enumerate(row):
            # A cell that the file leaves out has no place, and a formula that gave empty text has the type "str".
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "row") and is_formula(number, index):
                cells[index] = _NO_VALUE
        yield number, [*cells, *[""] * (width - len(cells))]


def _formula_finder(page: Any) -> Callable[[int, int], bool]:
    """openpyxl gives values or formulas, not both. This reads the sheet again, but only as far as it is asked."""
    page.reset_dimensions()
    rows, reached, row = page.iter_rows(), 0, ()

    def is_formula(number: int, index: int) -> bool:
        nonlocal reached, row
        while reached < number:
            reached, row = reached + 1, next(rows)
        return bool(row[index].data_type == "f")

    return is_formula
