"""From bytes to lines of text, whatever the encoding and line ends."""

import codecs
import io
from collections.abc import Callable, Iterator
from typing import IO

from driftstudy.base.errors import UserError

Opener = Callable[[], IO[bytes]]
LONGEST_LINE = 2**23
BLOCK = 2**22
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def find_encoding(opener: Opener) -> str:
    """By byte-order mark; else UTF-16 by its zero bytes; else UTF-8 if all of it is; else Windows-1252."""
    with opener() as file:
        block = file.read(BLOCK)
        if marked := next((name for mark, name in _MARKS if block.startswith(mark)), None):
            return marked
        even, odd = block[:4096:2].count(0), block[1:4096:2].count(0)
        if max(even, odd) > min(len(block), 4096) / 4 > 5 * min(even, odd):
            return "utf-16-le" if odd > even else "utf-16-be"
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            while decoder.decode(block, final=not block) or block:
                block = file.read(BLOCK)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8"


def text_lines(opener: Opener, encoding: str) -> Iterator[str]:
    try:
        with io.TextIOWrapper(opener(), encoding=encoding, errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
                if "\0" in line:
                    raise UserError(
                        f"It is not text (line {number} has zero bytes). Save it as CSV, ARFF, Parquet or xlsx."
                    )
                if "\ufffd" in line:
                    raise UserError(
                        f"Line {number} is not valid {encoding}. Save the file as UTF-8, or set `encoding`."
                    )
                if len(line) == LONGEST_LINE:
                    raise UserError(f"Line {number} has over {LONGEST_LINE:,} characters, which is the limit.")
                yield line.lstrip("\ufeff").replace("\x1a", "")
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}. Use a name such as utf-8 or cp1252.") from None
