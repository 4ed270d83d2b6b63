"""Whether a model's latest rows differ from those that it was trained on, and since when.

The last rows, in windows of many lengths, are set against how far windows of the history stray. Their own scatter is no
measure of noise, as it would hold the very change that is looked for.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.drift.changepoints import FALSE_ALARMS, inflation
from driftstudy.drift.columns import UNKNOWN, Column, Contrast, columns_of, contrast, model_inputs
from driftstudy.drift.diagnosis import NO_LABELS, SMALLEST_CLASS_RATIO, THE_LABELS, rule_change
from driftstudy.drift.findings import INPUTS, SHARES, Change, Diagnosis, time_of
from driftstudy.drift.severity import FEWEST_LABELS, Periods
from driftstudy.drift.signals import BATCHES, distribution
from driftstudy.streams.io.timeline import mature_rows
from driftstudy.streams.stream import Stream

_FEWEST_TRAINING_ROWS, _SHORTEST_WINDOW = 2 * BATCHES, BATCHES
_STRAY_ROWS = 3  # So many odd rows are never a change, whatever a normal approximation says.
_FARTHEST = 8  # In the history's deviations. A value beyond that counts as no farther.
_DESCRIBED_COLUMNS = 3


def compare(training: Stream, latest: Stream) -> Diagnosis:
    """Their `file_rows` number the rows, so that gaps show where the history was thinned."""
    if len(training) < _FEWEST_TRAINING_ROWS or len(latest) < _SHORTEST_WINDOW:
        sizes = f"{len(training):,} training rows and {len(latest):,} later ones"
        needed = f"{_FEWEST_TRAINING_ROWS} and {_SHORTEST_WINDOW} are needed"
        return Diagnosis([], [f"There are too few rows to judge: {sizes}, where {needed}."], False)
    assert training.file_rows is not None and latest.file_rows is not None
    X, y = np.concatenate([training.X, latest.X]), np.concatenate([training.y, latest.y])
    codes = None if training.codes is None or latest.codes is None else np.concatenate([training.codes, latest.codes])
    columns, cut = columns_of(replace(training, X=X, y=y, codes=codes)), len(training)
    thinning, numbers = (np.ptp(training.file_rows) + 1) / cut, latest.file_rows

    def change(kind: str, row: int, moved: dict[str, Contrast]) -> Change:
        told = list(moved.values())[:_DESCRIBED_COLUMNS]
        size = round(100 * max((own.size for own in told), default=0), 2)
        names, detail = tuple(moved) if kind == INPUTS else (), "; ".join(own.words for own in told)
        return Change(int(numbers[row - cut]), time_of(latest, row - cut), kind, names, detail=detail, size=size)

    onset, moved = _differing(columns, cut, thinning)
    changes = [change(INPUTS, onset, moved)] if moved else []
    # Each sample may end in rows that have only the quicker class's labels.
    for start, own in ((0, training), (cut, latest)):
        y[start + mature_rows(own.y, np.arange(len(own)), None) : start + len(own)] = UNLABELLED
    labelled = np.flatnonzero(y != UNLABELLED)
    first = int(labelled.searchsorted(cut))
    if min(first, len(labelled) - first) < FEWEST_LABELS:
        few = f"The latest rows have {len(labelled) - first:,} usable labels, too few to see a change of the rule."
        return Diagnosis(changes, [few if (latest.y != UNLABELLED).any() else NO_LABELS])
    classes, notes = Column(THE_LABELS, y[labelled], training.classes), []
    if len(np.unique(classes.values[first:])) == 1 and (latest.y == UNLABELLED).any():
        return Diagnosis(changes, ["The latest rows have labels of one class only, which show no change of the rule."])
    onset, moved = _differing([classes], first, thinning, smallest_ratio=SMALLEST_CLASS_RATIO)
    if moved:
        changes.append(change(SHARES, labelled[onset], moved))
        if len(labelled) - first < len(latest) * first / cut * 0.9:
            notes.append("Some labels are still to come. If one class's come first, its share is overstated.")
    columns = [column.at(labelled) for column in columns]
    with threadpool_limits(1):
        # A rule that changed among the latest rows may show only in the last of them.
        for start in dict.fromkeys([first, max(first, len(labelled) - 4 * FEWEST_LABELS)]):
            spans = [(0, first), (start, len(labelled))]
            periods = Periods(model_inputs(columns), classes.values, spans)
            if periods.differ(0, 1):
                found = periods.severity(0, 1)
                changes.append(rule_change(change(SHARES, labelled[start], {}), found, columns, classes, spans))
                break
    return Diagnosis(changes, notes)


def _differing(columns: list[Column], cut: int, thinning: float, **options: float) -> tuple[int, dict[str, Contrast]]:
    """The row from which the columns differ from the rows before `cut`, and those that do, the clearest first."""
    latest = len(columns[0].values) - cut
    windows = [latest >> halvings for halvings in range(latest.bit_length()) if latest >> halvings > _SHORTEST_WINDOW]
    windows.append(_SHORTEST_WINDOW)
    freedom = np.array([cut // _stretch(window, cut, thinning) - 1 for window in windows])[:, None]
    statistics = [_statistics(_signals(column, cut), cut, windows, thinning) for column in columns]
    limits = -special.stdtrit(freedom, FALSE_ALARMS / sum(own.size for own in statistics) / 2)
    strengths = [(own / limits).max(axis=0) for own in statistics]
    onsets, moved = [], {}
    for index in np.argsort([-own.max() for own in strengths], kind="stable"):
        if strengths[index].max() > 1:
            column = columns[index]
            onset = _onset(_signals(column, cut)[:, strengths[index].argmax()], cut)
            found = contrast(column.at(slice(cut)), column.at(slice(onset, None)), **options)
            if found.matters:
                onsets.append(onset)
                moved[column.name] = found
    return onsets[0] if onsets else cut, moved


def _signals(column: Column, cut: int) -> Array:
    signals = distribution(column, partial(_novel, column, cut)).read(slice(None)).astype(float)
    history = column.values[:cut]
    if column.levels is not None or np.isnan(history).all():
        return signals
    # Ranks cannot tell a long way from a short one, and a level that wanders needs the long way to be sure.
    low, middle, high = np.nanquantile(history, special.ndtr([-1, 0, 1]))
    scale = (high - low) / 2 or np.nanstd(history) or np.finfo(float).eps
    distance = np.nan_to_num(np.clip((column.values.astype(float) - middle) / scale, -_FARTHEST, _FARTHEST))
    return np.column_stack([signals, distance / (2 * _FARTHEST)])


def _novel(column: Column, cut: int, codes: Array, rare: Array) -> Array:
    """Whether the history lacks a row's level. For a row of the history, whether all its other batches do."""
    batch = np.arange(cut) * BATCHES // cut
    cell = np.unique(codes[:cut].astype(np.int64) * BATCHES + batch, return_inverse=True)[1]
    elsewhere = np.bincount(codes[:cut], minlength=codes.max() + 1)[codes]
    elsewhere[:cut] -= np.bincount(cell)[cell]
    novel: Array = (elsewhere == 0) | ((codes == codes.max()) & (column.level(codes.max()) == UNKNOWN))
    return novel


