"""What happens at each known drift: how far accuracy falls, when it comes back, and when an alarm is raised."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.metrics.base import Outcome, Series, Undefined, once

WINDOW, SHORTEST_WINDOW, WINDOWS_PER_CONCEPT = 500, 10, 4
RECOVERED_PERCENT = 95


class Dip(NamedTuple):
    drift: int
    loss: float
    rows: int


def drift_loss(outcome: Outcome) -> float:
    return _mean(losses(outcome)[1])


def recovery_rows(outcome: Outcome) -> float:
    return _mean(recoveries(outcome)[1])


def losses(outcome: Outcome) -> Series:
    dips = _dips(outcome)
    return np.array([dip.drift for dip in dips]), np.array([dip.loss for dip in dips])


def recoveries(outcome: Outcome) -> Series:
    dips = _dips(outcome)
    return np.array([dip.drift for dip in dips]), np.array([dip.rows for dip in dips], dtype=float)


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


@once
def _dips(outcome: Outcome) -> list[Dip]:
    """One for each drift that has enough scored rows on both sides."""
    rows, drifts = outcome.rows, sorted(set(outcome.drifts))
    edges = [0, *np.searchsorted(rows, drifts).tolist(), len(rows)]
    concept_ends = np.minimum([*drifts[1:], rows[-1] + 1], rows[-1] + 1)
    hits_before = np.append(0, np.cumsum(outcome.hits))
    dips = []
    for index, drift in enumerate(drifts):
        previous, start, stop = edges[index : index + 3]
        window = min(WINDOW, min(start - previous, stop - start) // WINDOWS_PER_CONCEPT)
        if window < SHORTEST_WINDOW:
            continue
        # Both are hits per window: in the last two before the drift, and in that which ends at each later row.
        level = (hits_before[start] - hits_before[start - 2 * window]) / 2
        after = hits_before[start + 1 : stop + 1] - hits_before[start + 1 - window : stop + 1 - window]
        low, recovered = int(after.argmin()), 100 * after >= RECOVERED_PERCENT * level
        if recovered[low]:
            back = drift
        elif recovered[low:].any():
            back = rows[start + low + recovered[low:].argmax()] + 1
        else:
            back = concept_ends[index]
        dips.append(Dip(drift, 100 * max(float(level - after[low]), 0.0) / window, int(back - drift)))
    return dips


class Detections(NamedTuple):
    delays: list[int]
    false_alarms: int
    missed: int


def detection_delay(outcome: Outcome) -> float:
    return _mean(np.array(_detections(outcome).delays))


def false_alarms(outcome: Outcome) -> float:
    return _detections(outcome).false_alarms


def missed_drifts(outcome: Outcome) -> float:
    return _detections(outcome).missed


@once
def _detections(outcome: Outcome) -> Detections:
    """As CapyMOA's EvaluateDriftDetector: an alarm is true from a drift's start until a tolerance after its end.

    A drift that begins before the first scored row is not counted, but its alarms are still not false.
    """
    if outcome.alarms is None:
        raise Undefined("the method has no `alarms`")
    if not outcome.drifts and outcome.drift_widths is None:
        raise Undefined("the stream's drifts are not known")
    first, last = int(outcome.rows[0]), int(outcome.rows[-1])
    widths = outcome.drift_widths or (0,) * len(outcome.drifts)
    spans = [(drift - width // 2, drift + width // 2) for drift, width in zip(outcome.drifts, widths, strict=True)]
    spans = [(start, end) for start, end in spans if start <= last]
    unclaimed = outcome.alarms[(outcome.alarms >= first) & (outcome.alarms <= last)]
    delays, missed = [], 0
    for index, (start, end) in enumerate(spans):
        concept_end = spans[index + 1][0] if index + 1 < len(spans) else last + 1
        tolerance = outcome.detect_within or max(concept_end - end, 0) // 2
        timely = (unclaimed >= start) & (unclaimed <= end + tolerance)
        if start >= first and timely.any():
            delays.append(int(unclaimed[timely][0]) - start)
        elif start >= first:
            missed += 1
        unclaimed = unclaimed[~timely]
    return Detections(delays, len(unclaimed), missed)
