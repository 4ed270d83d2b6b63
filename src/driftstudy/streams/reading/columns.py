"""Giving each column its kind. A column that is neither clearly numbers nor clearly text is an error."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.reading import numbers
from driftstudy.streams.reading.categories import Categories, categorise
from driftstudy.streams.reading.missing import MISSING_NUMBER, MISSING_TEXT, without
from driftstudy.streams.reading.table import MOST_CATEGORIES, RawTable
from driftstudy.streams.reading.times import DATE, to_instants

LARGEST = 1e100  # Squares of anything larger overflow when summed.


@dataclass
class Column:
    """`kind` is "number" or "category" for a feature, and "time", "identifier" or "empty" for a column left out."""

    name: str
    kind: str
    missing: int
    values: Array | None = None
    categories: Categories | None = None


class ColumnReader:
    """`missing`, if given, replaces the usual spellings of a missing value."""

    def __init__(self, table: RawTable, decimal: str | None, missing: Collection[str] | None) -> None:
        self.table, self._decimal = table, decimal
        self._file_marks = self._find_marks()
        self._chosen_missing = (
            None if missing is None else {"", *(str(spelling).strip().lower() for spelling in missing)}
        )

    def cells(self, index: int, among_numbers: bool = False) -> pd.Series:
        """Trimmed, with missing values as NA. Declared categories keep every spelling."""
        cells = self.table.columns[index]
        if cells.dtype.kind in "iufM":
            codes = pd.to_numeric(pd.Series(list(self._chosen_missing or ())), errors="coerce").dropna()
            return cells.mask(cells.isin(codes)) if len(codes) and cells.dtype.kind != "M" else cells
        usual = (
            {""} if self.table.declared.get(index) == "category" else MISSING_NUMBER if among_numbers else MISSING_TEXT
        )
        return without(cells.str.strip(), self._chosen_missing or usual)

    def feature(self, index: int, nominal: bool) -> Column:
        name, declared = self.table.names[index], self.table.declared.get(index)
        if not nominal and declared in (None, "number") and (values := self.numbers(index)) is not None:
            gaps = int(np.isnan(values).sum())
            return Column(name, "number", gaps, values) if gaps < len(values) else Column(name, "empty", gaps)
        cells = self.cells(index)
        known = cells.dropna()
        if not nominal and (known.empty or self.is_time(index, known)):
            return Column(name, "empty" if known.empty else "time", len(cells) - len(known))
        distinct = known.nunique()
        if not nominal and declared != "category" and distinct > max(20, len(known) / 2):
            return Column(name, "identifier", len(cells) - len(known))
        if distinct > MOST_CATEGORIES:
            raise UserError(
                f"The column {name!r} has {distinct:,} categories; the limit is {MOST_CATEGORIES:,}. "
                "List it under `ignore`."
            )
        return Column(
            name, "category", len(cells) - len(known), categories=categorise(cells, exact=declared == "category")
        )

    def is_time(self, index: int, known: pd.Series) -> bool:
        if known.dtype.kind in "iufM" or index in self.table.declared:
            return known.dtype.kind == "M" or self.table.declared.get(index) == "time"
        sample = known.iloc[:200].tolist()
        return sum(bool(DATE.match(cell)) for cell in sample) > len(sample) / 2

    def instants(self, index: int, time_format: str | None) -> tuple[Array, str]:
        """A column of numbers or of dates, as numbers, and which of the two it was."""
        if not time_format and (values := self.numbers(index)) is not None:
            return values, "numbers"
        return to_instants(self.table, index, self.cells(index, among_numbers=True), time_format), "dates"

    def numbers(self, index: int) -> Array | None:
        """None for a column that is mostly not numbers."""
        cells = self.cells(index, among_numbers=True)
        if cells.dtype.kind == "M":
            return None
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(dtype=float, na_value=np.nan)
        elif (values := self._parse(index, cells)) is None:
            return None
        if (huge := np.abs(values) > LARGEST).any():
            row = int(huge.argmax())
            raise UserError(
                f"{cells.iloc[row]} on {self.table.place(index, row)} is too large to learn from. "
                "Correct it, or list it under `missing`."
            )
        return np.asarray(values)

    def _parse(self, index: int, cells: pd.Series) -> Array | None:
        if cells.isna().all() and self.cells(index).nunique() > 1:  # Such as "none" and "unknown": categories.
            return None
        unsettled = not self._file_marks and self.table.delimiter == ";"  # There, 1.234 is often a thousand.
        commas_possible = self._decimal == "," or (self._decimal is None and ("," in self._file_marks or unsettled))
        if not commas_possible and (plain := numbers.plain_numbers(cells)) is not None:
            return plain
        fits = {mark: numbers.matches(cells, mark) for mark in ([self._decimal] if self._decimal else numbers.MARKS)}
        complete = [mark for mark, fit in fits.items() if fit.all()]
        if complete:
            return numbers.to_numbers(cells, complete[0] if len(complete) == 1 else self._settle_mark(index, cells))
        either = np.logical_or(*(numbers.matches(cells, mark) for mark in numbers.MARKS))
        if (~either).sum() > cells.count() / 2 and self.table.declared.get(index) != "number":
            return None
        row = int(max(fits.values(), key=np.sum).argmin())
        raise UserError(
            f"{cells.iloc[row]!r} on {self.table.place(index, row)} is not a number like the rest of the column. "
            "Correct it, list it under `missing`, or list the column under `nominal` or `ignore`."
        )

    def _settle_mark(self, index: int, cells: pd.Series) -> str:
        """For a column, such as one of 1,234, that can be read with either mark."""
        marked = cells.str.contains("[.,]").fillna(False).to_numpy(dtype=bool)
        if len(self._file_marks) == 1 or not marked.any():
            return min(self._file_marks, default=".")
        row = int(marked.argmax())
        if not self._file_marks and self.table.delimiter == ";" and "," in cells.iloc[row]:
            return ","
        raise UserError(
            f"{cells.iloc[row]!r} on {self.table.place(index, row)} may have a decimal mark or a thousands separator. "
            'Set `decimal` to "." or ",".'
        )

    def _find_marks(self) -> set[str]:
        """The decimal marks that some column can be read with and no other way."""
        marks = set()
        for cells in self.table.columns:
            if cells.dtype.kind not in "iufM" and len(cells):
                sample = without(cells.iloc[:: len(cells) // 2000 + 1].str.strip(), MISSING_NUMBER)
                complete = [mark for mark in numbers.MARKS if numbers.matches(sample, mark).all()]
                marks |= set(complete) if len(complete) == 1 else set()
        return marks
