"""Splitting lines into cells, and finding out what separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from driftstudy.base.errors import UserError
from driftstudy.streams.io.numbers import is_number
from driftstudy.streams.io.table import Record

WHITESPACE = "whitespace"
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)  # The rarer in ordinary text, the earlier it wins a tie.
_WORD = re.compile(r'"((?:[^"]|"")*)"|(\S+)')


def find_delimiter(sample: list[str], words: bool = True) -> str:
    """The one that gives rows of equal length, and then the most numbers. `words` lets spaces be the one."""

    def merit(delimiter: str) -> float:
        rows = []
        with suppress(UserError):
            for _, cells in split_lines(sample, delimiter):
                rows += [cells] * any(cells)
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        if width < 2:
            return 0.0
        cells = [cell for row in rows[-30:] for cell in row[:50] if cell]
        return count / len(rows) + sum(map(is_number, cells)) / len(cells) - 0.1 * (delimiter == WHITESPACE)

    if stated := re.fullmatch(r'"?sep=(.)"?\s*', sample[0] if sample else ""):  # Excel's hint.
        return stated[1]
    return max(_CANDIDATES if words else _CANDIDATES[:-1], key=merit)


def split_lines(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    if delimiter == WHITESPACE:
        for number, line in enumerate(lines, start=first_line):
            yield (
                number,
                [word or quoted.replace('""', '"') for quoted, word in _WORD.findall(line)]
                if '"' in line
                else line.split(),
            )
        return
    if len(delimiter) != 1:
        raise UserError(f"A delimiter is one character, or `{WHITESPACE}`, not {delimiter!r}.")
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " "), first_line
    try:
        for cells in reader:
            following = first_line + reader.line_num
            if following > number + 1 and any(_swallowed_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error
            yield number, cells
            number = following
    except csv.Error:
        raise UserError(
            f"Line {number} opens a quotation mark that it does not close, or has a cell of over "
            f"{csv.field_size_limit():,} characters. Close the quotation, or double the mark."
        ) from None


def _swallowed_rows(cell: str, delimiter: str, width: int) -> bool:
    """A cell may hold line breaks, but not lines that look like whole rows."""
    return any(line.count(delimiter) >= max(width - 1, 1) for line in cell.split("\n")[1:])
