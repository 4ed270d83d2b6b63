"""One table from whatever the user gave: files, a file of labels or data in memory, with no row in it twice."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.files import checksums, files_by_key
from driftstudy.streams.io.formats import from_arrow, from_frame, read_file
from driftstudy.streams.io.table import LARGEST_EXACT, NoRows, RawTable, about, as_text, check_bytes, check_size, some
from driftstudy.streams.io.values import identities

LAYOUT_KEYS = ("header", "delimiter", "encoding", "skip", "sheet")
ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|uuid|guid|key|no|nr|number)$|[a-z]I[Dd]$")
_ACCEPTED = "Give a file, a DataFrame, an array with a row per example, or (dict, label) pairs."
_NEARLY_ALL = 0.9
_OVERLAP_ROWS = 20  # So many different rows, equal and in the same order in two files, are no coincidence.


def read_table(source: Any, y: Any = None, **keys: Any) -> RawTable:
    """The cells of files, or of data in memory. Labels in `y` or `label_file` come last."""
    in_files, key = is_files(source), keys.get("label_key")
    if y is not None and (in_files or keys.get("label_file")):
        raise UserError("A file holds its own labels. Name their column with `target`, and leave y out.")
    if key is not None and not keys.get("label_file"):
        raise UserError("`label_key` matches rows to the labels of a second file. Name that as `label_file`.")
    paths = files_by_key({"file": source if in_files else None, "label_file": keys.get("label_file")})
    mentioned = [keys.get(role) for role in ("target", "time", "index", "label_key")]
    mentioned += [name for role in ("ignore", "nominal", "logged") for name in keys.get(role, ())]
    named = [name for name in mentioned if isinstance(name, str) and not name.lstrip("-").isdecimal()]
    if in_files:
        table = read_files(paths["file"], named, **{name: keys[name] for name in LAYOUT_KEYS if name in keys})
    else:
        frame, labelled = to_frame(source, y)
        table = from_frame(frame)
        table.label = frame.shape[1] - 1 if labelled else None
    if "label_file" in paths:
        _add_labels(table, read_files(paths["label_file"], named, encoding=keys.get("encoding"), words=False), key)
    table.checksums = checksums([path for files in paths.values() for path in files])
    return table


# Data that a program holds: frames, arrays, River's data sets and (dict, label) pairs.


def is_files(source: object) -> bool:
    """A path, or a list of them."""
    entries = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(entry, str | PurePath) for entry in entries)


def listed_streams(streams: Any) -> list[Any]:
    """Where one stream or several may be given, as a list. A collection is several streams, unless it holds pairs."""
    if not isinstance(streams, Iterator | list | tuple | Set | ValuesView):
        return [streams]
    items = iter(streams)
    first = list(islice(items, 1))
    return [chain(first, items)] if first and _is_pair(first[0]) else [*first, *items]


def to_frame(source: Any, y: Any = None) -> tuple[pd.DataFrame, bool]:
    """The data as one frame, and whether labels that came separately are now its last column."""
    if _is_endless(source):
        raise UserError(f"{type(source).__name__} may never end. Give a part of it, such as `dataset.take(10_000)`.")
    if isinstance(source, Iterator | list | tuple) or _is_river_dataset(source):
        items = iter(source)
        first = list(islice(items, 1))
        if first and _is_pair(first[0]):
            if y is not None:
                raise UserError("Pairs hold their own labels. Leave y out.")
            source, y = _unzip(chain(first, items), zeros=_is_river_dataset(source) and source.sparse)
        else:
            source = [*first, *items]
    frame = _frame(source)
    if y is None:
        return frame, False
    labels = _frame(y)
    if labels.shape[1] != 1:
        raise UserError(f"y has {labels.shape[1]} columns, but each row needs one label. Give a column of classes.")
    if len(labels) != len(frame):
        raise UserError(f"There are {len(frame):,} rows but {len(labels):,} labels.")
    name = "label (y)" if "label" in map(str, frame.columns) else "label"
    parts = [frame.reset_index(drop=True), labels.iloc[:, 0].reset_index(drop=True).rename(name)]
    return pd.concat(parts, axis="columns").set_axis(frame.index), True


def _frame(source: Any) -> pd.DataFrame:
    if hasattr(type(source), "to_arrow"):  # Polars.
        source = source.to_arrow()
    if isinstance(source, pa.Array | pa.ChunkedArray):
        source = pa.table({"0": source})
    if isinstance(source, pa.Table | pa.RecordBatch):
        source = from_arrow(source)
    elif hasattr(type(source), "to_pandas"):
        source = source.to_pandas()
    elif hasattr(type(source), "toarray"):  # SciPy's sparse matrices.
        check_size(source.shape[0], source.shape[-1])
        source = source.toarray()
    elif isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values())):
        source = pd.Series(source)
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise UserError(f"Cannot make a table of this {type(source).__name__} ({error}). {_ACCEPTED}") from None
    if isinstance(source, Mapping | list):
        # pandas makes floats of integers with a gap among them, which rounds long ones.
        for name, values in frame.items():
            if values.dtype == float and (np.abs(values.to_numpy()) >= LARGEST_EXACT).any():
                frame[name] = pd.DataFrame(source, dtype=object)[name]
    return frame


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Mapping)


def _is_river_dataset(source: object) -> bool:
    """Known by its shape, as River need not be installed."""
    return not isinstance(source, pd.DataFrame) and all(hasattr(source, name) for name in ("take", "n_samples"))


def _is_endless(source: Any) -> bool:
    return _is_river_dataset(source) and source.n_samples in (None, np.inf)


def _unzip(pairs: Iterable[Any], zeros: bool) -> tuple[pd.DataFrame, pd.Series]:
    """A feature that a row does not mention is a gap, or 0 in a data set that calls itself sparse."""
    rows, labels, names = [], [], set()
    for number, pair in enumerate(pairs):
        if not _is_pair(pair):
            raise UserError(f"Item {number} is not a (dict, label) pair like the first.")
        rows.append(dict(pair[0]))  # A generator may use one dictionary for every row.
        labels.append(pair[1])
        names.update(pair[0])
        check_size(len(rows), len(names))
    if zeros:
        nothing = dict.fromkeys(chain.from_iterable(rows), 0)
        rows = [nothing | row for row in rows]
    return _frame(rows), pd.Series(labels)


# Several files, with their rows one after another.


def read_files(paths: Sequence[Path], named: Sequence[str], **layout: Any) -> RawTable:
    """Each file has a format and a layout of its own. Columns get their kinds later, from all the rows together."""
    parts: list[RawTable] = []
    notes, rows = defaultdict(list), 0
    for path in paths:
        with about(path):
            known = [*named, *parts[0].names] if parts and parts[0].headed else named
            try:
                part = read_file(path, known, **layout)
            except NoRows:
                if not parts and path is paths[-1]:
                    raise
                notes["Skipped, as there are no rows."].append(path)
                continue
            parts.append(replace(part, source=str(path)))
            rows += len(part)
            check_size(rows, len(part.names))
        for note in part.notes:
            notes[note].append(path)
    if len(paths) == 1:
        return parts[0]
    source = _some_files(paths)
    with about(source):
        check_bytes(sum(column.nbytes for part in parts for column in part.columns))
    return replace(
        _stack(parts), source=source, notes=[f"{_some_files(files)}: {note}" for note, files in notes.items()]
    )


def _some_files(paths: Sequence[Path]) -> str:
    return f"{paths[0]} and {len(paths) - 1:,} more" if len(paths) > 1 else str(paths[0])


def _stack(parts: list[RawTable]) -> RawTable:
    if all(part.sparse for part in parts):
        _pad(parts)
    first, columns = parts[0], []
    orders = [_order_like(first, part) for part in parts]
    lines = np.concatenate([part.lines for part in parts])
    table = replace(first, declared={}, held={}, unreadable={}, damaged={}, starts={}, lines=lines)
    for start, part in zip(accumulate(map(len, parts), initial=0), parts, strict=False):
        table.starts[start] = part.source
        table.damaged |= {start + row: f"{part.source}: {problem}" for row, problem in part.damaged.items()}
    for index, own in enumerate(zip(*orders, strict=True)):
        pieces = list(zip(parts, own, strict=True))
        columns.append(_concatenate([part.columns[at] for part, at in pieces]))
        if index in first.declared and all(part.declared.get(at) == first.declared[index] for part, at in pieces):
            table.declared[index] = first.declared[index]
        if index in first.held and all(part.held.get(at) == first.held[index] for part, at in pieces):
            table.held[index] = first.held[index]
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
    return some([repr(name) for name in names if name.casefold() not in folded])


def _concatenate(pieces: list[pd.Series]) -> pd.Series:
    """Where the files give a column different types, it is read as text is."""
    if len({piece.dtype for piece in pieces}) > 1:
        kinds = {piece.dtype.kind for piece in pieces}
        if kinds == {"M"}:
            pieces = [pd.to_datetime(piece, utc=True) for piece in pieces]
        elif not kinds <= set("iuf"):
            pieces = [as_text(piece) for piece in pieces]
    return pd.concat(pieces, ignore_index=True)


# Labels that come in a second file.


def _add_labels(table: RawTable, labels: RawTable, key: str | None) -> None:
    """Appends the columns of `labels`, matched by the column `key` of both, or else row by row."""
    if key is None:
        rows, used = _rows_in_turn(table, labels), None
    else:
        rows, used = _rows_by_key(table, labels, key)
    for index in labels.positions():
        if index == used:
            continue
        name, at = labels.names[index], len(table.names)
        if not labels.headed:
            name = "label" if len(labels.names) == 1 else f"label {name}"
        table.names.append(name)
        table.columns.append(labels.columns[index].reindex(rows).reset_index(drop=True))
        table.borrowed[at] = partial(_label_place, labels, index, rows)
        for facts in ("declared", "date_patterns", "held", "unreadable"):
            if index in getattr(labels, facts):
                getattr(table, facts)[at] = getattr(labels, facts)[index]
    table.mentioned = rows >= 0
    table.notes += [f"{labels.source}: {note}" for note in labels.notes]


def _rows_in_turn(table: RawTable, labels: RawTable) -> Array:
    own = {name.casefold() for name in table.names if table.headed and labels.headed}
    both = [name for name in labels.names if name.casefold() in own]
    if both:
        raise UserError(
            f"{labels.source}: The column {both[0]!r} is also among the rows' own. If it says which row a label "
            "belongs to, name it as `label_key`; otherwise rename it."
        )
    if len(labels) != len(table):
        raise UserError(
            f"{labels.source}: It has {len(labels):,} labels for {len(table):,} rows. Give each row a "
            "line, with ? for no label, or match them by a column of both, named as `label_key`."
        )
    return np.arange(len(table))


def _rows_by_key(table: RawTable, labels: RawTable, key: str) -> tuple[Array, int]:
    """For each row, that of its label, or -1; and where the key is among the labels' columns."""
    with about(table.source):
        wanted = identities(table.columns[table.find(key, "label_key")])
    with about(labels.source):
        index = labels.find(key, "label_key")
        keys = pd.Series(identities(labels.columns[index]), dtype=object)
        if not keys.is_unique:  # The same line again, as in exports that overlap, says nothing new.
            keys = keys[~pd.DataFrame(dict(enumerate(labels.columns)) | {index: keys}).duplicated()]
        bad = keys[keys.duplicated() | (keys == "")]
        if len(bad):
            place = labels.place(index, bad.index[0])
            raise UserError(f"{bad.iloc[0]!r} on {place} is empty or a repeat. Keep one label a row.")
        rows = np.append(keys.index, -1)[pd.Index(keys).get_indexer(wanted)]
        unused = len(keys) - len(np.unique(rows[rows >= 0]))
        if unused == len(keys):
            raise UserError(f"No value of {key!r} is among the rows' own. Write them alike in both files.")
    if unused:
        labels.notes.append(f"Left out {unused:,} label(s) whose {key!r} is in no row.")
    return rows, index


