"""From a file's bytes to its cells. The format is known by what the file holds, not by its name."""

import codecs
import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.errors import UserError, unknown
from driftstudy.streams.io.arff import is_arff, read_arff
from driftstudy.streams.io.delimited import Text, first_lines, lines_of, read_delimited
from driftstudy.streams.io.files import is_byproduct
from driftstudy.streams.io.layout import SAMPLE_ROWS, build_table, find_layout
from driftstudy.streams.io.table import RawTable, Record, as_text, blocks_of, check_bytes, check_size, some

# A wider list gets more tables wrong than right, as a few names say little of their encoding.
ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    "cp1252",
)
_NOT_TEXT = "Save it as CSV, ARFF, Parquet or xlsx, with text in UTF-8, or set `encoding`."
_NOT_UNICODE = "It is not Unicode, so it was read as {}. If names look wrong, set `encoding`."
_ZIP, _GZIP, _PARQUET, _OLD_EXCEL = b"PK\x03\x04", b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
_AT_ONCE = 2**16
_PIECE = 2**25  # In bytes. The memory of smaller pieces would not go back to the system.
_NESTED = (list, dict, set, np.ndarray)
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_LIBSVM_ROW = re.compile(rf"(\S+)(?:\s+qid:[0-9]+)?((?:\s+[0-9]{{1,9}}:(?:{_NUMBER}|(?i:nan)))*)", re.ASCII)
_LIBSVM_START = re.compile(rf"{_NUMBER}(?:,{_NUMBER})*\s+(?:qid|[0-9]+):{_NUMBER}(?:$|\s+[0-9]+:)")
_NO_VALUE = "\0formula"  # No cell of a workbook can hold this text.
_RECALCULATE = "Open the workbook in a spreadsheet program and save it"
_ROWS_TO_SHOW_A_TABLE = 50


def read_file(
    path: Path,
    named: Sequence[str] = (),
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    words: bool = True,
    lenient: bool = False,
) -> RawTable:
    """The cells of a file in any format.

    Args:
        named: Names that the header is known to have.
        words: Whether spaces may be found to part cells.
        lenient: Whether a row of the wrong length is left in `damaged`, for the caller to set aside.
    """
    try:
        with _unpacked(path) as file:
            start = file.read(4)
            file.seek(0)
            if start == _PARQUET:
                return _read_parquet(file.read())
            if start == _OLD_EXCEL:
                raise UserError("It is an old or password-protected Excel workbook. Save it as xlsx or CSV.")
            if start == _ZIP:
                table = _read_workbook(file, sheet, header, named, skip)
            else:
                used = encoding or _encoding_of(file.read())
                table = _read_text(_decoded(file, used), named, header, delimiter, skip, words)
                if not encoding and not used.lower().startswith(("ascii", "utf")):
                    table.notes.append(_NOT_UNICODE.format(used))
    except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowInvalid) as error:
        raise UserError(f"It is damaged or cut short ({error}). Copy or export it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read it: {error.strerror or error}.") from error
    if table.damaged and not lenient:
        problem = next(iter(table.damaged.values()))
        raise UserError(f"{problem} Complete or remove it; quote any cell that holds the delimiter.")
    return table


def _unpacked(path: Path) -> IO[bytes]:
    """The content of a plain file, a gzip file, or a zip that holds one table. A workbook stays whole."""
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(_GZIP):
        with gzip.open(path) as packed:
            while packed.read(_AT_ONCE):  # A gzip file does not state its size.
                check_bytes(packed.tell())
        return io.BytesIO(gzip.decompress(path.read_bytes()))
    if start != _ZIP:
        return path.open("rb", buffering=0)  # To read a buffered file whole can take two copies.
    with zipfile.ZipFile(path) as archive:
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        if "xl/workbook.xml" in members:
            return path.open("rb")
        if {"content.xml", "[Content_Types].xml"} & set(members):
            raise UserError("It is an office document, but no xlsx workbook. Save it as xlsx or CSV.")
        names = [name for name in members if not is_byproduct(PurePosixPath(name).name)]
        if len(names) != 1:
            raise UserError(
                f"It is a zip of {len(names):,} files ({some(names)}), not of one table. "
                "Unpack it, and give the file or folder."
            )
        check_bytes(members[names[0]].file_size)
        try:
            return io.BytesIO(archive.read(names[0]))
        except RuntimeError as error:  # A password, or a method of compression that Python lacks.
            raise UserError(f"Cannot open the file in this zip ({error}). Unpack it first.") from None


def _encoding_of(data: bytes) -> str:
    # With any lower limit, even the length of the data, chardet copies them.
    encoding = chardet.detect(data, max_bytes=sys.maxsize, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(f"It is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. {_NOT_TEXT}")
    return encoding


def _decoded(file: IO[bytes], encoding: str) -> Text:
    """The whole file, which it closes, with a line feed for every kind of line ending."""
    text = []
    file.seek(0)
    try:
        codec = codecs.lookup(encoding).name
        if codec in ("utf-16", "utf-32"):  # Python's readers of these insist on a byte-order mark.
            codec += "-be" if file.read(4).startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
            file.seek(0)
        with io.TextIOWrapper(file, codec) as characters:
            while piece := _next_piece(characters):
                text.append(piece)
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):  # Its position counts from the piece, so it would mislead.
            cause = f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"
        raise UserError(f"It was read as {encoding}, which it is not ({cause}). Set `encoding` to its own.") from None
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}. Use a name such as utf-8 or cp1252.") from None
    if any(b"\0" in piece for piece in text):
        raise UserError(f"It is not text, as it has zero bytes. {_NOT_TEXT}")
    return text


