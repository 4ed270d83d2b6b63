"""A report on a user's data, with warnings of columns that would make scores look better than they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.streams.io.columns import Column
from driftstudy.streams.io.dataset import Dataset
from driftstudy.streams.io.delays import delay_warnings, describe_delays
from driftstudy.streams.io.table import ONE_HOT_LIMIT

PARTS = 10
GIVES_AWAY = 0.99
_FEWEST_ROWS, _MOST_ROWS = 20, 20_000


def describe(dataset: Dataset) -> dict[str, Any]:
    """`coverage` is the percentage of rows with a label in each tenth of the stream.

    A category has `levels` names, of which the first thousand are listed.
    """
    y = dataset.labels.codes
    labelled = y != UNLABELLED
    counts = np.bincount(y[labelled], minlength=len(dataset.labels.names))
    columns = [
        {
            "name": c.name,
            "type": c.kind,
            "missing": c.missing,
            **(
                {"categories": c.categories.names[:ONE_HOT_LIMIT], "levels": len(c.categories.names)}
                if c.categories
                else {}
            ),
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
        "files": len(dataset.checksums),
        "period": _period(dataset),
        "delays": describe_delays(dataset),
        "warnings": [*dataset.notes, *suspicions(dataset), *delay_warnings(dataset)],
    }


def _period(dataset: Dataset) -> list[str] | None:
    """The first and last dates, in UTC, so that a day read as a month shows."""
    if dataset.times is None or not dataset.dated:
        return None
    ends = dataset.times[dataset.order[[0, -1]]].astype("datetime64[s]")
    return [str(end).replace("T", " ") for end in ends]


def suspicions(dataset: Dataset) -> Iterator[str]:
    labelled = np.flatnonzero(dataset.labels.codes != UNLABELLED)
    rows = labelled[:: len(labelled) // _MOST_ROWS + 1]
    y = np.unique(dataset.labels.codes[rows], return_inverse=True)[1]
    for column in dataset.features:
        if column.values is not None and _identifies_rows(column.values[:_MOST_ROWS]):
            yield (
                f"The column {column.name!r} looks like an identifier or a clock. "
                "List it under `ignore`, or name it as `time`."
            )
        elif len(y) >= _FEWEST_ROWS and y.any() and _gives_label_away(column, rows, y):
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


def _gives_label_away(column: Column, rows: Array, y: Array) -> bool:
    """Whether the commonest label of each category, or of each run of values, gets nearly all of every class right."""
    values = (column.categories.codes if column.categories else np.asarray(column.values))[rows]
    levels, groups = np.unique(values, return_inverse=True)
    sizes = np.bincount(y)
    if len(levels) > len(y) / 5:  # Too many values to look up: cut where the classes would end if they did not mix.
        ranked = np.argsort(np.bincount(y, groups) / sizes)
        groups = np.searchsorted(np.sort(values)[np.cumsum(sizes[ranked]) - 1], values)
    counts = np.bincount(groups * len(sizes) + y, minlength=(groups.max() + 1) * len(sizes))
    right = counts.reshape(-1, len(sizes)).argmax(axis=1)[groups] == y
    return bool(right.mean() >= GIVES_AWAY and (np.bincount(y, right) / sizes).mean() >= 0.9)