def _label_place(labels: RawTable, column: int, rows: Array, row: int) -> str:
    if rows[row] < 0:
        return f"a row that {labels.source} does not mention, column {labels.names[column]!r}"
    return replace(labels, starts=labels.starts or {0: labels.source}).place(column, int(rows[row]))


# Rows that are there twice.


def drop_repeats(
    reader: ColumnReader, index: int | None, compared: Sequence[int], ignored: Collection[int], label: int | None
) -> None:
    """Keeps each row once, where it first stood, and with the last label that it was given.

    Args:
        index: The column that identifies rows. Without one, only files can repeat each other.
        compared: The columns that do not change once a row exists, so not its label.
    """
    table = reader.table
    if index is not None:
        first = _first_by_index(reader, index, [column for column in compared if column not in ignored])
    elif len(table.starts) > 1:
        first = _first_across_files(reader, compared, ignored)
    else:
        return
    rows = np.arange(len(table))
    repeats = np.flatnonzero(first != rows)
    if not len(repeats):
        return
    labelled = repeats[:0] if label is None else repeats[reader.cells(label).notna().to_numpy()[repeats]]
    chosen = rows.copy()
    np.maximum.at(chosen, first[labelled], labelled)
    table.notes.append(
        f"Left out {len(repeats):,} row(s) that repeat earlier ones: {table.line(repeats[0])} is "
        f"{table.line(first[repeats[0]])} again."
    )
    reader.keep_rows(chosen[first == rows])


