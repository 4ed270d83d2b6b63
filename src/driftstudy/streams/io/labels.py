"""The label column: whether it holds classes, and which spellings are one class."""

import json
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.streams.io.categories import Categories, categorise
from driftstudy.streams.io.columns import ColumnReader
from driftstudy.streams.io.missing import MISSING_NUMBER
from driftstudy.streams.io.numbers import is_number
from driftstudy.streams.io.table import MOST_CLASSES


def read_labels(reader: ColumnReader, index: int, nominal: bool) -> Categories:
    """`nominal` is the user's word that the column holds classes, whatever it looks like."""
    table, cells = reader.table, reader.cells(index)
    name, known, declared = table.names[index], cells.dropna(), table.declared.get(index) == "category"
    remedy = "Name the label column with --target, or `target` in a study file."
    if len(known) and not nominal and reader.is_time(index, known):
        raise UserError(f"The label column {name!r} holds dates, not classes. {remedy}")
    distinct, sample = known.nunique(), [str(value) for value in known.unique()[:MOST_CLASSES]]
    numeric = sum(map(is_number, sample)) > len(sample) / 2
    fractional = sum(is_number(value) and bool(set(value.rstrip("0").rstrip(".,")) & set(".,")) for value in sample)
    many = distinct > max(20, len(known) / (5 if numeric else 2)) or fractional > min(10, len(known) / 2)
    if (many or (numeric and _bell_shaped(known))) and not (nominal or declared):
        looks = "continuous. Bin it into classes" if numeric else "like an identifier or free text. Use another"
        raise UserError(
            f"The label column {name!r} has {distinct:,} different values in {len(known):,} rows and looks {looks}, "
            f"or list it under `nominal` if these are classes. {remedy}"
        )
    if distinct > MOST_CLASSES:
        raise UserError(
            f"The label column {name!r} has {distinct:,} classes; the limit is {MOST_CLASSES:,}. Merge some."
        )
    labels = categorise(reader.cells(index, among_numbers=True), declared, nominal)
    if not labels.numeric or len(labels.names) < 2:
        labels = categorise(cells, declared, nominal)
    if len(labels.names) < 2:
        raise UserError(f"The label column {name!r} has {len(labels.names)} class(es), and two are needed. {remedy}")
    table.notes += _doubts(labels, name)
    return labels


def _doubts(labels: Categories, column: str) -> Iterator[str]:
    """Classes that may mean no label, spellings that were merged, and others that perhaps should have been."""
    # Beside one other class, or beside -2, -1 is an ordinary name. Beside 0 and 1, it is scikit-learn's "no label".
    odd_one_out = labels.numeric and len(labels.names) > 2 and labels.key(labels.names[0]) == labels.key("-1")
    for label in labels.names[:1] * odd_one_out:
        yield (
            f"{label!r} is read as a class. If it means no label, list it under `missing`, "
            f"as in `missing: {{{json.dumps(column, ensure_ascii=False)}: [{json.dumps(label, ensure_ascii=False)}]}}`."
        )
    for label in labels.names:
        if label.lower() in MISSING_NUMBER and not labels.exact:
            yield f"{label!r} is read as a class. If it means no label, list it under `missing`."
    for group in labels.merged:
        separable = len(categorise(pd.Series(group), nominal=True).names) > 1
        remedy = f" If they differ, list {column!r} under `nominal`." * separable
        yield f"The labels {', '.join(map(repr, group))} are read as one class.{remedy}"
    bare = [re.sub(r"\W+$", "", label.casefold()) for label in labels.names]
    if alike := [label for label, key in zip(labels.names, bare, strict=True) if key and bare.count(key) > 1]:
        yield f"The labels {', '.join(map(repr, alike))} are different classes. Correct any that is a slip."


def _bell_shaped(cells: pd.Series) -> bool:
    """Whether numbers are spread like a rounded measurement: many values, rare at both ends, neighbours alike."""
    counts = cells.value_counts()
    counts = counts.groupby(pd.to_numeric(counts.index.astype(str), errors="coerce")).sum().to_numpy(dtype=float)
    if len(counts) <= 20 or max(counts[0], counts[-1]) > counts.max() / 10:
        return False
    return bool(np.corrcoef(counts[:-1], counts[1:])[0, 1] > 0.8 and np.median(counts) < counts.max() / 2)
