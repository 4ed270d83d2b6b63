"""Whether a model's latest rows differ from those that it was trained on."""

from dataclasses import replace

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from driftstudy.base.arrays import UNLABELLED
from driftstudy.drift.changepoints import BATCHES, FALSE_ALARMS, block_means, inflation
from driftstudy.drift.columns import Column, columns_of, in_words, model_inputs
from driftstudy.drift.diagnosis import NO_LABELS
from driftstudy.drift.findings import INPUTS, RULE, SHARES, Change, Diagnosis, time_of
from driftstudy.drift.severity import FEWEST_LABELS, Periods
from driftstudy.drift.signals import distribution
from driftstudy.streams.stream import Stream

FEWEST_ROWS = 2 * BATCHES
_STRAY_ROWS = 3  # So many odd rows are never a change, whatever a normal approximation says.


def compare(training: Stream, latest: Stream) -> Diagnosis:
    """Any change is dated at the first of the latest rows."""
    if min(len(training), len(latest)) < FEWEST_ROWS:
        sizes = f"{len(training):,} training rows and {len(latest):,} later ones"
        return Diagnosis([], [f"There are too few rows to judge: {sizes}, where each needs {FEWEST_ROWS}."], False)
    X, y = np.concatenate([training.X, latest.X]), np.concatenate([training.y, latest.y])
    codes = None if training.codes is None or latest.codes is None else np.concatenate([training.codes, latest.codes])
    columns, changes, notes = columns_of(replace(training, X=X, y=y, codes=codes)), [], []
    start = Change(0 if latest.file_rows is None else int(latest.file_rows[0]), time_of(latest, 0), INPUTS)
    if moved := _differing(columns, len(training)):
        detail = "; ".join(_contrast(column, len(training)) for column in moved[:3])
        changes.append(replace(start, columns=tuple(column.name for column in moved), detail=detail))
    labelled = np.flatnonzero(y != UNLABELLED)
    cut = int(labelled.searchsorted(len(training)))
    if min(cut, len(labelled) - cut) < FEWEST_LABELS:
        few = f"The latest rows have {len(labelled) - cut:,} labels, too few to see a change of the rule."
        return Diagnosis(changes, [few if len(labelled) > cut else NO_LABELS])
    classes = Column("the labels", y[labelled], training.classes)
    if _differing([classes], cut):
        changes.append(replace(start, kind=SHARES, detail=_contrast(classes, cut)))
    if len(labelled) - cut < len(latest) * cut / len(training) * 0.9:
        notes.append("Some labels are still to come. If one class's come first, its share is overstated.")
    with threadpool_limits(1):
        periods = Periods(
            model_inputs([c.at(labelled) for c in columns]), y[labelled], [(0, cut), (cut, len(labelled))]
        )
    if periods.differ(0, 1):
        found = periods.severity(0, 1)
        changes.append(replace(start, kind=RULE, severity=found.percent, interval=found.interval, detail=found.detail))
    return Diagnosis(changes, notes)


def _contrast(column: Column, cut: int) -> str:
    return in_words(column.at(slice(cut)), column.at(slice(cut, None)))


def _differing(columns: list[Column], cut: int) -> list[Column]:
    """Welch's test on the means of consecutive batches, as neighbouring rows resemble each other. Clearest first."""
    rows, statistics = len(columns[0].values), []
    for source in map(distribution, columns):
        means, variances, squares = [], [], []
        for start, stop in ((0, cut), (cut, rows)):
            batches, second = block_means(source, np.linspace(start, stop, BATCHES + 1).round().astype(int))
            scatter, steps = BATCHES * batches.var(axis=0), np.sum(np.diff(batches, axis=0) ** 2, axis=0)
            means.append(batches.mean(axis=0))
            variances.append(scatter / (BATCHES - 1) / BATCHES * inflation(scatter, steps))
            squares.append(second.mean(axis=0) - means[-1] ** 2)
        independent = np.average(squares, axis=0, weights=[cut, rows - cut]) * (1 / cut + 1 / (rows - cut))
        gaps = np.abs(means[1] - means[0]) - _STRAY_ROWS / min(cut, rows - cut)
        statistics.append(gaps / np.sqrt(np.maximum(sum(variances), independent) + 1e-12))
    limit = -special.stdtrit(BATCHES - 1, FALSE_ALARMS / sum(map(len, statistics)) / 2)
    order = np.argsort([-own.max() for own in statistics], kind="stable")
    return [columns[index] for index in order if statistics[index].max() > limit]
