"""ARFF, dense or sparse, as Weka and MOA write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.errors import UserError
from driftstudy.streams.io.delimited import Text, from_line, lines_of, tokenise
from driftstudy.streams.io.table import Block, RawTable, Record, blocks_of, check_size, text_column
from driftstudy.streams.io.values import without

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"(?:\s*(?:{_QUOTED})|[^,%])+|[,%]")
_WORD = re.compile(rf"{_QUOTED}|[%{{}}]|[^\s,%{{}}]+")
_ESCAPE = re.compile(r"\\(u001E|[0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "u001E": "\x1e"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "time"}
_PATTERN_PART = re.compile(r"'((?:[^']|'')+)'|([A-Za-z])\2*|''|.", re.DOTALL)
_ISO_PATTERN = re.compile(r"yyyy-MM-dd(?:(?:'T'| )HH:mm(?::ss(?:\.S+)?)?(?:X+|Z|'Z')?)?")
_FIELDS = {
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j", "E": "%a", "EEEE": "%A",
    "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "SSS": "%f", "z": "%Z", "Z": "%z", "X": "%z",
}  # fmt: skip


@dataclass
class _Attribute:
    name: str
    kind: str
    values: list[str | None]
    date_pattern: str | None = None


def is_arff(sample: Iterable[str]) -> bool:
    first = next((line.strip() for line in sample if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: Text, strict: bool = True) -> RawTable:
    """If `strict`, a nominal attribute may hold only the values that it declares.

    >>> table = read_arff([b"@attribute x real\\n@attribute y {a,b}\\n@data\\n1.5,b\\n{0 2}\\n"])
    >>> table.names, table.columns[1].tolist()
    (['x', 'y'], ['b', 'a'])
    """
    stripped = ((number, line.strip()) for number, line in enumerate(lines_of(text), start=1))
    filled = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes, data_line = _read_header(filled)
    blocks = _plain_rows(text, data_line + 1, len(attributes)) or blocks_of(_read_data(filled, attributes))
    lines, columns = blocks[0] if blocks else (np.arange(0), [pa.array([], pa.string())] * len(attributes))
    table = RawTable(
        [attribute.name for attribute in attributes],
        [text_column(cells) for cells in columns],
        lines,
        declared={index: attribute.kind for index, attribute in enumerate(attributes)},
        date_patterns={index: a.date_pattern for index, a in enumerate(attributes) if a.date_pattern},
    )
    for index, attribute in enumerate(attributes):
        if strict and attribute.values:
            _check_declared(table, index, [value.strip() for value in attribute.values if value is not None])
    return table


def strptime_format(pattern: str) -> str | None:
    """From Java's pattern of a date. None if it has a field that strptime lacks, such as the era.

    >>> strptime_format("dd.MM.yy 'at' HH")
    '%d.%m.%y at %H'
    """
    if _ISO_PATTERN.fullmatch(pattern):
        return "ISO8601"
    parts = []
    for part in _PATTERN_PART.finditer(pattern):
        letter = part[2]
        if not letter:
            parts.append((part[1] or part[0]).replace("''", "'").replace("%", "%%"))
        elif field := _FIELDS.get(part[0], _FIELDS.get(letter)):
            parts.append(field)
        else:
            return None
    # People write hh for a 24-hour clock, and Java lets them.
    return "".join("%H" if part == "%I" and "%p" not in parts else part for part in parts)


def _plain_rows(text: Text, first_line: int, width: int) -> list[Block]:
    """Data that are plain CSV go to its tokeniser, which is ten times as fast. Empty for any others."""
    data = from_line(text, first_line)
    if any(mark in piece for piece in data for mark in (b"'", b'"', b"%", b"{")):
        return []
    first_row = next((line for line in lines_of(data) if line.strip()), "")
    count = first_row.count(",") + 1
    if count not in (width, width + 1):  # MOA ends each row with a comma.
        return []
    (lines, columns), *others = tokenise(list(data), ",", count, first_line)
    columns = [without(cells, frozenset({"", "?"})) for cells in columns]
    if others or any(cells.null_count < len(cells) for cells in columns[width:]):
        return []
    # An empty line has become a row of gaps.
    empty = np.zeros(len(lines), dtype=bool)
    if columns[0].null_count:
        ends = np.flatnonzero(np.frombuffer(b"".join(data), np.uint8) == ord("\n"))
        empty[: len(ends)] = np.diff(ends, prepend=-1) == 1
    return [(lines[~empty], [cells.filter(~empty) if empty.any() else cells for cells in columns[:width]])]


def _check_declared(table: RawTable, index: int, values: list[str]) -> None:
    cells = pc.utf8_trim_whitespace(pa.array(table.columns[index].array))
    if (stray := ~np.asarray(pc.is_in(cells, pa.array([*values, None], pa.string())))).any():
        row = int(stray.argmax())
        raise UserError(
            f"{cells[row].as_py()!r} on {table.place(index, row)} is not a declared value. Correct it, or declare it."
        )


def _read_header(content: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], int]:
    """Also the number of the @data line."""
    attributes: list[_Attribute] = []
    for number, line in content:
        if line.lower().startswith("@data") and attributes:
            return attributes, number
        if match := _ATTRIBUTE.match(line):
            attributes.append(_attribute(number, (_unquote(match[1]) or "?").strip(), match[2]))
            check_size(0, len(attributes))
        elif not line.lower().startswith("@relation"):
            raise UserError(f"Line {number} should be an @attribute or @data line: {line[:60]!r}.")
    raise UserError("This ARFF file has no @data line.")


def _attribute(number: int, name: str, kind: str) -> _Attribute:
    if kind.startswith("{") and "}" in (listed := _uncommented(kind)):
        inside = listed[1 : listed.rindex("}")]
        values = _split(inside)
        return _Attribute(name, "category", [_unquote(v) for v in (values if len(values) > 1 else _words(inside))])
    if (word := re.split(r"[\s%\[]", kind.lower())[0]) not in _KINDS:
        raise UserError(f"Line {number} gives {name!r} the type {kind!r}. Use numeric, string, date or {{a, b}}.")
    pattern = _uncommented(kind[len(word) :]).strip() if word == "date" else ""
    return _Attribute(name, _KINDS[word], [], _unquote(pattern))


def _read_data(content: Iterator[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[Record]:
    left_out = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for number, line in content:
        if line.startswith("{"):
            yield number, _sparse_row(number, line, left_out)
            continue
        cells = _split(line)
        while len(cells) > len(attributes) and not cells[-1]:  # MOA ends each row with a comma.
            cells.pop()
        if len(cells) < len(attributes) and len(words := _words(line)) == len(attributes):
            cells = words
        if len(cells) != len(attributes):
            raise UserError(
                f"Line {number} has {len(cells)} values for {len(attributes)} attributes. Correct it; "
                "instance weights are not supported."
            )
        yield number, [_unquote(cell) for cell in cells]


def _sparse_row(number: int, line: str, left_out: list[str | None]) -> list[str | None]:
    """A value that is left out is 0, or a nominal attribute's first."""
    row, (inside, closed, rest) = list(left_out), _uncommented(line[1:]).rpartition("}")
    problem = UserError(
        f"Line {number} is not a sparse row, such as {{0 1.5, 3 yes}}, of attributes 0 to {len(row) - 1}."
    )
    if not closed or "}" in re.sub(_QUOTED, "", inside) or any(_split(rest)):
        raise problem
    for entry in filter(None, _split(inside)):
        index, *value = entry.split(None, 1)
        if not value or not index.isdecimal() or int(index) >= len(row):
            raise problem
        row[int(index)] = _unquote(value[0])
    return row


def _split(line: str) -> list[str]:
    """At commas outside quotes, up to any comment."""
    if not any(mark in line for mark in "'\"%"):
        return [cell.strip() for cell in line.split(",")]
    cells = [""]
    for token in _TOKEN.findall(line):
        if token == "%":
            break
        if token == ",":
            cells.append("")
        else:
            cells[-1] = token.strip()
    return cells


def _words(line: str) -> list[str]:
    """Weka parts values at tabs and spaces as well as at commas."""
    return _WORD.findall(_uncommented(line))


def _uncommented(line: str) -> str:
    if "%" not in line:
        return line
    return line[: next((word.start() for word in _WORD.finditer(line) if word[0] == "%"), None)]


def _unquote(cell: str) -> str | None:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return _ESCAPE.sub(_unescape, cell[1:-1])
    return None if cell in ("?", "") else cell


def _unescape(escape: re.Match[str]) -> str:
    """As in Java. Of the \\u escapes, Weka has only the one for the record separator."""
    code = escape[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, code)
