"""Reading a table's columns as numbers, categories, dates or labels, and finding out which each is."""

import copy
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.arff import strptime_format
from driftstudy.streams.io.table import MOST_CLASSES, RawTable, text_column
from driftstudy.streams.io.values import (
    DATE,
    FLAGS,
    MARKS,
    MISSING_NUMBER,
    MISSING_TEXT,
    OTHER_MARK,
    Dates,
    Levels,
    blanked,
    day_order,
    find_levels,
    find_marks,
    fit_mark,
    gap_spellings,
    holds,
    is_number,
    plain_numbers,
    read_dates,
    to_numbers,
    without,
)

LARGEST = 1e100  # Squares of anything larger overflow when summed.
Missing = Collection[str] | Mapping[str, Collection[str]] | None
_TYPED = "iufM"
_SAMPLE = 2000
_TRIAL = 200  # So many cells show whether a column is dates, or is surely not numbers.
_STRAY_NUMBERS = 0.05
_FEW_VALUES = 20  # A column with no more is never an identifier or a measurement.
_MANY_CLASSES, _FEWEST_ROWS_EACH = 100, 20
_THIN = 0.1  # The ends of a measurement's range have at most this share of the rows that its peak has,
_SMOOTH = 0.8  # and the rows of neighbouring values correlate this well.
_USED_UP = pd.Series(dtype=float)
_SET_DECIMAL = 'Set `decimal` to "." or ",".'
_NAME_THE_TARGET = "Name the label column with --target, or `target` in a study file."


@dataclass
class TypedColumn:
    """`values` are numbers with NaN for a gap, or codes of `levels` with `GAP` for one.

    `kind` is "number" or "category" for a feature; "time", "identifier", "index" or "empty" for one left out.
    """

    name: str
    kind: str
    missing: int
    values: Array | None = None
    levels: Levels | None = None


@dataclass(frozen=True)
class Dialect:
    """How data wrote their numbers: the decimal mark if they showed one, and whether the other mark grouped digits."""

    decimal: str | None = None
    grouped: bool = False
    delimiter: str = ""


class MixedColumn(UserError):
    def __init__(self, name: str, example: str) -> None:
        super().__init__(
            f"{example} is not a number like the rest of the column. "
            "Correct it, list it under `missing`, or list the column under `nominal` or `ignore`."
        )
        self.name, self.example = name, example


class OneClass(UserError):
    """The labels are all alike, as in a file of positives."""


