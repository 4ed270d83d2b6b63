"""A report on a user's data, with warnings of columns that would make scores look better than they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.streams.reading.columns import Column
from driftstudy.streams.reading.dataset import Dataset

PARTS = 10
GIVES_AWAY = 0.99
_FEWEST_ROWS, _MOST_ROWS = 20, 20_000


def describe(dataset: Dataset) -> dict[str, Any]:
    """`coverage` is the percentage of rows with a label in each tenth of the stream."""
    y = dataset.labels.codes
    labelled = y != UNLABELLED
    counts = np.bincount(y[labelled], minlength=len(dataset.labels.names))
    columns = [
        {
            "name": c.name,
            "type": c.kind,
            "missing": c.missing,
            **({"categories": c.categories.names} if c.categories else {}),
        }
        for c in dataset.columns
    ]
    return {
        "rows": len(y),
        "features": len(dataset.features),
        "target": dataset.target,
        "classes": dict(zip(dataset.labels.names, counts.tolist(), strict=True)),
        "unlabelled": int((~labelled).sum()),
        "missing": sum(column.missing for column in dataset.features),
        "columns": columns,
        "roles": dataset.roles,
        "coverage": [100 * float(part.mean()) for part in np.array_split(labelled[dataset.order], min(PARTS, len(y)))],
        "warnings": [*dataset.notes, *suspicions(dataset)],
    }


def suspicions(dataset: Dataset) -> Iterator[str]:
    for column in dataset.features:
        if column.values is not None and _identifies_rows(column.values[:_MOST_ROWS]):
            yield (
                f"The column {column.name!r} looks like an identifier or a clock. "
                "List it under `ignore`, or name it as `time`."
            )
        elif _gives_label_away(column, dataset.labels.codes):
            yield (
                f"The column {column.name!r} gives the label away: it alone predicts at least {GIVES_AWAY:.0%} of the "
                "labels. If it is not known before the label is, list it under `ignore`."
            )


def _identifies_rows(values: Array) -> bool:
    """Strictly rising or falling, or whole numbers that never repeat although their range is crowded."""
    steps = np.diff(np.sort(values))
    if len(values) < _FEWEST_ROWS or not (steps > 0).all():
        return False
    ordered = abs(np.sign(np.diff(values)).sum()) == len(steps)
    return bool(ordered or ((values == np.round(values)).all() and np.ptp(values) < len(values) ** 2 / 20))


def _gives_label_away(column: Column, y: Array) -> bool:
    """Whether the commonest label of each category, or of each run of values, gets nearly all of every class right."""
    values = column.categories.codes if column.categories else np.asarray(column.values)
    rows = np.flatnonzero(y != UNLABELLED)
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    values, y = values[rows], y[rows]
    if len(y) < _FEWEST_ROWS:
        return False
    levels, groups = np.unique(values, return_inverse=True)
    if len(levels) > len(y) / 5:  # Too many values to look up: cut where the classes would end if they did not mix.
        by_class = sorted((values[y == label] for label in np.unique(y)), key=np.median)
        groups = np.searchsorted(np.sort(values)[np.cumsum([len(rows) for rows in by_class]) - 1], values)
    pairs, counts = np.unique(np.column_stack([groups, y]), axis=0, return_counts=True)
    guesses = np.zeros(groups.max() + 1, dtype=int)
    for group, label in pairs[np.argsort(counts, kind="stable")]:
        guesses[group] = label
    right = guesses[groups] == y
    return bool(right.mean() >= GIVES_AWAY and np.mean([right[y == label].mean() for label in np.unique(y)]) >= 0.9)
