"""CSV and its kin: finding what parts the cells, and parting them, which Arrow does for every such file."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from driftstudy.base.errors import UserError
from driftstudy.streams.io.layout import FEWEST_SAMPLE_ROWS, SAMPLE_ROWS, build_table, find_layout
from driftstudy.streams.io.table import Block, RawTable, Record, check_size, joined
from driftstudy.streams.io.values import is_number

WHITESPACE = "whitespace"
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)  # The rarer in ordinary text, the earlier it wins a tie.
_WHITESPACE_HANDICAP = 0.1  # Spaces are in text too, so they must fit clearly better than the others.
_JUDGED_ROWS, _JUDGED_CELLS = 30, 50
_SAMPLE_CHARACTERS = 2**21
_LONGEST_ROW = 2**23  # In bytes. Arrow reads in blocks of this size.
_STAND_IN = "\x1f"  # For a delimiter that Arrow cannot take.
_WORD = re.compile(r'"((?:[^"]|"")*)"|(\S+)')
_OPEN_QUOTE = "Close the quotation, or double the mark."

# UTF-8 in pieces of whole lines. Each is let go once it is parted, so that a large file is never held twice.
Text = list[bytes]


def read_delimited(
    text: Text, delimiter: str | None, header: bool | None, named: Sequence[str], skip: int, words: bool = True
) -> RawTable:
    """Uses up `text`, whose first lines settle the layout. Unless `words`, spaces never part cells.

    >>> read_delimited([b"Pumps\\nflow;state\\n1,5;ok\\n2,5;leak\\n"], None, None, (), 0).names
    ['flow', 'state']
    """
    sample = first_lines(text, skip)
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter or _find_delimiter(sample, words)
    if delimiter != WHITESPACE and (len(delimiter) != 1 or delimiter in '"\n\r'):
        raise UserError(f"A delimiter is one character, or `{WHITESPACE}`, not {delimiter!r}.")
    opening = _records(tokenise(["".join(sample).encode()], delimiter, 1, skip + 1))
    layout = find_layout(opening, header, named)
    blocks = []
    if layout.start is not None:
        usual_width = Counter(len(cells) for _, cells in opening if any(cells)).most_common(1)[0][0]
        text[:] = from_line(text, layout.start)
        blocks = tokenise(text, delimiter, usual_width, layout.start)
    table = build_table(layout, blocks)
    table.delimiter = delimiter
    return table


def lines_of(text: Text) -> Iterator[str]:
    return (line.decode(errors="replace") for piece in text for line in io.BytesIO(piece))


def from_line(text: Text, line: int) -> Text:
    """Counting lines from 1."""
    for index, piece in enumerate(text):
        file = io.BytesIO(piece)
        line -= sum(1 for _ in islice(file, line - 1))
        if line == 1:
            return [file.read(), *text[index + 1 :]]
    return []


def first_lines(text: Text, skip: int) -> list[str]:
    """Enough to tell the layout by, and if possible not ending within a quoted cell."""
    lines, filled, characters, quotes = [], 0, 0, 0
    for line in islice(lines_of(text), skip, None):
        lines.append(line)
        characters += len(line)
        quotes += line.count('"')
        if line.strip(' \t,;|"\n'):
            filled += 1
        wanted = FEWEST_SAMPLE_ROWS if characters > _SAMPLE_CHARACTERS else SAMPLE_ROWS
        if filled >= 2 * wanted or (filled >= wanted and quotes % 2 == 0):
            break
    return lines


def tokenise(text: Text, delimiter: str, width: int, first_line: int = 1, strict: bool = True) -> list[Block]:
    """The rows of `text`, which is used up: a block of those with `width` cells, then one for each other number.

    An empty line counts as `width` empty cells. If `strict`, a quotation that swallows rows is refused.
    """
    blocks, lines_read = [], 0
    for rows in _whole_rows(text, delimiter):
        line_count = rows.count(b"\n") + bool(rows and not rows.endswith(b"\n"))
        check_size(lines_read + line_count, width)
        blocks += _part(rows, delimiter, width, first_line + lines_read, line_count, strict)
        lines_read += line_count
    return joined(blocks)


def _whole_rows(text: Text, delimiter: str) -> Iterator[bytes]:
    """Takes the pieces out of `text`. One that may end within a quoted cell is joined to the next."""
    held, may_be_open = [], False
    while text:
        held.append(text.pop(0))
        last = held[-1].rfind(b'"')
        if last >= 0:  # After any other character, a mark closes a quotation or is plain text.
            may_be_open = last == 0 or held[-1][last - 1] in b'"\n ' + delimiter.encode()
        if text and not may_be_open:
            yield b"".join(held)
            held.clear()
    yield b"".join(held)


def _part(content: bytes, delimiter: str, width: int, first_line: int, line_count: int, strict: bool) -> list[Block]:
    content, separator = _for_arrow(content, delimiter)
    misfits = defaultdict(list)

    def put_by(row: pyarrow.csv.InvalidRow) -> str:
        misfits[row.actual_columns].append((row.number - 1, row.text))
        return "skip"

    try:
        quoted = b'"' in content
        columns = _parse(content, separator, width, quoted, put_by)
    except pa.ArrowInvalid:
        lines = enumerate(lines_of([content]), start=first_line)
        line = next((number for number, text in lines if text.count('"') % 2), None)
        if line is None:
            raise UserError(f"It has a line of over {_LONGEST_ROW:,} bytes, which is the limit.") from None
        raise UserError(f"Line {line} opens a quotation mark that it does not close. {_OPEN_QUOTE}") from None
    others = []
    for count, rows in misfits.items():
        check_size(len(rows), count)
        text = "".join(f"{row}\n" for _, row in rows).encode()
        others.append((np.array([number for number, _ in rows]), _parse(text, separator, count, quoted)))
    fitting = np.ones(len(columns[0]) + sum(map(len, misfits.values())), dtype=bool)
    for numbers, _ in others:
        fitting[numbers] = False
    blocks = [(np.flatnonzero(fitting), columns), *others]
    breaks = np.zeros(len(fitting), dtype=np.int64)
    if len(fitting) < line_count:  # Some cells hold line breaks.
        for numbers, own in blocks:
            breaks[numbers] = sum(np.asarray(pc.count_substring(cells, "\n")) for cells in own)
    row_lines = first_line + np.arange(len(fitting)) + np.cumsum(breaks) - breaks
    if strict and breaks.any():
        _refuse_swallowed_rows([(row_lines[numbers], own) for numbers, own in blocks], separator)
    if separator == _STAND_IN != delimiter:
        blocks = [(rows, [pc.replace_substring(cells, separator, delimiter) for cells in own]) for rows, own in blocks]
    return [(row_lines[numbers], own) for numbers, own in blocks]


def _for_arrow(content: bytes, delimiter: str) -> tuple[bytes, str]:
    """Arrow parts cells at one ASCII character, and sees a quotation only at the very start of a cell."""
    if delimiter == WHITESPACE:
        return b"".join(map(_with_tabs, lines_of([content]))), "\t"
    if not delimiter.isascii():
        content, delimiter = content.replace(delimiter.encode(), _STAND_IN.encode()), _STAND_IN
    # A single byte is found twenty times as fast as a pair.
    if delimiter != " " and b'"' in content and b" " in content and b' "' in content:
        padded = rb'(?m)(?:^|(?<=%s)) *("[^"]*(?:""[^"]*)*"?)' % re.escape(delimiter.encode())
        content = re.sub(padded, rb"\1", content)
    return content, delimiter


def _with_tabs(line: str) -> bytes:
    if '"' in line:
        words = ['"' + (word.replace('"', '""') or quoted) + '"' for quoted, word in _WORD.findall(line)]
    else:
        words = line.split()
    return ("\t".join(words) + "\n").encode()


def _parse(text: bytes, delimiter: str, width: int, quoted: bool, misfit: object = None) -> list[pa.ChunkedArray]:
    if not text:
        return [pa.chunked_array([], pa.string()) for _ in range(width)]
    names = [str(index) for index in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_LONGEST_ROW, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=misfit
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return list(table.columns)


def _refuse_swallowed_rows(blocks: list[Block], delimiter: str) -> None:
    """A cell may hold line breaks, but not lines that look like whole rows."""
    found = []
    for lines, columns in blocks:
        for cells in columns:
            broken = np.asarray(pc.match_substring(cells, "\n"))
            for line, cell in zip(lines[broken].tolist(), cells.filter(broken).to_pylist(), strict=True):
                if any(later.count(delimiter) >= max(len(columns) - 1, 1) for later in cell.split("\n")[1:]):
                    found.append(line)
    if found:
        raise UserError(f"Line {min(found)} opens a quotation mark that it does not close. {_OPEN_QUOTE}")


def _records(blocks: list[Block]) -> list[Record]:
    records: list[Record] = []
    for lines, columns in blocks:
        records += zip(lines.tolist(), zip(*(cells.to_pylist() for cells in columns), strict=True), strict=True)
    return sorted(records)


def _find_delimiter(sample: list[str], words: bool) -> str:
    """The one that gives rows of equal length, and then the most numbers."""
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', sample[0] if sample else ""):  # Excel's hint.
        return stated[1]
    text = "".join(sample).encode()

    def merit(delimiter: str) -> float:
        if delimiter != WHITESPACE and delimiter.encode() not in text:
            return 0.0
        blocks = tokenise([text], delimiter, 1, strict=False)
        widths = {line: len(columns) for lines, columns in blocks for line in lines.tolist()}
        records = _records([(lines, columns[:_JUDGED_CELLS]) for lines, columns in blocks])
        rows = {line: [cell for cell in cells if cell and cell.strip(" ")] for line, cells in records}
        filled = [line for line, cells in rows.items() if cells]
        width, count = Counter(widths[line] for line in filled).most_common(1)[0] if filled else (0, 0)
        if width < 2:
            return 0.0
        cells = [cell for line in filled[-_JUDGED_ROWS:] for cell in rows[line]]
        handicap = _WHITESPACE_HANDICAP if delimiter == WHITESPACE else 0.0
        return count / len(filled) + sum(map(is_number, cells)) / len(cells) - handicap

    return max(_CANDIDATES if words else _CANDIDATES[:-1], key=merit)