def _first_by_index(reader: ColumnReader, index: int, compared: Sequence[int]) -> Array:
    """For each row, the first that has its identifier."""
    table = reader.table
    ids = np.array(identities(reader.cells(index)), dtype=object)
    reader.reject(index, ids == "", "There is no identifier on {place}.", "Fill it in.")
    first = _first_alike(ids)
    rows = np.flatnonzero(np.bincount(first, minlength=len(first))[first] > 1)
    for column in compared if len(rows) else ():
        values = _comparable(reader, column, rows)
        differing = rows[values != values[np.searchsorted(rows, first[rows])]]
        if len(differing):
            row = int(differing[0])
            raise UserError(
                f"The {table.names[index]!r} {ids[row]!r} is on both {table.line(first[row])} and {table.line(row)}, "
                f"which differ in {table.names[column]!r}. Keep one of them, give as `index` a column that "
                "identifies rows, or list the column that differs under `ignore`."
            )
    return first


def _first_across_files(reader: ColumnReader, compared: Sequence[int], ignored: Collection[int]) -> Array:
    """For each row, itself or the row of an earlier file that it repeats. Rows that are merely equal are no repeats."""
    table, files = reader.table, reader.table.files()
    everything = np.arange(len(table))
    rows, groups, first = everything, np.zeros(len(table), dtype=np.int64), everything.copy()
    # A column that is the same throughout each file, such as the day of the export, is compared unless ignored.
    compared = [c for c in compared if c not in table.unreadable and not (c in ignored and _per_file(table, c))]
    for column in compared:
        values = _comparable(reader, column, rows)
        groups = pd.factorize(groups * (values.max() + 2) + values + 1)[0]
        elsewhere = files[rows] != files[rows[_first_alike(groups)]]
        shared = np.isin(groups, groups[elsewhere])
        rows, groups = rows[shared], groups[shared]
        if not len(rows):
            return first
    first[rows] = rows[_first_alike(groups)]
    first = np.where(files[first] == files, everything, first)
    repeats = first != everything
    if any(_tells_rows_apart(reader, column, repeats) for column in compared):
        return first
    following = repeats[1:] & repeats[:-1] & (np.diff(first) == 1)
    runs = np.flatnonzero(np.convolve(following, np.ones(_OVERLAP_ROWS - 1), "full") >= _OVERLAP_ROWS - 1)
    if len(runs):
        row = int(runs[0]) + 2 - _OVERLAP_ROWS
        raise UserError(
            f"The rows from {table.line(row)} on repeat those from {table.line(first[row])} on, so a learner would "
            "be scored on rows that it has seen. Remove the overlap, or name the rows' identifier as `index`."
        )
    return everything