class ColumnReader:
    """Reads data that are new to it, and stops at the first fault.

    `missing`, if given, replaces the usual spellings of a missing value, in every column or in those it names.
    """

    def __init__(self, table: RawTable, decimal: str | None, missing: Missing) -> None:
        self.table, self._given_mark = table, decimal
        self._missing: dict[int, frozenset[str]] = {}
        if isinstance(missing, Mapping):
            for column, spellings in missing.items():
                with suppress(UserError):  # Later rows may lack a column, such as the label.
                    self._missing[table.find(column, "`missing`")] = gap_spellings(spellings)
        elif missing is not None:
            self._missing = dict.fromkeys(range(len(table.names)), gap_spellings(missing))
        self._marks = {decimal} if decimal else self._find_marks()
        self._decimal = min(self._marks) if len(self._marks) == 1 else None
        self._grouped = decimal is not None
        self._dates: dict[tuple[int, str | None], Dates] = {}

    @property
    def dialect(self) -> Dialect:
        """As far as the columns that have been read show it."""
        return Dialect(self._decimal, self._grouped, self.table.delimiter)

    def keep_rows(self, rows: Array) -> None:
        self.table, self._dates = self.table.take(rows), {}

    def part(self, index: int, rows: Array) -> "ColumnReader":
        """A reader of those rows of that column alone."""
        part, table = copy.copy(self), self.table
        part.table = replace(table, columns=[_USED_UP] * len(table.columns), kept=table.given_rows()[rows])
        part.table.columns[index], part._dates = table.columns[index].iloc[rows].reset_index(drop=True), {}
        return part

    def reject(self, index: int, bad: Array, problem: str, remedy: str = "Correct it.") -> None:
        """Deals with the cells in the mask `bad`. `problem` may show one as {cell}, and its {place}."""
        if bad.any():
            raise UserError(f"{self.fault(index, int(bad.argmax()), problem)} {remedy}")

    def fault(self, index: int, row: int, problem: str) -> str:
        cell = self.table.columns[index].iloc[row]
        shown = repr(cell.strip()) if isinstance(cell, str) else str(cell)
        return problem.format(cell=shown, place=self.table.place(index, row))

    def cells(self, index: int, among_numbers: bool = False) -> pd.Series:
        """Trimmed, with missing values as NA. Declared categories keep every spelling."""
        cells = self._raw(index)
        if cells.dtype.kind in _TYPED:
            if index not in self._missing or cells.dtype.kind == "M":
                return cells
            return cells.mask(cells.isin(pd.to_numeric(pd.Series(list(self._missing[index])), errors="coerce")))
        raw = pa.array(cells.array)
        text = without(raw, self._gaps(index, among_numbers))
        if self.table.declared.get(index) == "category":
            padded = pc.if_else(text.is_valid(), raw, text)
            text = text if pc.count_distinct(text) == pc.count_distinct(padded) else padded
        return text_column(text)

    def numbers(self, index: int) -> Array | None:
        """None for a column that is mostly not numbers."""
        kind = self._raw(index).dtype.kind
        if kind == "M":
            return None
        values = self.cells(index).to_numpy(dtype=float, na_value=np.nan) if kind in _TYPED else self._parse(index)
        if values is None:
            return None
        huge = np.abs(values) > LARGEST
        if huge.any():
            problem = "{cell} on {place} is too large to learn from."
            self.reject(index, huge, problem, "Correct it, or list it under `missing`.")
            return np.where(huge, np.nan, values)
        return np.asarray(values)

    def possible_numbers(self, index: int) -> Array | None:
        """None instead of an error, which is left for when the column is read for good."""
        with suppress(UserError):
            return self.numbers(index)
        return None

    def possible_dates(self, index: int, form: str | None = None) -> Dates:
        """As much as can be read, with no fault raised."""
        if (index, form) not in self._dates:
            self._dates[index, form] = read_dates(self.cells(index, among_numbers=True), form or self._stated(index))
        return self._dates[index, form]

    def dates(self, index: int, form: str | None) -> Dates:
        dates = self.possible_dates(index, form)
        self.reject(index, dates.unread, "Cannot read the time {cell} on {place}.", "Correct it, or set `time_format`.")
        problem = "The date {cell} on {place} may have its day or its month first."
        self.reject(index, dates.doubtful, problem, "Set `time_format`, such as %d/%m/%Y, %m/%d/%Y or %y-%m-%d.")
        return dates

    def holds_dates(self, index: int) -> bool:
        cells = self.table.columns[index]
        if cells.dtype.kind in _TYPED or index in self.table.declared:
            return cells.dtype.kind == "M" or self.table.declared.get(index) == "time"
        raw = pa.array(cells.array)
        if all(map(is_number, raw[:_FEW_VALUES].to_pylist())):  # The quick way out, for most columns of a wide table.
            return False
        known = without(raw[:_SAMPLE], self._gaps(index, among_numbers=False)).drop_null()
        if len(known) < _TRIAL and len(raw) > _SAMPLE:
            known = without(raw, self._gaps(index, among_numbers=False)).drop_null()
        sample = known[:_TRIAL].to_pylist()
        return sum(bool(DATE.match(cell)) for cell in sample) > len(sample) / 2

    def features(self, indexes: Sequence[int], nominal: Collection[int]) -> dict[int, TypedColumn]:
        """Each with its kind. A column that is neither clearly numbers nor clearly text is an error.

        The text of a feature is let go, as it is larger than its values.
        """
        columns, mixed = {}, []
        for index in indexes:
            try:
                columns[index] = self._feature(index, index in nominal)
            except MixedColumn as error:
                mixed.append(error)
                continue
            if columns[index].values is not None:
                self.table.columns[index] = _USED_UP
                pa.default_memory_pool().release_unused()  # Arrow would keep that memory for itself.
        if len(mixed) > 1:  # One message for them all, so that they can be put right at once.
            names = json.dumps([error.name for error in mixed], ensure_ascii=False)
            raise UserError(
                f"{len(mixed):,} columns hold text among their numbers, such as "
                f"{'; '.join(error.example for error in mixed[:10])}. Correct the values, list them under `missing`, "
                f"or list the columns under `nominal` or `ignore`: {names}."
            )
        if mixed:
            raise mixed[0]
        return columns

    def _feature(self, index: int, nominal: bool) -> TypedColumn:
        name, declared = self.table.names[index], self.table.declared.get(index)
        is_index = index in self.table.indexes
        if not (nominal or is_index) and declared in (None, "number"):
            values = self.numbers(index)
            if values is not None:
                gaps = int(np.isnan(values).sum())
                return (
                    TypedColumn(name, "number", gaps, values)
                    if gaps < len(values)
                    else TypedColumn(name, "empty", gaps)
                )
        cells = self.cells(index)
        known = cells.dropna()
        gaps = len(cells) - len(known)
        if not nominal:
            if known.empty:
                return TypedColumn(name, "empty", gaps)
            if self.holds_dates(index):
                return TypedColumn(name, "time", gaps)
            if is_index:
                return TypedColumn(name, "index", gaps)
            if declared != "category" and known.nunique() > max(_FEW_VALUES, len(known) / 2):
                return TypedColumn(name, "identifier", gaps)
        levels, codes, _ = find_levels(cells, declared == "category", nominal)
        return TypedColumn(name, "category", gaps, codes, levels)

    def _raw(self, index: int) -> pd.Series:
        if problem := self.table.unreadable.get(index):
            raise UserError(f"The column {self.table.names[index]!r} {problem}, or list it under `ignore`.")
        return self.table.columns[index]

    def _stated(self, index: int) -> str | None:
        pattern = self.table.date_patterns.get(index)
        form = strptime_format(pattern) if pattern else None
        if pattern and not form:
            raise UserError(
                f"Cannot use the date format {pattern!r} of {self.table.names[index]!r}. Set `time_format`."
            )
        return form

    def _gaps(self, index: int, among_numbers: bool) -> frozenset[str]:
        if self.table.declared.get(index) == "category":
            return self._missing.get(index, gap_spellings(()))
        return self._missing.get(index, MISSING_NUMBER if among_numbers else MISSING_TEXT)

    def _find_marks(self) -> set[str]:
        return find_marks(_sample(pa.array(c.array)) for c in self.table.columns if c.dtype.kind not in _TYPED)

    def _parse(self, index: int) -> Array | None:
        """The quickest ways come first."""
        raw, gaps = pa.array(self.table.columns[index].array), self._gaps(index, among_numbers=True)
        unsettled = not self._marks and self.table.delimiter == ";"  # There, 1.234 is often a thousand.
        mark = None if unsettled or len(self._marks) > 1 else self._decimal or "."
        plain = plain_numbers(raw, mark, gaps) if mark else None
        if plain is not None and not np.isnan(plain).all():
            return plain
        declared = self.table.declared.get(index) == "number"
        if not declared and len(raw) > _SAMPLE and _is_surely_text(without(_sample(raw), gaps).drop_null()):
            return None
        cells = without(raw, gaps)
        if cells.null_count == len(cells):  # Unless they are all alike, "none" and "unknown" are categories.
            return None if not declared and self.cells(index).nunique() > 1 else np.full(len(cells), np.nan)
        plain = plain_numbers(cells, mark) if mark else None
        if plain is not None:
            return plain
        fits = {mark: fit_mark(cells, mark) for mark in MARKS}
        allowed = [self._given_mark] if self._given_mark else MARKS
        complete = [mark for mark in allowed if fits[mark].all()]
        if complete:
            mark = complete[0] if len(complete) == 1 else self._settle_mark(index, cells)
            self._grouped = self._grouped or bool(holds(cells, OTHER_MARK[mark]).any())
            return to_numbers(cells, mark)
        strays = (~np.logical_or(*fits.values())).sum()
        if strays > (len(cells) - cells.null_count) / 2 and not declared:
            return None
        row = int(max((fits[mark] for mark in allowed), key=np.sum).argmin())
        raise MixedColumn(self.table.names[index], self.fault(index, row, "{cell} on {place}"))

    def _settle_mark(self, index: int, cells: pa.Array) -> str:
        """For a column, such as one of 1,234, that can be read with either mark."""
        marked = holds(cells, ".") | holds(cells, ",")
        if self._decimal or not marked.any():
            return self._decimal or "."
        row = int(marked.argmax())
        if not self._marks and self.table.delimiter == ";" and "," in cells[row].as_py():
            return ","
        problem = "{cell} on {place} may have a decimal mark or a thousands separator."
        raise UserError(f"{self.fault(index, row, problem)} {_SET_DECIMAL}")


