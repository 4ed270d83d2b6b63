"""What a study's figure shows beside the changes: severities between periods, and columns before and after."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from driftstudy.base.arrays import UNLABELLED
from driftstudy.drift.columns import columns_of, histograms, model_inputs
from driftstudy.drift.diagnosis import sides
from driftstudy.drift.findings import INPUTS, RULE, Diagnosis
from driftstudy.drift.severity import FEWEST_LABELS, Periods
from driftstudy.streams.stream import Stream

PERIODS, SHOWN_COLUMNS = 6, 3


def severity_map(stream: Stream, diagnosis: Diagnosis) -> dict[str, Any]:
    """Periods end at the most severe changes of the rule, and the longest are then halved until there are enough."""
    labelled = np.flatnonzero(stream.y != UNLABELLED)
    sudden = (change for change in diagnosis.changes if change.kind == RULE and change.until is None)
    worst = sorted(sudden, key=lambda change: -(change.severity or 0))[: PERIODS - 1]
    cuts = sorted({0, *(int(labelled.searchsorted(change.row)) for change in worst), len(labelled)})
    while 1 < len(cuts) <= PERIODS and (lengths := np.diff(cuts)).max() >= 2 * FEWEST_LABELS:
        cuts = sorted([*cuts, cuts[lengths.argmax()] + int(lengths.max()) // 2])
    if len(cuts) < 3:
        return {}
    percents: list[list[float | None]] = [[None] * (len(cuts) - 1) for _ in cuts[1:]]
    with threadpool_limits(1):
        X = model_inputs([column.at(labelled) for column in columns_of(stream)])
        periods = Periods(X, stream.y[labelled], list(pairwise(cuts)))
    for earlier, later in combinations(range(len(percents)), 2):
        percents[later][earlier] = periods.severity(earlier, later).percent
    return {"starts": labelled[cuts[:-1]].tolist(), "percents": percents}


def responsible_columns(stream: Stream, diagnosis: Diagnosis) -> list[dict[str, Any]]:
    """The leading column of each change of the inputs, then the second of each, and so on."""
    changes = [change for change in diagnosis.changes if change.kind == INPUTS]
    columns, places = {c.name: c for c in columns_of(stream)}, [(change.row, change.until) for change in changes]
    ranked = sorted((rank, index) for index, change in enumerate(changes) for rank in range(len(change.columns)))
    shown = []
    for rank, index in ranked[:SHOWN_COLUMNS]:
        column = columns[changes[index].columns[rank]]
        before, after = (column.at(slice(*span)) for span in sides(places, index, len(stream)))
        shown.append(histograms(before, after) | {"row": changes[index].row})
    return shown