def _per_file(table: RawTable, column: int) -> bool:
    return bool(table.columns[column].groupby(table.files()).nunique().max() <= 1)


def _tells_rows_apart(reader: ColumnReader, column: int, repeats: Array) -> bool:
    """Whether it holds times or names that are unique within a file, and recur in another only in these `repeats`."""
    table, files = reader.table, reader.table.files()
    if not (
        ID_NAME.search(table.names[column]) or reader.holds_dates(column) or reader.possible_numbers(column) is None
    ):
        return False
    values = _comparable(reader, column, np.arange(len(table)))
    if len(np.unique(values * (files.max() + 1) + files)) < _NEARLY_ALL * len(values):
        return False
    recurring = files[_first_alike(values)] != files
    return bool(repeats.sum() >= _NEARLY_ALL * recurring.sum())


def _first_alike(values: Array) -> Array:
    codes = pd.factorize(values)[0]
    return np.asarray(np.unique(codes, return_index=True)[1][codes])


def _comparable(reader: ColumnReader, column: int, rows: Array) -> Array:
    """Codes that are equal where the cells of those rows mean the same, however each file spells them."""
    part = reader if len(rows) == len(reader.table) else reader.part(column, rows)
    values = part.possible_numbers(column)
    if values is not None and not (np.abs(values) >= LARGEST_EXACT).any():
        return np.asarray(pd.factorize(values)[0])
    if values is None and part.holds_dates(column):
        dates = part.possible_dates(column)
        if not dates.unread.any():
            return np.asarray(pd.factorize(dates.values)[0])
    return np.asarray(pd.factorize(as_text(part.cells(column)).str.lower())[0])