class LenientReader(ColumnReader):
    """Reads later rows of known columns. A bad cell becomes a gap, and its row is noted in `faults`.

    Args:
        history: How the known rows wrote numbers. These rows may write them otherwise.
        numeric: The columns that are known to hold numbers.
    """

    def __init__(self, table: RawTable, history: Dialect, missing: Missing, numeric: Sequence[int]) -> None:
        self.faults = dict(table.damaged)
        self._history, self._numeric = history, numeric
        super().__init__(table, None, missing)

    def reject(self, index: int, bad: Array, problem: str, remedy: str = "") -> None:
        for row in np.flatnonzero(bad).tolist():
            if row not in self.faults:
                self.faults[row] = self.fault(index, row, problem)

    def dates(self, index: int, form: str | None) -> Dates:
        dates = self.possible_dates(index, form)
        if dates.unread.any() and day_order(form) and not self.possible_dates(index).unread.any():
            # Those of its dates that could be read would be the wrong ones.
            problem = "The date {cell} on {place} has its day and month in another order than the history's"
            raise UserError(
                f"{self.fault(index, int(dates.unread.argmax()), problem)} ({form}). Write dates so, or as 2025-12-31."
            )
        return super().dates(index, form)

    def _find_marks(self) -> set[str]:
        """Those that some cell can be read with and no other way."""
        marks = set()
        for index in filter(self._is_written, self._numeric):
            cells = pc.utf8_trim_whitespace(pa.array(self.table.columns[index].array))
            for mark in MARKS:
                if mark in marks or not holds(cells, mark).any():
                    continue
                if (fit_mark(cells, mark) & ~fit_mark(cells, OTHER_MARK[mark])).any():
                    marks.add(mark)
        return marks

    def _is_written(self, index: int) -> bool:
        """Whether the cells are someone's text, and not numbers that a program held."""
        return self.table.columns[index].dtype.kind not in _TYPED and self.table.held.get(index, "string") == "string"

    def _parse(self, index: int) -> Array:
        cells = without(pa.array(self.table.columns[index].array), self._missing.get(index, MISSING_NUMBER))
        usual = self._history.decimal or ("," if self.table.delimiter == ";" else ".")
        mark = usual if usual in self._marks else min(self._marks, default=usual)
        if not self._is_written(index):
            mark = "."
        plain = plain_numbers(cells, mark)
        if plain is not None:
            return plain
        for word in ("true", "false"):
            cells = pc.if_else(pc.equal(pc.utf8_lower(cells), word), FLAGS[word], cells)
        other = OTHER_MARK[mark]
        fits, fits_other = fit_mark(cells, mark), fit_mark(cells, other)
        if fits_other.all() and not fits.all():
            return to_numbers(cells, other)
        self.reject(index, ~fits, "{cell} on {place} is not a number.")
        grouped_as_ever = self._history.grouped and self._history.delimiter == self.table.delimiter
        if mark != usual or not (mark in self._marks or grouped_as_ever):
            doubtful = fits & fits_other & holds(cells, other)
            problem = f"In {{cell}} on {{place}}, {other!r} may be a decimal mark or a thousands separator."
            self.reject(index, doubtful, f"{problem} The model's decimal mark is {usual!r}.")
            fits = fits & ~doubtful
        return to_numbers(blanked(cells, pa.array(~fits)), mark)


