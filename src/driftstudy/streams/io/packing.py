"""Opening a file that may be compressed."""

import gzip
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from driftstudy.base.errors import UserError
from driftstudy.streams.io.files import is_byproduct
from driftstudy.streams.io.table import check_bytes
from driftstudy.streams.io.text import Opener

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"


def opener_of(path: Path) -> Opener:
    """What opens the content of a plain file, a gzip file, or a zip that holds one table. A workbook stays whole."""
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic.startswith(_GZIP):
        with gzip.open(path) as unpacked:
            while unpacked.read(2**22):
                check_bytes(unpacked.tell())
        return lambda: gzip.open(path)  # type: ignore[return-value]
    if magic == ZIP and (member := _only_member(path)):
        return lambda: _open_member(path, member)
    return lambda: path.open("rb")


def _only_member(path: Path) -> zipfile.ZipInfo | None:
    """None for a workbook."""
    with zipfile.ZipFile(path) as archive:
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    if "xl/workbook.xml" in members:
        return None
    if {"content.xml", "[Content_Types].xml"} & set(members):
        raise UserError("It is an office document, but no xlsx workbook. Save it as xlsx or CSV.")
    names = [name for name in members if not is_byproduct(PurePosixPath(name).name)]
    if len(names) != 1:
        listed = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
        raise UserError(
            f"It is a zip of {len(names):,} files ({listed}), not of one table. Unpack it, and give the file or folder."
        )
    check_bytes(members[names[0]].file_size)
    return members[names[0]]


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.open(member.filename)  # It keeps the archive's file open for itself.
    except RuntimeError as error:  # A password, or a method of compression that Python lacks.
        raise UserError(f"Cannot open the file in this zip ({error}). Unpack it first.") from None