def _next_piece(characters: IO[str]) -> bytes:
    piece = io.BytesIO()
    while piece.tell() < _PIECE and (lines := characters.read(_AT_ONCE) + characters.readline()):
        # Files that were joined end to end have byte-order marks, or DOS's end-of-file marks, inside.
        piece.write(lines.replace("\ufeff", "").replace("\x1a", "").encode(errors="replace"))
    return piece.getvalue()


def _read_text(
    text: Text, named: Sequence[str], header: bool | None, delimiter: str | None, skip: int, words: bool
) -> RawTable:
    if is_arff(lines_of(text)):
        return read_arff(text)
    if delimiter is None and _is_libsvm(first_lines(text, skip)):
        return _read_libsvm(lines_of(text), skip)
    return read_delimited(text, delimiter, header, named, skip, words)


# Tables whose columns have types: frames, and Parquet.


def from_frame(frame: pd.DataFrame) -> RawTable:
    """An index is kept for `time` and the other keys to name, unless it is nameless and only numbers the rows."""
    check_size(*frame.shape)
    table = RawTable([], [], np.arange(len(frame)), unit="row")
    for name, values in frame.reset_index(drop=True).items():
        _append(table, str(name).strip(), values)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is not None or values.dtype.kind not in "iu":
            table.indexes.add(len(table.names))
            name = "index" if name is None else str(name).strip()
            while name in table.names:
                name += " (index)"
            _append(table, name, pd.Series(values))
    return table


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Long integers with gaps stay integers, where pandas would round them to floats."""
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get)


def _read_parquet(content: bytes) -> RawTable:
    """A stored index that has a name is a column like any other, and comes first."""
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(pa.BufferReader(content))
    metadata = parquet.metadata
    check_size(metadata.num_rows, metadata.num_columns)
    check_bytes(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    frame = from_arrow(parquet.read())
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    elif not isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis(["index" if name is None else name for name in frame.index.names])
    return from_frame(frame)


def _append(table: RawTable, name: str, values: pd.Series) -> None:
    """Numbers and times keep their type, durations become seconds, categoricals categories, and the rest text."""
    index = len(table.names)
    categorical = isinstance(values.dtype, pd.CategoricalDtype)
    held = table.held[index] = pd.api.types.infer_dtype(values.cat.categories if categorical else values)
    if categorical:
        table.declared[index] = "category"
    elif isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    elif values.dtype.kind == "m" or held == "timedelta":
        values = pd.to_timedelta(values).dt.total_seconds()
    elif held.startswith(("mixed", "unknown")) and any(isinstance(value, _NESTED) for value in values):
        table.unreadable[index] = "holds lists or records. Give each of their parts a column of its own"
        values = pd.Series(np.nan, values.index)
    table.names.append(name)
    table.columns.append(values if values.dtype.kind in "iufM" else as_text(values))


# LIBSVM and SVMlight: a label, then index:value for each feature that is not 0.


def _is_libsvm(sample: list[str]) -> bool:
    """By its first row that has a feature."""
    rows = (_uncommented(line) for line in sample)
    return bool(_LIBSVM_START.match(next((row for row in rows if len(row.split(None, 1)) > 1), "")))


def _read_libsvm(lines: Iterable[str], skip: int) -> RawTable:
    """The columns are named by their indices, and the last is "label"."""
    from sklearn.datasets import load_svmlight_file

    labels, numbers, features = [], [], io.BytesIO()
    for number, line in islice(enumerate(lines, start=1), skip, None):
        if not (content := _uncommented(line)):
            continue
        if not (row := _LIBSVM_ROW.fullmatch(content)) or set(row[1]) & set(",:"):
            raise UserError(f"Line {number} is not a row of LIBSVM with one label, such as `1 3:0.5 7:2`. Correct it.")
        labels.append(row[1])  # As text, since scikit-learn would make one number of 1.1 and 1.10.
        numbers.append(number)
        features.write(f"0{row[2]}\n".encode())
    features.seek(0)
    try:
        X, _ = load_svmlight_file(features, zero_based=True)
    except ValueError as error:
        raise UserError(f"It is not valid LIBSVM: {error}") from None
    first = 0 if 0 in X.indices else 1
    check_size(len(labels), X.shape[1] - first + 1)
    columns = [pd.Series(column, copy=False) for column in X[:, first:].T.toarray(order="C")]
    names = [*map(str, range(first, X.shape[1])), "label"]
    return RawTable(names, [*columns, as_text(pd.Series(labels))], np.array(numbers), sparse=True)


def _uncommented(line: str) -> str:
    return line.partition("#")[0].strip()


# Excel's xlsx.


def _read_workbook(
    file: IO[bytes], sheet: str | None, header: bool | None, named: Sequence[str], skip: int
) -> RawTable:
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
        layout = find_layout(_sheet_rows(values[title], formulas[title], skip), header, named, unit="row")
        rows = _sheet_rows(values[title], formulas[title], layout.start - 1) if layout.start else ()
        table = build_table(layout, blocks_of(rows))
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
    return sum(sum(map(bool, cells)) > 1 for _, cells in islice(rows, _ROWS_TO_SHOW_A_TABLE)) > 2


def _sheet_rows(page: Any, formulas: Any, skip: int) -> Iterator[Record]:
    """Rows are padded to the widest of the first ones, as a sheet's stated size cannot be trusted."""
    page.reset_dimensions()
    width = max(map(len, islice(page.iter_rows(values_only=True), SAMPLE_ROWS)), default=0)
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
