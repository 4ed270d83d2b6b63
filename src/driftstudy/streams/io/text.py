"""From bytes to lines of text, whatever the encoding and line ends."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO

import charset_normalizer

from driftstudy.base.errors import UserError

Opener = Callable[[], IO[bytes]]
LONGEST_LINE = 2**23
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_BLOCK = 2**20
_STRAY_MARKS = re.compile("[\ufeff\x1a]")
_NOT_TEXT = "Save it as CSV, ARFF, Parquet or xlsx, with text in UTF-8, or set `encoding`."


def encoding_of(file: IO[bytes]) -> str:
    # The library decodes all that it gets in every encoding. Further blocks of plain ASCII would tell it nothing.
    content = file.read(_BLOCK) + b"".join(
        block for block in iter(lambda: file.read(_BLOCK), b"") if not block.isascii()
    )
    # A table of symbols and digits is "messy" by the standards of prose, so no encoding is ruled out for that.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = max(matches, key=_suits_a_table, default=None)
    if match is None:
        raise UserError(f"It is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. {_NOT_TEXT}")
    return match.encoding


def _suits_a_table(match: charset_normalizer.CharsetMatch) -> tuple[bool, bool]:
    """The library ranks its matches as prose, and so takes some columns of plain digits for Chinese in UTF-16."""
    start = match.raw[:_BLOCK].decode(match.encoding, "ignore")
    return "\0" not in start and "\n" in start.replace("\r", "\n"), match.encoding != "cp1252"


def text_blocks(opener: Opener, encoding: str) -> Iterator[str]:
    """About a million characters at a time, in whole lines that end in a line feed."""
    try:
        with io.TextIOWrapper(opener(), encoding=encoding) as file:
            while block := file.read(_BLOCK):
                if len(rest := file.readline(LONGEST_LINE)) == LONGEST_LINE:
                    raise UserError(f"It has a line of over {LONGEST_LINE:,} characters, which is the limit.")
                if "\0" in (block := block + rest):
                    raise UserError(f"It is not text, as it has zero bytes. {_NOT_TEXT}")
                # Files that were joined end to end have byte-order marks, or DOS's end-of-file marks, inside.
                yield _STRAY_MARKS.sub("", block) if "\ufeff" in block or "\x1a" in block else block
    except UnicodeError as error:
        raise UserError(f"It is not valid {encoding} ({error}). Correct `encoding`, or leave it out.") from None
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}. Use a name such as utf-8 or cp1252.") from None


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    for block in blocks:
        yield from io.StringIO(block)