def _sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells if len(cells) < _SAMPLE else cells.take(np.arange(0, len(cells), len(cells) // _SAMPLE + 1))


def _is_surely_text(sample: pa.Array) -> bool:
    """Whether a sample has so few numbers that the rest of its column need not be looked at."""
    return len(sample) >= _TRIAL and np.logical_or(*(fit_mark(sample, mark) for mark in MARKS)).mean() < _STRAY_NUMBERS


def read_labels(
    reader: ColumnReader, index: int, nominal: bool, declared: Sequence[str] = (), assumed: str | None = None
) -> tuple[Levels, Array]:
    """The classes, and each row's.

    Args:
        nominal: The user's word that the column holds classes, whatever it looks like.
        declared: All the classes, if the user has listed them.
        assumed: A class that no row need have.
    """
    table, cells = reader.table, reader.cells(index)
    name, exact = table.names[index], table.declared.get(index) == "category"
    _require_classes(reader, index, cells.dropna(), nominal, vouched=nominal or exact or bool(declared))
    among_numbers = reader.cells(index, among_numbers=True)
    seen, codes, merged = find_levels(among_numbers, exact, nominal)
    further = [*declared, *([] if assumed is None else [assumed])]
    if seen.numeric and len({*seen.names, *further}) > 1 and all(map(is_number, further)):
        cells = among_numbers
    else:
        seen, codes, merged = find_levels(cells, exact, nominal)
    if declared:
        listed = {seen.code(label) for label in declared}
        strays = [code for code in range(len(seen.names)) if code not in listed]
        reader.reject(
            index,
            np.isin(codes, strays),
            "The label {cell} on {place} is not among `classes`.",
            "Correct it, or add it.",
        )
    classes, unseen = seen, [label for label in further if seen.code(label) is None]
    if unseen:
        classes, codes, _ = find_levels(cells, exact, nominal, unseen)
    if len(classes.names) < 2:
        raise OneClass(
            f"The label column {name!r} has {len(classes.names)} class(es), and two are needed. {_NAME_THE_TARGET} "
            "If only one class is ever reported, say what the other rows are, as in "
            "`otherwise: {label: legit, after: 30d}`. `classes` lists any that are yet to come."
        )
    table.notes += _doubts(classes, merged, name, further)
    return classes, codes


def _require_classes(reader: ColumnReader, index: int, known: pd.Series, nominal: bool, vouched: bool) -> None:
    name, distinct = reader.table.names[index], known.nunique()
    if len(known) and not nominal and reader.holds_dates(index):
        raise UserError(f"The label column {name!r} holds dates, not classes. {_NAME_THE_TARGET}")
    sample = [str(value) for value in known.unique()[:MOST_CLASSES]]
    numeric = sum(map(is_number, sample)) > len(sample) / 2
    fractional = sum(is_number(value) and bool(set(value.rstrip("0").rstrip(".,")) & set(".,")) for value in sample)
    many = distinct > max(_FEW_VALUES, len(known) / (5 if numeric else 2))
    if not vouched and (many or fractional > min(_FEW_VALUES, len(known)) / 2 or (numeric and _is_measured(known))):
        looks = "continuous. Bin it into classes" if numeric else "like an identifier or free text. Use another"
        raise UserError(
            f"The label column {name!r} has {distinct:,} different values in {len(known):,} rows and looks {looks}, "
            f"or list it under `nominal` if these are classes. {_NAME_THE_TARGET}"
        )
    if distinct > MOST_CLASSES:
        raise UserError(
            f"The label column {name!r} has {distinct:,} classes; the limit is {MOST_CLASSES:,}. Merge some."
        )


def _is_measured(cells: pd.Series) -> bool:
    """Whether many whole numbers are spread like a count or a rounded measurement, and not like numbered classes."""
    by_text = cells.value_counts()
    by_value = by_text.groupby(pd.to_numeric(by_text.index.astype(str), errors="coerce")).sum()
    values, counts = by_value.index.to_numpy(dtype=float), by_value.to_numpy(dtype=float)
    if len(counts) <= _FEW_VALUES:
        return False
    if len(counts) > _MANY_CLASSES and np.median(counts) < _FEWEST_ROWS_EACH:
        return True
    rare = _THIN * counts.max()
    if counts[-1] > rare:
        return False
    # A count thins out into a tail that skips values, where classes are numbered one after another.
    tail = len(counts) * 4 // 5
    if counts[tail:].max() < rare and np.median(np.diff(values)) == 1 and np.diff(values[tail:]).max() > 1:
        return True
    bell = counts[0] <= rare and np.median(counts) < counts.max() / 2
    return bool(bell and np.corrcoef(counts[:-1], counts[1:])[0, 1] > _SMOOTH)


def _doubts(classes: Levels, merged: list[list[str]], column: str, vouched: Sequence[str]) -> Iterator[str]:
    """Classes that may mean no label, spellings that were merged, and others that perhaps should have been."""
    # Beside one other class, or beside -2, -1 is an ordinary name. Beside 0 and 1, it is scikit-learn's "no label".
    if classes.numeric and len(classes.names) > 2 and classes.code("-1") == 0 and not vouched:
        example = json.dumps({column: [classes.names[0]]}, ensure_ascii=False)
        yield (
            f"{classes.names[0]!r} is read as a class. If it means no label, list it under `missing`, "
            f"as in `missing: {example}`."
        )
    for label in classes.names:
        if label.lower() in MISSING_NUMBER and not classes.exact and label not in vouched:
            yield f"{label!r} is read as a class. If it means no label, list it under `missing`."
    for group in merged:
        separable = len(find_levels(pd.Series(group), nominal=True)[0].names) > 1
        remedy = f" If they differ, list {column!r} under `nominal`." if separable else ""
        yield f"The labels {', '.join(map(repr, group))} are read as one class.{remedy}"
    bare = [re.sub(r"\W+$|(?<=[.,]\d)0+$", "", label.casefold()) for label in classes.names]
    alike = [label for label, key in zip(classes.names, bare, strict=True) if key and bare.count(key) > 1]
    if alike:
        yield f"The labels {', '.join(map(repr, alike))} are different classes. Correct any that is a slip."
