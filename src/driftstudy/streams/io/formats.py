"""Opening a file by what it holds, not by its name."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from driftstudy.base.errors import UserError
from driftstudy.streams.io.arff import is_arff, read_arff
from driftstudy.streams.io.delimited import read_delimited
from driftstudy.streams.io.delimiters import find_delimiter
from driftstudy.streams.io.frames import read_parquet
from driftstudy.streams.io.libsvm import is_libsvm, read_libsvm
from driftstudy.streams.io.packing import ZIP, opener_of
from driftstudy.streams.io.table import RawTable
from driftstudy.streams.io.text import encoding_of, lines_of, text_blocks
from driftstudy.streams.io.workbooks import read_workbook

_SNIFFED_BLOCKS, _SNIFFED_LINES = 2, 200


def read_file(
    path: Path,
    named: Sequence[str] = (),
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    words: bool = True,
) -> RawTable:
    """`named` holds names that the header is known to have. Unless `words`, spaces are never found to part cells."""
    try:
        opener = opener_of(path)
        with opener() as file:
            magic = file.read(4)
            file.seek(0)
            if magic == b"PAR1":
                return read_parquet(_seekable(file))
            if magic == ZIP:
                return read_workbook(_seekable(file), sheet, header, named, skip)
            if magic == b"\xd0\xcf\x11\xe0":
                raise UserError("It is an old or password-protected Excel workbook. Save it as xlsx or CSV.")
        with opener() as file:
            encoding = encoding or encoding_of(file)
        blocks = text_blocks(opener, encoding)
        start = list(islice(blocks, _SNIFFED_BLOCKS))
        blocks = chain(start, blocks)
        if is_arff(lines_of(start)):
            return read_arff(lines_of(blocks))
        sample = list(islice(lines_of(start), skip, skip + _SNIFFED_LINES))
        if delimiter is None and is_libsvm(sample):
            return read_libsvm(lines_of(blocks), skip)
        delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter or "", delimiter) or find_delimiter(sample, words)
        return read_delimited(blocks, delimiter, header, named, skip)
    except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowInvalid) as error:
        raise UserError(f"It is damaged or cut short ({error}). Copy or export it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read it: {error.strerror or error}.") from error


def _seekable(file: IO[bytes]) -> IO[bytes]:
    """A compressed file seeks only by unpacking itself again."""
    return file if isinstance(file, io.BufferedReader) else io.BytesIO(file.read())
