"""Making one table of several files, with their rows one after another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.streams.io.formats import read_file
from driftstudy.streams.io.table import NoRows, RawTable, about, as_text, check_bytes, check_size

_SHOWN = 5


def read_files(paths: Sequence[Path], named: Sequence[str], **layout: Any) -> RawTable:
    """Each file has a format and a layout of its own. Columns get their kinds later, from all the rows together."""
    parts: list[RawTable] = []
    notes, rows = defaultdict(list), 0
    for path in paths:
        with about(path):
            try:
                part = read_file(path, [*named, *(parts[0].names if parts and parts[0].headed else ())], **layout)
            except NoRows:
                if not parts and path is paths[-1]:
                    raise
                notes["Skipped, as there are no rows."].append(path)
                continue
            parts.append(replace(part, source=str(path)))
            check_size(rows := rows + len(part.lines), len(part.names))
        for note in part.notes:
            notes[note].append(path)
    if len(paths) == 1:
        return parts[0]
    with about(source := _some(paths)):
        check_bytes(sum(column.nbytes for part in parts for column in part.columns))
    return replace(_stack(parts), source=source, notes=[f"{_some(files)}: {note}" for note, files in notes.items()])


def _some(paths: Sequence[Path]) -> str:
    return f"{paths[0]} and {len(paths) - 1:,} more" if len(paths) > 1 else str(paths[0])


def _stack(parts: list[RawTable]) -> RawTable:
    if all(part.sparse for part in parts):
        _pad(parts)
    first, columns = parts[0], []
    orders = [_order_like(first, part) for part in parts]
    starts = accumulate((len(part.lines) for part in parts), initial=0)
    table = replace(first, declared={}, unreadable={}, lines=np.concatenate([part.lines for part in parts]))
    table.starts = {start: part.source for start, part in zip(starts, parts, strict=False)}
    for index, own in enumerate(zip(*orders, strict=True)):
        pieces = list(zip(parts, own, strict=True))
        columns.append(_concatenate([part.columns[at] for part, at in pieces]))
        if index in first.declared and all(part.declared.get(at) == first.declared[index] for part, at in pieces):
            table.declared[index] = first.declared[index]
        for part, at in pieces:
            if at in part.unreadable:
                table.unreadable.setdefault(index, f"of {part.source} {part.unreadable[at]}")
            if part.date_patterns.get(at) != first.date_patterns.get(index):
                raise UserError(
                    f"{part.source}: It declares another format for {first.names[index]!r} than {first.source} does. "
                    "Write the dates alike."
                )
    return replace(table, columns=columns)


def _pad(parts: list[RawTable]) -> None:
    """Sparse files name their features by number, and leave out those that are zero throughout."""
    names = sorted({name for part in parts for name in part.names[:-1]}, key=int)
    check_size(sum(len(part.lines) for part in parts), len(names))
    for part in parts:
        own, zeros = dict(zip(part.names, part.columns, strict=True)), pd.Series(np.zeros(len(part.lines)))
        part.names = [*names, part.names[-1]]
        part.columns = [own.get(name, zeros) for name in part.names]


def _order_like(first: RawTable, part: RawTable) -> Sequence[int]:
    """Where the first file's columns are in another, by name in any order and letter case."""
    wanted, own = ([name.casefold() for name in table.names] for table in (first, part))
    if own == wanted:
        return range(len(own))
    if sorted(own) == sorted(wanted) and len(set(own)) == len(own):
        position = {name: index for index, name in enumerate(own)}
        return [position[name] for name in wanted]
    if first.headed != part.headed:
        difference = "has a header" if part.headed else "has no header"
    else:
        changes = {"lacks": _absent(first.names, set(own)), "adds": _absent(part.names, set(wanted))}
        difference = " and ".join(f"{verb} {names}" for verb, names in changes.items() if names and first.headed)
    raise UserError(
        f"{part.source}: Its columns differ from those of {first.source}: it {difference or f'has {len(own)} of them'}."
        " Give every file the same columns, or leave this one out with a pattern or a list."
    )


def _absent(names: list[str], folded: set[str]) -> str:
    absent = [repr(name) for name in names if name.casefold() not in folded]
    return ", ".join(absent[:_SHOWN]) + f" and {len(absent) - _SHOWN:,} more" * (len(absent) > _SHOWN)


def _concatenate(pieces: list[pd.Series]) -> pd.Series:
    """Where the files give a column different types, it is read as text is."""
    if len({piece.dtype for piece in pieces}) > 1:
        kinds = {piece.dtype.kind for piece in pieces}
        if kinds == {"M"}:
            pieces = [pd.to_datetime(piece, utc=True) for piece in pieces]
        elif not kinds <= set("iuf"):
            pieces = [as_text(piece) for piece in pieces]
    return pd.concat(pieces, ignore_index=True)