def _stretch(window: int, cut: int, thinning: float) -> int:
    """The rows of the thinned history that stand for a window, as far as there are enough such stretches."""
    return int(np.clip(round(window / thinning), 2, cut // BATCHES))


def _statistics(signals: Array, cut: int, windows: list[int], thinning: float) -> Array:
    """For each window and signal, how many standard errors its mean lies from the history's."""
    history, latest = signals[:cut], signals[cut:]
    own_noise = _mean_variance(history, cut * thinning, thinning, latest)
    statistics = []
    for window in windows:
        rows = latest[-window:]
        pooled = (cut * history.var(axis=0) + window * rows.var(axis=0)) / (cut + window)
        # A level that the history hardly had varies as its share of the window suggests.
        independent = np.maximum(pooled, rows.var(axis=0)) / window + pooled / cut
        noise = _mean_variance(history, window, thinning, latest) + np.maximum(own_noise, history.var(axis=0) / cut)
        noise = noise * _skew_allowance(signals, history.mean(axis=0), rows.mean(axis=0))
        gaps = np.abs(rows.mean(axis=0) - history.mean(axis=0)) - _STRAY_ROWS / min(cut, window)
        statistics.append(gaps / np.sqrt(np.maximum(noise, independent) + 1e-12))
    return np.array(statistics)


def _skew_allowance(signals: Array, usual: Array, now: Array) -> Array:
    """Rare events come in bursts, so a window's share of them has a long tail. Its variance is taken half way there."""
    is_share, between = ((signals == 0) | (signals == 1)).all(axis=0), (usual + now) / 2
    widening = between * (1 - between) / np.maximum(usual * (1 - usual), 1e-12)
    return np.where(is_share & (usual > 0) & (usual < 1), np.maximum(widening, 1), 1)


def _mean_variance(history: Array, window: float, thinning: float, latest: Array) -> Array:
    """Of the mean of so many consecutive rows, if they were like the history."""
    stretch = _stretch(round(window), len(history), thinning)
    sums = np.cumsum(np.vstack([np.zeros(history.shape[1]), history]), axis=0)
    sliding = (sums[stretch:] - sums[:-stretch]) / stretch  # Stretches laid end to end could lock on to a cycle.
    means = sliding[::stretch]
    variance: Array = sliding.var(axis=0) * len(means) / (len(means) - 1)
    stretches = window / thinning / stretch
    if stretches > 1:
        widening = inflation(len(means) * means.var(axis=0), np.sum(np.diff(means, axis=0) ** 2, axis=0))
        variance = variance * np.minimum(widening / stretches, 1)
    # A thinned stretch has fewer rows than the window, and so more of their own noise. How much of that noise
    # neighbouring rows share shows in the latest ones, which are not thinned.
    thinned, adjacent = (np.mean(np.diff(rows, axis=0) ** 2, axis=0) for rows in (history, latest))
    surplus = thinned / 2 * (1 / (stretch * max(stretches, 1)) - inflation(thinned / 2, adjacent) / window)
    return variance - surplus.clip(min=0)


def _onset(signal: Array, cut: int) -> int:
    """The likeliest row from which the signal's mean is no longer the history's."""
    excess = np.cumsum((signal[cut:] - signal[:cut].mean())[::-1])
    evidence = (excess**2 / np.arange(1, len(excess) + 1))[_SHORTEST_WINDOW - 1 :]
    # The first of the latest rows is taken, unless a later one is clearly likelier.
    if evidence[-1] >= evidence.max() - 2 * np.log(len(excess)) * signal[cut:].var():
        return cut
    return len(signal) - _SHORTEST_WINDOW - int(evidence.argmax())
