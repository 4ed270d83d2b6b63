"""Labels that come in a second file."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import RawTable, about, as_text


def add_labels(table: RawTable, labels: RawTable, key: str | None) -> None:
    """Appends the columns of `labels`, matched by the column `key` of both, or else row by row."""
    shared = {name.casefold() for name in table.names if table.headed and labels.headed}
    if key is None:
        rows, used = _rows_in_turn(table, labels, shared), None
    else:
        rows, used = _rows_by_key(table, labels, key)
    for index in labels.positions():
        if index == used:
            continue
        name, at = labels.names[index], len(table.names)
        table.names.append(name if labels.headed else "label" if len(labels.names) == 1 else f"label {name}")
        table.columns.append(labels.columns[index].reindex(rows).reset_index(drop=True))
        table.borrowed[at] = partial(_place, labels, index, rows)
        for facts, own in (
            (table.declared, labels.declared),
            (table.date_patterns, labels.date_patterns),
            (table.unreadable, labels.unreadable),
        ):
            facts.update({at: own[index]} if index in own else {})
    table.notes += [f"{labels.source}: {note}" for note in labels.notes]


def _rows_in_turn(table: RawTable, labels: RawTable, shared: set[str]) -> Array:
    if both := [name for name in labels.names if name.casefold() in shared]:
        raise UserError(
            f"{labels.source}: The column {both[0]!r} is also among the rows' own. If it says which row a label "
            "belongs to, name it as `label_key`; otherwise rename it."
        )
    if len(labels.lines) != len(table.lines):
        raise UserError(
            f"{labels.source}: It has {len(labels.lines):,} labels for {len(table.lines):,} rows. Give each row a "
            "line, with ? for no label, or match them by a column of both, named as `label_key`."
        )
    return np.arange(len(table.lines))


def _rows_by_key(table: RawTable, labels: RawTable, key: str) -> tuple[Array, int]:
    """For each row, that of its label, or -1; and where the key is among the labels' columns."""
    with about(table.source):
        wanted = key_texts(table.columns[table.find(key, "label_key")])
    with about(labels.source):
        keys = key_texts(labels.columns[index := labels.find(key, "label_key")])
        if (bad := (keys.duplicated() | (keys == "")).to_numpy()).any():
            row = int(bad.argmax())
            raise UserError(f"{keys[row]!r} on {labels.place(index, row)} is empty or a repeat. Keep one label a row.")
        rows = pd.Index(keys).get_indexer(wanted)
        if not (used := len(np.unique(rows[rows >= 0]))):
            raise UserError(f"No value of {key!r} is among the rows' own. Write them alike in both files.")
    labels.notes += [f"Left out {len(keys) - used:,} label(s) whose {key!r} is in no row."] * (used < len(keys))
    return rows, index


def key_texts(cells: pd.Series) -> pd.Series:
    """As text, where 7.0 is 7."""
    return as_text(cells).fillna("").str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True).astype(object)


def _place(labels: RawTable, column: int, rows: Array, row: int) -> str:
    if rows[row] < 0:
        return f"a row that {labels.source} does not mention, column {labels.names[column]!r}"
    return replace(labels, starts=labels.starts or {0: labels.source}).place(column, int(rows[row]))
