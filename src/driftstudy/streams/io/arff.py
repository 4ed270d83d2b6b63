"""ARFF, dense or sparse, as Weka and MOA write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import RawTable, Record, check_size, gather, record_blocks

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"(?:\s*(?:{_QUOTED})|[^,%])+|[,%]")
_WORD = re.compile(rf"{_QUOTED}|[%{{}}]|[^\s,%{{}}]+")
_ESCAPE = re.compile(r"\\(u001E|[0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "u001E": "\x1e"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "time"}


@dataclass
class _Attribute:
    name: str
    kind: str
    values: list[str | None]
    date_pattern: str | None = None


def is_arff(sample: Iterable[str]) -> bool:
    first = next((line.strip() for line in sample if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(lines: Iterator[str]) -> RawTable:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, start=1))
    content = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes = _read_header(content)
    table = RawTable(
        [attribute.name for attribute in attributes],
        *gather(record_blocks(_read_data(content, attributes), len(attributes)), len(attributes)),
        declared={index: attribute.kind for index, attribute in enumerate(attributes)},
        date_patterns={index: a.date_pattern for index, a in enumerate(attributes) if a.date_pattern},
    )
    for index, attribute in enumerate(attributes):
        if attribute.values:
            _check_declared(table, index, [value.strip() for value in attribute.values if value is not None])
    return table


def _check_declared(table: RawTable, index: int, values: list[str]) -> None:
    cells = pc.utf8_trim_whitespace(pa.array(table.columns[index].array))
    if (stray := ~np.asarray(pc.is_in(cells, pa.array([*values, None], pa.string())))).any():
        row = int(stray.argmax())
        raise UserError(
            f"{cells[row].as_py()!r} on {table.place(index, row)} is not a declared value. Correct it, or declare it."
        )


def _read_header(content: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in content:
        if line.lower().startswith("@data") and attributes:
            return attributes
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
