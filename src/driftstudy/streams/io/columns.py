"""Giving each column its kind. A column that is neither clearly numbers nor clearly text is an error."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io import numbers
from driftstudy.streams.io.categories import Categories, categorise
from driftstudy.streams.io.missing import MISSING_NUMBER, MISSING_TEXT, chosen, without
from driftstudy.streams.io.table import RawTable, text_column
from driftstudy.streams.io.times import DATE, to_instants

LARGEST = 1e100  # Squares of anything larger overflow when summed.
Missing = Collection[str] | Mapping[str, Collection[str]] | None
_TYPED = "iufM"
_SAMPLE = 2000


@dataclass
class Column:
    """`kind` is "number" or "category" for a feature; "time", "identifier", "index" or "empty" for one left out."""

    name: str
    kind: str
    missing: int
    values: Array | None = None
    categories: Categories | None = None


class MixedColumn(UserError):
    def __init__(self, name: str, example: str) -> None:
        super().__init__(
            f"{example} is not a number like the rest of the column. "
            "Correct it, list it under `missing`, or list the column under `nominal` or `ignore`."
        )
        self.name, self.example = name, example


def refuse_mixed(errors: list[MixedColumn]) -> None:
    """One message for them all, so that they can be put right at once."""
    if len(errors) > 1:
        names = json.dumps([error.name for error in errors], ensure_ascii=False)
        raise UserError(
            f"{len(errors):,} columns hold text among their numbers, such as "
            f"{'; '.join(error.example for error in errors[:10])}. Correct the values, list them under `missing`, "
            f"or list the columns under `nominal` or `ignore`: {names}."
        )
    if errors:
        raise errors[0]


class ColumnReader:
    """`missing`, if given, replaces the usual spellings of a missing value, in every column or in those it names."""

    def __init__(self, table: RawTable, decimal: str | None, missing: Missing) -> None:
        self.table, self._given_mark = table, decimal
        texts = (pa.array(cells.array) for cells in table.columns if cells.dtype.kind not in _TYPED)
        self._marks = {decimal} if decimal else numbers.find_marks(map(_sample, texts))
        self.decimal = min(self._marks) if len(self._marks) == 1 else None
        self._missing: dict[int, frozenset[str]] = {}
        if isinstance(missing, Mapping):
            for column, spellings in missing.items():
                with suppress(UserError):  # Live rows may lack a column, such as the label.
                    self._missing[table.find(column, "`missing`")] = chosen(spellings)
        elif missing is not None:
            self._missing = dict.fromkeys(range(len(table.names)), chosen(missing))

    def cells(self, index: int, among_numbers: bool = False) -> pd.Series:
        """Trimmed, with missing values as NA. Declared categories keep every spelling."""
        cells = self._raw(index)
        if cells.dtype.kind in _TYPED:
            if index not in self._missing or cells.dtype.kind == "M":
                return cells
            return cells.mask(cells.isin(pd.to_numeric(pd.Series(list(self._missing[index])), errors="coerce")))
        raw = pa.array(cells)
        text = without(raw, self._gaps(index, among_numbers))
        if self.table.declared.get(index) == "category":
            padded = pc.if_else(text.is_valid(), raw, text)
            text = text if pc.count_distinct(text) == pc.count_distinct(padded) else padded
        return text_column(text)

    def feature(self, index: int, nominal: bool) -> Column:
        name, declared = self.table.names[index], self.table.declared.get(index)
        is_index = index in self.table.indexes
        if not (nominal or is_index) and declared in (None, "number") and (values := self.numbers(index)) is not None:
            gaps = int(np.isnan(values).sum())
            return Column(name, "number", gaps, values) if gaps < len(values) else Column(name, "empty", gaps)
        cells = self.cells(index)
        known = cells.dropna()
        gaps = len(cells) - len(known)
        if not nominal:
            if known.empty or self.is_time(index, known):
                return Column(name, "empty" if known.empty else "time", gaps)
            if is_index or (declared != "category" and known.nunique() > max(20, len(known) / 2)):
                return Column(name, "index" if is_index else "identifier", gaps)
        return Column(name, "category", gaps, categories=categorise(cells, declared == "category", nominal))

    def is_time(self, index: int, known: pd.Series) -> bool:
        if known.dtype.kind in _TYPED or index in self.table.declared:
            return known.dtype.kind == "M" or self.table.declared.get(index) == "time"
        sample = known.iloc[:200].tolist()
        return sum(bool(DATE.match(cell)) for cell in sample) > len(sample) / 2

    def instants(self, index: int, time_format: str | None) -> tuple[Array, str]:
        """A column of numbers or of dates, as numbers or microseconds since 1970, and which of the two it was."""
        if not (time_format or index in self.table.date_patterns) and (values := self.numbers(index)) is not None:
            return values, "numbers"
        return to_instants(self.table, index, self.cells(index, among_numbers=True), time_format), "dates"

    def numbers(self, index: int) -> Array | None:
        """None for a column that is mostly not numbers."""
        if (kind := self._raw(index).dtype.kind) == "M":
            return None
        if kind in _TYPED:
            values = self.cells(index).to_numpy(dtype=float, na_value=np.nan)
        elif (values := self._parse(index)) is None:
            return None
        if (huge := np.abs(values) > LARGEST).any():
            row = int(huge.argmax())
            raise UserError(
                f"{self.cells(index).iloc[row]} on {self.table.place(index, row)} is too large to learn from. "
                "Correct it, or list it under `missing`."
            )
        return np.asarray(values)

    def _raw(self, index: int) -> pd.Series:
        if problem := self.table.unreadable.get(index):
            raise UserError(f"The column {self.table.names[index]!r} {problem}, or list it under `ignore`.")
        return self.table.columns[index]

    def _gaps(self, index: int, among_numbers: bool) -> frozenset[str]:
        if self.table.declared.get(index) == "category":
            return self._missing.get(index, chosen(()))
        return self._missing.get(index, MISSING_NUMBER if among_numbers else MISSING_TEXT)

    def _parse(self, index: int) -> Array | None:
        """The quickest ways come first."""
        raw, gaps = pa.array(self.table.columns[index].array), self._gaps(index, among_numbers=True)
        unsettled = not self._marks and self.table.delimiter == ";"  # There, 1.234 is often a thousand.
        mark = None if unsettled or len(self._marks) > 1 else self.decimal or "."
        if mark and (plain := numbers.plain_numbers(raw, mark, gaps)) is not None and not np.isnan(plain).all():
            return plain
        declared = self.table.declared.get(index) == "number"
        if not declared and len(raw) > _SAMPLE and numbers.is_surely_text(without(_sample(raw), gaps)):
            return None
        cells = without(raw, gaps)
        if cells.null_count == len(cells):  # Unless they are all alike, "none" and "unknown" are categories.
            return None if not declared and self.cells(index).nunique() > 1 else np.full(len(cells), np.nan)
        if mark and (plain := numbers.plain_numbers(cells, mark)) is not None:
            return plain
        fits = {mark: numbers.matches(cells, mark) for mark in numbers.MARKS}
        allowed = [self._given_mark] if self._given_mark else numbers.MARKS
        if complete := [mark for mark in allowed if fits[mark].all()]:
            return numbers.to_numbers(cells, complete[0] if len(complete) == 1 else self._settle_mark(index, cells))
        strays = (~np.logical_or(*fits.values())).sum()
        if strays > (len(cells) - cells.null_count) / 2 and not declared:
            return None
        row = int(max((fits[mark] for mark in allowed), key=np.sum).argmin())
        raise MixedColumn(self.table.names[index], f"{cells[row].as_py()!r} on {self.table.place(index, row)}")

    def _settle_mark(self, index: int, cells: pa.Array) -> str:
        """For a column, such as one of 1,234, that can be read with either mark."""
        marked = numbers.holds(cells, ".") | numbers.holds(cells, ",")
        if self.decimal or not marked.any():
            return self.decimal or "."
        row = int(marked.argmax())
        if not self._marks and self.table.delimiter == ";" and "," in cells[row].as_py():
            return ","
        raise UserError(
            f"{cells[row].as_py()!r} on {self.table.place(index, row)} may have a decimal mark or a thousands "
            'separator. Set `decimal` to "." or ",".'
        )


def _sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells if len(cells) < _SAMPLE else cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1))
