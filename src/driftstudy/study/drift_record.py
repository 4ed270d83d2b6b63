"""What a study records of a real stream's drift: the diagnosis, its pictures, and what it did to a logged model."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from driftstudy.base.errors import UserError
from driftstudy.drift.changepoints import FEWEST_ROWS
from driftstudy.drift.columns import Column, columns_of, histograms, model_inputs
from driftstudy.drift.diagnosis import THE_LABELS, diagnose_stream, fair_labels, rule_picture, sides
from driftstudy.drift.findings import INPUTS, RULE, Diagnosis
from driftstudy.drift.severity import FEWEST_LABELS, Periods
from driftstudy.streams.stream import Stream

PERIODS, SHOWN_COLUMNS = 6, 3


def drift_record(stream: Stream) -> dict[str, Any]:
    """The stream's entry in drift.json."""
    diagnosis = diagnose_stream(stream)
    pictures = {"map": severity_map(stream, diagnosis), "columns": responsible_columns(stream, diagnosis)}
    return diagnosis.to_dict() | pictures | {"logged": logged_performance(stream, diagnosis)}


def severity_map(stream: Stream, diagnosis: Diagnosis) -> dict[str, Any]:
    """Periods end at the most severe changes of the rule, and the longest are then halved until there are enough."""
    labelled = fair_labels(stream)
    sudden = (change for change in diagnosis.changes if change.kind == RULE and change.until is None)
    worst = sorted(sudden, key=lambda change: -(change.size or 0))[: PERIODS - 1]
    cuts = sorted({0, *(int(labelled.searchsorted(change.row)) for change in worst), len(labelled)})
    while 1 < len(cuts) <= PERIODS and np.diff(cuts).max() >= 2 * FEWEST_LABELS:
        lengths = np.diff(cuts)
        cuts = sorted([*cuts, cuts[lengths.argmax()] + int(lengths.max()) // 2])
    if len(cuts) < 3 or not stream.columns:
        return {}
    percents: list[list[float | None]] = [[None] * (len(cuts) - 1) for _ in cuts[1:]]
    with threadpool_limits(1):
        X = model_inputs([column.at(labelled) for column in columns_of(stream)])
        periods = Periods(X, stream.y[labelled], list(pairwise(cuts)))
    for earlier, later in combinations(range(len(percents)), 2):
        percents[later][earlier] = periods.severity(earlier, later).percent
    if all(percent is None for row in percents for percent in row):
        return {}
    return {"starts": labelled[cuts[:-1]].tolist(), "percents": percents}


def responsible_columns(stream: Stream, diagnosis: Diagnosis) -> list[dict[str, Any]]:
    """The leading column of each change, then the second of each, and so on. Rules come first, and then the largest."""
    changes = [change for change in diagnosis.changes if change.kind in (RULE, INPUTS)]
    wanted = [(rank, change) for change in changes for rank in range(len(change.columns))]
    wanted.sort(key=lambda pair: (pair[0], pair[1].kind != RULE, -(pair[1].size or 0)))
    columns, labelled, shown = {column.name: column for column in columns_of(stream)}, fair_labels(stream), []
    for rank, change in wanted[:SHOWN_COLUMNS]:
        column, alike = columns[change.columns[rank]], [other for other in changes if other.kind == change.kind]
        spans = sides([(other.row, other.until) for other in alike], alike.index(change), len(stream))
        if change.kind == RULE:
            classes = Column(THE_LABELS, stream.y[labelled], stream.classes)
            picture = rule_picture(column.at(labelled), classes, labelled.searchsorted(spans).tolist())
        else:
            picture = histograms(*(column.at(slice(*span)) for span in spans))
        shown.append(picture | {"row": change.row})
    return shown


def logged_performance(stream: Stream, diagnosis: Diagnosis) -> list[dict[str, Any]]:
    """For each logged column, that model's performance in each period, and in each stretch between the changes."""
    if not stream.logged:
        return []
    from driftstudy.evaluation.performance import Answers

    # Changes that nearly coincide are one event, and the rows too young to judge are left out of the last stretch.
    starts, end = [0], len(stream) - stream.too_young
    for change in diagnosis.changes:
        if starts[-1] + FEWEST_ROWS <= change.row <= end - FEWEST_ROWS:
            starts.append(change.row)
    cuts, found = np.array([*starts, end] if stream.too_young else starts), []
    for column in stream.logged:
        try:
            answers = Answers.logged(stream, column, None)
            performance = answers.performance()
        except UserError:  # The method's own scores say why.
            continue
        between = answers.table(cuts, performance.metric)["estimate"][: len(starts)]
        stretches = [[row, None if np.isnan(value) else value] for row, value in zip(starts, between, strict=True)]
        found.append({"column": column, "stretches": stretches, **performance.to_dict()})
    return found
