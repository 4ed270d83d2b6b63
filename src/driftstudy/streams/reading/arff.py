"""ARFF, dense or sparse, as Weka and MOA write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from driftstudy.base.errors import UserError
from driftstudy.streams.reading.table import RawTable, Record, check_size, gather

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"(?:\s*(?:{_QUOTED})|[^,%])+|[,%]")
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "text", "date": "time"}


@dataclass
class _Attribute:
    name: str
    kind: str
    values: list[str | None]


def is_arff(sample: list[str]) -> bool:
    first = next((line.strip() for line in sample if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(lines: Iterator[str]) -> RawTable:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, start=1))
    content = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes = _read_header(content)
    table = RawTable(
        [attribute.name for attribute in attributes],
        *gather(_read_data(content, attributes), len(attributes)),
        declared={index: attribute.kind for index, attribute in enumerate(attributes)},
    )
    for index, attribute in enumerate(attributes):
        cells = table.columns[index]
        if attribute.values and (stray := (cells.notna() & ~cells.isin(attribute.values)).to_numpy(dtype=bool)).any():
            row = int(stray.argmax())
            raise UserError(
                f"{cells.iloc[row]!r} on {table.place(index, row)} is not a declared value. Correct it, or declare it."
            )
    return table


def _read_header(content: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in content:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if match := _ATTRIBUTE.match(line):
            name, kind = _unquote(match[1]) or "?", match[2]
            if kind.startswith("{") and "}" in kind:
                attributes.append(
                    _Attribute(name, "category", [_unquote(v) for v in _split(kind[1 : kind.rindex("}")])])
                )
            elif (word := re.split(r"[\s%\[]", kind.lower())[0]) in _KINDS:
                attributes.append(_Attribute(name, _KINDS[word], []))
            else:
                raise UserError(
                    f"Line {number} gives {name!r} the type {kind!r}. Use numeric, string, date or {{a, b}}."
                )
            check_size(0, len(attributes))
        elif not line.lower().startswith("@relation"):
            raise UserError(f"Line {number} should be an @attribute or @data line: {line[:60]!r}.")
    raise UserError("This ARFF file has no @data line.")


def _read_data(content: Iterator[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[Record]:
    left_out = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for number, line in content:
        if line.startswith("{"):
            yield number, _sparse_row(number, line, left_out)
            continue
        cells = _split(line)
        while len(cells) > len(attributes) and not cells[-1]:  # MOA ends each row with a comma.
            cells.pop()
        if len(cells) != len(attributes):
            raise UserError(
                f"Line {number} has {len(cells)} values for {len(attributes)} attributes. Correct it; "
                "instance weights are not supported."
            )
        yield number, [_unquote(cell) for cell in cells]


def _sparse_row(number: int, line: str, left_out: list[str | None]) -> list[str | None]:
    """A value that is left out is 0, or a nominal attribute's first."""
    row, (inside, closed, rest) = list(left_out), line[1:].rpartition("}")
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


def _unquote(cell: str) -> str | None:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), cell[1:-1]).strip()
    return None if cell in ("?", "") else cell
